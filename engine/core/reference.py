"""The exact answer to a problem, and how one is found."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import HasIdleVariables
from tallyscope.engine.core.cells import MOST_CELLS, MOST_STATES, Cells, TreeCells
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.errors import OutOfReach, TooLong
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.registry import Registry

_WORK_FOR_CELLS = 1.5


class Reference(ABC):
    """Count, marginals, conditioning and exact samples. Only `count` may be asked of a zero count."""

    problem: Problem
    method: str  # completes "Exact count, by …"
    # Rough nominal seconds and bytes for one pin with its marginals, and seconds for one sample.
    pin_work: float
    pin_bytes: float = 0
    draw_work: float
    can_draw = True

    @property
    @abstractmethod
    def count(self) -> Count:
        """The total weight of all states."""

    @property
    def log_count(self) -> float:
        """Override this where it is much cheaper than every digit."""
        return self.count.log

    @abstractmethod
    def marginals(self) -> Array | None:
        """P(x_v = value) as a table, with exact zeros for impossible values. None if out of reach."""

    @abstractmethod
    def pin(self, values: Mapping[int, int]) -> "Reference":
        """The reference of problem.pin_at(values)."""

    @abstractmethod
    def draw(self, stream: Stream, size: int) -> Array:
        """Independent exact samples."""

    def log_support(self) -> float:
        """The log of the number of possible states, or inf if that is not known."""
        return math.inf if self.problem.weighted else self.log_count

    def states(self, limit: int, budget: Budget) -> Array | None:
        """Every possible state, if there are at most `limit`."""
        if self.log_support() > math.log(limit + 0.5):
            return None
        found = []
        pending: list[dict[int, int]] = [{}]
        while pending:
            budget.spend(self.pin_work)
            fixed = pending.pop()
            table = self._marginals_given(fixed)
            undecided = np.flatnonzero(np.count_nonzero(table, axis=1) > 1)
            if len(undecided):
                variable = int(undecided[0])
                pending += [{**fixed, variable: int(x)} for x in self.problem.values[table[variable] > 0]]
            else:
                found.append(self.problem.values[table.argmax(axis=1)])
        return np.array(found, self.problem.dtype)

    def statistic_distribution(self, budget: Budget) -> Array | None:
        """The chance of each value of the problem's statistic, from its `low` up. None if out of reach."""
        return None

    @property
    def pins_are_cheap(self) -> bool:
        """Whether there is time for the pins that a full histogram takes."""
        return self.pin_work * MOST_CELLS <= 2 * _WORK_FOR_CELLS

    def cells(self, budget: Budget) -> Cells | None:
        """The histogram's bars, or None if the reference can offer marginals alone."""
        values = self.problem.values
        affordable = int(_WORK_FOR_CELLS / self.pin_work)
        try:
            states = self.states(MOST_STATES, budget.limited(4 * _WORK_FOR_CELLS))
        except OutOfReach:
            states = None
        if states is not None:
            return TreeCells.of_states(
                states, np.exp(self.problem.log_weight(states) - self.log_count), values
            )
        if not affordable:
            return None

        def marginals_given(fixed: dict[int, int]) -> Array:
            budget.check()
            return self._marginals_given(fixed)

        splits = min(affordable, 2 * MOST_CELLS)
        return TreeCells.by_splitting(marginals_given, values, splits, self._idle_variables())

    def _marginals_given(self, fixed: Mapping[int, int]) -> Array:
        table = (self.pin(fixed) if fixed else self).marginals()
        if table is None:
            raise TooLong("its marginals would take too long")
        return table

    def _idle_variables(self) -> Array:
        problem = self.problem
        return (
            problem.idle_variables()
            if isinstance(problem, HasIdleVariables)
            else np.zeros(len(problem.sizes), bool)
        )


Attempt = Callable[[Problem, Budget], Reference | None]


@dataclass(frozen=True)
class Route:
    """One way to the truth. It returns None for a problem that it does not suit, or raises OutOfReach."""

    name: str
    rank: int
    attempt: Attempt


ROUTES: Registry[Route] = Registry("exact method", "tallyscope.engine.exact")


def route(name: str, rank: int) -> Callable[[Attempt], Attempt]:
    """Registers a way to find an exact reference. Lower ranks are tried first."""
    return lambda attempt: ROUTES.add(Route(name, rank, attempt)).attempt


def find_reference(problem: Problem, budget: Budget) -> Reference:
    """The first route that succeeds, or OutOfReach with the last reason."""
    reason = OutOfReach("no exact method suits this problem")
    for way in ROUTES:
        budget.check()
        try:
            if reference := way.attempt(problem, budget):
                return reference
        except OutOfReach as failure:
            reason = failure.with_traceback(None)  # whose frames would keep its tables alive
    raise reason
