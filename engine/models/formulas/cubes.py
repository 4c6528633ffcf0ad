"""Conjunctions of literals, tested on 64 trials a word.

A DNF's clause is a cube, and so is the way to break a CNF's clause. A literal's code is
2 × row + value: the literal holds where that row of the packed states has that value.
"""

from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.kernels import inline, kernel


class Cubes(NamedTuple):
    """Cubes that each can hold and repeat no variable. `clauses` gives each one's place in the formula."""

    rows: Rows
    clauses: Array

    @classmethod
    def tidied(cls, rows: Rows, variables: int, kept: int) -> "Cubes":
        """Without repeated literals, contradictory cubes, or literals of rows from `kept` on."""
        starts, codes = np.zeros(rows.size + 1, np.int64), np.empty(len(rows.items), np.int32)
        clauses = np.empty(rows.size, np.int64)
        size = _tidy(*rows, kept, np.full(2 * variables, -1, np.int64), starts, codes, clauses)
        return cls(Rows(starts[: size + 1], codes[: starts[size]]), clauses[:size])

    def any_holds(self, bits: Array) -> Array:
        """A bit for each trial: whether some conjunction holds."""
        covered = np.zeros(bits.shape[1], np.uint64)
        _cover(*self.rows, bits, np.empty_like(covered), covered)
        return covered

    def count_holding(self, bits: Array, trials: int) -> Array:
        """How many conjunctions hold in each trial."""
        planes = np.zeros((self.rows.size.bit_length(), bits.shape[1]), np.uint64)
        counts = np.zeros((bits.shape[1], 64), np.int64)
        _count(*self.rows, bits, np.empty(bits.shape[1], np.uint64), planes, counts)
        return counts.ravel()[:trials]

    def holding(self, state: Array) -> Array:
        """The clauses whose cubes hold in one state."""
        missed = state[self.rows.items >> 1] != self.rows.items & 1
        return self.clauses[np.bincount(self.rows.owners, missed, self.rows.size) == 0]


@kernel
def _tidy(
    starts: Array, codes: Array, kept: int, seen: Array, ends: Array, out: Array, clauses: Array
) -> int:
    size = 0
    for clause in range(len(starts) - 1):
        end, possible = ends[size], True
        for item in range(starts[clause], starts[clause + 1]):
            code = codes[item]
            possible &= seen[code ^ 1] != clause
            if seen[code] != clause and code < 2 * kept:
                out[end] = code
                end += 1
            seen[code] = clause
        if possible:
            clauses[size] = clause
            size += 1
            ends[size] = end
    return size


@inline
def _holds(bits: Array, code: int, index: int) -> Any:
    return bits[np.uint64(code >> 1), index] ^ np.uint64((code & 1) - 1)


@inline
def match_cube(codes: Array, first: int, last: int, bits: Array, hits: Array) -> None:
    """Set `hits` to the trials in which codes[first:last] all hold."""
    for index in range(len(hits)):
        hits[index] = ~np.uint64(0)
    for item in range(first, last, 4):  # four literals a pass; the last may stand in several times
        a, b, c, d = (
            codes[item],
            codes[min(item + 1, last - 1)],
            codes[min(item + 2, last - 1)],
            codes[min(item + 3, last - 1)],
        )
        alive = np.uint64(0)
        for index in range(len(hits)):
            held = (
                _holds(bits, a, index)
                & _holds(bits, b, index)
                & _holds(bits, c, index)
                & _holds(bits, d, index)
            )
            hits[index] &= held
            alive |= hits[index]
        if not alive:
            break


@inline
def merge_hits(hits: Array, covered: Array) -> bool:
    """Add the hits to the covered trials, and say whether that is all of them."""
    missing = np.uint64(0)
    for index in range(len(hits)):
        covered[index] |= hits[index]
        missing |= ~covered[index]
    return not missing


@kernel
def _cover(starts: Array, codes: Array, bits: Array, hits: Array, covered: Array) -> None:
    for cube in range(len(starts) - 1):
        match_cube(codes, starts[cube], starts[cube + 1], bits, hits)
        if merge_hits(hits, covered):
            break


@kernel
def _count(starts: Array, codes: Array, bits: Array, carry: Array, planes: Array, counts: Array) -> None:
    # planes[k] holds binary digit k of every trial's count.
    used = 0
    for cube in range(len(starts) - 1):
        match_cube(codes, starts[cube], starts[cube + 1], bits, carry)
        for digit in range(len(planes)):
            more = np.uint64(0)
            for index in range(len(carry)):
                before = planes[digit, index]
                planes[digit, index] = before ^ carry[index]
                carry[index] &= before
                more |= carry[index]
            used = max(used, digit + 1)
            if not more:
                break
    for index in range(len(carry)):
        for digit in range(used):
            plane = np.int64(planes[digit, index])
            for bit in range(64):
                counts[index, bit] += ((plane >> bit) & 1) << digit
