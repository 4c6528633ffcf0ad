"""Drawing points with the mouse."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QWheelEvent

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.instances.points import Points
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.editors.editor import Editor
from tallyscope.gui.pictures.plane import Plane, PointsPicture, bounds_around, paint_dots
from tallyscope.gui.widgets.controls import Canvas, button, column, draw_text, row
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.theme import theme

_STROKE_GAP, _ERASER, _SLACK = 14, 10, 3  # pixels
_MOST_PLAIN_DOTS = 3000


class PointsCanvas(Canvas):
    """The view holds still while the user draws, and fits again when points arrive from elsewhere."""

    def __init__(self, session: Session):
        super().__init__()
        self._session = session
        self._bounds: Array | None = None
        self._held: int | None = None
        self._last: QPointF | None = None  # where the stroke last left a point, or the drag began
        self._moved = False
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName("The points")
        self._known = session.experiment.instance
        session.document.opened.connect(self.fit)
        session.document.changed.connect(self._follow_document)

    def _follow_document(self) -> None:
        instance = self._session.experiment.instance
        if instance is not self._known:
            self._known, pixels = instance, self.plane.pixels(self._positions)
            if ((pixels < 0) | (pixels > (self.width(), self.height()))).any():
                self.fit()

    @property
    def _positions(self) -> Array:
        instance = self._session.experiment.instance
        return instance.positions if isinstance(instance, Points) else np.empty((0, 2))

    @property
    def _picture(self) -> PointsPicture | None:
        picture = self._session.frame.picture
        return picture if isinstance(picture, PointsPicture) else None

    @property
    def plane(self) -> Plane:
        """The part of the plane that is in view."""
        picture = self._picture
        if self._bounds is None and picture and picture.problem.instance is self._session.experiment.instance:
            self._bounds = picture.bounds
        bounds = bounds_around(self._positions) if self._bounds is None else self._bounds
        return Plane.fitted(bounds, QRectF(self.rect()))

    def fit(self) -> None:
        """Shows all of the points."""
        self._bounds = None
        self.update()

    def clear(self) -> None:
        """Removes every point."""
        self._hold_view()
        self._session.document.edit(instance=Points(np.empty((0, 2))), pins={})

    def _hold_view(self) -> Plane:
        if self._bounds is None:
            self._bounds = bounds_around(self._positions)
        return self.plane

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        painter.setPen(theme.pen("border"))
        painter.setBrush(theme.colour("field"))
        painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        painter.setClipRect(rect.adjusted(1, 1, -1, -1))
        picture, plane, positions = self._picture, self.plane, self._positions
        if not len(positions):
            draw_text(painter, rect, "Click or drag to draw points", size=13)
            return
        if picture:
            picture.paint_on(painter, plane, self._session.shown)
        if not picture or picture.positions is not positions:  # the model has not caught up, or does not fit
            some = positions[:: 1 + len(positions) // _MOST_PLAIN_DOTS]
            paint_dots(painter, plane.pixels(some), theme.colour("ink"), 5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = self._hold_view().nearest(self._positions, event.position())
        self._last, self._moved = event.position(), False
        if event.button() == Qt.MouseButton.RightButton:
            self._erase(event.position())
        elif event.button() == Qt.MouseButton.LeftButton and self._held is None:
            self._add(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._last is None or not QRectF(self.rect()).contains(point):
            return
        travelled = QLineF(self._last, point).length()
        if event.buttons() & Qt.MouseButton.RightButton:
            self._erase(point)
        elif event.buttons() & Qt.MouseButton.MiddleButton:
            self._bounds = self._bounds + self.plane.place(self._last) - self.plane.place(point)
            self._last = point
            self.update()
        elif self._held is None:
            if travelled >= _STROKE_GAP:
                self._add(point)
        elif (self._moved or travelled > _SLACK) and self._held < len(self._positions):
            positions, self._moved = self._positions.copy(), True
            positions[self._held] = self._rounded(point)
            self._change(positions)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = event.button() == Qt.MouseButton.LeftButton and not self._moved
        if (
            clicked
            and self._held is not None
            and self._picture
            and self._picture.positions is self._positions
        ):
            self._session.toggle_pin(self._held)
        self._held = self._last = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        anchor = self._hold_view().place(event.position())
        bounds = anchor + (self._bounds - anchor) * 0.999 ** event.angleDelta().y()
        if 1e-9 * np.abs(anchor).max() < np.ptp(bounds, axis=0).min() < 1e100:
            self._bounds = bounds
            self.update()

    def _rounded(self, point: QPointF) -> Array:
        """To a little under a pixel, so that saved files stay short."""
        return self.plane.place(point).round(int(np.ceil(np.log10(self.plane.zoom))))

    def _add(self, point: QPointF) -> None:
        self._last = point
        self._change(np.vstack([self._positions, self._rounded(point)]))

    def _erase(self, point: QPointF) -> None:
        kept = np.hypot(*(self.plane.pixels(self._positions) - point.toTuple()).T) > _ERASER
        if not kept.all():  # the later points are renumbered, so pins would name the wrong ones
            self._change(self._positions[kept], pins={})

    def _change(self, positions: Array, **more: object) -> None:
        self._known = Points(positions)
        self._session.document.edit("points", instance=self._known, **more)
        self.update()


@PANELS.add
class PointsEditor(Editor):
    """The tab in which points are drawn."""

    name = "points"
    rank = 10
    instance_type = Points
    title = "Points"
    help = "Click or drag to draw, drag a point to move it, right-click to erase, and scroll to zoom."

    def __init__(self, session: Session):
        super().__init__(session)
        self.canvas, self.hint = PointsCanvas(session), LiveText()
        self.hint.set_text("Drag to draw · right-click to erase")
        self.fit = button("Fit", self.canvas.fit, "link", "Bring every point into view.")
        self.clear = button("Clear", self.canvas.clear, "link", "Remove every point.")
        tools = row(self.hint, self.fit, self.clear)
        tools.setStretch(0, 1)
        self.setLayout(column(self.canvas, tools, spacing=2))
        self._drawn: tuple[object, ...] = ()

    def refresh(self, frame: Frame) -> None:
        for tool in (self.hint, self.fit, self.clear):
            tool.setVisible(self.offers("editing"))
        shown = self.session.shown
        subject = self.session.experiment.instance, frame.picture, shown.state is not None and shown
        if subject != self._drawn:
            self._drawn = subject
            self.canvas.update()
