"""Perfect matchings of a planar graph, from its Kasteleyn matrix K.

The count is the Pfaffian of K, and an edge uv is used with chance K[u, v] K⁻¹[v, u].

The count costs a sparse LU factorisation, and the marginals a solve for each vertex. A whole count is
exact. Floating-point results are checked against a second factorisation, and refused if they differ.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.cells import Cells
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.exact.determinant import Determinant
from tallyscope.engine.models.matchings.kasteleyn import pfaffian_signs
from tallyscope.engine.models.matchings.pairing import Pairing, PairingProblem
from tallyscope.engine.models.matchings.pairing_reference import PairingReference, no_perfect_matching
from tallyscope.engine.models.matchings.pfaffian_draws import LOST_PRECISION, Dissection

_TOLERANCE, _LEAST_WEIGHT = 1e-8, 1e-150
_ROWS_AT_ONCE = 64
_WORK_FOR_A_CHECK, _WORK_FOR_MARGINALS = 0.2, 10.0


@route("pfaffian", rank=33)
def orient_if_sound(problem: Problem, budget: Budget) -> Reference | None:
    """Very uneven weights can defeat floating point, and a circuit, which never subtracts, is tried first."""
    reference = _orient(problem, budget)
    if isinstance(reference, Pfaffian) and problem.weighted:
        checkable = reference.pin_work < _WORK_FOR_A_CHECK
        return reference if reference.is_sound and not (checkable and reference.marginals() is None) else None
    return reference


@route("pfaffian count", rank=37)
def orient_for_the_count(problem: Problem, budget: Budget) -> Reference | None:
    """The route to a weighted planar graph's count, refused if rounding could spoil it."""
    reference = _orient(problem, budget) if problem.weighted else None
    if isinstance(reference, Pfaffian) and reference.problem.whole_weights is None and not reference.is_sound:
        raise OutOfReach(LOST_PRECISION)
    return reference


def _orient(problem: Problem, budget: Budget) -> Reference | None:
    if not isinstance(problem, PairingProblem) or not problem.perfect:
        return None
    pairing = problem.open_pairing()
    if len(pairing.ends) > 20 * pairing.size or not pairing.size:
        return None
    trimmed = pairing.trimmed(budget)
    if trimmed is None:
        return no_perfect_matching(problem)
    if (signs := pfaffian_signs(trimmed, budget)) is None:
        return None
    table = np.zeros((len(problem.variables), problem.width), np.int8)
    table[trimmed.variables, trimmed.values] = signs
    return Pfaffian(problem, trimmed, table, budget)


