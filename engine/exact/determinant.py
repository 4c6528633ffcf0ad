"""The determinant of any sparse square matrix: every digit for integers, or its logarithm.

The digits come from sparse LU factorisations modulo primes, joined by the Chinese remainder theorem, so
they are exact. Each prime gives 31 bits and costs one factorisation: at most the order cubed, and far
less with little fill-in. The logarithm is one factorisation in floating point, by SuperLU.
"""

import heapq
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.exact.modular import from_remainders, reduced
from tallyscope.engine.exact.sparse_order import SparseOrder, least_degree_turns

_LANES = 32  # primes that share one pass, and so one choice of pivots
_UPDATES_A_CALL = 1_000_000


class Determinant:
    """Of the matrix whose entry at (rows[i], columns[i]) is values[i]. Repeated places add up."""

    def __init__(self, size: int, rows: Array, columns: Array, values: Array, budget: Budget):
        self._size, self._sign = size, 1
        places, slots = np.unique(np.asarray(columns, np.int64) * size + rows, return_inverse=True)
        values = np.asarray(values)
        summed = np.zeros(len(places), np.result_type(values, np.int64))
        np.add.at(summed, slots, values)
        columns, rows = np.divmod(places[summed != 0], max(size, 1))
        self._values = summed[summed != 0]
        if np.count_nonzero(rows == columns) < size:
            rows, self._sign = _onto_diagonal(size, rows, columns)
        self._order = SparseOrder.of(least_degree_turns(size, rows, columns, budget), rows, columns)
        self._rows, self._columns = self._order.turns[rows], self._order.turns[columns]
        self._by_column = Rows.grouping(self._columns, np.arange(len(rows)), size)

    def log(self, budget: Budget) -> float:
        """log |det| in floating point. Rounding can hide a zero, and costs digits if it is nearly one."""
        from scipy.sparse import csc_array
        from scipy.sparse.linalg import splu

        if not self._sign or not self._size:
            return 0.0 if self._sign else -math.inf
        budget.spend(1e-9 * self._order.operations)
        matrix = csc_array((self._values.astype(float), (self._rows, self._columns)), (self._size,) * 2)
        try:
            return float(np.log(np.abs(splu(matrix).U.diagonal())).sum())
        except RuntimeError:  # exactly singular
            return -math.inf

    def work(self, log_bound: float | None = None) -> float:
        """The nominal seconds that `exact` takes."""
        return work_for_digits(self._order, self._hadamard() if log_bound is None else log_bound)

    def exact(self, budget: Budget, log_bound: float | None = None) -> int:
        """For integer values. A known bound on log |det| saves time; the default is Hadamard's."""
        if not self._sign:
            return 0
        log_bound = max(0.0, self._hadamard() if log_bound is None else log_bound)
        budget.spend(self.work(log_bound))
        bits = math.ceil(log_bound / math.log(2)) + 1  # adding 2^bits makes the answer positive

        def remainders(primes: list[int]) -> Iterator[int | None]:
            for prime, found in zip(primes, self._remainders(primes, budget), strict=True):
                yield None if found is None else (found + pow(2, bits, prime)) % prime

        return from_remainders((bits + 1) * math.log(2), remainders, _LANES) - (1 << bits)

    def _hadamard(self) -> float:
        squares = np.bincount(self._columns, self._values.astype(float) ** 2, self._size)
        return float(np.log(np.maximum(squares, 1)).sum() / 2)

    def _remainders(self, primes: list[int], budget: Budget) -> list[int | None]:
        """The determinant modulo each prime, or None where a pivot happened to be its multiple."""
        size, moduli = self._size, np.array(primes, np.uint64)
        entries = (self._values[self._by_column.items, None] % np.array(primes)).astype(np.uint64)
        matrix = (self._by_column.starts, self._rows[self._by_column.items], entries.ravel())
        pivots, turns = np.zeros(size, np.int64), np.full(size, -1)
        starts, products = np.zeros(size + 1, np.int64), np.ones(_LANES, np.uint64)
        scratch = np.zeros(size * _LANES, np.uint64), np.zeros(size, np.bool_), np.zeros(size, np.int64)
        rows, factors, done = np.zeros(0, np.int32), np.zeros(0, np.uint32), 0
        while 0 <= done < size:
            budget.check()
            if starts[done] + size > len(rows):
                room = max(2 * len(rows), len(self._order.later.items) + size)
                require_memory(8 * _LANES * room)
                rows, factors = np.resize(rows, room), np.resize(factors, room * _LANES)
            done = _eliminate(*matrix, moduli, done, pivots, turns, starts, rows, factors, products, *scratch)
        sign = 0 if done < 0 else self._sign * permutation_sign(pivots)
        return [sign * each if each else None for each in products.tolist()]


