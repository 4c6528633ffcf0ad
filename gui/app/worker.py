"""Advances an experiment's runs in a thread, and leaves the newest frame for the window to collect."""

import math
import threading
import time
from dataclasses import dataclass, replace
from functools import partial

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OUT_OF_MEMORY, InputError, NeedsReference, OutOfReach
from tallyscope.engine.core.kernels import is_compiling
from tallyscope.engine.core.trial_blocks import thread_count
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.run import Run
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.race import Race
from tallyscope.gui.app.solver import Solver

_FRAME_SECONDS = 1 / 60
_LONGEST_REST = 0.05
_SECONDS_TO_READ = 0.3  # between explanations of a fast run
_SHARE_TO_EXPLAIN = 0.2  # of a run's time, at most
_WAIT_FOR_TRUTH = 0.3
_MOST_TO_REPLAY = 10_000  # trials, when the truth arrives while the run is paused


@dataclass
class Pace:
    """Written by the GUI thread and read by the worker."""

    running: bool = False
    rate: float = 1.0  # trials a second, or inf
    held: bool = False  # the next trial waits until the last has been played

    @property
    def is_flat_out(self) -> bool:
        """Whether it is running with no limit on its rate."""
        return self.running and math.isinf(self.rate)


def drawing_threads() -> int:
    """How many draw blocks of trials: one core is left for painting."""
    return max(1, thread_count(None) - 1)


class _UntilTruth(Budget):
    """Ends a run when the truth arrives, even in the middle of a long trial."""

    def __init__(self, solver: Solver, known: Frame, parent: Budget):
        super().__init__(parent=parent)
        self._solver, self._known = solver, known

    def check(self) -> None:
        super().check()
        if self._solver.frame.truth is not self._known.truth:
            raise OutOfReach("the exact answer has arrived")


