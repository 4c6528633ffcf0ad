"""Bucket elimination: the exact answer for a product of tables, summing out one variable at a time.

Time and memory are exponential in the number of variables that the order ties together, which is
at least the tree width of what is left after pruning.
"""

from contextlib import suppress

import numpy as np

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import factors_of
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import ROUTES, Reference, route
from tallyscope.engine.exact.circuit import CircuitReference
from tallyscope.engine.exact.dense import METHOD, WORK_FOR_DIGITS, DenseReference
from tallyscope.engine.exact.dense_passes import ENTRY_WORK
from tallyscope.engine.exact.elimination_circuit import elimination_circuit, suits_a_circuit
from tallyscope.engine.exact.listing import no_states
from tallyscope.engine.exact.order_search import searched_elimination
from tallyscope.engine.exact.pruning import pruned

_RANK = 40
_MOST_ENTRIES = 1e15
_WORK_WORTH_AVOIDING = 0.05


@route("elimination", _RANK)
def eliminate(problem: Problem, budget: Budget) -> Reference | None:
    """A circuit if that is small. Otherwise dense tables, unless a later route is quicker."""
    factors = factors_of(problem)
    if factors is None:
        return None
    if (tables := pruned(factors, problem.site_logs(), budget)) is None:
        return no_states(problem, METHOD)
    # Every digit of a whole number takes a slower pass for each prime.
    passes = 1 if problem.weighted else 1 + np.log(tables.sizes).sum() // 20
    plan = searched_elimination(tables.scopes, tables.sizes, passes * ENTRY_WORK, budget)
    if plan is None or plan.table_size > _MOST_ENTRIES:
        raise OutOfReach("its variables are too densely connected")
    if suits_a_circuit(plan):
        return CircuitReference(problem, elimination_circuit(tables, plan, budget), METHOD, budget)
    reference = DenseReference(problem, factors, tables, plan, budget)
    work = min(passes * reference.pass_work, reference.pass_work + WORK_FOR_DIGITS)
    for later in ROUTES if work > _WORK_WORTH_AVOIDING else ():
        with suppress(OutOfReach):
            if later.rank > _RANK and (found := later.attempt(problem, budget.limited(work / 2))):
                return found
    budget.spend(reference.pass_work)
    return reference
