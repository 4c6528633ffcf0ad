"""Preference lists as text, read afresh as the user types."""

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QTextCursor, QTextFormat
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QTextEdit

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.base.randomness import fresh_seed
from tallyscope.engine.formats.preferences import preferences_text, read_preferences
from tallyscope.engine.problems.instances import Preferences
from tallyscope.engine.problems.random_instances import random_preferences
from tallyscope.gui.frame import Frame
from tallyscope.gui.panel import PANELS, Panel, Slot
from tallyscope.gui.session import Session
from tallyscope.gui.theme import theme
from tallyscope.gui.widgets import LiveText, add_choice, column, label, menu_button, row, show_text

_RANDOM_SIZES = (4, 6, 10, 20, 50, 100)
_MOST_ENTRIES = 25_000  # more cannot be read between keystrokes
_PAUSE_MILLISECONDS = 60


@PANELS.add
class PreferencesEditor(Panel):
    name = "preferences"
    slot = Slot.INSTANCE
    rank = 10
    title = "Preferences"
    help = "One line a person, best choice first, as in “a: x z y”. Lists may be incomplete."

    def __init__(self, session: Session):
        super().__init__(session)
        self._instance: Preferences | None = None  # the one that the text stands for
        self.text, self.error, hint = QPlainTextEdit(), label(role="error", wrap=True), LiveText()
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.setTabChangesFocus(True)
        self.text.setAccessibleName("Preference lists")
        self.error.hide()
        hint.set_text("One line a person, best choice first")
        self.random = menu_button("Random", self._fill_random, "link", "Replace the lists with random ones.")
        tools = row(hint, self.random)
        tools.setStretch(0, 1)
        self.setLayout(column(self.text, self.error, tools, spacing=2))
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._read)
        self.text.textChanged.connect(self._pause.start)
        theme.changed.connect(self._restyle)
        self._restyle()

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return isinstance(frame.experiment.instance, Preferences)

    def _restyle(self) -> None:
        self.text.setFont(theme.font(13, fixed=True))

    def refresh(self, frame: Frame) -> None:
        instance = self.session.experiment.instance
        if instance is self._instance or not isinstance(instance, Preferences):
            return
        self._instance = instance
        self._pause.stop()
        too_long = len(instance.first_lists.items) + len(instance.second_lists.items) > _MOST_ENTRIES
        self.text.setReadOnly(too_long)
        self.text.setPlaceholderText("These lists are too long to edit here." if too_long else "a: x\nx: a")
        with QSignalBlocker(self.text):
            self.text.setPlainText("" if too_long else preferences_text(instance))
        self._complain(None)

    def _fill_random(self, menu: QMenu) -> None:
        for size in _RANDOM_SIZES:
            add_choice(menu, f"{size} a side", lambda size=size: self._randomise(size))  # type: ignore[misc]

    def _randomise(self, size: int) -> None:
        self.session.document.edit(instance=random_preferences(size, fresh_seed()), pins={})

    def _read(self) -> None:
        experiment = self.session.experiment
        if (old := self._instance) is None or old is not experiment.instance:
            return
        try:
            instance = read_preferences(self.text.toPlainText()).instance
        except InputError as error:
            self._complain(error)
            return
        self._complain(None)
        if preferences_text(instance) != preferences_text(old):
            same_people = (instance.first, instance.second) == (old.first, old.second)
            self._instance = instance
            self.session.document.edit(
                "lists", instance=instance, pins=experiment.pins if same_people else {}
            )

    def _complain(self, error: InputError | None) -> None:
        """Say what is wrong, and mark its line."""
        text = str(error or "")
        show_text(self.error, text and f"{text[0].upper()}{text[1:]}. The plots show the last valid lists.")
        marks = []
        if error and error.line:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self.text.document().findBlockByNumber(error.line - 1))
            mark.format.setBackground(theme.tint("bad"))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marks.append(mark)
        self.text.setExtraSelections(marks)
