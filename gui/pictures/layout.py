"""Where to draw the vertices of a graph that has no positions of its own."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.instances.connectivity import distances_from
from tallyscope.engine.instances.graph import Graph

_MOST_FOR_STRESS = 250
_PIVOTS = 40
_FORCE_WORK = 30_000_000  # pulls and pushes, in all
_FURTHEST = 1e100  # past which distances could overflow
_known: WeakKeyDictionary[Graph, Array] = WeakKeyDictionary()


def same_but_for_layout(first: object, second: object) -> bool:
    """Whether one instance is the other, perhaps with its vertices moved. No result depends on that."""
    if not (isinstance(first, Graph) and isinstance(second, Graph)):
        return first is second
    return all(value is vars(second)[name] for name, value in vars(first).items() if name != "positions")


def _has_own_positions(graph: Graph) -> bool:
    return graph.positions is not None and bool(np.abs(graph.positions).max(initial=0) < _FURTHEST)


def known_positions(graph: Graph) -> Array | None:
    """A graph's own positions, or those already worked out for it."""
    return graph.positions if _has_own_positions(graph) else _known.get(graph)


def positions_of(graph: Graph) -> Array:
    """The graph's own, or a layout that is worked out once. Call it off the GUI thread first."""
    if graph.positions is not None and _has_own_positions(graph):
        return graph.positions
    if graph not in _known:
        _known.setdefault(graph, automatic_layout(graph))  # another thread may have been quicker
    return _known[graph]


def positions_following(graph: Graph, earlier: Graph) -> Array | None:
    """Vertices stay where they were, and a few new ones go near their neighbours. None if many are new."""
    before = known_positions(earlier)
    if before is None or not len(before):
        return None
    places = {name: place for place, name in enumerate(earlier.vertices)}
    sources = np.array([places.get(name, -1) for name in graph.vertices], np.int64)
    placed = sources >= 0
    if (~placed).sum() > min(20, placed.sum() // 2):
        return None
    points, neighbours = before[sources].astype(np.float64), graph.neighbours()
    around = usual_spacing(before) * np.exp(2j * np.pi * np.arange(24) / 24)
    for vertex in np.flatnonzero(~placed).tolist():
        anchors = [other for other in neighbours.row(vertex).tolist() if placed[other]]
        spots = complex(*points[anchors or placed].mean(axis=0)) + np.outer([1, 1.5, 2.5], around).ravel()
        taken = points[placed] @ [1, 1j]
        room = [min(np.abs(taken - spot).min(), 0.95 * abs(around[0])) for spot in spots]
        best = spots[np.argmax(room)]
        points[vertex], placed[vertex] = (best.real, best.imag), True
    return points


def usual_spacing(positions: Array) -> float:
    """A short but typical distance from a vertex to its nearest neighbour on the page."""
    if len(positions) < 2:
        return 1.0
    points = positions @ [1, 1j]
    probes = points[:: max(1, len(points) // (64 if len(points) < 2000 else 16))]
    gaps = (np.abs(points - probe) for probe in probes)
    nearest = [gap[gap > 0].min() for gap in gaps if gap.any()]
    return float(np.quantile(nearest, 0.25)) if nearest else 1.0


def automatic_layout(graph: Graph) -> Array:
    """Edges about one unit long. A grid gets whole coordinates."""
    size, neighbours = len(graph.vertices), graph.neighbours()
    if size < 3:
        return np.column_stack([np.arange(size), np.zeros(size)])
    if (grid := _as_grid(graph, neighbours)) is not None:
        return grid
    pivots, rows, nearest = [0], [], np.full(size, np.inf)
    for _ in range(size if size <= _MOST_FOR_STRESS else _PIVOTS):
        rows.append(distances_from(neighbours, pivots[-1]))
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
    elif np.median(distances) < 1.2 * math.log2(size):
        points = _small_world(np.ascontiguousarray(points), neighbours)
    points -= points.mean(axis=0)
    return points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]


def _small_world(points: Array, neighbours: Rows) -> Array:
    """Where all distances are short they separate nothing, so use forces, and then fill a disc evenly."""
    size = len(points)
    points *= math.sqrt(size) / points.std()
    rounds = min(300, _FORCE_WORK // (8 * size + len(neighbours.items)))
    generator = np.random.default_rng(0)
    for heat in np.geomspace(0.3, 0.003, rounds) * math.sqrt(size):
        _pull_and_push(*neighbours, generator.integers(size, size=(size, 8)), heat, points)
    # A sunflower's seeds are evenly spaced, and halving both sets alike pairs near points with near seeds.
    seeds = np.sqrt((np.arange(size) + 0.5) / np.pi) * np.exp(
        1j * np.pi * (3 - math.sqrt(5)) * np.arange(size)
    )
    disc = np.column_stack([seeds.real, seeds.imag])
    points[_halving_order(points)] = disc[_halving_order(disc)]
    return points


def _halving_order(points: Array) -> Array:
    """Sorted into halves by x, each of those into halves by y, and so on."""
    order = places = np.arange(len(points))
    for depth in range(len(points).bit_length()):
        order = order[np.lexsort((points[order, depth % 2], (places << depth) // len(points)))]
    return order


def _as_grid(graph: Graph, neighbours: Rows) -> Array | None:
    """In a grid, the distances from two neighbouring corners give both coordinates."""
    corners = np.flatnonzero(neighbours.lengths == 2)
    if len(corners) != 4:
        return None
    first = distances_from(neighbours, corners[0])
    beside = corners[np.argsort(first[corners], kind="stable")[2]]
    second, width = distances_from(neighbours, beside), first[beside]
    points = np.column_stack([first - second + width, first + second - width]) / 2
    steps = np.abs(points[graph.ends[:, 0]] - points[graph.ends[:, 1]])
    return points if (steps.max(axis=1) == 1).all() and lattice_shape(points) else None


def lattice_shape(points: Array) -> tuple[int, int] | None:
    """(columns, rows), if the points are exactly the crossings of an evenly spaced rectangle."""
    xs, ys = np.unique(points[:, 0]), np.unique(points[:, 1])
    if (
        min(len(xs), len(ys)) < 2
        or len(xs) * len(ys) != len(points)
        or len(np.unique(points @ [1, 1j])) < len(points)
    ):
        return None
    gaps = np.concatenate([np.diff(xs), np.diff(ys)])
    return (len(xs), len(ys)) if np.allclose(gaps, gaps[0], rtol=0.01) else None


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


@kernel
def _pull_and_push(starts: Array, neighbours: Array, others: Array, heat: float, points: Array) -> None:
    """Edges pull, and a few random others push on behalf of all. No vertex moves further than `heat`."""
    size, pushers = others.shape
    for vertex in range(size):
        x = y = 0.0
        degree = starts[vertex + 1] - starts[vertex]
        for other in neighbours[starts[vertex] : starts[vertex + 1]]:
            x += (points[other, 0] - points[vertex, 0]) / degree
            y += (points[other, 1] - points[vertex, 1]) / degree
        for other in others[vertex]:
            dx, dy = points[vertex, 0] - points[other, 0], points[vertex, 1] - points[other, 1]
            push = 0.6 * size / pushers / (dx * dx + dy * dy + 0.01 * size)
            x += push * dx
            y += push * dy
        share = min(1.0, heat / (np.sqrt(x * x + y * y) + 1e-9))
        points[vertex, 0] += share * x
        points[vertex, 1] += share * y
