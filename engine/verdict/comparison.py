"""With no exact reference, each sample is set beside one from an exact sampler of our own.

If both have the same law, either is as likely as the other to be the one that has a given value.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable
from tallyscope.engine.core.counts import percent
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Kind, Sampler, samplers_for
from tallyscope.engine.verdict.bias import trend
from tallyscope.engine.verdict.evidence import coin_evidence
from tallyscope.engine.verdict.finding import Fault, Finding, values_finding
from tallyscope.engine.verdict.views import MARGINALS, Views

_TREND = "trend"
_PILOT_BLOCKS, _MOST_BLOCKS = 8, 4000
_MOST_SAMPLES, _MOST_VALUES = 1 << 20, 1 << 28
_MOST_FINDINGS = 8


class Comparison:
    def __init__(self, trusted: Sampler, stream: Stream, views: Views, most: int):
        self.title, self.samples, self._most = trusted.title, 0, most
        self._problem, self._views = trusted.problem, views
        self._blocks = self._draw(trusted, stream)
        self._held = np.empty((0, len(self._problem.variables)), self._problem.dtype)
        # For each value: the pairs in which only the sample has it, only the trusted one, and both.
        self._has = np.zeros(
            (len(self._problem.variables) * self._problem.tabulated, self._problem.width, 3), np.int64
        )
        self._higher, self._sums = np.zeros((1, 2), np.int64), np.zeros(2)

    @classmethod
    def begin(cls, sampler: Sampler, views: Views, stream: Stream) -> "Comparison | None":
        """None if no other exact sampler gives samples at a useful rate."""
        problem = sampler.problem
        for kind in samplers_for(problem) if problem.discrete and problem.variables else ():
            if (
                kind.kind is not Kind.EXACT
                or kind.needs_reference
                or kind is type(sampler)
                or kind.caution(problem, None)
            ):
                continue
            with suppress(OutOfReach, InputError):
                trusted = kind(problem, {}, None, sampler.budget)
                pilot = sum(len(trusted.draw(stream.child(0, k)).samples) for k in range(_PILOT_BLOCKS))
                if pilot >= _PILOT_BLOCKS:
                    most = min(pilot * _MOST_BLOCKS // _PILOT_BLOCKS, _MOST_VALUES // len(problem.variables))
                    return cls(trusted, stream.child(1), views, min(most, _MOST_SAMPLES))
        return None

    @staticmethod
    def _draw(trusted: Sampler, stream: Stream) -> Iterator[Array]:
        for number in count():
            trusted.budget.check()
            yield trusted.draw(stream.child(number)).samples

    def add(self, states: Array, statistic: Array) -> None:
        states = states[: self._most - self.samples]
        while len(states):
            if not len(self._held):
                self._held = next(self._blocks)
                continue
            size = min(len(states), len(self._held))
            theirs, self._held = self._held[:size], self._held[size:]
            _count_holders(by_variable(states[:size]), by_variable(theirs), self._has)
            own, other = statistic[:size], self._problem.measure(theirs)[1]
            self._higher += np.count_nonzero(own > other), np.count_nonzero(own < other)
            self._sums += own.sum(), other.sum()
            self.samples += size
            states, statistic = states[size:], statistic[size:]

    def _by_slot(self) -> Array:
        return self._has.reshape(-1, 3)[self._views.slots]

    def evidence(self) -> dict[str, Array]:
        return {MARGINALS: coin_evidence(self._by_slot()), _TREND: coin_evidence(self._higher)}

    def findings(self, flags: Mapping[str, Array]) -> list[Finding]:
        findings = []
        if flags[_TREND].any():
            seen, theirs = (self._sums / self.samples).tolist()
            detail = f"{seen:.4g} on average; {theirs:.4g} from {self.title}"
            rises = self._higher[0, 0] > self._higher[0, 1]
            findings.append(trend(self._problem.statistic.name, rises, detail, seen, theirs))
        has, events = self._by_slot(), np.flatnonzero(flags[MARGINALS])
        for event in events[np.argsort(-np.abs(has[events, 0] - has[events, 1]))[:_MOST_FINDINGS]]:
            seen, theirs = ((has[event, :2] + has[event, 2]) / self.samples).tolist()
            values = dict([self._views.values[event].tolist()])
            due = f"{percent(theirs)} from {self.title}"
            findings.append(values_finding(Fault.MARGINAL, self._problem, values, seen, theirs, due))
        return findings


@kernel
def _count_holders(own: Array, trusted: Array, has: Array) -> None:
    for variable in range(len(has)):
        for sample in range(own.shape[1]):
            mine, theirs = own[variable, sample], trusted[variable, sample]
            has[variable, mine, 2 * (mine == theirs)] += 1
            has[variable, theirs, 1] += mine != theirs
