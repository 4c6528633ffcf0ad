"""Edmonds' blossom search: a perfect matching of any graph, and the edges that perfect matchings use.

Both are exact. Each takes at most one search from every vertex, and a search is nearly linear in the
edges.
"""

from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.instances.connectivity import root_of

_UNSEEN, _OUTER, _INNER = range(3)
_STEPS_A_CALL = 2_000_000


def perfect_matching(neighbours: Rows, budget: Budget) -> Array | None:
    """Each vertex's partner, or None if some vertex must stay single."""
    mates = np.full(neighbours.size, -1, np.int64)
    return mates if _search_all(neighbours, mates, np.zeros(0, np.bool_), budget) else None


def edges_in_perfect_matchings(neighbours: Rows, budget: Budget) -> Array | None:
    """A flag beside each of neighbours.items, or None if there is no perfect matching."""
    mates, used = perfect_matching(neighbours, budget), np.zeros(len(neighbours.items), np.bool_)
    return used if mates is not None and _search_all(neighbours, mates, used, budget) else None


def _search_all(neighbours: Rows, mates: Array, used: Array, budget: Budget) -> bool:
    done = 0
    while 0 <= done < len(mates):
        budget.spend(1e-2 if done else 1e-4)
        scratch = np.zeros((5, len(mates)), np.int64)
        scratch[0] = np.arange(len(mates))
        bases, labels, parents, stamps, queue = scratch
        done = _search(*neighbours, done, mates, used, bases, labels, parents, stamps, queue)
    return done >= 0


@kernel
def _search(
    starts: Array,
    others: Array,
    first: int,
    mates: Array,
    used: Array,
    bases: Array,
    labels: Array,
    parents: Array,
    stamps: Array,
    queue: Array,
) -> int:
    """Grow a tree for each vertex from `first` on. Returns the next vertex, or −1 if one stays single.

    With `used` empty, each single vertex is matched. Otherwise each vertex is taken away in turn: it
    could have been matched with exactly those that the tree from its partner reaches as outer vertices.
    """
    steps = 0
    for turn in range(first, len(mates)):
        if steps > _STEPS_A_CALL:
            return turn
        root, wanted = turn, starts[turn]
        if len(used):
            root = mates[turn]
            mates[root], labels[turn] = -1, _INNER
        elif mates[turn] >= 0:
            continue
        queue[0], labels[root], done, size, single = root, _OUTER, 0, 1, -1
        while done < size and single < 0:
            while len(used) and wanted < starts[turn + 1] and labels[others[wanted]] == _OUTER:
                wanted += 1
            if len(used) and wanted == starts[turn + 1]:
                break
            vertex = queue[done]
            done += 1
            for slot in range(starts[vertex], starts[vertex + 1]):
                other: Any = np.int64(others[slot])
                steps += 1
                if labels[other] == _UNSEEN:
                    parents[other] = vertex
                    if mates[other] < 0:
                        single = other
                        break
                    labels[other], labels[mates[other]], queue[size] = _INNER, _OUTER, mates[other]
                    size += 1
                elif labels[other] == _OUTER and root_of(bases, vertex) != root_of(bases, other):
                    top, rival = root_of(bases, vertex), root_of(bases, other)
                    while stamps[top] != steps:
                        stamps[top] = steps
                        top = root_of(bases, parents[mates[top]]) if mates[top] >= 0 else -1
                        if rival >= 0:
                            top, rival = rival, top
                    for side in range(2):
                        here, before = (other, vertex) if side else (vertex, other)
                        while root_of(bases, here) != top:
                            parents[here], before = before, mates[here]
                            if labels[before] == _INNER:
                                labels[before], queue[size] = _OUTER, before
                                size += 1
                            if bases[here] == here:
                                bases[here] = top
                            if bases[before] == before:
                                bases[before] = top
                            here = parents[before]
        if len(used):
            for slot in range(starts[turn], starts[turn + 1]):
                used[slot] = labels[others[slot]] == _OUTER
            mates[root] = turn
        elif single < 0:
            return -1
        for index in range(size):
            vertex = queue[index]
            labels[vertex], bases[vertex] = _UNSEEN, vertex
            if mates[vertex] >= 0:
                labels[mates[vertex]] = _UNSEEN
        while single >= 0:
            vertex = parents[single]
            mates[single], freed = vertex, mates[vertex]
            mates[vertex], single = single, freed
    return len(mates)
