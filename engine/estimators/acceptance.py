"""Counts from how often a sampler accepts: count = P[accept] × a known scale.

The interval is a confidence sequence for that chance p, so it is guaranteed whenever the run stops.
Reaching a relative error ε takes on the order of ln(1/δ) / (p ε²) trials.
"""

import math
from typing import ClassVar

from tallyscope.engine.core.arrays import log_of
from tallyscope.engine.core.capabilities import HasForecasts
from tallyscope.engine.core.estimator import METHODS, Estimate, Estimator
from tallyscope.engine.core.intervals import chance_interval
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.sampler import Sampler
from tallyscope.engine.core.trial_blocks import TrialBlocks
from tallyscope.engine.samplers.rejection import Rejection


class AcceptanceEstimator(Estimator):
    """Counts a sampler's accepted trials, and scales the interval on their rate."""

    sampler_type: ClassVar[type[Sampler]]

    @classmethod
    def forecast(cls, problem: Problem, epsilon: float, delta: float) -> float:
        cost = problem.trial_costs().get(cls.sampler_type.name) if isinstance(problem, HasForecasts) else None
        if cost is None or not cost.acceptance:
            return math.inf
        evidence = math.log(1 / delta) + 5
        return (
            cost.trial_work
            * evidence
            * (2 * (1 - cost.acceptance) / epsilon + 1)
            / (cost.acceptance * epsilon)
        )

    @classmethod
    def exact_allowance(cls, problem: Problem, epsilon: float) -> float:
        return (
            problem.exact_allowance()
            if isinstance(problem, HasForecasts)
            else super().exact_allowance(problem, epsilon)
        )

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return cls.sampler_type.why_not(problem)

    @classmethod
    def accompanies(cls, sampler: Sampler) -> bool:
        return type(sampler) is cls.sampler_type

    def prepare(self) -> None:
        context = self.context
        if context.blocks and self.accompanies(context.blocks.sampler):
            self._blocks = context.blocks
        else:
            sampler = self.sampler_type(self.problem, self.options, context.reference, context.budget)
            self._blocks = TrialBlocks(sampler, context.stream, context.threads, wants_samples=False)
        self._trials = self._accepted = 0

    def advance_to(self, trials: int) -> None:
        for block, start, stop in self._blocks.spans(self._trials, trials):
            self._accepted += block.accepted_before(stop) - block.accepted_before(start)
            self._trials += stop - start

    def estimate(self) -> Estimate | None:
        if not self._trials:
            return None
        delta, sampler = self.context.delta, self._blocks.sampler
        low, high = chance_interval(float(self._accepted), float(self._trials), delta)
        chances = [self._accepted / self._trials, low, high]
        log, low, high = (log_of(chances) + sampler.log_scale).tolist()
        return Estimate(log, low, high, 1 - delta, guaranteed=True, trials=self._trials)


@METHODS.add
class MonteCarloCount(AcceptanceEstimator):
    """The lecture's naive estimator. Its cost grows as one over the chance of acceptance."""

    name = "monte-carlo"
    title = "Monte Carlo"
    summary = "Rejection sampling's rate of acceptance, divided by C."
    rank = 50
    parameters = Rejection.parameters
    sampler_type = Rejection


def lecture_budget(sampler: Sampler, epsilon: float) -> float:
    """t = 3m/ε², after which the estimate is within ε with chance 2/3."""
    assert sampler.least_acceptance is not None
    return 3 / (sampler.least_acceptance * epsilon**2)
