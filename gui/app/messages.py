"""What the window tells the user. Neither kind of message blocks anything."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget

from tallyscope.gui.widgets.controls import Card, button, label, row, set_role
from tallyscope.gui.widgets.theme import theme

_LONGEST_MESSAGE = 400
_LEAST_MILLISECONDS, _MILLISECONDS_A_CHARACTER = 4000, 120
_MARGIN = 24


class _Message(Card):
    def __init__(self, *controls: QWidget):
        super().__init__()
        self.message = label(wrap=True)
        content = row(self.message, *controls, button("Dismiss", self.hide, "link"), spacing=14)
        content.setStretch(0, 1)
        self.fill(content)
        self.hide()

    def _say(self, text: str) -> None:
        self.message.setText(text[:_LONGEST_MESSAGE] + ("…" if len(text) > _LONGEST_MESSAGE else ""))
        self.setVisible(bool(text))


class Banner(_Message):
    """An error, which stays above the cards until it is dismissed."""

    def __init__(self) -> None:
        copy = button("Copy details", lambda: QApplication.clipboard().setText(self._details), "link")
        super().__init__(copy)
        self.copy, self._details = copy, ""
        set_role(self, "alarm")

    def announce(self, text: str, details: str = "") -> None:
        """Shows an error until it is dismissed. Its details can be copied."""
        self._details = details
        self.copy.setVisible(bool(details))
        self._say(text)


class Notice(_Message):
    """News, which floats over the cards so that none of them moves. It stays only if it ends in "…"."""

    def __init__(self, over: QWidget):
        super().__init__()
        self.setParent(over)
        self._over = over
        self.timer = QTimer(self, singleShot=True)
        self.timer.timeout.connect(self.hide)
        theme.changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        tint, edge = theme.tint("accent", 0.12).name(), theme.colour("accent").name()
        self.setStyleSheet(f"Notice {{ background: {tint}; border-color: {edge}; }}")
        self.place()

    def announce(self, text: str) -> None:
        """Shows a message for long enough to read it. One that ends in "…" stays."""
        self._say(text)
        self.place()
        self.timer.stop()
        if not text.endswith("…"):
            self.timer.start(_LEAST_MILLISECONDS + _MILLISECONDS_A_CHARACTER * len(self.message.text()))

    def place(self) -> None:
        """Centres it near the bottom of the window."""
        room = self._over.size()
        wanted = self.message.fontMetrics().horizontalAdvance(self.message.text()) + theme.px(120)
        width = min(wanted, room.width() - 2 * _MARGIN)
        height = self.heightForWidth(width)
        self.setGeometry((room.width() - width) // 2, room.height() - height - _MARGIN, width, height)
