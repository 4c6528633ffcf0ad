"""Hidden variables that constrain nothing any more, such as a gate that no unsatisfied clause reads.

If every resolvent on a hidden variable is always true, some value of it satisfies its clauses whatever
the others are, so the search can drop them. That may leave the gates that fed it dead too.
"""

from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, record
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.exact.propagation import Assignment, Clauses, Integer

_MOST_PAIRS, _MOST_IN_ALL = 1000, 4_000_000


class Hidden(NamedTuple):
    """For each variable that may die, the pairs of its clauses whose resolvent is not always true."""

    may_die: Array
    uses: Rows  # by code
    pair_starts: Array
    pairs: Array
    witnesses: Array  # the pair that last kept it alive
    alive: Array  # by clause: equal to `at.stamp` if it is unsatisfied and not dropped
    queue: Array
    queued: Array
    at: Any


def hidden_variables(rows: Rows, hidden: Array) -> Hidden:
    """For these clauses of codes. Variables with very many pairs of clauses are left alone."""
    size, watched = len(hidden), hidden[rows.items >> 1]
    uses = Rows.grouping(rows.items[watched], rows.owners[watched], 2 * size)
    most = uses.lengths[::2] * uses.lengths[1::2]
    may_die = hidden & (most <= _MOST_PAIRS)
    may_die &= np.cumsum(most * may_die) <= _MOST_IN_ALL
    starts, pairs = np.zeros(size + 1, np.uint32), np.empty((most[may_die].sum(), 2), np.uint32)
    if may_die.any():
        _list_pairs(rows, uses, may_die, np.full(2 * size, -1), starts, pairs)
    alive, queue, queued = np.zeros(rows.size, np.int64), np.empty(size, np.uint32), np.zeros(size, bool)
    at = record(stamp=0, any=int(may_die.any()))
    return Hidden(may_die, uses, starts, pairs, starts[:-1].copy(), alive, queue, queued, at)


@kernel
def _list_pairs(rows: Rows, uses: Rows, may_die: Array, marks: Array, starts: Array, pairs: Array) -> None:
    size = 0
    for variable in range(len(may_die)):
        middle = uses.starts[2 * variable + 1]
        for negative in range(uses.starts[2 * variable] if may_die[variable] else middle, middle):
            one = uses.items[negative]
            for item in range(rows.starts[one], rows.starts[one + 1]):
                marks[rows.items[item] ^ 1] = one
            for positive in range(middle, uses.starts[2 * variable + 2]):
                other, clashes = uses.items[positive], 0
                for item in range(rows.starts[other], rows.starts[other + 1]):
                    clashes += marks[rows.items[item]] == one
                pairs[size, 0], pairs[size, 1] = one, other
                size += clashes == 1
        starts[variable + 1] = size


@inline
def _is_needed(hidden: Hidden, variable: Any) -> bool:
    first, last, pair = (
        hidden.pair_starts[variable],
        hidden.pair_starts[variable + 1],
        hidden.witnesses[variable],
    )
    for _ in range(first, last):
        if hidden.alive[hidden.pairs[pair, 0]] == hidden.alive[hidden.pairs[pair, 1]] == hidden.at.stamp:
            hidden.witnesses[variable] = pair
            return True
        pair = np.uint32(pair + 1) if pair + 1 < last else first
    return False


@inline
def _enqueue(hidden: Hidden, variable: Any, state: Assignment, size: Integer) -> Integer:
    is_open = not state.truth[2 * variable] | state.truth[2 * variable + 1]
    if hidden.may_die[variable] and is_open and not hidden.queued[variable]:
        hidden.queue[size], hidden.queued[variable] = variable, True
        return size + 1
    return size


@inline
def drop_dead(hidden: Hidden, variables: Array, clauses: Clauses, state: Assignment) -> None:
    """Of the clauses that are marked alive, unmark those of the dead among these variables."""
    uses, size = hidden.uses, np.int64(0)
    for variable in variables:
        size = _enqueue(hidden, variable, state, size)
    while size:
        size -= 1
        variable = hidden.queue[size]
        if not _is_needed(hidden, variable):
            for use in range(uses.starts[2 * variable], uses.starts[2 * variable + 2]):
                clause = uses.items[use]
                if hidden.alive[clause] == hidden.at.stamp:
                    hidden.alive[clause] = 0
                    for item in range(clauses.starts[clause], clauses.starts[clause + 1]):
                        size = _enqueue(hidden, np.uint32(clauses.codes[item] >> 1), state, size)
        hidden.queued[variable] = False
        state.at.steps += 3
