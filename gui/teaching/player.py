"""Playing a lesson: a folder of scenes, each of which can be edited and restored."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QFileDialog, QMenu

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.files import stamp_of
from tallyscope.engine.run.examples import RESOURCES
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.lessons import (
    HANDOUT_SUFFIX,
    LESSONS,
    Lesson,
    Scene,
    lessons,
    read_lesson,
    scene_paths,
    unpack_handout,
)
from tallyscope.engine.run.saving import SUFFIX
from tallyscope.gui.app.features.enlarging import EVERYTHING, Enlarging, usual_cards
from tallyscope.gui.app.panel import FEATURES, Feature, feature_of
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.teaching.guessing import Guessing
from tallyscope.gui.teaching.left_scenes import LeftScenes
from tallyscope.gui.teaching.library import library, own_lessons, remember
from tallyscope.gui.teaching.pacing import Pacing
from tallyscope.gui.teaching.presenting import Presenting
from tallyscope.gui.teaching.strip import LessonStrip
from tallyscope.gui.teaching.trimming import Trimming
from tallyscope.gui.teaching.typesetting import caption_text
from tallyscope.gui.widgets.controls import add_choice, button, live_menu, menu_button

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

LAST = -1


@FEATURES.add
class Player(Feature):
    """`lesson` holds each scene as it was last saved."""

    name = "lessons"
    rank = 60

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.lesson: Lesson | None = None
        self.place = 0
        self.is_editing = False
        self.next_lesson: Lesson | None = None  # if it has been read ahead
        self.left = LeftScenes(window)
        self.menu_extras: list[Callable[[QMenu], None]] = []
        self._enlarging, self._trimming = feature_of(window, Enlarging), feature_of(window, Trimming)
        self._presenting = feature_of(window, Presenting)
        self._reading: Task | None = None
        self._moving = False
        self._built_in: dict[Path, str] = {}
        self._onward = ""
        strip = self.strip = LessonStrip(window, self._fill_scenes)
        window.strips.addWidget(strip)
        self.button = menu_button("Lessons", self._fill_lessons, help="Play a lesson, or make your own.")
        window.toolbar.closing.insertWidget(0, self.button)
        menu = window.menus["Lesson"] = QMenu("&Lesson", window)
        window.menuBar().insertMenu(window.menus["Help"].menuAction(), menu)
        menu.addMenu(live_menu("&Lessons", self._fill_lessons, window))
        window.add_action(menu, "&Open a lesson's folder…", self.choose_folder, "Ctrl+L")
        menu.addSeparator()
        self._actions = [
            window.add_action(menu, "&Next scene, or reveal", self.go_forward, "PgDown"),
            window.add_action(menu, "&Previous scene", self.go_back, "PgUp"),
            window.add_action(menu, "&Restore this scene", self.restore),
            window.add_action(menu, "&Close the lesson", self.leave),
        ]
        for control, action in zip(
            (strip.forward, strip.back, strip.restore, strip.leave), self._actions, strict=True
        ):
            control.clicked.connect(action.trigger)
        self._present = button("", self._presenting.toggle, "link", "Fill the screen, or stop (F5).")
        strip.extras.addWidget(self._present)
        strip.everything.clicked.connect(partial(self._show_cards, list(EVERYTHING)))
        window.openers.append(self._open_if_lesson)
        window.view_extras.append(lambda: self.looks() if self.lesson else {})
        window.file_opened.connect(self._join_lesson)
        window.saved.connect(self._note_saved)
        window.rearranged.connect(self._show_controls)
        self.session.figures_changed.connect(self._show_controls)
        self.session.document.opened.connect(self._opened)
        self.session.document.changed.connect(self.refresh)
        self.refresh()

    def looks(self) -> dict[str, Any]:
        """What a scene's view keeps beyond any experiment's: its cards, its controls and its pace."""
        shown = {"controls": self._trimming.controls, "answers": self._trimming.answers}
        return {"cards": self._enlarging.visible, **shown, **feature_of(self.window, Pacing).as_set()}

    # Opening

    def _fill_lessons(self, menu: QMenu) -> None:
        self._built_in = self._built_in or {
            lesson.path: f"{number}. {lesson.title}" for number, lesson in enumerate(lessons(), 1)
        }
        for extra in self.menu_extras:
            extra(menu)
        add_choice(menu, "Open a folder of scenes…", self.choose_folder)
        for titles in (own_lessons(), self._built_in):
            menu.addSeparator()
            for path, title in titles.items():
                playing = self.lesson is not None and self.lesson.path == path
                add_choice(menu, title[:80], partial(self.open, path), checked=playing or None)

    def choose_folder(self) -> None:
        """Asks for a folder of scenes, and plays it."""
        if name := QFileDialog.getExistingDirectory(self.window, "Open a folder of scenes"):
            self.open(Path(name))

    def _open_if_lesson(self, path: Path) -> bool:
        if is_lesson := path.is_dir() or path.suffix.lower() == HANDOUT_SUFFIX:
            self.open(path)
        return is_lesson

    def open(self, path: Path, place: int = 0) -> None:
        """A lesson's folder, or the file that it was handed out as."""

        def show(lesson: Lesson) -> None:
            if self.lesson or self.window.may_discard():
                self._leave_scene()
                self.play(lesson, place % len(lesson.scenes))

        self.window.leaving.emit()
        self._read(path, show)

    def _join_lesson(self, path: Path) -> None:
        """The lesson, or one of its numbered scenes, has been opened as an ordinary file."""
        experiment, path = self.session.experiment, path.resolve()
        whole = path.is_dir() or path.suffix.lower() == HANDOUT_SUFFIX
        numbered = path.suffix.lower() == SUFFIX and path.name[0].isdecimal()
        if not whole and not (numbered and experiment.caption and path.parent != RESOURCES / "examples"):
            return

        def join(lesson: Lesson) -> None:
            self.lesson, self.place = lesson, lesson.paths.index(path) if path in lesson.paths else 0
            self.session.document.path = lesson.paths[self.place]
            self._trimming.follow_view()
            self.refresh()

        self._read(path if whole else path.parent, join)

    def _read(self, path: Path, done: Callable[[Lesson], None]) -> None:
        home = library()

        def read(budget: Budget) -> tuple[Lesson, dict[Path, Any]]:
            is_handout = path.suffix.lower() == HANDOUT_SUFFIX and not path.is_dir()
            folder = unpack_handout(path, home) if is_handout else path.resolve()
            stamps = {scene: stamp_of(scene) for scene in scene_paths(folder)}
            lesson = read_lesson(folder)
            for scene in lesson.scenes:
                budget.check()
                caption_text(scene.experiment.caption)
            return lesson, stamps

        def finish(found: tuple[Lesson, dict[Path, Any]]) -> None:
            document = self.session.document
            kept = {*self.left.edits, *([document.path] if document.modified else [])}  # of older versions
            document.stamps |= {
                path: stamp for path, stamp in found[1].items() if path not in kept & document.stamps.keys()
            }
            remember(found[0].path)
            done(found[0])

        if self._reading:
            self._reading.cancel()
        self._reading = self.session.background(read, finish)

    def _opened(self) -> None:
        if not self._moving:
            self.lesson = None
            if self._reading:
                self._reading.cancel()

    def _note_saved(self, path: Path, written: Experiment) -> None:
        if self.lesson:
            scenes = (Scene(path, written) if each.path == path else each for each in self.lesson.scenes)
            self.lesson = replace(self.lesson, scenes=tuple(scenes))

    # Moving

    def go_to(self, place: int) -> None:
        """Opens the scene at this place, keeping any changes to the last."""
        self._leave_scene()
        assert self.lesson
        self.play(self.lesson, place)

    def _leave_scene(self) -> None:
        self.window.leaving.emit()
        if self.lesson:
            self.left.keep(self.lesson.paths[self.place])

    def may_discard(self) -> bool:
        """Saving asks about the open scene, and this about the others."""
        return self.left.may_discard()

    def play(self, lesson: Lesson, place: int) -> None:
        """Put a scene in the place of what is open, without asking."""
        scene, document = lesson.scenes[place], self.session.document
        hidden_by_hand = self.lesson is None and not self.is_editing and self.session.hide_answer
        self.lesson, self.place, self._moving = lesson, place, True
        self.session.hide_answer = hidden_by_hand or scene.experiment.view.get("hide_answer") is True
        try:
            document.open(scene.experiment, scene.path)
        finally:
            self._moving = False
        if edited := self.left.take(scene.path):
            document.edit(**vars(edited))
        if not scene.experiment.view.keys() & {"speed", "trials"}:
            self.session.run_gently()
        self._trimming.follow_view()
        self._show_controls()

    def neighbour(self, step: int) -> Path | None:
        """The built-in lessons run on into one another."""
        assert self.lesson
        folders = sorted(LESSONS.resolve().glob("[0-9]*"))
        place = folders.index(self.lesson.path) + step if self.lesson.path in folders else -1
        return folders[place] if 0 <= place < len(folders) else None

    def _move(self, step: int) -> None:
        assert self.lesson
        if 0 <= self.place + step < len(self.lesson.scenes):
            self.go_to(self.place + step)
        elif self.next_lesson and self.next_lesson.path == self.neighbour(step) and step > 0:
            self._leave_scene()
            self.play(self.next_lesson, 0)
        elif folder := self.neighbour(step):
            self.open(folder, 0 if step > 0 else LAST)

    @property
    def _reveals(self) -> bool:
        return self.session.hide_answer and not self.is_editing

    def go_forward(self) -> None:
        """Reveals a hidden answer, or else goes to the next scene."""
        if self._reveals:
            feature_of(self.window, Guessing).reveal()
        else:
            self._move(1)

    def go_back(self) -> None:
        """Goes to the scene before."""
        self._move(-1)

    def restore(self) -> None:
        """Opens the present scene again, as it was saved."""
        assert self.lesson
        self.play(self.lesson, self.place)

    def leave(self) -> None:
        """Ends the lesson, and leaves its experiment open."""
        self.window.leaving.emit()
        self.lesson = None
        self._show_cards(usual_cards())
        self.refresh()

    # Showing

    def _show_cards(self, cards: list[str]) -> None:
        self._trimming.show_only()
        self._enlarging.show_only(cards)

    def _fill_scenes(self, menu: QMenu) -> None:
        for place, scene in enumerate(self.lesson.scenes if self.lesson else ()):
            add_choice(menu, scene.title[:80], partial(self.go_to, place), checked=place == self.place)

    def refresh(self) -> None:
        """Brings the strip and the menu up to the present scene."""
        lesson, strip, document = self.lesson, self.strip, self.session.document
        for action in self._actions:
            action.setEnabled(lesson is not None)
        strip.setVisible(lesson is not None)
        self.window.note_rearranging()
        if lesson:
            title = document.experiment.title or lesson.paths[self.place].stem
            strip.heading.set_text(f"{lesson.title}  ·  {title}")
            strip.caption.display(document.experiment.caption)
            strip.place.setText(f"{self.place + 1} of {len(lesson.scenes)} ▾")
            strip.restore.setVisible(document.modified and not self.is_editing)
            strip.back.setEnabled(self.place > 0 or self.neighbour(-1) is not None)
            beyond = "Next lesson ›" if self.neighbour(1) else ""
            self._onward = "Next ›" if self.place + 1 < len(lesson.scenes) else beyond
        self._show_controls()

    def _show_controls(self) -> None:
        strip, controls = self.strip, self._trimming.controls
        stands_in = controls is not None and not self.is_editing
        self.window.toolbar.setVisible(not stands_in)
        if self.lesson:
            onward = "Reveal ›" if self._reveals else self._onward
            strip.forward.setText(onward or "The end")
            strip.forward.setEnabled(bool(onward))
            strip.offer(controls if controls and stands_in else ())
            trimmed = controls is not None or len(self._enlarging.visible) < len(EVERYTHING)
            strip.everything.setVisible(trimmed and not self.is_editing)
            self._present.setVisible(stands_in)
            self._present.setText(self._presenting.button.text())
