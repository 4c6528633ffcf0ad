"""Keeping the runs of a comparison level, in trials or in time."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing

from tallyscope.engine.run.run import Run

_LAPS, _LAP_SECONDS = 4, 0.04


def rehearsed_rate(run: Run) -> float:
    """Trials a second, untested. It is the best of several laps, since the first may have to compile."""
    best = 0.0
    with closing(run):
        for _ in range(_LAPS):
            started, before = time.monotonic(), run.trials
            while not run.halted and time.monotonic() < started + _LAP_SECONDS:
                run.rehearse()
            best = max(best, (run.trials - before) / max(1e-6, time.monotonic() - started))
    return best


class Race:
    """A round is one trial of the slowest run, and of each other as many as count as the same effort."""

    def __init__(self, runs: Sequence[Run], understudy: Callable[[int], Run] | None = None):
        """For equal time, give a way to make a spare copy of each run.

        Single trials are too quick to time, and the tests would count too, so costs come from a rehearsal.
        """
        self._runs = runs
        self._paces = [1.0] * len(runs)  # trials a round
        if understudy and len(runs) > 1:
            rates = [rehearsed_rate(understudy(which)) for which in range(len(runs))]
            slowest = min(filter(None, rates), default=1.0)
            self._paces = [max(1.0, rate / slowest) for rate in rates]

    def _rounds(self, which: int) -> int:
        return math.floor((self._runs[which].trials + 0.5) / self._paces[which])

    def advance(self, rounds: float, enough: Callable[[], bool]) -> int:
        """Make up to so many rounds, stopping once that is enough. Returns how many were completed."""
        live = [which for which, run in enumerate(self._runs) if not run.halted]
        if not live:
            return 0 if math.isinf(rounds) else int(rounds)
        first = min(map(self._rounds, live))
        last = first + rounds
        while True:
            which, front = min(live, key=self._rounds), max(map(self._rounds, live))
            goal = min(last, front) if front > self._rounds(which) else last
            room = goal * self._paces[which] + 0.5 - self._runs[which].trials
            if self._rounds(which) >= goal or not self._runs[which].advance(max(1.0, room)) or enough():
                break
        return min(map(self._rounds, live)) - first
