"""Bounded variable elimination: replace a hidden variable's clauses by their resolvents, if no more.

The solutions over the other variables stay the same. A variable costs one resolution for each pair of
clauses in which it has opposite signs, and is passed over if those are too many.
"""

from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, record
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.kernels import inline, kernel

LONGEST, _MOST_PAIRS, _MOST_ROUNDS = 12, 2000, 60
_STEPS_A_CALL, _WORK_A_STEP = 1_000_000, 5e-9


class Limits(NamedTuple):
    """What eliminating one variable may do."""

    length: int  # of a resolvent that is longer than both its clauses
    growth: int = 0  # in the number of clauses


class _Round(NamedTuple):
    """A round passes over the neighbours of what it has eliminated, so `uses` never needs mending."""

    clauses: Rows
    uses: Rows  # by code
    resolvents: Rows
    removed: Array  # by clause
    in_gate: Array  # by clause
    named: Array  # by variable, as are the next two
    gone: Array
    touched: Array
    marks: Array  # by code
    at: Any


def eliminated(
    rows: Rows, candidates: Array, named: Array, limits: Limits, budget: Budget
) -> tuple[Rows, Array]:
    """Clauses of codes with the same solutions over the variables that are left, and which have gone.

    A named variable goes only if it is a gate of others that are named.
    """
    size, touched, gone = len(named), candidates, np.zeros(len(named), bool)
    for _ in range(_MOST_ROUNDS):
        budget.spend(2e-8 * len(rows.items))
        counts = np.bincount(rows.items, minlength=2 * size)
        pairs = counts[::2] * counts[1::2]
        order = np.flatnonzero(
            candidates & touched & (pairs <= _MOST_PAIRS) & (counts[::2] + counts[1::2] > 0)
        )
        if not len(order):
            break
        order, room = (
            order[np.argsort(pairs[order], kind="stable")],
            rows.size + limits.growth * len(order) + 1,
        )
        work = _Round(
            rows,
            Rows(np.append(0, np.cumsum(counts)), np.empty(len(rows.items), np.int32)),
            Rows(np.zeros(room + 1, np.int64), np.empty((LONGEST + 1) * room, np.int32)),
            np.zeros(rows.size, bool),
            np.zeros(rows.size, bool),
            named,
            gone,
            np.zeros(size, bool),
            np.full(2 * size, -1),
            record(tried=0, resolvents=0, stamp=0, steps=0),
        )
        while work.at["tried"] < len(order):
            _eliminate(work, order, limits)
            budget.spend(_WORK_A_STEP * work.at["steps"])
        starts = work.resolvents.starts[: work.at["resolvents"] + 1]
        rows = rows.chosen(~work.removed).followed_by(Rows(starts, work.resolvents.items[: starts[-1]]))
        touched = work.touched
    return rows, gone


@inline
def _list_uses(clauses: Rows, uses: Rows, filled: Array) -> None:
    for clause in range(len(clauses.starts) - 1):
        for item in range(clauses.starts[clause], clauses.starts[clause + 1]):
            code = clauses.items[item]
            uses.items[uses.starts[code + 1] + filled[code]] = clause
            filled[code] -= 1


@inline
def _find_gate(work: _Round, output: int) -> bool:
    """Flag clauses that say that the literal is the AND of some others, if there are such."""
    (starts, codes), uses, marks = work.clauses, work.uses, work.marks
    work.at.stamp += 1
    for use in range(uses.starts[output ^ 1], uses.starts[(output ^ 1) + 1]):
        first = starts[uses.items[use]]
        if starts[uses.items[use] + 1] == first + 2:
            marks[codes[first] ^ codes[first + 1] ^ output] = work.at.stamp
    marks[output] = work.at.stamp
    for use in range(uses.starts[output], uses.starts[output + 1]):
        clause, is_gate = uses.items[use], True
        for item in range(starts[clause], starts[clause + 1]):
            is_gate &= marks[codes[item]] == work.at.stamp
            is_gate &= work.named[codes[item] >> 1] >= work.named[output >> 1]
        if is_gate:
            work.at.stamp += 1
            for item in range(starts[clause], starts[clause + 1]):
                marks[codes[item]] = work.at.stamp
            work.in_gate[clause] = True
            for other in range(uses.starts[output ^ 1], uses.starts[(output ^ 1) + 1]):
                first = starts[uses.items[other]]
                if starts[uses.items[other] + 1] == first + 2:
                    code = codes[first] ^ codes[first + 1] ^ output
                    work.in_gate[uses.items[other]] = marks[code] == work.at.stamp
            return True
    return False


@inline
def _add_resolvent(work: _Round, variable: int, one: Any, other: Any, length: int) -> bool:
    """Unless it is always true. False if it is too long."""
    (starts, codes), (ends, out), at = work.clauses, work.resolvents, work.at
    at.stamp += 1
    first, size = ends[at.resolvents], 0
    for clause in (one, other):
        at.steps += starts[clause + 1] - starts[clause]
        for item in range(starts[clause], starts[clause + 1]):
            code = codes[item]
            if work.marks[code ^ 1] == at.stamp:
                return True
            if code >> 1 != variable and work.marks[code] != at.stamp:
                work.marks[code], out[first + min(size, LONGEST)] = at.stamp, code
                size += 1
    at.resolvents += 1
    ends[at.resolvents] = first + size
    return size <= min(LONGEST, max(length, starts[one + 1] - starts[one], starts[other + 1] - starts[other]))


@inline
def _resolve_all(work: _Round, variable: int, limits: Limits) -> bool:
    """Add the variable's resolvents, and say whether they are few and short enough."""
    uses = work.uses
    first, middle, last = (
        uses.starts[2 * variable],
        uses.starts[2 * variable + 1],
        uses.starts[2 * variable + 2],
    )
    for use in range(first, last):
        work.in_gate[uses.items[use]] = False
    # Given a gate, the resolvents of its clauses with the others imply the rest.
    has_gate = _find_gate(work, 2 * variable) or _find_gate(work, 2 * variable + 1)
    if work.named[variable] and not has_gate:
        return False
    most = work.at.resolvents + last - first + limits.growth
    for negative in range(first, middle):
        for positive in range(middle, last):
            one, other = np.int64(uses.items[negative]), np.int64(uses.items[positive])
            if has_gate and work.in_gate[one] == work.in_gate[other]:
                continue
            if not _add_resolvent(work, variable, one, other, limits.length) or work.at.resolvents > most:
                return False
    return True


@kernel
def _eliminate(work: _Round, order: Array, limits: Limits) -> None:
    (starts, codes), uses, at = work.clauses, work.uses, work.at
    if not at.tried:
        _list_uses(work.clauses, uses, work.marks)
    at.steps = 0
    while at.tried < len(order) and at.steps < _STEPS_A_CALL:
        variable, before = order[at.tried], at.resolvents
        at.tried += 1
        if work.touched[variable] or not _resolve_all(work, variable, limits):
            at.resolvents = before
            continue
        work.gone[variable] = True
        for use in range(uses.starts[2 * variable], uses.starts[2 * variable + 2]):
            work.removed[uses.items[use]] = True
            for item in range(starts[uses.items[use]], starts[uses.items[use] + 1]):
                work.touched[codes[item] >> 1] = True
