"""Keeping the runs of a comparison level, in trials or in time."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing

from tallyscope.engine.run.run import Run

_LAPS, _LAP_SECONDS = 4, 0.08
_MOST_CHARGED = 0.1  # seconds for one advance; any more was spent compiling


def rehearsed_rate(run: Run) -> float:
    """Trials a second, flat out. It is the best of several laps, since the first ones compile and warm up."""
    best = 0.0
    with closing(run):
        for _ in range(_LAPS):
            started, before = time.monotonic(), run.trials
            while not run.halted and time.monotonic() < started + _LAP_SECONDS:
                run.advance()
            best = max(best, (run.trials - before) / max(1e-6, time.monotonic() - started))
    return best


class Race:
    """A round is one trial of the slowest run, and of each other as many as count as the same effort."""

    def __init__(self, runs: Sequence[Run], understudy: Callable[[int], Run] | None = None):
        """For equal time, give a way to make a spare copy of each run.

        Single trials are too quick to time, so at any speed but flat out their cost comes from a rehearsal.
        """
        self._runs, self._by_time = runs, understudy is not None and len(runs) > 1
        self._seconds = [0.0] * len(runs)
        self._paces = [1.0] * len(runs)  # trials a round
        if understudy and self._by_time:
            self._set_paces([rehearsed_rate(understudy(which)) for which in range(len(runs))])

    def _set_paces(self, rates: Sequence[float]) -> None:
        slowest = min(filter(None, rates), default=1.0)
        self._paces = [max(1.0, rate / slowest) for rate in rates]

    def _rounds(self, which: int) -> int:
        return math.floor((self._runs[which].trials + 0.5) / self._paces[which])

    def advance(self, rounds: float, deadline: float) -> int:
        """Make up to so many rounds, stopping at the deadline. Returns how many were completed."""
        live = [which for which, run in enumerate(self._runs) if not run.halted]
        if not live:
            return 0 if math.isinf(rounds) else int(rounds)
        first = min(map(self._rounds, live))
        if self._by_time and math.isinf(rounds):
            self._share_the_clock(live, deadline)
        else:
            self._keep_level(live, first + rounds, deadline)
        return min(map(self._rounds, live)) - first

    def _keep_level(self, live: Sequence[int], last: float, deadline: float) -> None:
        while time.monotonic() < deadline:
            which, front = min(live, key=self._rounds), max(map(self._rounds, live))
            goal = min(last, front) if front > self._rounds(which) else last
            room = goal * self._paces[which] + 0.5 - self._runs[which].trials
            if self._rounds(which) >= goal or not self._runs[which].advance(max(1.0, room)):
                return

    def _share_the_clock(self, live: Sequence[int], deadline: float) -> None:
        while (started := time.monotonic()) < deadline:
            which = min(live, key=self._seconds.__getitem__)
            made = self._runs[which].advance()
            self._seconds[which] += min(time.monotonic() - started, _MOST_CHARGED)
            if not made:
                break
        self._set_paces([run.trials * (which in live) for which, run in enumerate(self._runs)])
