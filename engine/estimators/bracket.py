"""What can be guaranteed of a count that is out of exact reach, and the method that gives just that.

The floor, from mean field, and the ceiling, from mini-buckets, always hold. The interval between them is
from importance sampling, and ever misses with chance at most δ. The proposals that it needs grow with the
ratio of the ceiling to the count.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.capabilities import factors_of
from tallyscope.engine.core.errors import NoSolutions, OutOfReach
from tallyscope.engine.core.estimator import METHODS, Context, Estimate, Estimator
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.estimators.mean_field import MeanField
from tallyscope.engine.estimators.mini_buckets import MiniBuckets
from tallyscope.engine.estimators.weights import Weights

_LARGEST_TABLES = (2**8, 2**11, 2**14, 2**17, 2**20)
_MOST_ENTRIES = 4e7
_VALUES_A_BLOCK = 2**21
_STARTS = 4  # for mean field, of each random kind at each size of table
_WORK_FOR_CONSTANT_STATES, _WORK_FOR_A_STATE = 1.0, 2.0
_ROUNDING = 1e-12
_WIDEST_TO_CLOSE = math.log(1e4)  # the ceiling over the count, past which the proposals would take minutes
_STREAM = 9  # a child that the estimators leave alone
_WORK_A_TRIAL, _WORK_ON_CREDIT = 1e-5, 0.02


class Bracket:
    """A certain floor and ceiling, and a guaranteed interval between them. All only tighten.

    A product of tables gets mean field, and mini-buckets of growing size with importance sampling from
    each. Any other problem gets one state's weight, and the ceiling that rejection sampling uses.
    """

    def __init__(self, context: Context):
        self._context, problem = context, context.problem
        self._stream, factors, own = context.stream.child(_STREAM), factors_of(problem), problem.site_logs()
        self._floor, self._ceiling = -math.inf, math.inf
        self._low, self._high, self._mean = -math.inf, math.inf, math.nan  # from importance sampling
        self._scale = 1 + float(np.abs(own[own > -np.inf]).sum()) + len(own)
        self._spent, self.proposals = 0.0, 0
        self.searched = factors is None  # whether the first search for heavy states is over
        self._built = factors is None  # whether the ceiling is final
        self.exact = False  # whether the mini-buckets were whole
        if problem.log_ceiling is not None:
            self._ceiling = problem.log_ceiling + float(log_sum(own).sum())
        self._state = None
        with suppress(OutOfReach):
            self._state = problem.find_state(context.budget.limited(_WORK_FOR_A_STATE))
            if self._state is None:
                raise NoSolutions
            self._floor = float(problem.log_weight(self._state)[0])
        self._modes, self._work = None, iter(list[float]())
        if factors is not None:
            self._scale += len(factors.offsets) * np.abs(factors.logs[factors.logs > -np.inf]).max(initial=1)
            self._modes = MeanField(problem, factors)
            self._work = self._tighten(factors, self._modes)

    def work_until(self, seconds: float) -> None:
        """Tighten for so many nominal seconds in all."""
        while self._spent < seconds:
            self._context.budget.check()
            self._spent += next(self._work, math.inf)

    def exhausted(self) -> bool:
        """Whether more work would change nothing."""
        return self._spent == math.inf

    def may_close_on(self, log: float) -> bool:
        """Whether more work could soon give a narrow interval round a count of about this size."""
        return not self.exhausted() and (not self._built or self._ceiling - log < _WIDEST_TO_CLOSE)

    def include(self, states: Array) -> None:
        """Raise the floor to the weight of some states that were found elsewhere."""
        logs = self._context.problem.log_weight(np.unique(states, axis=0))
        self._floor = max(self._floor, float(log_sum(logs)))

    def heavy_states(self, stream: Stream, number: int) -> Array | None:
        """States from the modes that make the floor, if there are any."""
        return self._modes.draw(stream, number) if self._modes else None

    def estimate(self, trials: int, doubt: str = "") -> Estimate:
        """The bounds as they stand, with a value between them only if they are within a factor of 10."""
        slack = _ROUNDING * float(self._scale)
        floor = max(self._floor, self._modes.log_floor if self._modes else -math.inf) - slack
        ceiling = self._ceiling + slack
        low, high = max(floor, self._low - slack), min(ceiling, self._high + slack)
        if low > high:  # the sampled interval has missed, as it may with chance δ
            low, high = floor, ceiling
        log = (low + high) / 2 if math.isnan(self._mean) else min(max(self._mean, low), high)
        confidence = 1.0 if (low, high) == (floor, ceiling) else 1 - self._context.delta
        log = log if high - low < math.log(10) else math.nan
        return Estimate(log, low, high, confidence, True, trials, floor=floor, ceiling=ceiling, doubt=doubt)

    def vetted(self, estimate: Estimate) -> Estimate:
        """An approximate interval, or the bounds in its place if they contradict it."""
        sure = self.estimate(estimate.trials, "the approximate interval lies outside these bounds")
        if estimate.high < sure.low or sure.high < estimate.low:
            return sure
        return replace(estimate, floor=sure.floor, ceiling=sure.ceiling)

    def _tighten(self, factors: Factors, modes: MeanField) -> Iterator[float]:
        problem, sampling = self._context.problem, None
        if self._state is not None:
            yield from modes.climb_from(self._state)
        limit = self._spent + _WORK_FOR_CONSTANT_STATES
        for value in range(problem.width):
            if self._spent < limit:
                yield from modes.climb_from(np.minimum(value, problem.sizes - 1))
        for stage, largest in enumerate(_LARGEST_TABLES):
            for turn in range(_STARTS):
                yield from modes.cool(self._stream.child(0, stage, turn))
            buckets, began = MiniBuckets(problem, factors, largest), self._spent
            if not (yield from buckets.build(_MOST_ENTRIES)):
                break
            if buckets.log_ceiling == -math.inf:
                raise NoSolutions
            self._ceiling = min(self._ceiling, buckets.log_ceiling)
            if buckets.exact:
                self._floor, self.exact, self.searched = buckets.log_ceiling, True, True
                return
            # Each size samples for as long as it took to build, and the last for ever.
            sampling, until = self._sample(buckets, modes, stage), 2 * self._spent - began
            while self._spent < until or not self.searched:
                yield next(sampling)
            if 4 * buckets.entries > _MOST_ENTRIES:
                break
        self.searched = self._built = True
        yield from sampling or ()

    def _sample(self, buckets: MiniBuckets, modes: MeanField, stage: int) -> Iterator[float]:
        problem, weights = self._context.problem, Weights()
        alpha = self._context.delta / (2 * len(_LARGEST_TABLES))
        size = int(np.clip(_VALUES_A_BLOCK / len(problem.sizes), 16, 4096))
        for number in count():
            states, logs = yield from buckets.draw(self._stream.child(1, stage, number), size)
            weights, self.proposals = weights.adding(logs), self.proposals + size
            low, high = weights.log_bounded_interval(buckets.log_ceiling, alpha)
            self._low = max(self._low, low, weights.log_lower_bound(alpha))
            self._high, self._mean = min(self._high, high), weights.log_mean
            if not number:
                for state in states[np.argsort(-problem.log_weight(states), kind="stable")[:_STARTS]]:
                    yield from modes.climb_from(state)
                self.searched = True


@METHODS.add
class BoundedImportance(Estimator):
    """A trial stands for a fixed amount of work, since the bounds take some before any proposal."""

    name = "mini-buckets"
    title = "Mini-buckets"
    summary = "A certain floor and ceiling, with a guaranteed interval from importance sampling between."
    rank = 35

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if factors_of(problem) else "it needs a spin system or a Markov network"

    def prepare(self) -> None:
        self._bracket = Bracket(self.context)

    def advance_to(self, trials: int) -> None:
        self._bracket.work_until(_WORK_A_TRIAL * trials + _WORK_ON_CREDIT * math.log1p(trials))

    def estimate(self) -> Estimate:
        estimate = self._bracket.estimate(self._bracket.proposals)
        return replace(estimate, doubt="they are still far apart") if math.isnan(estimate.log) else estimate

    def exhausted(self) -> str | None:
        return "the bounds can come no closer" if self._bracket.exhausted() else None
