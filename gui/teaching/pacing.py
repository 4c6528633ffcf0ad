"""The pace that an experiment's view asks for: so many trials at once, and then a speed or a pause."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tallyscope.engine.run.experiment import Experiment
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.app.session import FLAT_OUT

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

MOST_TRIALS = 10_000_000  # steps cannot be paused, so a file may not ask for hours of them
_SPEED_A_DECADE = 14  # so that Run carries on at a pace that suits the trials already made


def opening_pace(experiment: Experiment) -> dict[str, int | None]:
    """Its view's `speed` and `trials`, within their limits. Each is None if it is not given."""

    def number(key: str, most: int) -> int | None:
        value = experiment.view.get(key)
        return int(min(value, most)) if isinstance(value, int | float) and value >= 0 else None

    return {"speed": number("speed", FLAT_OUT), "trials": number("trials", MOST_TRIALS)}


@FEATURES.add
class Pacing(Feature):
    """While a paused scene is edited, each new run is brought to the scene's number of trials."""

    name = "pacing"
    rank = 45

    def __init__(self, window: "Window"):
        super().__init__(window)
        self._run: Experiment | None = None
        self._is_new = False
        self._by_hand = False  # whether the pace has been touched since the view set it
        self.session.pace_changed.connect(self._touched)
        self.session.document.opened.connect(self._opened)
        self.session.document.changed.connect(self._changed)
        window.file_opened.connect(self._set_speed)

    def as_set(self) -> dict[str, Any]:
        """The view's keys for the present pace."""
        session = self.session
        if not self._by_hand and session.experiment.view.keys() & {"speed", "trials"}:
            return opening_pace(session.experiment)
        if session.pace.running:
            return {"speed": session.speed, "trials": None}
        made = session.frame.snapshot.trials if session.is_current and session.frame.snapshots else 0
        return {"speed": None, "trials": min(made, MOST_TRIALS)}

    def _touched(self) -> None:
        self._by_hand = True

    def _opened(self) -> None:
        self._is_new = True
        if opening_pace(self.session.experiment)["trials"] is not None:
            self.session.set_running(False)  # or the new run could start before it is given its steps

    def _changed(self) -> None:
        session, trials = self.session, opening_pace(self.session.experiment)["trials"]
        before, self._run = self._run, replace(session.experiment, title="", caption="", view={}, drafts={})
        is_new, self._is_new = self._is_new, False
        if trials and (is_new or (self._run != before and not session.pace.running)):
            by_hand = self._by_hand
            session.step(trials)
            self._by_hand = by_hand
        if is_new:
            self._set_speed()

    def _set_speed(self) -> None:
        speed = opening_pace(self.session.experiment)["speed"]
        if speed is not None:
            self.session.set_speed(speed)
            self.session.set_running(True)
        elif (trials := opening_pace(self.session.experiment)["trials"]) is not None:
            self.session.set_speed(min(FLAT_OUT, round(_SPEED_A_DECADE * math.log10(1 + trials))))
            self.session.set_running(False)
        self._by_hand = False
