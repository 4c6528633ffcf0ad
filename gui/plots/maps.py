"""What the plots of a density share: titled maps of the plane, side by side."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from tallyscope.engine.base.arrays import Array
from tallyscope.gui.frame import Frame
from tallyscope.gui.panel import Panel, Slot
from tallyscope.gui.plots.ticks import linear_ticks
from tallyscope.gui.theme import theme
from tallyscope.gui.views.density_picture import DensityPicture
from tallyscope.gui.views.plane import Plane
from tallyscope.gui.widgets import RIGHT, draw_text

_FLATTEST = 2.5  # a map is at most this many times as long as it is wide


class DensityPanel(Panel):
    slot = Slot.MAIN

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return isinstance(frame.picture, DensityPicture)


def side_by_side(bounds: Array, rect: QRectF, number: int) -> list[Plane]:
    """Equal maps, with room for their titles and axes."""
    width, planes = rect.width() / number, []
    for place in range(number):
        share = QRectF(rect.left() + place * width, rect.top(), width, rect.height())
        room = share.adjusted(theme.px(44), theme.px(22), -theme.px(16), -theme.px(18))
        box = Plane.fitted(bounds, room).box(bounds)
        spare = max(0.0, max(box.width(), box.height()) / _FLATTEST - min(box.width(), box.height())) / 2
        across, up = (spare, 0.0) if box.width() < box.height() else (0.0, spare)
        planes.append(Plane.fitted(bounds, box.adjusted(-across, -up, across, up).intersected(room)))
    return planes


def paint_frames(painter: QPainter, planes: Sequence[Plane], titles: Sequence[str]) -> None:
    painter.setClipping(False)
    line, side = theme.px(16), theme.px(44)
    for plane, title in zip(planes, titles, strict=True):
        rect = plane.rect
        painter.setPen(theme.pen("border"))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(rect)
        heading = QRectF(rect.left() - side, rect.top() - line - 4, rect.width() + 2 * side, line)
        draw_text(painter, heading, title, colour="ink", bold=True)
        (left, bottom), (right, top) = plane.place(rect.bottomLeft()), plane.place(rect.topRight())
        for value, text in linear_ticks(left, right, max(3, int(rect.width() / theme.px(40)))):
            x = plane.pixels([value, 0])[0]
            draw_text(painter, QRectF(x - side, rect.bottom() + 2, 2 * side, line), text, size=11)
        for value, text in linear_ticks(bottom, top, int(rect.height() / theme.px(40))):
            y = plane.pixels([0, value])[1]
            draw_text(painter, QRectF(rect.left() - side, y - line / 2, side - 4, line), text, RIGHT, size=11)
        draw_text(painter, QRectF(rect.right() + 2, rect.bottom() - line + 2, line, line), "x", size=11)
        draw_text(painter, QRectF(rect.left() - line, rect.top() - line - 4, line, line), "y", size=11)
