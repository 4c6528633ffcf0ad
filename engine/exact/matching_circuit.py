"""A circuit of matchings, by deciding one vertex at a time and remembering which later ones are covered."""

from typing import NamedTuple

import numpy as np

from tallyscope.engine.base.arrays import Array, Rows, offsets
from tallyscope.engine.base.budget import Budget, require_memory
from tallyscope.engine.base.errors import OutOfReach
from tallyscope.engine.exact.circuit import BYTES_AN_ARC, Circuit, CircuitReference
from tallyscope.engine.exact.ordering import Elimination, best_elimination
from tallyscope.engine.exact.reference import Reference, route
from tallyscope.engine.problems.pairing import Pairing, PairingProblem
from tallyscope.engine.problems.problem import Problem

_METHOD = "vertex elimination"
_WIDEST, _WIDEST_IF_SMALL = 40, 14
_SMALL_VERTICES, _SMALL_WORK = 300, 0.15
_PAIRS_AT_ONCE = 1 << 20


@route("small matching circuit", rank=29)
def eliminate_if_small(problem: Problem, budget: Budget) -> Reference | None:
    """A circuit draws far faster than a Pfaffian or Glynn's formula, so it goes first where it is cheap."""
    if not isinstance(problem, PairingProblem):
        return None
    pairing = problem.open_pairing()
    if pairing.size > _SMALL_VERTICES or len(pairing.ends) > max(_WIDEST_IF_SMALL**2, 3 * pairing.size):
        return None
    try:
        circuit = _compile(problem, pairing, _WIDEST_IF_SMALL, budget.limited(_SMALL_WORK))
    except OutOfReach:
        return None
    return CircuitReference(problem, circuit, _METHOD, budget)


@route("matching circuit", rank=35)
def eliminate(problem: Problem, budget: Budget) -> Reference | None:
    if not isinstance(problem, PairingProblem):
        return None
    pairing = problem.open_pairing()
    if problem.perfect:
        pairing = pairing.trimmed(budget) or pairing.keeping(np.zeros(0, int))
    return CircuitReference(problem, _compile(problem, pairing, _WIDEST, budget), _METHOD, budget)


class _Table(NamedTuple):
    """For each set of covered vertices, as a mask, the item that sums the ways to cover just those."""

    masks: Array
    items: Array


class _Builder:
    def __init__(self, leaves: int, budget: Budget):
        self._next_item, self._budget, self._arcs = leaves, budget, 0
        self._arcs_a_node: list[Array] = []
        self._items_an_arc: list[Array] = []
        self._items: list[Array] = []

    def table(self, masks: Array, arcs: Array) -> _Table:
        """One node for each distinct mask, summing the rows of `arcs` that have it."""
        self._budget.spend(4e-5 + 1e-7 * len(arcs))
        order = np.argsort(masks, kind="stable")
        masks = masks[order]
        firsts = np.flatnonzero(np.diff(masks, prepend=-1))
        return _Table(masks[firsts], self.nodes(np.diff(firsts, append=len(masks)), arcs[order]))

    def nodes(self, arcs_a_node: Array, arcs: Array) -> Array:
        self._arcs_a_node.append(arcs_a_node.astype(np.int32))
        self._items_an_arc.append(np.full(len(arcs), arcs.shape[1], np.int32))
        self._items.append(arcs.astype(np.int32).ravel())
        self._arcs += len(arcs)
        self._next_item += len(arcs_a_node)
        return np.arange(self._next_item - len(arcs_a_node), self._next_item, dtype=np.int32)

    def join(self, first: _Table, second: _Table, needed: int = 0, dropped: int = 0) -> _Table:
        """The ways to take one of each that cover no vertex twice, and that cover those `needed`."""
        self._budget.spend(3e-9 * len(first.masks) * len(second.masks))
        masks, arcs, found = [np.zeros(0, np.int64)], [np.zeros((0, 2), np.int32)], 0
        step = max(1, _PAIRS_AT_ONCE // max(1, len(second.masks)))
        for start in range(0, len(first.masks), step):
            self._budget.check()
            left, right = np.nonzero((first.masks[start : start + step, None] & second.masks) == 0)
            unions = first.masks[left + start] | second.masks[right]
            kept = (unions & needed) == needed
            masks.append(unions[kept] & ~dropped)
            arcs.append(np.column_stack([first.items[left[kept] + start], second.items[right[kept]]]))
            found += len(masks[-1])
            require_memory(2 * BYTES_AN_ARC * (self._arcs + found))
        return self.table(np.concatenate(masks), np.concatenate(arcs))

    def circuit(self, breadth: int) -> Circuit:
        arc_starts, item_starts = (
            offsets(np.concatenate(sizes)).astype(np.int32)
            for sizes in (self._arcs_a_node, self._items_an_arc)
        )
        return Circuit(arc_starts, item_starts, np.concatenate(self._items), np.empty(0), breadth)


def _compile(problem: PairingProblem, pairing: Pairing, widest: int, budget: Budget) -> Circuit:
    plan = best_elimination(Rows.of_table(pairing.ends), np.full(pairing.size, 2), widest, budget)
    if plan is None:
        raise OutOfReach("its vertices are too densely connected")
    if not problem.perfect:
        require_memory(plan.table_size / 4)  # far less than it would hold: this only spares a vain attempt
    builder, bits = _Builder(len(problem.variables) * problem.width, budget), _bits(plan)
    turns = plan.turns
    nothing = builder.table(np.zeros(1, np.int64), np.zeros((1, 0)))
    waiting: dict[int, _Table] = {}
    unused = np.setdiff1d(np.arange(len(problem.variables) * problem.by_edge), pairing.variables)
    factors, possible = [unused * problem.width], True
    for vertex in plan.order:
        edges, others, bit = pairing.incident.row(vertex), pairing.neighbours.row(vertex), bits[vertex]
        later = turns[others] > turns[vertex]
        choices = _choices(problem, pairing, edges[later], bits[others[later]] | bit, builder)
        table = builder.join(waiting.pop(vertex, nothing), choices, bit * problem.perfect, bit)
        if not (possible := len(table.masks) > 0):
            break
        if plan.separators[vertex]:
            parent = plan.separators[vertex][0]
            waiting[parent] = builder.join(waiting[parent], table) if parent in waiting else table
        else:
            factors.append(table.items)
    builder.nodes(np.array([possible]), np.concatenate(factors)[None][: int(possible)])
    return builder.circuit(3 * pairing.size + 1)


def _bits(plan: Elimination) -> Array:
    """A bit for each vertex, which no vertex that shares a table with it has."""
    bits = [0] * len(plan.order)
    for vertex in reversed(plan.order):
        taken = sum(bits[other] for other in plan.separators[vertex])
        bits[vertex] = ~taken & (taken + 1)
    return np.array(bits, np.int64)


def _choices(
    problem: PairingProblem, pairing: Pairing, edges: Array, masks: Array, builder: _Builder
) -> _Table:
    """One of these edges, or none."""
    firsts = pairing.variables[edges] * problem.width
    if problem.by_edge:
        require_memory(20 * len(edges) ** 2)
        return builder.table(np.append(masks, 0), firsts + np.eye(len(edges) + 1, len(edges), dtype=np.int32))
    none = builder.nodes(np.ones(1), np.zeros((1, 0)))
    return _Table(np.append(masks, 0), np.append(firsts + pairing.values[edges], none))
