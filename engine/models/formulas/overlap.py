"""What the shape of a DNF says about the quickest way to count it."""

import math
from functools import lru_cache

import numpy as np

from tallyscope.engine.core.arrays import log_sum
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import TrialCost
from tallyscope.engine.core.errors import NoSolutions
from tallyscope.engine.models.formulas.dnf import Dnf
from tallyscope.engine.models.formulas.karp_luby import KarpLuby
from tallyscope.engine.models.formulas.karp_luby_madras import KarpLubyMadras
from tallyscope.engine.samplers.rejection import Rejection

_FEW_VARIABLES, _FEW_CLAUSES, _FEW_CYCLES = 22, 24, 140
_WORK_FOR_A_SMALL_DNF = 0.15
_TOO_QUICK_FOR_PROBES = 2e-7  # nominal seconds for a packed trial


@lru_cache(1)
def trial_costs(problem: Dnf) -> dict[str, TrialCost]:
    """Plain Monte Carlo accepts more often than Karp–Luby exactly when Σ|A_i| exceeds all assignments."""
    work = problem.packed_work
    if work < _TOO_QUICK_FOR_PROBES:
        acceptance, probing, log_sizes = 1.0, math.inf, float(log_sum(problem.cube_logs()))
        if log_sizes == -math.inf:
            raise NoSolutions
    else:
        pilot = KarpLubyMadras(problem, {}, None, Budget())
        acceptance, probing, log_sizes = pilot.usual_acceptance, pilot.trial_work, pilot.log_scale or 0.0
    log_excess = log_sizes - float(log_sum(problem.site_logs()).sum())
    acceptance = min(acceptance, math.exp(-max(0.0, log_excess)))
    # A packed block stops reading clauses once all its trials are covered.
    unread = 2e-11 * len(problem.cubes.rows.items) * max(0.0, 1 - 10 * acceptance)
    return {
        Rejection.name: TrialCost(math.exp(min(0.0, math.log(acceptance) + log_excess)), work),
        KarpLuby.name: TrialCost(acceptance, work + 3e-8 - unread),
        KarpLubyMadras.name: TrialCost(acceptance, probing),
    }


def exact_allowance(problem: Dnf) -> float:
    """The exact search is worth trying with few variables, few clauses, or few cycles between the two."""
    rows = problem.cubes.rows
    used = int(np.count_nonzero(np.bincount(rows.items >> 1)))
    cycles = len(rows.items) - used - rows.size
    return _WORK_FOR_A_SMALL_DNF * (
        used <= _FEW_VARIABLES or rows.size <= _FEW_CLAUSES or cycles <= _FEW_CYCLES
    )
