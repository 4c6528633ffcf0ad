"""Counts from how often a sampler accepts: count = P[accept] × a known scale."""

import math
from typing import ClassVar

from tallyscope.engine.base.arrays import log_of
from tallyscope.engine.estimators.estimator import METHODS, Estimate, Estimator
from tallyscope.engine.estimators.overlap import exact_work_for_a_dnf, overlap_of
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.samplers.feed import Feed
from tallyscope.engine.samplers.karp_luby import KarpLuby
from tallyscope.engine.samplers.karp_luby_madras import KarpLubyMadras
from tallyscope.engine.samplers.rejection import Rejection
from tallyscope.engine.samplers.sampler import Sampler
from tallyscope.engine.stats.intervals import chance_interval


def lecture_budget(sampler: Sampler, epsilon: float) -> float:
    """t = 3m/ε², after which the estimate is within ε with chance 2/3."""
    assert sampler.least_acceptance is not None
    return 3 / (sampler.least_acceptance * epsilon**2)


class AcceptanceEstimator(Estimator):
    sampler_type: ClassVar[type[Sampler]]

    @classmethod
    def forecast(cls, problem: Problem, epsilon: float, delta: float) -> float:
        cost = overlap_of(problem).get(cls.sampler_type)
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
    def exact_allowance(cls, problem: Problem) -> float:
        work = exact_work_for_a_dnf(problem)
        return super().exact_allowance(problem) if work is None else work

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return cls.sampler_type.why_not(problem)

    @classmethod
    def accompanies(cls, sampler: Sampler) -> bool:
        return type(sampler) is cls.sampler_type

    def prepare(self) -> None:
        context = self.context
        if context.feed and self.accompanies(context.feed.sampler):
            self._feed = context.feed
        else:
            sampler = self.sampler_type(self.problem, self.options, context.reference, context.budget)
            self._feed = Feed(sampler, context.stream, context.threads, wants_samples=False)
        self._trials = self._accepted = 0

    def advance_to(self, trials: int) -> None:
        for block, start, stop in self._feed.spans(self._trials, trials):
            self._accepted += block.accepted_before(stop) - block.accepted_before(start)
            self._trials += stop - start

    def estimate(self) -> Estimate | None:
        if not self._trials:
            return None
        delta, sampler = self.context.delta, self._feed.sampler
        low, high = chance_interval(float(self._accepted), float(self._trials), delta)
        chances = [self._accepted / self._trials, low, high]
        log, low, high = (log_of(chances) + sampler.log_scale).tolist()
        return Estimate(log, low, high, 1 - delta, guaranteed=True, trials=self._trials)


@METHODS.add
class KarpLubyCount(AcceptanceEstimator):
    name = "karp-luby"
    title = "Karp–Luby"
    summary = "Karp–Luby's rate of acceptance, times the sum of the clauses' sizes."
    rank = 10
    is_fpras = True
    sampler_type = KarpLuby

    def landmarks(self) -> dict[str, float]:
        epsilon = self.context.epsilon
        return {f"3m/ε², ε = {epsilon:g}": lecture_budget(self._feed.sampler, epsilon)}


@METHODS.add
class KarpLubyMadrasCount(KarpLubyCount):
    name = "karp-luby-madras"
    title = "Karp–Luby–Madras"
    summary = "Karp–Luby with clauses tested at random, whose time does not grow with their overlap."
    rank = 11
    sampler_type = KarpLubyMadras  # type: ignore[assignment]


@METHODS.add
class MonteCarloCount(AcceptanceEstimator):
    name = "monte-carlo"
    title = "Monte Carlo"
    summary = "Rejection sampling's rate of acceptance, divided by C."
    rank = 50
    parameters = Rejection.parameters
    sampler_type = Rejection
