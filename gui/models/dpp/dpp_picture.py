"""A DPP's sets: on its points, or as rows and columns of its kernel."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.models.dpp.dpp import Dpp
from tallyscope.gui.pictures.matrix_drawing import MatrixDrawing
from tallyscope.gui.pictures.picture import PICTURES, Picture, Shown
from tallyscope.gui.pictures.plane import Plane, PointsPicture, paint_dots
from tallyscope.gui.widgets.theme import theme


def paint_chosen(painter: QPainter, pixels: Array, chosen: Array, colour: str, size: float = 8) -> None:
    """Every point as a speck, and the chosen ones large."""
    crowded = len(pixels) > 200
    paint_dots(
        painter, pixels, theme.tint("muted", 0.35 if crowded else 0.55), size * (0.3 if crowded else 0.5)
    )
    paint_dots(painter, pixels[chosen], theme.colour(colour), size)


@PICTURES.add
class ChosenPoints(PointsPicture):
    """A set, as the points that it takes."""

    name = "chosen points"
    rank = 50

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, Dpp) and problem.positions is not None

    def paint_on(self, painter: QPainter, plane: Plane, shown: Shown) -> None:
        pixels = plane.pixels(self.positions)
        chosen = np.empty(0, np.int64) if shown.state is None else np.flatnonzero(shown.state == 1)
        paint_chosen(painter, pixels, chosen, "bad" if shown.alarm else "ink")
        painter.setBrush(Qt.BrushStyle.NoBrush)
        pointed = shown.variables if shown.caption else ()
        for items, pen in (
            (self.problem.pins, theme.pen("accent", 1.8, True)),
            (pointed, theme.pen(shown.colour, 2)),
        ):
            painter.setPen(pen)
            for x, y in pixels[list(items)].tolist():
                painter.drawEllipse(QPointF(x, y), theme.px(8), theme.px(8))

    def thumbnail_height(self, width: float, partial: bool) -> float:
        return min(width, 56) if width >= 20 and not partial else 0

    def paint_thumbnail(self, painter: QPainter, rect: QRectF, state: Array) -> None:
        painter.setPen(theme.pen("border"))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(rect, 3, 3)
        pixels = Plane.fitted(self.bounds, rect.adjusted(1, 1, -1, -1)).pixels(self.positions)
        paint_chosen(painter, pixels, state == 1, "ink", 4.5)


@PICTURES.add
class ChosenMinor(Picture):
    """A set, as the rows and columns of the kernel that it takes."""

    name = "minor"
    rank = 51
    title = "Kernel"

    def __init__(self, problem: Dpp):
        super().__init__(problem)
        self._drawing = MatrixDrawing(problem.shown_matrix())

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, Dpp) and len(problem.variables) <= 40

    def paint(self, painter: QPainter, rect: QRectF, shown: Shown) -> None:
        self._drawing.paint(painter, rect)
        self._drawing.paint_state(painter, rect, shown)
        painter.setPen(theme.pen("accent", 2.2, dashed=True))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for item in self.problem.pins:
            painter.drawEllipse(self._drawing.grid(rect).rect(item, item))

    def variable_at(self, rect: QRectF, point: QPointF) -> int | None:
        entry = self._drawing.entry_at(rect, point)
        return entry[0] if entry else None
