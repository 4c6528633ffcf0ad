"""Everything exact that a run compares its samples with, fixed before it samples."""

from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.cells import Cells
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import Reference, find_reference
from tallyscope.engine.exact.pairs import Pairs, exact_pairs


@dataclass(frozen=True, eq=False)
class ExactSummary:
    """The count, and those of the exact distributions that were within reach."""

    reference: Reference
    count: Count
    cells: Cells | None = None
    marginals: Array | None = None
    statistic: Array | None = None  # the chance of each value, from the statistic's `low` up
    pairs: Pairs | None = None

    @property
    def statistic_mean(self) -> float | None:
        """The statistic's exact mean, if it is known."""
        statistic = self.reference.problem.statistic
        if statistic.terms is not None and self.marginals is not None:
            return float((statistic.terms * self.marginals).sum())
        if self.statistic is not None:
            return statistic.low + float(self.statistic @ np.arange(len(self.statistic)))
        return None


def exact_summary(problem: Problem, budget: Budget) -> ExactSummary:
    """Raises OutOfReach, with the reason, if there is no reference."""
    reference = find_reference(problem, budget)
    if reference.count.is_zero:
        return ExactSummary(reference, reference.count)
    marginals = reference.marginals()
    cells = None if marginals is None and problem.discrete else reference.cells(budget)
    pairs = None if marginals is None else exact_pairs(reference, marginals, budget)
    return ExactSummary(
        reference, reference.count, cells, marginals, reference.statistic_distribution(budget), pairs
    )
