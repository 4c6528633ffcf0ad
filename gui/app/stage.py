"""What the instance shows from moment to moment: a trial's moves, a finished sample, or a live chain."""

import math
import time
from collections import deque
from dataclasses import replace
from typing import TYPE_CHECKING

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.sampler import Trial
from tallyscope.engine.samplers.replica import Replica
from tallyscope.gui.app.live_chain import LiveChain
from tallyscope.gui.app.playback import Playback
from tallyscope.gui.app.tempo import (
    CALM_SECONDS,
    FOLLOWABLE,
    is_large_change,
    moves_a_second,
    updates_a_second,
)
from tallyscope.gui.pictures.layout import same_but_for_layout
from tallyscope.gui.pictures.picture import Picture, Shown

if TYPE_CHECKING:
    from tallyscope.gui.app.session import Session

_REST_SECONDS = 0.8  # on a finished sample, where there is time
_STEPPING_PACE = 2.5  # moves a second
_LONGEST_TICK = 0.1
_LONGEST_TRAIL = 150


class Stage:
    """It makes the session emit `pointed` whenever `shown` has changed."""

    def __init__(self, session: "Session"):
        self._session = session
        self.chain = LiveChain(session, self._show_update)
        self.playback: Playback | None = None
        self.told: Trial | None = None  # with the sentences to read now
        self.cell: int | None = None  # the bar of the trial on show
        self.travels = False  # that trial goes to its bar while it rests
        self.has_brush = False  # a drag paints the replica
        self._problem: Problem | None = None  # of the playback
        self._picture: Picture | None = None
        self._trail: deque[Array] = deque(maxlen=_LONGEST_TRAIL)
        self._replica: Replica | None = None
        self._experiment = session.frame.experiment
        self._hidden = self._is_stepping = self._was_running = False
        self._ticked_at = self._told_at = self._calm_at = self._owed = 0.0
        session.frame_changed.connect(self._follow_frame)
        session.pace_changed.connect(self._follow_pace)
        session.document.changed.connect(self._follow_chain)
        session.document.opened.connect(self.reset)
        session.ticked.connect(self._tick)

    @property
    def picture(self) -> Picture | None:
        """The frame's. While only a parameter has changed, the last one stays until the next is made."""
        frame, last = self._session.frame, self._picture
        if frame.picture or frame.error or not last:
            return frame.picture
        problem, experiment = last.problem, frame.experiment
        stays = problem.name == experiment.model and same_but_for_layout(
            problem.instance, experiment.instance
        )
        return last if stays else None

    @property
    def shown(self) -> Shown | None:
        """None unless it can be drawn on the picture."""
        picture = self.picture
        if self.playback and self._problem and picture and _look_alike(picture.problem, self._problem):
            return self.playback.shown
        return None

    @property
    def trial(self) -> Trial | None:
        """The one on show, which in a fast run is not the latest."""
        return self.playback.trial if self.playback and self.shown else None

    @property
    def awaited_cell(self) -> int | None:
        """The bar whose latest sample is tallied, but has yet to be seen to arrive."""
        is_due = self.travels and self.playback and not self.playback.is_over
        return self.cell if is_due else None

    @property
    def sets_the_pace(self) -> bool:
        """Whether the run is slow enough to wait while each trial's moves are played."""
        has_moves = self.playback and self.playback.trial.moves and not self.chain.kind
        return bool(has_moves) and self._session.pace.rate < FOLLOWABLE

    def step(self) -> bool:
        """Make one move. Says whether that takes a new trial."""
        if self.playback and self.playback.stop_after(1):
            return False
        self._announce()
        self._is_stepping = True
        self.chain.move_on(1)
        return True

    def skip(self, trials: int) -> None:
        """Go past so many trials without playing them. A replica makes an update for each."""
        self._is_stepping = False
        self.chain.move_on(trials)
        if self.playback:
            self._play(Playback(self.playback.trial))

    def reset(self) -> None:
        """Begin again, with a replica at its chain's start."""
        self.chain.forget()
        self._is_stepping = self.has_brush = False
        self._play(None)

    def _follow_pace(self) -> None:
        running = self._session.pace.running
        self._is_stepping &= not running
        self.travels &= not running or self._session.pace.rate < FOLLOWABLE
        if self.playback and running != self._was_running:
            self.playback.stop_after(math.inf if running else 0)
        self._was_running = running
        self._announce()
        self._take_latest()

    def _follow_frame(self) -> None:
        frame = self._session.frame
        self._picture = frame.picture or self._picture
        self._follow_chain()
        if not self.chain.kind and self.playback:
            is_gone = not (frame.snapshots and frame.snapshot.trial) or frame.problem is not self._problem
            if is_gone or frame.hidden != self._hidden or frame.experiment is not self._experiment:
                self._play(None)
        self._hidden, self._experiment = frame.hidden, frame.experiment
        self._take_latest()

    def _follow_chain(self) -> None:
        self.chain.follow()
        if self.chain.replica is not self._replica:
            self._replica = self.chain.replica
            self._trail.clear()
            self._play(None)

    def _tick(self) -> None:
        now, pace, playback = time.monotonic(), self._session.pace, self.playback
        elapsed, self._ticked_at = min(now - self._ticked_at, _LONGEST_TICK), now
        self._follow_chain()
        if playback:
            speed = moves_a_second(playback.trial.moves, pace.rate) if pace.running else _STEPPING_PACE
            if playback.advance(elapsed, speed):
                self._announce()
        if pace.running:
            self._owed += elapsed * self._updates_a_second
            self._take_latest()
            self._drive_chain()

    def _play(self, playback: Playback | None, travels: bool = False) -> None:
        self.playback, self.travels, self.cell = playback, travels, self.cell if playback else None
        if playback and self._is_stepping:
            playback.goal = 0
            playback.stop_after(1)
        self._announce()

    def _announce(self) -> None:
        playback, pace, now = self.playback, self._session.pace, time.monotonic()
        pace.held = (self.travels or self.sets_the_pace) and playback is not None and not playback.is_over
        told, reading = playback.told if playback else None, now < self._told_at + CALM_SECONDS
        is_news = told and told.sentences and not (pace.running and self.told and reading)
        if not told or (is_news and not (self.told and told.sentences is self.told.sentences)):
            self.told, self._told_at = told, now
        self._session.pointed.emit()

    # Independent trials

    def _take_latest(self) -> None:
        frame, pace, playback = self._session.frame, self._session.pace, self.playback
        trial = frame.snapshot.trial if frame.snapshots and not self.chain.kind else None
        if trial is None or (playback and playback.trial.state is trial.state):
            return
        if playback and (not playback.is_over if pace.running else playback.has_moves_left):
            return
        self._problem, self._told_at = frame.problem, 0.0  # the sentences change with the picture
        self.cell = None if trial.accepted is False else frame.snapshot.trial_cell
        if pace.running or self._is_stepping:
            moves = None if pace.is_flat_out else trial.moves
            waits = self._is_stepping or pace.rate < (FOLLOWABLE if moves else 1 / CALM_SECONDS)
            rest = _REST_SECONDS if self._is_stepping or (moves and (waits or len(moves) > 2)) else 0.0
            rest = max(rest, CALM_SECONDS, _REST_SECONDS / pace.rate)
            self._play(Playback(trial, moves, rest, dissolves=True), travels=waits)
        else:
            self._play(Playback(trial))

    # A chain

    @property
    def _updates_a_second(self) -> float:
        replica = self.chain.replica
        return updates_a_second(replica.chain, self._session.pace.rate) if replica else 0.0

    @property
    def _plays_updates(self) -> bool:
        pace, kind = self._session.pace, self.chain.kind
        if not pace.running:
            return self._is_stepping
        return not pace.is_flat_out and (
            self._updates_a_second <= FOLLOWABLE or bool(kind and kind.updates_all)
        )

    def _drive_chain(self) -> None:
        self._owed = min(self._owed, 1 + _LONGEST_TICK * self._updates_a_second)
        is_free = self.chain.is_ready and (self.playback is None or self.playback.is_over)
        if is_free and self._owed >= 1 and self._session.pace.running and time.monotonic() > self._calm_at:
            updates = 1 if self._plays_updates else int(self._owed)
            self._owed -= updates
            if self._plays_updates or time.monotonic() > self._told_at + CALM_SECONDS:
                self.chain.move_on(updates)
            else:
                self.chain.order(lambda replica: replica.hurry_on(updates))

    def _show_update(self, trial: Trial) -> None:
        assert self.chain.replica
        before, running = self.shown.state if self.shown else None, self._session.pace.running
        chain = self.chain.replica.chain
        self._problem, self.cell = chain.problem, None
        if before is not None and self.playback and not chain.problem.discrete:
            self._trail.append(self.playback.trial.state)
        is_cut = chain.problem.discrete and (chain.updates_all or is_large_change(before, trial.state))
        if is_cut:
            self._calm_at = time.monotonic() + CALM_SECONDS
        if self._plays_updates:
            self._told_at = 0.0
            self._play(Playback(trial, trial.moves, trail=tuple(self._trail)))
        else:
            plain = replace(trial, variables=()) if running else trial
            self._play(Playback(plain, dissolves=is_cut and running, trail=tuple(self._trail)))
        self._drive_chain()


def _look_alike(one: Problem, other: Problem) -> bool:
    """Whether a state of one can be drawn as a state of the other."""
    return one is other or (
        (one.name, len(one.variables), one.width) == (other.name, len(other.variables), other.width)
        and same_but_for_layout(one.instance, other.instance)
    )
