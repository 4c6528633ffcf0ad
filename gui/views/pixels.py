"""Keeping a painting as pixels, so that it need not be made again."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPaintEngine, QPainter, QPixmap


def is_on_screen(painter: QPainter) -> bool:
    """Whether pixels kept from an earlier painting would do, as they would not in an export."""
    raster = painter.paintEngine().type() == QPaintEngine.Type.Raster
    return raster and painter.deviceTransform().m11() == painter.device().devicePixelRatioF()


def painted_pixels(like: QPainter, window: QRectF, paint: Callable[[QPainter], None]) -> QPixmap:
    ratio = like.device().devicePixelRatioF()
    pixels = QPixmap(window.size().toSize() * ratio)
    pixels.setDevicePixelRatio(ratio)
    pixels.fill(Qt.GlobalColor.transparent)
    with QPainter(pixels) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(-window.topLeft())
        paint(painter)
    return pixels
