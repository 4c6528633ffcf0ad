"""The successive states of one Markov chain, judged by their averages rather than as independent samples.

The first quarter is burn-in, and chooses the marginals and pairs that the rest is tested on.

The tests are by batch means, so the verdict is approximate, and good for one look. Memory is bounded by
thinning the chain.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import number, plural
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.verdict.batch_means import SHORT_BATCHES, Average, Moments
from tallyscope.engine.verdict.evidence import FALSE_ALARMS
from tallyscope.engine.verdict.finding import Fault, Finding, without_restatements
from tallyscope.engine.verdict.movement import stuck_findings, trapped_verdict, unreachable_finding
from tallyscope.engine.verdict.tally import value_counts
from tallyscope.engine.verdict.verdict import Outcome, Verdict
from tallyscope.engine.verdict.witness import wording
from tallyscope.engine.verdict.witness.families import Training
from tallyscope.engine.verdict.witness.splits import ByValues
from tallyscope.engine.verdict.witness.target import Samples, Target

_MOST_KEPT, _VALUES_KEPT = 1 << 20, 1 << 26
_MOST_TRUSTED, _VALUES_TRUSTED, _MOST_FOR_CHOOSING = 1 << 18, 1 << 25, 1 << 14
_MOST_MARGINALS, _MOST_PAIRS = 64, 32
_MOST_CORRELATION, _FEWEST_CHANGES = 0.2, 64
_COMMON = 0.09  # the variance of an event whose slowness is the chain's, and not merely its own rarity


class _Test(NamedTuple):
    name: str
    average: Average
    trustworthy: bool  # it changed often enough for batch means to apply
    too_slow: bool  # so slowly that the chain cannot pass
    finding: Callable[[], Finding]


class OneChain:
    """It keeps every state, or every second, fourth and so on once there are too many."""

    def __init__(self, target: Target, stream: Stream):
        self._target, self._problem, self._stream = target, target.problem, stream
        self._room = max(8 * SHORT_BATCHES, min(_MOST_KEPT, _VALUES_KEPT // len(self._problem.variables)))
        self._kept, self._length, self._stride = list[Array](), 0, 1
        self._moved = np.zeros(len(self._problem.variables), bool)
        self.tested = ""  # what the last verdict rests on

    def add(self, states: Array) -> None:
        """The next states."""
        self._kept.append(states[-self._length % self._stride :: self._stride].copy(order="F"))
        self._moved |= (states != self._kept[0][0]).any(axis=0)
        self._length += len(states)
        while self._length > self._room * self._stride:
            self._kept, self._stride = [Samples(self._problem, self._kept).states[::2]], 2 * self._stride

    @cached_property
    def _trusted(self) -> tuple[Samples, Samples]:
        """Some to choose the tests by, and others for the means that are not known exactly."""
        size = min(self._target.most // 2, _MOST_TRUSTED, _VALUES_TRUSTED // len(self._problem.variables))
        return self._target.draw(min(size, _MOST_FOR_CHOOSING)), self._target.draw(size)

    def judge(self) -> tuple[Verdict, list[Finding]]:
        """The verdict on all the states so far."""
        if self._length < 2 * SHORT_BATCHES:
            return Verdict(Outcome.UNDECIDED, "Too short or not mixed", "Run the chain for longer."), []
        states = Samples(self._problem, self._kept).states
        early, later = (Samples(self._problem, [part]) for part in np.split(states, [len(states) // 4]))
        groups = [list(self._quantity_tests(later)), *self._value_tests(early, later)]
        tests = [test for group in groups for test in group]
        if stuck := self._traps(later):
            return trapped_verdict(stuck), stuck
        if not tests:
            return Verdict(Outcome.UNDECIDED, "Not compared", "Nothing varies among the states."), []
        usable = [[test for test in group if test.trustworthy] for group in groups]
        slow = [test for test in tests if test.too_slow][:3]
        if slow or not any(usable):
            detail = "it changes too slowly for this many states to pin down its average"
            findings = [Finding(Fault.SLOW_MIXING, f"Slow mixing in {test.name}", detail) for test in slow]
            return Verdict(Outcome.UNDECIDED, "Too short or not mixed", "Run the chain for longer."), findings
        return self._verdict(usable)

    def _verdict(self, groups: list[list[_Test]]) -> tuple[Verdict, list[Finding]]:
        quantities, marginals, pairs = groups
        names = [test.name for test in quantities] + [plural(len(marginals), "marginal")]
        self.tested = f"Tested the averages of {', '.join(names)} and {plural(len(pairs), 'pair')}."
        off = [
            test for group in groups for test in group if test.average.is_off(FALSE_ALARMS / 3 / len(group))
        ]
        findings = [test.finding() for test in sorted(off, key=lambda test: -test.average.sigmas)]
        worth = min(test.average.effective_samples for test in quantities or marginals + pairs)
        detail = f"By batch means, which are approximate. It is worth about {worth:,.0f} independent samples."
        if findings:
            return Verdict(Outcome.BIASED, "Biased or not mixed", detail), without_restatements(findings)
        return Verdict(Outcome.NO_BIAS_FOUND, "No bias found", detail), []

    def _traps(self, later: Samples) -> list[Finding]:
        """What should often differ but never does, although the typical variable changes freely."""
        if not self._problem.tabulated:
            return []
        problem, trusted, first = self._problem, self._trusted[1], later.states[0]
        free = value_counts(problem, trusted.states)[np.arange(len(first)), first] < 0.9 * len(trusted)
        if 2 * np.count_nonzero(free & self._moved) <= np.count_nonzero(free):
            return []
        span = plural(self._length, "state")
        conserved = [
            unreachable_finding(problem, f"{name} stays at {number(values[0])}, and should vary")
            for name, values in later.quantities.items()
            if np.allclose(values, values[0]) and np.isclose(trusted.quantities[name], values[0]).mean() < 0.9
        ]
        changing = (later.states[1:] != later.states[:-1]).any(axis=1).sum() >= _FEWEST_CHANGES
        return stuck_findings(problem, free & ~self._moved, first, span) or (conserved if changing else [])

    def _quantity_tests(self, later: Samples) -> Iterator[_Test]:
        for name, values in later.quantities.items():
            trusted = self._trusted[1].quantities[name]
            if (moments := wording.moments_of(self._target, name, trusted)).varies:
                average = Average(values, moments)
                mixed = average.correlation < _MOST_CORRELATION and average.spread > 0.5
                finding = partial(wording.of_mean, self._target, name, average.mean, trusted)
                yield _Test(name, average, mixed, not mixed, finding)

    def _value_tests(self, early: Samples, later: Samples) -> tuple[list[_Test], list[_Test]]:
        if not self._problem.tabulated:
            return [], []
        training = Training(self._target, early, self._trusted[0], self._stream.generator(), [])
        singles, search = training.ranked_values()[0][:_MOST_MARGINALS, None], training.indicators
        pairs = search.slots[search.pairs[0][:_MOST_PAIRS]] if search else ()
        return (
            [test for slots in singles if (test := self._value_test(Fault.MARGINAL, slots, later))],
            [test for slots in pairs if (test := self._value_test(Fault.PAIR, slots, later))],
        )

    def _value_test(self, kind: Fault, slots: Array, later: Samples) -> _Test | None:
        """A pair's statistic is the product of two centred indicators, so drift in one adds little noise."""
        split, (choosing, trusted) = ByValues(self._target, slots), self._trusted
        shares = (choosing.states[:, slots[:, 0]] == slots[:, 1]).mean(axis=0)
        sides = np.array([0, 1]) - shares[:, None]
        scores = sides[0] if len(slots) == 1 else np.outer(*sides).ravel()
        bars, theirs = split.locate(later), split.locate(trusted)
        exact = split.chances
        moments = Moments.of_samples(scores[theirs]) if exact is None else Moments.of_law(scores, exact)
        if not moments.varies:
            return None
        average, last = Average(scores[bars], moments), len(scores) - 1
        share = wording.Share.of(split, last, float((bars == last).mean()), float((theirs == last).mean()))
        return _Test(
            split.title,
            average,
            average.correlation < _MOST_CORRELATION and average.changes >= _FEWEST_CHANGES,
            moments.variance > _COMMON and average.correlation > 2 * _MOST_CORRELATION,
            partial(wording.of_values, kind, self._problem, slots, share),
        )
