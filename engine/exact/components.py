"""Splitting what is left of a formula into components, and remembering each one's result.

A component is known by a 96-bit hash of its clauses as they now stand; two of 10^8 share one with
chance below 10^-13.
"""

from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, record
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.exact.dead_variables import Hidden, drop_dead
from tallyscope.engine.exact.propagation import Assignment, Clauses, Integer

TRUE, FALSE, UNKNOWN = -1, -2, -3  # results that are no node
STALE = -1  # in place of a variable to branch on: the component must be split again
_ACTIVITY = 0.05  # what a recent conflict adds to a variable's score; a clause adds 2 or 3
_COMPONENT = np.dtype(
    [(name, np.int32) for name in ("first", "last", "first_clause", "last_clause", "variable", "result")]
    + [("key", np.int64), ("check", np.int64), ("score", np.float64)]
)
_VARIABLE = np.dtype(
    [(name, np.uint32) for name in ("parent", "uses", "clauses")]
    + [("component", np.int32), ("key", np.int64), ("check", np.int64)]
)


class Components(NamedTuple):
    """A stack of components. Each is a span of `variables` and one of `clauses`, within its parent's."""

    stack: Array
    variables: Array
    clauses: Array
    keys: Array  # two random numbers for each literal
    priorities: Array
    forest: Array  # union–find. A clause's key and number are added to one of its variables
    owners: Array  # that variable, by place in `clauses`; the last variable if the clause is satisfied
    scratch: Array
    hidden: Hidden
    at: Any


class Cache(NamedTuple):
    """A hash table whose newest entries can be taken back."""

    table: Array  # a row holds the key, then the upper half of the check over the result + 3
    slots: Array  # in the order they were filled
    at: Any


def one_component(priorities: Array, hidden: Hidden) -> Components:
    """The whole formula, yet to be split."""
    size, clauses = len(priorities), len(hidden.alive)
    stack = np.zeros(2 * size + 3, _COMPONENT)
    stack[0] = 0, size, 0, clauses, STALE, UNKNOWN, 0, 0, 0.0
    return Components(
        stack,
        np.arange(size, dtype=np.uint32),
        np.arange(clauses, dtype=np.uint32),
        np.random.default_rng(0).integers(-(2**63), 2**63, (2 * size, 2)),
        priorities,
        np.zeros(size + 1, _VARIABLE),
        np.zeros(clauses, np.uint32),
        np.zeros(max(size, clauses) + 1, np.uint32),
        hidden,
        record(size=1),
    )


