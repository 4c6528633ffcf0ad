"""Gaussian elimination of a Laplacian as the removal of nodes, which never subtracts.

Removing node k joins each i that links to it to each of its parents j, with weight w_ik·w_kj/d_k,
and divides the trees' total weight by d_k, the weight of k's links. Running that backwards gives
the marginals, by differentiation, and exact samples, in time that does not depend on the weights.
"""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.randomness import Stream, pick, start, uniform
from tallyscope.engine.exact.sparse_order import SparseOrder, least_degree_turns
from tallyscope.engine.models.trees.tree_links import Links

_OPERATIONS_A_CALL = 1e7
_TOO_UNEVEN = "some trees are too much heavier than others for floating point"


class StarMesh:
    """For each place of the order's `later`, flows holds k's chance of that parent, and the weight back."""

    def __init__(self, links: Links, budget: Budget, vertex_turns: Array | None = None):
        """`vertex_turns`, from a similar graph on the same vertices, saves finding an order."""
        self.links, self._budget, root = links, budget, links.root
        children, parents = links.children, links.parents.items
        if vertex_turns is None:
            inner = parents != root
            turns = least_degree_turns(root, children[inner], parents[inner], budget)
        else:
            latest = np.zeros(root + 1, np.int64)
            np.maximum.at(latest, links.nodes, vertex_turns)
            turns = np.argsort(np.argsort(latest[:root], kind="stable"))
        turns = np.append(turns, root).astype(np.int32)
        rows, columns = np.append(children, np.arange(root)), np.append(parents, np.full(root, root))
        self.order = SparseOrder.of(turns, rows, columns)
        self.vertex_turns = turns[links.nodes]
        self.work = 2e-9 * self.order.operations + 3e-8 * len(self.order.later.items) + 1e-7 * len(rows)
        budget.spend(self.work)
        later, earlier, owners = self.order.later, self.order.earlier, self.order.later.owners
        self._pattern = (*later, *earlier, owners)
        costs = np.cumsum(later.starts[owners[earlier.items] + 1] - earlier.items)
        marks = np.searchsorted(costs, np.arange(0, self.order.operations, _OPERATIONS_A_CALL))
        self._pieces = list(
            pairwise(np.unique([0, *np.searchsorted(earlier.starts, marks).clip(0, root), root]).tolist())
        )
        tails, heads = turns[children].astype(np.int64), turns[parents].astype(np.int64)
        keys = np.minimum(tails, heads) * (root + 1) + np.maximum(tails, heads)
        self._slots = 2 * np.searchsorted(owners * (root + 1) + later.items, keys) + (tails > heads)
        self._flows = np.bincount(self._slots, links.weights, 2 * len(owners)).astype(float).reshape(-1, 2)
        self._pivots, places = np.zeros(root), np.zeros(root + 1, np.uint32)
        for first, last in self._pieces:
            budget.check()
            _remove_nodes(*self._pattern, first, last, places, self._flows, self._pivots)
        if not (self._pivots > 1e-290).all():
            raise OutOfReach(_TOO_UNEVEN)
        self.log_total = float(np.log(self._pivots).sum()) + links.log_scale
        if links.root_is_free and not abs(self.chances[links.edges < 0].sum() - 1) < 1e-11:
            raise OutOfReach(_TOO_UNEVEN)

    @cached_property
    def chances(self) -> Array:
        """Each link's chance of being in the tree, to within rounding."""
        slopes, places = np.zeros_like(self._flows), np.zeros(len(self._pivots) + 1, np.uint32)
        for first, last in reversed(self._pieces):
            self._budget.check()
            _differentiate(*self._pattern, first, last, places, self._flows, self._pivots, slopes)
        return slopes.ravel()[self._slots] * self.links.weights

    def draw(self, stream: Stream, size: int, edges: int) -> Array:
        """Trees as edges × samples."""
        links, values = self.links, np.zeros((edges, size), np.int8)
        given = np.argsort(self.order.turns), links.parents.starts, self._slots, links.weights, links.edges
        _restore_nodes(stream.key(), *self._pattern, self._flows, self._pivots, *given, values)
        values[links.kept] = 1
        return values


@kernel
def _remove_nodes(
    starts: Array,
    later: Array,
    earlier_starts: Array,
    earlier: Array,
    owners: Array,
    first: int,
    last: int,
    places: Array,
    flows: Array,
    pivots: Array,
) -> None:
    for turn in range(first, last):
        for place in range(starts[turn], starts[turn + 1]):
            places[later[place]] = place
        for own in earlier[earlier_starts[turn] : earlier_starts[turn + 1]]:
            out, back = flows[own, 0], flows[own, 1]
            for other in range(np.uint64(own + 1), np.uint64(starts[owners[own] + 1])):
                joined = places[np.uint32(later[other])]
                flows[joined, 0] += back * flows[other, 0]
                flows[joined, 1] += flows[other, 1] * out
        for place in range(starts[turn], starts[turn + 1]):
            pivots[turn] += flows[place, 0]
        for place in range(starts[turn], starts[turn + 1]):
            flows[place, 0] /= pivots[turn]


