"""Painting a chain's replica with the mouse."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.gui.app.stage import Stage
from tallyscope.gui.pictures.graph_drawing import Placement
from tallyscope.gui.widgets.theme import theme

_RADIUS = 14  # pixels


class Stroke:
    """One drag. It paints the value after the commonest where it began, so on two spins the opposite."""

    def __init__(self, stage: Stage, at: Placement, start: QPointF):
        assert stage.picture and stage.shown and stage.shown.state is not None
        self._stage, self._at, self._last = stage, at, start
        width = stage.picture.problem.width
        under = np.bincount(stage.shown.state[self._swept(start)], minlength=width)
        self.value = (int(under.argmax()) + 1) % width

    def extend(self, point: QPointF) -> None:
        """Paint all the way from the last point to this one."""
        vertices, value, self._last = self._swept(point), self.value, point
        if self._stage.chain.replica:
            self._stage.chain.order(lambda replica: replica.paint(vertices, value))

    def _swept(self, point: QPointF) -> Array:
        start, end = (complex(*each.toTuple()) for each in (self._last, point))
        places, along = self._at.points[:, 0] + 1j * self._at.points[:, 1] - start, end - start
        shares = (places / along).real.clip(0, 1) if along else 0.0
        return np.flatnonzero(np.abs(places - shares * along) <= theme.px(_RADIUS))


def can_paint(stage: Stage) -> bool:
    """Whether the brush is in hand, with a replica under it."""
    has_canvas = stage.picture and stage.picture.takes_paint and stage.shown
    return bool(stage.has_brush and stage.chain.replica and has_canvas)


def paint_brush(painter: QPainter, point: QPointF) -> None:
    """Its outline, at the pointer."""
    painter.setPen(theme.pen("current", 1.6))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(point, theme.px(_RADIUS), theme.px(_RADIUS))
