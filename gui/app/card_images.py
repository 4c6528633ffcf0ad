"""A card or the whole window as a PNG, SVG or PDF file."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPoint, QRectF, QSize, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtWidgets import QPushButton, QWidget

from tallyscope.gui.app.tabs import TabCard
from tallyscope.gui.app.window import Window
from tallyscope.gui.widgets.controls import LEFT, draw_text
from tallyscope.gui.widgets.svg import Painting, svg_of
from tallyscope.gui.widgets.theme import theme

PICTURE_KINDS = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF document"}
_PNG_SCALE = 2
Encoder = Callable[
    [], bytes
]  # gives the file's contents, in any thread: compressing takes longer than painting


def slide_scale(width: int, height: int, alone: bool) -> float:
    """The largest scale of type at which one card, or else the whole view, still has room."""
    least_width, least_height = (560, 315) if alone else (1024, 576)
    return max(1.0, min(width / least_width, height / least_height))


def view_picture(window: Window, suffix: str, density: int = _PNG_SCALE) -> Encoder:
    """Everything under the toolbar."""
    window.refresh_now()
    ground = window.desk.widget()
    assert ground is not None
    if window.banner.isVisible():
        window.banner.hide()
        ground.layout().activate()  # type: ignore[union-attr]
    return _picture(ground, suffix, lambda _: None, density)


def card_picture(card: TabCard, suffix: str, density: int = _PNG_SCALE) -> Encoder:
    """The card's panel and legend, with its title in place of the tabs."""
    card.update_now()
    title = card.panel.title_for(card.session.frame) if card.panel else ""  # a restart empties it
    place = QRectF(card.strip.geometry())

    def paint_title(painter: QPainter) -> None:
        draw_text(painter, place, title, LEFT, "ink", 14, bold=True)

    buttons = card.findChildren(QPushButton)
    controls = [
        each
        for each in buttons
        if each.isVisibleTo(card) and (card.strip.isAncestorOf(each) or card.header.indexOf(each) >= 0)
    ]
    for control in controls:
        control.hide()
    card.layout().activate()  # type: ignore[union-attr]
    try:
        return _picture(card, suffix, paint_title, density)
    finally:
        for control in controls:
            control.show()


def _picture(source: QWidget, suffix: str, over: Painting, density: int) -> Encoder:
    if suffix == ".svg":
        return svg_of(source, over)
    output = QBuffer()
    output.open(QIODevice.OpenModeFlag.WriteOnly)
    device = _device(source.size(), suffix, source.logicalDpiX(), output, density)
    with QPainter(device) as painter:
        painter.fillRect(source.rect(), theme.colour("card"))
        source.render(painter, QPoint())
        over(painter)
    if isinstance(device, QImage):
        return partial(_as_png, device)
    return partial(bytes, output.data().data())


def _as_png(image: QImage) -> bytes:
    output = QBuffer()
    image.save(output, "PNG")  # type: ignore[call-overload]
    return bytes(output.data().data())


def _device(size: QSize, suffix: str, dots_an_inch: int, output: QBuffer, density: int) -> QPaintDevice:
    if suffix == ".pdf":
        document = QPdfWriter(output)
        document.setResolution(dots_an_inch)
        inches = QSizeF(size) / dots_an_inch
        document.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
        document.setPageMargins(QMarginsF())
        document.setCreator("Tallyscope")
        return document
    image = QImage(size * density, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(density)
    return image
