"""Whether samples are independent. These tests share a false-alarm budget of 1% of their own.

They are e-values, so that holds however long the run. The memory that they use is bounded, since only the
first samples are followed.
"""

import math
from dataclasses import replace

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import number, percent, plural
from tallyscope.engine.core.fingerprints import fingerprints
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.verdict.distance import noise_floor, total_variation
from tallyscope.engine.verdict.evidence import LOG_THRESHOLD, coin_evidence, evenness_evidence
from tallyscope.engine.verdict.finding import Fault, Finding
from tallyscope.engine.verdict.order import ALIKE, FOLLOWS, NEAR, REPLAYS, SAME, OrderCounts
from tallyscope.engine.verdict.repeats import Repeats
from tallyscope.engine.verdict.tally import Tally

_TOO_EVEN, _TOO_FEW_REPEATS, _TESTS = 5, 6, 8  # the last is shared among the variables
_MOST_VARIABLES_TOLD = 4
_LOG_LIMIT = LOG_THRESHOLD + math.log(_TESTS)
# Evenness is judged afresh at each checkpoint, and there are fewer than so many up to so many samples.
_LOOKS, _MOST_FOR_EVENNESS = 300, 1e9
_MOST_REMEMBERED = 1 << 20


class Independence:
    """Tests of the samples' order, their evenness and their repeats."""

    def __init__(self, problem: Problem, truth: ExactSummary | None, most: int, doubted: bool):
        """Order and repeats are followed through the first `most` samples; each variable too if `doubted`."""
        self._problem, self._truth, self.most = problem, truth, most
        self._order = OrderCounts(len(problem.variables) if doubted and problem.discrete else 0)
        self._remembered = min(most, _MOST_REMEMBERED)
        self.repeats = Repeats(self._remembered) if truth and problem.discrete else None
        self.samples = self._looks = 0
        self.convicted_at: int | None = None
        self._failed: dict[int, Finding] = {}
        self._linked = np.zeros(len(self._order.by_variable), bool)  # variables that follow their last value

    def add(self, states: Array, statistic: Array, ordered: bool) -> None:
        """Takes the next samples. Their order is tested only if it is the order of drawing."""
        states = states[: self.most - self.samples]
        if not len(states):
            return
        prints, room = fingerprints(states), self._remembered - self.samples
        self.samples += len(states)
        if ordered:
            self._order.add(states, prints, statistic[: len(states)])
        if self.repeats and self._truth and room > 0 and not self.repeats.finished:
            logs = (
                self._problem.log_weight(states[:room])
                if self._problem.weighted
                else np.zeros(len(prints[:room]))
            )
            self.repeats.add(prints[:room], np.exp(logs - self._truth.count.log))

    def weigh(self, tally: Tally) -> None:
        """Records each test whose evidence has passed its limit."""
        evidence = np.append(
            coin_evidence(self._order.wins), [self._evenness(tally), self._too_few_repeats()]
        )
        for test in np.flatnonzero(evidence >= _LOG_LIMIT).tolist():
            self._failed[test] = self._finding(test, tally)
            self.convicted_at = self.convicted_at or tally.samples
        if len(self._linked):
            self._linked |= coin_evidence(self._order.by_variable) >= _LOG_LIMIT + math.log(len(self._linked))
            if self._linked.any():
                self.convicted_at = self.convicted_at or tally.samples

    def _evenness(self, tally: Tally) -> float:
        cells, total = self._truth and self._truth.cells, tally.cell_counts.sum()
        self._looks += 1
        if not cells or not 0 < total == tally.possible <= _MOST_FOR_EVENNESS or self._looks > _LOOKS:
            return -math.inf
        return evenness_evidence(tally.cell_counts, cells.masses, float(total)) - math.log(_LOOKS)

    def _too_few_repeats(self) -> float:
        # Independent samples that flatten the weights also repeat less, though they do repeat.
        if not self.repeats or (self._problem.weighted and self.repeats.seen):
            return -math.inf
        return self.repeats.evidence(too_many=False)

    @property
    def findings(self) -> list[Finding]:
        """The most telling first. Tests that say the same thing are told once."""
        failed = [test for test in (_TOO_FEW_REPEATS, _TOO_EVEN, REPLAYS) if test in self._failed]
        neighbours = [test for test in (SAME, NEAR, ALIKE) if test in self._failed][:1]
        rest = neighbours or ([FOLLOWS] if FOLLOWS in self._failed and not failed else [])
        if neighbours and not self._replays_exactly():
            failed = [test for test in failed if test != REPLAYS]
        whole = [self._failed[test] for test in failed + rest]
        linked = np.flatnonzero(self._linked)
        if len(linked) > _MOST_VARIABLES_TOLD and whole:
            return whole
        each = [self._variable_finding(variable) for variable in linked[:_MOST_VARIABLES_TOLD].tolist()]
        return whole + each if failed or SAME in rest else each + whole

    def _variable_finding(self, variable: int) -> Finding:
        wins, losses = self._order.by_variable[variable].tolist()
        name, how = self._problem.variables[variable], "often" if wins > losses else "rarely"
        title = f"{name} keeps its last value too {how}"
        return replace(_order_finding(title, "has that value", wins / (wins + losses)), involved=(variable,))

    def _replays_exactly(self) -> bool:
        wins, losses = self._order.wins[REPLAYS]
        return bool(wins > 20 * losses and self._order.wins[SAME, 0] < wins)

    def _finding(self, test: int, tally: Tally) -> Finding:
        if test == _TOO_FEW_REPEATS:
            assert self.repeats
            title = "Repeats too rarely" if self.repeats.seen else "Never repeats"
            return repeats_finding(Fault.NEVER_REPEATS, title, self.repeats)
        if test == _TOO_EVEN:
            assert self._truth and self._truth.cells
            masses = self._truth.cells.masses
            seen = total_variation(tally.cell_counts, masses, tally.possible)
            floor = noise_floor(masses, float(tally.possible))[1]
            detail = f"{number(seen, 2)} from exact after {tally.possible:,} samples"
            detail += f"; chance gives {number(floor, 2)}"
            return Finding(Fault.TOO_EVEN, "Too even to be random", detail, seen=seen, expected=floor)
        wins, losses = self._order.wins[test].tolist()
        share, more = wins / (wins + losses), wins > losses
        if test == REPLAYS:
            detail = "a run of samples that came before goes on as it did then, as when a seed is reused"
            return Finding(Fault.REPLAY, "The sequence repeats itself", detail, seen=share, expected=0.5)
        title, wins_by = {
            SAME: (f"A sample repeats the last too {'often' if more else 'rarely'}", "equals it"),
            NEAR: (f"A sample {'resembles' if more else 'avoids'} the last", "is nearer to it"),
            ALIKE: (f"Consecutive samples are linked in {self._problem.statistic.name}", "is nearer to it"),
            FOLLOWS: ("A sample foretells the next", "is what followed it before"),
        }[test]
        return _order_finding(title, wins_by, share)


def _order_finding(title: str, wins_by: str, share: float) -> Finding:
    detail = f"when just one of the next two {wins_by}, it is the first in {percent(share)}, not 50%"
    return Finding(Fault.DEPENDENCE, title, detail, seen=share, expected=0.5)


def repeats_finding(kind: Fault, title: str, repeats: Repeats) -> Finding:
    """A finding that sets the repeats seen beside those that were due."""
    due = f"{repeats.expected:,.0f}" if repeats.expected >= 10 else f"{number(repeats.expected, 2)}"
    detail = (
        f"{plural(repeats.seen, 'repeat')} in the first {repeats.samples:,} samples; about {due} were due"
    )
    return Finding(kind, title, detail, seen=repeats.seen, expected=repeats.expected)
