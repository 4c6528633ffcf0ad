"""What is wrong with the sampler, worst first, and what it printed."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRect,
    QRectF,
    QSignalBlocker,
    QSize,
    Qt,
)
from PySide6.QtGui import QFontMetrics, QHideEvent, QPainter
from PySide6.QtWidgets import QListWidget, QPlainTextEdit, QStyle, QStyledItemDelegate

from tallyscope.engine.core.problem import UNKNOWN
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.samplers.external.samples_file import SamplesFile
from tallyscope.engine.samplers.external.source import External
from tallyscope.engine.verdict.finding import Finding
from tallyscope.engine.verdict.verdict import Outcome
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.pictures.picture import Shown, partial_state
from tallyscope.gui.plots.state_view import StateView
from tallyscope.gui.widgets.controls import WRAPPED, button, column, row
from tallyscope.gui.widgets.theme import theme

_PARTS = Qt.ItemDataRole.UserRole
_INDENT, _PADDING, _SCROLL_BAR = 26, 5, 13
_CAPTION = "Showing the selected finding"
Index = QModelIndex | QPersistentModelIndex


class _Entries(QStyledItemDelegate):
    """A finding is a dot, a title and a detail. A remark has only the detail."""

    def __init__(self, view: QListWidget):
        super().__init__(view)
        self._view = view

    def _lines(self, index: Index) -> list[tuple[QRect, str, bool]]:
        title, detail = index.data(_PARTS) or ("", "")
        left, top, lines = theme.px(_INDENT) if title else 2, theme.px(_PADDING), []
        room = QRect(0, 0, self._view.width() - left - _SCROLL_BAR, 10_000)
        for text, bold in ((title, True), (detail, False)):
            if text:
                height = QFontMetrics(theme.font(12 + bold, bold)).boundingRect(room, WRAPPED, text).height()
                lines.append((QRect(left, top, room.width(), height), text, bold))
                top += height + 1
        return lines

    def sizeHint(self, option: Any, index: Index) -> QSize:
        return QSize(
            10, max((rect.bottom() for rect, _, _ in self._lines(index)), default=0) + theme.px(_PADDING) + 1
        )

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(theme.tint("bad"))
            painter.drawRoundedRect(QRectF(option.rect), 6, 6)
        painter.translate(option.rect.topLeft())
        for rect, text, bold in self._lines(index):
            if bold:
                painter.setBrush(theme.colour("bad"))
                painter.drawEllipse(QPointF(theme.px(12), rect.top() + theme.px(8)), theme.px(4), theme.px(4))
            painter.setFont(theme.font(12 + bold, bold))
            painter.setPen(theme.colour("ink" if bold else "muted"))
            painter.drawText(rect, WRAPPED, text)
        painter.restore()


def place_of(finding: Finding, snapshot: Snapshot) -> Shown | None:
    """What to show on the instance for a finding, if it has a place there."""
    problem, state = snapshot.problem, finding.state
    if state is None and not finding.variables:
        return None
    marked = finding.variables
    if state is None:
        state = partial_state(problem, finding.values)
    elif problem.discrete:
        known = np.isin(state, problem.values)
        state, marked = (
            np.where(known, state, UNKNOWN).astype(problem.dtype),
            marked or tuple(np.flatnonzero(~known)),
        )
    return Shown(state, marked, finding.clauses, _CAPTION, alarm=True)


@PANELS.add
class FindingsPanel(Panel):
    """The list of findings, with the buttons that act on them."""

    name = "findings"
    slot = Slot.TRIAL
    rank = 25
    needs_answer = True
    title = "Findings"
    help = "What is wrong with the sampler, worst first. Select one to see its place on the instance."
    live = False

    def __init__(self, session: Session):
        super().__init__(session)
        self.view, self.entries = StateView(session), QListWidget()
        self.entries.setItemDelegate(_Entries(self.entries))
        self.entries.setAccessibleName(self.title)
        self.entries.setStyleSheet("QListWidget { background: transparent; border: none; }")
        self.entries.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.entries.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.entries.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.entries.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.entries.currentRowChanged.connect(self._select)
        self.entries.clicked.connect(lambda index: self._select(index.row()))
        self.shrink = button(
            "Shrink",
            lambda: self._act("shrink"),
            help="Cut the instance down to a small one that still shows the fault.",
        )
        self.report = button(
            "Save report",
            lambda: self._act("save_report"),
            help="One HTML file, and an experiment that reproduces it.",
        )
        self.as_chain = button(
            "Test as one chain",
            lambda: self._act("test_as_chain"),
            help="Take the samples as the successive states of one Markov chain, and test their law.",
        )
        box = column(self.view, self.entries, row(self.as_chain, self.shrink, self.report, None))
        box.setStretch(0, 45)
        box.setStretch(1, 55)
        self.setLayout(box)
        self._findings: Sequence[Finding] = ()
        self._chosen = ""  # the title of the finding that the user selected
        self._pointing: tuple[object, ...] = ()

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return frame.snapshot.is_under_test or bool(frame.snapshot.findings)

    @property
    def _diagnosis(self) -> Any:
        return self.window().features["diagnosis"]  # type: ignore[attr-defined]

    def _act(self, action: str) -> None:
        getattr(self._diagnosis, action)()
        self.invalidate()

    def refresh(self, frame: Frame) -> None:
        snapshot = frame.snapshot
        self._findings, remarks = snapshot.findings, _remarks(snapshot)
        self._fill([(each.title, each.detail) for each in self._findings] + [("", text) for text in remarks])
        placed = [k for k, each in enumerate(self._findings) if each.state is not None or each.variables]
        chosen = [k for k, each in enumerate(self._findings) if each.title == self._chosen]
        with QSignalBlocker(self.entries):
            self.entries.setAutoScroll(False)
            self.entries.setCurrentRow([*chosen, *placed, -1][0])
            self.entries.setAutoScroll(True)
        self._point(insist=False)
        self.view.setVisible(bool(frame.picture and frame.picture.belongs_in_trial))
        self.view.refresh()
        self.shrink.setText("Stop shrinking" if self._diagnosis.is_shrinking else "Shrink")
        self.shrink.setEnabled(self._diagnosis.can_shrink)
        may_be_chain = self._diagnosis.may_be_chain
        self.as_chain.setVisible(may_be_chain)
        self.shrink.setVisible(self.shrink.isEnabled() or not may_be_chain)
        self.report.setEnabled(bool(snapshot.samples))

    def _fill(self, rows: list[tuple[str, str]]) -> None:
        entries = self.entries
        with QSignalBlocker(entries):
            while entries.count() > len(rows):
                entries.takeItem(entries.count() - 1)
            entries.addItems([""] * (len(rows) - entries.count()))
            for number, (title, detail) in enumerate(rows):
                item = entries.item(number)
                item.setText(f"{title}: {detail}" if title else detail)
                item.setData(_PARTS, [title, detail])
                item.setFlags(
                    Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
                    if title
                    else Qt.ItemFlag.NoItemFlags
                )
        entries.scheduleDelayedItemsLayout()

    def _select(self, number: int) -> None:
        if 0 <= number < len(self._findings):
            self._chosen = self._findings[number].title
            self._point(insist=True)

    def _point(self, insist: bool) -> None:
        """Whatever else is pointed at, such as a bar, comes first unless the user has just chosen."""
        session, number = self.session, self.entries.currentRow()
        finding = self._findings[number] if 0 <= number < len(self._findings) and self.isVisible() else None
        shown = finding and session.frame.snapshots and place_of(finding, session.frame.snapshot)
        subject, caption = (finding and finding.title, session.frame.problem), session.shown.caption
        if shown and (insist or not caption or (caption == _CAPTION and subject != self._pointing)):
            session.point_at(shown)
        elif not shown and caption == _CAPTION:
            session.point_at(None)
        self._pointing = subject

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if self.session.shown.caption == _CAPTION:
            self.session.point_at(None)

    def table(self) -> Iterable[Sequence[object]]:
        rows = ((each.kind.value, each.title, each.detail) for each in self._findings)
        return [("kind", "finding", "detail"), *rows]


def _remarks(snapshot: Snapshot) -> list[str]:
    if snapshot.failure:
        return [f"{snapshot.verdict.headline}. {snapshot.verdict.detail}"]
    reading = snapshot.output.splitlines()[:2] if snapshot.sampler is SamplesFile else []
    verdict = snapshot.verdict
    is_undecided = verdict.outcome is Outcome.UNDECIDED
    told = f"{verdict.headline}. {verdict.detail}" if is_undecided else "Nothing found so far."
    lead = [] if snapshot.findings else [told]
    return [*lead, *snapshot.checks, *(["\n".join(reading)] if reading else [])]


@PANELS.add
class OutputPanel(Panel):
    """The tab with a user's sampler's own output."""

    name = "output"
    slot = Slot.TRIAL
    rank = 26
    title = "Output"
    help = "What your sampler printed and any traceback, or how the first lines of its file were read."
    live = False

    def __init__(self, session: Session):
        super().__init__(session)
        self.text = QPlainTextEdit(readOnly=True, placeholderText="Nothing printed so far.")
        self.text.setAccessibleName(self.title)
        self.text.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setLayout(column(self.text))
        self._printed = ""

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return any(issubclass(snapshot.sampler, External) for snapshot in frame.snapshots)

    def refresh(self, frame: Frame) -> None:
        parts = []
        for each in frame.snapshots:
            failure = str(each.failure) if each.failure and not each.failure.traceback else ""
            if said := "\n".join(filter(None, [each.printed, failure])):
                parts.append(f"{each.label}:\n{said}" if frame.snapshots[1:] else said)
        self.text.document().setDefaultFont(theme.font(11, fixed=True))
        if (printed := "\n\n".join(parts)) != self._printed:
            bar = self.text.verticalScrollBar()
            place, at_end = bar.value(), bar.value() == bar.maximum()
            self._printed = printed
            self.text.setPlainText(printed)
            if at_end:
                self.text.moveCursor(self.text.textCursor().MoveOperation.End)
            else:
                bar.setValue(place)
