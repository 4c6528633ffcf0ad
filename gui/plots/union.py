"""Karp–Luby's disjoint union: a cell for each pair (clause, assignment), filled if it is accepted."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from tallyscope.engine.base.counts import format_log, percent
from tallyscope.engine.problems.dnf import Dnf
from tallyscope.engine.samplers.karp_luby import KarpLuby
from tallyscope.engine.samplers.sampler import Trial
from tallyscope.engine.studies.union import MOST_CLAUSES, Union, disjoint_union
from tallyscope.gui.frame import Frame
from tallyscope.gui.live_text import LiveText
from tallyscope.gui.panel import PANELS, Panel, Slot
from tallyscope.gui.plots.bar_labels import BarLabels, StateLabels
from tallyscope.gui.plots.results import Results
from tallyscope.gui.session import Session
from tallyscope.gui.theme import theme
from tallyscope.gui.views.picture import Shown
from tallyscope.gui.widgets import CENTRE, LEFT, RIGHT, Canvas, column, draw_text


class UnionTable(Canvas):
    def __init__(self, session: Session):
        super().__init__()
        self._session = session
        self.union: Union | None = None
        self.labels: BarLabels | None = None
        self.current: tuple[int, int] | None = None  # the clause and the column of the latest trial
        self.setMouseTracking(True)

    def _area(self) -> QRectF:
        assert self.union and self.labels
        rows, columns = self.union.holds.shape
        left, width = theme.px(40), self.width() - theme.px(40 + 62)
        labels = self.labels.height(width / columns, 0.3 * self.height())
        height = min(self.height() - labels - 10, (rows + 1.3) * theme.px(46))
        return QRectF(left, (self.height() - height - labels - 10) / 2, width, height)

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        union = self.union
        if union is None or self.labels is None:
            return
        area, (rows, columns) = self._area(), union.holds.shape
        step, line = area.width() / columns, area.height() / (rows + 1.3)
        inset, size = min(2.5, step / 8, line / 8), min(13, 0.8 * line / theme.scale)

        def cell(row: float, place: int) -> QRectF:
            box = QRectF(area.left() + place * step, area.top() + row * line, step, line)
            return box.adjusted(inset, inset, -inset, -inset)

        def name_row(row: float, name: str, total: int) -> None:
            top = area.top() + row * line
            draw_text(painter, QRectF(0, top, area.left() - 7, line), name, RIGHT, "ink", size)
            if union.whole:
                draw_text(
                    painter,
                    QRectF(area.right() + 8, top, theme.px(54), line),
                    f"size {total}",
                    LEFT,
                    size=size,
                )

        for clause in range(rows):
            painter.fillRect(cell(clause, 0).united(cell(clause, columns - 1)), theme.tint("faint", 0.35))
            name_row(clause, f"C{clause + 1}", int(union.holds[clause].sum()))
        for clause, place in np.argwhere(union.holds).tolist():
            colour = "current" if (clause, place) == self.current else "accent"
            _paint_pair(painter, cell(clause, place), colour, union.firsts[place] == clause)
        name_row(rows + 0.3, "union", columns)
        for place, first in enumerate(union.firsts.tolist()):
            colour = "current" if (first, place) == self.current else "muted"
            _paint_pair(painter, cell(rows + 0.3, place), colour, True)
        labels = self.labels.height(step, 0.3 * rect.height())
        self.labels.paint(painter, QRectF(area.left(), area.bottom() + 8, area.width(), labels))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.union and self.labels:
            area, states = self._area(), self.union.states
            place = math.floor((event.position().x() - area.left()) / area.width() * len(states))
            inside = 0 <= place < len(states)
            self._session.point_at(
                Shown(states[place], caption="Showing the selected column") if inside else None
            )

    def leaveEvent(self, event: QEvent) -> None:
        self._session.point_at(None)


def _paint_pair(painter: QPainter, cell: QRectF, colour: str, accepted: bool) -> None:
    """Filled if accepted; otherwise hollow and crossed."""
    painter.setPen(Qt.PenStyle.NoPen if accepted else theme.pen(colour, 1.4))
    painter.setBrush(theme.tint(colour, 0.9 if accepted else 0.1))
    painter.drawRoundedRect(cell, min(4.0, cell.width() / 5), min(4.0, cell.width() / 5))
    if not accepted:
        arm, (x, y) = 0.22 * min(cell.width(), cell.height()), (cell.center().x(), cell.center().y())
        cross = QRectF(x - arm, y - arm, 2 * arm, 2 * arm)
        painter.drawLine(cross.topLeft(), cross.bottomRight())
        painter.drawLine(cross.topRight(), cross.bottomLeft())


@PANELS.add
class UnionPanel(Panel):
    name = "union"
    slot = Slot.MAIN
    rank = 45
    title = "Disjoint union"
    help = "Karp–Luby draws one cell. It accepts the top cell of each column, so each solution counts once."

    def __init__(self, session: Session):
        super().__init__(session)
        self.results: Results[Union] = Results(self)
        self.cells, self.caption = UnionTable(session), LiveText(align=CENTRE)
        self.setLayout(column(self.cells, self.caption, spacing=2))

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        problem, truth = frame.snapshot.problem, frame.snapshot.truth
        return (
            issubclass(frame.snapshot.sampler, KarpLuby)
            and problem.instance.clauses.size <= MOST_CLAUSES
            and bool(truth and not truth.count.is_zero and truth.reference.can_draw)
        )

    def refresh(self, frame: Frame) -> None:
        problem, truth, seed = frame.snapshot.problem, frame.snapshot.truth, frame.experiment.seed
        assert isinstance(problem, Dnf) and truth and frame.picture
        found = self.results.follow((truth, seed), lambda _: [disjoint_union(problem, truth, seed)])
        union = found[0] if found else None
        if union is not self.cells.union:
            self.cells.union, self.cells.labels = (
                union,
                StateLabels(frame.picture, union.states) if union else None,
            )
        self.cells.current = _drawn_cell(union, frame.snapshot.trial) if union else None
        self.cells.update()
        if union is None:
            self.caption.set_text(self.results.error)
            return
        parts = [
            "clauses against solutions" if union.whole else "clauses against a random few of the solutions"
        ]
        if not self.session.hide_answer:
            small = not problem.weighted and union.log_pairs < 27
            pairs = f"{round(math.exp(union.log_pairs)):,}" if small else format_log(union.log_pairs)
            share = percent(min(1.0, math.exp(truth.count.log - union.log_pairs)))
            parts.append(
                f"{truth.count} of {pairs} {'by weight' if problem.weighted else 'pairs'} accepted: {share}"
            )
        self.caption.set_text(" · ".join([*parts, "× rejected"]))

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return [("box", "accent", "accepted"), ("box", "current", "this trial")]

    def table(self) -> Iterable[Sequence[object]]:
        yield ["clause", "assignment", "accepted"]
        if union := self.cells.union:
            for clause, place in np.argwhere(union.holds).tolist():
                yield [
                    clause + 1,
                    " ".join(map(str, union.states[place])),
                    int(union.firsts[place] == clause),
                ]


def _drawn_cell(union: Union, trial: Trial | None) -> tuple[int, int] | None:
    if trial is None:
        return None
    places = np.flatnonzero((union.states == trial.state).all(axis=1)).tolist()
    clauses = [clause for clause, role in trial.clauses.items() if role == "drawn"]
    return (clauses[0], places[0]) if clauses and places else None
