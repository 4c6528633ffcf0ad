"""A parsimonious reduction to #SAT, checked solution for solution."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import encoding_of
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.models.formulas.sat import Sat

MOST_PAIRS = 32
_WORK = 10.0


@dataclass(frozen=True, eq=False)
class Pairing:
    """Row k of `assignments` satisfies `formula`, and stands for row k of `states`."""

    formula: Sat
    count: Count  # of the formula, which is solved without looking at the problem
    assignments: Array
    states: Array


def pair_solutions(problem: Problem, budget: Budget) -> Pairing:
    """Reduces a problem to #SAT, and pairs the formula's solutions with the problem's states."""
    encoding = encoding_of(problem)
    if encoding is None or not encoding.determined or problem.weighted:
        raise OutOfReach("this model has no reduction that keeps its count")
    encoding = encoding.restricted(problem.site_logs())
    formula = Sat(Formula("cnf", encoding.size, encoding.clauses))
    search = formula.encoding()
    assert search
    count = find_reference(formula, budget.limited(_WORK)).count
    found = islice(search.solutions(formula.site_logs(), budget), MOST_PAIRS)
    assignments = np.array(list(found), np.int8).reshape(-1, encoding.size)
    literals = encoding.literals
    holds = (assignments[:, np.abs(literals) - 1] == (literals > 0)) & (literals != 0)
    states = problem.values[holds.argmax(axis=2)].astype(problem.dtype)
    order = np.lexsort(states.T[::-1])
    return Pairing(formula, count, assignments[order], states[order])
