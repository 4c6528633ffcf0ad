"""The pace that an experiment's view asks for: so many trials at once, and then a speed or a pause."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tallyscope.engine.run.experiment import Experiment
from tallyscope.gui.panel import FEATURES, Feature
from tallyscope.gui.session import FLAT_OUT

if TYPE_CHECKING:
    from tallyscope.gui.window import Window

MOST_TRIALS = 10_000_000  # steps cannot be paused, so a file may not ask for hours of them


@FEATURES.add
class Pacing(Feature):
    """While a paused scene is edited, each new run is brought to the scene's number of trials."""

    name = "pacing"
    rank = 45

    def __init__(self, window: "Window"):
        super().__init__(window)
        self._run: Experiment | None = None
        self._is_new = False
        self.session.document.opened.connect(self._opened)
        self.session.document.changed.connect(self._changed)
        window.file_opened.connect(self._set_speed)

    def _number(self, key: str, most: int) -> int | None:
        value = self.session.experiment.view.get(key)
        return int(min(value, most)) if type(value) in (int, float) and value >= 0 else None  # type: ignore[operator, type-var, arg-type]

    def _opened(self) -> None:
        self._is_new = True

    def _changed(self) -> None:
        session, trials = self.session, self._number("trials", MOST_TRIALS)
        before, self._run = self._run, replace(session.experiment, title="", caption="", view={})
        is_new, self._is_new = self._is_new, False
        if is_new:
            session.restart()
        if trials and (is_new or (self._run != before and not session.pace.running)):
            session.step(trials)
        if is_new:
            self._set_speed()

    def _set_speed(self) -> None:
        speed = self._number("speed", FLAT_OUT)
        if speed is not None:
            self.session.set_speed(speed)
            self.session.set_running(True)
        elif self._number("trials", MOST_TRIALS) is not None:
            self.session.set_speed(self.session.speed)  # ends any warming up
            self.session.set_running(False)
