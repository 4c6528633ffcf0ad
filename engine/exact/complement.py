"""The circuit of the assignments that a searched circuit leaves out.

It takes one pass, is larger by a constant factor, and subtracts nothing, so no precision is lost.
"""

from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.exact.circuit import Circuit

_FALSE, _TRUE = -1, -2


def complement(circuit: Circuit, variables: int, budget: Budget) -> Circuit:
    """Node v must leave variable v free, and each later node's arcs must begin with its decision."""
    nodes, arcs, items = len(circuit.arc_starts) - 1, len(circuit.item_starts) - 1, len(circuit.items)
    room = items + arcs + variables + 2
    require_memory(100 * room)
    grown = [
        np.concatenate([part, np.empty(times * room, np.int32)])
        for part, times in zip(circuit, (3, 4, 8), strict=False)
    ]
    sizes = np.array([nodes, arcs, items])
    # For every item: the other assignments of its variables, and all of them.
    others, every = np.full((2, 2 * variables + nodes), _FALSE, np.int32)
    others[: 2 * variables] = np.arange(2 * variables) ^ 1
    every[: 3 * variables] = 2 * variables + np.concatenate(
        [np.arange(2 * variables) // 2, np.arange(variables)]
    )
    parts = np.empty((variables + 1, 3), np.int32)
    for first, last in budget.spans(nodes - variables, 2e-8 * room / (nodes - variables)):
        span = variables + first, variables + last
        _complement(grown[0], grown[1], grown[2], sizes, variables, span, others, every, parts)
    return Circuit(
        grown[0][: sizes[0] + 1], grown[1][: sizes[1] + 1], grown[2][: sizes[2]], circuit.arc_logs, variables
    )


@inline
def _add_node(
    arc_starts: Array,
    item_starts: Array,
    items: Array,
    sizes: Array,
    leaves: int,
    a: int,
    b: int,
    c: int,
    d: Any,
) -> int:
    """Append a × b + c × d, and return it."""
    for left, right in ((np.int64(a), np.int64(b)), (np.int64(c), np.int64(d))):
        if left != _FALSE and right != _FALSE:
            for item in (left, right):
                items[sizes[2]] = item
                sizes[2] += item != _TRUE
            sizes[1] += 1
            item_starts[sizes[1]] = sizes[2]
    sizes[0] += 1
    arc_starts[sizes[0]] = sizes[1]
    return leaves + sizes[0] - 1


@inline
def _multiply(out: tuple[Array, Array, Array, Array, int], parts: Array, size: int) -> tuple[Any, Any]:
    """Outside a product, and everything. A part is (inside, outside, everything) over its variables.

    Parts merge in pairs, so that few nodes have large counts.
    """
    none: Any = np.int64(_FALSE)
    if not size:
        return none, _TRUE
    while size > 1:
        for pair in range(size // 2):
            left, right = parts[2 * pair], parts[2 * pair + 1]
            inside = every = _add_node(*out, left[2], right[2], none, none)
            outside = none
            if left[1] != _FALSE or right[1] != _FALSE:
                outside = _add_node(*out, left[1], right[2], left[0], np.int64(right[1]))
                if size > 2:
                    inside = _add_node(*out, left[0], right[0], none, none)
            parts[pair, 0], parts[pair, 1], parts[pair, 2] = inside, outside, every
        for column in range(3 * (size & 1)):
            parts[size // 2, column] = parts[size - 1, column]
        size = (size + 1) // 2
    return parts[0, 1], parts[0, 2]


@kernel
def _complement(
    arc_starts: Array,
    item_starts: Array,
    items: Array,
    sizes: Array,
    variables: int,
    nodes: tuple[int, int],
    others: Array,
    every: Array,
    parts: Array,
) -> None:
    leaves, none = 2 * variables, _FALSE
    root = len(others) - leaves - 1
    out = (arc_starts, item_starts, items, sizes, leaves)
    for node in range(nodes[0], nodes[1]):
        decision = first_others = second_others = none
        rest = _TRUE
        for arc in range(arc_starts[node], arc_starts[node + 1]):
            first = item_starts[arc] + (node < root)
            for part in range(item_starts[arc + 1] - first):
                item = items[first + part]
                parts[part, 0], parts[part, 1], parts[part, 2] = item, others[item], every[item]
            outside, rest = _multiply(out, parts, item_starts[arc + 1] - first)
            if arc == arc_starts[node]:
                decision, first_others, second_others = items[item_starts[arc]], outside, rest
            else:
                second_others = outside
        if node < root:
            others[leaves + node] = _add_node(*out, decision, first_others, decision ^ 1, second_others)
            every[leaves + node] = _add_node(*out, every[decision], rest, none, none)
            continue
        if arc_starts[node] == arc_starts[node + 1]:
            for part in range(variables):
                parts[part, 0], parts[part, 1], parts[part, 2] = leaves + part, none, leaves + part
            first_others = _multiply(out, parts, variables)[1]
        _add_node(*out, first_others, _TRUE, none, none)
