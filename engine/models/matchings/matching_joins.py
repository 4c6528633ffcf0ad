"""Joins of tables of partial matchings, as nodes of a circuit.

A table has an entry for each set of covered vertices: its mask, and the item that sums the ways to
cover just those. A join takes one entry of each of two tables, such that no vertex is covered twice.
"""

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.exact.circuit import BYTES_AN_ARC

_PAIRS_A_CALL, _PAIRS_AN_ARC, _WORK_A_PAIR = 4_000_000, 33, 3e-9
# Registers: the join in hand, its next row and its arcs so far; the entries and arcs made; the next item.
_JOIN, _ROW, _FOUND, _ENTRIES, _ARCS, _ITEM = range(6)
# Columns of the entries. An entry that a join made is a node, and knows how many arcs it has.
MASK, ITEM, NUMBER_OF_ARCS = range(3)


def run_joins(
    joins: Array, tables: Array, entries: Array, next_item: int, budget: Budget
) -> tuple[Array, Array] | None:
    """All the entries, and the two items of each new arc. None if a table comes out empty.

    A row of `joins` is a table, which the join replaces; another table; the vertices that must be
    covered; and those to forget. A row of `tables` is a span of entries. Entry 0 is the empty matching.
    """
    at = np.array([0, 0, 0, len(entries), 0, next_item])
    arcs, unions = np.empty((0, 2), np.int32), np.empty(0, np.int64)
    while at[_JOIN] < len(joins):
        found = at[_FOUND] + np.ptp(tables[joins[at[_JOIN], 1]])
        require_memory(2 * BYTES_AN_ARC * (at[_ARCS] + found))
        unions, arcs = _with_room(unions, at[_FOUND], found), _with_room(arcs, at[_ARCS] + at[_FOUND], found)
        entries = _with_room(entries, at[_ENTRIES], found)
        pairs = _join(joins, tables, entries, arcs, unions, at)
        if pairs < 0:
            return None
        budget.spend(1e-5 + _WORK_A_PAIR * pairs)
    return entries[: at[_ENTRIES]], arcs[: at[_ARCS]]


def _with_room(rows: Array, used: int, more: int) -> Array:
    if used + more <= len(rows):
        return rows
    grown = np.empty((2 * (used + more) + 1024, *rows.shape[1:]), rows.dtype)
    grown[:used] = rows[:used]
    return grown


@kernel
def _join(joins: Array, tables: Array, entries: Array, arcs: Array, unions: Array, at: Array) -> int:
    """Go on until the room or a call's work is used up. Gives that work, or −1 for an empty table."""
    pairs = 0
    while at[_JOIN] < len(joins):
        target, source = joins[at[_JOIN], 0], joins[at[_JOIN], 1]
        needed, dropped = joins[at[_JOIN], 2], joins[at[_JOIN], 3]
        first, last, found, made = tables[source, 0], tables[source, 1], at[_FOUND], at[_ARCS]
        if tables[target, 0] == 0 and not dropped:
            tables[target, 0], tables[target, 1] = first, last
            at[_JOIN] += 1
            continue
        room = min(len(unions), len(arcs) - made, len(entries) - at[_ENTRIES])
        for left in range(tables[target, 0] + at[_ROW], tables[target, 1]):
            if pairs > _PAIRS_A_CALL or found + last - first > room:
                at[_ROW], at[_FOUND] = left - tables[target, 0], found
                return pairs
            pairs, mask = pairs + last - first, entries[left, MASK]
            for right in range(np.uint64(first), np.uint64(last)):
                other = entries[right, MASK]
                if not mask & other and (mask | other) & needed == needed:
                    unions[found] = (mask | other) & ~dropped
                    arcs[made + found, 0], arcs[made + found, 1] = entries[left, ITEM], entries[right, ITEM]
                    found += 1
        if not found:
            return -1
        tables[target, 0] = at[_ENTRIES]
        _group(unions[:found], arcs[made : made + found], entries, at)
        tables[target, 1], pairs = at[_ENTRIES], pairs + _PAIRS_AN_ARC * found
        at[_JOIN], at[_ROW], at[_FOUND], at[_ARCS] = at[_JOIN] + 1, 0, 0, made + found
    return pairs


@kernel
def _group(unions: Array, arcs: Array, entries: Array, at: Array) -> None:
    """Make one node for each distinct mask, and put its arcs together."""
    order, given, entry = np.argsort(unions, kind="mergesort"), arcs.copy(), at[_ENTRIES] - 1
    for place in range(len(order)):
        arc = order[place]
        if not place or unions[arc] != entries[entry, MASK]:
            entry += 1
            entries[entry, MASK], entries[entry, ITEM] = unions[arc], at[_ITEM]
            entries[entry, NUMBER_OF_ARCS], at[_ITEM] = 0, at[_ITEM] + 1
        entries[entry, NUMBER_OF_ARCS] += 1
        arcs[place, 0], arcs[place, 1] = given[arc, 0], given[arc, 1]
    at[_ENTRIES] = entry + 1
