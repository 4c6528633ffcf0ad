"""The frontier search's inner loops.

A state has one byte for each slot of the frontier. It is 0 if the slot is spare or its vertex has
both its edges. Otherwise the vertex ends a path, and the byte is 4 × the other end's slot, plus
1 if an edge may leave here and 2 if one may enter. An untouched vertex is a path by itself.
"""

from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import inline, kernel

WIDEST = 64
_LEAVES, _ENTERS = 1, 2
# A step is the slots of an edge's tail and head, what is known of each, then these.
_MAY_SKIP, _MAY_TAKE, _MAY_CLOSE = 4, 5, 6
# Known of an end: which of _LEAVES and _ENTERS its later edges can meet, and these.
_TWO_LEFT, _NEW = 4, 8


@kernel
def plan_steps(ends: Array, allowed: Array, directed: bool, scratch: Array, steps: Array) -> int:
    """Give each vertex a slot from its first edge to its last. Returns how many slots that takes."""
    left, slots = scratch[:2], scratch[2]
    for edge in range(len(ends)):
        left[0, ends[edge, 0]] += 1
        left[1, ends[edge, 1]] += 1
    used, width, unseen = 0, 0, len(slots) - 1
    for edge in range(len(ends)):
        left[0, ends[edge, 0]] -= 1
        left[1, ends[edge, 1]] -= 1
        for side in range(2):
            vertex = ends[edge, side]
            outs, ins = left[0, vertex], left[1, vertex]
            known = _LEAVES * (outs > 0) + _ENTERS * (ins > 0) if directed else 3 * (outs + ins > 0)
            known += _TWO_LEFT * (outs + ins > 1)
            if not slots[vertex]:
                if used == -1:
                    return WIDEST + 1
                slot = 0
                while used >> slot & 1:
                    slot += 1
                slots[vertex], used, width = slot + 1, used | 1 << slot, max(width, slot + 1)
                known, unseen = known + _NEW, unseen - 1
            steps[edge, side], steps[edge, 2 + side] = slots[vertex] - 1, known
        for side in range(2):
            if not steps[edge, 2 + side] & 3:
                used &= ~(1 << steps[edge, side])
        steps[edge, _MAY_SKIP], steps[edge, _MAY_TAKE] = allowed[edge, 0], allowed[edge, 1]
        steps[edge, _MAY_CLOSE] = not unseen
    return width


@inline
def _get(states: Array, row: Any, slot: int) -> Any:
    return np.int64(states[row, np.uint64(slot >> 3)] >> np.uint64(8 * (slot & 7))) & 255


@inline
def _put(states: Array, row: Any, slot: int, code: int) -> None:
    word, shift = np.uint64(slot >> 3), np.uint64(8 * (slot & 7))
    states[row, word] = states[row, word] & ~(np.uint64(255) << shift) | np.uint64(code) << shift


@inline
def _can_finish(code: int, slot: int, known: int) -> bool:
    """Whether the vertex's later edges can give it what it lacks."""
    return ((code & 3 & ~known) == 0) & ((code != 4 * slot + 3) | ((known & _TWO_LEFT) != 0))


@inline
def _find(table: Array, states: Array, row: Any) -> Any:
    """The earlier row that equals this one, or else this row, which is then remembered."""
    mixed = np.uint64(0)
    for word in range(states.shape[1]):
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ states[row, word]) * np.uint64(0x9E3779B97F4A7C15)
    place = ((mixed >> np.uint64(32)) * np.uint64(len(table))) >> np.uint64(32)
    while table[place]:
        other, difference = np.uint64(table[place] - 1), np.uint64(0)
        for word in range(states.shape[1]):
            difference |= states[other, word] ^ states[row, word]
        if not difference:
            return other
        place = (place + np.uint64(1)) & np.uint64(len(table) - 1)
    table[place] = row + np.uint64(1)
    return row


@kernel
def decide_edge(
    step: Array, directed: bool, states: Array, table: Array, later: Array, found: int, children: Array
) -> int:
    """Add each state's successors to later[:found], and return the new `found`."""
    tail, head, of_tail, of_head = step[0], step[1], step[2], step[3]
    words, row = states.shape[1], np.uint64(found)
    tail_end, head_end = (_ENTERS, _LEAVES) if directed else (3, 3)
    for state in range(len(states)):
        at_tail = 4 * tail + 3 if of_tail & _NEW else _get(states, state, tail)
        at_head = 4 * head + 3 if of_head & _NEW and head != tail else _get(states, state, head)
        at_head = at_tail if head == tail else at_head
        first, last = at_tail >> 2, at_head >> 2
        for taken in range(2):
            children[state, taken] = -1
            new_tail, new_head = at_tail, at_head
            if taken:
                if not (step[_MAY_TAKE] & at_tail & at_head >> 1):
                    continue
                new_tail = 4 * last + tail_end if first == tail else 0
                new_head = 4 * first + head_end if last == head else 0
            elif not step[_MAY_SKIP]:
                continue
            if not (_can_finish(new_tail, tail, of_tail) & _can_finish(new_head, head, of_head)):
                continue
            for word in range(words):
                later[row, word] = states[state, word]
            if taken:
                _put(later, row, first, 4 * last + tail_end)
                _put(later, row, last, 4 * first + head_end)
            _put(later, row, tail, new_tail)
            _put(later, row, head, new_head)
            if taken and first == head:  # the edge closes a cycle, which must leave nothing out
                unfinished = np.uint64(1 - step[_MAY_CLOSE])
                for word in range(words):
                    unfinished |= later[row, word]
                if unfinished:
                    continue
            child = _find(table, later, row)
            children[state, taken] = child
            row += np.uint64(child == row)
    return np.int64(row)  # type: ignore[return-value]


@kernel
def write_nodes(
    children: Array,
    below: Array,
    leaf: int,
    leaves: int,
    nodes: int,
    arc_starts: Array,
    item_starts: Array,
    items: Array,
    names: Array,
) -> int:
    """Add a node for each state with a live child, and return how many nodes there now are.

    `names` gets each state's item, or −1, as `below` has the children's. A leaf of −1 is no variable.
    """
    arcs = arc_starts[nodes]
    size = item_starts[arcs]
    for state in range(len(children)):
        names[state] = -1
        for taken in range(2):
            child = children[state, taken]
            if child >= 0 and below[child] >= 0:
                items[size] = leaf + taken
                size += leaf >= 0
                items[size] = below[child]
                size, arcs = size + 1, arcs + 1
                item_starts[arcs] = size
        if arcs > arc_starts[nodes]:
            names[state] = leaves + nodes
            nodes += 1
            arc_starts[nodes] = arcs
    return nodes
