"""Exact samples of a DPP: choose some eigenvectors, then as many items, one at a time.

An item's odds are the squared length of its part orthogonal to the items before it. Given the
eigenvectors, a set of k items costs about k³ operations.
"""

import math
from itertools import count

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.randomness import Stream, below, pick, start, uniform

_OPERATIONS_A_CALL = 20_000_000


class Projections:
    """Items are proposed as if each were the first, and accepted by the share of their length that is left.

    A set of k items so costs about k³ operations, however many items there are.
    """

    def __init__(self, vectors: Array, takes: Array, wanted: int, items: Array, inside: list[int], size: int):
        self._inside, self._size, self._rank = inside, size, vectors.shape[1]
        sums = np.ascontiguousarray(np.cumsum(vectors.T**2, axis=1))
        self._tables = np.ascontiguousarray(vectors), sums, np.ascontiguousarray(takes), wanted, items

    def draw(self, stream: Stream, size: int, budget: Budget, traced: int = -1) -> tuple[Array, list[int]]:
        """Sets as items × samples, and the items of one of them in the order of their choice."""
        values, progress, trace = (
            np.zeros((self._size, size), np.int8),
            np.zeros(3, np.int64),
            np.full(self._rank, -1),
        )
        scratch = np.empty(self._rank + 1, np.uint32), np.empty(self._rank**2)
        for call in count():
            budget.check()
            _draw_sets(stream.child(call).key(), *self._tables, progress, *scratch, values, traced, trace)
            if progress[0] == size:
                break
        values[self._inside] = 1
        return values, trace[trace >= 0].tolist()


@inline
def _drop_axis(axes: Array, size: int, left: int, along: Array, length: float, sums: Array) -> None:
    """Reflect the first `left` axes so that the last one lies along the given combination of them."""
    along[left - 1] += math.copysign(length, along[left - 1])
    scale = 1 / (length * abs(along[left - 1]))
    for index in range(size):
        sums[index] = 0.0
    for axis in range(left):
        row, weight = axes[axis * size :], along[axis]
        for index in range(size):
            sums[index] += weight * row[index]
    for axis in range(left - 1):
        row, weight = axes[axis * size :], along[axis] * scale
        for index in range(size):
            row[index] -= weight * sums[index]


@inline
def _dot(one: Array, other: Array, size: int) -> float:
    a = b = c = d = 0.0  # four sums, so that no addition waits for the last
    for quarter in range(size >> 2):
        index = 4 * quarter
        a, b = a + one[index] * other[index], b + one[index + 1] * other[index + 1]
        c, d = c + one[index + 2] * other[index + 2], d + one[index + 3] * other[index + 3]
    for index in range(np.uint64(size & ~3), np.uint64(size)):
        a += one[index] * other[index]
    return (a + b) + (c + d)


@kernel
def _draw_sets(
    key: Array,
    vectors: Array,
    sums: Array,
    takes: Array,
    wanted: int,
    items: Array,
    progress: Array,
    taken: Array,
    axes: Array,
    values: Array,
    traced: int,
    trace: Array,
) -> None:
    """`axes` spans what is square to the items so far, among the eigenvectors that were taken."""
    rng, operations, rank = start(key), 0, len(takes)
    sample, size, left = progress[0], progress[1], progress[2]
    vector, along = np.empty(rank), np.empty(rank)
    while sample < values.shape[1] and operations < _OPERATIONS_A_CALL:
        if not left:
            size = 0
            for index in range(rank - 1, -1, -1):
                rng, chance = uniform(rng)
                taken[size] = index
                size += chance < takes[index, max(wanted - size, 0)]
            for index in range(size * size):
                axes[index] = 0.0
            for index in range(size):
                axes[index * (size + 1)] = 1.0
            left, operations = size, operations + 4 * rank + 4
        while left and operations < _OPERATIONS_A_CALL:
            rng, index = below(rng, size)
            rng, chance = uniform(rng)
            item = pick(sums[taken[index]], chance * sums[taken[index], -1])
            operations += size * (left + 4)
            if values[items[item], sample]:
                continue
            for index in range(size):
                vector[index] = vectors[item, taken[index]]
            for axis in range(left):
                along[axis] = _dot(axes[axis * size :], vector, size)
            rng, chance = uniform(rng)
            square = _dot(along, along, left)
            if chance * _dot(vector, vector, size) < square:
                values[items[item], sample] = 1
                if sample == traced:
                    trace[size - left] = items[item]
                _drop_axis(axes, size, left, along, math.sqrt(square), vector)
                left -= 1
        sample += not left
    progress[0], progress[1], progress[2] = sample, size, left
