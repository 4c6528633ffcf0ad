"""Unit propagation by watched literals, and learning a clause from a conflict, as in CDCL solvers.

A literal's code is 2 × variable + value. One more variable than the formula has is always true, so
that a learned unit clause has a second literal to watch.
"""

from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, record
from tallyscope.engine.core.kernels import inline, kernel

Integer = Any  # callers widen it to np.int64, so that a step is compiled once
NO_CLAUSE = -1
IGNORED = 255  # the glue of a clause that takes no part
_DECAY = 1.005


class Clauses(NamedTuple):
    """The formula's clauses, then the learned ones. The first two literals of each are watched."""

    starts: Array
    codes: Array
    glue: Array  # the decision levels in a learned clause; 0 for the formula's own
    # Linked lists. Row `code` heads that literal's, and each clause has two rows after all those.
    watches: Array  # the next row, and a literal of the clause that may spare looking at it


class Assignment(NamedTuple):
    """The literals that hold, in the order they came to, and what is known of each variable."""

    truth: Array  # by code
    trail: Array
    levels: Array
    reasons: Array
    phases: Array  # the value last held
    activity: Array  # its part in recent conflicts, in units of `at.bump`
    seen: Array
    at: Any


def start_solving(clauses: Rows, size: int) -> tuple[Clauses, Assignment] | None:
    """Clauses of codes, with the unit ones on the trail. None if those or an empty one forbid all."""
    lengths = clauses.lengths
    units = np.unique(np.append(clauses.items[clauses.starts[:-1][lengths == 1]], 2 * size + 1))
    if not lengths.all() or (np.diff(units >> 1) == 0).any():
        return None
    at = record(
        assigned=len(units), settled=0, level=0, clauses=0, conflicts=0, steps=0, bump=1.0,
    )  # fmt: skip
    state = Assignment(
        truth=np.zeros(2 * size + 2, np.uint8),
        trail=np.pad(units.astype(np.uint32), (0, size + 2 - len(units))),
        levels=np.zeros(size + 1, np.int32),
        reasons=np.full(size + 1, NO_CLAUSE, np.int32),
        phases=np.zeros(size + 1, np.uint8),
        activity=np.zeros(size + 1),
        seen=np.zeros(size + 1, np.uint8),
        at=at,
    )
    state.truth[units] = 1
    longer = clauses.chosen(lengths > 1)
    return _watched(longer, np.zeros(longer.size, np.uint8), state, spare=0), state


def forget_some(clauses: Clauses, state: Assignment, spare: int) -> Clauses:
    """Drop the worse half of the learned clauses, and leave room for `spare` more."""
    size = state.at["clauses"]
    rows = Rows(clauses.starts[: size + 1].astype(np.int64), clauses.codes[: clauses.starts[size]])
    glue, assigned = clauses.glue[:size], state.trail[: state.at["assigned"]] >> 1
    implied = assigned[state.reasons[assigned] != NO_CLAUSE]
    learned = np.flatnonzero(glue)[::-1]
    kept = glue < IGNORED
    kept[learned[np.argsort(glue[learned], kind="stable")[spare:]]] = False
    kept[state.reasons[implied]] = True
    state.reasons[implied] = (np.cumsum(kept) - 1)[state.reasons[implied]]
    return _watched(rows.chosen(kept), glue[kept], state, spare)


def _watched(rows: Rows, glue: Array, state: Assignment, spare: int) -> Clauses:
    most = rows.size + spare
    clauses = Clauses(
        np.pad(rows.starts.astype(np.uint32), (0, spare)),
        np.pad(rows.items.astype(np.uint32), (0, 40 * spare + len(state.levels) + 2)),
        np.pad(glue, (0, spare)),
        np.zeros((len(state.truth) + 2 * most, 2), np.uint32),
    )
    state.at["clauses"] = rows.size
    _watch_all(clauses, len(state.levels), rows.size)
    return clauses


@inline
def _watch(clauses: Clauses, variables: int, clause: int) -> None:
    watches, first = clauses.watches, clauses.starts[clause]
    for side in range(2):
        code, row = clauses.codes[first + side], 2 * (variables + clause) + side
        watches[row, 0], watches[row, 1] = watches[code, 0], clauses.codes[first + 1 - side]
        watches[code, 0] = row


@kernel
def _watch_all(clauses: Clauses, variables: int, size: int) -> None:
    for clause in range(size - 1, -1, -1):
        _watch(clauses, variables, clause)


@inline
def can_learn(clauses: Clauses, state: Assignment) -> bool:
    """Whether there is room for any one more clause."""
    size = state.at.clauses
    return size < len(clauses.glue) and clauses.starts[size] + len(state.levels) + 2 <= len(clauses.codes)


@inline
def assign(state: Assignment, code: Integer, reason: Integer) -> None:
    """Make a literal true at the current level."""
    state.truth[code] = 1
    state.levels[code >> 1], state.reasons[code >> 1] = state.at.level, reason
    state.trail[state.at.assigned] = code
    state.at.assigned += 1


