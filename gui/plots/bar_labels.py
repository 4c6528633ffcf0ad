"""What stands under the bars: words, or a small picture of each state."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.cells import TreeCells
from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.plotting.marks import label_runs
from tallyscope.gui.pictures.picture import Picture, partial_state
from tallyscope.gui.widgets.batches import draw_rectangles
from tallyscope.gui.widgets.controls import RIGHT, draw_text
from tallyscope.gui.widgets.theme import theme

_MOST_ROWS = 24
_LEAST_ROUNDED = 5  # pixels; the corners of a smaller square cannot be seen


class BarLabels(ABC):
    """A strip under a histogram, which says how tall it needs to be."""

    @abstractmethod
    def height(self, step: float, most: float) -> float:
        """Given each bar's width."""

    @abstractmethod
    def paint(self, painter: QPainter, rect: QRectF) -> None: ...


class TextLabels(BarLabels):
    """As many as fit, evenly spaced."""

    def __init__(self, texts: Sequence[str]):
        self._texts = texts

    def height(self, step: float, most: float) -> float:
        return theme.px(16)

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        step, metrics = rect.width() / len(self._texts), QFontMetrics(theme.font(12))
        widest = min(theme.px(110), max(map(metrics.horizontalAdvance, self._texts)) + 8)
        stride = math.ceil(widest / step)
        for index in range(0, len(self._texts), stride):
            box = QRectF(
                rect.left() + (index + 0.5 - stride / 2) * step, rect.top(), stride * step, rect.height()
            )
            if box.center().x() + metrics.horizontalAdvance(self._texts[index]) / 2 <= rect.right() + 2:
                draw_text(painter, box, self._texts[index])


class RowLabels(BarLabels):
    """A row of words for each variable. Neighbouring bars that agree so far share theirs."""

    def __init__(self, labels: Sequence[tuple[str, ...]]):
        self._labels = labels

    def height(self, step: float, most: float) -> float:
        return theme.px(16) * len(self._labels[0])

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        step, line = rect.width() / len(self._labels), rect.height() / len(self._labels[0])
        metrics = QFontMetrics(theme.font(12))
        for row, first, size, text in label_runs(self._labels):
            box = QRectF(rect.left() + first * step + 2, rect.top() + row * line, size * step - 4, line - 1)
            painter.fillRect(box, theme.tint("faint", 0.5))
            draw_text(
                painter, box, metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(box.width()) - 2)
            )


def cell_state(problem: Problem, cells: TreeCells, cell: int) -> Array:
    """Whole if the cell is one state, and otherwise the values that it fixes."""
    return partial_state(problem, cells.fixed[cell]) if cells.states is None else cells.states[cell]


class StateLabels(BarLabels):
    """The problem's thumbnails if they are legible, or else a column of squares, one for each variable."""

    def __init__(self, picture: Picture, states: Array):
        """`states` is bars × variables, and may hold UNKNOWN."""
        self._picture, self._states = picture, states
        known = states != UNKNOWN
        self._partial = not known.all()
        telling = known.sum(axis=0) * (states != states[:1]).any(axis=0)
        if states.shape[1] <= 12 and not self._partial:
            self._variables = np.arange(states.shape[1])
        else:
            self._variables = np.argsort(-telling, kind="stable")[
                : min(_MOST_ROWS, np.count_nonzero(telling) or _MOST_ROWS)
            ]

    def height(self, step: float, most: float) -> float:
        thumbnail = self._picture.thumbnail_height(step - 4, self._partial)
        return min(most, thumbnail or len(self._variables) * theme.px(10.5))

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        step = rect.width() / len(self._states)
        if self._picture.thumbnail_height(step - 4, self._partial):
            for index, state in enumerate(self._states):
                self._picture.paint_thumbnail(
                    painter,
                    QRectF(rect.left() + index * step + 2, rect.top(), step - 4, rect.height()),
                    state,
                )
        elif len(self._variables):
            self._paint_columns(painter, rect, step)

    def _paint_columns(self, painter: QPainter, rect: QRectF, step: float) -> None:
        problem, rows = self._picture.problem, len(self._variables)
        line = rect.height() / rows
        width, height = min(0.8 * step, max(line - 1.5, theme.px(8))), line - min(1.5, line / 4)
        painter.setPen(Qt.PenStyle.NoPen)
        shown = self._states[:, self._variables]
        for value in np.unique(shown[shown != UNKNOWN]).tolist():
            painter.setBrush(
                theme.tint("muted", 0.27)
                if value == -1 or (value, problem.width) == (0, 2)
                else theme.value_colour(value, problem.width)
            )
            bars, places = np.nonzero(shown == value)
            lefts, tops = rect.left() + (bars + 0.5) * step - width / 2, rect.top() + places * line
            squares = np.column_stack(np.broadcast_arrays(lefts, tops, width, height))
            if min(width, height) < _LEAST_ROUNDED:
                draw_rectangles(painter, squares)
            else:
                for square in squares.tolist():
                    painter.drawRoundedRect(QRectF(*square), min(2.0, width / 4), min(2.0, height / 4))
        named = range(rows) if line >= theme.px(10) else sorted({0, rows - 1})
        if rect.height() - line < theme.px(10):
            named = [0]
        for row in named:
            box = QRectF(0, rect.top() + (row + 0.5) * line - 7, rect.left() - 5, 14)
            draw_text(painter, box, problem.variables[self._variables[row]], RIGHT, size=9.5)
