"""What matchings and the permanent have in common: a weighted choice of edges that share no vertex."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import NoSolutions
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.instances.connectivity import components
from tallyscope.engine.models.matchings.blossom import edges_in_perfect_matchings, perfect_matching

LARGEST_WHOLE = 2**53  # a larger float may have lost digits on being read
_MOST_FOR_BLOSSOMS = 200  # vertices; a search from each can take quadratic time, but needs no library
_EVEN_WEIGHTS = 10  # the heaviest pair's weight over the lightest's


@dataclass(frozen=True, eq=False)
class Pairing:
    """Vertices 0 to size − 1, and edges without loops. Choosing an edge gives its variable its value."""

    size: int
    ends: Array
    logs: Array
    variables: Array
    values: Array
    positions: Array | None = None  # of the vertices, if they are drawn

    def keeping(self, edges: Array) -> Self:
        """The same vertices, with only these edges."""
        if edges.dtype == bool and edges.all():  # what has been worked out stays good
            return self
        parts = {name: getattr(self, name)[edges] for name in ("ends", "logs", "variables", "values")}
        return replace(self, **parts)

    @cached_property
    def incident(self) -> Rows:
        """Each vertex's edges."""
        return Rows.grouping(self.ends.ravel(), np.arange(self.ends.size) // 2, self.size)

    @cached_property
    def neighbours(self) -> Rows:
        """The far ends of `incident`."""
        starts, edges = self.incident
        return Rows(starts, (np.add(*self.ends.T)[edges] - self.incident.owners).astype(np.int32))

    def totals(self, amounts: Array) -> Array:
        """For each vertex, the sum over its edges."""
        return np.bincount(self.ends.ravel(), np.repeat(amounts, 2), self.size)

    def some_perfect_matching(self, budget: Budget) -> Array | None:
        """The edges of one, or None if there is none."""
        mates = perfect_matching(self.neighbours, budget)
        if mates is None:
            return None
        edges = np.flatnonzero(mates[self.ends[:, 0]] == self.ends[:, 1])
        return edges[np.unique(self.ends[edges].min(axis=1), return_index=True)[1]]

    def trimmed(self, budget: Budget) -> Self | None:
        """Only the edges that some perfect matching uses, or None if there is no perfect matching."""
        if self.size > _MOST_FOR_BLOSSOMS and self.parts[1] is not None:
            return self._trimmed_by_cycles(self.parts[1], budget)
        used = edges_in_perfect_matchings(self.neighbours, budget)
        if used is None:
            return None
        return self.keeping(np.bincount(self.incident.items[used], minlength=len(self.ends)) > 0)

    def _trimmed_by_cycles(self, sides: Array, budget: Budget) -> Self | None:
        """In linear time: an edge between two sides is used if it is matched, or on an alternating cycle."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        if (mates := perfect_matching(self.neighbours, budget)) is None:
            return None
        tails, heads = np.where(sides[self.ends] == 1, mates[self.ends], self.ends).T
        turned = sides[self.ends[:, 0]] == 1
        places = np.where(turned, [heads, tails], [tails, heads]).astype(np.int32)
        arcs = csr_array((np.ones(len(tails)), tuple(places)), (self.size, self.size))
        groups = connected_components(arcs, connection="strong")[1]
        return self.keeping(groups[tails] == groups[heads])

    @cached_property
    def parts(self) -> tuple[Array, Array | None]:
        """A label for each vertex's component, and each vertex's side if the graph is bipartite."""
        # Each vertex has two copies, and edges cross between them. Only an odd cycle joins the copies.
        cover = np.column_stack([self.ends.ravel(), self.ends[:, ::-1].ravel() + self.size])
        first, second = components(2 * self.size, cover)[1].reshape(2, -1)
        return np.minimum(first, second), None if (first == second).any() else (first > second).astype(int)

    def balanced(self, budget: Budget, rounds: int = 300) -> tuple[Array, float]:
        """Weights that add up to about 1 at each vertex, and the log of what that divides the count by.

        Scaling a vertex's edges scales every perfect matching alike. The pairing must be trimmed.
        """
        shifts, (tails, heads) = np.zeros(self.size), self.ends.T
        if not self.size:
            return np.zeros(0), 0.0
        # Widely spread weights are approached through their roots, where Sinkhorn's iteration is quick.
        for halvings in range(math.ceil(math.log2(max(1.0, np.ptp(self.logs) / 8))), -1, -1):
            logs, shifts = (self.logs - self.logs.max()) / 2**halvings, 2 * shifts
            for _ in range(rounds):
                budget.spend(2e-5 + 2e-8 * len(logs))
                excess = np.log(self.totals(np.exp(logs - shifts[tails] - shifts[heads])))
                shifts += excess / 2
                if np.abs(excess).max() < 0.02 / self.size:
                    break
        weights = np.exp(logs - shifts[tails] - shifts[heads])
        return weights, float(shifts.sum() + self.logs.max() * self.size / 2)


class PairingProblem(Problem):
    """A subclass's constructor also sets `pairing`, which ignores pins."""

    perfect: ClassVar[bool] = True  # every vertex must be covered
    by_edge: ClassVar[bool] = True  # each edge has its own variable, which is 0 unless it is chosen
    log_ceiling = 0.0
    pairing: Pairing

    @abstractmethod
    def site_weights(self) -> Array:
        """site_logs as plain numbers, pins aside."""

    @abstractmethod
    def vertex_name(self, vertex: int) -> str:
        """A vertex as the user knows it."""

    @cached_property
    def whole_weights(self) -> Array | None:
        table = self.site_weights()
        whole = (table < LARGEST_WHOLE).all() and (table == np.floor(table)).all()
        underflows = ((table == 0) & (self.unpinned_site_logs() > -np.inf)).any()
        return table.astype(np.int64) if whole and not underflows else None

    @property
    def is_bipartite(self) -> bool:
        """Whether the graph has two sides with every edge between them."""
        return self.pairing.parts[1] is not None

    def may_hide_modes(self) -> bool:
        """Balancing lets an odd cycle cover itself, so it starves any light edge that parity requires."""
        if not self.perfect or self.is_bipartite:
            return False
        pairing = self.open_pairing()
        pairs = np.unique(np.sort(pairing.ends), axis=0, return_inverse=True)[1].ravel()
        weights = np.bincount(pairs, np.exp(pairing.logs - pairing.logs.max(initial=0)))
        return bool(weights.max(initial=0) > _EVEN_WEIGHTS * weights.min(initial=np.inf))

    def open_pairing(self) -> Pairing:
        """The edges that weights and pins allow. An edge that is pinned in has lost its neighbours."""
        pairing, table = self.pairing, self.site_logs()
        allowed = table[pairing.variables, pairing.values] > -np.inf
        if self.by_edge:
            forced = table[pairing.variables, 0] == -np.inf
            allowed &= (pairing.totals(forced)[pairing.ends] == forced[:, None]).all(axis=1)
            allowed &= (table > -np.inf).any(axis=1).all()  # a loop that is pinned in leaves nothing
        return pairing.keeping(allowed)

    def trimmed_pairing(self, budget: Budget) -> Pairing:
        """The edges that some possible state uses. Raises NoSolutions if there is no such state."""
        trimmed = self.open_pairing().trimmed(budget)
        if trimmed is None:
            raise NoSolutions
        return trimmed

    def states_of(self, pairing: Pairing, edges: Array) -> Array:
        """A state for each row of edges."""
        states = np.zeros((len(edges), len(self.variables)), self.dtype)
        states[np.arange(len(edges))[:, None], pairing.variables[edges]] = pairing.values[edges]
        return states

    def table_of(self, pairing: Pairing, chances: Array) -> Array:
        """The marginals, given the chance of each edge of a trimmed pairing. Rounding makes no zero."""
        table, chances = np.zeros((len(self.variables), self.width)), np.maximum(np.abs(chances), 1e-18)
        table[pairing.variables, pairing.values] = chances
        if self.by_edge:
            tails = pairing.ends[:, 0]
            others = np.maximum(pairing.totals(chances)[tails] - chances, 1e-18)
            table[:, 0] = 1.0
            table[pairing.variables, 0] = np.where(pairing.incident.lengths[tails] > 1, others, 0.0)
        return table / table.sum(axis=1, keepdims=True)

    def find_state(self, budget: Budget) -> Array | None:
        pairing = self.open_pairing()
        edges = pairing.some_perfect_matching(budget)
        return None if edges is None else self.states_of(pairing, edges[None])[0]


def why_not_perfect(problem: Problem) -> str | None:
    """For samplers that pair off every vertex."""
    if not isinstance(problem, PairingProblem) or not problem.perfect:
        return "it needs the model perfect-matchings or permanent"
    return None if problem.pairing.size else "the graph has no vertices"
