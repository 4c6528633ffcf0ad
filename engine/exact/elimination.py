"""A circuit from a product of tables, by summing out one variable at a time."""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.budget import MEMORY_LIMIT, Budget, require_memory
from tallyscope.engine.core.capabilities import encoding_of, factors_of
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.exact.buckets import (
    Buckets,
    allowed_entries,
    set_strides,
    spread,
    varying_scopes,
)
from tallyscope.engine.exact.circuit import BYTES_AN_ARC, Circuit, CircuitReference
from tallyscope.engine.exact.listing import no_states
from tallyscope.engine.exact.ordering import best_elimination

_METHOD = "variable elimination"
_BYTES_WITH_A_PIN = 2 * BYTES_AN_ARC
_WIDEST = int(math.log2(MEMORY_LIMIT / _BYTES_WITH_A_PIN))


@route("small elimination", rank=40)
def eliminate_if_small(problem: Problem, budget: Budget) -> Reference | None:
    """Past this size a search, which skips impossible entries, is tried first."""
    return _eliminate(problem, budget, 1e6 + 64 * len(problem.sizes)) if encoding_of(problem) else None


@route("elimination", rank=60)
def eliminate(problem: Problem, budget: Budget) -> Reference | None:
    return _eliminate(problem, budget, math.inf)


def _eliminate(problem: Problem, budget: Budget, most_entries: float) -> Reference | None:
    factors = factors_of(problem)
    if factors is None:
        return None
    budget.spend(1e-6 * (len(problem.sizes) + len(factors.scopes.items)))
    allowed = problem.site_logs() > -np.inf
    sizes = allowed.sum(axis=1)
    if not sizes.all():
        return no_states(problem, _METHOD)
    scopes = varying_scopes(factors, allowed)
    plan = best_elimination(scopes, sizes, _WIDEST, budget)
    if plan is None:
        raise OutOfReach("its variables are too densely connected")
    if plan.table_size > most_entries:
        return None
    require_memory(plan.table_size * _BYTES_WITH_A_PIN)
    budget.spend(plan.table_size * 4e-8)
    circuit = _circuit(Buckets.of(scopes, sizes, plan), allowed_entries(factors, allowed), allowed, budget)
    return CircuitReference(problem, circuit, _METHOD, budget)


def _circuit(buckets: Buckets, logs: Array, allowed: Array, budget: Budget) -> Circuit:
    """Each entry of a message is a node. Its arc for a value holds that leaf and the operands' nodes."""
    entries, factors = buckets.entries, buckets.factors
    operands = Rows(buckets.operand_starts, buckets.operands)
    columns = np.bincount(operands.owners[operands.items >= factors], minlength=len(entries))
    columns[:-1] += 1
    arcs, items, firsts = offsets(entries), offsets(entries * columns), offsets(buckets.lengths)
    require_memory(BYTES_AN_ARC * arcs[-1] + 4 * items[-1])
    firsts[factors:] += allowed.size - firsts[factors]  # a message's is its first node, as an item
    degrees = np.repeat(buckets.sizes[buckets.variables], buckets.lengths[factors:])
    circuit = Circuit(
        offsets(degrees).astype(np.int32),
        offsets(np.repeat(columns, entries)).astype(np.int32),
        np.empty(items[-1], np.int32),
        np.zeros(arcs[-1]),
        len(allowed),
    )
    leaves = offsets(buckets.sizes), np.flatnonzero(allowed)
    scratch = np.zeros(len(entries), np.int64), np.empty(entries.max(), np.int32)
    for steps in budget.spans(len(entries), 1e-8 * entries.mean()):
        _fill_arcs(buckets, steps, firsts, logs, *leaves, arcs, *circuit[1:4], *scratch)
    return circuit


@kernel
def _fill_arcs(
    buckets: Buckets,
    steps: tuple[int, int],
    firsts: Array,
    logs: Array,
    leaf_starts: Array,
    leaves: Array,
    arcs: Array,
    item_starts: Array,
    items: Array,
    arc_logs: Array,
    strides: Array,
    places: Array,
) -> None:
    for step in range(steps[0], steps[1]):
        variable, message = buckets.variables[step], buckets.factors + step
        separator = buckets.scopes[buckets.scope_starts[message] : buckets.scope_starts[message + 1]]
        size, first, column = buckets.sizes[variable], arcs[step], 0
        if step < len(buckets.variables) - 1:
            for arc in range(first, arcs[step + 1], size):
                for rank in range(size):
                    items[item_starts[arc + rank]] = leaves[leaf_starts[variable] + rank]
            column = 1
        for table in buckets.operands[buckets.operand_starts[step] : buckets.operand_starts[step + 1]]:
            set_strides(buckets, table, strides, 1)
            places[0] = firsts[table]
            length = spread(places, 1, size, strides[variable])
            for other in separator[::-1]:
                length = spread(places, length, buckets.sizes[other], strides[other])
            set_strides(buckets, table, strides, 0)
            for arc in range(length):
                if table < buckets.factors:
                    arc_logs[first + arc] += logs[places[arc]]
                else:
                    items[item_starts[first + arc] + column] = places[arc]
            column += table >= buckets.factors
