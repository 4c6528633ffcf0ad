"""Eulerian circuits: arcs numbered and shaded in the order of the walk."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.models.trees.eulerian import EulerianCircuits
from tallyscope.gui.pictures.graph_drawing import Placement
from tallyscope.gui.pictures.graph_picture import EdgePicture
from tallyscope.gui.pictures.picture import PICTURES, Shown
from tallyscope.gui.widgets.controls import draw_text
from tallyscope.gui.widgets.theme import theme

_SHADES = 12
_MOST_NUMBERED, _MOST_IN_A_THUMBNAIL, _LONGEST_WORD = 64, 60, 12
_LEAST_FOR_A_DRAWING, _LETTER = 34, 9  # pixels


@PICTURES.add
class CircuitPicture(EdgePicture):
    """The graph, with each arc's place in the circuit."""

    name = "circuit"
    rank = 50
    problem: EulerianCircuits

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, EulerianCircuits)

    def _walk(self, state: Array | None) -> Array:
        return np.array([] if state is None or UNKNOWN in state else self.problem.order(state), np.int64)

    def paint_at(self, painter: QPainter, at: Placement, shown: Shown) -> None:
        drawing, thick = self.drawing, min(theme.px(2.6), max(1.2, at.radius / 4))
        walk = self._walk(shown.state)
        for marked, mark in ((self.problem.pins, "accent"), (shown.variables, shown.colour)):
            drawing.paint_edges(
                painter, at, np.fromiter(marked, np.int64), theme.tint(mark, 0.3), 3.5 * thick
            )
        drawing.paint_edges(
            painter, at, np.setdiff1d(self.all_edges, walk), theme.tint("muted", 0.5), thick / 2
        )
        for shade, arcs in enumerate(np.array_split(walk, min(_SHADES, len(walk))) if len(walk) else ()):
            colour = theme.colour("bad") if shown.alarm else _shade(shade / min(_SHADES, len(walk)))
            drawing.paint_edges(painter, at, arcs, colour, thick)
        drawing.paint_vertices(painter, at, [(self.all_vertices, theme.colour("card"))])
        if shown.state is not None and not len(walk):
            for arc in np.flatnonzero(shown.state != UNKNOWN).tolist():
                painter.strokePath(self._turn(at, arc, shown.state[arc]), theme.pen("accent", 3))
        if at.radius >= 7 and len(walk) <= _MOST_NUMBERED:
            for number, arc in enumerate(walk.tolist(), 1):
                _badge(
                    painter, drawing.edge_path(at, arc).pointAtPercent(0.45), number, (number - 1) / len(walk)
                )

    def _turn(self, at: Placement, arc: int, following: int) -> QPainterPath:
        """From the middle of an arc to the middle of the next, cutting the corner."""
        entering, leaving = self.drawing.edge_path(at, arc), self.drawing.edge_path(at, int(following))
        path = QPainterPath(entering.pointAtPercent(0.5))
        path.cubicTo(entering.pointAtPercent(0.85), leaving.pointAtPercent(0.15), leaving.pointAtPercent(0.5))
        return path

    def thumbnail_height(self, width: float, partial: bool) -> float:
        arcs = len(self.all_edges)
        if width >= _LEAST_FOR_A_DRAWING and arcs <= _MOST_IN_A_THUMBNAIL:
            return min(width, 64)
        return arcs * theme.px(_LETTER) if arcs <= _LONGEST_WORD and width >= 5 and not partial else 0

    def paint_thumbnail(self, painter: QPainter, rect: QRectF, state: Array) -> None:
        """One smooth curve or, where there is no room, the vertices in order."""
        walk = self._walk(state).tolist()
        if rect.width() < _LEAST_FOR_A_DRAWING:
            line = rect.height() / len(state)
            for place, arc in enumerate(walk):
                name = self.problem.shape.vertices[self.problem.ends[arc, 0]]
                box = QRectF(rect.left() - 2, rect.top() + place * line, rect.width() + 4, line)
                draw_text(painter, box, name, colour="ink", size=min(_LETTER, line / theme.scale))
            return
        at = self.drawing.fitted(rect)
        if not walk:
            self.drawing.paint_edges(painter, at, self.all_edges, theme.tint("muted", 0.3), 0.8)
        for place, arc in enumerate(walk or np.flatnonzero(state != UNKNOWN).tolist()):
            painter.strokePath(self._turn(at, arc, state[arc]), QPen(_shade(place / len(state)), 1.5))


def _shade(share: float) -> QColor:
    """From the accent at the start of the walk to the colour of the latest trial at its end."""
    first, last = theme.colour("accent"), theme.colour("current")
    hue = (first.hsvHueF() + share * ((last.hsvHueF() - first.hsvHueF()) % 1)) % 1
    return QColor.fromHsvF(hue, first.hsvSaturationF(), first.valueF())


def _badge(painter: QPainter, centre: QPointF, number: int, share: float) -> None:
    radius = theme.px(8)
    painter.setPen(QPen(_shade(share), 1.2, Qt.PenStyle.SolidLine))
    painter.setBrush(theme.colour("card"))
    box = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
    painter.drawRoundedRect(box, 4, 4)
    draw_text(painter, box, str(number), colour="ink", size=10, bold=True)
