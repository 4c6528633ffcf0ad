"""Rejection sampling as a picture: Cμ under ν, with the sliders that move them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from tallyscope.engine.core.counts import format_log, percent
from tallyscope.engine.plotting.marks import Axis, Band, Curve
from tallyscope.engine.samplers.rejection import Darts, Rejection
from tallyscope.engine.studies.envelope import Envelope, Extent, envelope_of
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.pictures.picture import Shown
from tallyscope.gui.plots.bar_labels import BarLabels, StateLabels, TextLabels
from tallyscope.gui.plots.bars import fill_bars, paint_levels
from tallyscope.gui.plots.darts import paint_landed, paint_latest
from tallyscope.gui.plots.results import Results
from tallyscope.gui.widgets.chart import Chart
from tallyscope.gui.widgets.controls import Canvas, column, row
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.forms import ParameterForm
from tallyscope.gui.widgets.glide import Glide
from tallyscope.gui.widgets.live_text import plot_caption
from tallyscope.gui.widgets.pixels import KeptPainting, is_on_screen
from tallyscope.gui.widgets.theme import theme

_AXES = {
    Extent.EVERY_STATE: "chance in one trial against state",
    Extent.DRAWS: "share of ν(x) against some draws x from ν",
    Extent.SLICE: "density against x, along one level line",
}
_NO_PLACES = np.empty((0, 3))  # for each dart: how many bars across, its height, and whether it is accepted


class EnvelopeChart(Canvas):
    """For a discrete problem: a bar of ν for each state, filled up to Cμ."""

    def __init__(self) -> None:
        super().__init__()
        self.envelope: Envelope | None = None
        self.labels: BarLabels = TextLabels([""])
        self.darts: Darts | None = None
        self.shown = Shown()
        self._places = _NO_PLACES
        self._earlier = _NO_PLACES  # of the darts on show before, which give way to these one by one
        self._backdrop, self._body = KeptPainting(), KeptPainting()
        self.glide = Glide(self.update)

    def display(
        self,
        envelope: Envelope | None,
        darts: Darts | None = None,
        shown: Shown | None = None,
        glide: bool = False,
    ) -> None:
        """The last of the darts is the trial on show. With `glide`, the others land one after another."""
        if envelope is self.envelope and darts is self.darts and shown in (self.shown, None):
            return
        if envelope is not self.envelope or darts is not self.darts:
            self._earlier, self._places = self._places, _NO_PLACES
            self.glide.begin(glide and envelope is self.envelope)
            if envelope and darts:
                bars = envelope.places(darts)
                across = bars + 0.2 + 0.6 * (darts.heights * 1e3 % 1)
                self._places = np.c_[across, darts.heights * envelope.proposed[bars], darts.accepted]
        self.envelope, self.darts, self.shown = envelope, darts, shown or Shown()
        self.update()

    @property
    def current(self) -> int | None:
        """The bar of the trial on show."""
        return int(self._places[-1, 0]) if len(self._places) else None

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        envelope, darts = self.envelope, self.darts
        if envelope is None:
            return
        left, top = theme.px(50), 1.06 * float(envelope.proposed.max())
        step = (rect.width() - left - 2) / len(envelope.states)
        labels = self.labels.height(step, 0.3 * rect.height())
        area = QRectF(left, 9, rect.width() - left - 2, rect.height() - labels - 17)
        strip = QRectF(left, area.bottom() + 7, area.width(), labels)
        self._backdrop.paint(painter, rect, self.labels, lambda onto: self.labels.paint(onto, strip))
        subject = envelope, self.current
        self._body.paint(painter, rect, subject, lambda onto: self._paint_bars(onto, area, top, envelope))
        if darts:
            places, progress = self._places, self.glide.progress if is_on_screen(painter) else 1.0
            waiting = self._earlier[round(progress * len(self._earlier)) :]
            places = np.vstack([waiting, places[: round(progress * (len(places) - 1))], places[-1]])
            pixels = (left, area.bottom()) + places[:, :2] * (step, -area.height() / top)
            paint_landed(painter, pixels[:-1], places[:-1, 2] > 0)
            paint_latest(painter, QPointF(*pixels[-1]), bool(darts.accepted[-1]), self.shown)

    def _paint_bars(self, painter: QPainter, area: QRectF, top: float, envelope: Envelope) -> None:
        left, step = area.left(), area.width() / len(envelope.states)
        paint_levels(painter, area, top)
        lefts, width = left + step * (np.arange(len(envelope.states)) + 0.12), 0.76 * step
        now = np.arange(len(lefts)) == self.current
        proposed, accepted = (area.height() / top * each for each in (envelope.proposed, envelope.accepted))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, step < 5)
        for colour, chosen, heights in (
            (theme.tint("muted", 0.18), ~now, proposed),
            (theme.tint("current", 0.3), now, proposed),
            (theme.tint("accent", 0.88), ~now, accepted),
            (theme.tint("current", 0.88), now, accepted),
        ):
            fill_bars(painter, colour, lefts[chosen], area.bottom() - heights[chosen], width, heights[chosen])
        fill_bars(
            painter, theme.colour("ink"), lefts, area.bottom() - proposed - theme.px(2), width, theme.px(2)
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)


@PANELS.add
class EnvelopePanel(Panel):
    """The tab with rejection's envelope and its darts."""

    name = "envelope"
    slot = Slot.MAIN
    rank = 45
    needs_answer = True
    title = "Cμ under ν"
    help = "A trial lands anywhere under ν, and is accepted if it lands under Cμ. The rest is wasted."

    def __init__(self, session: Session):
        super().__init__(session)
        self.results: Results[Envelope] = Results(self)
        self.chart, self.caption = EnvelopeChart(), plot_caption()
        self.curves = Chart()  # in place of the bars, for a density
        self._drawn_for: object = None
        session.pointed.connect(self.invalidate)
        session.ticked.connect(self.chart.glide.tick)
        session.document.changed.connect(self._follow_choice)
        self._chosen = self._choice
        drafts = Drafts(session.document, "samplers")
        self.sliders = {parameter: ParameterForm(drafts) for parameter in Rejection.parameters}
        for form in self.sliders.values():
            form.edited.connect(self._set_option)
        box = column(
            self.chart, self.curves, self.caption, row(*self.sliders.values(), spacing=24), spacing=2
        )
        box.setStretch(0, 1)
        box.setStretch(1, 1)
        self.setLayout(box)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        snapshot = frame.snapshot
        stuck = snapshot.halted and not snapshot.trials
        return snapshot.sampler is Rejection and not stuck and 0 < len(snapshot.problem.variables) <= 10_000

    @property
    def _choice(self) -> tuple[str, str | None]:
        return self.session.experiment.model, self.session.experiment.samplers[0].name

    def _follow_choice(self) -> None:
        """The tab outlasts its sampler by a moment, in which typing would be for another's options."""
        if self._choice != self._chosen and self._choice[1] != Rejection.name:
            for form in self.sliders.values():
                form.suspend()
        self._chosen = self._choice

    def _set_option(self, name: str, value: object) -> None:
        choice = self.session.experiment.samplers[0]
        self.session.choose_sampler(
            replace(choice, name=Rejection.name, options={**choice.options, name: value}), name
        )

    def refresh(self, frame: Frame) -> None:
        snapshot, seed = frame.snapshot, frame.experiment.seed
        problem, options = snapshot.problem, snapshot.options
        self.chart.setVisible(problem.discrete)
        self.curves.setVisible(not problem.discrete)
        for parameter, form in self.sliders.items():
            form.setVisible(self.offers("options"))
            if self.session.is_current:
                form.display((parameter,), options)
        found = self.results.follow(
            (problem, options, seed),
            lambda budget: [envelope_of(Rejection(problem, options, None, budget), seed)],
        )
        if not found:  # a slider's old picture may stay for the moment that the new one takes
            if self.results.error or problem is not self._drawn_for:
                self.chart.display(None)
                self.curves.display(*self.curves.axes, ())
                self.caption.set_text(self.results.error)
            return
        envelope, self._drawn_for = found[0], problem
        if envelope is not self.chart.envelope:
            assert frame.picture
            if problem.discrete:
                self.chart.labels = StateLabels(frame.picture, envelope.states)
            else:
                self._draw_curves(envelope)
        playback = self.session.stage.playback
        if playback and problem.discrete and isinstance(darts := playback.trial.details, Darts):
            self.chart.display(envelope, darts, playback.shown, glide=self.session.pace.running)
        else:
            self.chart.display(envelope)
        parts = [_AXES[envelope.extent], f"C = {format_log(envelope.log_constant, 3)}"]
        if frame.truth:
            log = envelope.log_constant + frame.truth.count.log
            parts.append(
                f"P[accept] = CZ = {percent(min(1.0, math.exp(log))) if log > -10 else format_log(log, 2)}"
            )
        self.caption.set_text(" · ".join(parts))

    def _draw_curves(self, envelope: Envelope) -> None:
        x, proposed, accepted = envelope.states[:, 0], envelope.proposed, envelope.accepted
        self.curves.display(
            Axis("x", x[0], x[-1]),
            Axis("density", 0, 1.06 * proposed.max()),
            [
                Band("rejected", x, accepted, proposed, "muted", 0.18),
                Band("Cμ", x, 0 * x, accepted, opacity=0.88),
                Curve("ν", x, proposed, "ink"),
            ],
        )

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return [("line", "ink", "ν"), ("box", "accent", "Cμ: accepted"), ("box", "faint", "rejected")]

    def table(self) -> Iterable[Sequence[object]]:
        yield ["state", "ν", "Cμ"]
        if envelope := self.chart.envelope:
            names = (" ".join(map(str, state)) for state in envelope.states.tolist())
            yield from zip(names, envelope.proposed.tolist(), envelope.accepted.tolist(), strict=True)
