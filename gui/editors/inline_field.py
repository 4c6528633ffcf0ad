"""A small field that opens over a drawing, to type one name or number."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from tallyscope.engine.core.errors import InputError
from tallyscope.gui.editors.editor import as_sentence
from tallyscope.gui.widgets.controls import CENTRE, set_role
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.theme import theme


class InlineField(QLineEdit):
    """Enter or a click elsewhere accepts, and Escape cancels. `error` says why an answer was refused."""

    changed = Signal()  # it has opened, closed or refused an answer

    def __init__(self, owner: QWidget, drafts: Drafts):
        super().__init__(owner, alignment=CENTRE)
        self.error = ""
        self._owner, self._drafts = owner, drafts
        self._part = ""  # such as "name 3"
        self._draft: str | None = None  # the one on show
        self._accept: Callable[[str], object] | None = None
        self.textEdited.connect(self._type)
        drafts.document.settling.connect(self._submit)
        self.hide()

    def follow(self, askers: Mapping[str, tuple[Callable[[int], None], range]]) -> None:
        """Open or close as the drafts have. `askers` has what asks each question, and of which numbers."""
        texts = self._drafts.texts()
        if texts.get(self._part) != self._draft:
            self.dismiss()
        for part in texts if self.isHidden() else ():
            what, _, number = part.partition(" ")
            ask, numbers = askers.get(what, (None, range(0)))
            if ask and number.isdecimal() and int(number) in numbers:
                ask(int(number))
                self._submit()

    def ask(self, place: QPointF, what: str, number: int, text: str, accept: Callable[[str], object]) -> None:
        """Opens at a place, with any unfinished text that was typed there before."""
        self._accept, self._part = accept, f"{what.lower()} {number}"
        self._draft = self._drafts.texts().get(self._part)
        self.setAccessibleName(what)
        self.setPlaceholderText(what)
        self.setText(text if self._draft is None else self._draft)
        self.resize(theme.px(90), self.sizeHint().height())
        room = self._owner.size() - self.size()
        self.move(
            max(0, min(room.width(), round(place.x() - self.width() / 2))),
            max(0, min(room.height(), round(place.y() - self.height() / 2))),
        )
        self.show()
        self.selectAll()
        self.setFocus()
        self.changed.emit()

    def dismiss(self) -> None:
        """Closes, and gives the focus back."""
        self._accept, self._draft, self._part, self.error = None, None, "", ""
        set_role(self, "")
        if self.hasFocus():
            self._owner.setFocus()
        self.hide()
        self.changed.emit()

    def _type(self, text: str) -> None:
        self._draft = text
        self._drafts.keep(self._part, text)
        self.setModified(False)  # which leaves undoing to the document

    def _cancel(self) -> None:
        part = self._part
        self.dismiss()
        self._drafts.keep(part, None)

    def _submit(self) -> None:
        try:
            if self._accept and self._draft is not None:
                with self._drafts.accepting(self._part):
                    self._accept(self._draft)
            self.dismiss()
        except InputError as error:
            self.error = as_sentence(error.cause)
            set_role(self, "wrong")
            self.changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._cancel()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._submit()
        else:
            super().keyPressEvent(event)
        event.accept()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._submit()
