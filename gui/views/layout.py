"""Where to draw the vertices of a graph that has no positions of its own."""

from weakref import WeakKeyDictionary

import numpy as np

from tallyscope.engine.base.arrays import Array, Rows
from tallyscope.engine.base.kernels import kernel
from tallyscope.engine.problems.graph import Graph

_MOST_FOR_STRESS = 250
_PIVOTS = 40
_known: WeakKeyDictionary[Graph, Array] = WeakKeyDictionary()


def positions_of(graph: Graph) -> Array:
    """The graph's own, or a layout that is worked out once. Call it off the GUI thread first."""
    if graph.positions is not None:
        return graph.positions
    if graph not in _known:
        _known[graph] = automatic_layout(graph)
    return _known[graph]


def automatic_layout(graph: Graph) -> Array:
    """Edges about one unit long. A grid gets whole coordinates."""
    size, neighbours = len(graph.vertices), graph.neighbours()
    if size < 3:
        return np.column_stack([np.arange(size), np.zeros(size)])
    if (grid := _as_grid(graph, neighbours)) is not None:
        return grid
    pivots, rows, nearest = [0], [], np.full(size, np.inf)
    for _ in range(size if size <= _MOST_FOR_STRESS else _PIVOTS):
        rows.append(_distances(neighbours, pivots[-1]))
        nearest = np.minimum(nearest, np.where(rows[-1] < 0, size, rows[-1]))
        pivots.append(int(nearest.argmax()))
    distances = np.array(rows, np.float64)
    distances[distances < 0] = distances.max() + 1  # other components lie just beyond
    squares = distances**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    points = centred.T @ np.linalg.eigh(centred @ centred.T)[1][:, :-3:-1]
    points *= distances.mean() / (2 * points.std() + 1e-12)
    points += np.random.default_rng(0).normal(0, 0.05 if size <= _MOST_FOR_STRESS else 0.1, points.shape)
    if size <= _MOST_FOR_STRESS:
        _relax(points, distances[np.argsort(pivots[:-1])])
    points -= points.mean(axis=0)
    return points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]


def _as_grid(graph: Graph, neighbours: Rows) -> Array | None:
    """In a grid, the distances from two neighbouring corners give both coordinates."""
    corners = np.flatnonzero(neighbours.lengths == 2)
    if len(corners) != 4:
        return None
    first = _distances(neighbours, corners[0])
    beside = corners[np.argsort(first[corners], kind="stable")[2]]
    second, width = _distances(neighbours, beside), first[beside]
    points = np.column_stack([first - second + width, first + second - width]) / 2
    steps = np.abs(points[graph.ends[:, 0]] - points[graph.ends[:, 1]])
    return points if (steps.max(axis=1) == 1).all() and lattice_shape(points) else None


def lattice_shape(points: Array) -> tuple[int, int] | None:
    """(columns, rows), if the points are exactly the crossings of an evenly spaced rectangle."""
    xs, ys = np.unique(points[:, 0]), np.unique(points[:, 1])
    if (
        min(len(xs), len(ys)) < 2
        or len(xs) * len(ys) != len(points)
        or len(np.unique(points, axis=0)) < len(points)
    ):
        return None
    gaps = np.concatenate([np.diff(xs), np.diff(ys)])
    return (len(xs), len(ys)) if np.allclose(gaps, gaps[0], rtol=0.01) else None


def _distances(neighbours: Rows, source: int) -> Array:
    distances = np.full(neighbours.size, -1, np.int64)
    _spread(*neighbours, int(source), np.empty(neighbours.size, np.int64), distances)
    return distances


@kernel
def _spread(starts: Array, neighbours: Array, source: int, queue: Array, distances: Array) -> None:
    queue[0], distances[source], done, size = source, 0, 0, 1
    while done < size:
        vertex = queue[done]
        done += 1
        for other in neighbours[starts[vertex] : starts[vertex + 1]]:
            if distances[other] < 0:
                distances[other], queue[size] = distances[vertex] + 1, other
                size += 1


@kernel
def _relax(points: Array, distances: Array) -> None:
    """Stress majorisation: each vertex moves to where the others' distances would put it."""
    for _ in range(300):
        for vertex in range(len(points)):
            x = y = total = 0.0
            for other in range(len(points)):
                if other != vertex:
                    dx, dy = points[vertex, 0] - points[other, 0], points[vertex, 1] - points[other, 1]
                    stretch = distances[vertex, other] / (np.sqrt(dx * dx + dy * dy) + 1e-9)
                    weight = 1.0 / distances[vertex, other] ** 2
                    x += weight * (points[other, 0] + stretch * dx)
                    y += weight * (points[other, 1] + stretch * dy)
                    total += weight
            points[vertex, 0], points[vertex, 1] = x / total, y / total
