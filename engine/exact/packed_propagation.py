"""Unit propagation on 64 trials a word."""

from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.core.kernels import kernel


class Forced(NamedTuple):
    """Packed trials: those where each literal is forced, by its code, and what became of the clauses."""

    known: Array
    broken: Array  # some clause is false
    unsettled: Array  # some clause is not yet true


class PackedPropagation:
    """Works out what an encoding's clauses force, given some of its Booleans in many trials."""

    def __init__(self, encoding: Encoding):
        self._clauses = encoding.codes
        self._uses = Rows.grouping(self._clauses.items, self._clauses.owners, 2 * encoding.size)

    def forced(self, variables: Array, bits: Array) -> Forced:
        """`bits` has a row for each of these Booleans, which are counted from 0."""
        known = np.zeros((self._uses.size, bits.shape[1]), np.uint64)
        known[2 * variables], known[2 * variables + 1] = ~bits, bits
        forced = Forced(known, *np.zeros((2, bits.shape[1]), np.uint64))
        _propagate(self._clauses, self._uses, np.empty((2, self._clauses.size), np.int32), *forced)
        return forced


@kernel
def _propagate(
    clauses: Rows, uses: Rows, waiting: Array, known: Array, broken: Array, unsettled: Array
) -> None:
    starts, codes, size = clauses.starts, clauses.items, len(clauses.starts) - 1
    queue, queued = waiting[0], waiting[1]  # a ring of the clauses to look at, and whether each is in it
    for index in range(known.shape[1]):
        for clause in range(size):
            queue[clause], queued[clause] = clause, 1
        head, left = 0, size
        while left:
            clause = queue[head]
            head, left, queued[clause] = head + 1 if head + 1 < size else 0, left - 1, 0
            satisfied = one_open = two_open = np.uint64(0)
            for item in range(starts[clause], starts[clause + 1]):
                satisfied |= known[codes[item], index]
                two_open |= one_open & ~known[codes[item] ^ 1, index]
                one_open |= ~known[codes[item] ^ 1, index]
            broken[index] |= ~one_open
            forcing = one_open & ~two_open & ~satisfied & ~broken[index]
            for item in range(starts[clause], starts[clause + 1] if forcing else 0):
                false = codes[item] ^ 1
                forced = forcing & ~known[false, index]
                known[codes[item], index] |= forced
                for use in range(uses.starts[false], uses.starts[false + 1] if forced else 0):
                    if not queued[uses.items[use]]:
                        queue[(head + left) % size], queued[uses.items[use]] = uses.items[use], 1
                        left += 1
        for clause in range(size):
            satisfied = np.uint64(0)
            for item in range(starts[clause], starts[clause + 1]):
                satisfied |= known[codes[item], index]
            unsettled[index] |= ~satisfied
