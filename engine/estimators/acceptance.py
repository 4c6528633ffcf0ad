"""Counts from how often a sampler accepts: count = P[accept] × a known scale."""

from typing import ClassVar

from tallyscope.engine.base.arrays import log_of
from tallyscope.engine.estimators.estimator import METHODS, Estimate, Estimator
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.samplers.feed import Feed
from tallyscope.engine.samplers.karp_luby import KarpLuby
from tallyscope.engine.samplers.rejection import Rejection
from tallyscope.engine.samplers.sampler import Sampler
from tallyscope.engine.stats.intervals import chance_interval


class AcceptanceEstimator(Estimator):
    sampler_type: ClassVar[type[Sampler]]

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
        epsilon, least = self.context.epsilon, self._feed.sampler.least_acceptance
        return {f"3m/ε², ε = {epsilon:g}": 3 / (least * epsilon**2)} if least else {}


@METHODS.add
class MonteCarloCount(AcceptanceEstimator):
    name = "monte-carlo"
    title = "Monte Carlo"
    summary = "Rejection sampling's rate of acceptance, divided by C."
    rank = 50
    parameters = Rejection.parameters
    sampler_type = Rejection
