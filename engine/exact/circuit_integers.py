"""A circuit's count in Python's integers, for one that has many digits but few large nodes.

Remainders cost the circuit's size times the count's digits, which is quadratic in a formula with
many components. Here each node costs only its own digits.
"""

import math
from collections import Counter

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget

EXACT_FLOATS = 2.0**53
_MOST_BYTES = 3e8


def work_by_integers(arc_starts: Array, item_starts: Array, logs: Array) -> float:
    """Nominal seconds for count_by_integers, given the log count of every item."""
    logs = logs[1 - len(arc_starts) :]
    large = logs > math.log(EXACT_FLOATS)
    size = logs[large].sum() / math.log(256)
    items = np.diff(item_starts[arc_starts])[large].sum()
    return 5e-6 * large.sum() + 1e-7 * items + 2e-8 * size if size < _MOST_BYTES else math.inf


def count_by_integers(
    arc_starts: Array,
    item_starts: Array,
    items: Array,
    alive: Array,
    weights: Array,
    rough: Array,
    budget: Budget,
) -> int:
    """The root's count, given the leaves' weights and every item's count as a float."""
    small, leaves = rough < EXACT_FLOATS, len(weights)
    counts = np.where(small, rough, 0).astype(np.int64).astype(object)
    counts[:leaves] = weights
    for node in np.flatnonzero(~small[leaves:]).tolist():
        budget.check()
        arcs = (arc for arc in range(arc_starts[node], arc_starts[node + 1]) if alive[arc])
        factors = (counts[items[item_starts[arc] : item_starts[arc + 1]]].tolist() for arc in arcs)
        counts[leaves + node] = sum(_product(each, budget) for each in factors)
    return counts[-1]


def _product(factors: list[int], budget: Budget) -> int:
    """By powers and in pairs, since a running product takes quadratic time."""
    if len(factors) > 16:
        factors = [factor**times for factor, times in Counter(factors).items()]
    while len(factors) > 16:
        budget.check()
        factors = [math.prod(factors[place : place + 2]) for place in range(0, len(factors), 2)]
    return math.prod(factors)
