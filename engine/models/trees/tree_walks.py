"""Exact spanning trees from random walks along the links."""

from itertools import count

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.randomness import Rng, Stream, below, pick, start, uniform
from tallyscope.engine.models.trees.star_mesh import StarMesh
from tallyscope.engine.models.trees.tree_links import Links

_STEPS_A_CALL = 1 << 21
_LONGEST_TRACE = 1 << 20
# What a kernel keeps between calls.
_SAMPLE, _NODE, _FIRST, _STEPS = range(4)


class Walks:
    """Wilson's loop-erased walks or, if `covering`, the one walk of Aldous and Broder."""

    def __init__(self, links: Links, edges: int, budget: Budget, covering: bool = False):
        self.links, self._edge_count, self._kernel = links, edges, _cover if covering else _erase_loops
        self._budget = budget
        real, roots = links.edges >= 0, np.zeros(links.root + 1)
        if links.root_is_free:
            roots[links.children[~real]] = StarMesh(links, budget).chances[~real].clip(0)
        else:
            roots[-1] = 1
        children, parents, weights, used = (
            part[real] for part in (links.children, links.parents.items, links.weights, links.edges)
        )
        if covering:  # the walk leaves the root too
            back = parents == links.root
            children, parents = np.append(children, parents[back]), np.append(parents, children[back])
            weights, used = np.append(weights, weights[back]), np.append(used, used[back])
        self.children, self.parents, self.edges = (x.astype(np.uint32) for x in (children, parents, used))
        starts = np.searchsorted(children, np.arange(links.root + 2)).astype(np.uint32)
        sums = weights.copy() if (weights != 1).any() else np.empty(0)
        _add_up_rows(starts, sums)
        self._tables = starts, self.parents, self.edges, sums, np.cumsum(roots)

    def steps_a_tree(self) -> float:
        """From a short trial that is the same each time; inf if no tree comes."""
        size = int(np.clip(4096 // (self.links.root + 1), 1, 32))
        progress = self._walk(Stream(0), size, calls=1 + self.links.root // 4000)[1]
        return progress[_STEPS] / progress[_SAMPLE] if progress[_SAMPLE] else np.inf

    def work(self) -> float:
        """Nominal seconds for one tree."""
        return 2e-8 + 5e-9 * min(self.steps_a_tree(), 1e9) + 2e-9 * self._edge_count

    def draw(self, stream: Stream, size: int) -> Array:
        """Trees as edges × samples."""
        return self._walk(stream, size)[0]

    def traced(self, stream: Stream, size: int, index: int) -> tuple[Array, int, int, Array]:
        """One tree of `draw`, its root, the number of its steps, and the first of them as links."""
        trace = np.zeros(_LONGEST_TRACE + 2, np.int64)
        values = self._walk(stream, size, index, trace)[0]
        return values[:, index].copy(), int(trace[0]), int(trace[1]), trace[2 : 2 + trace[1]]

    def _walk(
        self, stream: Stream, size: int, traced: int = -1, trace: Array | None = None, calls: int = 0
    ) -> tuple[Array, Array]:
        values, progress = np.zeros((self._edge_count, size), np.int8), np.array([0, -1, 0, 0])
        scratch = np.zeros(self.links.root + 1, np.bool_), np.zeros(self.links.root + 1, np.uint32)
        trace = np.empty(0, np.int64) if trace is None else trace
        for call in range(calls) if calls else count():
            self._budget.check()
            self._kernel(stream.child(call).key(), *self._tables, progress, *scratch, values, traced, trace)
            if progress[_SAMPLE] == size:
                break
        values[self.links.kept] = 1
        return values, progress


@kernel
def _add_up_rows(starts: Array, sums: Array) -> None:
    for node in range(len(starts) - 1 if len(sums) else 0):
        for link in range(starts[node] + 1, starts[node + 1]):
            sums[link] += sums[link - 1]


@inline
def _step(rng: Rng, starts: Array, sums: Array, node: int) -> tuple[Rng, int]:
    first, last = starts[np.uint64(node)], starts[np.uint64(node + 1)]
    if len(sums):
        rng, chance = uniform(rng)
        return rng, first + pick(sums[first:last], chance * sums[last - 1])
    rng, offset = below(rng, np.int64(last - first))  # type: ignore[arg-type]
    return rng, first + offset


@inline
def _plant(rng: Rng, roots: Array, joined: Array, trace: Array, traced: bool) -> tuple[Rng, int]:
    rng, chance = uniform(rng)
    root = pick(roots, chance * roots[-1])
    for node in range(len(joined)):
        joined[node] = False
    joined[root] = joined[-1] = True
    if traced:
        trace[0] = root
    return rng, root


@inline
def _record(trace: Array, link: int) -> None:
    trace[1] += 1
    if trace[1] + 1 < len(trace):
        trace[trace[1] + 1] = link


@kernel
def _erase_loops(
    key: Array,
    starts: Array,
    parents: Array,
    edges: Array,
    sums: Array,
    roots: Array,
    progress: Array,
    joined: Array,
    exits: Array,
    values: Array,
    traced: int,
    trace: Array,
) -> None:
    """Only each node's last exit is kept, which erases the loops."""
    rng, steps = start(key), 0
    sample, node, first = progress[_SAMPLE], progress[_NODE], progress[_FIRST]
    while sample < values.shape[1] and steps < _STEPS_A_CALL:
        if node < 0:
            rng, _ = _plant(rng, roots, joined, trace, sample == traced)
            node = first = 0
        while not joined[np.uint64(node)] and steps < _STEPS_A_CALL:
            rng, link = _step(rng, starts, sums, node)
            exits[np.uint64(node)], node, steps = link, np.int64(parents[np.uint64(link)]), steps + 1
            if sample == traced:
                _record(trace, link)
        if joined[node]:
            branch = np.uint32(first)
            while not joined[branch]:
                joined[branch], values[edges[exits[branch]], sample] = True, 1
                branch = parents[exits[branch]]
            while first < len(joined) and joined[np.uint64(first)]:
                first += 1
            node = first
            if first == len(joined):
                sample, node = sample + 1, -1
    progress[_SAMPLE], progress[_NODE], progress[_FIRST] = sample, node, first
    progress[_STEPS] += steps


@kernel
def _cover(
    key: Array,
    starts: Array,
    parents: Array,
    edges: Array,
    sums: Array,
    roots: Array,
    progress: Array,
    joined: Array,
    exits: Array,
    values: Array,
    traced: int,
    trace: Array,
) -> None:
    rng, steps = start(key), 0
    sample, node, unseen = progress[_SAMPLE], progress[_NODE], progress[_FIRST]
    while sample < values.shape[1] and steps < _STEPS_A_CALL:
        if node < 0:
            rng, node = _plant(rng, roots, joined, trace, sample == traced)
            unseen = len(joined) - 1
        while unseen and steps < _STEPS_A_CALL:
            rng, link = _step(rng, starts, sums, node)
            node, steps = np.int64(parents[np.uint64(link)]), steps + 1
            if sample == traced:
                _record(trace, link)
            if not joined[np.uint64(node)]:
                joined[node], values[edges[link], sample], unseen = True, 1, unseen - 1
        if not unseen:
            sample, node = sample + 1, -1
    progress[_SAMPLE], progress[_NODE], progress[_FIRST] = sample, node, unseen
    progress[_STEPS] += steps
