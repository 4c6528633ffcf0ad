"""Making a lesson in the window. While its editor is open, the scene is kept as it looks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMenu

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.lessons import (
    HANDOUT_SUFFIX,
    Lesson,
    Scene,
    add_scene,
    create_lesson,
    delete_scene,
    save_contents,
    save_handout,
)
from tallyscope.gui.app.document import is_shipped
from tallyscope.gui.app.features.saving import Answer, Saving, ask, file_stem
from tallyscope.gui.app.panel import FEATURES, Feature, feature_of
from tallyscope.gui.teaching.lesson_editor import LessonEditor
from tallyscope.gui.teaching.library import library
from tallyscope.gui.teaching.player import Player
from tallyscope.gui.teaching.presenting import Presenting
from tallyscope.gui.widgets.controls import add_choice, button
from tallyscope.gui.widgets.file_dialog import choose_destination

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_MILLISECONDS_TO_SAVE = 400
_NEW = "Begin a lesson, with what is open as its first scene."


@FEATURES.add
class Composing(Feature):
    """`lesson` stays while something else is opened, so that it can be added as a scene."""

    name = "composing"
    rank = 63

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.lesson: Lesson | None = None
        self.editor: LessonEditor | None = None
        self._player, self._saving = feature_of(window, Player), feature_of(window, Saving)
        self._timer = QTimer(window, singleShot=True, interval=_MILLISECONDS_TO_SAVE)
        self._timer.timeout.connect(self._save_scene)
        window.menus["Lesson"].addSeparator()
        window.add_action("Lesson", "Ne&w lesson", self.begin)
        self._actions = [
            window.add_action("Lesson", "&Edit this lesson", self.edit),
            window.add_action("Lesson", "&Hand out as one file…", self.hand_out),
            window.add_action("Lesson", "Hand out with the no&tes…", partial(self.hand_out, True)),
        ]
        for action in self._actions:
            action.setEnabled(False)  # until a lesson plays
        self.link = button("Edit", self.edit, "link", "Change this lesson, or a copy of a built-in one.")
        self._player.strip.extras.addWidget(self.link)
        self._player.menu_extras.append(self._offer)
        window.leaving.connect(self.save_now)
        window.rearranged.connect(self._follow)
        for signal in (self.session.figures_changed, self.session.pace_changed):
            signal.connect(self._note_change)
        for card in window.cards.values():
            card.panel_changed.connect(self._note_change)

    def _offer(self, menu: QMenu) -> None:
        add_choice(menu, "New lesson", self.begin, _NEW)

    def begin(self) -> None:
        """A new lesson, whose first scene is what is open."""
        self.finish()
        first = self._as_scene("Scene 1")
        self._attempt(lambda: self._take_up(create_lesson(library(), "My lesson", [first]), 0))

    def edit(self) -> None:
        """The lesson that is playing, or a copy of it if it is built in."""
        lesson, player = self._player.lesson, self._player
        if lesson and is_shipped(lesson.path):
            player.left.keep(lesson.paths[player.place])
            scenes = [player.left.edits.get(each.path, each.experiment) for each in lesson.scenes]
            title = f"{lesson.title} (my copy)"
            if self._attempt(lambda: self._take_up(create_lesson(library(), title, scenes), player.place)):
                for path in lesson.paths:
                    player.left.take(path)
        elif lesson:
            player.go_to(player.place)  # as it was saved, whatever has been revealed or run since
            self._take_up(lesson, player.place)

    def _take_up(self, lesson: Lesson, place: int) -> None:
        if self.editor is None:
            self.editor = LessonEditor(self)
            self.window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.editor)
        self.lesson, self._player.is_editing = lesson, True
        self._player.play(lesson, place)
        self.editor.display()
        self.editor.show()

    def finish(self) -> None:
        """Save the scene and close the editor."""
        if self.lesson and self.editor:
            self.save_now()
            self.lesson, self._player.is_editing = None, False
            self.window.setFocus()
            self.editor.hide()
            self._player.refresh()

    @property
    def place(self) -> int | None:
        """Of the open scene, or None if what is open is not in the lesson."""
        playing = self._player.lesson
        return self._player.place if playing and self.lesson and playing.path == self.lesson.path else None

    def go_to(self, place: int) -> None:
        """Opens the lesson's scene at this place."""
        if self.place is not None:
            self._player.go_to(place)
        elif self.lesson and self.window.may_discard():
            self._player.play(self.lesson, place)

    def add(self) -> None:
        """What is open becomes a new scene, after this one or else at the end."""
        self.save_now()
        lesson, place = self.lesson, self.place
        assert lesson
        scene = self._as_scene(f"Scene {len(lesson.scenes) + 1}")
        place = len(lesson.scenes) if place is None else place + 1

        def insert() -> None:
            scenes = list(lesson.scenes)
            scenes.insert(place, Scene(add_scene(scene, lesson.path), scene))
            self._take_up(self._rearranged(scenes), place)

        self._attempt(insert)

    def move(self, step: int) -> None:
        """Moves the present scene earlier or later."""
        self.save_now()
        assert self.lesson and self.place is not None
        scenes, place = list(self.lesson.scenes), self.place + step
        scenes.insert(place, scenes.pop(self.place))
        self._attempt(lambda: self._take_up(self._rearranged(scenes), place))

    def delete(self) -> None:
        """Deletes the present scene, once the user agrees."""
        self.save_now()
        lesson, place = self.lesson, self.place
        assert lesson and place is not None
        scene, rest = lesson.scenes[place], lesson.scenes[:place] + lesson.scenes[place + 1 :]
        text = f"Delete “{scene.title[:80]}” for good?{'' if rest else ' The lesson goes with it.'}"
        if ask(self.window, "Delete the scene", text, Answer.Yes, Answer.Cancel) != Answer.Yes:
            return
        self.save_now()
        if not self._attempt(lambda: delete_scene(lesson, scene)):
            return
        if rest:
            self._attempt(lambda: self._take_up(self._rearranged(list(rest)), min(place, len(rest) - 1)))
        else:
            self.session.document.open(scene.experiment)
            self.finish()

    def rename(self, title: str) -> None:
        """Gives the lesson a new title."""
        assert self.lesson
        lesson = self.lesson = replace(self.lesson, title=title.strip() or "My lesson")
        if self.place is not None:
            self._player.lesson = lesson
            self._player.refresh()
        self._attempt(lambda: save_contents(lesson))

    def hand_out(self, with_notes: bool = False) -> None:
        """Asks for a file, and writes the whole lesson to it."""
        self.save_now()
        self.session.document.settling.emit()
        lesson, player = self.lesson or self._player.lesson, self._player
        assert lesson
        kinds = {HANDOUT_SUFFIX: "Tallyscope lesson"}
        if path := choose_destination(self.window, "Hand out", file_stem(lesson.title), kinds):
            unsaved = player.left.edits.keys() & set(lesson.paths) or self.session.document.modified
            remark = f"{'with' if with_notes else 'without'} the speaker's notes"
            remark += ", and with each scene as it was last saved" if unsaved else ""
            self.session.background(
                lambda _: save_handout(lesson, path, with_notes),
                lambda _: self.session.tell(f"Saved {path.name}, {remark}."),
            )

    def _as_scene(self, title: str) -> Experiment:
        """A scene's words are not copied, but those that the user wrote for a loose experiment are."""
        document = self.session.document
        document.settling.emit()
        view = self.window.view_state() | self._player.looks()
        dropped = {key for key, value in view.items() if value is None} | {"notes", "lesson"}
        keeps = self.place is None and document.caption_is_own
        return replace(
            document.experiment,
            title=document.experiment.title if self.place is None and document.title_is_own else title,
            caption=document.experiment.caption if keeps else "",
            view={key: value for key, value in view.items() if key not in dropped},
        )

    def _rearranged(self, scenes: list[Scene]) -> Lesson:
        assert self.lesson
        lesson = replace(self.lesson, scenes=tuple(scenes))
        save_contents(lesson)
        return lesson

    def _attempt(self, write: Callable[[], object]) -> bool:
        try:
            write()
        except InputError as error:
            self.session.complain(f"The lesson was not changed. {error}")
            return False
        return True

    def _follow(self) -> None:
        playing, presenting = self._player.lesson, feature_of(self.window, Presenting).is_on
        for action in self._actions:
            action.setEnabled(playing is not None)
        if presenting or (playing and self.place is None):
            self.finish()
        self.link.setVisible(not presenting and not self.lesson)
        self._note_change()

    def _note_change(self) -> None:
        if self.lesson and self.editor:
            self.lesson = self.lesson if self.place is None else self._player.lesson
            self.editor.display()
            if not self._timer.isActive():
                self._timer.start()

    def _save_scene(self) -> None:
        document, lesson = self.session.document, self._player.lesson
        if lesson and self.place is not None and self.session.is_current:
            if document.modified or self.window.view_state() != lesson.scenes[self.place].experiment.view:
                self._saving.save_quietly()
        elif self.place is not None:
            self._timer.start()

    def save_now(self) -> None:
        """Saves the present scene as it looks, and waits for that."""
        if self.place is not None:
            self.session.document.settling.emit()
            self._saving.finish()
            if self.session.document.modified:
                self._saving.save_quietly()
            else:
                self._save_scene()
            self._saving.finish()
            self.lesson = self._player.lesson
