"""How well the score predicts the density a step away: μ(x + Δx)/μ(x) ≈ exp(∇log μ(x)·Δx)."""

from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.models.density.density import Density


class StepRatios(NamedTuple):
    """Natural logarithms of the ratio at x + share × Δx."""

    true: Array
    predicted: Array


def step_ratios(problem: Density, start: Array, step: Array, shares: Array) -> StepRatios:
    """The true and the predicted log ratio, at each share of a step."""
    true = problem.log_weight(start + np.outer(shares, step)) - problem.log_weight(start)
    return StepRatios(true, shares * float(problem.score(start)[0] @ step))
