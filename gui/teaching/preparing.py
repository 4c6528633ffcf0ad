"""Getting the next scene ready while this one is on show."""

import time
from typing import TYPE_CHECKING

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.instances.distribution import Distribution
from tallyscope.engine.run.debugging.choices import subject_of
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.lessons import Lesson, read_lesson
from tallyscope.gui.app.panel import FEATURES, PANELS, Feature, feature_of
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.plots.study_panel import StudyPanel
from tallyscope.gui.teaching.pacing import opening_pace
from tallyscope.gui.teaching.player import Player
from tallyscope.gui.teaching.typesetting import caption_text

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_SECONDS_BETWEEN_LOOKS = 0.05


@FEATURES.add
class Preparing(Feature):
    """Its exact answer, its first trials and its studies. A scene that names code is left alone."""

    name = "preparing"
    rank = 61

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.task: Task | None = None
        self._player = feature_of(window, Player)
        self._beside: object = None  # the scene whose successor is being prepared
        self.session.figures_changed.connect(self._follow)

    def _follow(self) -> None:
        player, session = self._player, self.session
        lesson = None if player.is_editing else player.lesson
        beside = lesson and (lesson, player.place)
        if beside == self._beside or (lesson and not (session.is_current and session.has_settled)):
            return
        self._beside = beside
        if self.task:
            self.task.cancel()
        if lesson and player.place + 1 < len(lesson.scenes):
            self._prepare(lesson.scenes[player.place + 1].experiment)
        elif lesson and (folder := player.neighbour(1)):
            self.task = session.background(lambda _: read_lesson(folder), self._prepare_lesson, _ignore)
        else:
            session.drop_prepared()

    def _prepare_lesson(self, lesson: Lesson) -> None:
        self._player.next_lesson = lesson
        self._prepare(lesson.scenes[0].experiment)

    def _prepare(self, scene: Experiment) -> None:
        if scene.drafts or isinstance(scene.instance, Distribution) or any(map(subject_of, scene.samplers)):
            return
        worker, tabs = self.session.prepare(scene, opening_pace(scene)["trials"] or 0), scene.view.get("tabs")
        studies = [kind for kind in PANELS if isinstance(tabs, dict) and kind.name in tabs.values()]

        def work(budget: Budget) -> None:
            caption_text(scene.caption)
            while not worker.frame.has_settled:
                budget.check()
                if worker.frame.error:
                    return
                time.sleep(_SECONDS_BETWEEN_LOOKS)
            for kind in studies:
                if issubclass(kind, StudyPanel) and kind.applies(worker.frame):
                    kind.prepare(self.session, worker.frame, budget)

        self.task = self.session.background(work, _ignore, _ignore)


def _ignore(_: object) -> None:
    """The scene will say what is wrong with it when it opens."""
