"""Painting many shapes in one call, with no Python object for each."""

from typing import Any

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array


def draw_segments(painter: QPainter, segments: Array) -> None:
    """Rows of x1, y1, x2, y2."""
    _draw(painter.drawLines, QLineF, segments)


def draw_rectangles(painter: QPainter, boxes: Array) -> None:
    """Rows of x, y, width, height."""
    _draw(painter.drawRects, QRectF, boxes)


def _draw(method: Any, shape: type, rows: Array) -> None:
    from pyqtgraph.Qt.internals import PrimitiveArray

    if len(rows):
        shapes = PrimitiveArray(shape, 4)
        shapes.resize(len(rows))
        shapes.ndarray()[:] = rows
        method(*shapes.drawargs())
