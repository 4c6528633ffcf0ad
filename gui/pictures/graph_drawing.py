"""A graph on the page: where its vertices and edges go, and how they are painted."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPixmap, QPolygonF

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.instances.graph import Graph
from tallyscope.gui.pictures.layout import lattice_shape, usual_spacing
from tallyscope.gui.widgets.batches import draw_segments
from tallyscope.gui.widgets.controls import draw_text
from tallyscope.gui.widgets.pixels import is_on_screen, painted_pixels, stamp
from tallyscope.gui.widgets.theme import LIGHT, theme

_MOST_IN_DETAIL = 400  # vertices or edges; past this they are plain dots and hairlines
_MOST_THICK_ON_A_LATTICE = 2500  # edges, which there are short
_LEAST_NAMED = 9  # a disc's radius, in pixels
_MOST_TO_POINT_AT = 100_000  # edges


@dataclass(frozen=True, eq=False)
class Placement:
    """Vertices in pixels, and the radius that suits their spacing. Only `window` need be painted."""

    points: Array
    radius: float
    window: QRectF | None = None
    backdrops: dict[tuple[int, bool], QPixmap] = field(default_factory=dict)  # all the edges, by style

    @cached_property
    def sides(self) -> Array:
        """For each vertex, a bit for each side of the window that it lies beyond."""
        if self.window is None:
            return np.zeros(len(self.points), np.uint8)
        return _sides(self.points, self.window, self.radius)

    @cached_property
    def sparse(self) -> bool:
        """Whether few enough vertices are in view to draw each with care."""
        return int((self.sides == 0).sum()) <= _MOST_IN_DETAIL

    def vertex_at(self, point: QPointF) -> int | None:
        """The vertex under a pixel, if there is one."""
        gaps = np.hypot(*(self.points - point.toTuple()).T)
        return int(gaps.argmin()) if len(gaps) and gaps.min() <= max(self.radius + 2, 6) else None


def _sides(points: Array, box: QRectF, margin: float) -> Array:
    (x, y), wide = points.T, box.adjusted(-margin, -margin, margin, margin)
    beyond = x < wide.left(), x > wide.right(), y < wide.top(), y > wide.bottom()
    return np.asarray(sum(side.view(np.uint8) << bit for bit, side in enumerate(beyond)))


class GraphDrawing:
    """The geometry of one graph, and its painting. It knows nothing of problems."""

    def __init__(self, graph: Graph, positions: Array):
        self.graph, self.positions = graph, positions
        self.lattice = lattice_shape(positions) if len(positions) else None
        self.reading_order = np.lexsort(positions.T) if self.lattice else None
        self.spacing = usual_spacing(positions)
        self.detailed = max(len(graph.vertices), len(graph.ends) / 2) <= _MOST_IN_DETAIL
        # Parallel edges fan out, and a lattice's wrap-around edges bow so that they hide nothing.
        self._bends: dict[int, float] = {}
        if self.detailed:
            pairs = [tuple(sorted(edge)) for edge in graph.ends.tolist()]
            totals, seen = Counter(pairs), Counter[tuple[int, ...]]()
            for edge, pair in enumerate(pairs):
                wraps = (
                    self.lattice
                    and math.dist(*positions[list(pair)]) > 1.5 * self.spacing
                    and (positions[pair[0]] == positions[pair[1]]).any()
                )
                if totals[pair] > 1 or pair[0] == pair[1] or wraps:
                    self._bends[edge] = (
                        seen[pair] - (totals[pair] - 1) / 2 * (pair[0] != pair[1]) + 0.9 * bool(wraps)
                    )
                seen[pair] += 1

    def fitted(self, rect: QRectF) -> Placement:
        """The placement that fills a rectangle."""
        return self.placed(*self.fitting(rect))

    def placed(self, zoom: float, origin: Array, window: QRectF | None = None) -> Placement:
        """The placement at a zoom and an origin."""
        return Placement(self.positions * zoom + origin, self.radius_at(zoom), window)

    def fitting(self, rect: QRectF, fills: bool = False) -> tuple[float, Array]:
        """The zoom, and the pixel of the origin, that show all of it. Unless it `fills`, edges stay short."""
        if not len(self.positions):
            return theme.px(70), np.array(rect.center().toTuple())
        low, high = self.positions.min(axis=0), self.positions.max(axis=0)
        room, extent = np.array([rect.width(), rect.height()]), high - low
        loose = float((room / (extent + 0.8 * self.spacing)).min())
        margin = 2 * self.radius_at(loose) * (2.6 if self._bends else 1.25)
        margin = min(margin, 0.3 * float(room.min()))  # or a thumbnail would be all margin
        most = theme.px(300 if fills else 130) / self.spacing
        zoom = min(float((np.maximum(room - margin, 1) / np.maximum(extent, 1e-12)).min()), most)
        return zoom, rect.center().toTuple() - (low / 2 + high / 2) * zoom

    def radius_at(self, zoom: float) -> float:
        """A vertex's radius in pixels, at a zoom."""
        return min(theme.px(15), max(1.0, 0.34 * self.spacing * zoom))

    def edge_path(self, at: Placement, edge: int) -> QPainterPath:
        """An edge's line. Loops and parallel edges are curved."""
        tail, head = self.graph.ends[edge].tolist()
        start, end, bend = QPointF(*at.points[tail]), QPointF(*at.points[head]), self._bends.get(edge, 0.0)
        path = QPainterPath(start)
        if tail == head:
            reach = at.radius * (3.2 + 1.2 * bend)
            path.cubicTo(start + QPointF(-reach, -reach), start + QPointF(reach, -reach), end)
        else:
            along = (end - start) * (1 if tail < head else -1)
            across = QPointF(-along.y(), along.x()) / max(1e-9, math.hypot(along.x(), along.y()))
            path.quadTo((start + end) / 2 + across * (bend * 2.8 * max(at.radius, 2)), end)
        return path

    def edge_at(self, at: Placement, point: QPointF) -> int | None:
        """The edge near a pixel, if there is one."""
        if not len(self.graph.ends) or (len(self.graph.ends) > _MOST_TO_POINT_AT and not at.sparse):
            return None
        sides = _sides(at.points, QRectF(point, point), 6)[self.graph.ends]
        near = np.flatnonzero((sides[:, 0] & sides[:, 1]) == 0)
        starts, ends = (at.points[self.graph.ends[near]] - point.toTuple()).transpose(1, 0, 2)
        along, gaps = ends - starts, np.full(len(sides), np.inf)
        shares = np.clip(-(starts * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-9), 0, 1)
        gaps[near] = np.hypot(*(starts + shares[:, None] * along).T)
        for edge in self._bends:
            path = self.edge_path(at, edge)
            gaps[edge] = min(QLineF(path.pointAtPercent(step / 24), point).length() for step in range(25))
        return int(gaps.argmin()) if gaps.min() <= 6 else None

    def paint_edges(
        self,
        painter: QPainter,
        at: Placement,
        edges: Array,
        colour: QColor,
        width: float,
        dashed: bool = False,
    ) -> None:
        """Paints those of these edges that are in view, more plainly if they are many."""
        if not len(edges):
            return
        if not self.detailed and at.sides.any():
            sides = at.sides[self.graph.ends.take(edges, 0)]
            drawn = (sides[:, 0] & sides[:, 1]) == 0
            if at.sparse:  # edges that only pass through the view would hide the ones that end in it
                passing = drawn & sides.all(axis=1)
                painter.setPen(QPen(theme.colour(colour.name(), 0.1), 1.0))
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                draw_segments(painter, at.points[self.graph.ends[edges[passing]]].reshape(-1, 4))
                drawn &= ~passing
            edges = edges[drawn]
        if not self.detailed and not self.lattice:
            width = min(width, 2.0)
        careful = self.detailed or (at.sparse and len(edges) <= _MOST_IN_DETAIL)
        if not careful:  # whole pixels are even, and Qt draws one-pixel lines many times faster
            is_thin = len(edges) > (_MOST_THICK_ON_A_LATTICE if self.lattice else _MOST_IN_DETAIL)
            width = 1.0 if is_thin else max(1, round(width))
        pen = QPen(colour, width, c=Qt.PenCapStyle.SquareCap)  # round is slow
        if dashed:
            pen.setDashPattern([1.5, 3])
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        straight = edges[~np.isin(edges, list(self._bends))] if self._bends else edges
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, careful)
        draw_segments(painter, at.points.take(self.graph.ends.take(straight, 0), 0).reshape(-1, 4))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not careful:
            return
        for edge in edges.tolist() if self._bends or self.graph.directed else ():
            path = self.edge_path(at, edge)
            if edge in self._bends:
                painter.drawPath(path)
            if self.graph.directed:
                _arrowhead(painter, path, at.radius, colour, width)

    def paint_every_edge(
        self, painter: QPainter, at: Placement, colour: QColor, width: float, dashed: Array | None = None
    ) -> None:
        """They are painted once for each placement, and faintly where they crowd. `dashed` marks some."""
        edges, style = np.arange(len(self.graph.ends)), (colour.rgba(), dashed is None)
        width = min(width, 1.0) if len(edges) > 150 else width

        def paint(onto: QPainter) -> None:
            self.paint_edges(
                onto, at, edges if dashed is None else edges[~dashed], self.thinned(colour, at), width
            )
            if dashed is not None:
                self.paint_edges(onto, at, edges[dashed], self.thinned(theme.colour("ink"), at), width, True)

        if at.window is None or not is_on_screen(painter):
            return paint(painter)
        if style not in at.backdrops:
            at.backdrops[style] = painted_pixels(painter, at.window, paint)
        return painter.drawPixmap(at.window.topLeft(), at.backdrops[style])

    def thinned(self, colour: QColor, at: Placement) -> QColor:
        """See-through, where so many edges cross that they would make one blot."""
        crowded = not (at.sparse or self.lattice)
        return theme.colour(colour.name(), min(1.0, 0.04 + 900 / len(at.points)) if crowded else 1.0)

    def paint_plain(self, painter: QPainter, at: Placement) -> None:
        """With no state on it."""
        self.paint_every_edge(painter, at, theme.tint("muted", 0.55), min(1.6, 0.3 + at.radius / 6))
        fill = theme.colour("card" if at.sparse else "muted")
        self.paint_vertices(painter, at, [(np.arange(len(at.points)), fill)])

    def paint_vertices(
        self, painter: QPainter, at: Placement, groups: Sequence[tuple[Array, QColor]]
    ) -> None:
        """Each group is some vertices and their fill."""
        for group, fill in groups:
            vertices = group[at.sides[group] == 0]
            if not len(vertices):
                continue
            if not at.sparse:
                painter.setPen(QPen(fill, 2 * at.radius, c=Qt.PenCapStyle.SquareCap))
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                painter.drawPointsNp(*np.ascontiguousarray(at.points[vertices].T))
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            else:
                radius, by_name = at.radius, dict[str, list[QRectF]]()
                for vertex, (x, y) in zip(vertices.tolist(), at.points[vertices].tolist(), strict=True):
                    name = self.graph.vertices[vertex][:4] if radius >= _LEAST_NAMED else ""
                    by_name.setdefault(name, []).append(
                        QRectF(x - radius, y - radius, 2 * radius, 2 * radius)
                    )
                for name, boxes in by_name.items():
                    stamp(
                        painter,
                        boxes,
                        ("vertex", name, fill.rgba()),
                        partial(_paint_disc, name=name, fill=fill),
                    )

    def paint_rings(
        self, painter: QPainter, at: Placement, vertices: Sequence[int], colour: str, dashed: bool = False
    ) -> None:
        """Paints a ring round each of these vertices."""
        painter.setPen(theme.pen(colour, 2.2, dashed))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for x, y in at.points[list(vertices)].tolist():
            painter.drawEllipse(QPointF(x, y), at.radius + 3, at.radius + 3)


def _paint_disc(painter: QPainter, box: QRectF, name: str, fill: QColor) -> None:
    radius = box.width() / 2
    painter.setBrush(fill)
    painter.setPen(QPen(theme.colour("ink" if radius > 8 else "muted"), min(1.6, radius / 6)))
    painter.drawEllipse(box)
    if name:
        size = radius / theme.scale * (0.9 if len(name) < 3 else 0.68)
        draw_text(
            painter,
            box,
            name,
            colour=LIGHT.ink if fill.lightnessF() > 0.56 else LIGHT.card,
            size=size,
            bold=True,
        )


def _arrowhead(painter: QPainter, path: QPainterPath, radius: float, colour: QColor, width: float) -> None:
    size = min(radius, 0.55 * radius + width)
    tip, base = (
        path.pointAtPercent(path.percentAtLength(max(0.0, path.length() - radius - back)))
        for back in (1, 1 + size)
    )
    across = QPointF(base.y() - tip.y(), tip.x() - base.x()) * 0.45
    painter.save()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon(QPolygonF([tip, base + across, base - across]))
    painter.restore()
