"""A card that covers most of the window until it is dismissed."""

from PySide6.QtCore import QMargins, QRect, Qt
from PySide6.QtWidgets import QLayout, QWidget

from tallyscope.gui.widgets.controls import Card, button, column, label, row


class Sheet(Card):
    """Esc, or a click outside, closes it. Meanwhile the window's keys are its own."""

    def __init__(self, window: QWidget, title: str, content: QLayout):
        super().__init__()
        self._window = window
        self.setParent(window, Qt.WindowType.Popup)
        self.setAccessibleName(title)
        self.fill(column(row(label(title, "heading"), None, button("Close", self.hide, "link")), content))

    def open(self) -> None:
        """Shows it over the window."""
        whole = QRect(self._window.mapToGlobal(self._window.rect().topLeft()), self._window.size())
        self.setGeometry(whole.marginsRemoved(QMargins(34, 70, 34, 30)))
        self.show()
