"""Every piece of text that a window paints, and whether it can be read."""

from itertools import combinations
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRectF
from PySide6.QtGui import QFontMetricsF, QPaintDevice, QPaintEngine, QPainter, QRegion
from PySide6.QtWidgets import QAbstractScrollArea, QGraphicsView, QLineEdit, QPushButton, QWidget

from tallyscope.gui.widgets.controls import unbroken

_SLACK = 1.5  # pixels


class Lettering(NamedTuple):
    text: str
    box: QRectF  # around its ink, in the widget
    size: float


class _Recorder(QPaintEngine):
    def __init__(self):
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self.found = []

    def drawTextItem(self, point, item):
        if item.text().strip():
            box = QFontMetricsF(item.font()).tightBoundingRect(item.text()).translated(point)
            box.setRight(min(box.right(), point.x() + item.width()))
            placed = self.painter().combinedTransform().mapRect(box)
            self.found.append(Lettering(item.text(), placed, item.font().pixelSize()))

    def type(self):
        return QPaintEngine.Type.User

    def _ignore(self, *_):
        return True

    begin = end = updateState = drawPath = drawPolygon = drawPixmap = drawImage = _ignore
    drawLines = drawRects = drawPoints = drawEllipse = _ignore


class _Page(QPaintDevice):
    def __init__(self, widget):
        super().__init__()
        self.widget, self.recorder = widget, _Recorder()

    def paintEngine(self):
        return self.recorder

    def metric(self, metric):
        kinds = QPaintDevice.PaintDeviceMetric
        sizes = {kinds.PdmWidth: self.widget.width(), kinds.PdmHeight: self.widget.height()}
        ratios = {kinds.PdmDevicePixelRatio: 1, kinds.PdmDevicePixelRatioScaled: 1 << 16}
        return (sizes | ratios).get(metric, self.widget.logicalDpiX())


def lettering(widget):
    """What this widget itself paints, without its children."""
    page = _Page(widget)
    with QPainter(page) as painter:
        QWidget.render(widget, painter, QPoint(), QRegion(), QWidget.RenderFlag(0))
    return page.recorder.found


def visible_parts(root):
    return [
        each for each in root.findChildren(QWidget) if each.isVisible() and each.window() is root.window()
    ]


def _scrolls(widget):
    area = widget.parent()
    in_view = isinstance(area, QAbstractScrollArea) and not isinstance(area, QGraphicsView)
    return in_view or isinstance(widget, QLineEdit)


def illegible(window):
    """A sentence for each text that is cut short, clipped or painted over another."""
    faults = []
    for widget in visible_parts(window):
        if _scrolls(widget):
            continue
        found, where = lettering(widget), type(widget).__name__
        seen, parent = widget.rect(), widget
        while parent := parent.parentWidget():
            seen &= parent.rect().translated(-widget.mapTo(parent, QPoint()))
            if parent.objectName() == "options":
                break  # a study's options may be scrolled into view
        room = QRectF(seen).adjusted(-_SLACK, -_SLACK, _SLACK, _SLACK)
        for each in found:
            if each.text.rstrip(" ▾").endswith("…") and each.text not in _said(widget):
                faults.append(f"{where} cuts short {each.text!r}")
            elif not room.contains(each.box):
                faults.append(f"{where} clips {each.text!r}")
        for first, second in combinations(found, 2):
            shared = first.box & second.box
            if min(shared.width(), shared.height()) > _SLACK:
                faults.append(f"{where} paints {first.text!r} over {second.text!r}")
    return faults


def _said(widget):
    """Its whole text, which may end in dots of its own."""
    if isinstance(widget, QPushButton) and widget.menu():
        return ""
    return unbroken(widget.accessibleName()) + getattr(widget, "text", str)()
