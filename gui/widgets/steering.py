"""Plots in which the arrow keys do what the mouse does."""

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QToolTip

from tallyscope.gui.widgets.controls import Canvas, tip, unbroken

_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class SteeredCanvas(Canvas):
    """Tab reaches it, and then the arrows are its own, although → is otherwise Step."""

    def __init__(self, name: str):
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseTracking(True)

    def steer(self, across: int, down: int, shifted: bool) -> None:
        """Moves what is pointed at by one step."""
        raise NotImplementedError

    def point_away(self) -> None:
        """The mouse or the focus has left."""

    def describe(self, place: QPoint, text: str) -> None:
        """Say what is pointed at, on the screen and to a screen reader."""
        self.setAccessibleDescription(text)
        QToolTip.showText(self.mapToGlobal(place), tip(unbroken(text)), self)

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.key() in _ARROWS):
            return super().event(event)
        if event.type() == QEvent.Type.KeyPress:
            self.steer(*_ARROWS[event.key()], bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        event.accept()
        return True

    def leaveEvent(self, event: QEvent) -> None:
        self.point_away()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.point_away()


def stepped(place: int | None, step: int, size: int) -> int:
    """The first of so many places if there was none, and otherwise the next that way."""
    return 0 if place is None else min(size - 1, max(0, place + step))
