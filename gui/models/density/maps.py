"""What the plots of a density share: titled maps of the plane, side by side."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.plotting.ticks import fitting_ticks, linear_ticks
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import Panel, Slot
from tallyscope.gui.models.density.density_picture import DensityPicture
from tallyscope.gui.pictures.plane import Plane
from tallyscope.gui.widgets.controls import RIGHT, draw_text
from tallyscope.gui.widgets.theme import theme

_FLATTEST = 2.5  # a map is at most this many times as long as it is wide


class DensityPanel(Panel):
    """A tab of the main card that applies to densities alone."""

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
    """The maps look at the same place, so only the first has its y axis numbered."""
    painter.setClipping(False)
    line, side, first = theme.px(16), theme.px(44), planes[0].rect
    (left, bottom), (right, top) = planes[0].place(first.bottomLeft()), planes[0].place(first.topRight())
    for value, text in fitting_ticks(
        linear_ticks, (bottom, top), first.height(), theme.px(40), lambda _: line
    ):
        y = first.bottom() - (value - bottom) * planes[0].zoom
        draw_text(painter, QRectF(first.left() - side, y - line / 2, side - 4, line), text, RIGHT, size=11)
    draw_text(painter, QRectF(first.left() - side, first.top() - line - 4, line, line), "y", size=11)
    across = fitting_ticks(
        linear_ticks, (left, right), first.width(), theme.px(45), lambda text: theme.px(7 * len(text) + 4)
    )
    reach = side - line  # of a title beyond its map
    for plane, title in zip(planes, titles, strict=True):
        rect = plane.rect
        painter.setPen(theme.pen("border"))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(rect)
        heading = QRectF(rect.left() - reach, rect.top() - line - 4, rect.width() + 2 * reach, line)
        draw_text(painter, heading, title, colour="ink", bold=True)
        for value, text in across:
            x = rect.left() + (value - left) * plane.zoom
            draw_text(painter, QRectF(x - side, rect.bottom() + 2, 2 * side, line), text, size=11)
        draw_text(painter, QRectF(rect.right() + 2, rect.bottom() - line + 2, line, line), "x", size=11)
