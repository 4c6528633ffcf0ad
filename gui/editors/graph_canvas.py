"""Drawing a graph with the mouse. There are no modes: what a gesture does depends on where it is made."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPen,
)
from PySide6.QtWidgets import QMenu, QToolTip

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.run.experiment import Experiment
from tallyscope.gui.app.session import Session
from tallyscope.gui.editors import graph_edits as edits
from tallyscope.gui.editors.brush import Stroke, can_paint, paint_brush
from tallyscope.gui.editors.editor import as_sentence
from tallyscope.gui.editors.graph_commands import GraphCommands
from tallyscope.gui.plots.state_view import pin_menu, variable_help
from tallyscope.gui.widgets.controls import card_of, tip
from tallyscope.gui.widgets.theme import theme

_LEAST_DRAG = 5  # pixels
_MOST_RINGS = 2000
_SELECTING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


@dataclass(frozen=True)
class _Spot:
    """A point, and what lies under it."""

    point: QPointF
    vertex: int | None = None
    edge: int | None = None
    variable: int | None = None

    @property
    def parts(self) -> tuple[set[int], set[int]]:
        return {self.vertex} - {None}, {self.edge} - {None}  # type: ignore[return-value]


class _Drag(Enum):
    LINK = auto()  # ends as an edge on another vertex, and as a move anywhere else
    MOVE = auto()
    PAN = auto()
    BOX = auto()
    PAINT = auto()


class GraphCanvas(GraphCommands):
    """Turns clicks, drags and keys into commands on the graph."""

    def __init__(self, session: Session):
        super().__init__(session)
        self._pressed: _Spot | None = None
        self._pointer: _Spot | None = None
        self._drag: _Drag | None = None
        self._stroke: Stroke | None = None
        self._pinned_by_click: tuple[_Spot, Experiment] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("The graph")

    def forget_places(self) -> None:
        super().forget_places()
        self._pressed = self._pointer = self._drag = None

    def _spot(self, point: QPointF, edges_too: bool = True) -> _Spot:
        assert self.drawing
        vertex = self.placement.vertex_at(point)
        if not edges_too:
            return _Spot(point, vertex)
        edge = self.drawing.edge_at(self.placement, point) if vertex is None else None
        picture = self.picture if (vertex, edge) != (None, None) else None
        return _Spot(point, vertex, edge, picture.variable_near(self.placement, point) if picture else None)

    def hint(self) -> tuple[str, str]:
        """What the mouse would do here and now, and the colour to say it in."""
        if self.field.error:
            return self.field.error, "bad"
        if self.field.isVisible():
            return "Enter accepts, and Escape cancels", "muted"
        return ("Laying out the graph…" if self.tidying else self._advice()), "muted"

    def _advice(self) -> str:
        spot = self._pointer
        if self._drag is _Drag.LINK:
            return "Drop on a vertex to join, elsewhere to move"
        if can_paint(self.session.stage):
            return "Drag: paint · click: condition"
        if self.vertices or self.edges:
            return "Delete removes the selection · right-click for more"
        if self.drawing and not self._can_grasp() and (spot is None or not any(spot.parts)):
            return "Scroll to zoom in and edit · drag: pan"
        if spot is None or self.drawing is None:
            return "Click to add a vertex · drag between two to join"
        if spot.vertex is None and spot.edge is None:
            return "Click: new vertex · drag: pan · Shift-drag: select"
        variable, picture = spot.variable, self.picture
        pinned = picture and variable in picture.problem.pins
        click = (
            "Shift-click: select" if variable is None else f"Click: {'release' if pinned else 'condition'}"
        )
        rest = "double-click: weight" if spot.vertex is None else "drag: join or move"
        return f"{click} · {rest}"

    # The mouse

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.follow_document()
        self._pinned_by_click = None
        if self.drawing and event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            self._pressed = self._pointer = self._spot(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.drawing is None:
            return
        point, pressed, before = event.position(), self._pressed, self._pointer
        if pressed and not self._drag and QLineF(pressed.point, point).length() >= _LEAST_DRAG:
            self._drag, before = self._drag_from(pressed, event), pressed
        if self._drag is _Drag.PAN and before:
            self.pan(point - before.point)
        if self._drag is _Drag.PAINT and self._stroke:
            self._stroke.extend(point)
        is_sweeping = self._drag in (_Drag.PAN, _Drag.PAINT)
        self._pointer = _Spot(point) if is_sweeping else self._spot(point, not self._drag)
        self._react()

    def _drag_from(self, pressed: _Spot, event: QMouseEvent) -> _Drag:
        if event.buttons() & Qt.MouseButton.MiddleButton:
            return _Drag.PAN
        if pressed.vertex in self.vertices and len(self.vertices) > 1:
            return _Drag.MOVE
        if event.modifiers() & _SELECTING:
            return _Drag.BOX
        if can_paint(self.session.stage):
            self._stroke = Stroke(self.session.stage, self.placement, pressed.point)
            return _Drag.PAINT
        # Where vertices are specks there is no space between them to pan by.
        return _Drag.LINK if pressed.vertex is not None and self._can_grasp() else _Drag.PAN

    def _can_grasp(self) -> bool:
        return self.placement.sparse or self.placement.radius >= 4

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, drag, self._pressed, self._drag = self._pressed, self._drag, None, None
        self._react()
        if pressed is None or self.drawing is None or drag in (_Drag.PAN, _Drag.PAINT):
            return
        try:
            if drag:
                self._drop(drag, pressed, self._spot(event.position(), edges_too=False))
            elif event.button() == Qt.MouseButton.LeftButton:
                self._click(pressed, bool(event.modifiers() & _SELECTING))
        except InputError as error:
            self.session.complain(as_sentence(error.cause))

    def _click(self, spot: _Spot, selecting: bool) -> None:
        vertices, edges = spot.parts
        if selecting:
            self.select(self.vertices ^ vertices, self.edges ^ edges)
        elif (variable := spot.variable) is not None:
            self.select(set(), set())
            self.session.toggle_pin(variable)
            self._pinned_by_click = spot, self.session.experiment
        elif self.vertices or self.edges:
            self.select(set(), set())
        elif vertices or edges:
            if self.picture:
                part = "a vertex" if vertices else "an edge"
                self.session.tell(
                    f"A click conditions on a variable, and here {part} is not one. Shift-click selects."
                )
        elif self._has_room_at(spot.point):
            self.commit(edits.with_vertex(self.graph, self.position_at(spot.point)))

    def _has_room_at(self, point: QPointF) -> bool:
        """Among specks a new vertex could not be seen, and one that overlaps another is a near miss."""
        at = self.placement
        return self._can_grasp() and not (np.hypot(*(at.points - point.toTuple()).T) < 2 * at.radius).any()

    def _drop(self, drag: _Drag, start: _Spot, end: _Spot) -> None:
        assert self.drawing
        if drag is _Drag.BOX:
            low, high = np.sort([start.point.toTuple(), end.point.toTuple()], axis=0)
            inside = ((low <= self.placement.points) & (self.placement.points <= high)).all(axis=1)
            self.select(self.vertices | set(np.flatnonzero(inside).tolist()), self.edges)
        elif drag is _Drag.LINK and start.vertex is not None and end.vertex not in (None, start.vertex):
            self.commit(edits.with_edge(self.graph, start.vertex, end.vertex))
        else:
            positions = self.drawing.positions.astype(np.float64)
            moved = self.vertices if drag is _Drag.MOVE else start.parts[0]
            positions[list(moved)] += self.position_at(end.point) - self.position_at(start.point)
            self.move_vertices(positions)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.drawing is None or event.button() != Qt.MouseButton.LeftButton:
            return
        spot = self._spot(event.position())
        if self._pinned_by_click and self._pinned_by_click[1] is self.session.experiment:
            spot = self._pinned_by_click[0]
            self.session.document.undo()  # the first of the two clicks was not meant to condition
        elif not any(spot.parts) or event.modifiers() & _SELECTING:
            self.mousePressEvent(event)
            return
        self.select(*spot.parts)
        self.retype_selection()

    def leaveEvent(self, event: QEvent) -> None:
        if not self._drag:
            self._pointer = None
            self._react()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.drawing is None:
            return
        spot = self._spot(QPointF(event.pos()))
        if spot.vertex not in self.vertices and spot.edge not in self.edges:
            self.select(*spot.parts)
        variable = spot.variable
        menu = QMenu(self) if variable is None else pin_menu(self.session, variable, self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addSeparator()
        self.fill_menu(menu)
        menu.addSeparator()
        menu.addActions(card_of(self).actions())
        menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.drawing is None:
            return super().keyPressEvent(event)
        if event.matches(QKeySequence.StandardKey.SelectAll):
            return self.select_all()
        commands = {
            Qt.Key.Key_Delete: self._delete,
            Qt.Key.Key_Backspace: self._delete,
            Qt.Key.Key_F2: self.retype_selection,
            Qt.Key.Key_Escape: self.forget_places,
            Qt.Key.Key_Plus: lambda: self.magnify(1.4),
            Qt.Key.Key_Equal: lambda: self.magnify(1.4),
            Qt.Key.Key_Minus: lambda: self.magnify(1 / 1.4),
            Qt.Key.Key_0: self.fit,
        }
        return commands.get(event.key(), event.ignore)()  # type: ignore[call-overload]

    def _delete(self) -> None:
        if self._pointer and not (self.vertices or self.edges):
            self.select(*self._pointer.parts)
        self.delete_selection()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.drawing:
            spot = self._spot(QPointF(event.pos()))
            variable = spot.variable
            lines = [] if variable is None else variable_help(self.session, variable).split("\n")
            if spot.vertex is not None:
                lines = lines or [self.graph.vertices[spot.vertex]]
            if spot.edge is not None:
                lines = lines or [self.graph.edge_name(spot.edge)]
                if self.graph.weights is not None:
                    lines.insert(1, f"weight {edits.weight_text(self.graph, spot.edge)}")
            QToolTip.showText(event.globalPos(), tip("\n".join(lines)), self)
            return True
        return super().event(event)

    # What the gesture would do

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        super().paint(painter, rect)
        if self.drawing is None:
            return
        at, start, end = self.placement, self._pressed, self._pointer
        self._highlight(painter, self.vertices, self.edges, 0.45)
        if end and self._drag in (None, _Drag.LINK):
            self._highlight(painter, *end.parts, 0.22)
        if end and can_paint(self.session.stage):
            paint_brush(painter, end.point)
        if not (self._drag and start and end):
            return
        painter.setPen(theme.pen("accent", 1.0 if self._drag is _Drag.BOX else 2.0, dashed=True))
        painter.setBrush(theme.colour("accent", 0.1))
        if self._drag is _Drag.BOX:
            painter.drawRect(QRectF(start.point, end.point).normalized())
        elif self._drag is _Drag.MOVE:
            shifted = replace(at, points=at.points + (end.point - start.point).toTuple())
            self.drawing.paint_rings(
                painter, shifted, list(self.vertices)[:_MOST_RINGS], "accent", dashed=True
            )
        elif self._drag is _Drag.LINK:
            origin = QPointF(*at.points[start.vertex])
            if end.vertex in (None, start.vertex):
                target = origin + end.point - start.point
                painter.drawEllipse(target, at.radius, at.radius)
            else:
                target = QPointF(*at.points[end.vertex])
                painter.setPen(theme.pen("accent", 2.5))
            if (length := QLineF(origin, target).length()) > 2 * at.radius:
                inset = (target - origin) * (at.radius / length)
                painter.drawLine(origin + inset, target - inset)

    def _highlight(self, painter: QPainter, vertices: set[int], edges: set[int], opacity: float) -> None:
        assert self.drawing
        at, colour = self.placement, theme.colour("accent", opacity)
        pen = QPen(colour, theme.px(8 if at.radius > 4 else 4))
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for edge in edges:
            outside = QPainterPath()
            outside.addRect(QRectF(self.rect()))
            for x, y in at.points[np.unique(self.graph.ends[edge])].tolist():
                outside.addEllipse(QPointF(x, y), at.radius, at.radius)
            painter.setClipPath(outside)
            painter.drawPath(self.drawing.edge_path(at, edge))
            painter.setClipping(False)
        pen.setWidthF(pen.widthF() * 0.7)
        painter.setPen(pen)
        chosen = np.array(list(vertices), np.int64)
        for x, y in at.points[chosen[at.sides[chosen] == 0][:_MOST_RINGS]].tolist():
            painter.drawEllipse(QPointF(x, y), at.radius + 3, at.radius + 3)
