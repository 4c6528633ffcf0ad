"""Vivification: shorten or drop each clause, by propagating its negated literals through the others.

The formula stays equivalent. Each literal costs one round of unit propagation, until the allowance of
work is spent.
"""

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.exact.propagation import (
    IGNORED,
    NO_CLAUSE,
    Assignment,
    Clauses,
    assign,
    propagate,
    start_solving,
    undo,
)

CONTRADICTION = Rows.of([[]])
_STEPS_A_CALL, _WORK_A_STEP = 1_000_000, 5e-9


def vivified(rows: Rows, ranks: Array, most_work: float, budget: Budget) -> Rows:
    """Equivalent clauses of codes. A clause's literals are tried in the order of their variables' ranks."""
    rows = rows.taken(np.argsort(-rows.lengths, kind="stable"))
    rows = Rows(rows.starts, rows.items[np.argsort(rows.owners * len(ranks) + ranks[rows.items >> 1])])
    if not (solver := start_solving(rows, len(ranks))):
        return CONTRADICTION
    (clauses, state), rows = solver, rows.chosen(rows.lengths > 1)
    kept, done = np.ones(len(rows.items), bool), 0
    while True:
        before = int(state.at["steps"])
        done = _vivify(clauses, state, *rows, done, before + _STEPS_A_CALL, kept)
        budget.spend(_WORK_A_STEP * (state.at["steps"] - before))
        if done < 0:
            return CONTRADICTION
        if done == rows.size or _WORK_A_STEP * state.at["steps"] > most_work:
            break
    satisfied = np.bincount(rows.owners, state.truth[rows.items], rows.size) > 0
    rows = rows.filtered(kept & (state.truth[rows.items ^ 1] == 0))
    units = state.trail[: state.at["assigned"]].astype(np.int32)
    rows = rows.chosen((clauses.glue != IGNORED) & ~satisfied)
    return rows.followed_by(Rows.of_table(units[units < 2 * len(ranks), None]))


@kernel
def _vivify(
    clauses: Clauses, state: Assignment, starts: Array, codes: Array, first: int, most_steps: int, kept: Array
) -> int:
    """Returns the next clause to try, or −1 if there is no solution."""
    at, clause = state.at, first
    while propagate(clauses, state) == NO_CLAUSE:
        if clause == len(starts) - 1 or at.steps > most_steps:
            return clause
        mark, assumed, implied, clauses.glue[clause] = at.assigned, 0, False, IGNORED
        for item in range(starts[clause], starts[clause + 1]):
            implied |= state.truth[codes[item]] > 0
        for item in range(starts[clause], starts[clause] if implied else starts[clause + 1]):
            implied, kept[item] = state.truth[codes[item]] > 0, not state.truth[codes[item] ^ 1]
            if kept[item] and not implied:
                assumed += 1
                assign(state, codes[item] ^ 1, np.int64(NO_CLAUSE))
                implied = propagate(clauses, state) != NO_CLAUSE
            if implied:
                assumed += state.truth[codes[item]]
                break
        unit = state.trail[mark] ^ 1
        undo(state, mark)
        clauses.glue[clause] = IGNORED if implied else 0
        if assumed == 1:
            assign(state, unit, np.int64(NO_CLAUSE))
        clause += 1
    return -1