@inline
def undo(state: Assignment, mark: Integer) -> None:
    """Shorten the trail to `mark` literals."""
    for place in range(mark, state.at.assigned):
        code = state.trail[np.uint32(place)]
        state.truth[code], state.phases[code >> 1] = 0, code & 1
    state.at.assigned = state.at.settled = mark


@inline
def propagate(clauses: Clauses, state: Assignment) -> int:
    """Assign all that the clauses force. Returns a clause that has become false, or NO_CLAUSE."""
    starts, codes, glue, watches = clauses
    truth, at, steps, conflict = state.truth, state.at, 0, NO_CLAUSE
    while at.settled < at.assigned and conflict == NO_CLAUSE:
        before = false = np.uint32(state.trail[at.settled] ^ 1)
        at.settled += 1
        while watches[before, 0]:
            row = watches[before, 0]
            steps += 1
            clause = np.uint32((row >> 1) - len(state.levels))
            if truth[watches[row, 1]] or glue[clause] == IGNORED:
                before = row
                continue
            first, last = starts[clause], starts[clause + 1]
            other = watches[row, 1] = np.uint32(codes[first] ^ codes[first + 1] ^ false)
            place = first + 2
            while place < last and truth[codes[np.uint32(place)] ^ 1]:
                place += 1
            steps += place - first
            if place < last and not truth[other]:
                code = codes[np.uint32(place)]
                codes[first], codes[first + 1], codes[np.uint32(place)] = other, code, false
                watches[before, 0], watches[row, 0] = watches[row, 0], watches[code, 0]
                watches[code, 0] = row
                continue
            before = row
            if truth[other ^ 1]:
                conflict = row // 2 - len(state.levels)
                break
            if not truth[other]:
                assign(state, np.int64(other), np.int64(clause))
    at.steps += steps
    return conflict


@inline
def _resolve(clauses: Clauses, state: Assignment, conflict: int, first: Integer) -> int:
    """Write the first-UIP clause from codes[first], its one literal of this level first. Returns its end."""
    codes, seen, at = clauses.codes, state.seen, state.at
    clause, place, last, unresolved, pivot = conflict, at.assigned, first + 1, 0, -1
    while pivot < 0 or unresolved:
        for item in range(clauses.starts[clause], clauses.starts[clause + 1]):
            variable = codes[item] >> 1
            if variable != pivot and not seen[variable] and state.levels[variable]:
                seen[variable] = 1
                state.activity[variable] += at.bump
                if state.levels[variable] == at.level:
                    unresolved += 1
                else:
                    codes[last] = codes[item]
                    last += 1
        if pivot < 0 and unresolved == 1 and clauses.glue[conflict]:
            clauses.glue[conflict] = IGNORED  # it is about to be learned again
        place -= 1
        while not seen[state.trail[place] >> 1]:
            place -= 1
        pivot = state.trail[place] >> 1
        clause, seen[pivot] = state.reasons[pivot], 0
        unresolved -= 1
        at.steps += 8
    codes[first] = state.trail[place] ^ 1
    return last


@inline
def _minimise(clauses: Clauses, state: Assignment, first: Integer, last: int) -> int:
    """Drop the literals that the others imply, and clear the marks. Returns the new end."""
    codes, end = clauses.codes, first + 1
    for place in range(first + 1, last):
        reason = state.reasons[codes[place] >> 1]
        needed = reason == NO_CLAUSE
        if not needed:
            for item in range(clauses.starts[reason], clauses.starts[reason + 1]):
                needed |= not state.seen[codes[item] >> 1] and state.levels[codes[item] >> 1] > 0
        if needed:
            codes[end], codes[place] = codes[place], codes[end]
            end += 1
    for place in range(first + 1, last):
        state.seen[codes[place] >> 1] = 0
    return end


@inline
def learn(clauses: Clauses, state: Assignment, conflict: int) -> tuple[Integer, Integer]:
    """Add a clause that explains the conflict. Returns its first literal, and the level that forces it."""
    codes, levels, at = clauses.codes, state.levels, state.at
    first = np.int64(clauses.starts[at.clauses])
    last = _minimise(clauses, state, first, _resolve(clauses, state, conflict, first))
    if last == first + 1:
        codes[last] = len(state.truth) - 2
        last += 1
    glue, met = 1, 0
    for place in range(first + 1, last):
        level = levels[codes[place] >> 1]
        glue += 1 - (met >> (level & 63) & 1)
        met |= 1 << (level & 63)
        if level > levels[codes[first + 1] >> 1]:
            codes[first + 1], codes[place] = codes[place], codes[first + 1]
    clauses.starts[at.clauses + 1], clauses.glue[at.clauses] = last, glue
    _watch(clauses, len(levels), at.clauses)
    at.clauses += 1
    at.bump *= _DECAY
    if at.bump > 1e100:
        for variable in range(len(levels)):
            state.activity[variable] /= at.bump
        at.bump = 1.0
    return np.int64(codes[first]), np.int64(levels[codes[first + 1] >> 1])
