"""The circuit of the assignments that a searched circuit leaves out."""

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.budget import require_memory
from tallyscope.engine.base.kernels import inline, kernel
from tallyscope.engine.exact.circuit import Circuit

_FALSE, _TRUE = -1, -2


def complement(circuit: Circuit, variables: int) -> Circuit:
    """Node v must leave variable v free, and each later node's arcs must begin with its decision."""
    nodes, arcs, items = len(circuit.arc_starts) - 1, len(circuit.item_starts) - 1, len(circuit.items)
    room = items + arcs + variables + 2
    require_memory(90 * room)
    grown = [
        np.concatenate([part, np.empty(times * room, np.int32)])
        for part, times in zip(circuit, (2, 3, 6), strict=False)
    ]
    sizes = np.array([nodes, arcs, items])
    # For every item: the other assignments of its variables, and all of them.
    others, every = np.full((2, 2 * variables + nodes), _FALSE, np.int32)
    others[: 2 * variables] = np.arange(2 * variables) ^ 1
    every[: 3 * variables] = 2 * variables + np.concatenate(
        [np.arange(2 * variables) // 2, np.arange(variables)]
    )
    _complement(grown[0], grown[1], grown[2], sizes, variables, others, every)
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
    d: int,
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


@kernel
def _complement(
    arc_starts: Array,
    item_starts: Array,
    items: Array,
    sizes: Array,
    variables: int,
    others: Array,
    every: Array,
) -> None:
    leaves, root, none = 2 * variables, sizes[0] - 1, _FALSE
    out = (arc_starts, item_starts, items, sizes, leaves)
    for node in range(variables, root + 1):
        decision = first_others = second_others = none
        rest = _TRUE
        for arc in range(arc_starts[node], arc_starts[node + 1]):
            # Outside a product: outside its first item, or inside that and outside the rest.
            outside, rest = none, _TRUE
            for place in range(item_starts[arc + 1] - 1, item_starts[arc] - (node == root), -1):
                item = items[place]
                if others[item] != _FALSE or outside != _FALSE:
                    outside = _add_node(*out, others[item], rest, item, outside)
                rest = _add_node(*out, every[item], rest, none, none)
            if arc == arc_starts[node]:
                decision, first_others, second_others = items[item_starts[arc]], outside, rest
            else:
                second_others = outside
        if node < root:
            others[leaves + node] = _add_node(*out, decision, first_others, decision ^ 1, second_others)
            every[leaves + node] = _add_node(*out, every[decision], rest, none, none)
        elif arc_starts[node] < arc_starts[node + 1]:
            _add_node(*out, first_others, _TRUE, none, none)
        else:
            for variable in range(variables):
                rest = _add_node(*out, leaves + variable, rest, none, none)
            _add_node(*out, rest, _TRUE, none, none)
