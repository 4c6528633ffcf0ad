"""Rejection sampling as a picture: Cμ under ν, with the sliders that move them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from tallyscope.engine.base.counts import format_log, percent
from tallyscope.engine.samplers.rejection import Rejection
from tallyscope.engine.studies.envelope import Envelope, Extent, envelope_of
from tallyscope.gui.forms import ParameterForm
from tallyscope.gui.frame import Frame
from tallyscope.gui.live_text import LiveText
from tallyscope.gui.panel import PANELS, Panel, Slot
from tallyscope.gui.plots.bar_labels import BarLabels, StateLabels, TextLabels
from tallyscope.gui.plots.results import Results
from tallyscope.gui.plots.ticks import linear_ticks, percent_ticks
from tallyscope.gui.session import Session
from tallyscope.gui.theme import theme
from tallyscope.gui.widgets import CENTRE, RIGHT, Canvas, column, draw_text, row

_AXES = {
    Extent.EVERY_STATE: "chance in one trial against state",
    Extent.DRAWS: "share of ν(x) against some draws x from ν",
    Extent.SLICE: "density against x, along one level line",
}


class EnvelopeChart(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.envelope: Envelope | None = None
        self.labels: BarLabels = TextLabels([""])
        self.current: int | None = None

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        envelope = self.envelope
        if envelope is None:
            return
        left, top = theme.px(50), 1.06 * float(envelope.proposed.max())
        step = (rect.width() - left - 2) / len(envelope.states)
        labels = self.labels.height(step, 0.3 * rect.height())
        area = QRectF(left, 9, rect.width() - left - 2, rect.height() - labels - 17)
        ticks = linear_ticks if envelope.extent is Extent.SLICE else percent_ticks
        for value, text in ticks(0, top, max(2, int(area.height() / theme.px(36)))):
            y = round(area.bottom() - area.height() * value / top)
            painter.fillRect(QRectF(left, y, area.width(), 1), theme.tint("faint", 0.7))
            draw_text(painter, QRectF(0, y - 10, left - 7, 20), text, RIGHT)
        gap, scale = 0.12 * step * (envelope.extent is not Extent.SLICE), area.height() / top
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, bool(gap) and step < 5)
        for place, (proposed, accepted) in enumerate(zip(envelope.proposed, envelope.accepted, strict=True)):
            x, width, now = left + place * step + gap, step - 2 * gap, place == self.current
            bar = QRectF(x, area.bottom() - scale * proposed, width, scale * proposed)
            painter.fillRect(bar, theme.tint("current", 0.3) if now else theme.tint("muted", 0.18))
            kept = QRectF(x, area.bottom() - scale * accepted, width, scale * accepted)
            painter.fillRect(kept, theme.tint("current" if now else "accent", 0.88))
            painter.fillRect(QRectF(x, bar.top() - theme.px(2), width, theme.px(2)), theme.colour("ink"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.labels.paint(painter, QRectF(left, area.bottom() + 7, area.width(), labels))


@PANELS.add
class EnvelopePanel(Panel):
    name = "envelope"
    slot = Slot.MAIN
    rank = 45
    title = "Cμ under ν"
    help = "A trial lands anywhere under ν, and is accepted if it lands under Cμ. The rest is wasted."

    def __init__(self, session: Session):
        super().__init__(session)
        self.results: Results[Envelope] = Results(self)
        self.chart, self.caption = EnvelopeChart(), LiveText(align=CENTRE)
        self._drawn_for: object = None
        self.sliders = {parameter: ParameterForm() for parameter in Rejection.parameters}
        for form in self.sliders.values():
            form.edited.connect(self._set_option)
        box = column(self.chart, self.caption, row(*self.sliders.values(), spacing=24), spacing=2)
        box.setStretch(0, 1)
        self.setLayout(box)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        snapshot = frame.snapshot
        stuck = snapshot.halted and not snapshot.trials
        return snapshot.sampler is Rejection and not stuck and 0 < len(snapshot.problem.variables) <= 10_000

    def _set_option(self, name: str, value: object) -> None:
        choice = self.session.experiment.samplers[0]
        self.session.choose_sampler(
            replace(choice, name=Rejection.name, options={**choice.options, name: value}), name
        )

    def refresh(self, frame: Frame) -> None:
        snapshot, seed = frame.snapshot, frame.experiment.seed
        problem, options = snapshot.problem, snapshot.options
        if self.session.is_current:
            for parameter, form in self.sliders.items():
                form.display((parameter,), options)
        found = self.results.follow(
            (problem, options, seed),
            lambda budget: [envelope_of(Rejection(problem, options, None, budget), seed)],
        )
        if not found:  # a slider's old picture may stay for the moment that the new one takes
            if self.results.error or problem is not self._drawn_for:
                self.chart.envelope = None
                self.chart.update()
                self.caption.set_text(self.results.error)
            return
        envelope, self._drawn_for = found[0], problem
        if envelope is not self.chart.envelope:
            assert frame.picture
            self.chart.envelope = envelope
            self.chart.labels = (
                StateLabels(frame.picture, envelope.states)
                if problem.discrete
                else TextLabels([f"{x:.3g}" for x in envelope.states[:, 0]])
            )
        same = (
            snapshot.trial and np.flatnonzero((envelope.states == snapshot.trial.state).all(axis=1)).tolist()
        )
        self.chart.current = same[0] if same else None
        self.chart.update()
        parts = [_AXES[envelope.extent], f"C = {format_log(envelope.log_constant, 3)}"]
        if frame.truth and not self.session.hide_answer:
            log = envelope.log_constant + frame.truth.count.log
            parts.append(
                f"P[accept] = CZ = {percent(min(1.0, math.exp(log))) if log > -10 else format_log(log, 2)}"
            )
        self.caption.set_text(" · ".join(parts))

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return [("line", "ink", "ν"), ("box", "accent", "Cμ: accepted"), ("box", "faint", "rejected")]

    def table(self) -> Iterable[Sequence[object]]:
        yield ["state", "ν", "Cμ"]
        if envelope := self.chart.envelope:
            names = (" ".join(map(str, state)) for state in envelope.states.tolist())
            yield from zip(names, envelope.proposed.tolist(), envelope.accepted.tolist(), strict=True)
