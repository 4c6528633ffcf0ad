"""An order in which to eliminate a sparse matrix so that it stays sparse."""

import heapq
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.base.arrays import Array, Rows, offsets
from tallyscope.engine.base.budget import Budget, require_memory
from tallyscope.engine.base.kernels import kernel


@dataclass(frozen=True, eq=False)
class SparseOrder:
    """Index i goes at turn turns[i]. Row t of `later` holds the turns still tied to turn t, ascending.

    Row t of `earlier` holds the places in `later` at which t appears.
    """

    turns: Array
    later: Rows
    earlier: Rows

    @classmethod
    def of(cls, turns: Array, rows: Array, columns: Array) -> "SparseOrder":
        """What eliminating in this order fills in, taking the pattern as symmetric."""
        size, ends = len(turns), (turns[rows], turns[columns])
        below = Rows.grouping(np.maximum(*ends), np.minimum(*ends), size)
        lengths, starts, nothing = (
            np.zeros(size, np.int64),
            np.zeros(size + 1, np.int64),
            np.empty(0, np.int32),
        )
        _fill_in(*below, lengths, starts, nothing, nothing)
        require_memory(80 * int(starts[-1]))
        later = Rows(offsets(lengths), np.empty(starts[-1], np.int32))
        earlier = Rows(starts, np.empty_like(later.items))
        _fill_in(*below, later.starts[:-1].copy(), starts, later.items, earlier.items)
        return cls(turns, later, earlier)

    @property
    def operations(self) -> float:
        """The multiplications that one elimination takes."""
        return float(np.square(self.later.lengths + 1.0).sum())


def least_degree_turns(size: int, rows: Array, columns: Array, budget: Budget) -> Array:
    """Each index's turn, if one with the fewest neighbours always goes next."""
    budget.spend(2e-6 * size + 3e-7 * len(rows))
    both = Rows.grouping(np.concatenate([rows, columns]), np.concatenate([columns, rows]), size)
    graph = [set(others) - {index} for index, others in enumerate(both.lists())]
    heap = sorted((len(others), index) for index, others in enumerate(graph))
    order: dict[int, None] = {}
    entries = len(both.items)
    while heap:
        degree, index = heapq.heappop(heap)
        clique = graph[index]
        if index in order or degree != len(clique):
            continue
        budget.spend(3e-6 + 2e-8 * degree**2)
        require_memory(60 * (entries + degree**2))
        entries -= degree + sum(len(graph[other]) for other in clique)
        for other in clique:
            graph[other].remove(index)
        # Neighbours with no ties outside the clique can go at once, since they add no entries.
        gone = {other for other in clique if graph[other] <= clique}
        clique -= gone
        for other in (index, *sorted(gone)):
            order[other], graph[other] = None, set()
        for other in clique:
            graph[other] |= clique
            graph[other] -= gone
            graph[other].remove(other)
            entries += len(graph[other])
            heapq.heappush(heap, (len(graph[other]), other))
    return np.argsort(list(order)).astype(np.int32)


@kernel
def _fill_in(
    below_starts: Array, below: Array, cursors: Array, starts: Array, later: Array, earlier: Array
) -> None:
    """Climb the elimination tree from each turn's neighbours. With empty outputs, it only counts."""
    parents, marks, found = np.full(len(cursors), -1), np.full(len(cursors), -1), 0
    for turn in range(len(cursors)):
        marks[turn] = turn
        for place in range(below_starts[turn], below_starts[turn + 1]):
            other = np.int64(below[place])
            while marks[other] != turn:
                marks[other] = turn
                if len(later):
                    later[cursors[other]], earlier[found] = turn, cursors[other]
                cursors[other] += 1
                found += 1
                if parents[other] < 0:
                    parents[other] = turn
                other = parents[other]
        starts[turn + 1] = found
