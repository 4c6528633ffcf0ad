"""Which variables others define, by Padoa's test: no two solutions agree on those and differ on it.

Each variable costs a few short calls to a SAT solver, on two copies of the formula. Only what is proved
is reported, so some defined variables may be missed.
"""

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.exact.oracle import Oracle

_CONFLICTS = (10, 100, 1000)
_MOST_IN_VAIN = 6  # undecided tests before the first success


def defined_by(rows: Rows, given: Array, most_work: float, budget: Budget) -> Array:
    """The given variables, and those that they are soon shown to define, in clauses of codes."""
    size, known = len(given), given.copy()
    if given.all():
        return known
    shift = np.where(given[rows.items >> 1], 0, 2 * size)
    twin = Rows(rows.starts, rows.items + shift).chosen(np.bincount(rows.owners, shift, rows.size) > 0)
    oracle = Oracle(rows.followed_by(twin), 2 * size, budget)
    undecided = ~given
    for conflicts in _CONFLICTS:
        for variable in np.flatnonzero(undecided).tolist():
            if oracle.work > most_work or not undecided[variable]:
                continue
            one, other = variable + 1, size + variable + 1
            answer = oracle.allows([one, -other], conflicts)
            if answer:
                model = oracle.model()
                undecided &= model[:size] == model[size:]
            elif answer is False:
                known[variable], undecided[variable] = True, False
                oracle.add([one, -other])
                oracle.add([-one, other])
    return known


def redundant(rows: Rows, named: Array, candidates: Array, most_work: float, budget: Budget) -> Array:
    """Some of the candidates, all of which the other named variables are soon shown to define."""
    size, uses = len(named), np.bincount(rows.items >> 1, minlength=len(named))
    candidates = candidates & (uses > 0)
    twin = Rows(rows.starts, rows.items + np.where((named & ~candidates)[rows.items >> 1], 0, 2 * size))
    oracle, found = Oracle(rows.followed_by(twin), 3 * size, budget), np.zeros(size, bool)
    # The last is tried first. Those in few clauses are likely to be a circuit's outputs.
    waiting = (np.flatnonzero(candidates)[np.argsort(-uses[candidates], kind="stable")] + 1).tolist()
    switches = [2 * size + number for number in waiting]
    for number, switch in zip(waiting, switches, strict=True):
        oracle.add([-switch, number, -size - number])
        oracle.add([-switch, -number, size + number])
    undecided = 0
    while waiting and oracle.work < most_work and (undecided < _MOST_IN_VAIN or found.any()):
        number, switch = waiting.pop(), switches.pop()
        answer = oracle.allows([*switches, number, -size - number], _CONFLICTS[1])
        found[number - 1], undecided = answer is False, undecided + (answer is None)
        oracle.add([-switch if found[number - 1] else switch])
    return found
