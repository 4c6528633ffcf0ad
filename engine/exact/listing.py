"""The truth as a list of every possible state."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of, log_sum
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, pick, start, uniform
from tallyscope.engine.core.reference import Reference, route

_MOST_TO_TRY = 1 << 14


class Listing(Reference):
    def __init__(self, problem: Problem, candidates: Array, method: str, logs: Array | None = None):
        """The candidates are distinct and include every possible state."""
        logs = problem.log_weight(candidates) if logs is None else logs
        self.problem, self.method = problem, method
        self._states, self._logs = candidates[logs > -np.inf], logs[logs > -np.inf]
        self.pin_work = 5e-5 + 1e-8 * self._states.size
        self.pin_bytes = self._states.nbytes + 24 * len(self._logs)
        self.draw_work = 2e-8 + 1e-9 * len(problem.variables)

    @cached_property
    def count(self) -> Count:
        if self.problem.common_weight is None and len(self._logs):
            return Count(float(log_sum(self._logs)))
        return Count.of(len(self._logs) * (self.problem.common_weight or 1))

    @cached_property
    def _chances(self) -> Array:
        chances = np.exp(self._logs - self._logs.max())
        return chances / chances.sum()

    def marginals(self) -> Array:
        variables, width = len(self.problem.variables), self.problem.width
        slots = np.arange(variables) * width + self._states % width
        sums = np.bincount(slots.ravel(), np.repeat(self._chances, variables), variables * width)
        table = sums.reshape(variables, width)
        return table / table.sum(axis=1, keepdims=True)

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


@route("enumeration", rank=30)
def try_every_state(problem: Problem, budget: Budget) -> Reference | None:
    """For spaces so small that anything cleverer would be slower."""
    if not problem.cheap_weights or log_of(problem.sizes).sum() > np.log(_MOST_TO_TRY + 0.5):
        return None
    numbers = np.arange(problem.sizes.prod())
    columns = np.empty((len(numbers), len(problem.sizes)), np.int64)
    for variable in reversed(range(len(problem.sizes))):
        numbers, columns[:, variable] = np.divmod(numbers, problem.sizes[variable])
    return Listing(problem, problem.values[columns].astype(problem.dtype), "enumeration")
