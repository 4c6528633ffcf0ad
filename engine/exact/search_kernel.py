"""The steps of the CNF compiler: branch, propagate, learn, split into components, and remember each.

All its state is in arrays, so that it can stop after bounded work, or for more room, and go on.

A learned clause follows from the whole formula. It is true of one component only if the others have
solutions, and otherwise may cut that component's count short. So whatever was remembered under a
branch is taken back if the branch turns out to have no solution. A search that does not learn keeps
everything instead, impossible components too, which is far better on formulas like the pigeonhole's.
"""

from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.exact.components import (
    FALSE,
    STALE,
    TRUE,
    UNKNOWN,
    Cache,
    Components,
    arrange,
    enrol,
    forget_since,
    join,
    look_up,
    remember,
)
from tallyscope.engine.exact.propagation import (
    NO_CLAUSE,
    Assignment,
    Clauses,
    Integer,
    assign,
    can_learn,
    learn,
    propagate,
    undo,
)

DONE, IMPOSSIBLE, PAUSED, FULL, LEARNED_ENOUGH = range(5)
# One for each decision level. From `held` on, the sizes of things at the start of its current branch.
_FIELDS = ("component", "decision", "is_second", "has_arc", "first_arc", "held", "trail", "cached", "nodes")
FRAME = np.dtype([(name, np.int32) for name in _FIELDS])


class Output(NamedTuple):
    """The circuit so far. Node v leaves variable v free."""

    arc_starts: Array
    item_starts: Array
    items: Array
    held: Array  # a stack of the items of unfinished arcs
    leaf_of: Array  # by code, or −1
    counted: Array  # by variable. For a component with none, one solution is enough
    at: Any


@inline
def _hold(out: Output, item: Any) -> None:
    out.held[out.at.held] = item
    out.at.held += item >= 0


@inline
def _add_node(out: Output, first: Integer, second: Integer) -> int:
    """Make the held items from `first` a node, with another arc from `second` unless that is −1."""
    at = out.at
    arcs = out.arc_starts[at.nodes] + 1 + (second >= 0)
    start = out.item_starts[out.arc_starts[at.nodes]] - first
    for place in range(first, at.held):
        out.items[start + place] = out.held[place]
    out.item_starts[out.arc_starts[at.nodes] + 1] = start + second
    out.item_starts[arcs] = start + at.held
    at.nodes += 1
    out.arc_starts[at.nodes], at.held = arcs, first
    return at.leaves + at.nodes - 1


@inline
def _has_room(out: Output, cache: Cache) -> bool:
    at, arcs = out.at, out.arc_starts[out.at.nodes]
    return (
        (at.held + len(out.counted) + 2 <= len(out.held))
        & (out.item_starts[arcs] + at.held <= len(out.items))
        & (at.nodes + 2 <= len(out.arc_starts))
        & (arcs + 3 <= len(out.item_starts))
        & (cache.at.size < len(cache.slots))
    )


@inline
def _split(
    parts: Components, frame: Any, clauses: Clauses, state: Assignment, cache: Cache, out: Output
) -> None:
    """Replace the top component by those of its parts that are not known. The rest joins the arc."""
    stack, whole = parts.stack, parts.stack[len(parts.stack) - 1]
    bottom = parts.at.size = parts.at.size - 1
    stack[len(stack) - 1] = stack[bottom]
    join(parts, whole, clauses, state)
    for place in range(np.uint32(whole.first), np.uint32(whole.last)):
        variable = parts.variables[place]
        false, true = 2 * variable, 2 * variable + 1
        if parts.forest[variable].uses:
            enrol(parts, variable, state)
        elif not state.truth[false] | state.truth[true]:
            _hold(out, out.at.leaves + variable if max(out.leaf_of[false], out.leaf_of[true]) >= 0 else TRUE)
        elif variable != frame.decision >> 1:
            _hold(out, np.int64(out.leaf_of[false + state.truth[true]]))
    unknown = 0
    for index in range(bottom, parts.at.size):
        stack[index].result = look_up(cache, stack[index])
        unknown += stack[index].result == UNKNOWN
        out.at.failed |= stack[index].result == FALSE
        _hold(out, np.int64(stack[index].result))
    if unknown:
        arrange(parts, whole, bottom)
    top, parts.at.size = parts.at.size, bottom
    for index in range(bottom, top):
        if stack[index].result == UNKNOWN:
            stack[len(stack) - 1] = stack[index]
            # The largest goes last, so that little work is lost if another has no solution.
            is_largest = whole.last - whole.first > stack[bottom].last - stack[bottom].first
            place = bottom if is_largest else parts.at.size
            stack[parts.at.size] = stack[place]
            stack[place] = whole
            parts.at.size += 1


