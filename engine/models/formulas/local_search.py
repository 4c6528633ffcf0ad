"""A solution of a CNF by WalkSAT, which solves large random formulas that defeat clause learning.

It picks a false clause at random and flips one of its variables: one that breaks no other clause if
there is one, and otherwise, by a coin, any one or one that breaks fewest. It cannot show that there is no
solution. A flip reads the clauses of one clause's variables.
"""

from itertools import count

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.randomness import Stream, below, start, uniform

_NOISE = 0.55
_READS_A_ROUND, _WORK_A_ROUND = 2_000_000, 0.01


def walk_to_solution(encoding: Encoding, stream: Stream, budget: Budget) -> Array:
    """Each Boolean's value. It goes on until the budget ends, and no clause may be empty."""
    clauses = encoding.codes
    uses = Rows.grouping(clauses.items, clauses.owners, 2 * encoding.size)
    values = stream.generator().integers(0, 2, encoding.size)
    holding = np.bincount(clauses.owners[values[clauses.items >> 1] == clauses.items & 1], None, clauses.size)
    false = np.argsort(holding > 0, kind="stable")
    places, left, rounds = np.argsort(false), int(np.count_nonzero(holding == 0)), count()
    while left:
        budget.spend(_WORK_A_ROUND)
        left = _flip(stream.child(next(rounds)).key(), clauses, uses, values, holding, false, places, left)
    return values


@kernel
def _flip(
    key: Array,
    clauses: Rows,
    uses: Rows,
    values: Array,
    holding: Array,
    false: Array,
    places: Array,
    left: int,
) -> int:
    """`holding` counts each clause's true literals. The `left` with none come first in `false`."""
    rng, reads = start(key), 0
    while left and reads < _READS_A_ROUND:
        rng, place = below(rng, left)
        first, last = clauses.starts[false[place]], clauses.starts[false[place] + 1]
        rng, lucky = below(rng, last - first)
        chosen, fewest = 0, len(holding) + 1
        for step in range(last - first):
            code, broken = clauses.items[first + (lucky + step) % (last - first)], 0
            for use in range(uses.starts[code ^ 1], uses.starts[(code ^ 1) + 1]):
                broken += holding[uses.items[use]] == 1
            reads += 4 + uses.starts[(code ^ 1) + 1] - uses.starts[code ^ 1]
            if broken < fewest:
                chosen, fewest = code, broken
        rng, coin = uniform(rng)
        if fewest and coin < _NOISE:
            chosen = clauses.items[first + lucky]
        values[chosen >> 1] = chosen & 1
        for use in range(uses.starts[chosen], uses.starts[chosen + 1]):
            clause = uses.items[use]
            holding[clause] += 1
            if holding[clause] == 1:
                left -= 1
                false[places[clause]], places[false[left]] = false[left], places[clause]
        for use in range(uses.starts[chosen ^ 1], uses.starts[(chosen ^ 1) + 1]):
            clause = uses.items[use]
            holding[clause] -= 1
            if holding[clause] == 0:
                false[left], places[clause] = clause, left
                left += 1
    return left
