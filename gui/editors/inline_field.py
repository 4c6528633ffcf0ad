"""A small field that opens over a drawing, to type one name or number."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from tallyscope.engine.base.errors import InputError
from tallyscope.gui.editors.editor import as_sentence
from tallyscope.gui.theme import theme
from tallyscope.gui.widgets import CENTRE, set_role


class InlineField(QLineEdit):
    """Enter or a click elsewhere accepts, and Escape cancels. `error` says why an answer was refused."""

    def __init__(self, owner: QWidget):
        super().__init__(owner, alignment=CENTRE)
        self.error = ""
        self._owner = owner
        self._accept: Callable[[str], object] | None = None
        self.hide()

    def ask(self, place: QPointF, what: str, text: str, accept: Callable[[str], object]) -> None:
        self._accept = accept
        self.setAccessibleName(what)
        self.setPlaceholderText(what)
        self.setText(text)
        self.resize(theme.px(90), self.sizeHint().height())
        room = self._owner.size() - self.size()
        self.move(
            max(0, min(room.width(), round(place.x() - self.width() / 2))),
            max(0, min(room.height(), round(place.y() - self.height() / 2))),
        )
        self.show()
        self.selectAll()
        self.setFocus()

    def dismiss(self) -> None:
        self._accept, self.error = None, ""
        set_role(self, "")
        if self.hasFocus():
            self._owner.setFocus()
        self.hide()

    def _submit(self) -> None:
        try:
            if self._accept and self.isModified():
                self._accept(self.text())
            self.dismiss()
        except InputError as error:
            self.error = as_sentence(error.cause)
            set_role(self, "wrong")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._submit()
        else:
            super().keyPressEvent(event)
        event.accept()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._submit()
            self.dismiss()
