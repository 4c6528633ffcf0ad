"""Pairs of variables: the exact chance that two values go together, and how often they did."""

from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable
from tallyscope.engine.core.bits import ones_in, pack
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.reference import Reference

PAIR_SAMPLES = 1 << 20  # only the first so many are counted, which bounds the cost
_MOST_SLOTS = 256
_WORK_FOR_PAIRS = 0.2
_LEAST_DOUBT = 1e-6


@dataclass(frozen=True, eq=False)
class Pairs:
    """slots[i] is a row of (variable, value). Event k is that slots first[k] and second[k] both hold."""

    slots: Array
    chances: Array  # slots × slots, with each slot's own chance on the diagonal
    first: Array
    second: Array

    def count(self, states: Array, counts: Array) -> None:
        """Add to the upper triangle of `counts`."""
        variables, values = self.slots.T
        _count_together(pack(by_variable(states)[variables] == values.astype(states.dtype)[:, None]), counts)


def exact_pairs(reference: Reference, marginals: Array, budget: Budget) -> Pairs | None:
    """Among as many values as there is time to pin, spread evenly over the variables."""
    problem = reference.problem
    doubtful = (marginals > _LEAST_DOUBT) & (marginals < 1 - _LEAST_DOUBT)
    doubtful[problem.sizes == 2, 0] = False
    places = np.flatnonzero(doubtful)
    size = min(len(places), _MOST_SLOTS, int(_WORK_FOR_PAIRS / reference.pin_work))
    places = places[np.linspace(0, len(places) - 1, size).round().astype(np.int64)]
    variables, columns = np.divmod(places, problem.width)
    first, second = np.nonzero(variables[:, None] < variables)
    if not len(first):
        return None
    slots, chances = np.column_stack([variables, problem.values[columns]]), np.empty((size, size))
    for row, (variable, value) in enumerate(slots.tolist()):
        budget.check()
        if (given := reference.pin({variable: value}).marginals()) is None:
            return None
        chances[row] = marginals.ravel()[places[row]] * given.ravel()[places]
    return Pairs(slots, chances, first, second)


@kernel
def _count_together(bits: Array, counts: Array) -> None:
    for first in range(len(bits)):
        for second in range(first, len(bits)):
            total = 0
            for index in range(bits.shape[1]):
                total += ones_in(bits[first, index] & bits[second, index])
            counts[first, second] += total
