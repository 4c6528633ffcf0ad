"""Spanning trees of a graph, or arborescences of a directed one over all roots."""

from functools import cached_property
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable, log_of
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.problem import MODELS, Statistic, sum_terms
from tallyscope.engine.core.shown_matrix import ShownMatrix
from tallyscope.engine.instances.connectivity import components, sources
from tallyscope.engine.instances.edge_problem import DIRECTED, WEIGHTED, EdgeSet
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.models.trees.tree_links import Links, arborescence_links, tree_links

_WIDEST_WEIGHTS = 1e100


@MODELS.add
class SpanningTrees(EdgeSet):
    """Spanning trees, each weighted by the product of its edges' weights."""

    name = "spanning-trees"
    title = "Spanning trees"
    summary = "Sets of edges that join all vertices with no cycle. Arcs must point away from some root."
    rank = 10
    parameters = (WEIGHTED, DIRECTED)
    noun = "tree"
    log_ceiling = 0.0

    def __init__(self, instance: Graph, **settings: Any):
        super().__init__(instance, **settings)
        self.read_edges(self.settings["directed"], self.settings["weighted"])
        self.directed, self.size = bool(self.shape.directed), len(instance.vertices)
        self.ends = np.ascontiguousarray(self.shape.ends, np.int32)
        self.statistic = Statistic("leaves", 0, self.size)
        self._require_comparable_weights()
        if self.directed:
            self.notes += ("Trees point away from a root; all roots count.",)
        if obstacle := self._obstacle(self.edge_weights > 0):
            self.notes += (f"There is no spanning tree: {obstacle}.",)

    def _require_comparable_weights(self) -> None:
        edges = np.flatnonzero(self.edge_weights)
        logs = np.log(self.edge_weights[edges])
        if len(edges) and np.ptp(logs) > np.log(_WIDEST_WEIGHTS * 1.001):
            heavy, light = self.variables[edges[logs.argmax()]], self.variables[edges[logs.argmin()]]
            raise InputError(f"the edge {heavy} is more than {_WIDEST_WEIGHTS:g} times as heavy as {light}")

    def _obstacle(self, edges: Array) -> str | None:
        """Why these edges hold no spanning tree."""
        if not self.size:
            return "the graph has no vertices"
        ends = self.ends[edges]
        groups = sources(self.size, ends) if self.directed else components(self.size, ends)[1]
        if groups.max() == 0:
            return None
        one, other = (self.shape.vertices[(groups == group).argmax()] for group in (0, 1))
        return (
            f"no vertex has paths to both {one} and {other}"
            if self.directed
            else f"nothing joins {one} to {other}"
        )

    def links(self) -> Links | None:
        """The trees that obey the pins, or None if there are none."""
        edges, values = self._pinned()
        weights = self.edge_weights.copy()
        weights[edges[values == 0]] = 0
        build = arborescence_links if self.directed else tree_links
        return build(self.size, self.ends, weights, edges[values == 1])

    def find_state(self, budget: Budget) -> Array | None:
        if (links := self.links()) is None:
            return None
        state = np.zeros(len(self.variables), self.dtype)
        state[links.shallowest_tree()] = 1
        return state

    @cached_property
    def _edge_logs(self) -> Array:
        return np.column_stack([np.zeros(len(self.variables)), log_of(self.edge_weights)])

    def unpinned_site_logs(self) -> Array:
        return self._edge_logs

    def _leaves(self, states: Array) -> Array:
        leaves = np.empty(len(states), np.int64)
        values = by_variable(states.astype(self.dtype, copy=False))
        _count_leaves(self.size, self.ends.view(np.uint32), self.directed, values, leaves)
        leaves[values[self.edge_weights == 0].any(axis=0)] = -1
        return leaves

    def measure(self, states: Array) -> tuple[Array, Array]:
        leaves = self._leaves(states)
        return (leaves >= 0) & self.obeys_pins(states), leaves.clip(0)

    def weigh(self, states: Array) -> Array:
        return np.where(self._leaves(states) >= 0, sum_terms(self._edge_logs, states), -np.inf)

    def broken_constraint(self, state: Array) -> str:
        for edge in np.flatnonzero((state == 1) & (self.edge_weights == 0)).tolist():
            what = "is a loop" if self.ends[edge, 0] == self.ends[edge, 1] else "has weight 0"
            return f"{self.variables[edge]} {what}"
        arcs_in = np.bincount(self.ends[state == 1, 1], minlength=1)
        if self.directed and arcs_in.max() > 1:
            return f"{self.shape.vertices[arcs_in.argmax()]} has {arcs_in.max()} arcs in"
        edges = plural(int(state.sum()), "edge")
        return (
            self._obstacle(state == 1) or f"it has a cycle, with {edges} where a tree has {self.size - 1:,}"
        )

    def shown_matrix(self) -> ShownMatrix:
        if self.directed:
            sentence = "Without a vertex's row and column, its determinant counts the trees with that root."
        else:
            sentence = "Without any one vertex's row and column, its determinant is the count."
        return laplacian(self.shape, self.edge_weights, sentence, struck=not self.directed)


def laplacian(graph: Graph, weights: Array, sentence: str, struck: bool) -> ShownMatrix:
    """Each vertex's weight in on the diagonal, less the adjacency matrix."""
    edges = np.flatnonzero(weights)
    tails, heads = graph.ends[edges].T
    if not graph.directed:
        edges, tails, heads = np.tile(edges, 2), np.append(tails, heads), np.append(heads, tails)
    return ShownMatrix(
        "Laplacian",
        sentence,
        graph.vertices,
        np.append(tails, heads),
        np.append(heads, heads),
        np.append(-weights[edges], weights[edges]),
        np.append(edges, np.full(len(edges), -1)),
        struck=len(graph.vertices) - 1 if struck else None,
    )


@inline
def peel(ends: Array, degrees: Array, ups: Array) -> int:
    """Pluck leaves, and return how many edges went. ups[v] starts as the XOR of v's edges.

    In a tree it ends as v's edge towards the vertex that is left, whose degree alone ends as 0.
    """
    plucked = 0
    for first in range(len(degrees)):
        vertex = np.uint32(first)
        while degrees[vertex] == 1 and vertex <= first:
            edge = np.uint32(ups[vertex])
            degrees[vertex] = -1
            vertex = np.uint32(ends[edge, 0] ^ ends[edge, 1] ^ vertex)
            degrees[vertex] -= 1
            ups[vertex] ^= edge
            plucked += 1
    return plucked


@kernel
def _count_leaves(size: int, ends: Array, directed: bool, values: Array, leaves: Array) -> None:
    """Vertices with one edge, or with no arc out. A state that is no tree gets −1."""
    chosen = np.empty(len(ends) + 1, np.uint32)
    degrees, ups, arcs_in = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    for sample in range(len(leaves)):
        number, found, sound = 0, 0, True
        for edge in range(len(ends)):
            chosen[np.uint64(number)] = edge
            number += values[edge, sample] & 1
        for vertex in range(size):
            degrees[vertex] = ups[vertex] = arcs_in[vertex] = 0
        for index in range(number):
            taken = chosen[index]
            for side in range(2):
                degrees[ends[taken, side]] += 1
                ups[ends[taken, side]] ^= taken
            arcs_in[ends[taken, 1]] += directed
        for vertex in range(size):
            found += degrees[vertex] == (arcs_in[vertex] if directed else 1)
            sound &= arcs_in[vertex] <= 1
        leaves[sample] = found if sound and number == size - 1 and peel(ends, degrees, ups) == number else -1
