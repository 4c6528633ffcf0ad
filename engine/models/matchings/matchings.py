"""Matchings: sets of edges of which no two share a vertex."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable, log_of
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import listing, plural
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import MODELS, Statistic, sum_terms
from tallyscope.engine.core.shown_matrix import ShownMatrix
from tallyscope.engine.instances.edge_problem import WEIGHTED, EdgeSet
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.graph_problem import FUGACITY
from tallyscope.engine.models.matchings.kasteleyn import pfaffian_signs
from tallyscope.engine.models.matchings.pairing import Pairing, PairingProblem

_MOST_VERTICES_SHOWN = 5000


class MatchingProblem(EdgeSet, PairingProblem):
    """What the two models of matchings share. A variable says whether an edge is taken."""

    noun = "matching"

    def __init__(self, instance: Graph, **settings: Any):
        super().__init__(instance, **settings)
        self.read_edges(False, self.settings["weighted"])
        self._fugacity = self.settings.get("fugacity", 1.0)
        logs = log_of(self.edge_weights) + log_of(self._fugacity)
        self._own_logs = np.column_stack([np.zeros(len(logs)), logs])
        self.weighted = not np.isin(logs, (0, -np.inf)).all()
        ends, edges = self.shape.ends.astype(np.int64), np.arange(len(logs))
        everything = Pairing(
            len(self.shape.vertices), ends, logs, edges, np.ones_like(edges), self.shape.positions
        )
        self.pairing = everything.keeping(ends[:, 0] != ends[:, 1])
        name, counted = self._counted_edges()
        statistic = Statistic.summing(name, np.outer(counted, [0, 1]))
        self.statistic = replace(statistic, high=min(statistic.high, self.pairing.size // 2))

    def _counted_edges(self) -> tuple[str, Array]:
        return "size", np.ones(len(self.variables), bool)

    def vertex_name(self, vertex: int) -> str:
        return self.shape.vertices[vertex]

    def site_weights(self) -> Array:
        with np.errstate(over="ignore"):
            return np.column_stack([np.ones(len(self.variables)), self._fugacity * self.edge_weights])

    def unpinned_site_logs(self) -> Array:
        return self._own_logs

    def is_possible(self, states: Array) -> Array:
        faults, degrees = np.zeros(len(states), np.bool_), np.empty(len(states), np.uint8)
        _find_faults(
            *self.pairing.incident, self.pairing.variables, self.perfect, by_variable(states), degrees, faults
        )
        return ~(faults | states[:, self._own_logs[:, 1] == -np.inf].any(axis=1))

    def weigh(self, states: Array) -> Array:
        return np.where(self.is_possible(states), sum_terms(self._own_logs, states), -np.inf)

    def measure(self, states: Array) -> tuple[Array, Array]:
        possible, values = super().measure(states)
        return possible, np.minimum(values, self.statistic.high)

    def broken_constraint(self, state: Array) -> str:
        ends = self.shape.ends
        for edge in np.flatnonzero((state == 1) & (self._own_logs[:, 1] == -np.inf)).tolist():
            fault = "is a loop" if ends[edge, 0] == ends[edge, 1] else "has weight 0"
            return f"the edge {self.variables[edge]} {fault}"
        degrees = np.bincount(ends[state == 1].ravel(), minlength=self.pairing.size)
        if degrees.max() > 1:
            edges = np.flatnonzero((state == 1) & (ends == degrees.argmax()).any(axis=1))
            names = listing([self.variables[edge] for edge in edges])
            return f"{names} share the vertex {self.vertex_name(int(degrees.argmax()))}"
        return f"the vertex {self.vertex_name(int(degrees.argmin()))} has no partner"


@MODELS.add
class Matchings(MatchingProblem):
    """Matchings of any size, weighted by their fugacity."""

    name = "matchings"
    title = "Matchings"
    summary = "Sets of edges with no vertex in common, each with weight λ^size: the monomer–dimer model."
    rank = 31
    parameters = (FUGACITY, WEIGHTED)
    perfect = False

    def find_state(self, budget: Budget) -> Array | None:
        state = np.zeros(len(self.variables), self.dtype)
        state[list(self.pins)] = list(self.pins.values())
        return state if self.is_possible(state[None])[0] else None


@MODELS.add
class PerfectMatchings(MatchingProblem):
    """Matchings that cover every vertex."""

    name = "perfect-matchings"
    title = "Perfect matchings"
    summary = "Ways to pair off every vertex along the edges. On a grid, they are tilings by dominoes."
    rank = 30
    parameters = (WEIGHTED,)

    def __init__(self, instance: Graph, **settings: Any):
        super().__init__(instance, **settings)
        if obstacle := self._obstacle():
            self.notes += (f"There is no perfect matching: {obstacle}.",)

    def _counted_edges(self) -> tuple[str, Array]:
        if self.shape.positions is not None:
            across, down = np.abs(np.diff(self.shape.positions[self.shape.ends], axis=1)[:, 0]).T
            if 0 < np.count_nonzero(across > down) < len(across):
                return "horizontal edges", across > down
        return "odd-numbered edges", np.arange(len(self.variables)) % 2 == 0

    def _obstacle(self) -> str | None:
        """The reasons that can be seen at a glance."""
        pairing = self.pairing.keeping(self.pairing.logs > -math.inf)
        for vertex in np.flatnonzero(pairing.incident.lengths == 0).tolist():
            return f"the vertex {self.vertex_name(vertex)} has no neighbour"
        if pairing.size % 2:
            return f"the graph has {plural(pairing.size, 'vertex', 'vertices')}, an odd number"
        components, sides = pairing.parts
        sizes = np.bincount(components)[components]
        for vertex in np.flatnonzero(sizes % 2).tolist():
            return (
                f"the component of {self.vertex_name(vertex)} has {sizes[vertex]:,} vertices, an odd number"
            )
        alike = sizes // 2 if sides is None else np.bincount(2 * components + sides)[2 * components + sides]
        for vertex in np.flatnonzero(2 * alike > sizes).tolist():
            name, others = self.vertex_name(vertex), plural(sizes[vertex] - alike[vertex], "neighbour")
            return f"{name} is one of {alike[vertex]:,} vertices that have only {others} between them"
        return None

    @cached_property
    def _kasteleyn(self) -> ShownMatrix | None:
        pairing, names = self.pairing, np.array(self.shape.vertices, object)
        signs = pfaffian_signs(pairing, Budget()) if 0 < pairing.size <= _MOST_VERTICES_SHOWN else None
        if signs is None:
            return None
        sides = pairing.parts[1]
        rows, columns = pairing.ends.ravel(), pairing.ends[:, ::-1].ravel()
        values = np.outer(signs * self.edge_weights[pairing.variables], [1, -1]).ravel()
        variables, title = np.repeat(pairing.variables, 2), "Kasteleyn matrix"
        reason = "The graph is planar, so its edges can be signed to give every perfect matching one sign"
        if sides is None or 2 * sides.sum() != len(sides):
            sentence = f"{reason}: the count is the Pfaffian, √det."
            return ShownMatrix(title, sentence, tuple(names), rows, columns, values, variables)
        places, kept = np.where(sides, np.cumsum(sides), np.cumsum(1 - sides)) - 1, sides[rows] == 0
        return ShownMatrix(
            title,
            f"{reason}: the count is |det|.",
            tuple(names[sides == 0]),
            places[rows[kept]],
            places[columns[kept]],
            values[kept],
            variables[kept],
            tuple(names[sides == 1]),
        )

    def shown_matrix(self) -> ShownMatrix | None:
        return self._kasteleyn


@kernel
def _find_faults(
    starts: Array, edges: Array, variables: Array, perfect: bool, values: Array, degrees: Array, faults: Array
) -> None:
    for vertex in range(len(starts) - 1):
        for sample in range(len(faults)):
            degrees[sample] = 0
        for slot in range(starts[vertex], starts[vertex + 1]):
            row = values[variables[edges[slot]]]
            for sample in range(len(faults)):
                degrees[sample] = min(np.uint8(degrees[sample] + row[sample]), np.uint8(2))
        for sample in range(len(faults)):
            faults[sample] |= (degrees[sample] > 1) | (perfect & (degrees[sample] == 0))