class Worker:
    """Runs one experiment at the window's pace, until it is cancelled."""

    def __init__(self, experiment: Experiment, solver: Solver, pace: Pace):
        self.frame = Frame(experiment)
        self.experiment = experiment
        self._solver, self.pace = solver, pace
        self._budget, self._woken = Budget(), threading.Event()
        self._runs: list[Run] = []
        self._steps_asked = self._steps_taken = 0  # each has one writer
        self._rounds = 0  # completed by the present runs, of which one may be further on
        self._owed = 0.0  # trials that a slow pace has earned
        self._explain_after = 0.0
        self._rate_mark = time.monotonic(), 0

    def step(self, trials: int) -> None:
        """Asks for so many more trials."""
        self._steps_asked += trials
        self.wake()

    def wake(self) -> None:
        """Ask for a frame. The window does so each time that it takes one, which keeps the two in step."""
        self._woken.set()

    def cancel(self) -> None:
        """Stops it at its next check."""
        self._budget.cancel()
        self.wake()

    def run(self) -> None:
        """Waits briefly for the truth and then runs, starting again if the truth comes later."""
        deadline = time.monotonic() + _WAIT_FOR_TRUTH
        while not self._solver.settled.wait(0.005):
            self._publish()
            if self.frame.problem and time.monotonic() > deadline and not is_compiling():
                break
        # Once without the truth if it is slow to come, then again with it and the same seed.
        while True:
            known = self._solver.frame
            try:
                self._run_with(known)
            except NeedsReference as error:
                self._wait_with(
                    known, "" if known.solving else f"{error}, which is out of reach: {known.out_of_reach}"
                )
            except (InputError, OutOfReach) as error:
                self._fail_with(known, error)
            except MemoryError:
                self._wait_with(known, OUT_OF_MEMORY)
            except Exception:
                self.frame = replace(self.frame, error="an unexpected error stopped the run")
                raise
            finally:
                runs, self._runs = self._runs, []
                for run in runs:
                    run.close()
            if not self.pace.running:
                self._steps_taken -= min(self._rounds, max(_MOST_TO_REPLAY, self._steps_taken))
            self._rounds = 0

    def _fail_with(self, known: Frame, error: InputError | OutOfReach) -> None:
        """What was out of reach may not be once the truth has come, and is tried again only then."""
        if known.solving and isinstance(error, OutOfReach):
            self._wait_with(known, "")
            if (known := self._solver.frame).truth:
                return
        self._wait_with(known, str(error))

    def _wait_with(self, known: Frame, error: str) -> None:
        while (self._solver.frame.truth, self._solver.frame.solving) == (known.truth, known.solving):
            self._publish(error=error)
            self._rest(_LONGEST_REST)

    def _run_with(self, known: Frame) -> None:
        self._publish(snapshots=())
        if known.problem is None:
            return self._wait_with(known, known.error)
        threads = drawing_threads()
        budget = _UntilTruth(self._solver, known, self._budget)
        new_run = partial(Run, self.experiment, known.problem, known.truth, budget, threads=threads)
        for which in range(len(self.experiment.samplers)):
            self._runs.append(new_run(which))
        self._owed = 1.0
        self._publish(snapshots=tuple(run.snapshot() for run in self._runs))
        race = Race(self._runs, new_run if self.experiment.view.get("equal_time") is True else None)
        last, unexplained = time.monotonic(), False
        while self._solver.frame.truth is known.truth:
            now = time.monotonic()
            wanted, last = self._wanted(now - last), now
            moved = wanted >= 1 and self._advance(race, wanted)
            unexplained |= moved
            if explaining := unexplained and self._explanation_is_due():
                self._explain()
                unexplained = False
            if moved or explaining or any(run.has_news for run in self._runs):
                self._publish(
                    snapshots=tuple(run.snapshot() for run in self._runs), rate=self._measured_rate()
                )
            else:
                self._publish()
            self._rest(0 if moved and math.isinf(wanted) else _LONGEST_REST)
        return None

    def _wanted(self, elapsed: float) -> float:
        if self._steps_asked > self._steps_taken:
            return self._steps_asked - self._steps_taken
        if not self.pace.running:
            return 0
        if self.pace.is_flat_out:
            return math.inf
        self._owed = min(self._owed + elapsed * self.pace.rate, 1 + self.pace.rate / 10)
        return 0 if self.pace.held else math.floor(self._owed)

    def _advance(self, race: Race, wanted: float) -> bool:
        """Make up to so many trials of each run, until a frame is asked for. Says whether any was made."""
        stepping, before = self._steps_asked > self._steps_taken, sum(run.trials for run in self._runs)
        made = race.advance(wanted, self._woken.is_set)
        self._rounds += made
        if stepping:
            self._steps_taken += made
        elif math.isfinite(wanted):
            self._owed -= made
        return sum(run.trials for run in self._runs) > before

    def _explanation_is_due(self) -> bool:
        if self._steps_asked > self._steps_taken:
            return False
        return not self.pace.running or time.monotonic() > self._explain_after

    def _explain(self) -> None:
        began = time.monotonic()
        self._runs[0].explain()
        self._explain_after = began + max(_SECONDS_TO_READ, (time.monotonic() - began) / _SHARE_TO_EXPLAIN)

    def _measured_rate(self) -> float:
        (then, trials), now = self._rate_mark, time.monotonic()
        if now - then < 0.5:
            return self.frame.rate
        self._rate_mark = now, self._runs[0].trials
        return max(0, self._runs[0].trials - trials) / (now - then) if now - then < 3 else 0.0

    def _publish(self, **news: object) -> None:
        self._budget.check()
        known, old = self._solver.frame, self.frame
        fields = {
            name: getattr(known, name)
            for name in (
                "problem",
                "picture",
                "truth",
                "solving",
                "out_of_reach",
                "longer_may_help",
                "unpinned_count",
            )
        }
        fields |= {"error": known.error} | news
        if any(getattr(old, name) != value for name, value in fields.items()):
            self.frame = replace(old, **fields)

    def _rest(self, seconds: float) -> None:
        self._woken.wait(seconds)
        self._woken.clear()
        self._budget.check()
