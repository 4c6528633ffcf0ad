"""What a chain never does: variables that it never moves, and states that it never reaches.

These findings describe a chain that is already shown not to have mixed. They prove nothing, since a very
slow chain can look the same.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import listing, percent, plural
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.verdict.finding import Fault, Finding, name_state
from tallyscope.engine.verdict.tally import Tally
from tallyscope.engine.verdict.verdict import Outcome, Verdict

_FEWEST_STARTS = 100  # on the far side, before it counts that none of them moved
_MOST_REMEMBERED = 1 << 17


class Movement:
    """Sweeps from exact samples. States are grouped in two ways: by their bar, and by their statistic."""

    def __init__(self, problem: Problem, truth: ExactSummary):
        self._problem, self._truth, self._sweeps = problem, truth, 0
        self._moved = np.zeros(len(problem.variables), bool)
        self._crossings: list[set[tuple[int, int]]] = [set(), set()]
        self._starts = [np.zeros(len(counts), np.int64) for counts in self._visits(Tally(problem, truth))]
        self._examples: list[dict[int, Array]] = [{}, {}]

    def _groups(self, states: Array) -> Iterator[Array]:
        yield self._problem.measure(states)[1] - self._problem.statistic.low
        if self._truth.cells:
            yield self._truth.cells.locate(states)

    def _visits(self, tally: Tally) -> list[Array]:
        return [tally.statistic_counts, *([np.append(tally.cell_counts, 0)] if self._truth.cells else [])]

    def add(self, starts: Array, ends: Array) -> None:
        """Each row made one sweep."""
        if self._sweeps >= _MOST_REMEMBERED or not (self._problem.log_weight(ends) > -np.inf).all():
            return
        self._sweeps += len(starts)
        self._moved |= (starts != ends).any(axis=0)
        for way, (before, after) in enumerate(zip(self._groups(starts), self._groups(ends), strict=True)):
            self._crossings[way].update(zip(before.tolist(), after.tolist(), strict=True))
            np.add.at(self._starts[way], before, 1)
            self._examples[way].update(zip(before.tolist(), starts.copy(), strict=True))

    def findings(self, start: Array, from_start: Tally) -> list[Finding]:
        """`from_start` holds the ends of the copies that began at `start`."""
        stuck = np.zeros_like(self._moved)
        if self._problem.tabulated and self._truth.marginals is not None:
            places = np.arange(len(start)), start
            stuck = ~self._moved & (from_start.value_counts[places] == from_start.possible)
            stuck &= self._sweeps * (1 - self._truth.marginals[places]) >= _FEWEST_STARTS
        span = f"{plural(self._sweeps, 'sweep')} from exact samples"
        return stuck_findings(self._problem, stuck, start, span) or self._unreached(from_start, span)

    def _unreached(self, from_start: Tally, span: str) -> list[Finding]:
        for way, visits in enumerate(self._visits(from_start)):
            reached, links = visits > 0, np.array(list(self._crossings[way]), np.int64).reshape(-1, 2)
            while not reached[joined := links[reached[links].any(axis=1)]].all():
                reached[joined] = True
            beyond = np.where(reached, 0, self._starts[way])
            if beyond.sum() >= _FEWEST_STARTS:
                problem, share = self._problem, float(beyond.sum() / self._sweeps)
                state = self._examples[way][int(beyond.argmax())]
                detail = (
                    f"about {percent(share)} of the mass, such as {name_state(problem, state)};"
                    f" no move led there or back in {span}"
                )
                return [replace(unreachable_finding(problem, detail), state=state, seen=0, expected=share)]
        return []


def stuck_findings(problem: Problem, stuck: Array, state: Array, span: str) -> list[Finding]:
    """One finding for all the variables that kept their value in `state` throughout `span`, if any did."""
    values = {variable: int(state[variable]) for variable in np.flatnonzero(stuck).tolist()}
    if not values:
        return []
    names, verb = listing([problem.variables[v] for v in values]), "moves" if len(values) == 1 else "move"
    detail = f"no change in {span}, though other values are likely"
    return [Finding(Fault.STUCK, f"{names} never {verb}", detail, values=values)]


def unreachable_finding(problem: Problem, detail: str) -> Finding:
    """The detail says which states they are."""
    return Finding(Fault.UNREACHABLE, f"Some {problem.noun}s are never reached", detail)


def trapped_verdict(findings: list[Finding]) -> Verdict:
    """For a chain that is stuck, or cannot reach some states."""
    return Verdict(
        Outcome.UNDECIDED, "It does not reach every state", f"{findings[0].title}. Check its moves."
    )
