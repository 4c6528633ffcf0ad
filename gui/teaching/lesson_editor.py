"""The side panel in which a lesson's scenes are arranged and written."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QDockWidget, QLineEdit, QListWidget, QMenu, QWidget

from tallyscope.engine.core.counts import plural
from tallyscope.engine.run.lessons import notes_of
from tallyscope.gui.app.features.enlarging import ANSWERS as ANSWER_CARD
from tallyscope.gui.app.features.enlarging import EVERYTHING, Enlarging
from tallyscope.gui.app.panel import Slot, feature_of
from tallyscope.gui.editors.typed_text import TypedText
from tallyscope.gui.teaching.guessing import Guessing
from tallyscope.gui.teaching.pacing import Pacing
from tallyscope.gui.teaching.trimming import ANSWERS, CONTROLS, Trimming
from tallyscope.gui.teaching.typesetting import caption_text
from tallyscope.gui.widgets.controls import Card, add_choice, button, column, label, menu_button, row

if TYPE_CHECKING:
    from tallyscope.gui.teaching.composing import Composing

_WIDTH = 300
_CARDS = {
    Slot.INSTANCE: "The instance",
    Slot.TRIAL: "The latest trial",
    Slot.MAIN: "The main plot",
    Slot.LEFT: "The lower left plot",
    Slot.RIGHT: "The lower right plot",
}
_OUTSIDE = "What is open is not in the lesson. Press “Add scene” to add it, or click a scene to go back."


class LessonEditor(QDockWidget):
    """Its choices act on the window itself, which `Composing` saves."""

    def __init__(self, composing: "Composing"):
        super().__init__("Lesson", features=QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        self._composing, self._window, session = composing, composing.window, composing.session
        self._session, self._trimming = session, feature_of(composing.window, Trimming)
        self.name, self.title = QLineEdit(maxLength=200), QLineEdit(placeholderText="The scene's title")
        self.scenes, self.hidden = QListWidget(), QCheckBox("Hide the answer")
        self.caption = TypedText(session, "Caption", "view/caption", caption_text, self._accept_caption)
        self.notes = TypedText(session, "Speaker's notes", "view/notes", caption_text, self._accept_notes)
        self.caption.setPlaceholderText("Caption: two lines for the hall. Mathematics goes in $…$.")
        self.notes.setPlaceholderText("Speaker's notes, which the hall does not see.")
        for field, name in ((self.name, "Lesson's title"), (self.title, "Title"), (self.scenes, "Scenes")):
            field.setAccessibleName(name)
        self.add = button("Add scene", composing.add, "chip", "Add what is open as a new scene.")
        self.up = button("Up", partial(composing.move, -1), "chip", "Play this scene earlier.")
        self.down = button("Down", partial(composing.move, 1), "chip", "Play this scene later.")
        self.delete = button("Delete", composing.delete, "chip", "Delete this scene.")
        self.cards = menu_button("Cards", self._fill_cards, "chip", "Choose what the scene shows.")
        self.controls = menu_button("Controls", self._fill_controls, "chip", "Choose the controls it offers.")
        self.hand_out = button("Hand out…", composing.hand_out, help="Save one file, without the notes.")
        self.done = button("Done", composing.finish, "primary", "It will be under Lessons.")
        self.summary, self._scene = label(role="note", wrap=True), QWidget()
        choices = row(self.cards, self.controls, None, spacing=4)
        self._scene.setLayout(column(self.title, self.caption, self.notes, choices, self.hidden))
        content = column(
            row(label("Lesson", "heading"), self.name),
            self.scenes,
            row(self.add, None, self.up, self.down, self.delete, spacing=4),
            self._scene,
            self.summary,
            row(self.hand_out, None, self.done),
        )
        content.setStretch(1, 2)
        content.setStretch(3, 5)
        self.setTitleBarWidget(QWidget())
        self.setWidget(Card(content))
        self.setFixedWidth(_WIDTH)
        self.name.textEdited.connect(composing.rename)
        self.title.textEdited.connect(self._retitle)
        self.scenes.itemSelectionChanged.connect(self._open_selected)
        self.hidden.clicked.connect(self._hide)

    def display(self) -> None:
        """Bring every field up to the lesson and the open scene."""
        lesson, place, experiment = self._composing.lesson, self._composing.place, self._session.experiment
        assert lesson
        if not self.name.hasFocus():
            self.name.setText(lesson.title)
        titles = [f"{number}. {scene.title}" for number, scene in enumerate(lesson.scenes, 1)]
        with QSignalBlocker(self.scenes):
            if titles != [self.scenes.item(each).text() for each in range(self.scenes.count())]:
                self.scenes.clear()
                self.scenes.addItems(titles)
            self.scenes.setCurrentRow(-1 if place is None else place)
        for control in (self._scene, self.delete):
            control.setEnabled(place is not None)
        self.up.setEnabled(bool(place))
        self.down.setEnabled(place is not None and place + 1 < len(titles))
        self.hidden.setChecked(self._session.hide_answer)
        self.summary.setText(_OUTSIDE if place is None else self._opening())
        if self.title.text() != experiment.title:
            self.title.setText(experiment.title)
        for field, text in ((self.caption, experiment.caption), (self.notes, notes_of(experiment))):
            if field.settled != text:
                field.display(text)

    def _opening(self) -> str:
        pace = feature_of(self._window, Pacing).as_set()
        trials = f" after {plural(pace['trials'], 'trial')}" if pace["trials"] else ""
        state = "paused" if pace["speed"] is None and pace["trials"] is not None else "running"
        return f"The scene is saved as you go, and will open as it looks now: {state}{trials}."

    def _retitle(self, title: str) -> None:
        self._session.document.retitle(title)
        self.title.setModified(False)  # which leaves undoing to the document

    def _accept_caption(self, _: object) -> None:
        with self.caption.accepting():
            self._session.document.edit(caption=self.caption.settled)

    def _accept_notes(self, _: object) -> None:
        with self.notes.accepting():
            self._session.document.edit(view={**self._session.experiment.view, "notes": self.notes.settled})

    def _open_selected(self) -> None:
        """Not the current row, which Qt sets by itself when the list gets the focus."""
        if self.scenes.selectedItems():
            self._composing.go_to(self.scenes.currentRow())

    def _hide(self, hidden: bool) -> None:
        feature_of(self._window, Guessing).set_hidden(hidden)
        if hidden:
            self._session.reset()  # or the estimate would give it away

    def _fill_cards(self, menu: QMenu) -> None:
        enlarging, trimming = feature_of(self._window, Enlarging), self._trimming
        cards = [part for part in enlarging.visible if part != ANSWER_CARD]
        answers = list(ANSWERS) if trimming.answers is None else trimming.answers
        answers = answers if ANSWER_CARD in enlarging.visible else []

        def show(cards: list[str], answers: list[str]) -> None:
            if cards:
                wanted = [*cards, ANSWER_CARD] if answers else cards
                enlarging.show_only([part for part in EVERYTHING if part in wanted])
                trimming.show_only(trimming.controls, answers or None)

        _add_ticks(menu, {slot.value: _CARDS[slot] for slot in _CARDS}, cards, lambda new: show(new, answers))
        menu.addSection("Above the plots")
        _add_ticks(menu, ANSWERS, answers, partial(show, cards))

    def _fill_controls(self, menu: QMenu) -> None:
        controls, show = (
            self._trimming.controls,
            partial(self._trimming.show_only, answers=self._trimming.answers),
        )
        help = "The toolbar, and every control."
        add_choice(
            menu, "All of them", partial(show, ["run"] if controls is None else None), help, controls is None
        )
        menu.addSection("Or only")
        _add_ticks(menu, CONTROLS, controls or (), show)


def _add_ticks(
    menu: QMenu, titles: Mapping[str, str], ticked: Collection[str], choose: Callable[[list[str]], None]
) -> None:
    for name, title in titles.items():
        toggled = [each for each in titles if (each in ticked) != (each == name)]
        add_choice(menu, title, partial(choose, toggled), checked=name in ticked)