def work_for_digits(order: SparseOrder, log_bound: float) -> float:
    """About how many seconds every digit would take, by elimination modulo enough primes."""
    primes = log_bound / math.log(2**31) + _LANES
    each = 3e-10 * order.operations + 2e-8 * len(order.later.items) + 2e-7 * len(order.turns)
    return primes * (each + 1e-4 + 2e-8 * primes)


def _onto_diagonal(size: int, rows: Array, columns: Array) -> tuple[Array, int]:
    """Rows renumbered to fill the diagonal, and the sign of doing so, which is 0 if nothing can."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    pattern = csr_array((np.ones(len(rows)), (rows.astype(np.int32), columns.astype(np.int32))), (size, size))
    partners = maximum_bipartite_matching(pattern, perm_type="column")
    return (rows, 0) if (partners < 0).any() else (partners[rows], permutation_sign(partners))


def permutation_sign(permutation: Array) -> int:
    """1 for an even permutation, and −1 for an odd one."""
    images, sign = permutation.tolist(), 1
    for place in range(len(images)):
        while (image := images[place]) != place:
            images[place], images[image], sign = images[image], image, -sign
    return sign


@inline
def _inverse(value: Any, prime: Any) -> int:
    """Euclid's algorithm. Zero gives zero."""
    larger, smaller, before, after = np.uint32(prime), np.uint32(value), 0, 1
    while smaller:
        times = np.uint32(larger // smaller)
        larger, smaller = smaller, np.uint32(larger - times * smaller)
        before, after = after, before - np.int64(times) * after  # type: ignore[assignment]
    return before + prime if before < 0 else before


@kernel
def _eliminate(
    given_starts: Array,
    given_rows: Array,
    given: Array,
    primes: Array,
    first: int,
    pivots: Array,
    turns: Array,
    starts: Array,
    rows: Array,
    factors: Array,
    products: Array,
    column: Array,
    seen: Array,
    free: Array,
) -> int:
    """Carry on an LU factorisation from a column. Returns the next one, or −1 if the matrix is singular.

    Only L is kept. Sums stay below 2^63 by losing a multiple of their prime, and are reduced on use.
    """
    size, updates, lanes = len(pivots), 0, np.uint64(len(primes))
    multiples, scale = primes << np.uint64(32), np.zeros(len(primes), np.uint32)
    reciprocals = 1.0 / primes
    for turn in range(first, size):
        if updates > _UPDATES_A_CALL or starts[turn] + size > len(rows):
            return turn
        waiting, loose = [size], 0
        reach = given_rows[given_starts[turn] : given_starts[turn + 1]]
        for index, row in enumerate(reach):
            for lane in range(_LANES):
                column[row * _LANES + lane] = given[(given_starts[turn] + index) * _LANES + lane]
        while True:
            for row in reach:
                if not seen[row]:
                    seen[row] = True
                    if turns[row] >= 0:
                        heapq.heappush(waiting, turns[row])
                    else:
                        free[loose] = row
                        loose += 1
            earlier = heapq.heappop(waiting)
            if earlier == size:
                break
            row = pivots[earlier]
            seen[row] = False
            for lane in range(_LANES):
                scale[lane] = primes[lane] - reduced(
                    column[row * _LANES + lane], primes[lane], reciprocals[lane]
                )
                column[row * _LANES + lane] = 0
            reach = rows[starts[earlier] : starts[earlier + 1]]
            updates += len(reach) + 8
            for index in range(starts[earlier], starts[earlier + 1]):
                target, source = np.uint64(rows[index]) * lanes, np.uint64(index) * lanes
                for step in range(lanes):  # a length unknown to the compiler is vectorised, not unrolled
                    total = column[target + step] + np.uint64(factors[source + step]) * np.uint64(scale[step])
                    column[target + step] = min(total, total - multiples[step])
        pivot, filled = -1, 0
        for row in free[:loose]:
            alive = False
            for lane in range(_LANES):
                column[row * _LANES + lane] = reduced(
                    column[row * _LANES + lane], primes[lane], reciprocals[lane]
                )
                alive |= (column[row * _LANES + lane] != 0) & (products[lane] != 0)
            if alive and (pivot < 0 or row < pivot):
                pivot = row
        if pivot < 0:
            return -1
        pivots[turn], turns[pivot] = pivot, turn
        for lane in range(_LANES):
            products[lane] = products[lane] * column[pivot * _LANES + lane] % primes[lane]
            scale[lane] = _inverse(np.int64(column[pivot * _LANES + lane]), np.int64(primes[lane]))
        for row in free[:loose]:
            seen[row], at = False, starts[turn] + filled
            rows[at] = row
            for lane in range(_LANES):
                factors[at * _LANES + lane] = reduced(
                    column[row * _LANES + lane] * scale[lane], primes[lane], reciprocals[lane]
                )
                column[row * _LANES + lane] = 0
            filled += row != pivot
        starts[turn + 1] = starts[turn] + filled
    return size
