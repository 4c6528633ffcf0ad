"""How long exact counting takes as instances grow, timed on this computer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.clock import work_clock
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import MODELS, build
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.random_instances import random_preferences

SIZES = (8, 12, 16, 20, 24, 28, 34, 40, 50, 60, 70, 80, 100, 120, 140, 170, 200, 250, 300)
_LEAST_SECONDS = 1e-4


@dataclass(frozen=True)
class Family:
    """Instances of growing size, with the model that is counted on them."""

    title: str
    model: str
    is_hard: bool  # #P-complete, which is a theorem about the worst instances and no result of timing
    instances: str
    make: Callable[[int, int], object]  # from a size and a seed


def _formula(size: int, seed: int) -> object:
    return GENERATORS["cnf"]({"variables": size, "clauses": 3 * size, "seed": seed})


def _graph(size: int, seed: int) -> object:
    return GENERATORS["regular"]({"vertices": size, "degree": 4, "seed": seed})


def _matrix(size: int, seed: int) -> object:
    return Matrix((np.random.default_rng(seed).random((size, size)) < 0.7).astype(np.float64))


_REGULAR = "random graphs of n vertices, each of degree 4"
FAMILIES = (
    Family("Satisfying assignments", "sat", True, "random 3-CNFs of n variables and 3n clauses", _formula),
    Family("Hamiltonian cycles", "hamiltonian-cycles", True, _REGULAR, _graph),
    Family("3-colourings", "colorings", True, _REGULAR, _graph),
    Family("Spanning trees", "spanning-trees", False, _REGULAR, _graph),
    Family("Bipartite perfect matchings", "permanent", True, "n a side, with 70% of the edges", _matrix),
    Family("Stable matchings", "stable-matchings", True, "random lists, n a side", random_preferences),
)


@dataclass(frozen=True)
class Timing:
    """How long one instance took to count."""

    family: Family
    size: int
    seconds: float  # of this thread's processor time
    count: Count | None  # None where it was given up


def timings(seed: int, patience: float, budget: Budget) -> Iterator[Timing]:
    """Every family at one size, then the next. A family drops out at the first count that takes too long."""
    racing = [family for family in FAMILIES if family.model in MODELS]
    for size in SIZES:
        for family in list(racing):
            timing = _time(family, size, seed % 2**31, patience, budget)
            if timing.count is None or timing.seconds > patience:
                racing.remove(family)
            yield timing


def _time(family: Family, size: int, seed: int, patience: float, budget: Budget) -> Timing:
    """Twice, keeping the second, because the first may load or compile kernels."""
    instance, count, seconds = family.make(size, seed), None, 0.0
    for _ in range(2):
        started = work_clock()
        try:
            count = find_reference(build(instance, family.model, {}), budget.limited(patience)).count
        except OutOfReach:
            return Timing(family, size, patience, None)
        seconds = work_clock() - started
    return Timing(family, size, max(_LEAST_SECONDS, seconds), count)
