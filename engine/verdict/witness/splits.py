"""Ways to divide the states into a few bars that have names."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from itertools import product

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import listing
from tallyscope.engine.core.problem import UNKNOWN
from tallyscope.engine.verdict.views import View
from tallyscope.engine.verdict.witness.target import ENERGY, Samples, Target

_BINS, _SPARE_BINS, _FINEST_LATTICE = 32, 3, 1e4
_SHORT_PARITY = 4


class Split(ABC):
    """`title` completes "share of samples by …". Each bar has one or more rows of words under it."""

    title: str
    labels: list[tuple[str, ...]]

    def __init__(self, target: Target):
        self.target = target

    @abstractmethod
    def locate(self, samples: Samples) -> Array:
        """Each sample's bar."""

    @cached_property
    def chances(self) -> Array | None:
        """Each bar's exact mass, if that is within reach."""
        if listed := self.target.listed:
            return np.bincount(self.locate(listed[0]), listed[1], len(self.labels))
        return None

    @cached_property
    def events(self) -> Array:
        """For each bar, the rows of (variable, value) that hold in it."""
        return np.empty((len(self.labels), 0, 2), np.int64)

    def count(self, samples: Samples) -> Array:
        """How many of the samples fall in each bar."""
        return np.bincount(self.locate(samples), minlength=len(self.labels))


class Histogram:
    """The sampler's samples and the trusted ones, counted by a split."""

    def __init__(self, split: Split):
        self.split = split
        self._own, self._trusted = np.zeros((2, len(split.labels)), np.int64)

    @property
    def samples(self) -> int:
        """How many of the sampler's it has counted."""
        return int(self._own.sum())

    def add(self, own: Samples, trusted: Samples) -> None:
        """Count some more of each."""
        self._own = self._own + self.split.count(own)
        self._trusted = self._trusted + self.split.count(trusted)

    def view(self) -> View:
        """Its chances are the trusted samples' shares where exact ones are out of reach."""
        split, chances, source = self.split, self.split.chances, ""
        if chances is None and self.samples:
            chances, source = self._trusted / self._trusted.sum(), split.target.source
        return View(self._own, chances, self.samples, split.events, split.title, split.labels, source)


class ByValues(Split):
    """A bar for each way in which a few rows of (variable, value) can hold or not. All hold in the last."""

    def __init__(self, target: Target, slots: Array):
        super().__init__(target)
        self._slots, problem = slots.tolist(), target.problem
        self.title = listing([problem.variables[variable] for variable, _ in self._slots])
        self.labels = list(product(*(self._sides(*slot) for slot in self._slots)))

    def _other(self, variable: int, value: int) -> int:
        problem = self.target.problem
        return 1 - value if problem.sizes[variable] == 2 and problem.values.min() == 0 else UNKNOWN

    def _sides(self, variable: int, value: int) -> tuple[str, str]:
        problem, other = self.target.problem, self._other(variable, value)
        holds = problem.describe_values({variable: value})
        if other == UNKNOWN:
            return f"{problem.variables[variable]} ≠ {problem.value_label(variable, value)}", holds
        return problem.describe_values({variable: other}), holds

    def locate(self, samples: Samples) -> Array:
        bars = np.zeros(len(samples), np.int64)
        for variable, value in self._slots:
            bars = 2 * bars + (samples.states[:, variable] == value)
        return bars

    @cached_property
    def events(self) -> Array:
        return np.array(list(product(*([(v, self._other(v, x)), (v, x)] for v, x in self._slots))))

    @cached_property
    def chances(self) -> Array | None:
        """By inclusion and exclusion, from the chance that each subset of the values holds."""
        subsets = list(product(*(([], [slot]) for slot in self._slots)))[1:]
        found = [self.target.chance(dict(slot for part in subset for slot in part)) for subset in subsets]
        if None in found:
            return None
        table = np.array([1.0, *found]).reshape((2,) * len(self._slots))
        for axis in range(table.ndim):
            sides = np.moveaxis(table, axis, 0)
            sides[0] -= sides[1]
        return np.where(table > 1e-12, table, 0.0).ravel()


class ByParity(Split):
    """Whether an even or an odd number of some rows of (variable, value) hold."""

    def __init__(self, target: Target, slots: Array):
        super().__init__(target)
        self._slots, self.labels = slots, [("even",), ("odd",)]
        names = [target.problem.variables[variable] for variable in slots[:, 0].tolist()]
        self.title = f"the parity of {len(names):,} variables, {listing(names, 4)}"
        is_short = len(set(names)) == len(names) <= _SHORT_PARITY
        self.spelt_out = ByValues(target, slots) if is_short else None

    def locate(self, samples: Samples) -> Array:
        holds = samples.states.T[self._slots[:, 0]] == self._slots[:, 1:].astype(samples.states.dtype)
        return np.logical_xor.reduce(holds).astype(np.int64)

    @cached_property
    def chances(self) -> Array | None:
        if not self.spelt_out or (chances := self.spelt_out.chances) is None:
            return None
        return np.bincount(np.bitwise_count(np.arange(len(chances))) % 2, chances)


class ByState(Split):
    """One state, and all the others."""

    def __init__(self, target: Target, state: Array):
        super().__init__(target)
        noun, self._state = target.problem.noun, state
        self.title = f"whether they are one particular {noun}"
        self.labels = [(f"any other {noun}",), (target.problem.state_text(state),)]

    def locate(self, samples: Samples) -> Array:
        return (samples.states == self._state).all(axis=1).astype(np.int64)

    @cached_property
    def chances(self) -> Array | None:
        if not (truth := self.target.truth):
            return None
        chance = math.exp(self.target.problem.log_weight(self._state)[0] - truth.count.log)
        return np.array([1 - chance, chance])


class ByQuantity(Split):
    """Bars of equal width over the values in `usual`. The two at the ends take whatever lies beyond."""

    def __init__(self, target: Target, name: str, usual: Array, complete: bool):
        super().__init__(target)
        self.name, self.title = name, "energy, which is −ln weight" if name == ENERGY else name
        low, span, gaps = usual.min(), np.ptp(usual), np.diff(np.unique(usual))
        step = gaps[gaps > 1e-9 * span].min(initial=span) or 1.0
        # Values that lie on a lattice must fall evenly into the bars, or the bars would look ragged.
        step = max(step, span / _FINEST_LATTICE)
        width, spare = step * math.ceil((span / step + 1) / _BINS), 0 if complete else _SPARE_BINS
        starts = low + width * np.arange(-spare, (span + step / 2) // width + 1 + spare)
        self._edges = starts[1:] - step / 2
        places = max(0, 2 - math.floor(math.log10(width)))
        middles = (starts + (width - step) / 2).round(places) + 0.0
        self.labels = [(f"{middle:,.12g}".replace("-", "−"),) for middle in middles.tolist()]

    def locate(self, samples: Samples) -> Array:
        return np.searchsorted(self._edges, samples.quantities[self.name])
