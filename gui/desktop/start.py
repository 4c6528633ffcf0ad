"""Being handed a file by the desktop."""

from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from tallyscope.gui.app.window import Window


class DesktopApplication(QApplication):
    """Opens a clicked file as File > Open does, so that a bad one is explained where there is no console.

    Windows and Linux give the file as an argument. macOS sends an event, also to a window that is open.
    """

    def __init__(self, words: list[str]):
        super().__init__(words[:1])
        if words[1:]:
            QTimer.singleShot(0, self, lambda: self._open(words[1]))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._open(event.file())
            return True
        return super().event(event)

    def _open(self, name: str) -> None:
        for window in self.topLevelWidgets():
            if isinstance(window, Window):
                window.open_path(Path(name))
