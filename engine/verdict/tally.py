"""Counts of samples, in constant memory."""

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable
from tallyscope.engine.core.bits import unpack
from tallyscope.engine.core.capabilities import HasPackedMeasure
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.exact.pairs import PAIR_SAMPLES
from tallyscope.engine.exact.summary import ExactSummary

_IMPOSSIBLE_KEPT = 20


class Tally:
    """Impossible samples count towards `samples` and `impossible`, and in no histogram."""

    def __init__(self, problem: Problem, truth: ExactSummary | None):
        cells, pairs = (truth.cells, truth.pairs) if truth else (None, None)
        self._problem, self._cells, self._pairs = problem, cells, pairs
        unpacked = cells or pairs  # these need the states themselves
        self._measure_packed = (
            problem.measure_packed if isinstance(problem, HasPackedMeasure) and not unpacked else None
        )
        self.samples = self.impossible = self.pair_samples = 0
        self.first_impossible: list[tuple[int, Array]] = []  # each with its number from 1
        self._cell_counts = np.zeros(len(cells.masses) + 1 if cells else 1, np.int64)
        self.value_counts = np.zeros(
            (len(problem.variables), problem.width) if problem.tabulated else (0, 2), np.int64
        )
        self.statistic_counts = np.zeros(problem.statistic.high - problem.statistic.low + 1, np.int64)
        self.pair_counts = np.zeros(pairs.chances.shape if pairs else (0, 0), np.int64)

    @property
    def possible(self) -> int:
        """How many samples have positive weight."""
        return self.samples - self.impossible

    @property
    def cell_counts(self) -> Array:
        """How many samples fell in each of the histogram's bars."""
        return self._cell_counts[:-1]

    def add(self, states: Array) -> tuple[Array, Array]:
        """Returns the possible states, and the statistic of each."""
        if not len(states):
            return states, np.empty(0, np.int64)
        problem = self._problem
        possible = problem.in_range(states)
        sound = states if possible.all() else states[possible]
        sound = by_variable(sound.astype(problem.dtype, copy=False)).T
        holds, statistic = problem.measure(sound)
        if len(sound) < len(states) or not holds.all():
            possible[possible] = holds
            self._note_impossible(states, np.flatnonzero(~possible))
            sound, statistic = sound[holds], statistic[holds]
        self.samples += len(states)
        _count(statistic, problem.statistic.low, self.statistic_counts)
        if problem.tabulated:
            _count_values(by_variable(sound), self.value_counts)
        if self._cells:
            _count(self._cells.locate(sound), 0, self._cell_counts)
        if self._pairs and len(counted := sound[: PAIR_SAMPLES - self.pair_samples]):
            self._pairs.count(counted, self.pair_counts)
            self.pair_samples += len(counted)
        return sound, statistic

    def add_packed(self, bits: Array, keep: Array) -> bool:
        """A short cut for the kept ones of some packed trials. If it does not apply, nothing is added."""
        measured = self._measure_packed(bits) if self._measure_packed else None
        kept = unpack(keep, 64 * len(keep)).view(bool)
        if measured is None or (kept & ~measured[0]).any():
            return False
        statistic = measured[1][kept]
        self.samples += len(statistic)
        _count(statistic, self._problem.statistic.low, self.statistic_counts)
        ones = np.bitwise_count(bits & keep).sum(axis=1, dtype=np.uint32)
        self.value_counts[:, 1] += ones
        self.value_counts[:, 0] += len(statistic) - ones
        return True

    def _note_impossible(self, states: Array, rows: Array) -> None:
        room = _IMPOSSIBLE_KEPT - len(self.first_impossible)
        self.first_impossible += [(self.samples + int(row) + 1, states[row].copy()) for row in rows[:room]]
        self.impossible += len(rows)


def value_counts(problem: Problem, states: Array) -> Array:
    """How often each variable has each value, as a table."""
    counts = np.zeros((len(problem.variables), problem.width), np.int64)
    _count_values(by_variable(states), counts)
    return counts


@kernel
def _count(values: Array, low: int, counts: Array) -> None:
    for value in values:
        counts[np.uint64(value - low)] += 1


@kernel
def _count_values(values: Array, counts: Array) -> None:
    for variable in range(values.shape[0]):
        if counts.shape[1] == 2:
            ones = np.int32(0)
            for sample in range(values.shape[1]):
                ones = np.int32(ones + (values[variable, sample] & 1))
            counts[variable, 0] += values.shape[1] - ones
            counts[variable, 1] += ones
        else:
            for sample in range(values.shape[1]):
                counts[variable, values[variable, sample]] += 1
