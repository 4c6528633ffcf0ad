"""A tab that shows the instance as text, and turns what is typed there into a new instance."""

from contextlib import suppress
from typing import Any, ClassVar

from PySide6.QtGui import QResizeEvent

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.reading import Reading
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.session import Session
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.editors.editor import Editor
from tallyscope.gui.editors.revising import revise
from tallyscope.gui.editors.typed_text import TypedText
from tallyscope.gui.pictures.layout import same_but_for_layout
from tallyscope.gui.widgets.controls import button, column, row

PREVIEW_LINES = 200
_MOST_IN_A_FRAME, _MOST_AT_ONCE = 2_000, 15_000  # literals or edge ends
_MOST_ON_REQUEST = 400_000


class TextPanel(Editor):
    """Of a large instance it shows the beginning, and writes out the rest only when asked."""

    editor_type: ClassVar[type[TypedText]] = TypedText

    def __init__(self, session: Session):
        super().__init__(session)
        self.instance: Any = None
        self.editor = self.editor_type(session, self.title, f"instance/{self.name}", self.read, self._accept)
        self.edit_all = button("Edit all", self._write_all, "link", "Write out the whole of it.")
        self._writing: Task | None = None
        about = row(self.editor.message, self.edit_all)
        about.setStretch(0, 1)
        self.box = column(self.editor, about, spacing=4)
        self.box.setStretch(0, 1)
        self.setLayout(self.box)

    def hasHeightForWidth(self) -> bool:
        return False  # or a message would make the whole card grow under the typist

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.editor.enlarge(self.controls is not None)

    def length(self, instance: Any) -> int:
        """The instance's size, which decides whether all of it is shown."""
        raise NotImplementedError

    def write(self, instance: Any) -> str:
        """The whole instance as text."""
        raise NotImplementedError

    def preview(self, instance: Any) -> str:
        """The start of an instance that is too long to show."""
        raise NotImplementedError

    def read(self, text: str) -> Reading:
        """In a thread. The notes are shown under the text."""
        raise NotImplementedError

    def refresh(self, frame: Frame) -> None:
        instance = self.session.experiment.instance
        if not isinstance(instance, self.instance_type):
            return
        changed, self.instance = not same_but_for_layout(instance, self.instance), instance
        if changed:
            self._show_instance(instance)
        self.editor.enlarge(self.controls is not None)

    def _show_instance(self, instance: Any) -> None:
        self._stop_writing()
        length, typed = self.length(instance), self.session.experiment.view.get("text")
        if length <= _MOST_IN_A_FRAME:
            self._show(self._wording(instance, typed))
        elif length <= _MOST_AT_ONCE:  # the last text stays for a moment, and so does the user's place
            self.editor.display(self.editor.settled, partial=True)
            self._write_all(typed)
        else:
            self._show(self.preview(instance), partial=True)
        if length > _MOST_ON_REQUEST:
            self.edit_all.hide()
            self.editor.say("Too large to edit as text; this is its beginning.")

    def _wording(self, instance: Any, typed: object) -> str:
        """The text as it was typed, comments and all, for as long as that still means this instance."""
        written = self.write(instance)
        with suppress(InputError):
            if isinstance(typed, str) and self.write(self.read(typed).instance) == written:
                return typed
        return written

    def _show(self, text: str, partial: bool = False) -> None:
        self.busy = False
        self.editor.display(text, partial)
        self.editor.say("Only the beginning is shown." if partial else "")
        self.edit_all.setVisible(partial)

    def _write_all(self, typed: object = None) -> None:
        instance, self.busy = self.instance, True
        self.edit_all.hide()
        self._writing = self.session.background(lambda _: self._wording(instance, typed), self._show)

    def _stop_writing(self) -> None:
        self.busy = False
        if self._writing:
            self._writing.cancel()

    def _accept(self, reading: Reading) -> None:
        if same_but_for_layout(self.session.experiment.instance, self.instance):
            self._stop_writing()
            size = max(self.length(self.instance), self.length(reading.instance))
            self.instance, text = reading.instance, self.editor.toPlainText()
            view = {key: value for key, value in self.session.experiment.view.items() if key != "text"}
            if size <= _MOST_AT_ONCE and text != self.write(self.instance):
                view["text"] = text
            self.editor.say(" ".join(reading.notes))
            with self.editor.accepting():
                revise(self.session, reading.instance, size=size, view=view)
