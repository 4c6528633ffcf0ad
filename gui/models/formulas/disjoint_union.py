"""Karp–Luby's disjoint union: a cell for each pair (clause, assignment), filled if it is accepted."""

import math
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from tallyscope.engine.core.counts import format_log, percent
from tallyscope.engine.core.sampler import Trial
from tallyscope.engine.models.formulas.disjoint_union import MOST_CLAUSES, Union, disjoint_union
from tallyscope.engine.models.formulas.dnf import Dnf
from tallyscope.engine.models.formulas.karp_luby import KarpLuby
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.pictures.picture import Shown
from tallyscope.gui.plots.bar_labels import BarLabels, StateLabels
from tallyscope.gui.plots.results import Results
from tallyscope.gui.widgets.controls import LEFT, RIGHT, column, draw_text
from tallyscope.gui.widgets.live_text import plot_caption
from tallyscope.gui.widgets.pixels import KeptPainting
from tallyscope.gui.widgets.steering import SteeredCanvas, stepped
from tallyscope.gui.widgets.theme import theme


class UnionTable(SteeredCanvas):
    """A row for each clause, and a column for each solution."""

    def __init__(self, session: Session):
        super().__init__("Clauses by solutions")
        self._session = session
        self.union: Union | None = None
        self.labels: BarLabels | None = None
        self.current: tuple[int, int] | None = None  # the clause and the column of the latest trial
        self._pointed: int | None = None
        self._table = KeptPainting()

    def _area(self) -> QRectF:
        assert self.union and self.labels
        rows, columns = self.union.holds.shape
        left, width = theme.px(46), self.width() - theme.px(46 + 62)
        labels = self.labels.height(width / columns, 0.3 * self.height())
        height = min(self.height() - labels - 10, (rows + 1.3) * theme.px(46))
        return QRectF(left, (self.height() - height - labels - 10) / 2, width, height)

    def _cell(self, area: QRectF, row: float, place: int) -> QRectF:
        assert self.union
        rows, columns = self.union.holds.shape
        step, line = area.width() / columns, area.height() / (rows + 1.3)
        inset = min(2.5, step / 8, line / 8)
        return QRectF(area.left() + place * step, area.top() + row * line, step, line).adjusted(
            inset, inset, -inset, -inset
        )

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        union = self.union
        if union is None or self.labels is None:
            return
        area, (rows, columns) = self._area(), union.holds.shape
        self._table.paint(painter, rect, union, self._paint_table)
        if self.current:
            clause, place = self.current
            accepted = union.firsts[place] == clause
            for row in (clause, rows + 0.3)[: 1 + accepted]:
                _paint_pair(painter, self._cell(area, row, place), "current", accepted)
        if self._pointed is not None and self._pointed < columns:
            pointed = self._cell(area, 0, self._pointed).united(self._cell(area, rows + 0.3, self._pointed))
            painter.fillRect(pointed, theme.colour("accent", 0.2))

    def _paint_table(self, painter: QPainter) -> None:
        assert self.union and self.labels
        union, area = self.union, self._area()
        (rows, columns), cell = union.holds.shape, partial(self._cell, area)
        line = area.height() / (rows + 1.3)
        size, stride = min(13, max(9, 0.8 * line / theme.scale)), math.ceil(theme.px(10) / line)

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
        for clause in range(0, rows - stride + 1, stride):
            name_row(clause, f"C{clause + 1}", int(union.holds[clause].sum()))
        for clause, place in np.argwhere(union.holds).tolist():
            _paint_pair(painter, cell(clause, place), "accent", union.firsts[place] == clause)
        name_row(rows + 0.3, "union", columns)
        for place in range(columns):
            _paint_pair(painter, cell(rows + 0.3, place), "muted", True)
        labels = self.labels.height(area.width() / columns, 0.3 * self.height())
        self.labels.paint(painter, QRectF(area.left(), area.bottom() + 8, area.width(), labels))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.union and self.labels:
            area, states = self._area(), self.union.states
            place = math.floor((event.position().x() - area.left()) / area.width() * len(states))
            self._point(place if 0 <= place < len(states) else None)

    def steer(self, across: int, down: int, shifted: bool) -> None:
        if self.union:
            self._point(stepped(self._pointed, across, len(self.union.states)))

    def point_away(self) -> None:
        self._point(None)

    def _point(self, place: int | None) -> None:
        self._pointed, shown = place, None
        if self.union and place is not None:
            shown = Shown(self.union.states[place], caption="Showing the selected column")
        self._session.point_at(shown)
        self.update()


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
    """The tab with the table of the disjoint union."""

    name = "union"
    slot = Slot.MAIN
    rank = 45
    title = "Disjoint union"
    help = "Karp–Luby draws one cell. It accepts the top cell of each column, so each solution counts once."

    def __init__(self, session: Session):
        super().__init__(session)
        self.results: Results[Union] = Results(self)
        self.cells, self.caption = UnionTable(session), plot_caption()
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
        self.cells.current = _drawn_cell(union, self.session.stage.trial) if union else None
        self.cells.update()
        if union is None:
            self.caption.set_text(self.results.error)
            return
        parts = [
            "clauses against solutions" if union.whole else "clauses against a random few of the solutions"
        ]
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
