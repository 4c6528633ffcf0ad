"""Colourings and Potts models, as a circuit that does not tell interchangeable colours apart.

Vertices are coloured in turn. The frontier is those coloured vertices that still have an uncoloured
neighbour, and a node is a partition of it into colour classes. The next vertex joins a class, or takes any
one of the colours that the frontier lacks. A colour that a pin or a field singles out keeps its name.
With q colours that makes up to q! times fewer nodes than states, and clashing ones are never made.

It is exact, and takes time linear in the vertices and exponential in the frontier's width.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.exact.circuit import Circuit
from tallyscope.engine.instances.connectivity import sweep_order

ARC_WORK = 1e-7  # nominal seconds
_BYTES_AN_ARC = 80
WIDEST = 40
_MOST_STARTS = 32

Neighbours = list[dict[int, tuple[float, float]]]  # an edge's log weight if its ends agree, and if not


class Sweep(NamedTuple):
    """frontiers[t] is the frontier before order[t] is coloured, oldest first. The last one is empty."""

    order: list[int]
    frontiers: list[list[int]]

    def likely_arcs(self, neighbours: Neighbours, named: int, alike: int) -> float:
        """With so many colours that keep their names, and that do not. Clashes are taken as independent."""
        ways, partitions = np.eye(1, alike + 1)[0], []  # by the number of unnamed classes
        for _ in range(max(map(len, self.frontiers)) + 2):
            partitions.append(float(ways.sum()))
            ways = ways * (named + np.arange(alike + 1)) + np.append(0, ways[:-1])
        total = 0.0
        for vertex, frontier in zip(self.order, self.frontiers, strict=False):
            live = {vertex, *frontier}
            clashes = sum(neighbours[v][u][0] == -math.inf for v in live for u in live & neighbours[v].keys())
            total += 1 + partitions[len(live)] * (1 - 1 / (named + alike)) ** (clashes / 2)
        return total


def sweeps(neighbours: Neighbours) -> Iterator[Sweep]:
    """Those with a narrow frontier: one that suits lattices, then greedy ones from the busiest vertices."""
    by_degree = sorted(range(len(neighbours)), key=lambda vertex: -len(neighbours[vertex]))
    lattice = sweep_order(Rows.of([list(each) for each in neighbours])).tolist()
    starts = by_degree[: min(_MOST_STARTS, 2000 // len(neighbours))]
    found = (_sweep(neighbours, [start, *lattice], greedy=True) for start in starts)
    return filter(None, [_sweep(neighbours, lattice, greedy=False), *found])


def _sweep(neighbours: Neighbours, preferred: list[int], greedy: bool) -> Sweep | None:
    """Greedily, the next vertex is the one that widens the frontier least, and then has most edges to it."""
    open_edges, sweep, done = list(map(len, neighbours)), Sweep([], [[]]), set[int]()
    unused = (vertex for vertex in preferred if vertex not in done)

    def cost(vertex: int) -> tuple[int, int, int]:
        behind = [other for other in neighbours[vertex] if other in done]
        closed = sum(open_edges[other] == 1 for other in behind)
        return bool(open_edges[vertex]) - closed, -len(behind), vertex

    while len(done) < len(neighbours):
        frontier = sweep.frontiers[-1]
        near = {other for each in frontier for other in neighbours[each]} - done if greedy else None
        vertex = min(near, key=cost) if near else next(unused)
        done.add(vertex)
        for other in neighbours[vertex]:
            open_edges[other] -= 1
        sweep.order.append(vertex)
        sweep.frontiers.append([each for each in (*frontier, vertex) if open_edges[each]])
        if len(sweep.frontiers[-1]) > WIDEST:
            return None
    return sweep


def class_circuit(
    sweep: Sweep, neighbours: Neighbours, allowed: Array, named: int, budget: Budget
) -> Circuit:
    """A leaf is a vertex's choice, and `allowed` is their table.

    Its columns are the named colours; then joining each class, in order of first appearance on the
    frontier; then taking a new colour beside 0, 1, … classes.
    """
    classes = (allowed.shape[1] - named) // 2

    def radices(slots: int) -> Array:
        bases = named + np.minimum(np.arange(1, slots + 1), classes)
        if math.prod(bases.tolist()) >= 2**63:
            raise OutOfReach("its variables are too densely connected")
        return bases

    keys, layers, arcs = np.zeros(1, np.int64), [], 0
    for vertex, frontier, following in zip(sweep.order, sweep.frontiers, sweep.frontiers[1:], strict=False):
        width = named + min(classes, len(frontier) + 1)
        room = len(keys) * width
        require_memory(_BYTES_AN_ARC * arcs + 30 * room)
        edges = np.array([neighbours[vertex].get(other, (0.0, 0.0)) for other in frontier]).reshape(-1, 2)
        kept = np.array([[*frontier, vertex].index(other) for other in following], np.int64)
        layer = _Layer(
            np.zeros(len(keys), np.int32), np.empty(room, np.int32), np.empty(room, np.int64), np.empty(room)
        )
        bases, made = (radices(len(frontier)), radices(len(following))), 0
        for span in budget.spans(len(keys), ARC_WORK * width):
            before, made = made, _extend(keys, span, *bases, kept, edges, allowed[vertex], named, layer, made)
            budget.spend(1e-4 + ARC_WORK * (made - before))
        keys, targets = np.unique(layer.targets[:made], return_inverse=True)
        choices = vertex * allowed.shape[1] + layer.choices[:made]
        layers.append(_Layer(layer.degrees, choices, targets.astype(np.int32), layer.logs[:made].copy()))
        arcs += made
    return _joined(layers[::-1], allowed.size)


class _Layer(NamedTuple):
    degrees: Array  # by node; the others are by arc
    choices: Array
    targets: Array
    logs: Array


def _joined(layers: list[_Layer], leaves: int) -> Circuit:
    """Last layer first, after one node that stands for nothing left to colour."""
    degrees, choices, _, logs = (np.concatenate(parts) for parts in zip(*layers, strict=True))
    firsts = (leaves + offsets([1, *(len(layer.degrees) for layer in layers)])).tolist()
    targets = np.concatenate([first + layer.targets for first, layer in zip(firsts, layers, strict=False)])
    item_starts = np.append(0, 2 * np.arange(len(logs) + 1)).astype(np.int32)
    items = np.column_stack([choices, targets]).astype(np.int32).ravel()
    return Circuit(
        offsets(np.append(1, degrees)).astype(np.int32), item_starts, items, np.append(0.0, logs), 1
    )


@kernel
def _extend(
    keys: Array,
    span: tuple[int, int],
    radices: Array,
    next_radices: Array,
    kept: Array,
    edges: Array,
    allowed: Array,
    named: int,
    layer: _Layer,
    arcs: int,
) -> int:
    """Add the arcs of some nodes, and return how many there are. A key's digits are its slots' classes."""
    classes, slots = (len(allowed) - named) // 2, len(radices)
    digits, renamed = np.empty(slots + 1, np.int64), np.empty(named + classes, np.int64)
    for node in range(span[0], span[1]):
        key, fresh = keys[node], named
        for slot in range(slots - 1, -1, -1):
            key, digits[slot] = divmod(key, radices[slot])
            fresh = max(fresh, digits[slot] + 1)
        for digit in range(min(fresh + 1, named + classes)):
            choice, log = digit + classes * (digit == fresh), 0.0
            for slot in range(slots):
                log += edges[slot, 0] if digits[slot] == digit else edges[slot, 1]
            if log == -np.inf or not allowed[choice]:
                continue
            digits[slots], key, used = digit, 0, named
            for old in range(len(renamed)):
                renamed[old] = old if old < named else -1
            for slot in range(len(kept)):
                old = digits[kept[slot]]
                if renamed[old] < 0:
                    renamed[old], used = used, used + 1
                key = key * next_radices[slot] + renamed[old]
            layer.choices[arcs], layer.targets[arcs], layer.logs[arcs] = choice, key, log
            layer.degrees[node] += 1
            arcs += 1
    return arcs
