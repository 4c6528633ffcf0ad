"""A Hamiltonian cycle or path, as one line that the eye can follow."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.models.tours.hamiltonian import Hamiltonian
from tallyscope.gui.pictures.graph_drawing import Placement
from tallyscope.gui.pictures.graph_picture import EdgePicture
from tallyscope.gui.pictures.picture import PICTURES, Shown
from tallyscope.gui.widgets.theme import theme

_MOST_NAMED = 40  # vertices; more discs than this break the line up
_RADIUS_WITHOUT_DISCS = 8


@PICTURES.add
class TourPicture(EdgePicture):
    """The graph, with the tour drawn over it."""

    name = "tours"
    rank = 60

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, Hamiltonian)

    def paint_at(self, painter: QPainter, at: Placement, shown: Shown) -> None:
        if len(self.all_vertices) > _MOST_NAMED and shown.state is not None:
            at = replace(at, radius=min(at.radius, _RADIUS_WITHOUT_DISCS))
        super().paint_at(painter, at, shown)

    def thumbnail_height(self, width: float, partial: bool) -> float:
        legible = not partial and width >= max(16, 4.5 * math.sqrt(len(self.all_vertices)))
        return min(width, 56) if legible else 0

    def paint_thumbnail(self, painter: QPainter, rect: QRectF, state: Array) -> None:
        at, line = self.drawing.fitted(rect), min(1.5, rect.width() / 24)
        self.drawing.paint_edges(painter, at, np.flatnonzero(state == 1), theme.colour("ink"), line)
