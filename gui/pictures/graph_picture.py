"""Graphs, with a state on their vertices or on their edges."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.moves import Proposed
from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.graph_problem import GraphProblem
from tallyscope.gui.pictures.graph_drawing import GraphDrawing, Placement
from tallyscope.gui.pictures.layout import positions_of
from tallyscope.gui.pictures.picture import PICTURES, Picture, Shown, paint_colours, value_colours
from tallyscope.gui.pictures.proposals import has_landed, paint_proposal
from tallyscope.gui.widgets.theme import theme


@PICTURES.add
class GraphPicture(Picture):
    """A value on each vertex. An editor calls `paint_at` and `variable_near` with its own placement."""

    name = "vertices"
    rank = 80
    title = "Drawing"
    has_own_tab = False
    problem: GraphProblem

    def __init__(self, problem: GraphProblem):
        super().__init__(problem)
        self.drawing = GraphDrawing(problem.shape, positions_of(self._laid_out()))
        self.all_edges, self.all_vertices = (
            np.arange(len(problem.shape.ends)),
            np.arange(len(problem.shape.vertices)),
        )
        self._negative = None if problem.couplings is None else problem.couplings < 0

    def _laid_out(self) -> Graph:
        return self.problem.instance

    def move_to(self, positions: Array) -> None:
        """Follow an editor that has moved vertices, which leaves the problem as it is."""
        if positions is not self.drawing.positions:
            self.drawing = GraphDrawing(self.drawing.graph, positions)

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, GraphProblem) and problem.variables == problem.shape.vertices

    def paint(self, painter: QPainter, rect: QRectF, shown: Shown) -> None:
        self.paint_at(painter, self.drawing.fitted(rect), shown)

    def paint_thumbnail(self, painter: QPainter, rect: QRectF, state: Array) -> None:
        inset = 0.15 * rect.width()  # or neighbours would run together
        at = self.drawing.fitted(rect.adjusted(inset, 0, -inset, 0))
        self.paint_at(painter, Placement(at.points, min(at.radius, rect.width() / 9)), Shown(state))

    def variable_at(self, rect: QRectF, point: QPointF) -> int | None:
        return self.variable_near(self.drawing.fitted(rect), point)

    def variable_near(self, at: Placement, point: QPointF) -> int | None:
        """The variable whose vertex or edge is under a pixel."""
        return at.vertex_at(point)

    def thumbnail_height(self, width: float, partial: bool) -> float:
        return (
            min(width, 56) if not partial and width >= max(22, 9 * math.sqrt(len(self.all_vertices))) else 0
        )

    def fills(self, shown: Shown) -> tuple[Array, list[QColor]]:
        """Each vertex's place in a list of colours, and that list."""
        state, move = shown.state, shown.move
        if isinstance(move, Proposed) and not has_landed(move, shown.phase):
            state = move.start
        choices = np.full(len(self.all_vertices), UNKNOWN) if state is None else state
        return choices, value_colours(self.problem.width)

    def paint_over_edges(self, painter: QPainter, at: Placement, shown: Shown) -> None:
        """Whatever a move lays on the edges, under the vertices."""

    def paint_at(self, painter: QPainter, at: Placement, shown: Shown) -> None:
        """Paints a state at a placement. A fine lattice is painted as an image."""
        drawing, move, (choices, colours) = self.drawing, shown.move, self.fills(shown)
        if drawing.lattice and at.radius < 5 and len(choices) > 100:
            assert drawing.reading_order is not None
            (left, top), (right, bottom) = at.points[drawing.reading_order[[0, -1]]]
            half = (right - left) / (drawing.lattice[0] - 1) / 2
            image = QRectF(QPointF(left - half, top - half), QPointF(right + half, bottom + half))
            table = choices.take(drawing.reading_order).reshape(drawing.lattice[::-1])
            if shown.state is None:  # or there would be nothing to see
                colours[UNKNOWN] = theme.tint("faint", 0.5)
            paint_colours(painter, image, table, colours)
            self.paint_over_edges(painter, at, shown)
        else:
            colour, thickness = theme.tint("muted", 0.45), min(1.6, 0.3 + at.radius / 6)
            drawing.paint_every_edge(painter, at, colour, thickness, dashed=self._negative)
            self.paint_over_edges(painter, at, shown)
            groups = [(np.flatnonzero(choices == x), colours[x]) for x in np.unique(choices).tolist()]
            drawing.paint_vertices(painter, at, groups)
        if at.radius > 4 or len(choices) > 100:
            drawing.paint_rings(painter, at, list(self.problem.pins), "accent", dashed=True)
        drawing.paint_rings(painter, at, shown.variables, shown.colour)
        if isinstance(move, Proposed) and move.variables:
            centre = QPointF(*at.points[move.variables[0]])
            paint_proposal(painter, centre, at.radius, move, shown.phase, self.problem.width)


@PICTURES.add
class ImpliedGraphPicture(GraphPicture):
    """For an instance that only implies a graph, as a network's tables do, and so has no editor."""

    name = "implied-graph"
    rank = 79
    has_own_tab = True

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return not isinstance(problem.instance, Graph) and super().fits(problem)

    def _laid_out(self) -> Graph:
        return self.problem.shape


@PICTURES.add
class EdgePicture(GraphPicture):
    """A set of edges, for problems with one 0-or-1 variable for each edge of their `shape`."""

    name = "edges"
    rank = 81

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return (
            isinstance(problem, GraphProblem)
            and len(problem.variables) == len(problem.shape.ends)
            and problem.width == 2
        )

    def variable_near(self, at: Placement, point: QPointF) -> int | None:
        return None if at.radius > 5 and at.vertex_at(point) is not None else self.drawing.edge_at(at, point)

    def marked_vertices(self, shown: Shown) -> Array:
        """Those to fill in, such as a root."""
        return self.all_vertices[:0]

    def thickness(self, at: Placement) -> float:
        """Of a chosen edge."""
        return min(theme.px(4), max(1.3, at.radius / 2.2))

    def paint_at(self, painter: QPainter, at: Placement, shown: Shown) -> None:
        drawing, thick = self.drawing, self.thickness(at)
        state = np.full(len(self.all_edges), UNKNOWN) if shown.state is None else shown.state
        for edges, colour in ((list(self.problem.pins), "accent"), (list(shown.variables), shown.colour)):
            drawing.paint_edges(
                painter, at, np.array(edges, np.int64), theme.tint(colour, 0.35), 2.5 * thick + 1
            )
        is_maze = drawing.lattice and not at.sparse
        if shown.state is None or shown.move or not is_maze:
            faint = theme.tint("muted", 0.55 if shown.state is None else 0.1 if is_maze else 0.3)
            drawing.paint_every_edge(painter, at, faint, 0.4 * thick)
        if shown.state is not None:
            undecided = drawing.thinned(theme.tint("muted", 0.55), at)
            drawing.paint_edges(painter, at, np.flatnonzero(state == UNKNOWN), undecided, 0.4 * thick)
        chosen = drawing.thinned(theme.colour("bad" if shown.alarm else "ink"), at)
        drawing.paint_edges(painter, at, np.flatnonzero(state == 1), chosen, thick)
        self.paint_over_edges(painter, at, shown)
        marked = self.marked_vertices(shown)
        if at.radius >= 9 or (at.window and at.sparse):  # an editor needs something to take hold of
            drawing.paint_vertices(
                painter, at, [(np.delete(self.all_vertices, marked), theme.colour("card"))]
            )
        if len(marked):
            larger = Placement(at.points, max(at.radius, 2.5))
            drawing.paint_vertices(painter, larger, [(marked, theme.colour("accent"))])