def larger_cache(old: Cache | None = None) -> Cache:
    """An empty cache, or one with the same entries and twice the room."""
    rows = 2 * len(old.table) if old else 1 << 12
    new = Cache(np.zeros((rows, 2), np.int64), np.empty(rows // 4 * 3, np.uint32), record(size=0))
    if old:
        _copy_entries(old, new)
    return new


@inline
def _slot(cache: Cache, key: int, check: int) -> int:
    table, mask = cache.table, len(cache.table) - 1
    slot = key & mask
    while table[slot, 1] and (table[slot, 0] != key or (table[slot, 1] ^ check) >> 32):
        slot = (slot + 1) & mask
    return slot


@inline
def remember(cache: Cache, key: int, check: int, result: int) -> None:
    """Add an entry."""
    slot = _slot(cache, key, check)
    cache.table[slot, 0], cache.table[slot, 1] = key, (check >> 32 << 32) + result - UNKNOWN
    cache.slots[cache.at.size] = slot
    cache.at.size += 1


@inline
def forget_since(cache: Cache, size: Integer) -> None:
    """Take back the newest entries, and leave `size`."""
    for entry in range(size, cache.at.size):
        cache.table[cache.slots[entry], 1] = 0
    cache.at.size = size


@kernel
def _copy_entries(old: Cache, new: Cache) -> None:
    for entry in range(old.at.size):
        key, rest = old.table[old.slots[entry], 0], old.table[old.slots[entry], 1]
        remember(new, key, rest, (rest & 0xFFFFFFFF) + UNKNOWN)


@inline
def _root(forest: Array, variable: Any) -> Any:
    while forest[variable].parent != variable:
        forest[variable].parent = forest[forest[variable].parent].parent
        variable = forest[variable].parent
    return variable


@inline
def _mixed(key: int) -> int:
    key = (key ^ (key >> 32 & 0xFFFFFFFF)) * 0x2545F4914F6CDD1D
    return key ^ (key >> 29 & 0x7FFFFFFFF)


@inline
def _mark_alive(parts: Components, whole: Any, clauses: Clauses, state: Assignment) -> None:
    hidden = parts.hidden
    hidden.at.stamp += 1
    for place in range(np.uint32(whole.first_clause), np.uint32(whole.last_clause)):
        clause, satisfied = parts.clauses[place], np.uint8(0)
        for item in range(clauses.starts[clause], clauses.starts[clause + 1]):
            satisfied |= state.truth[clauses.codes[item]]
        hidden.alive[clause] = 0 if satisfied else hidden.at.stamp
    if hidden.at.any:
        drop_dead(hidden, parts.variables[whole.first : whole.last], clauses, state)


@inline
def join(parts: Components, whole: Any, clauses: Clauses, state: Assignment) -> None:
    """Link the variables that share an unsatisfied clause, and count each one's clauses."""
    forest, found, truth, steps = parts.forest, parts.scratch, state.truth, 0
    for place in range(np.uint32(whole.first), np.uint32(whole.last)):
        entry = forest[parts.variables[place]]
        entry.parent, entry.component = parts.variables[place], -1
        entry.uses = entry.clauses = entry.key = entry.check = 0
    _mark_alive(parts, whole, clauses, state)
    for place in range(np.uint32(whole.first_clause), np.uint32(whole.last_clause)):
        clause, size = parts.clauses[place], np.uint32(0)
        parts.owners[place] = len(forest) - 1
        if not parts.hidden.alive[clause]:
            continue
        for item in range(clauses.starts[clause], clauses.starts[clause + 1]):
            code = found[size] = clauses.codes[item]
            size = np.uint32(size + 1 - truth[code ^ 1])
        steps += 2 + int(size)
        root, key, check = _root(forest, np.uint32(found[0] >> 1)), 0, 0
        for item in range(size):
            code = found[item]
            key += parts.keys[code, 0]
            check += parts.keys[code, 1]
            forest[code >> 1].uses += 3 if size == 2 else 2
            other = _root(forest, np.uint32(code >> 1))
            forest[max(root, other)].parent = min(root, other)
            root = min(root, other)
        parts.owners[place] = root
        forest[root].key += _mixed(key)
        forest[root].check += _mixed(check)
        forest[root].clauses += 1
    state.at.steps += steps + 3 * (whole.last - whole.first)


@inline
def enrol(parts: Components, variable: Any, state: Assignment) -> None:
    """Add a joined variable to its component, whose `last` and `last_clause` are sizes for now."""
    entry, root = parts.forest[variable], parts.forest[_root(parts.forest, variable)]
    if root.component < 0:
        root.component = parts.at.size
        parts.at.size += 1
        new = parts.stack[root.component]
        new.last = new.last_clause = new.key = new.check = 0
        new.score = -np.inf
    entry.component = root.component
    part = parts.stack[np.uint32(root.component)]
    part.last += 1
    part.last_clause += entry.clauses
    part.key += entry.key
    part.check += entry.check
    score = entry.uses + parts.priorities[variable] + _ACTIVITY * state.activity[variable] / state.at.bump
    if score > part.score or (score == part.score and variable < part.variable):
        part.variable, part.score = variable, score


@inline
def look_up(cache: Cache, part: Any) -> int:
    """A component's result, or UNKNOWN."""
    return (cache.table[_slot(cache, part.key, part.check), 1] & 0xFFFFFFFF) + UNKNOWN


@inline
def arrange(parts: Components, whole: Any, bottom: int) -> None:
    """Give the components from `bottom` up their spans, within the whole's."""
    stack, forest, scratch = parts.stack, parts.forest, parts.scratch
    first, first_clause = whole.first, whole.first_clause
    for index in range(bottom, parts.at.size):
        part = stack[index]
        first, first_clause = first + part.last, first_clause + part.last_clause
        part.first, part.last, part.first_clause, part.last_clause = first, first, first_clause, first_clause
    rest = stack[parts.at.size]  # assigned and free variables, and satisfied clauses
    rest.first, rest.first_clause, forest[len(forest) - 1].component = whole.last, whole.last_clause, -1
    for place in range(np.uint32(whole.first), np.uint32(whole.last)):
        index = forest[parts.variables[place]].component
        part = stack[np.uint32(index if index >= 0 else parts.at.size)]
        part.first -= 1
        scratch[np.uint32(part.first)] = parts.variables[place]
    for place in range(np.uint32(whole.first), np.uint32(whole.last)):
        parts.variables[place] = scratch[place]
    for place in range(np.uint32(whole.first_clause), np.uint32(whole.last_clause)):
        index = forest[parts.owners[place]].component
        part = stack[np.uint32(index if index >= 0 else parts.at.size)]
        part.first_clause -= 1
        scratch[np.uint32(part.first_clause)] = parts.clauses[place]
    for place in range(np.uint32(whole.first_clause), np.uint32(whole.last_clause)):
        parts.clauses[place] = scratch[place]
