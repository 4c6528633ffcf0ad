"""An order of a graph's edges that leaves few vertices half decided at any moment."""

from collections.abc import Iterator
from itertools import count, permutations

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.randomness import Stream, start, uniform
from tallyscope.engine.instances.connectivity import distances_from

_WORK_A_STATE = 2e-11  # of the bound below, which is far above the states that are reached
_MOST_WORK = 0.4


def narrow_order(ends: Array, neighbours: Rows, budget: Budget) -> Array:
    """The best of several orders. The dearer the best so far would be to follow, the more are tried.

    `neighbours` is connected and may omit the last vertex, whose edges then go with their other ends.
    """
    size = int(ends.max()) + 1
    degrees = np.bincount(ends.ravel(), minlength=size)
    work = 4e-5 + 2e-7 * len(ends)
    best, least = np.arange(len(ends)), np.inf
    for tried, vertices in enumerate(_vertex_orders(neighbours), 1):
        budget.spend(work)
        turns = np.full(size, size)
        turns[vertices] = np.arange(len(vertices))
        tails, heads = turns[ends].T
        order = np.argsort(np.minimum(tails, heads) * (size + 1) + np.maximum(tails, heads), kind="stable")
        states = _bound_states(ends[order], degrees, np.zeros(size, np.int64))
        if states < least:
            best, least = order, states
        if tried * work > min(least * _WORK_A_STATE, _MOST_WORK):
            break
    return best


def _vertex_orders(neighbours: Rows) -> Iterator[Array]:
    """As given; then sweeps from one far corner to another, which suit lattices; then greedy ones."""
    size = neighbours.size
    yield np.arange(size)
    corners, nearest = [], distances_from(neighbours, 0)
    for turn in range(4):
        corners.append(
            distances_from(neighbours, int((nearest * size - neighbours.lengths * size**2).argmax()))
        )
        nearest = np.minimum(nearest, corners[-1]) if turn else corners[-1]
    for here, there in permutations(corners, 2):
        yield np.lexsort((here, here - there))
    for turn in count():
        order = np.empty(size, np.int64)
        _grow(Stream(turn).key(), *neighbours, np.zeros((3, size), np.int64), order)
        yield order
        yield order[::-1]


@kernel
def _bound_states(ends: Array, degrees: Array, decided: Array) -> float:
    # A half-decided vertex is a path's end, facing left or right, or has no edge yet, or has both.
    total, states = 0.0, 1.0
    for edge in range(len(ends)):
        for side in range(2):
            vertex = ends[edge, side]
            done, left = decided[vertex], degrees[vertex] - decided[vertex]
            if done:
                states /= 2.0 + (done > 1) + (left > 1)
            if left > 1:
                states *= 2.0 + (done > 0) + (left > 2)
            decided[vertex] += 1
        total += states
    return total


@kernel
def _grow(key: Array, starts: Array, items: Array, scratch: Array, order: Array) -> None:
    # order[placed:reached] touches what is placed. Next is whichever of those brings in the fewest others.
    seen, inward, seen_around = scratch[0], scratch[1], scratch[2]
    rng, chance = uniform(start(key))
    order[0], reached = int(chance * len(order)), 1
    seen[order[0]], counted = 1, 0
    for placed in range(len(order)):
        for vertex in order[counted:reached]:
            for item in range(starts[vertex], starts[vertex + 1]):
                seen_around[items[item]] += 1
        counted = reached
        best, least = placed, np.inf
        for place in range(placed, min(reached, placed + 64)):
            vertex = order[place]
            rng, cost = uniform(rng)
            cost += starts[vertex + 1] - starts[vertex] - seen_around[vertex] - 0.5 * inward[vertex]
            if cost < least:
                best, least = place, cost
        order[placed], order[best] = order[best], order[placed]
        for item in range(starts[order[placed]], starts[order[placed] + 1]):
            other = items[item]
            inward[other] += 1
            if not seen[other]:
                seen[other], order[reached] = 1, other
                reached += 1
