"""The open graph with the model's live picture on it, panned and zoomed."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPixmap, QResizeEvent, QWheelEvent

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import number
from tallyscope.engine.instances.graph import Graph
from tallyscope.gui.app.session import Session
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.editors.graph_edits import as_drawn
from tallyscope.gui.pictures.graph_drawing import GraphDrawing, Placement
from tallyscope.gui.pictures.graph_picture import GraphPicture
from tallyscope.gui.pictures.layout import known_positions, positions_of, same_but_for_layout
from tallyscope.gui.pictures.picture import Shown
from tallyscope.gui.widgets.controls import Canvas, button, draw_text
from tallyscope.gui.widgets.dissolve import Dissolve
from tallyscope.gui.widgets.pixels import is_on_screen, painted_pixels
from tallyscope.gui.widgets.theme import theme

_MOST_CAPTIONS = 60
_MOST_AT_ONCE = 60_000  # edges; a larger graph is made ready in a thread


class GraphView(Canvas):
    """The view fits the graph until the user draws or pans, and from then on holds still."""

    def __init__(self, session: Session):
        super().__init__()
        self.session = session
        self.drawing: GraphDrawing | None = None  # None while the graph is being laid out
        self.fit_button = button("Fit", self.fit, "chip", "Show the whole graph.")
        self.fit_button.setParent(self)
        self.fit_button.hide()
        self._instance: Graph | None = None
        self._reading: tuple[object, ...] = ()
        self._laying_out: Task | None = None
        self._held: tuple[float, Array] | None = None  # the zoom, and the pixel of the origin
        self._placement: Placement | None = None
        self._subject: tuple[object, ...] = ()
        self._shown = Shown()
        self._fills = False
        self._painted: QPixmap | None = None
        self._dissolve = Dissolve(self, session.ticked)
        session.document.opened.connect(self.fit)

    @property
    def graph(self) -> Graph:
        """The graph that is drawn."""
        assert self.drawing
        return self.drawing.graph

    @property
    def picture(self) -> GraphPicture | None:
        """The model's, unless it is still of an earlier graph."""
        picture = self.session.stage.picture
        if isinstance(picture, GraphPicture) and same_but_for_layout(
            picture.problem.instance, self._instance
        ):
            return picture
        return None

    @property
    def placement(self) -> Placement:
        """Where its vertices are, at the present pan and zoom."""
        assert self.drawing
        if self._placement is None:
            self._placement = self.drawing.placed(*self._view(), QRectF(self.rect()))
        return self._placement

    def fill(self, wanted: bool) -> None:
        """Let a small graph take all the room, leaving none to draw in."""
        if wanted != self._fills:
            self._fills = wanted
            self.fit()

    def position_at(self, point: QPointF) -> Array:
        """The position in the graph's own plane under a pixel."""
        zoom, origin = self._view()
        return (point.toTuple() - origin) / zoom

    def _view(self) -> tuple[float, Array]:
        assert self.drawing
        return self._held or self.drawing.fitting(QRectF(self.rect()).adjusted(2, 2, -2, -2), self._fills)

    def refresh(self) -> None:
        """Repaints if the graph or the state on show has changed."""
        self.follow_document()
        picture, shown = self.picture, self.session.shown
        if (subject := (picture, *shown.subject)) != self._subject:
            self._dissolve.begin(shown.dissolve)
            self._subject, self._shown, self._painted = subject, shown, None
            self.update()

    def follow_document(self) -> None:
        """Takes up the document's graph. A large one is laid out in the background."""
        experiment = self.session.experiment
        instance, reading = experiment.instance, (experiment.model, experiment.settings.get("directed"))
        if not isinstance(instance, Graph) or (instance is self._instance and reading == self._reading):
            return
        if self._laying_out:
            self._laying_out.cancel()
        if not same_but_for_layout(instance, self._instance):
            self.forget_places()
        self._instance, self._reading = instance, reading

        def ready(_: object = None) -> GraphDrawing:
            positions = positions_of(instance)
            return GraphDrawing(replace(as_drawn(experiment), positions=positions), positions)

        before, self.drawing = self.drawing, None
        if known_positions(instance) is None or len(instance.ends) > _MOST_AT_ONCE:
            self._laying_out = self.session.background(ready, partial(self._show, before))
            self.update()
        else:
            self._show(before, ready())

    def forget_places(self) -> None:
        """Called when vertices and edges may have been renumbered."""

    def _show(self, before: GraphDrawing | None, drawing: GraphDrawing) -> None:
        self.drawing = drawing
        if self._held and not (before and _mostly_in_place(before.positions, drawing.positions)):
            self.fit()
        self._keep_in_sight()

    # Panning and zooming

    def fit(self) -> None:
        """Shows the whole graph, and keeps doing so."""
        self._held = None
        self.fit_button.hide()
        self.restyle()

    def hold(self) -> None:
        """Keeps the present pan and zoom through edits."""
        self._held = self._view()

    def pan(self, shift: QPointF) -> None:
        """Moves the view by so many pixels."""
        zoom, origin = self._view()
        self._look(zoom, origin + shift.toTuple())

    def magnify(self, factor: float, about: QPointF | None = None) -> None:
        """Zooms about a point, or about the centre."""
        if self.drawing:
            zoom, origin = self._view()
            whole = self.drawing.fitting(QRectF(self.rect()))[0]
            wanted = min(max(zoom * factor, whole / 5), max(5 * whole, theme.px(300) / self.drawing.spacing))
            pivot = np.array((about or QRectF(self.rect()).center()).toTuple())
            self._look(wanted, pivot + (origin - pivot) * wanted / zoom)

    def _look(self, zoom: float, origin: Array) -> None:
        self._held = zoom, origin
        self.fit_button.show()
        self._place_fit_button()
        self.restyle()

    def _keep_in_sight(self, margin: float = 0) -> None:
        """All of the graph, or some of it if the user has chosen what to look at."""
        self.restyle()
        if self.drawing and self._held:
            at = self.placement
            beyond = (at.points < 0) | (at.points > (self.width(), self.height() - margin * at.radius))
            if beyond.any() and (self.fit_button.isHidden() or beyond.any(axis=1).all()):
                self.fit()

    def _place_fit_button(self) -> None:
        self.fit_button.adjustSize()
        self.fit_button.move(self.width() - self.fit_button.width(), 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        old, new = np.array(event.oldSize().toTuple()), np.array(event.size().toTuple())
        if new[0] != old[0] and (self.fit_button.isHidden() or min(*old, *new) <= 0):
            self.fit()
        elif new[0] != old[0] and self._held:  # the same part of the graph, in a larger or smaller card
            (zoom, origin), scale = self._held, float(new.min() / old.min())
            self._held = zoom * scale, new / 2 + (origin - old / 2) * scale
        self._place_fit_button()
        self._keep_in_sight(margin=event.size().height() < event.oldSize().height())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.magnify(1.0018 ** event.angleDelta().y(), event.position())

    # Painting

    def restyle(self) -> None:
        self._placement = self._painted = None
        self.update()

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if self.drawing is None:
            draw_text(painter, rect, "Laying out the graph…")
        elif not self.graph.vertices:
            painter.setPen(theme.pen("border", 1.2, dashed=True))
            painter.drawRoundedRect(rect.adjusted(1, 1, -1, -1), 8, 8)
            draw_text(painter, rect, "Click anywhere to add a vertex", size=13)
        elif not is_on_screen(painter):
            self.paint_graph(painter, self.placement)
        else:
            if self._painted is None:  # it is kept, so that moving the pointer over it costs nothing
                self._painted = painted_pixels(painter, rect, partial(self.paint_graph, at=self.placement))
            painter.drawPixmap(0, 0, self._painted)
            self._dissolve.paint(painter)

    def paint_graph(self, painter: QPainter, at: Placement) -> None:
        """Paints the model's picture, or the bare graph until there is one."""
        assert self.drawing
        picture = self.picture
        if picture and self._subject[:1] == (picture,):
            picture.move_to(self.drawing.positions)
            picture.paint_at(painter, at, self._shown)
        else:
            self.drawing.paint_plain(painter, at)
        if at.radius >= 7:
            self._paint_weights(painter, at)
            self._paint_vertex_captions(painter, at)

    def _paint_weights(self, painter: QPainter, at: Placement) -> None:
        assert self.drawing
        if (weights := self.graph.weights) is not None:
            edges = np.flatnonzero((at.sides[self.graph.ends] == 0).any(axis=1)).tolist()
            for edge in edges if len(edges) <= _MOST_CAPTIONS else ():
                path = self.drawing.edge_path(at, edge)
                middle = path.pointAtPercent(0.42)  # edges often cross at 0.5
                has_room = path.length() > 2 * at.radius + theme.px(32)  # or the caption would hide the edge
                if has_room and self.rect().contains(middle.toPoint()):
                    self._paint_caption(painter, middle, number(weights[edge]))

    def _paint_vertex_captions(self, painter: QPainter, at: Placement) -> None:
        """Fields, and names longer than the four letters that a vertex has room for."""
        vertices, fields = np.flatnonzero(at.sides == 0).tolist(), self.graph.fields
        for vertex in vertices if len(vertices) <= _MOST_CAPTIONS // 2 else ():
            parts = [name] if len(name := self.graph.vertices[vertex]) > 4 else []
            if fields is not None and fields[vertex]:
                parts.append(f"field {number(fields[vertex], 3)}")
            if parts:
                (x, y), drop = at.points[vertex], at.radius + theme.px(9)
                below = y + drop + theme.px(7) < self.height()
                self._paint_caption(painter, QPointF(x, y + drop if below else y - drop), ", ".join(parts))

    def _paint_caption(self, painter: QPainter, centre: QPointF, text: str) -> None:
        width = min(theme.px(110), QFontMetrics(theme.font(11)).horizontalAdvance(text) + 6)
        box = QRectF(0, 0, width, theme.px(14))
        box.moveCenter(centre)
        box.moveLeft(max(0, min(box.left(), self.width() - width)))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("card", 0.88))
        painter.drawRoundedRect(box, 4, 4)
        draw_text(painter, box, text, size=11)


def _mostly_in_place(before: Array, after: Array) -> bool:
    """Whether this is the same drawing, edited, rather than another."""
    fewer, more = sorted((before @ [1, 1j], after @ [1, 1j]), key=len)
    return len(more) <= 2 or 2 * np.isin(fewer, more).sum() >= len(more)
