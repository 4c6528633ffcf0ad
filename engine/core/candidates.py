"""The candidates: states whose values are in range and obey the pins, whether or not they are possible."""

import copy
import math
from collections.abc import Iterator
from itertools import product
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from tallyscope.engine.core.arrays import Array

if TYPE_CHECKING:
    from tallyscope.engine.core.problem import Problem

FEW_CANDIDATES = 1 << 14  # so few that anything cleverer than trying them all would be slower
_STATES_A_BATCH = 1 << 16
_MOST_GUESSES, _VALUES_GUESSED = 4096, 1 << 20


def free_variables(problem: "Problem") -> Array:
    """The positions of the variables that are not pinned."""
    return np.setdiff1d(np.arange(len(problem.variables)), list(problem.pins))


def unpinned(problem: "Problem") -> "Problem":
    """The same problem without its conditions."""
    whole = copy.copy(problem)
    whole.pins = MappingProxyType({})
    return whole


def log_candidates(problem: "Problem") -> float:
    """The logarithm of their number."""
    return float(np.log(problem.sizes[free_variables(problem)]).sum())


def has_at_most(problem: "Problem", candidates: int) -> bool:
    """Whether it has no more than so many."""
    return log_candidates(problem) < math.log(candidates + 0.5)


def weighing_work(problem: "Problem") -> float:
    """Nominal seconds to make and weigh one candidate."""
    return 1e-8 * (1 + len(problem.variables)) + problem.weighing_work


def all_candidates(problem: "Problem") -> Iterator[Array]:
    """In batches, and in the order of counting, with the last variable changing fastest."""
    slow, fast, size = free_variables(problem).tolist(), list[int](), 1
    while slow and (not fast or size * problem.sizes[slow[-1]] <= _STATES_A_BATCH):
        fast.append(slow.pop())
        size *= int(problem.sizes[fast[-1]])
    batch, numbers = (
        _pinned(problem, np.empty((size, len(problem.sizes)), problem.dtype, "F")),
        np.arange(size),
    )
    for variable in fast:
        numbers, columns = np.divmod(numbers, problem.sizes[variable])
        batch[:, variable] = problem.values[columns]
    for values in product(*(problem.values[: problem.sizes[variable]] for variable in slow)):
        batch[:, slow] = values
        yield batch.copy("F")


def uniform_candidates(problem: "Problem", rng: np.random.Generator) -> Array:
    """Up to a few thousand, drawn uniformly."""
    size = int(np.clip(_VALUES_GUESSED / max(1, len(problem.sizes)), 64, _MOST_GUESSES))
    return _pinned(problem, problem.values[rng.integers(problem.sizes, size=(size, len(problem.sizes)))])


def guesses(problem: "Problem", rng: np.random.Generator) -> Array:
    """Candidates of the shapes that constraints tend to allow: nearly constant, uniform, and shuffled."""
    uniform, sizes = uniform_candidates(problem, rng), problem.sizes
    some = uniform[: len(uniform) // 4]
    varied = rng.random(some.shape) < np.linspace(0, 1, len(some))[:, None] ** 3
    shuffled = rng.permuted(np.tile(np.arange(len(sizes)), (len(some), 1)), axis=1) % sizes
    leaning = [np.where(varied, some, problem.values[columns]) for columns in (0 * sizes, sizes - 1)]
    return _pinned(problem, np.vstack([*leaning, uniform[len(some) :], problem.values[shuffled]]))


def possible_among(problem: "Problem", states: Array) -> Array:
    """Those that have any weight."""
    return states[problem.log_weight(states) > -np.inf]


def _pinned(problem: "Problem", states: Array) -> Array:
    states[:, list(problem.pins)] = list(problem.pins.values())
    return states.astype(problem.dtype, copy=False)