@inline
def _branch(parts: Components, frame: Any, state: Assignment, cache: Cache, out: Output) -> None:
    """Assign the frame's decision, and have its component split."""
    frame.held, frame.cached, frame.nodes = out.at.held, cache.at.size, out.at.nodes
    assign(state, np.int64(frame.decision), np.int64(NO_CLAUSE))
    _hold(out, np.int64(out.leaf_of[frame.decision]))
    parts.stack[frame.component + 1] = parts.stack[frame.component]
    parts.stack[frame.component + 1].variable, parts.at.size = STALE, frame.component + 2
    state.at.steps += 30


@inline
def _end_branch(
    parts: Components, frame: Any, failed: bool, state: Assignment, cache: Cache, out: Output
) -> bool:
    """Start the other branch, or else remember the component. True if it has no solution."""
    undo(state, np.int64(frame.trail))
    part, counted = parts.stack[frame.component], out.counted[frame.decision >> 1]
    if failed:
        out.at.held = frame.held
    if not frame.is_second and (failed or counted):
        frame.decision, frame.is_second, frame.has_arc = frame.decision ^ 1, True, not failed
        _branch(parts, frame, state, cache, out)
        return False
    result = FALSE if failed and not frame.has_arc else TRUE
    if counted and result != FALSE:
        result = _add_node(out, np.int64(frame.first_arc), frame.held if frame.has_arc and not failed else -1)
    remember(cache, part.key, part.check, result)
    _hold(out, result)
    parts.at.size = frame.component
    state.at.level -= 1
    return result == FALSE


@inline
def _back_jump(
    parts: Components, frames: Array, code: int, level: int, state: Assignment, cache: Cache, out: Output
) -> None:
    """Go back towards the level that forces a learned literal, as far as loses no result, and assign it."""
    at = state.at
    at.level -= 1
    while at.level > level and not frames[at.level].is_second and frames[at.level].cached == cache.at.size:
        at.level -= 1
    left = frames[at.level + 1]
    undo(state, np.int64(left.trail))
    assign(state, code, at.clauses - 1)
    parts.stack[left.component].variable, parts.at.size = STALE, left.component + 1
    out.at.held = left.held


@kernel
def search(
    clauses: Clauses,
    state: Assignment,
    parts: Components,
    frames: Array,
    cache: Cache,
    out: Output,
    most_steps: int,
) -> int:
    """Go on until the circuit is whole, or say why not. Level 0 is the whole formula."""
    at = state.at
    while at.steps < most_steps:
        if not _has_room(out, cache):
            return FULL
        if not can_learn(clauses, state):
            return LEARNED_ENOUGH
        frame = frames[at.level]
        conflict = NO_CLAUSE if out.at.failed else propagate(clauses, state)
        failed = conflict != NO_CLAUSE or out.at.failed > 0
        if not failed and parts.at.size > frame.component + 1:
            variable = parts.stack[parts.at.size - 1].variable
            # A learned clause may have assigned it since the component was found.
            if variable == STALE or state.truth[2 * variable] | state.truth[2 * variable + 1]:
                _split(parts, frame, clauses, state, cache, out)
                continue
            at.level += 1
            frame = frames[at.level]
            frame.component, frame.decision = parts.at.size - 1, 2 * variable + state.phases[variable]
            frame.is_second = frame.has_arc = False
            frame.first_arc, frame.trail = out.at.held, at.assigned
            _branch(parts, frame, state, cache, out)
            continue
        if not at.level:
            _add_node(out, np.int64(0), np.int64(-1))
            return IMPOSSIBLE if failed else DONE
        at.conflicts += failed
        if failed and out.at.learns:
            code, level = learn(clauses, state, conflict)
            forget_since(cache, np.int64(frame.cached))
            out.at.nodes = frame.nodes
            if not frame.is_second:
                _back_jump(parts, frames, code, level, state, cache, out)
                continue
        out.at.failed = _end_branch(parts, frame, failed, state, cache, out)
    return PAUSED
