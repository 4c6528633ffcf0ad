"""Painting many shapes in one call."""

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter, QPolygonF

# isort: split
# After PySide6, which it must find, and not during a run, which it would stall.
from pyqtgraph import arrayToQPath

from tallyscope.engine.core.arrays import Array

_MANY = 200  # segments, from which a path is quicker to build than an object for each


def draw_segments(painter: QPainter, segments: Array) -> None:
    """Rows of x1, y1, x2, y2."""
    pen = painter.pen()
    # Qt strokes a path of hairlines at once, but a thicker one ten times slower than its pieces.
    if len(segments) >= _MANY and pen.widthF() * painter.deviceTransform().m11() <= 1:
        painter.strokePath(arrayToQPath(*segments.reshape(-1, 2).T, connect="pairs"), pen)
    elif len(segments):
        painter.drawLines(list(map(QLineF, *segments.T.tolist())))


def draw_rectangles(painter: QPainter, boxes: Array) -> None:
    """Rows of x, y, width, height."""
    if len(boxes):
        painter.drawRects(list(map(QRectF, *boxes.T.tolist())))


def polygon(x: Array, y: Array) -> QPolygonF:
    """The points with these coordinates."""
    return QPolygonF(list(map(QPointF, x.tolist(), y.tolist())))