class Pfaffian(PairingReference):
    """In a bipartite graph only the block of K between the two sides is held."""

    method = "a Pfaffian orientation"

    def __init__(self, problem: PairingProblem, trimmed: Pairing, signs: Array, budget: Budget):
        """`signs` is a table like site_logs. Taking edges away leaves it a Pfaffian orientation."""
        super().__init__(problem, trimmed, budget)
        self._signs = signs
        sides = trimmed.parts[1]
        self._bipartite = sides is not None
        self._sides = np.zeros(trimmed.size, int) if sides is None else sides
        self._places = np.where(self._sides, np.cumsum(self._sides), np.cumsum(1 - self._sides)) - 1
        self._order = trimmed.size // (1 + self._bipartite)
        self.pin_bytes = 1000 * trimmed.size
        self.draw_work = 1e-7 * trimmed.size + 2e-9 * trimmed.size * self._order

    @property
    def pin_work(self) -> float:  # type: ignore[override]
        lu = self._factorised[1].lu
        solving = 1e-9 * self._order * (lu.nnz if lu else 0) * (2 - self._bipartite)
        return 2e-3 + 2e-5 * self._pairing.size + solving

    def _entries(self, weights: Array) -> Array:
        """K[vertex, neighbour], beside the pairing's neighbours."""
        pairing, edges = self._pairing, self._pairing.incident.items
        signed = (weights * self._signs[pairing.variables, pairing.values])[edges]
        return np.where(pairing.ends[edges, 0] == pairing.incident.owners, signed, -signed)

    def _held(self, entries: Array) -> tuple[Array, Array, Array]:
        vertices, others = self._pairing.neighbours.owners, self._pairing.neighbours.items
        kept = self._sides[vertices] == 0
        return self._places[vertices[kept]], self._places[others[kept]], entries[kept]

    @cached_property
    def _factorised(self) -> tuple[Array, "_Factors", float]:
        """The entries in floating point, their LU factors, and the log count."""
        # Balancing keeps the inverse small, which is what rounding errors grow with.
        weights, log_scale = self._pairing.balanced(self._budget, min(20 + self._order // 8, 1000))
        entries = self._entries(weights)
        factors = _Factors(self._order, *self._held(entries))
        return entries, factors, log_scale + factors.log / (2 - self._bipartite)

    @cached_property
    def is_sound(self) -> bool:
        """Whether the determinant stays when it is rounded otherwise: rescaled, eliminated in another
        order, and with the weights that are near underflow raised, which can only add to it.
        """
        entries, factors, _ = self._factorised
        rows, columns, values = self._held(np.copysign(np.maximum(abs(entries), _LEAST_WEIGHT), entries))
        scales = np.exp(np.sin(np.arange(self._order)) / 4)
        values = values * scales[rows] / scales[columns]
        mirrored = _Factors(self._order, self._order - 1 - columns, self._order - 1 - rows, values)
        return abs(factors.log - mirrored.log) < _TOLERANCE

    @property
    def log_count(self) -> float:
        if self.is_sound:
            return self._factorised[2]
        if self.problem.whole_weights is None:
            raise OutOfReach(LOST_PRECISION)
        return self.count.log

    @cached_property
    def count(self) -> Count:
        whole, pairing = self.problem.whole_weights, self._pairing
        if whole is None:
            return Count(self.log_count)
        weights = whole[pairing.variables, pairing.values]
        entries = self._entries(weights if weights.max() < 2**31 else weights.astype(object))
        determinant = abs(Determinant(self._order, *self._held(entries), self._budget).exact(self._budget))
        return Count.of(determinant if self._bipartite else math.isqrt(determinant))

    def _inverse_rows(self, side: int) -> Iterator[tuple[Array, Array]]:
        """Some vertices of this side at a time, with their rows of K⁻¹ over the other side."""
        members, factors = np.flatnonzero(self._sides == side), self._factorised[1]
        for first in range(0, len(members), _ROWS_AT_ONCE):
            self._budget.check()
            vertices = members[first : first + _ROWS_AT_ONCE]
            units = np.eye(self._order, len(vertices), -first, order="F")
            if self._bipartite:
                yield vertices, factors.lu.solve(units, "T").T if side else -factors.lu.solve(units).T
            else:  # the true inverse is skew, and the largest part of the rounding error is not
                yield vertices, (factors.lu.solve(units, "T") - factors.lu.solve(units)).T / 2

    def marginals(self) -> Array | None:
        if self.pin_work > _WORK_FOR_MARGINALS or not self.is_sound:
            return None
        pairing, entries = self._pairing, self._factorised[0]
        owners, others = pairing.neighbours.owners, pairing.neighbours.items
        chances = np.zeros(len(pairing.ends))
        for vertices, rows in self._inverse_rows(0):
            slots = np.arange(pairing.incident.starts[vertices[0]], pairing.incident.starts[vertices[-1] + 1])
            slots = slots[self._sides[owners[slots]] == 0]
            inverse = rows[np.searchsorted(vertices, owners[slots]), self._places[others[slots]]]
            chances[pairing.incident.items[slots]] = -entries[slots] * inverse
        adds_up = np.abs(pairing.totals(np.abs(chances)) - 1).max() < 100 * _TOLERANCE
        return self.problem.table_of(pairing, chances) if adds_up else None

    def cells(self, budget: Budget) -> Cells | None:
        with suppress(OutOfReach):  # a pin can leave a matrix that floating point cannot invert
            return super().cells(budget)
        return None

    def pin(self, values: Mapping[int, int]) -> Reference:
        problem = self.problem.pin_at(values)
        pairing = problem.open_pairing()
        trimmed = pairing.keeping(self._signs[pairing.variables, pairing.values] != 0).trimmed(self._budget)
        return (
            no_perfect_matching(problem)
            if trimmed is None
            else Pfaffian(problem, trimmed, self._signs, self._budget)
        )

    @cached_property
    def _dissection(self) -> Dissection:
        if not self.is_sound:
            raise OutOfReach(LOST_PRECISION)
        dissection = Dissection(self._pairing, self._sides, self._factorised[0], self._budget)
        for side in range(1 + self._bipartite):
            for vertices, rows in self._inverse_rows(side):
                dissection.keep(vertices, rows, self._places)
        return dissection

    def draw(self, stream: Stream, size: int) -> Array:
        states = np.zeros((size, len(self.problem.variables)), self.problem.dtype)
        self._dissection.draw(stream, states)
        return states


class _Factors:
    def __init__(self, order: int, rows: Array, columns: Array, values: Array):
        from scipy.sparse import csc_array
        from scipy.sparse.linalg import splu

        try:
            self.lu = splu(csc_array((values, (rows, columns)), (order, order)))
        except RuntimeError:  # singular after rounding, though a perfect matching exists
            self.lu, self.log = None, math.nan
        else:
            self.log = float(np.log(np.abs(self.lu.U.diagonal())).sum())
