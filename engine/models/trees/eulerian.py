"""Eulerian circuits of a directed graph, each given by the arc that follows every arc."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, by_variable
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import MODELS, Statistic
from tallyscope.engine.core.randomness import Stream, below, start
from tallyscope.engine.core.shown_matrix import ShownMatrix
from tallyscope.engine.instances.connectivity import components
from tallyscope.engine.instances.edge_problem import EdgeProblem
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.models.trees.spanning_trees import laplacian
from tallyscope.engine.models.trees.tree_links import Links


@dataclass(frozen=True, eq=False)
class Trails:
    """The arcs joined up wherever the next one is pinned. Trail t runs from arc firsts[t] to lasts[t]."""

    firsts: Array
    lasts: Array
    ends: Array  # trails × 2, as nodes
    vertices: Array  # each node's vertex
    pinned: Array  # each arc's next, or −1

    @cached_property
    def exits(self) -> Rows:
        """The arcs that leave each vertex."""
        return Rows.grouping(self.ends[:, 0], np.arange(len(self.ends)), len(self.vertices))

    @cached_property
    def links(self) -> Links:
        """For the trees of last exits, which lead to the busiest node."""
        nodes, trails = np.arange(len(self.vertices)), np.arange(len(self.ends))
        return Links.to_root(self.root, nodes, self.ends, np.ones(len(trails)), trails)

    @cached_property
    def root(self) -> int:
        """The vertex with the most exits, where circuits are taken to start."""
        return int(self.exits.lengths.argmax())

    def circuits(self, trees: Array, stream: Stream, dtype: np.dtype[Any]) -> Array:
        """For each tree, of trails × samples, a circuit whose other exits come in a random order."""
        values = np.empty((len(self.pinned), trees.shape[1]), dtype)
        values[:] = self.pinned.astype(dtype)[:, None]
        tables = *self.exits, self.ends[:, 1], self.firsts, self.lasts
        starts, exits, heads, firsts, lasts = (part.astype(np.uint32) for part in tables)
        _follow_exits(stream.key(), self.root, starts, exits, heads, firsts, lasts, trees, values)
        return values.T


@MODELS.add
class EulerianCircuits(EdgeProblem):
    """The Eulerian circuits of a directed graph, all of one weight."""

    name = "eulerian-circuits"
    title = "Eulerian circuits"
    summary = "Closed walks that use every arc once. Where the walk starts makes no difference."
    rank = 45
    parameters = (Parameter("directed", bool, True, "Whether edges are arcs, as this model needs."),)
    noun = "circuit"

    def __init__(self, instance: Graph, **settings: Any):
        super().__init__(instance, **settings)
        if not self.settings["directed"]:
            raise InputError("Eulerian circuits need directions; without them, counting is #P-complete")
        self.read_edges(directed=True)
        arcs, names = len(self.variables), instance.vertices
        if not arcs:
            raise InputError("the graph has no arcs for a circuit to follow")
        self.sizes, self.ends = np.full(arcs, arcs), np.ascontiguousarray(self.shape.ends, np.int32)
        self._require_balance()
        onward = self.ends[:, 0] != self.ends[:, 1]
        self._departure = int((np.bincount(self.ends[:, 0], onward)[self.ends[:, 0]] * onward).argmax())
        self.statistic = Statistic(f"arcs to return to {names[self.ends[self._departure, 0]]}", 1, arcs)
        parts = components(len(names), self.ends)[1][self.ends[:, 0]]
        if (apart := parts != parts[0]).any():
            one, other = names[self.ends[0, 0]], names[self.ends[apart.argmax(), 0]]
            self.notes += (f"There is no circuit: nothing joins {one} to {other}.",)

    def _require_balance(self) -> None:
        outs, ins = (np.bincount(side, minlength=len(self.shape.vertices)) for side in self.ends.T)
        for vertex in np.flatnonzero(ins != outs).tolist():
            name = self.shape.vertices[vertex]
            has = f"the vertex {name} has {plural(ins[vertex], 'arc')} in and {outs[vertex]} out"
            reading = "" if self.instance.directed else " (each edge is read as an arc from its first vertex)"
            raise InputError(f"{has}, but a circuit leaves each vertex as often as it enters{reading}")

    def value_label(self, variable: int, value: int) -> str:
        return self.variables[value]

    def describe_values(self, values: Mapping[int, int]) -> str:
        return ", ".join(
            f"{self.variables[arc]} then {self.variables[after]}" for arc, after in values.items()
        )

    def parse_value(self, variable: int, given: Any) -> int:
        named = isinstance(given, str) and not given.strip().isdecimal()
        return self.index_of(given.strip()) if named else super().parse_value(variable, given)

    def trails(self) -> Trails | None:
        """What the pins leave to be joined, or None if no circuit obeys them."""
        arcs, (pinned, nexts) = len(self.variables), self._pinned()
        if (self.ends[pinned, 1] != self.ends[nexts, 0]).any() or len(np.unique(nexts)) < len(nexts):
            return None
        following = np.full(arcs, -1)
        following[pinned] = nexts
        if len(pinned) == arcs:  # the last pin then says nothing new
            following[0] = -1
        lasts = np.where(following < 0, np.arange(arcs), following)
        for _ in range(len(pinned).bit_length()):
            lasts = lasts[lasts]
        if (following[lasts] >= 0).any():
            return None
        firsts = np.setdiff1d(np.arange(arcs), following)
        ends = np.column_stack([self.ends[firsts, 0], self.ends[lasts[firsts], 1]])
        vertices = np.unique(ends)
        ends = np.searchsorted(vertices, ends)
        connected = components(len(vertices), ends)[0] == 1
        return Trails(firsts, lasts[firsts], ends, vertices, following) if connected else None

    def find_state(self, budget: Budget) -> Array | None:
        if (trails := self.trails()) is None:
            return None
        tree = np.zeros((len(trails.ends), 1), np.int8)
        tree[trails.links.shallowest_tree()] = 1
        return trails.circuits(tree, Stream(0), self.dtype)[0]

    def _first_returns(self, states: Array) -> Array:
        lengths = np.empty(len(states), np.int64)
        _measure_returns(
            self.ends, self._departure, by_variable(states.astype(self.dtype, copy=False)), lengths
        )
        return lengths

    def measure(self, states: Array) -> tuple[Array, Array]:
        lengths = self._first_returns(states)
        return (lengths > 0) & self.obeys_pins(states), lengths.clip(1)

    def weigh(self, states: Array) -> Array:
        return np.where(self._first_returns(states) > 0, 0.0, -np.inf)

    def broken_constraint(self, state: Array) -> str:
        names = self.variables
        for arc in np.flatnonzero(self.ends[:, 1] != self.ends[state, 0]).tolist():
            return f"{names[state[arc]]} does not start where {names[arc]} ends"
        if (uses := np.bincount(state)).max() > 1:
            return f"{names[uses.argmax()]} follows {uses.max()} different arcs"
        return f"it closes after {len(self.order(state)):,} of the {len(names):,} arcs"

    def order(self, state: Array) -> list[int]:
        """The arcs as they are walked from the first, until one would repeat."""
        walked, arc, nexts = dict[int, None](), 0, state.tolist()
        while arc not in walked and 0 <= arc < len(nexts):
            walked[arc], arc = None, nexts[arc]
        return list(walked)

    def shown_matrix(self) -> ShownMatrix:
        used, ends = np.unique(self.ends, return_inverse=True)
        graph = Graph(
            tuple(self.shape.vertices[vertex] for vertex in used), ends.reshape(-1, 2), directed=True
        )
        sentence = "Its determinant without one vertex, times (arcs out − 1)! for each vertex, is the count."
        return replace(
            laplacian(graph, 1.0 * (self.ends[:, 0] != self.ends[:, 1]), sentence, struck=True),
            variables=None,
        )


@kernel
def _follow_exits(
    key: Array,
    root: int,
    starts: Array,
    exits: Array,
    heads: Array,
    firsts: Array,
    lasts: Array,
    trees: Array,
    values: Array,
) -> None:
    """The root's exit of lowest number serves as its tree's, so that each circuit comes in one way."""
    rng, order, cursors = start(key), np.empty_like(exits), np.empty_like(starts)
    for sample in range(values.shape[1]):
        for node in range(len(starts) - 1):
            first, last, placed = np.int64(starts[node]), np.int64(starts[node + 1]) - 1, 0
            cursors[node] = first
            for place in range(first, last + 1):
                trail = exits[place]
                if trees[trail, sample] or (node == root and place == first):
                    order[last] = trail
                    continue
                rng, swap = below(rng, placed + 1)
                order[first + placed] = order[first + swap]
                order[first + swap] = trail
                placed += 1
        trail = exits[starts[root]]
        for _ in range(len(exits)):
            following = order[cursors[heads[trail]]]
            cursors[heads[trail]] += 1
            values[lasts[trail], sample] = firsts[following]
            trail = following


@kernel
def _measure_returns(ends: Array, first: int, values: Array, lengths: Array) -> None:
    """The arcs walked from the first until back at its tail, or 0 for a state that is no circuit."""
    for sample in range(len(lengths)):
        arc, back, sound = np.uint32(first), len(ends), True
        for walked in range(1, len(ends) + 1):
            following = np.uint32(values[arc, sample])
            sound &= ends[arc, 1] == ends[following, 0] and (following == first) == (walked == len(ends))
            back = min(back, walked if ends[arc, 1] == ends[first, 0] else back)
            arc = following
        lengths[sample] = back if sound else 0
