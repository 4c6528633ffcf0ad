"""A typed event, and its probability as the samples come in."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QSizePolicy

from tallyscope.engine.core.counts import percent
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.formats.formulas.expressions import written_name
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Mark, Rule
from tallyscope.engine.plotting.ticks import percent_ticks
from tallyscope.engine.run.events import Event, EventSummary
from tallyscope.engine.run.series import series_names
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.editors.typed_text import TypedText
from tallyscope.gui.plots.chart import ChartPanel
from tallyscope.gui.plots.convergence import log10, stepped_range
from tallyscope.gui.widgets.controls import column, label, row
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.theme import theme


class _EventField(TypedText):
    """Checked as it is typed, but handed in only by Enter or leaving, since that restarts the run."""

    def __init__(self, session: Session):
        super().__init__(session, "Event", "event", self._checked, self._fits)
        self._handing_in = False
        self.setLineWrapMode(self.LineWrapMode.NoWrap)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def restyle(self) -> None:
        super().restyle()
        self.setFixedHeight(theme.px(28))

    def _checked(self, text: str) -> str:
        if text.strip() and (problem := self.session.frame.problem):
            Event(problem, text)
        return text

    def _fits(self, text: str) -> None:
        if self._handing_in:
            self._handing_in = False
            with self.accepting():
                self.session.document.edit(event=text)
        else:
            self.say("Press Enter to watch it." if text.strip() else "")

    def settle(self) -> None:
        self._handing_in = True
        super().settle()
        self._handing_in = False

    def _hand_in(self) -> None:
        if self.toPlainText() != self.settled:
            self._handing_in = True
            self.read_now()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._hand_in()
        else:
            self._handing_in = False
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() in (Qt.FocusReason.MouseFocusReason, Qt.FocusReason.TabFocusReason):
            self._hand_in()


@PANELS.add
class EventPlot(ChartPanel):
    """A field for the event, above the chart of its share."""

    name = "event"
    slot = Slot.RIGHT
    rank = 45
    title = "Event"
    help = (
        "The share of samples in an event that you type, in a band that holds its chance whenever you stop."
    )
    optional = True

    def __init__(self, session: Session):
        super().__init__(session)
        self.field, self.answer = _EventField(session), LiveText(colour="ink", spare_lines=1)
        self._event: str | None = None
        self._problem: Problem | None = None
        heading = row(label("P("), self.field, label(")"), self.answer, spacing=3)
        heading.setStretch(1, 1)
        heading.setStretch(3, 1)
        self.field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.box.insertLayout(0, column(heading, self.field.message, spacing=3))

    def hasHeightForWidth(self) -> bool:
        return False  # or a message would make the whole card grow

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return frame.snapshot.problem.discrete

    def refresh(self, frame: Frame) -> None:
        watched = self._summaries(frame)
        first = watched[0] if watched else None
        self._follow_document(frame, first)
        exact = first.exact if first else None
        names = series_names(frame.snapshots)
        marks: list[Mark] = []
        seen = [] if exact is None else [exact]
        for index, (snapshot, summary) in enumerate(zip(frame.snapshots, watched, strict=False)):
            history, colour, name = summary.history, theme.series(index), names[index]
            x = log10(history["samples"])
            marks = [
                Band(name, x, history["low"], history["high"], colour),
                *marks,
                Curve(name, x, history["chance"], colour),
            ]
            later = history[history["samples"] >= snapshot.samples**0.4]
            seen += [*later["low"].tolist(), *later["high"].tolist()]
        if exact is not None:
            marks.append(Rule(f"exact {percent(exact)}", exact))
        low, high = stepped_range(seen, 1e-6 if len(seen) > 1 else 1, (0, 1))
        across = Axis.of_counts("samples", max(snapshot.samples for snapshot in frame.snapshots))
        up = Axis("probability", max(0.0, low), min(1.02, high), percent_ticks)
        kind = "guaranteed" if first and first.guaranteed else "approximate"
        self.display(
            across, up, marks, f"band: {100 * (1 - frame.experiment.delta):g}%, {kind}" if first else ""
        )
        self.answer.set_text(self._answer(first))

    def _summaries(self, frame: Frame) -> list[EventSummary]:
        watched = (snapshot.watched.get("event") for snapshot in frame.snapshots)
        return [each for each in watched if isinstance(each, EventSummary)]

    def _follow_document(self, frame: Frame, summary: EventSummary | None) -> None:
        event, problem = self.session.experiment.event, frame.snapshot.problem
        if event != self._event:
            self._event = event
            self.field.display(event)
        if problem is not self._problem:
            self._problem = problem
            self.field.setPlaceholderText(_example(problem))
        # An edit of the instance may have taken away one of the event's variables, or brought it back.
        if summary and summary.text == self.field.toPlainText() and summary.error is not self.field.error:
            self.field.show_error(summary.error)

    def _answer(self, summary: EventSummary | None) -> str:
        if summary is None:
            return "Type an event, then press Enter"
        if not len(summary.history):
            return ""
        _, chance, low, high = summary.history[-1].tolist()
        return f"≈ {percent(chance)} ({percent(low)} to {percent(high)})"

    def table(self) -> Iterable[Sequence[object]]:
        frame = self.session.frame
        yield ["sampler", "samples", "probability", "low", "high"]
        for name, summary in zip(series_names(frame.snapshots), self._summaries(frame), strict=False):
            yield from ([name, *point] for point in summary.history.tolist())


def _example(problem: Problem) -> str:
    names = [
        name.replace("–", "-") if name.replace("–", "").isalnum() else written_name(name)
        for name in problem.variables[:2]
    ]
    if len(names) < 2:
        return ""
    return f"{names[0]} & !{names[1]}" if problem.width == 2 else f"{names[0]} = 0 | {names[1]} != 1"
