"""Variable elimination written out as a circuit, whose pins and samples are far quicker where it is small."""

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.exact.buckets import Buckets, set_strides, spread
from tallyscope.engine.exact.circuit import BYTES_AN_ARC, Circuit
from tallyscope.engine.exact.ordering import Elimination
from tallyscope.engine.exact.pruning import Tables

_MOST_ARCS, _MORE_FOR_A_VARIABLE, _WORK_AN_ARC = 1e6, 64, 4e-8


def suits_a_circuit(plan: Elimination) -> bool:
    """Whether it is small, or so narrow that dense tables would gain nothing."""
    return plan.table_size <= _MOST_ARCS + _MORE_FOR_A_VARIABLE * len(plan.turns)


def elimination_circuit(tables: Tables, plan: Elimination, budget: Budget) -> Circuit:
    """Each entry of a message is a node. Its arc for a value holds that leaf and the operands' nodes."""
    budget.spend(plan.table_size * _WORK_AN_ARC)
    buckets, allowed = Buckets.of(tables.scopes, tables.sizes, plan), tables.allowed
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
        _fill_arcs(buckets, steps, firsts, tables.logs, *leaves, arcs, *circuit[1:4], *scratch)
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
