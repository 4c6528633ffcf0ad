"""Distances and components of graphs."""

from collections.abc import Container, Iterable, Sequence

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.kernels import inline, kernel


def distances_from(neighbours: Rows, source: int) -> Array:
    """Each vertex's number of edges from the source, or −1 if no path joins them."""
    distances = np.full(neighbours.size, -1)
    _spread(*neighbours, int(source), np.empty(neighbours.size, np.int64), distances)
    return distances


def levels_from(
    neighbours: Sequence[Iterable[int]], source: int, within: Container[int] | None = None
) -> list[list[int]]:
    """The vertices at each distance from the source, in time that does not grow with those unreached."""
    levels, seen = [[source]], {source}
    while level := {
        other
        for vertex in levels[-1]
        for other in neighbours[vertex]
        if other not in seen and (within is None or other in within)
    }:
        seen |= level
        levels.append(sorted(level))
    return levels


def sweep_order(neighbours: Rows) -> Array:
    """Each component's vertices, breadth first towards a far corner, which suits lattices."""
    order = np.empty(neighbours.size, np.int64)
    _sweep(*neighbours, order, np.full((2, neighbours.size), -1))
    return order


def components(size: int, ends: Array) -> tuple[int, Array]:
    """How many there are, ignoring directions, and each vertex's. They go by their lowest vertices."""
    roots = np.arange(size)
    _join(np.array(ends, np.int64, order="C"), roots)
    firsts = roots == np.arange(size)
    return int(np.count_nonzero(firsts)), (np.cumsum(firsts) - 1)[roots]


def sources(size: int, arcs: Array) -> Array:
    """Numbers from 0 the strong components that no arc enters. Other vertices get −1."""
    from scipy.sparse import coo_array, csgraph

    matrix = coo_array((np.ones(len(arcs)), tuple(arcs.T)), (size, size))
    groups, labels = csgraph.connected_components(matrix, connection="strong")
    tails, heads = labels[arcs].T
    unentered = np.bincount(heads[tails != heads], minlength=groups) == 0
    return np.where(unentered, np.cumsum(unentered) - 1, -1)[labels]


@inline
def root_of(parents: Array, vertex: int) -> int:
    """In a union–find forest. It halves the path on the way."""
    while parents[vertex] != vertex:
        parents[vertex] = parents[parents[vertex]]
        vertex = parents[vertex]
    return vertex


@kernel
def _join(ends: Array, roots: Array) -> None:
    for edge in range(len(ends)):
        first, second = root_of(roots, ends[edge, 0]), root_of(roots, ends[edge, 1])
        roots[max(first, second)] = min(first, second)
    for vertex in range(len(roots)):
        roots[vertex] = roots[roots[vertex]]


@kernel
def _spread(starts: Array, items: Array, source: int, queue: Array, distances: Array) -> int:
    queue[0], distances[source] = source, 0
    done, size = 0, 1
    while done < size:
        vertex = queue[done]
        done += 1
        for place in range(starts[vertex], starts[vertex + 1]):
            if distances[items[place]] < 0:
                distances[items[place]], queue[size] = distances[vertex] + 1, items[place]
                size += 1
    return size


@kernel
def _sweep(starts: Array, items: Array, order: Array, distances: Array) -> None:
    done = 0
    for vertex in range(len(order)):
        if distances[0, vertex] < 0:
            queue = order[done:]
            size = _spread(starts, items, vertex, queue, distances[0])
            _spread(starts, items, queue[size - 1], queue, distances[1])
            for place in range(size // 2):
                queue[place], queue[size - 1 - place] = queue[size - 1 - place], queue[place]
            done += size
