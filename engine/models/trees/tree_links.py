"""Trees of any kind as one choice: every node takes a link to a parent, and no links form a cycle."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.instances.connectivity import components, distances_from, sources

_ROOT_WEIGHT = 1e-120  # beside the lightest link, so that forests with two roots are lost in rounding


@dataclass(frozen=True, eq=False)
class Links:
    """Links sorted by child. The root is the last node, has no links, and can be reached from all.

    Where the root is free, the last node is an extra one. Each vertex that may be the root has a
    very light link to it, whose edge is −1.
    """

    parents: Rows
    weights: Array
    edges: Array
    nodes: Array  # each vertex's node
    log_scale: float  # a tree's log weight, less that of its links
    kept: Array = field(default_factory=lambda: np.empty(0, np.int64))  # edges inside the nodes

    @classmethod
    def to_root(cls, root: int, nodes: Array, ends: Array, weights: Array, edges: Array) -> "Links":
        """`ends` has a row of child and parent for each link. The root may be a node after the last."""
        last = max(root, int(nodes.max()))
        renamed = np.arange(last + 1)
        renamed[[root, last]] = last, root
        useful = np.flatnonzero((ends[:, 0] != root) & (ends[:, 0] != ends[:, 1]))
        by_child = Rows.grouping(renamed[ends[useful, 0]], useful, last + 1)
        chosen = by_child.items
        scale = float(weights[chosen].max()) if len(chosen) else 1.0
        parents = Rows(by_child.starts, renamed[ends[chosen, 1]].astype(np.int32))
        return cls(parents, weights[chosen] / scale, edges[chosen], renamed[nodes], last * math.log(scale))

    @property
    def root(self) -> int:
        """The last node, which takes no link."""
        return self.parents.size - 1

    @cached_property
    def children(self) -> Array:
        """The node that each link leads from."""
        return self.parents.owners

    @cached_property
    def root_is_free(self) -> bool:
        """Whether the root is an added node, so that any vertex may be the tree's own root."""
        return bool((self.edges < 0).any())

    @cached_property
    def depths(self) -> Array:
        """The fewest links from each node to the root."""
        return distances_from(Rows.grouping(self.parents.items, self.children, self.root + 1), self.root)

    def evenly(self) -> "Links":
        """With every tree's weight 1."""
        weights = np.where(self.edges < 0, _ROOT_WEIGHT, 1.0)
        return replace(self, weights=weights, log_scale=-math.log(_ROOT_WEIGHT) * self.root_is_free)

    def shallowest_tree(self) -> Array:
        """The edges of a breadth-first tree."""
        links = self
        if self.root_is_free:
            ends, real = np.column_stack([self.children, self.parents.items]), self.edges >= 0
            root = int(self.children[~real][0])
            links = Links.to_root(root, self.nodes, ends[real], self.weights[real], self.edges[real])
        inward = np.flatnonzero(links.depths[links.parents.items] < links.depths[links.children])
        firsts = np.unique(links.children[inward], return_index=True)[1]
        return np.concatenate([self.kept, links.edges[inward[firsts]]])

    def possible(self, budget: Budget) -> Array:
        """Which links some tree has: those whose parent can reach the root without the child."""
        ranks = np.argsort(np.argsort(self.depths, kind="stable"))
        children, parents = ranks[self.children], ranks[self.parents.items]
        gates = np.arange(len(ranks))
        np.minimum.at(gates, children, parents)
        possible, order = np.zeros(len(children), bool), np.argsort(children)
        while _lower_gates(children, parents, order, gates, possible):
            budget.check()
            order = order[::-1].copy()
        return possible


def tree_links(size: int, ends: Array, weights: Array, kept: Array) -> Links | None:
    """For spanning trees that have the kept edges and none of weight 0. None if there are none."""
    groups, nodes = components(size, ends[kept]) if len(kept) else (size, np.arange(size))
    if not size or groups != size - len(kept) or not weights[kept].all():
        return None
    edges = np.tile(np.flatnonzero((weights > 0) & (nodes[ends[:, 0]] != nodes[ends[:, 1]])), 2)
    links = nodes[ends[edges]]
    links[len(edges) // 2 :] = links[: len(edges) // 2, ::-1]
    root = _centre(
        Rows.grouping(links[:, 0], links[:, 1], groups), np.bincount(links[:, 0], weights[edges], groups)
    )
    if root is None:
        return None
    found = Links.to_root(root, nodes, links, weights[edges], edges)
    return replace(found, kept=kept, log_scale=found.log_scale + float(np.log(weights[kept]).sum()))


def arborescence_links(size: int, ends: Array, weights: Array, kept: Array) -> Links | None:
    """The same for arcs that point away from a root, which may be any vertex."""
    taken = np.bincount(ends[kept, 1], minlength=size)
    if not size or taken.max() > 1 or not weights[kept].all():
        return None
    usable = (weights > 0) & (taken[ends[:, 1]] == 0)
    usable[kept] = True
    edges = np.flatnonzero(usable)
    groups = sources(size, ends[edges])
    roots = np.flatnonzero((groups == groups.max()) & (taken == 0))
    if groups.max() > 0 or not len(roots):
        return None
    links, weights = ends[edges, ::-1], weights[edges]
    if len(roots) == 1:
        return Links.to_root(int(roots[0]), np.arange(size), links, weights, edges)
    scale = weights.max()
    light = np.full(len(roots), _ROOT_WEIGHT * (weights.min() / scale))
    links = np.concatenate([links, np.column_stack([roots, np.full(len(roots), size)])])
    edges = np.append(edges, np.full(len(roots), -1))
    found = Links.to_root(size, np.arange(size), links, np.append(weights / scale, light), edges)
    return replace(found, log_scale=(size - 1) * math.log(scale) - math.log(light[0]))


def _centre(neighbours: Rows, degrees: Array) -> int | None:
    """A root that random walks find quickly: a heavy node far from the rim. None if disconnected."""
    nearest = distances_from(neighbours, int(degrees.argmax()))
    if nearest.min() < 0:
        return None
    farthest = np.zeros(len(degrees))
    for _ in range(5 * (nearest.max() > 6)):
        steps = distances_from(neighbours, int(nearest.argmax()))
        nearest, farthest = (
            np.minimum(nearest, steps) if farthest.any() else steps,
            np.maximum(farthest, steps),
        )
    return int((degrees / (1 + farthest)).argmax())


@kernel
def _lower_gates(children: Array, parents: Array, order: Array, gates: Array, possible: Array) -> bool:
    """One round of finding dominators: a node's gate is the first that all its ways to the root pass."""
    changed = False
    for link in order:
        child, other = children[link], parents[link]
        while other > child:
            other = gates[other]
        possible[link] = other != child
        gate = gates[child]
        while gate != other:
            if gate > other:
                gate = gates[gate]
            else:
                other = gates[other]
        changed |= gate != gates[child]
        gates[child] = gate
    return changed
