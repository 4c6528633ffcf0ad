"""A permutation, as the entries that it picks from its matrix."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.shown_matrix import ShownMatrix
from tallyscope.engine.models.matchings.permanent import Permanent
from tallyscope.gui.pictures.matrix_drawing import MatrixDrawing
from tallyscope.gui.pictures.picture import PICTURES, Grid, Picture, Shown
from tallyscope.gui.widgets.theme import theme

_SMALLEST_OUTLINED = 15  # a square's side in pixels; a larger one holds a number, which must stay legible


@PICTURES.add
class PermutationPicture(Picture):
    """The matrix, with one entry marked in each row and column."""

    name = "permutation"
    rank = 60
    title = "Permutation"

    def __init__(self, problem: Permanent):
        super().__init__(problem)
        self._order, entries = len(problem.variables), problem.instance.entries
        rows, columns = np.nonzero(entries)
        numbers = tuple(map(str, range(self._order)))
        self._drawing = MatrixDrawing(
            ShownMatrix(
                self.title, "", problem.variables, rows, columns, entries[rows, columns], None, numbers
            )
        )

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, Permanent)

    def _grid(self, rect: QRectF) -> Grid:
        """With a square for each entry, even where the drawing merges them."""
        grid = self._drawing.grid(rect)
        return Grid(grid.left, grid.top, grid.cell / self._drawing.block)

    def variable_at(self, rect: QRectF, point: QPointF) -> int | None:
        column, row = self._grid(rect).cell_at(point)
        return row if 0 <= row < self._order and -1 <= column < self._order else None

    def paint(self, painter: QPainter, rect: QRectF, shown: Shown) -> None:
        grid, colour = self._grid(rect), "bad" if shown.alarm else "ink"
        small = grid.cell < theme.px(_SMALLEST_OUTLINED)
        painter.setOpacity(0.5 if small else 1)  # so that the picks stand out
        self._drawing.paint(painter, rect)
        painter.setOpacity(1)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if shown.state is not None and small:
            _fill_picks(painter, grid, shown.state, colour)
        elif shown.state is not None:
            painter.setPen(theme.pen(colour, min(3, grid.cell / 12)))
            for row in np.flatnonzero(shown.state >= 0).tolist():
                painter.drawRect(grid.rect(int(shown.state[row]) + 0.06, row + 0.06, 0.88, 0.88))
        painter.setPen(theme.pen("accent", 2, dashed=True))
        for row in self.problem.pins:
            painter.drawRect(grid.rect(0, row, self._order))
        painter.setPen(theme.pen(shown.colour, 2.2))
        for row in shown.variables:
            painter.drawRect(grid.rect(0, row, self._order))

    def thumbnail_height(self, width: float, partial: bool) -> float:
        return min(width, 56) if min(width, 56) >= 3 * self._order else 0

    def paint_thumbnail(self, painter: QPainter, rect: QRectF, state: Array) -> None:
        grid = Grid.fitted(rect, self._order, self._order)
        painter.fillRect(grid.rect(0, 0, self._order, self._order), theme.colour("faint"))
        _fill_picks(painter, grid, state, "ink")


def _fill_picks(painter: QPainter, grid: Grid, state: Array, colour: str) -> None:
    rows, pen = np.flatnonzero(state >= 0), theme.pen(colour)
    pen.setWidthF(max(2.0, 0.85 * grid.cell))
    pen.setCapStyle(Qt.PenCapStyle.SquareCap)
    painter.setPen(pen)
    if len(rows):
        centres = (np.array([state[rows], rows]) + 0.5) * grid.cell + [[grid.left], [grid.top]]
        painter.drawPointsNp(*centres)
