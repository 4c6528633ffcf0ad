"""Text that is read as it is typed. Errors are marked in place, and undoing is the document's."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PySide6.QtCore import QMargins, QSignalBlocker, QTimer
from PySide6.QtGui import (
    QContextMenuEvent,
    QFontMetrics,
    QKeyEvent,
    QKeySequence,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QTextEdit

from tallyscope.engine.core.arrays import Array, offsets
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError
from tallyscope.gui.app.session import Session
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.editors.editor import as_sentence
from tallyscope.gui.widgets.controls import WRAPPED, label, set_role, show_text
from tallyscope.gui.widgets.theme import theme

_PAUSE_MILLISECONDS = 220
_USUAL_TYPE, _LARGEST_TYPE = 13, 26
_MOST_ENLARGED = 2000  # characters, more than would fit
_LONGEST_MESSAGE = 150
_MOST_READ_UNNOTICED = 20_000  # characters


class TypedText(QPlainTextEdit):
    """`read` runs in a thread and may raise InputError; `accept` gets its result. `message` needs a place.

    Until it is accepted, the text is the experiment's draft called `key`.
    """

    def __init__(
        self,
        session: Session,
        name: str,
        key: str,
        read: Callable[[str], Any],
        accept: Callable[[Any], object],
    ):
        super().__init__(undoRedoEnabled=False, tabChangesFocus=True)
        self.session, self.key, self._read, self._accept = session, key, read, accept
        self.message = label(role="error", wrap=True)
        self.message.hide()
        self.error: InputError | None = None
        self.settled = ""  # the text of what is in the document
        self._draft: str | None = None  # the one on show
        self._partial = False
        self._type_size = _USUAL_TYPE
        self._enlarged_for: object = False, False
        self._reading: Task | None = None
        self._turn = threading.Lock()
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self.read_now)
        self.setAccessibleName(name)
        self.setAcceptDrops(False)  # a dropped file is for the window to open
        session.document.changed.connect(self._follow_document)
        session.document.settling.connect(self.settle)
        theme.changed.connect(self.restyle)
        self.restyle()
        self._follow_document()
        self.textChanged.connect(self._typed)

    @property
    def waiting(self) -> bool:
        """Whether something typed has yet to be read."""
        return self._pause.isActive() or (self._reading is not None and not self._reading.over)

    def restyle(self) -> None:
        """Takes up the theme's font and colours."""
        font = theme.font(self._type_size, fixed=True)
        self.setFont(font)
        self.document().setDocumentMargin(theme.px(5))
        self._mark_error()

    def enlarge(self, wanted: bool) -> None:
        """Use the largest type in which the text fits, halfway down, or else the usual type."""
        if (subject := (wanted, wanted and (self.size(), self.settled, theme.scale))) == self._enlarged_for:
            return
        self._enlarged_for, self._type_size, above = subject, _USUAL_TYPE, 0
        room, text = self.rect().marginsRemoved(QMargins() + theme.px(12)), self.settled[:_MOST_ENLARGED]
        wrapping = 0 if "\n" in text else WRAPPED  # the user's own lines stay whole
        for size in range(_LARGEST_TYPE, _USUAL_TYPE, -1) if wanted else ():
            metrics = QFontMetrics(theme.font(size, fixed=True))
            needed = metrics.boundingRect(room, wrapping, text)
            if needed.width() <= room.width() and needed.height() <= room.height():
                self._type_size, above = size, (room.height() - needed.height()) // 2
                break
        self.setViewportMargins(0, above, 0, 0)
        self.restyle()

    def display(self, text: str, partial: bool = False) -> None:
        """Show the document's text, or the draft typed over it. A `partial` text cannot be edited."""
        self.settled, self._partial = text, partial
        self._show()

    @contextmanager
    def accepting(self) -> Iterator[None]:
        """The edit made inside puts the text on show into the document."""
        self.settled, self._draft, self._partial = self.toPlainText(), None, False
        with self.session.document.accepting(self.key):
            yield

    def settle(self) -> None:
        """Read the draft, and wait for the outcome."""
        if self._draft is not None and (self.waiting or not self.error):
            self.read_now()
            if self._reading:
                self._reading.finish()

    def _follow_document(self) -> None:
        if self.session.experiment.drafts.get(self.key) != self._draft:
            self._show()

    def _show(self) -> None:
        """Keeping the user's place."""
        self._stop()
        self._draft = self.session.experiment.drafts.get(self.key)
        text = self.settled if self._draft is None else self._draft
        self.setReadOnly(self._partial and self._draft is None)
        if text != self.toPlainText():
            place, scrolled = self.textCursor().position(), self.verticalScrollBar().value()
            with QSignalBlocker(self):
                self.setPlainText(text)
            cursor = self.textCursor()
            cursor.setPosition(min(place, self.document().characterCount() - 1))
            self.setTextCursor(cursor)
            self.verticalScrollBar().setValue(scrolled)
        self.show_error(None)
        if self._draft is not None:
            self._pause.start(0)

    def show_error(self, error: InputError | None) -> None:
        """Marks an error's place and says its cause, or with None clears both."""
        self.error = error
        self._mark_error()
        where = f"line {error.line}: " if error and error.line and self.blockCount() > 1 else ""
        self.say(as_sentence(where + error.cause) if error else "", "error")

    def say(self, text: str, role: str = "note") -> None:
        """Shows a line under the text."""
        set_role(self.message, role)
        show_text(self.message, text if len(text) < _LONGEST_MESSAGE else f"{text[:_LONGEST_MESSAGE]}…")

    def _mark_error(self) -> None:
        marks = []
        if self.error and self.error.line:
            block = self.document().findBlockByNumber(min(self.error.line, self.blockCount()) - 1)
            line = block.text()
            start, stop = _word_at(line, self.error.column - 1) if self.error.column else (0, len(line))
            cursor, places = QTextCursor(block), block.position() + qt_places(line)
            cursor.setPosition(int(places[start]))
            cursor.setPosition(int(places[stop]), QTextCursor.MoveMode.KeepAnchor)
            look = QTextCharFormat()
            look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            look.setUnderlineColor(theme.colour("bad"))
            look.setForeground(theme.colour("bad"))
            look.setBackground(theme.tint("bad", 0.18))
            mark: Any = QTextEdit.ExtraSelection()
            mark.cursor, mark.format = cursor, look
            marks.append(mark)
        self.setExtraSelections(marks)

    def _stop(self) -> None:
        self._pause.stop()
        if self._reading:
            self._reading.cancel()

    def _typed(self) -> None:
        text = self.toPlainText()
        if (draft := None if text == self.settled else text) != self._draft:  # Qt reports new margins too
            self._stop()
            self._draft = draft
            self.session.document.keep_draft(self.key, draft)
            self._pause.start(_PAUSE_MILLISECONDS)

    def read_now(self) -> None:
        """Reads the draft in the background, without waiting for a pause in typing."""
        self._stop()
        if (text := self._draft) is None:
            return self.show_error(None)

        def read(budget: Budget) -> Any:
            try:
                with self._turn:  # a reading cannot be stopped, so those that it holds up are skipped instead
                    budget.check()
                    return self._read(text)
            except InputError as error:
                return error

        def finish(result: Any) -> None:
            self.show_error(result if isinstance(result, InputError) else None)
            if self.error is None:
                self._accept(result)

        if len(text) > _MOST_READ_UNNOTICED:
            self.say("Reading…")
        self._reading = self.session.background(read, finish)
        return None

    def undo(self) -> None:
        """Takes back the document's last edit."""
        self.session.document.undo()

    def redo(self) -> None:
        """Makes again the document's last undone edit."""
        self.session.document.redo()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Undo):
            self.undo()
        elif event.matches(QKeySequence.StandardKey.Redo):
            self.redo()
        elif event.matches(QKeySequence.StandardKey.Cancel):
            self.clearFocus()  # which gives Space back to Run
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu: QMenu = self.createStandardContextMenu()
        for action in menu.actions():
            if command := {"edit-undo": self.undo, "edit-redo": self.redo}.get(action.objectName()):
                action.triggered.connect(command)
                action.setEnabled(True)
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(event.globalPos())


def qt_places(text: str) -> Array:
    """Where Qt puts each of Python's characters, and the end: it counts those past U+FFFF twice."""
    return offsets(1 + (np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32) > 0xFFFF))


def _word_at(line: str, column: int) -> tuple[int, int]:
    start = max(0, min(column, len(line.rstrip()) - 1))
    stop = start + 1
    while stop < len(line) and line[start : stop + 1].isalnum():
        stop += 1
    return start, min(stop, len(line))
