"""A guaranteed count of perfect matchings and permanents beyond exact reach.

It is the Huber–Law sampler's rate of acceptance times its bound. The trials needed grow as the ratio of
that bound to the count, over ε².
"""

import math

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import NoSolutions
from tallyscope.engine.core.estimator import METHODS
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.estimators.acceptance import AcceptanceEstimator
from tallyscope.engine.models.matchings.huber_law import HuberLaw

_PILOT_BLOCKS, _LONGEST_WORTH_A_GUARANTEE = 16, 5.0


@METHODS.add
class HuberLawCount(AcceptanceEstimator):
    """An estimate of a permanent with a guaranteed interval, quick on dense matrices."""

    name = "huber-law"
    title = "Huber–Law"
    summary = "The Huber–Law sampler's rate of acceptance, times its upper bound on the permanent."
    rank = 21
    sampler_type = HuberLaw

    @classmethod
    def forecast(cls, problem: Problem, epsilon: float, delta: float) -> float:
        """From a short pilot, so that `auto` takes this guaranteed interval wherever it comes quickly."""
        try:
            sampler = HuberLaw(problem, {}, None, Budget())
        except NoSolutions:
            return math.inf
        hits = sum(
            sampler.draw(Stream(0, (number,))).accepted_before(sampler.block_size)
            for number in range(_PILOT_BLOCKS)
        )
        work = (
            _PILOT_BLOCKS * sampler.block_size * sampler.trial_work * 2 * (5 - math.log(delta)) / epsilon**2
        )
        return work / hits if hits > 2 and work / hits < _LONGEST_WORTH_A_GUARANTEE else math.inf
