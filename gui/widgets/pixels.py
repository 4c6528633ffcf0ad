"""Keeping a painting as pixels, so that it need not be made again."""

import math
from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPaintEngine, QPainter, QPixmap, QPixmapCache

from tallyscope.gui.widgets.theme import theme

_RIM = 2  # pixels around a stamp, for its outline


def is_on_screen(painter: QPainter) -> bool:
    """Whether pixels kept from an earlier painting would do, as they would not in an export."""
    raster = painter.paintEngine().type() == QPaintEngine.Type.Raster
    return raster and painter.deviceTransform().m11() == painter.device().devicePixelRatioF()


def painted_pixels(like: QPainter, window: QRectF, paint: Callable[[QPainter], None]) -> QPixmap:
    """A painting of this part of the page, as sharp as another painter's device."""
    ratio = like.device().devicePixelRatioF()
    pixels = QPixmap((window.size().toSize() * ratio).expandedTo(QSize(1, 1)))
    pixels.setDevicePixelRatio(ratio)
    pixels.fill(Qt.GlobalColor.transparent)
    with QPainter(pixels) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(-window.topLeft())
        paint(painter)
    return pixels


def stamp(
    painter: QPainter, boxes: Sequence[QRectF], look: object, paint: Callable[[QPainter, QRectF], None]
) -> None:
    """A small thing in each of some equal boxes. On screen it is a copy of its first painting."""
    if not boxes or not is_on_screen(painter):
        for box in boxes:
            paint(painter, box)
        return
    width, height = boxes[0].width(), boxes[0].height()
    ratio = painter.device().devicePixelRatioF()
    key = f"{look} {width:.1f} {height:.1f} {ratio} {theme.is_dark} {theme.scale}"
    if not QPixmapCache.find(key, pixels := QPixmap()):
        window = QRectF(-_RIM, -_RIM, math.ceil(width) + 2 * _RIM, math.ceil(height) + 2 * _RIM)
        pixels = painted_pixels(painter, window, lambda onto: paint(onto, QRectF(0, 0, width, height)))
        QPixmapCache.insert(key, pixels)
    for box in boxes:
        painter.drawPixmap(round(box.left()) - _RIM, round(box.top()) - _RIM, pixels)


class KeptPainting:
    """A painting that is made again only when its subject, its size or the theme changes."""

    def __init__(self) -> None:
        self._subject: object = None
        self._pixels = QPixmap()

    def paint(
        self, painter: QPainter, rect: QRectF, subject: object, paint: Callable[[QPainter], None]
    ) -> None:
        if not is_on_screen(painter):
            return paint(painter)
        subject = subject, rect, painter.device().devicePixelRatioF(), theme.palette, theme.scale
        if subject != self._subject:
            self._subject, self._pixels = subject, painted_pixels(painter, rect, paint)
        return painter.drawPixmap(rect.topLeft(), self._pixels)
