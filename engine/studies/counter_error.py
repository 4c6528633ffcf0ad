"""How a counter's error becomes total variation, and how the Jerrum–Sinclair walk removes it."""

import math
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of
from tallyscope.engine.core.counts import format_log
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.estimators.reductions.counters import exact_counter, remembered, spoilt
from tallyscope.engine.estimators.reductions.from_counter import FromCounter, descent_bound, usual_steps
from tallyscope.engine.estimators.reductions.tree import Tree
from tallyscope.engine.studies.study import Result, Setting, registered

_ERRORS = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 3])
_MOST_NODES = 8000


@dataclass(frozen=True, eq=False)
class CounterError(Result):
    """Exact total variation over all states, when each count is off by a factor 1 + error."""

    errors: Array
    descent: Array
    bounds: Array
    tree_walk: Array

    def __str__(self) -> str:
        at = int(np.searchsorted(self.errors, 1))
        descent, walk = (format_log(float(log_of(each[at])), 2) for each in (self.descent, self.tree_walk))
        return (
            f"With counts off by a factor of 2, total variation is {descent} for the walk down, "
            f"and {walk} for the Jerrum–Sinclair walk."
        )


@registered("counter-error", "Counter's error", why_not=FromCounter.why_not)
def counter_error(setting: Setting) -> CounterError:
    """The exact total variation of both walks on the self-reduction tree, against the counter's error."""
    problem, truth = setting.problem, setting.required_truth()
    counter, levels = remembered(exact_counter(truth.reference)), len(problem.variables) - len(problem.pins)
    if math.log(_MOST_NODES) < truth.reference.log_support() < math.inf:
        raise OutOfReach(f"the tree has more than {_MOST_NODES:,} nodes")

    def distance(factor: float, climbs: bool) -> float:
        tree = Tree(problem, spoilt(counter, factor), climbs, setting.budget)
        states, chances = tree.exact_law(usual_steps(levels, factor) if climbs else levels, _MOST_NODES)
        return float(np.abs(chances - np.exp(problem.log_weight(states) - truth.count.log)).sum() / 2)

    descent, walk = (np.array([distance(1 + error, climbs) for error in _ERRORS]) for climbs in (False, True))
    return CounterError(_ERRORS.copy(), descent, descent_bound(levels, _ERRORS), walk)
