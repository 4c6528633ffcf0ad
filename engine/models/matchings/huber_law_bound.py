"""Exact permutations by rejection under Huber and Law's upper bound on the permanent.

For entries of at most 1, the bound is the product of h(r)/e over the row sums r. Giving the next column
to each row in turn splits it into parts that add up to no more than it, and what is left over rejects.
"""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.randomness import Stream, start, uniform


class BoundedMatrix:
    """An accepted trial has chance weight / exp(log_bound), given a matrix with no row of zeros."""

    def __init__(self, entries: Array):
        order, tops = len(entries), entries.max(axis=1)
        scaled = np.ascontiguousarray((entries / tops[:, None]).T)
        sums = np.vstack([np.cumsum(scaled[::-1], axis=0)[::-1], np.zeros(order)])
        # A row's sum over the columns still to come is the same in every trial, so h is tabulated.
        bounds = (
            np.where(sums < 1, 1 + (math.e - 1) * sums, sums + np.log(np.maximum(sums, 1)) / 2 + math.e - 1)
            / math.e
        )
        self._shrinking, self._odds = bounds[1:] / bounds[:-1], scaled / bounds[1:]
        self.log_bound = float(np.log(bounds[0]).sum() + np.log(tops).sum())
        self.trial_work = 3e-8 + 6e-10 * order**2

    def attempt(self, stream: Stream, trials: int) -> tuple[Array, Array]:
        """For each trial, the row that each column took, and how many columns were placed before it ended."""
        rows, placed = np.empty((trials, len(self._odds)), np.uint32), np.empty(trials, np.int64)
        _attempt(stream.key(), self._shrinking, self._odds, rows, placed)
        return rows, placed


@inline
def _place(shrinking: Array, odds: Array, rows: Array, column: int, target: float) -> bool:
    """Move the chosen row to rows[column], or say that the leftover was hit."""
    kept = 1.0
    for index in range(column, len(rows)):
        kept *= shrinking[rows[np.uint64(index)]]
    target /= kept
    for index in range(column, len(rows)):
        target -= odds[rows[np.uint64(index)]]
        if target < 0.0:
            rows[column], rows[index] = rows[index], rows[column]
            return True
    return False


@kernel
def _attempt(key: Array, shrinking: Array, odds: Array, rows: Array, placed: Array) -> None:
    rng = start(key)
    for trial in range(len(rows)):
        for row in range(len(odds)):
            rows[trial, row] = row
        column = 0
        while column < len(odds):
            rng, target = uniform(rng)
            if not _place(shrinking[column], odds[column], rows[trial], column, target):
                break
            column += 1
        placed[trial] = column
