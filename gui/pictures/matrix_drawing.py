"""A matrix as shaded squares, with its numbers where there is room."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.shown_matrix import ShownMatrix
from tallyscope.gui.pictures.picture import Grid, Shown
from tallyscope.gui.pictures.plane import shaded
from tallyscope.gui.widgets.controls import RIGHT, draw_text
from tallyscope.gui.widgets.theme import theme

_MOST_SQUARES = 200  # a side; in a larger matrix a square stands for a block
_LEAST_FOR_NAMES, _LEAST_FOR_NUMBERS = 11, 15  # pixels a square
_MOST_OUTLINED = 1000


class MatrixDrawing:
    """The constructor does not touch Qt, so a worker thread may call it."""

    def __init__(self, matrix: ShownMatrix):
        self.matrix, self.column_labels = matrix, matrix.column_labels or matrix.labels
        self.block = max(1, -(-max(len(matrix.labels), len(self.column_labels)) // _MOST_SQUARES))
        shape = -(-len(matrix.labels) // self.block), -(-len(self.column_labels) // self.block)
        places = matrix.rows // self.block * shape[1] + matrix.columns // self.block
        values = matrix.values if self.block == 1 else abs(matrix.values)
        self.entries = np.bincount(places, values, shape[0] * shape[1]).reshape(shape)
        self._strengths = np.sqrt(abs(self.entries) / (abs(self.entries).max(initial=0) or 1))

    def grid(self, rect: QRectF) -> Grid:
        """Where the squares lie, leaving room for names if those fit."""
        rows, columns = self.entries.shape
        named = Grid.fitted(rect.adjusted(theme.px(34), theme.px(16), -2, -2), columns, rows, theme.px(64))
        return (
            named
            if self._has_names(named)
            else Grid.fitted(rect.adjusted(2, 2, -2, -2), columns, rows, named.cell)
        )

    def _has_names(self, grid: Grid) -> bool:
        return self.block == 1 and grid.cell >= theme.px(_LEAST_FOR_NAMES)

    def entry_at(self, rect: QRectF, point: QPointF) -> tuple[int, int] | None:
        """The row and column under a pixel, if single entries are drawn."""
        column, row = self.grid(rect).cell_at(point)
        inside = 0 <= row < self.entries.shape[0] and 0 <= column < self.entries.shape[1]
        return (row, column) if inside and self.block == 1 else None

    def variables_at(self, row: int, column: int) -> tuple[int, ...]:
        """The variables that an entry comes from."""
        matrix = self.matrix
        if matrix.principal:
            return tuple(dict.fromkeys((row, column)))
        if matrix.variables is None:
            return ()
        here = (matrix.rows == row) & (matrix.columns == column) & (matrix.variables >= 0)
        return tuple(matrix.variables[here].tolist())

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        """All that does not depend on a state."""
        if not self.entries.size:
            return
        grid, (rows, columns) = self.grid(rect), self.entries.shape
        whole, numbered = grid.rect(0, 0, columns, rows), grid.cell >= theme.px(_LEAST_FOR_NUMBERS)
        for sign, colour in ((1, "accent"), (-1, "bad")):
            strengths = self._strengths * (sign * self.entries > 0) * (0.42 if numbered else 0.9)
            painter.drawImage(whole, shaded(strengths[::-1], colour))
        painter.setPen(theme.pen("border"))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(whole)
        size = min(max(12.5, 0.3 * grid.cell / theme.scale), 0.62 * grid.cell / theme.scale)
        for row, column in np.argwhere(self.entries).tolist() if numbered and self.block == 1 else ():
            text = _number(self.entries[row, column], int(grid.cell / theme.scale / 0.62 / min(size, 10)))
            fitting = min(size, 1.45 * grid.cell / theme.scale / max(len(text), 1))
            draw_text(painter, grid.rect(column - 0.5, row, 2), text, colour="ink", size=fitting)
        if self._has_names(grid):
            self._paint_names(painter, grid, min(12, max(8, 0.85 * size)))
        if self.matrix.struck is not None and self.block == 1:
            middle, struck = self.matrix.struck + 0.5, self.matrix.struck
            for line in (grid.rect(0, struck, columns), grid.rect(struck, 0, 1, rows)):
                painter.fillRect(line, theme.colour("card", 0.55))
            painter.setPen(theme.pen("muted"))
            for line in (grid.rect(0, middle, columns, 0), grid.rect(middle, 0, 0, rows)):
                painter.drawLine(line.topLeft(), line.bottomRight())

    def _paint_names(self, painter: QPainter, grid: Grid, size: float) -> None:
        for row, name in enumerate(self.matrix.labels):
            box = QRectF(grid.left - theme.px(34), grid.rect(0, row).top(), theme.px(30), grid.cell)
            draw_text(painter, box, name, RIGHT, size=size)
        for column, name in enumerate(self.column_labels):
            box = QRectF(grid.rect(column, 0).left(), grid.top - theme.px(16), grid.cell, theme.px(15))
            draw_text(painter, box, name, size=size)

    def paint_state(self, painter: QPainter, rect: QRectF, shown: Shown) -> None:
        """Outline the entries that the state uses, and those that are pointed at."""
        if shown.state is not None:
            self.outline(painter, rect, np.flatnonzero(shown.state == 1), "bad" if shown.alarm else "ink")
        if shown.caption:
            self.outline(painter, rect, np.array(shown.variables, np.int64), shown.colour)

    def outline(self, painter: QPainter, rect: QRectF, variables: Array, colour: str) -> None:
        """Outlines the entries that these variables give."""
        matrix, grid = self.matrix, self.grid(rect)
        if self.block > 1 or grid.cell < 3 or (matrix.variables is None and not matrix.principal):
            return
        if matrix.variables is None:
            rows, columns = (part.ravel() for part in np.meshgrid(variables, variables))
        else:
            chosen = np.isin(matrix.variables, variables)
            rows, columns = matrix.rows[chosen], matrix.columns[chosen]
        if len(rows) <= _MOST_OUTLINED:
            painter.setPen(theme.pen(colour, min(1.6, grid.cell / 6)))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            places = zip(columns.tolist(), rows.tolist(), strict=True)
            painter.drawRects([grid.rect(x + 0.05, y + 0.05, 0.9, 0.9) for x, y in places])


def _number(value: float, room: int) -> str:
    """With as many figures as fit in so many characters, or nothing."""
    texts = (f"{value:.{figures}g}".replace("e-0", "e-").replace("e+0", "e") for figures in (4, 3, 2, 1))
    return next((text for text in texts if len(text) <= room), "").replace("-", "−")
