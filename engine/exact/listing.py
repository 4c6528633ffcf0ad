"""The exact reference as a list of every possible state, and the routes that enumerate them.

Making it weighs every candidate once. The count, the marginals and a pin each read the whole list, and a
sample is a binary search of its cumulative chances.
"""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of, log_sum
from tallyscope.engine.core.budget import MEMORY_LIMIT, Budget, require_memory
from tallyscope.engine.core.candidates import (
    FEW_CANDIDATES,
    all_candidates,
    free_variables,
    has_at_most,
    weighing_work,
)
from tallyscope.engine.core.capabilities import listed_states_of
from tallyscope.engine.core.cells import MOST_CELLS, Cells, TreeCells
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, pick, start, uniform
from tallyscope.engine.core.reference import Reference, route

_MOST_CANDIDATES = 1 << 30
_LISTED_A_BATCH = 1 << 16


class Listing(Reference):
    """A reference that holds each possible state with its log weight."""

    def __init__(self, problem: Problem, candidates: Array, method: str, logs: Array | None = None):
        """The candidates are distinct and include every possible state."""
        logs = problem.log_weight(candidates) if logs is None else logs
        self.problem, self.method = problem, method
        kept = slice(None) if (possible := logs > -np.inf).all() else possible
        self._states, self._logs = np.ascontiguousarray(candidates[kept]), logs[kept]
        self.pin_work = 5e-5 + 1e-8 * self._states.size
        self.pin_bytes = self._states.nbytes + 24 * len(self._logs)
        self.draw_work = 2e-8 + 1e-9 * len(problem.variables)

    @cached_property
    def count(self) -> Count:
        if self.problem.common_weight is None and self._logs.any():
            return Count(float(log_sum(self._logs)))
        return Count.of(len(self._logs) * (self.problem.common_weight or 1))

    @cached_property
    def _chances(self) -> Array:
        chances = np.exp(self._logs - self._logs.max())
        return chances / chances.sum()

    def marginals(self) -> Array:
        return self._marginals_among(np.arange(len(self._states), dtype=np.uint32))

    def _marginals_among(self, rows: Array) -> Array:
        table = np.zeros((len(self.problem.variables), self.problem.width))
        _add_chances(self._states, rows, self._chances, table)
        return table / table.sum(axis=1, keepdims=True)

    def cells(self, budget: Budget) -> Cells | None:
        """A long list is split among the cells, where a pin for each would read the whole of it."""
        if len(self._states) <= FEW_CANDIDATES:
            return super().cells(budget)
        rows: dict[tuple[tuple[int, int], ...], Array] = {(): np.arange(len(self._states), dtype=np.uint32)}

        def marginals_given(fixed: dict[int, int]) -> Array:
            budget.check()
            if path := tuple(fixed.items()):
                (variable, value), parent = path[-1], rows[path[:-1]]
                rows[path] = parent[self._states[:, variable][parent] == value]
            return self._marginals_among(rows[path])

        return TreeCells.by_splitting(
            marginals_given, self.problem.values, 2 * MOST_CELLS, self._idle_variables()
        )

    def pin(self, values: Mapping[int, int]) -> "Listing":
        problem = self.problem.pin_at(values)
        return Listing(
            problem,
            self._states,
            self.method,
            np.where(problem.obeys_pins(self._states), self._logs, -np.inf),
        )

    @cached_property
    def _cumulative(self) -> Array:
        return np.cumsum(self._chances)

    def draw(self, stream: Stream, size: int) -> Array:
        values = np.empty((self._states.shape[1], size), self._states.dtype)
        _draw_rows(stream.key(), self._cumulative, self._states, np.empty(size, np.uint32), values)
        return values.T

    def log_support(self) -> float:
        return float(log_of(len(self._logs)))

    def states(self, limit: int, budget: Budget) -> Array | None:
        return self._states if len(self._states) <= limit else None

    def statistic_distribution(self, budget: Budget) -> Array:
        statistic = self.problem.statistic
        values = self.problem.measure(self._states)[1] - statistic.low
        return np.bincount(values, self._chances, statistic.high - statistic.low + 1)


def no_states(problem: Problem, method: str) -> Listing:
    """The reference of a problem whose count is zero."""
    return Listing(problem, np.empty((0, len(problem.variables)), problem.dtype), method, np.empty(0))


@kernel
def _draw_rows(key: Array, cumulative: Array, states: Array, rows: Array, values: Array) -> None:
    rng = start(key)
    for sample in range(len(rows)):
        rng, chance = uniform(rng)
        rows[sample] = pick(cumulative, chance * cumulative[-1])
    for variable in range(len(values)):
        for sample in range(len(rows)):
            values[variable, sample] = states[rows[sample], variable]


@kernel
def _add_chances(states: Array, rows: Array, chances: Array, table: Array) -> None:
    for row in rows:
        for variable in range(len(table)):
            table[variable, states[row, variable]] += chances[row]


def is_enumerable(problem: Problem) -> bool:
    """Whether its candidates could all be tried, given time."""
    return problem.cheap_weights and has_at_most(problem, _MOST_CANDIDATES)


def _weighed(problem: Problem, batches: Iterable[Array], total: int, method: str, budget: Budget) -> Listing:
    """Keeps the possible states. Memory follows their number, since pages that stay empty cost none."""
    budget.spend(total * weighing_work(problem))
    state_bytes = 2 * (len(problem.variables) * problem.dtype.itemsize + 8)  # with room for a pinned copy
    room, held = min(total, MEMORY_LIMIT // state_bytes), 0
    states, logs = np.empty((room, len(problem.variables)), problem.dtype), np.empty(room)
    for batch in batches:
        budget.check()
        weighed = problem.log_weight(batch)
        kept = slice(None) if (possible := weighed > -np.inf).all() else possible
        first, held = held, held + len(weighed[kept])
        require_memory(held * state_bytes)
        states[first:held], logs[first:held] = batch[kept], weighed[kept]
    return Listing(problem, states[:held], method, logs[:held])


def _enumerated(problem: Problem, budget: Budget) -> Listing:
    total = math.prod(problem.sizes[free_variables(problem)].tolist())
    return _weighed(problem, all_candidates(problem), total, "enumeration", budget)


@route("enumeration", rank=30)
def try_every_state(problem: Problem, budget: Budget) -> Reference | None:
    """For spaces so small that anything cleverer would be slower."""
    if not problem.cheap_weights or log_of(problem.sizes).sum() > np.log(FEW_CANDIDATES + 0.5):
        return None
    return _enumerated(problem, Budget())


@route("listed states", rank=31)
def try_listed_states(problem: Problem, budget: Budget) -> Reference | None:
    """For a problem that lists its own states."""
    if (listed := listed_states_of(problem)) is None:
        return None
    batches = np.array_split(listed, 1 + len(listed) // _LISTED_A_BATCH)
    return _weighed(problem, batches, len(listed), "weighing its listed states", budget)


@route("long enumeration", rank=999)
def try_every_state_at_length(problem: Problem, budget: Budget) -> Reference | None:
    """The last resort, for a problem with no structure that another route could use."""
    return _enumerated(problem, budget) if problem.is_opaque and is_enumerable(problem) else None
