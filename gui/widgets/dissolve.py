"""Softening a cut from one picture to the next."""

import time

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from tallyscope.gui.widgets.pixels import is_on_screen


class Dissolve:
    """What a widget showed before, fading away on top of what it shows now."""

    def __init__(self, widget: QWidget, ticked: SignalInstance):
        self._widget = widget
        self._old: QPixmap | None = None
        self._ends_at = self._seconds = 0.0
        ticked.connect(self._tick)

    def begin(self, seconds: float) -> None:
        """Call it just before the widget's subject changes."""
        if seconds and self._widget.isVisible():
            self._old = self._widget.grab()
            self._ends_at, self._seconds = time.monotonic() + seconds, seconds

    def paint(self, painter: QPainter) -> None:
        """Call it last in the widget's painting."""
        if self._old and is_on_screen(painter):
            painter.setOpacity(max(0.0, (self._ends_at - time.monotonic()) / self._seconds))
            painter.drawPixmap(0, 0, self._old)
            painter.setOpacity(1.0)

    def _tick(self) -> None:
        if self._old:
            self._old = self._old if time.monotonic() < self._ends_at else None
            self._widget.update()
