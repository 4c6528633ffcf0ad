"""Cycles and paths that visit every vertex once, as sets of edges."""

from collections import Counter
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import listing, plural
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import MODELS, Statistic
from tallyscope.engine.instances.connectivity import distances_from
from tallyscope.engine.instances.edge_problem import DIRECTED, EdgeSet
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.models.tours.tour_search import find_cycle


class Hamiltonian(EdgeSet):
    """What cycles and paths share. A variable says whether an edge is used."""

    closed: ClassVar[bool]
    log_ceiling = 0.0
    parameters = (DIRECTED,)

    def __init__(self, instance: Graph, **settings: Any):
        super().__init__(instance, **settings)
        self.read_edges(self.settings["directed"])
        self._ends = np.ascontiguousarray(self.shape.ends, np.int32)
        halves = 2 * self._ends < len(self.shape.vertices)
        crossing = np.outer(halves[:, 0] != halves[:, 1], [0, 1])
        self.statistic = Statistic.summing("crossings between the halves", crossing)
        if self.obstacle:
            self.notes += (f"There is no Hamiltonian {self.noun}: {self.obstacle}.",)

    @cached_property
    def as_cycle_problem(self) -> Graph:
        """A graph whose Hamiltonian cycles are this problem's states. Its first edges are the variables.

        For paths, one more vertex is joined to all the others, and closes each path in just one way.
        """
        if self.closed:
            return self.shape
        size = len(self.shape.vertices)
        spokes = np.column_stack([np.arange(size), np.full(size, size)])
        ends = [self._ends, spokes, *([spokes[:, ::-1]] if self.shape.directed or size == 1 else [])]
        return Graph((*self.shape.vertices, ""), np.concatenate(ends), directed=self.shape.directed)

    @cached_property
    def obstacle(self) -> str | None:
        """A plain reason why there are no states, if there is one."""
        names = self.shape.vertices
        if len(names) < 2:
            return (
                f"the graph has {plural(len(names), 'vertex', 'vertices')}"
                if self.closed or not names
                else None
            )
        distances = distances_from(self.shape.neighbours(), 0)
        if distances.min() < 0:
            return f"nothing joins {names[0]} to {names[distances.argmin()]}"
        links = self._ends[self._ends[:, 0] != self._ends[:, 1]]
        if self.shape.directed:
            needs = [(links[:, 0], 1, 1, "no arc out"), (links[:, 1], 1, 1, "no arc in")]
        else:
            needs = [(links.ravel(), 2, 2, "only one edge")]
        for ends, least, path_ends, lack in needs:
            short = np.flatnonzero(np.bincount(ends, minlength=len(names)) < least).tolist()
            if len(short) > (0 if self.closed else path_ends):
                return (
                    f"{listing([names[v] for v in short], 4)} {'has' if len(short) == 1 else 'have'} {lack}"
                )
        sides = distances % 2
        fewer, more = sorted(np.bincount(sides).tolist())
        if (sides[links[:, 0]] != sides[links[:, 1]]).all() and more - fewer > (not self.closed):
            return f"every edge joins one of {more:,} vertices to one of the other {fewer:,}"
        return None

    def weigh(self, states: Array) -> Array:
        size = len(self.shape.vertices)
        logs = np.full(len(states), -np.inf)
        if not self.obstacle:
            rules = bool(self.shape.directed), self.closed
            scratch = np.empty(len(self._ends) + 1, np.uint32), np.empty((3, size), np.uint32)
            _mark_tours(self._ends.view(np.uint32), *rules, by_variable(states), *scratch, logs)
        return logs

    def broken_constraint(self, state: Array) -> str:
        names, chosen = self.shape.vertices, self._ends[state == 1]
        for edge in np.flatnonzero((state == 1) & (self._ends[:, 0] == self._ends[:, 1])).tolist():
            return f"it uses the loop {self.variables[edge]}"
        if self.shape.directed:
            limits = [(chosen[:, 0], 1, "arc", " out"), (chosen[:, 1], 1, "arc", " in")]
        else:
            limits = [(chosen.ravel(), 2, "edge", "")]
        for ends, most, noun, way in limits:
            degrees = Counter(ends.tolist())
            for vertex, name in enumerate(names):
                if degrees[vertex] > most or (self.closed and degrees[vertex] < most):
                    return f"it gives {name} {plural(degrees[vertex], noun)}{way}"
        if not names:
            return "the graph has no vertices"
        distances = distances_from(self.shape.keeping(state == 1).neighbours(), 0)
        if distances.min() < 0:
            return f"it does not join {names[0]} to {names[distances.argmin()]}"
        return "it closes into a cycle"

    def find_state(self, budget: Budget) -> Array | None:
        chosen = None if self.obstacle else find_cycle(self.as_cycle_problem, self.pins, budget)
        return None if chosen is None else chosen[: len(self.variables)].astype(self.dtype)


@MODELS.add
class HamiltonianCycles(Hamiltonian):
    """Cycles through every vertex."""

    name = "hamiltonian-cycles"
    title = "Hamiltonian cycles"
    summary = "Round trips that visit every vertex once. Each set of edges counts once."
    rank = 40
    noun = "cycle"
    closed = True


@MODELS.add
class HamiltonianPaths(Hamiltonian):
    """Paths through every vertex."""

    name = "hamiltonian-paths"
    title = "Hamiltonian paths"
    summary = "Paths that visit every vertex once, between any two ends. Each set of edges counts once."
    rank = 41
    noun = "path"
    closed = False


@kernel
def _mark_tours(
    ends: Array, directed: bool, closed: bool, values: Array, chosen: Array, scratch: Array, logs: Array
) -> None:
    # Edges are added one by one to a set of paths, each end of which knows the other.
    far_end, outs, ins = scratch[0], scratch[1], scratch[2] if directed else scratch[1]
    most = 1 if directed else 2
    for sample in range(len(logs)):
        size = 0
        for edge in range(len(ends)):
            chosen[np.uint32(size)] = edge
            size += values[edge, sample]
        if size != len(far_end) - 1 + closed:
            continue
        for vertex in range(len(far_end)):
            far_end[vertex], outs[vertex], ins[vertex] = vertex, 0, 0
        cycles, crowded = 0, False
        for place in range(size):
            tail, head = ends[chosen[place], 0], ends[chosen[place], 1]
            outs[tail] += 1
            ins[head] += 1
            crowded |= (outs[tail] > most) | (ins[head] > most)
            first, last = far_end[tail], far_end[head]
            cycles += first == head
            far_end[first], far_end[last] = last, first
        if cycles == closed and not crowded:
            logs[sample] = 0.0
