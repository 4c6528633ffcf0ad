"""A permutation, as the entries that it picks from its matrix."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.problems.permanent import Permanent
from tallyscope.engine.problems.problem import Problem
from tallyscope.gui.theme import theme
from tallyscope.gui.views.picture import PICTURES, Grid, Picture, Shown
from tallyscope.gui.widgets import draw_text

_SHADES, _MOST_ROWS_WITH_TEXT = 32, 16
_SMALLEST_WITH_TEXT, _SMALLEST_WITH_LINES = 20, 7  # a cell's side, in pixels
_ROW_NAMES = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@PICTURES.add
class PermutationPicture(Picture):
    """Larger entries are darker, and zeros are blank."""

    name = "permutation"
    rank = 60
    title = "Permutation"
    problem: Permanent

    def __init__(self, problem: Permanent):
        super().__init__(problem)
        entries, self._order = problem.instance.entries, len(problem.variables)
        self._shades = np.ceil(entries / (entries.max() or 1) * (_SHADES - 1)).astype(np.uint8, order="C")

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, Permanent)

    def _grid(self, rect: QRectF) -> tuple[Grid, bool]:
        """And whether there is room for names and numbers."""
        named = Grid.fitted(
            rect.adjusted(theme.px(36), theme.px(18), -2, -2), self._order, self._order, theme.px(48)
        )
        if named.cell >= theme.px(_SMALLEST_WITH_TEXT) and self._order <= _MOST_ROWS_WITH_TEXT:
            return named, True
        return Grid.fitted(rect.adjusted(2, 2, -2, -2), self._order, self._order), False

    def variable_at(self, rect: QRectF, point: QPointF) -> int | None:
        column, row = self._grid(rect)[0].cell_at(point)
        return row if 0 <= row < self._order and -1 <= column < self._order else None

    def paint(self, painter: QPainter, rect: QRectF, shown: Shown) -> None:
        (grid, with_text), order = self._grid(rect), self._order
        self._paint_matrix(painter, grid)
        state = np.full(order, -1) if shown.state is None else shown.state
        self._paint_picks(painter, grid, state, "bad" if shown.alarm else "ink")
        if with_text:
            self._paint_text(painter, grid, state)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(theme.pen("current", 2.2, dashed=with_text))
        for row, column in self.problem.pins.items():
            painter.drawRect(grid.rect(column, row))
        painter.setPen(theme.pen(shown.colour, 2.2))
        for row in shown.variables:
            painter.drawRect(grid.rect(0, row, order))

    def thumbnail_height(self, width: float, partial: bool) -> float:
        return min(width, 56) if min(width, 56) >= 3 * self._order else 0

    def paint_thumbnail(self, painter: QPainter, rect: QRectF, state: Array) -> None:
        grid = Grid.fitted(rect, self._order, self._order)
        painter.fillRect(grid.rect(0, 0, self._order, self._order), theme.colour("faint"))
        self._paint_picks(painter, grid, state, "ink")

    def _paint_matrix(self, painter: QPainter, grid: Grid) -> None:
        order, whole = self._order, grid.rect(0, 0, self._order, self._order)
        image = QImage(self._shades.data, order, order, order, QImage.Format.Format_Indexed8)
        tints = (theme.tint("accent", 0.07 + 0.33 * shade / _SHADES).rgba() for shade in range(1, _SHADES))
        image.setColorTable([theme.colour("field").rgba(), *tints])
        painter.drawImage(whole, image)
        painter.setPen(theme.pen("card"))
        for line in range(1, order) if grid.cell >= _SMALLEST_WITH_LINES else ():
            painter.drawLine(grid.rect(line, 0).topLeft(), grid.rect(line, order).topLeft())
            painter.drawLine(grid.rect(0, line).topLeft(), grid.rect(order, line).topLeft())
        painter.setPen(theme.pen("border"))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(whole)

    def _paint_picks(self, painter: QPainter, grid: Grid, state: Array, colour: str) -> None:
        rows = np.flatnonzero(state >= 0)
        pen = theme.pen(colour)
        pen.setWidthF(max(2.0, grid.cell - (2 if grid.cell >= _SMALLEST_WITH_LINES else 0)))
        pen.setCapStyle(Qt.PenCapStyle.SquareCap)
        painter.setPen(pen)
        if len(rows):
            painter.drawPointsNp(
                *(np.array([state[rows], rows]) + 0.5) * grid.cell + [[grid.left], [grid.top]]
            )

    def _paint_text(self, painter: QPainter, grid: Grid, state: Array) -> None:
        size = min(12.0, 0.42 * grid.cell / theme.scale)
        for index, name in enumerate(self.problem.variables):
            line = grid.rect(index, index)
            draw_text(
                painter,
                QRectF(line.left(), grid.top - theme.px(18), grid.cell, theme.px(18)),
                str(index),
                size=size,
            )
            margin = QRectF(grid.left - theme.px(36), line.top(), theme.px(32), grid.cell)
            draw_text(painter, margin, name, _ROW_NAMES, size=size)
        entries = self.problem.instance.entries
        for row, column in np.argwhere(entries).tolist():
            picked = bool(state[row] == column)
            text = f"{entries[row, column]:.3g}"
            draw_text(
                painter,
                grid.rect(column, row),
                text,
                colour="card" if picked else "ink",
                size=size,
                bold=picked,
            )
