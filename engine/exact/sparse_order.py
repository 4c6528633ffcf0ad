"""An order in which to eliminate a sparse matrix so that it stays sparse."""

import heapq
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.base.arrays import Array, Rows
from tallyscope.engine.base.budget import Budget, require_memory


@dataclass(frozen=True, eq=False)
class SparseOrder:
    """Index i goes at turn turns[i]. Row t of `later` holds the turns still tied to turn t, ascending."""

    turns: Array
    later: Rows

    @property
    def operations(self) -> float:
        """The multiplications that one elimination takes."""
        return float(np.square(self.later.lengths + 1.0).sum())


def least_degree_order(size: int, rows: Array, columns: Array, budget: Budget) -> SparseOrder:
    """Always eliminate an index with the fewest neighbours, taking the pattern as symmetric."""
    budget.spend(2e-6 * size + 3e-7 * len(rows))
    both = Rows.grouping(np.concatenate([rows, columns]), np.concatenate([columns, rows]), size)
    graph = [set(others) - {index} for index, others in enumerate(both.lists())]
    heap = sorted((len(others), index) for index, others in enumerate(graph))
    separators: dict[int, tuple[int, ...]] = {}
    entries = 0
    while heap:
        degree, index = heapq.heappop(heap)
        clique = graph[index]
        if index in separators or degree != len(clique):
            continue
        entries += degree
        require_memory(150 * (entries + degree**2))
        budget.spend(3e-6 + 3e-8 * degree**2)
        separators[index] = tuple(clique)
        gone = {index}
        # Neighbours with no ties outside the clique can go at once, since they add no entries.
        for other in sorted(clique):
            graph[other].remove(index)
            if graph[other] <= clique:
                gone.add(other)
        for other in sorted(gone - {index}):
            clique.remove(other)
            separators[other] = tuple(clique)
            entries += len(clique)
            graph[other] = set()
        for other in clique:
            graph[other] |= clique
            graph[other] -= gone
            graph[other].remove(other)
            heapq.heappush(heap, (len(graph[other]), other))
        graph[index] = set()
    turns = np.empty(size, np.int32)
    turns[list(separators)] = np.arange(size)
    tied = Rows.of(separators.values())
    keys = np.sort(tied.owners * size + turns[tied.items])
    return SparseOrder(turns, Rows(tied.starts, (keys % max(size, 1)).astype(np.int32)))
