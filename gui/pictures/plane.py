"""Drawing in the plane, where y goes up."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.instances.points import Points
from tallyscope.gui.pictures.picture import Picture, Shown
from tallyscope.gui.widgets.batches import draw_segments
from tallyscope.gui.widgets.theme import theme

_REACH = 7  # pixels within which the mouse is on a point


@dataclass(frozen=True, eq=False)
class Plane:
    """A rectangle of pixels that looks at `centre`, with one scale for both axes."""

    rect: QRectF
    centre: Array
    zoom: float  # pixels a unit

    @classmethod
    def fitted(cls, bounds: Array, rect: QRectF) -> Self:
        """`bounds` is the lowest and the highest corner of what must be seen."""
        room = np.maximum([rect.width(), rect.height()], 1)
        return cls(rect, bounds.mean(axis=0), float((room / (bounds[1] - bounds[0])).min()))

    def pixels(self, places: Any) -> Array:
        """The pixels of places in the plane."""
        # Clipped, because Qt is slow or wrong with lines that run very far off the page.
        offsets = np.clip((np.asarray(places) - self.centre) * (self.zoom, -self.zoom), -1e5, 1e5)
        return offsets + self.rect.center().toTuple()

    def place(self, point: QPointF) -> Array:
        """The place in the plane under a pixel."""
        return self.centre + np.array((point - self.rect.center()).toTuple()) / (self.zoom, -self.zoom)

    def box(self, bounds: Array) -> QRectF:
        """The rectangle between two opposite corners."""
        low, high = self.pixels(bounds).tolist()
        return QRectF(QPointF(*low), QPointF(*high)).normalized()

    def nearest(self, places: Array, point: QPointF, reach: float = _REACH) -> int | None:
        """The nearest of some places to a pixel, if it is within reach."""
        gaps = np.hypot(*(self.pixels(places) - point.toTuple()).T)
        return int(gaps.argmin()) if len(gaps) and gaps.min() <= reach else None


def bounds_around(positions: Array) -> Array:
    """The corners of a box with some room around the points."""
    if not len(positions):
        return np.array([[-3.0, -3.0], [3.0, 3.0]])
    low, high = positions.min(axis=0), positions.max(axis=0)
    margin = max(0.08 * float((high - low).max()) or 1.0, 1e-9 * float(np.abs(positions).max()))
    return np.array([low - margin, high + margin])


def paint_dots(painter: QPainter, pixels: Array, colour: QColor, diameter: float) -> None:
    """Paints a round dot at each pixel."""
    if len(pixels):
        painter.setPen(QPen(colour, diameter * theme.scale, c=Qt.PenCapStyle.RoundCap))
        painter.drawPointsNp(*np.ascontiguousarray(pixels.T))


def paint_arrows(painter: QPainter, tails: Array, heads: Array, pen: QPen, barb: float = 4) -> None:
    """Paints an arrow from each tail to its head."""
    along = heads - tails
    lengths = np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    back = along / lengths * np.minimum(barb * theme.scale, lengths / 2)
    aside = back[:, ::-1] * (0.55, -0.55)
    starts = np.concatenate([tails, heads - back + aside, heads - back - aside])
    painter.setPen(pen)
    draw_segments(painter, np.hstack([starts, np.tile(heads, (3, 1))]))


def shaded(strengths: Array, colour: str, widths: Array | int = 1, heights: Array | int = 1) -> QImage:
    """Rows of strengths from 0 to 1, lowest first, as a colour that fades to nothing. Sizes are in pixels."""
    opacities = (255 * np.clip(strengths, 0, 1)).astype(np.uint32)
    cells = opacities << 24 | theme.colour(colour).rgb() & 0xFFFFFF
    pixels = np.ascontiguousarray(cells.repeat(widths, axis=1).repeat(heights, axis=0)[::-1])
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_ARGB32).copy()


class PointsPicture(Picture):
    """For models on points. The editor calls `paint_on` with a plane of its own."""

    has_own_tab = False

    def __init__(self, problem: Problem):
        super().__init__(problem)
        self.positions = problem.instance.positions
        self.bounds = bounds_around(self.positions)

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem.instance, Points)

    def paint(self, painter: QPainter, rect: QRectF, shown: Shown) -> None:
        self.paint_on(painter, Plane.fitted(self.bounds, rect), shown)

    def variable_at(self, rect: QRectF, point: QPointF) -> int | None:
        return Plane.fitted(self.bounds, rect).nearest(self.positions, point)

    def paint_on(self, painter: QPainter, plane: Plane, shown: Shown) -> None:
        """Paints a state on this view of the plane."""
        raise NotImplementedError
