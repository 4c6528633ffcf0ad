"""A circuit of matchings, by deciding one vertex at a time and remembering which later ones are covered.

This is dynamic programming on an elimination order. It is exact, and takes time linear in the vertices
and exponential in the order's width.
"""

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.exact.circuit import Circuit, CircuitReference
from tallyscope.engine.exact.ordering import Elimination, best_elimination
from tallyscope.engine.models.matchings.matching_joins import ITEM, MASK, NUMBER_OF_ARCS, run_joins
from tallyscope.engine.models.matchings.pairing import Pairing, PairingProblem

_METHOD = "vertex elimination"
_WIDEST, _WIDEST_IF_SMALL, _WIDEST_IF_LARGE = 40, 14, 4
_SMALL_VERTICES, _SMALL_WORK = 300, 0.15


@route("small matching circuit", rank=29)
def eliminate_if_small(problem: Problem, budget: Budget) -> Reference | None:
    """A circuit draws far faster than a Pfaffian or Glynn's formula, so it goes first where it is cheap."""
    if not isinstance(problem, PairingProblem):
        return None
    pairing = problem.open_pairing()
    if len(pairing.ends) > max(_WIDEST_IF_SMALL**2, 3 * pairing.size):
        return None
    try:
        if pairing.size > _SMALL_VERTICES:
            circuit = _compile(problem, pairing, _WIDEST_IF_LARGE, budget)
        else:
            circuit = _compile(problem, pairing, _WIDEST_IF_SMALL, budget.limited(_SMALL_WORK))
    except OutOfReach:
        return None
    return CircuitReference(problem, circuit, _METHOD, budget)


@route("matching circuit", rank=35)
def eliminate(problem: Problem, budget: Budget) -> Reference | None:
    """The route to an exact reference for matchings of a narrow graph."""
    if not isinstance(problem, PairingProblem):
        return None
    pairing = problem.open_pairing()
    if problem.perfect:
        pairing = pairing.trimmed(budget) or pairing.keeping(np.zeros(0, int))
    return CircuitReference(problem, _compile(problem, pairing, _WIDEST, budget), _METHOD, budget)


def _compile(problem: PairingProblem, pairing: Pairing, widest: int, budget: Budget) -> Circuit:
    plan = best_elimination(Rows.of_table(pairing.ends), np.full(pairing.size, 2), widest, budget)
    if plan is None:
        raise OutOfReach("its vertices are too densely connected")
    if not problem.perfect:
        require_memory(plan.table_size / 4)  # far less than it would hold: this only spares a vain attempt
    budget.spend(2e-4 + 3e-6 * pairing.size)
    bits, leaves = _bits(plan), len(problem.variables) * problem.width
    owners, starts, entries, products = _choices(problem, pairing, plan.turns, bits)
    vertices = np.tile([0, 1], (pairing.size, 1))  # each begins with the empty matching
    tables = np.concatenate([vertices, np.column_stack([starts[:-1], starts[1:]])])
    joins, roots = _joins(plan, owners, bits, problem.perfect)
    made = run_joins(joins, tables, entries, leaves + products.size, budget)
    if made is None:
        return Circuit(np.zeros(2, np.int32), np.zeros(1, np.int32), np.zeros(0, np.int32), np.empty(0), 1)
    joined, arcs = made
    unused = np.setdiff1d(np.arange(len(problem.variables) * problem.by_edge), pairing.variables)
    factors = np.append(unused * problem.width, joined[tables[roots, 0], ITEM])
    arcs_a_node = np.concatenate([np.ones(products.size, int), joined[len(entries) :, NUMBER_OF_ARCS], [1]])
    items_an_arc = np.concatenate([products.lengths, np.full(len(arcs), 2), [len(factors)]], dtype=np.int32)
    return Circuit(
        offsets(arcs_a_node).astype(np.int32),
        offsets(items_an_arc).astype(np.int32),
        np.concatenate([products.items, arcs.ravel(), factors], dtype=np.int32),
        np.empty(0),
        3 * pairing.size + 1,
    )


def _bits(plan: Elimination) -> Array:
    """A bit for each vertex, which no vertex that shares a table with it has."""
    bits = [0] * len(plan.order)
    for vertex in reversed(plan.order):
        taken = sum(bits[other] for other in plan.separators[vertex])
        bits[vertex] = ~taken & (taken + 1)
    return np.array(bits, np.int64)


def _choices(
    problem: PairingProblem, pairing: Pairing, turns: Array, bits: Array
) -> tuple[Array, Array, Array, Rows]:
    """Tables that take one of a vertex's edges to later vertices, or none. Parallel edges may need several.

    Gives each table's vertex and first entry, the entries, and the leaves that each first node multiplies.
    """
    tails, heads = pairing.incident.owners, pairing.neighbours.items
    later = turns[heads] > turns[tails]
    tails, heads, edges = tails[later], heads[later], pairing.incident.items[later]
    degrees = np.bincount(tails, minlength=pairing.size)
    tables_a_vertex = 1 + np.maximum(degrees - 1, 0) // _WIDEST
    owners = np.repeat(np.arange(pairing.size), tables_a_vertex)
    homes = offsets(tables_a_vertex)[tails] + (np.arange(len(edges)) - offsets(degrees)[tails]) // _WIDEST
    sizes = np.bincount(homes, minlength=len(owners))
    starts, places = 1 + offsets(sizes + 1), 2 + homes + np.arange(len(edges))
    leaves, outs = len(problem.variables) * problem.width, pairing.variables[edges] * problem.width
    entries = np.zeros((starts[-1], 3), np.int64)
    entries[places, MASK] = bits[tails] | bits[heads]
    if not problem.by_edge:
        entries[:, ITEM] = leaves
        entries[places, ITEM] = outs + pairing.values[edges]
        return owners, starts, entries, Rows.of([[]])
    # Each entry is a node that takes its own edge, and leaves out the others of its table.
    entries[:, ITEM] = leaves + np.arange(len(entries))
    lengths = np.append(0, np.repeat(sizes, sizes + 1))
    firsts, item_starts = np.append(0, np.repeat(offsets(sizes)[:-1], sizes + 1)), offsets(lengths)
    members = np.repeat(firsts - item_starts[:-1], lengths) + np.arange(item_starts[-1])
    taken = places[members] == np.repeat(np.arange(len(entries)), lengths)
    return owners, starts, entries, Rows(item_starts, outs[members] + taken)


def _joins(plan: Elimination, owners: Array, bits: Array, perfect: bool) -> tuple[Array, Array]:
    """In its turn a vertex takes its choices, is forgotten, and joins its parent. Also those with none."""
    size = len(bits)
    dropped = np.where(np.diff(owners, append=size) > 0, bits[owners], 0)
    parents = np.array([later[0] if later else -1 for later in plan.separators], int)
    children = np.flatnonzero(parents >= 0)
    choosing = np.column_stack([owners, size + np.arange(len(owners)), dropped * perfect, dropped])
    handing_on = np.column_stack([parents[children], children, np.zeros((len(children), 2), int)])
    order = np.argsort(plan.turns[np.append(owners, children)], kind="stable")
    return np.concatenate([choosing, handing_on])[order], np.flatnonzero(parents < 0)
