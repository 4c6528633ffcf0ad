"""Playing a lesson: a folder of scenes, each of which can be edited and restored."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QFileDialog, QMenu

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import listing
from tallyscope.engine.core.files import stamp_of
from tallyscope.engine.run.examples import RESOURCES
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.lessons import LESSONS, Lesson, lessons, read_lesson, scene_paths
from tallyscope.engine.run.saving import SUFFIX
from tallyscope.gui.app.document import is_users_experiment
from tallyscope.gui.app.features.enlarging import EVERYTHING, Enlarging, usual_cards
from tallyscope.gui.app.features.saving import Answer, ask
from tallyscope.gui.app.panel import FEATURES, Feature, feature_of
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.teaching.guessing import Guessing
from tallyscope.gui.teaching.strip import LessonStrip
from tallyscope.gui.teaching.typesetting import caption_text
from tallyscope.gui.widgets.controls import add_choice, live_menu, menu_button

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

LAST = -1


@FEATURES.add
class Player(Feature):
    name = "lessons"
    rank = 60

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.lesson: Lesson | None = None
        self.place = 0
        self._edits: dict[Path, Experiment] = {}  # by scene, so that leaving a scene loses nothing
        self._reading: Task | None = None
        self._moving = False
        self._titles: dict[Path, str] = {}
        self._onward = ""
        self.strip = LessonStrip(self._fill_scenes)
        window.strips.addWidget(self.strip)
        self.button = menu_button("Lessons", self._fill_lessons, help="Lecture 1 in thirteen short lessons.")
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
        strip = self.strip
        for control, action in zip(
            (strip.forward, strip.back, strip.restore, strip.leave), self._actions, strict=True
        ):
            control.clicked.connect(action.trigger)
        strip.everything.clicked.connect(lambda: self._enlarging.show_only(EVERYTHING))
        window.openers.append(self._open_if_folder)
        window.file_opened.connect(self._join_lesson)
        self.session.document.opened.connect(self._opened)
        self.session.figures_changed.connect(self._show_controls)
        window.rearranged.connect(self._show_controls)
        self.session.document.changed.connect(self._show_scene)
        self._show_scene()

    @property
    def _enlarging(self) -> Enlarging:
        return feature_of(self.window, Enlarging)

    # Opening

    def _fill_lessons(self, menu: QMenu) -> None:
        self._titles = self._titles or {lesson.path: lesson.title for lesson in lessons()}
        for number, (path, title) in enumerate(self._titles.items(), 1):
            playing = self.lesson is not None and self.lesson.path == path
            add_choice(menu, f"{number}. {title}", partial(self.open, path), checked=playing or None)
        menu.addSeparator()
        add_choice(menu, "Open a folder of scenes…", self.choose_folder)

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self.window, "Open a folder of scenes"):
            self.open(Path(name))

    def _open_if_folder(self, path: Path) -> bool:
        if path.is_dir():
            self.open(path)
        return path.is_dir()

    def open(self, folder: Path, place: int = 0) -> None:
        def show(lesson: Lesson) -> None:
            if self.lesson or self.window.may_discard():
                self._keep_edits()
                self.lesson = lesson
                self._play(place % len(lesson.scenes))

        self._read(folder, show)

    def _join_lesson(self, path: Path) -> None:
        """Its folder, or one of its numbered scenes, has been opened as an ordinary file."""
        experiment, path = self.session.experiment, path.resolve()
        numbered = path.suffix.lower() == SUFFIX and path.name[0].isdecimal()
        if not path.is_dir() and not (
            numbered and experiment.caption and path.parent != RESOURCES / "examples"
        ):
            return

        def join(lesson: Lesson) -> None:
            paths = [scene.path for scene in lesson.scenes]
            self.lesson, self.place = lesson, paths.index(path) if path in paths else 0
            self.session.document.path = paths[self.place]
            self._show_scene()

        self._read(path if path.is_dir() else path.parent, join)

    def _read(self, folder: Path, done: Callable[[Lesson], None]) -> None:
        def read(budget: Budget) -> tuple[Lesson, dict[Path, Any]]:
            stamps = {path: stamp_of(path) for path in scene_paths(folder.resolve())}
            lesson = read_lesson(folder)
            for scene in lesson.scenes:
                budget.check()
                caption_text(scene.experiment.caption)
            return lesson, stamps

        def finish(found: tuple[Lesson, dict[Path, Any]]) -> None:
            document = self.session.document
            kept = {*self._edits, *([document.path] if document.modified else [])}  # edits of older versions
            document.stamps |= {
                path: stamp for path, stamp in found[1].items() if path not in kept & document.stamps.keys()
            }
            done(found[0])

        if self._reading:
            self._reading.cancel()
        self._reading = self.session.background(read, finish)

    def _opened(self) -> None:
        if not self._moving:
            self.lesson = None
            if self._reading:
                self._reading.cancel()

    # Moving

    def go_to(self, place: int) -> None:
        self._keep_edits()
        self._play(place)

    def _keep_edits(self) -> None:
        if self.lesson and self.session.document.modified:
            self._edits[self.lesson.scenes[self.place].path] = self.session.experiment

    def may_discard(self) -> bool:
        """Saving asks about the open scene, and this about the user's others."""
        unsaved = [path for path in self._edits if is_users_experiment(path)]
        if not unsaved:
            return True
        text = f"Discard the unsaved changes to {listing([path.name for path in unsaved])}?"
        answer = ask(self.window, "Unsaved scenes", text, Answer.Discard, Answer.Cancel)
        if discarded := answer == Answer.Discard:
            self._edits.clear()
        return discarded

    def _play(self, place: int) -> None:
        assert self.lesson
        scene, document = self.lesson.scenes[place], self.session.document
        self.place, self._moving = place, True
        try:
            document.open(scene.experiment, scene.path)
        finally:
            self._moving = False
        if edited := self._edits.pop(scene.path, None):
            document.edit(**vars(edited))
        if not scene.experiment.view.keys() & {"speed", "trials"}:
            self.session.run_gently()

    def _neighbour(self, step: int) -> Path | None:
        """The built-in lessons run on into one another."""
        assert self.lesson
        folders = sorted(LESSONS.resolve().glob("[0-9]*"))
        place = folders.index(self.lesson.path) + step if self.lesson.path in folders else -1
        return folders[place] if 0 <= place < len(folders) else None

    def _move(self, step: int) -> None:
        assert self.lesson
        if 0 <= self.place + step < len(self.lesson.scenes):
            self.go_to(self.place + step)
        elif folder := self._neighbour(step):
            self.open(folder, 0 if step > 0 else LAST)

    def go_forward(self) -> None:
        if self.session.hide_answer:
            feature_of(self.window, Guessing).reveal()
        else:
            self._move(1)

    def go_back(self) -> None:
        self._move(-1)

    def restore(self) -> None:
        self._play(self.place)

    def leave(self) -> None:
        self.lesson = None
        self._enlarging.show_only(usual_cards())
        self._show_scene()

    # Showing

    def _fill_scenes(self, menu: QMenu) -> None:
        for place, scene in enumerate(self.lesson.scenes if self.lesson else ()):
            title = scene.experiment.title or scene.path.stem
            add_choice(menu, title[:80], partial(self.go_to, place), checked=place == self.place)

    def _show_scene(self) -> None:
        lesson, strip, document = self.lesson, self.strip, self.session.document
        for action in self._actions:
            action.setEnabled(lesson is not None)
        strip.setVisible(lesson is not None)
        self.window.note_rearranging()
        if lesson is None:
            return
        scene = lesson.scenes[self.place]
        if (
            document.path == scene.path
            and not document.modified
            and document.experiment is not scene.experiment
        ):
            scenes = list(lesson.scenes)  # it has been saved, so that is what Restore returns to
            scenes[self.place] = replace(scene, experiment=document.experiment)
            self.lesson = replace(lesson, scenes=tuple(scenes))
        strip.heading.set_text(f"{lesson.title}  ·  {document.experiment.title or scene.path.stem}")
        strip.caption.display(document.experiment.caption)
        strip.place.setText(f"{self.place + 1} of {len(lesson.scenes)} ▾")
        strip.restore.setVisible(document.modified)
        strip.back.setEnabled(self.place > 0 or self._neighbour(-1) is not None)
        beyond = "Next lesson ›" if self._neighbour(1) else ""
        self._onward = "Next ›" if self.place + 1 < len(lesson.scenes) else beyond
        self._show_controls()

    def _show_controls(self) -> None:
        if self.lesson:
            onward = "Reveal ›" if self.session.hide_answer else self._onward
            self.strip.forward.setText(onward or "The end")
            self.strip.forward.setEnabled(bool(onward))
            self.strip.everything.setVisible(len(self._enlarging.visible) < len(EVERYTHING))
