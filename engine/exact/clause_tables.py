"""A narrow CNF as a product of tables, which are far quicker than a search where little propagates."""

import math
from contextlib import suppress

import numpy as np

from tallyscope.engine.core.arrays import Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.exact.dense import WORK_FOR_DIGITS, DenseReference
from tallyscope.engine.exact.dense_passes import ENTRY_WORK
from tallyscope.engine.exact.order_search import searched_elimination
from tallyscope.engine.exact.pruning import pruned

_LONGEST = 12


def by_tables(
    problem: Problem, encoding: Encoding, most_work: float, budget: Budget
) -> DenseReference | None:
    """If no Boolean is hidden, and tables give marginals and every digit within so many nominal seconds."""
    clauses, size = encoding.clauses, len(problem.sizes)
    if not encoding.is_boolean or encoding.size > size or clauses.lengths.max(initial=0) > _LONGEST:
        return None
    # All clauses share one table, whose index is the number of true literals.
    negatives = np.bincount(clauses.owners, clauses.items < 0, clauses.size).astype(np.int64)
    scopes = Rows(clauses.starts, np.abs(clauses.items) - 1)
    factors = Factors(scopes, np.sign(clauses.items), negatives, np.append(-np.inf, np.zeros(_LONGEST)))
    with suppress(OutOfReach):
        tables = pruned(factors, problem.site_logs(), budget)
        if tables and (plan := searched_elimination(tables.scopes, tables.sizes, ENTRY_WORK, budget)):
            reference = DenseReference(problem, factors, tables, plan, budget)
            passes = 1 if problem.weighted else 2 * (size * math.log(2) / 21 + 1)
            if reference.can_draw and passes * reference.pass_work < min(most_work, WORK_FOR_DIGITS):
                budget.spend(reference.pass_work)
                return reference
    return None