@kernel
def _differentiate(
    starts: Array,
    later: Array,
    earlier_starts: Array,
    earlier: Array,
    owners: Array,
    first: int,
    last: int,
    places: Array,
    flows: Array,
    pivots: Array,
    slopes: Array,
) -> None:
    """The derivative of the log total by each weight."""
    for turn in range(last - 1, first - 1, -1):
        unexplained = 1.0
        for place in range(starts[turn], starts[turn + 1]):
            places[later[place]] = place
            unexplained -= flows[place, 0] * slopes[place, 0]
        for place in range(starts[turn], starts[turn + 1]):
            slopes[place, 0] = (slopes[place, 0] + unexplained) / pivots[turn]
        for own in earlier[earlier_starts[turn] : earlier_starts[turn + 1]]:
            out, back, by_out, by_back = flows[own, 0], flows[own, 1], 0.0, 0.0
            for other in range(np.uint64(own + 1), np.uint64(starts[owners[own] + 1])):
                joined = places[np.uint32(later[other])]
                by_back += slopes[joined, 0] * flows[other, 0]
                by_out += slopes[joined, 1] * flows[other, 1]
                slopes[other, 0] += slopes[joined, 0] * back
                slopes[other, 1] += slopes[joined, 1] * out
            slopes[own, 0] += by_out
            slopes[own, 1] += by_back


@inline
def _reaches_root(node: Any, removed: int, stamp: int, parents: Array, throughs: Array, marks: Array) -> bool:
    """Whether the node's way to the root avoids the removed node. Marks remember it, as ±stamp."""
    end = node
    while end < len(parents) and abs(marks[end]) != stamp and throughs[end] != removed:
        end = parents[end]
    reaches = end == len(parents) or marks[end] == stamp
    while node != end:
        marks[node] = stamp if reaches else -stamp
        node = parents[node]
    return reaches


@kernel
def _restore_nodes(
    key: Array,
    starts: Array,
    later: Array,
    earlier_starts: Array,
    earlier: Array,
    owners: Array,
    flows: Array,
    pivots: Array,
    nodes: Array,
    link_starts: Array,
    link_slots: Array,
    link_weights: Array,
    link_edges: Array,
    values: Array,
) -> None:
    """Put nodes back, last first. Each adopts the nodes whose links run through it, and takes a parent
    that makes no cycle. Each new link is then traced to an edge, or through an earlier node.
    """
    rng, size, stamp = start(key), len(pivots), 0
    parents, throughs, slots = np.zeros(size, np.int64), np.full(size + 1, -1), np.zeros(size, np.int64)
    waiting, behind, marks = np.full(size, -1), np.zeros(size, np.int64), np.zeros(size, np.int64)
    sums = np.zeros(size + 1)
    for sample in range(values.shape[1]):
        for turn in range(size - 1, -1, -1):
            stamp, total, number = stamp + 1, 0.0, starts[turn + 1] - starts[turn]
            # Some parent will do, so a lone candidate needs no search. That keeps long paths linear.
            candidates = 0
            for place in range(starts[turn], starts[turn + 1] if waiting[turn] >= 0 else 0):
                candidates += flows[place, 0] > 0 and throughs[later[place]] != turn
            for index in range(number):
                place = starts[turn] + index
                far: Any = np.int64(later[place])
                if (
                    flows[place, 0] > 0
                    and throughs[far] != turn
                    and (candidates < 2 or _reaches_root(far, turn, stamp, parents, throughs, marks))
                ):
                    total += flows[place, 0]
                sums[index] = total
            rng, chance = uniform(rng)
            slots[turn] = 2 * (starts[turn] + pick(sums[:number], chance * total))
            child, behind[turn], waiting[turn] = turn, waiting[turn], -1
            while child >= 0:
                place, following = slots[child] >> 1, behind[child]
                far, inward = np.int64(later[place]), child != turn
                parents[child], throughs[child], edge = turn if inward else far, -1, -1
                rng, left = uniform(rng)
                left *= flows[place, 1] if inward else flows[place, 0] * pivots[turn]
                for link in range(link_starts[nodes[child]], link_starts[nodes[child] + 1]):
                    if left >= 0 and link_slots[link] == slots[child]:
                        left, edge = left - link_weights[link], link_edges[link]
                for index in range(earlier_starts[turn], earlier_starts[turn + 1]):
                    if left < 0:
                        break
                    own = np.int64(earlier[index])
                    other = own + pick(later[own : starts[owners[own] + 1]], far - 1)
                    entering, leaving = (other, own) if inward else (own, other)
                    weight = flows[entering, 1] * flows[leaving, 0]
                    if later[other] == far and weight > 0:
                        left, throughs[child], slots[child] = left - weight, owners[own], 2 * entering + 1
                if throughs[child] >= 0:
                    behind[child], waiting[throughs[child]] = waiting[throughs[child]], child
                elif edge >= 0:
                    values[edge, sample] = 1
                child = following
