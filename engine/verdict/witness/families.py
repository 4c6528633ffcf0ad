"""The kinds of fault that the witness looks for. Each is fitted to earlier samples, and gives a guess.

A guess may be as wrong as it likes: that loses the bet, and harms no guarantee.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.fingerprints import fingerprints
from tallyscope.engine.core.problem import sum_terms
from tallyscope.engine.verdict.finding import Fault, Finding
from tallyscope.engine.verdict.tally import value_counts
from tallyscope.engine.verdict.witness import wording
from tallyscope.engine.verdict.witness.searches import MOST_SLOTS, Indicators, luck, surprise
from tallyscope.engine.verdict.witness.splits import ByParity, ByQuantity, ByState, ByValues, Split
from tallyscope.engine.verdict.witness.target import Samples, Target

_MOST_TOLD, _MOST_PICTURED, _CANDIDATES = 6, 3, 24
_PLAIN = 16  # a squared z-score
_NARROW = 32  # values of a variable

Score = Callable[[Samples], Array]


@dataclass(frozen=True, eq=False)
class Guess:
    """`score` estimates ln(sampler's chance ÷ target's). `split` gives bars that would show the fault."""

    score: Score
    split: Split | None = None
    findings: Callable[[], list[Finding]] = list
    variables: Collection[int] = ()


class Training:
    """The earlier samples of each kind. Each public method fits one family, or finds nothing worth a bet."""

    def __init__(
        self, target: Target, own: Samples, trusted: Samples, rng: np.random.Generator, suspects: list[int]
    ):
        """Where there are too many variables to search, the `suspects` are among those that are."""
        self.own, self.trusted, self._rng, self._suspects = own, trusted, rng, suspects
        self._target, self._problem = target, target.problem

    def _surprise(self, own: Array, trusted: Array) -> Array:
        return surprise(own, len(self.own), trusted, len(self.trusted))

    def _log_ratios(self, own: Array, trusted: Array) -> Array:
        """Of counts, shrunk where chance could explain them."""
        evidence = self._surprise(own, trusted)
        ratios = (own + 0.5) / (trusted * len(self.own) / len(self.trusted) + 0.5)
        return np.log(ratios) * evidence / (evidence + 1)

    def _tabulated(self, locate: Score, size: int) -> tuple[Score, float]:
        """A score for each of a few groups, and how much more they differ than chance would have it."""
        own, trusted = (np.bincount(locate(each), minlength=size) for each in (self.own, self.trusted))
        logs, used = self._log_ratios(own, trusted), np.count_nonzero(own + trusted)
        excess = float(self._surprise(own, trusted).sum()) - used - 2 * np.sqrt(2 * used)
        return lambda samples: logs[locate(samples)], excess

    def _linear(self, measure: Score) -> tuple[Score, float]:
        """A score in proportion to a number, and the squared z-score of the gap between its means."""
        own, trusted = measure(self.own), measure(self.trusted)
        gap, middle = own.mean() - trusted.mean(), (own.mean() + trusted.mean()) / 2
        variance = (own.var() + trusted.var()) / 2 + gap**2 / 16 + 1e-18 * (1 + middle**2)
        evidence = gap**2 / variance / (1 / len(own) + 1 / len(trusted))
        return lambda samples: gap / variance * (measure(samples) - middle), float(evidence)

    def _share(self, split: Split, bar: int) -> Callable[[], wording.Share]:
        own, trusted = (split.count(each)[bar] / len(each) for each in (self.own, self.trusted))
        return lambda: wording.Share.of(split, bar, float(own), float(trusted))

    @cached_property
    def _counts(self) -> tuple[Array, Array]:
        return value_counts(self._problem, self.own.states), value_counts(self._problem, self.trusted.states)

    @cached_property
    def _varying(self) -> Array:
        """The places in a table of the values that sometimes hold. One of two says all that both do."""
        total = self._counts[0] + self._counts[1]
        varying = (total > 0) & (total < len(self.own) + len(self.trusted))
        varying[self._two_valued, 0] = False
        return np.flatnonzero(varying)

    @cached_property
    def _two_valued(self) -> Array:
        return (self._problem.sizes == 2) & (self._problem.values.min() == 0)

    def _slots(self, places: Array) -> Array:
        variables, columns = np.divmod(places, self._problem.width)
        return np.column_stack([variables, self._problem.values[columns]])

    @cached_property
    def indicators(self) -> Indicators | None:
        """None if too few values vary for two to go together."""
        slots = self._slots(self._varying)
        turns = self._rng.random(len(slots)) - np.isin(slots[:, 0], self._suspects)
        slots = slots[np.sort(np.argsort(turns)[:MOST_SLOTS])]
        return Indicators(slots, self.own.states, self.trusted.states) if len(slots) > 1 else None

    def ranked_values(self) -> tuple[Array, Array]:
        """Rows of (variable, value), from the most surprising frequency down, and each one's surprise."""
        evidence = self._surprise(*(counts.ravel()[self._varying] for counts in self._counts))
        order = np.argsort(-evidence, kind="stable")
        return self._slots(self._varying[order]), evidence[order]

    def marginals(self) -> Guess | None:
        """Single values, added up over all the variables that look off."""
        slots, evidence = self.ranked_values()
        least = 0.64 * luck(len(slots))
        if not len(slots) or evidence[0] < luck(len(slots)):
            return None
        terms = np.zeros(self._counts[0].shape)
        off = slots[evidence > least, 0]
        terms[off] = self._log_ratios(*(counts[off] for counts in self._counts))
        plain = slots[evidence > 2 * luck(len(slots)) + 4][:_MOST_TOLD]
        told = [self._values_findings(Fault.MARGINAL, slot[None]) for slot in plain]
        return Guess(
            self._linear(lambda samples: sum_terms(terms, samples.states))[0],
            self._widest_split(slots[evidence > least][:_CANDIDATES]),
            lambda: [finding for each in told for finding in each()],
        )

    def _widest_split(self, candidates: Array) -> ByValues:
        """By the few values over which the two kinds of sample lie furthest apart."""

        def distance(slots: list[Array]) -> float:
            split = ByValues(self._target, np.array(slots))
            own, trusted = (split.count(each) / len(each) for each in (self.own, self.trusted))
            return float(np.abs(own - trusted).sum())

        chosen: list[Array] = []
        while len(candidates) and len(chosen) < _MOST_PICTURED:
            best = max(candidates, key=lambda slot: distance([*chosen, slot]))
            if chosen and distance([*chosen, best]) < 1.02 * distance(chosen):
                break
            chosen, candidates = [*chosen, best], candidates[candidates[:, 0] != best[0]]
        return ByValues(self._target, np.array(chosen))

    def _values_findings(self, kind: Fault, slots: Array) -> Callable[[], list[Finding]]:
        share, problem = self._share(ByValues(self._target, slots), -1), self._problem
        return cache(lambda: [wording.of_values(kind, problem, slots, share())])

    def pair(self) -> Guess | None:
        """The two variables that go together most differently."""
        if not self.indicators:
            return None
        pairs, evidence = self.indicators.pairs
        if not len(pairs) or evidence[0] < luck(len(self.indicators.slots) ** 2 / 2):
            return None
        slots, width = self.indicators.slots[pairs[0]], self._problem.width
        split, variables = ByValues(self._target, slots), slots[:, 0]

        def both_values(samples: Samples) -> Array:
            return samples.states[:, variables] % width @ np.array([width, 1])

        score, _ = (
            self._tabulated(both_values, width**2) if width <= _NARROW else self._tabulated(split.locate, 4)
        )
        return Guess(score, split, self._values_findings(Fault.PAIR, slots), variables)

    def conjunction(self) -> Guess | None:
        """Three or four values that come together too often or too rarely."""
        slots = self.indicators.conjunction(self._two_valued) if self.indicators else None
        if slots is None:
            return None
        split = ByValues(self._target, slots)
        score, _ = self._tabulated(split.locate, len(split.labels))
        return Guess(score, split, self._values_findings(Fault.CONJUNCTION, slots), slots[:, 0])

    def parity(self) -> Guess | None:
        """One of any length that always holds, or else one of three variables that leans."""
        if not self.indicators:
            return None
        slots = self.indicators.exact_parity()
        if slots is None or len(slots) < 3:  # shorter ones are marginals and pairs
            slots = self.indicators.leaning_parity()
        if slots is None:
            return None
        parity, problem = ByParity(self._target, slots), self._problem
        split = parity.spelt_out or parity
        odd = int(parity.locate(self.own).mean() > parity.locate(self.trusted).mean())
        share, (score, _) = self._share(parity, odd), self._tabulated(parity.locate, 2)
        return Guess(
            score, split, cache(lambda: [wording.of_parity(problem, slots, odd, share())]), slots[:, 0]
        )

    def state(self) -> Guess | None:
        """The one state that is most over-drawn."""
        prints, firsts, own = np.unique(fingerprints(self.own.states), return_index=True, return_counts=True)
        if own.max() < 3:
            return None
        theirs = np.sort(fingerprints(self.trusted.states))
        trusted = np.searchsorted(theirs, prints, "right") - np.searchsorted(theirs, prints)
        evidence = self._surprise(own, trusted) * (own / len(self.own) > trusted / len(self.trusted))
        if evidence.max() < luck(int((own > 1).sum())):
            return None
        state, problem = self.own.states[firsts[evidence.argmax()]].copy(), self._problem
        split = ByState(self._target, state)
        share, (score, _) = self._share(split, 1), self._tabulated(split.locate, 2)
        return Guess(score, split, cache(lambda: [wording.of_state(problem, state, share())]))

    def bars(self) -> Guess | None:
        """The reference's own histogram."""
        assert self._target.truth
        cells = self._target.truth.cells
        assert cells
        score, excess = self._tabulated(lambda samples: cells.locate(samples.states), len(cells.masses) + 1)
        return Guess(score) if excess > 0 else None

    def quantity(self, split: ByQuantity) -> Guess | None:
        """A slope along the energy or a statistic, or else the shape of its histogram."""
        slope, evidence = self._linear(lambda samples: samples.quantities[split.name])
        shape, excess = self._tabulated(split.locate, len(split.labels))
        if max(evidence, excess) < 2:
            return None
        own, trusted = (each.quantities[split.name] for each in (self.own, self.trusted))
        shifted, target = evidence > min(_PLAIN, excess / 3), self._target
        findings = cache(lambda: [wording.of_quantity(target, split.name, own, trusted, shifted)])
        return Guess(slope if 2 * evidence > excess else shape, split, findings)
