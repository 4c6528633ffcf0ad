"""Karp–Luby's disjoint union, as a table of clauses by assignments."""

from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.models.formulas.dnf import Dnf

MOST_CLAUSES = 40
_MOST_COLUMNS, _DRAWN_COLUMNS = 128, 48


@dataclass(frozen=True, eq=False)
class Union:
    """holds[i, x] says that assignment x is in A_i. The pair is accepted if i is firsts[x]."""

    states: Array
    holds: Array
    firsts: Array
    whole: bool  # if not, the columns are a random few of the solutions
    log_pairs: float  # Σ|A_i|, over every solution


def disjoint_union(problem: Dnf, truth: ExactSummary, seed: int) -> Union:
    """Columns go in order of their first clause, so that the accepted cells form a staircase."""
    states = truth.cells.states if truth.cells else None
    whole = states is not None and len(states) <= _MOST_COLUMNS
    if states is None or not whole:
        states = np.unique(truth.reference.draw(Stream(seed), _DRAWN_COLUMNS), axis=0)
    holds = np.zeros((problem.instance.clauses.size, len(states)), bool)
    for column, state in enumerate(states):
        holds[problem.cubes.holding(state), column] = True
    firsts = holds.argmax(axis=0)
    order = np.lexsort((holds.sum(axis=0), firsts))
    return Union(states[order], holds[:, order], firsts[order], whole, float(log_sum(problem.cube_logs())))
