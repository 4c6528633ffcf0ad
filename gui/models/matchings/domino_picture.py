"""Matchings of a square lattice, as dominoes."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.models.matchings.matchings import MatchingProblem
from tallyscope.gui.pictures.graph_drawing import GraphDrawing, Placement
from tallyscope.gui.pictures.graph_picture import EdgePicture
from tallyscope.gui.pictures.picture import PICTURES, Shown
from tallyscope.gui.widgets.batches import draw_rectangles, draw_segments
from tallyscope.gui.widgets.theme import theme

_SMALLEST_ROUNDED, _SMALLEST_WITH_VERTICES = 16, 44  # a square's side, in pixels


@dataclass(frozen=True, eq=False)
class Dominoes:
    """For each edge: its left or upper end, its other end, and its kind.

    Kinds 0 and 1 lie flat and 2 and 3 stand up. The first end of an odd kind is on a black square.
    """

    firsts: Array
    seconds: Array
    kinds: Array


@lru_cache(maxsize=4)
def dominoes_of(drawing: GraphDrawing) -> Dominoes | None:
    """None unless the vertices are distinct squares, and each edge is the only one across its wall."""
    ends, scaled = drawing.graph.ends, drawing.positions / drawing.spacing
    if not len(ends):
        return None
    squares = np.round(scaled - scaled[0])
    steps = squares[ends[:, 1]] - squares[ends[:, 0]]
    if np.abs(scaled - scaled[0] - squares).max() > 0.02 or (np.abs(steps).sum(axis=1) != 1).any():
        return None
    firsts, seconds = np.where(steps.sum(axis=1) > 0, ends.T, ends.T[::-1])
    kinds = 2 * (steps[:, 0] == 0) + squares[firsts].sum(axis=1).astype(int) % 2
    distinct = len(np.unique(squares @ [1, 1j])) == len(squares) and len(
        np.unique(4 * firsts + kinds)
    ) == len(ends)
    return Dominoes(firsts, seconds, kinds) if distinct else None


@PICTURES.add
class DominoPicture(EdgePicture):
    """Four colours, for the four ways to lie on a chessboard, so that frozen regions show as plain areas.

    A graph that is not drawn on a square lattice is painted as any set of edges is.
    """

    name = "dominoes"
    rank = 60

    def __init__(self, problem: MatchingProblem):
        super().__init__(problem)
        dominoes_of(self.drawing)

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, MatchingProblem)

    def paint_at(self, painter: QPainter, at: Placement, shown: Shown) -> None:
        dominoes = dominoes_of(self.drawing)
        if dominoes is None or shown.state is None:
            super().paint_at(painter, at, shown)
            return
        side, state = _side(dominoes, at), shown.state
        roomy = side > theme.px(_SMALLEST_WITH_VERTICES)
        joint = 0 if side < 4 else 1 if side < _SMALLEST_ROUNDED else 2
        reach = min((side - joint) / 2, 1.25 * at.radius + (0 if roomy else 2))
        if roomy:
            self.drawing.paint_edges(painter, at, self.all_edges, theme.tint("muted", 0.3), 1.5)
        self._paint_tiles(painter, dominoes, at, state, reach, board=not roomy)
        pins = self.problem.pins
        _paint_walls(painter, dominoes, at, [*_ruled_out(state), *(e for e in pins if not pins[e])], reach)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for edges, pen in (
            ([edge for edge in pins if pins[edge]], theme.pen("ink", 2.2, dashed=side > _SMALLEST_ROUNDED)),
            (list(shown.variables), theme.pen("bad" if shown.alarm else "ink", 2.2)),
        ):
            painter.setPen(pen)
            _draw_boxes(painter, _boxes(dominoes, at, edges, reach), reach)
        if roomy:
            self.drawing.paint_vertices(painter, at, [(self.all_vertices, theme.colour("card"))])

    def thumbnail_height(self, width: float, partial: bool) -> float:
        if dominoes_of(self.drawing) is None:
            return super().thumbnail_height(width, partial)
        columns, rows = np.ptp(self.drawing.positions, axis=0) / self.drawing.spacing + 1
        side = min(width / columns, 56 / rows)
        return side * rows if side >= 3 and not partial else 0

    def paint_thumbnail(self, painter: QPainter, rect: QRectF, state: Array) -> None:
        dominoes = dominoes_of(self.drawing)
        if dominoes is None:
            super().paint_thumbnail(painter, rect, state)
            return
        squares = (self.drawing.positions - self.drawing.positions.min(axis=0)) / self.drawing.spacing
        extent = squares.max(axis=0) + 1
        side = float((rect.size().toTuple() / extent).min())
        at = Placement((squares + 0.5 - extent / 2) * side + rect.center().toTuple(), side / 2)
        self._paint_tiles(painter, dominoes, at, state, side / 2 - 0.5, board=True)

    def _paint_tiles(
        self, painter: QPainter, dominoes: Dominoes, at: Placement, state: Array, reach: float, board: bool
    ) -> None:
        chosen, bare = np.flatnonzero(state == 1), np.full(len(at.points), board)
        bare[dominoes.firsts[chosen]] = bare[dominoes.seconds[chosen]] = False
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("faint"))
        _draw_boxes(painter, np.hstack([at.points[bare] - reach, np.full((bare.sum(), 2), 2 * reach)]), reach)
        colours = (theme.palette.accent, theme.palette.current, *theme.palette.others[:2])
        for kind, colour in enumerate(colours):
            painter.setBrush(theme.colour(colour))
            _draw_boxes(painter, _boxes(dominoes, at, chosen[dominoes.kinds[chosen] == kind], reach), reach)


def _side(dominoes: Dominoes, at: Placement) -> float:
    return float((at.points[dominoes.seconds[0]] - at.points[dominoes.firsts[0]]).max())


def _ruled_out(state: Array) -> Array:
    """The edges that a partial state says are out. In a whole state, that goes without saying."""
    return np.flatnonzero((state == 0) & (state == UNKNOWN).any())


def _boxes(dominoes: Dominoes, at: Placement, edges: Array | list[int], reach: float) -> Array:
    corners = at.points[dominoes.firsts[edges]] - reach
    return np.hstack([corners, at.points[dominoes.seconds[edges]] + reach - corners])


def _draw_boxes(painter: QPainter, boxes: Array, reach: float) -> None:
    """Rows of x, y, width, height."""
    if 2 * reach >= _SMALLEST_ROUNDED and len(boxes) < 200:
        for box in boxes.tolist():
            painter.drawRoundedRect(QRectF(*box), reach / 3, reach / 3)
    elif len(boxes):
        # Whole pixels are many times quicker to fill, and keep the joints crisp.
        corners = np.round(boxes[:, :2])
        snapped = np.hstack([corners, np.round(boxes[:, :2] + boxes[:, 2:]) - corners])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        draw_rectangles(painter, snapped)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def _paint_walls(
    painter: QPainter, dominoes: Dominoes, at: Placement, edges: list[int], reach: float
) -> None:
    """A bar between the two squares that no domino may join."""
    middles = (at.points[dominoes.firsts[edges]] + at.points[dominoes.seconds[edges]]) / 2
    along = np.where(dominoes.kinds[edges, None] < 2, [0, reach], [reach, 0])
    painter.setPen(theme.pen("ink", 2.6))
    draw_segments(painter, np.hstack([middles - along, middles + along]))
