"""A count from the weights of a sequential importance sampler.

The mean weight is unbiased and the lower bound is guaranteed. The interval is approximate, because the
weights have no useful maximum. The proposals needed grow as their relative variance over ε², and that
variance can be exponential in the instance's size.
"""

import math
from dataclasses import replace

import numpy as np

from tallyscope.engine.core.estimator import METHODS, Estimate, Estimator
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.sampler import SAMPLERS, Sampler
from tallyscope.engine.core.trial_blocks import TrialBlocks
from tallyscope.engine.estimators.bracket import Bracket
from tallyscope.engine.estimators.doubts import HiddenModes, low_end_only
from tallyscope.engine.estimators.weights import LEAST_EFFECTIVE_SIZE, Weights
from tallyscope.engine.samplers.importance import ImportanceSampler, WeighedBlock

_SLOW_DRAW, _PROPOSALS_A_SLOW_DRAW = 3e-4, 16
_TRIALS_A_CHECK = 2  # for each one of the second sweep


def _sampler_for(problem: Problem) -> type[ImportanceSampler] | None:
    kinds = (each for each in SAMPLERS if issubclass(each, ImportanceSampler))
    return next((each for each in kinds if not each.why_not(problem)), None)


class _Sweep:
    """The weights of one sampler's proposals."""

    def __init__(self, feed: TrialBlocks, delta: float):
        self._blocks, self._delta = feed, delta
        # Sums and the bound's running maximum move on a whole block at a time, wherever the stops fall.
        self._trials, self._settled, self._least, self._unsettled = 0, Weights(), -math.inf, np.zeros(0)

    def advance_to(self, trials: int) -> None:
        for block, start, stop in self._blocks.spans(self._trials, trials):
            assert isinstance(block, WeighedBlock)
            self._trials, self._unsettled = self._trials + stop - start, block.log_weights[:stop]
            if stop == len(block.log_weights):
                self._settled, self._unsettled = self._settled.adding(self._unsettled), np.zeros(0)
                self._least = max(self._least, self._settled.log_lower_bound(self._delta))

    def summary(self) -> tuple[Weights, float]:
        """The weights so far, and the log of the count's guaranteed lower bound."""
        weights = self._settled.adding(self._unsettled)
        return weights, max(self._least, weights.log_lower_bound(self._delta))


@METHODS.add
class ImportanceCount(Estimator):
    """A rare heavy weight may never come, and then the mean is too low while its spread looks small.

    So a second sampler sweeps the graph from the other end, and the interval is given only while both have
    one and they agree. Otherwise the count is put between a guaranteed lower bound and a certain ceiling.
    """

    name = "importance"
    title = "Importance sampling"
    summary = "The mean of μ(x)/q(x) over guessed states. Only its lower bound is guaranteed."
    rank = 20

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return (
            None if _sampler_for(problem) else "it needs perfect matchings, a permanent or Hamiltonian tours"
        )

    @classmethod
    def accompanies(cls, sampler: Sampler) -> bool:
        kind = _sampler_for(sampler.problem)
        return kind is not None and kind.counts_beside(sampler)

    def prepare(self) -> None:
        context, kind = self.context, _sampler_for(self.problem)
        assert kind is not None
        if context.blocks and isinstance(context.blocks.sampler, kind):
            feed, sampler = context.blocks, context.blocks.sampler
        else:
            slow = context.blocks and context.reference and context.reference.draw_work > _SLOW_DRAW
            sampler = kind(
                self.problem, {"candidates": _PROPOSALS_A_SLOW_DRAW if slow else 1}, None, context.budget
            )
            feed = TrialBlocks(sampler, context.stream, context.threads, wants_samples=False)
        opposed = TrialBlocks(
            sampler.backwards(), context.stream.child(0, 0), context.threads, wants_samples=False
        )
        self._main, self._check = _Sweep(feed, context.delta / 2), _Sweep(opposed, context.delta / 2)
        self._floor, self._hidden = Bracket(context).estimate(0).floor, HiddenModes(context, self.name)
        self._ceiling = sampler.log_ceiling + 1e-12 * (len(self.problem.sizes) + abs(sampler.log_ceiling))

    def advance_to(self, trials: int) -> None:
        self._main.advance_to(trials)
        self._check.advance_to(trials // _TRIALS_A_CHECK)

    def estimate(self) -> Estimate | None:
        found = self._own_estimate()
        doubt = found and not found.doubt and self._hidden.doubt(found)
        return low_end_only(found, self._ceiling, doubt) if found and doubt else found

    def exhausted(self) -> str | None:
        found = self._own_estimate() if self.context.unasked else None
        settled = found and found.is_within(self.context.epsilon) and self._hidden.doubt(found)
        return self._hidden.advice if settled else None

    def _own_estimate(self) -> Estimate | None:
        (weights, least), (others, others_least) = self._main.summary(), self._check.summary()
        if not weights.size:
            return None
        delta, floor, ceiling = self.context.delta, self._floor, self._ceiling
        least = min(max(floor, least, others_least), ceiling)
        sure = Estimate(math.nan, least, ceiling, 1 - delta, True, weights.size, floor=floor, ceiling=ceiling)
        interval, check = weights.log_interval(delta), others.log_interval(delta)
        if not (interval and check):
            effective = int(min(weights.effective_size, others.effective_size))
            return replace(sure, doubt=f"{effective} effective samples of the {LEAST_EFFECTIVE_SIZE} needed")
        low, high = max(interval[0], least), min(interval[1], ceiling)
        if max(low, check[0]) > min(high, check[1]):
            return replace(sure, doubt="sweeps from opposite ends disagree")
        return replace(sure, log=min(max(weights.log_mean, low), high), low=low, high=high, guaranteed=False)
