"""The speaker's notes, in a window of their own that the hall does not see."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from tallyscope.engine.run.lessons import notes_of
from tallyscope.gui.app.panel import FEATURES, Feature, feature_of
from tallyscope.gui.teaching.caption import RichText
from tallyscope.gui.teaching.player import Player
from tallyscope.gui.teaching.presenting import Presenting
from tallyscope.gui.teaching.typesetting import caption_text
from tallyscope.gui.widgets.controls import Card, button, column, label, row
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window


class _NotesWindow(Card):
    """The main window's keys work here too."""

    def __init__(self, window: QWidget, player: Player):
        super().__init__()
        self.setParent(window, Qt.WindowType.Window)
        self.setWindowTitle("Speaker's notes")
        self.heading, self.next = label(role="heading", wrap=True), label(role="note", wrap=True)
        self.text = RichText()
        self.text.setAccessibleName("Speaker's notes")
        self.text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        moving = row(self.next, button("‹ Back", player.go_back), button("Next ›", player.go_forward))
        moving.setStretch(0, 1)
        self.fill(column(self.heading, self.text, moving))
        self.addActions(window.actions())
        self.resize(theme.px(560), theme.px(300))


@FEATURES.add
class Notes(Feature):
    """Presenting opens them by itself only where there is another screen to put them on."""

    name = "notes"
    rank = 62

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.sheet: _NotesWindow | None = None
        self._player = feature_of(window, Player)
        self._was_presenting = False
        self.link = button("Notes", self.toggle, "link", "The full explanation, and what to try (N).")
        self._player.strip.extras.addWidget(self.link)
        self._action = window.add_action("Lesson", "Spea&ker's notes", self.toggle, "N")
        window.rearranged.connect(self._follow)

    def toggle(self) -> None:
        """Shows or hides the notes, on another screen if one is free."""
        self.sheet = self.sheet or _NotesWindow(self.window, self._player)
        own = self.window.screen()
        others = [screen for screen in own.virtualSiblings() if screen is not own]
        if self.sheet.isHidden() and others and feature_of(self.window, Presenting).is_on:
            self.sheet.move(others[0].availableGeometry().center() - self.sheet.rect().center())
        self.sheet.setVisible(self.sheet.isHidden())
        self._show()

    def close(self) -> None:
        if self.sheet:
            self.sheet.hide()

    def _follow(self) -> None:
        playing = self._player.lesson is not None
        presenting = playing and feature_of(self.window, Presenting).is_on
        self._action.setEnabled(playing)
        self.link.setVisible(bool(notes_of(self.session.experiment)) and not presenting)
        begun, self._was_presenting = presenting and not self._was_presenting, presenting
        if begun or not playing:
            self.close()
        if begun and len(self.window.screen().virtualSiblings()) > 1:
            self.toggle()
        self._show()

    def _show(self) -> None:
        lesson, place = self._player.lesson, self._player.place
        if lesson and self.sheet and self.sheet.isVisible():
            self.sheet.heading.setText(
                f"{place + 1} of {len(lesson.scenes)}  ·  {lesson.scenes[place].title}"
            )
            coming = lesson.scenes[place + 1 :]
            self.sheet.next.setText(f"Next: {coming[0].title}" if coming else "This is the last scene.")
            parts = caption_text(notes_of(self.session.experiment) or "This scene has no notes.")
            self.sheet.text.display(parts.explanation + parts.invitation, parts.formulas)
