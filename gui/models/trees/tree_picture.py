"""Spanning trees, with the walk that grows them. The root is marked, where there is one."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QPen

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.models.trees.spanning_trees import SpanningTrees
from tallyscope.engine.models.trees.walk_moves import WalkMove
from tallyscope.gui.pictures.graph_drawing import Placement
from tallyscope.gui.pictures.graph_picture import EdgePicture
from tallyscope.gui.pictures.picture import PICTURES, Shown
from tallyscope.gui.pictures.proposals import eased
from tallyscope.gui.widgets.theme import theme

_AFTERGLOW_SECONDS, _SHADES = 0.5, 4


@PICTURES.add
class TreePicture(EdgePicture):
    """An erased loop glows red and fades, and a branch that has just joined glows blue."""

    name = "tree"
    rank = 50
    problem: SpanningTrees

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, SpanningTrees)

    def paint_at(self, painter: QPainter, at: Placement, shown: Shown) -> None:
        move = shown.move
        if isinstance(move, WalkMove) and move.edge is not None and not move.joined_ago[move.edge]:
            state = move.state.copy()
            state[move.edge] = shown.phase == 1  # the walker has to cross it first
            shown = replace(shown, state=state)
        super().paint_at(painter, at, shown)
        if isinstance(move, WalkMove):
            painter.setPen(theme.pen("current", 2.2))
            painter.setBrush(theme.colour("current", 0.35 if at.radius > 8 else 1))  # a name shows through
            size = max(theme.px(3), at.radius)
            painter.drawEllipse(self._way(at, move, shown.phase)[-1], size, size)

    def marked_vertices(self, shown: Shown) -> Array:
        if isinstance(shown.move, WalkMove):
            return shown.move.roots
        if self.problem.directed and shown.state is not None and UNKNOWN not in shown.state:
            return np.setdiff1d(self.all_vertices, self.problem.ends[shown.state == 1, 1])
        return super().marked_vertices(shown)

    def paint_over_edges(self, painter: QPainter, at: Placement, shown: Shown) -> None:
        if not isinstance(move := shown.move, WalkMove):
            return
        tree, thick = np.flatnonzero(shown.state == 1), self.thickness(at)
        lasting, bare = max(1.5, _AFTERGLOW_SECONDS * shown.pace), move.state[move.erased] == 0
        for colour, edges, ago in (
            ("bad", move.erased[bare], move.erased_ago[bare]),
            ("accent", tree, move.joined_ago[tree]),
        ):
            shades = (ago + shown.phase) * _SHADES // lasting
            for shade in range(_SHADES):
                glow = theme.colour(colour, 1 - shade / _SHADES)
                self.drawing.paint_edges(painter, at, np.unique(edges[shades == shade]), glow, thick)
        way = self._way(at, move, shown.phase)
        trail = move.trail[:-1] if way[1:] else move.trail
        trail = trail[move.state[trail] == 0]  # a covering walk's would hide the tree
        self.drawing.paint_edges(painter, at, trail, theme.colour("current"), thick)
        painter.setPen(QPen(theme.colour("current"), thick))
        painter.drawPolyline(way)

    def _way(self, at: Placement, move: WalkMove, phase: float) -> list[QPointF]:
        """Points along as much of its edge as the walker has crossed, or else just its place."""
        tail, head = move.walker
        if move.edge is None or phase == 1:
            return [QPointF(*at.points[head])]
        path = self.drawing.edge_path(at, move.edge)
        path = path if self.problem.ends[move.edge, 0] == tail else path.toReversed()
        return [path.pointAtPercent(share) for share in np.linspace(0, eased(phase), 9).tolist()]
