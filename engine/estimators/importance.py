"""Counts of perfect matchings and permanents beyond exact reach."""

import math
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.base.budget import Budget
from tallyscope.engine.base.counts import format_log
from tallyscope.engine.base.errors import NoSolutions
from tallyscope.engine.base.randomness import Stream
from tallyscope.engine.estimators.acceptance import AcceptanceEstimator
from tallyscope.engine.estimators.estimator import METHODS, Estimate, Estimator
from tallyscope.engine.exact.pairing_reference import PairingReference
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.samplers.exact import Exact
from tallyscope.engine.samplers.feed import Feed
from tallyscope.engine.samplers.huber_law import HuberLaw
from tallyscope.engine.samplers.importance import Importance, WeighedBlock
from tallyscope.engine.samplers.sampler import Sampler
from tallyscope.engine.stats.weights import LEAST_EFFECTIVE_SIZE, Weights

_SLOW_DRAW, _PROPOSALS_A_SLOW_DRAW = 3e-4, 16
_PILOT_BLOCKS, _LONGEST_WORTH_A_GUARANTEE = 16, 5.0


@dataclass(frozen=True)
class ImportanceEstimate(Estimate):
    """Until the weights allow an approximate interval, it is the guaranteed `least` to infinity."""

    least: float
    effective_size: float

    @property
    def value_text(self) -> str:
        return super().value_text if self.log > -math.inf else "no estimate yet"

    @property
    def interval_text(self) -> str:
        if self.log == -math.inf:
            return "every proposal so far met a dead end"
        floor = f"at least {format_log(self.least, self.figures)}"
        if not self.guaranteed:
            return f"{super().interval_text} · {floor}, guaranteed"
        lack = f"an upper end needs {LEAST_EFFECTIVE_SIZE} effective samples, not {int(self.effective_size)}"
        return f"{floor} · {100 * self.confidence:g}%, guaranteed · {lack}"


@METHODS.add
class ImportanceCount(Estimator):
    name = "importance"
    title = "Importance sampling"
    summary = "The mean of μ(x)/q(x) over guessed matchings. Only its lower bound is guaranteed."
    rank = 20

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return Importance.why_not(problem)

    @classmethod
    def accompanies(cls, sampler: Sampler) -> bool:
        """Also beside a formula's exact samples, whose pins are too slow for self-reduction."""
        by_formula = type(sampler) is Exact and isinstance(sampler.reference, PairingReference)
        return by_formula or type(sampler) is Importance

    def prepare(self) -> None:
        context = self.context
        if context.feed and type(context.feed.sampler) is Importance:
            self._feed = context.feed
        else:
            slow = context.feed and context.reference and context.reference.draw_work > _SLOW_DRAW
            sampler = Importance(
                self.problem, {"candidates": _PROPOSALS_A_SLOW_DRAW if slow else 1}, None, context.budget
            )
            self._feed = Feed(sampler, context.stream, context.threads, wants_samples=False)
        # Sums and the bound's running maximum move on a whole block at a time, wherever the stops fall.
        self._trials, self._settled, self._floor, self._unsettled = 0, Weights(), -math.inf, np.zeros(0)

    def advance_to(self, trials: int) -> None:
        for block, start, stop in self._feed.spans(self._trials, trials):
            assert isinstance(block, WeighedBlock)
            self._trials, self._unsettled = self._trials + stop - start, block.log_weights[:stop]
            if stop == len(block.log_weights):
                self._settled, self._unsettled = self._settled.adding(self._unsettled), np.zeros(0)
                self._floor = max(self._floor, self._settled.log_lower_bound(self.context.delta))

    def estimate(self) -> Estimate | None:
        weights, delta = self._settled.adding(self._unsettled), self.context.delta
        if not weights.size:
            return None
        floor, interval = max(self._floor, weights.log_lower_bound(delta)), weights.log_interval(delta)
        low, high = interval or (floor, math.inf)
        return ImportanceEstimate(
            weights.log_mean,
            low,
            high,
            1 - delta,
            interval is None,
            weights.size,
            floor,
            weights.effective_size,
        )


@METHODS.add
class HuberLawCount(AcceptanceEstimator):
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
