"""The textbook FPRAS for #DNF: Chebyshev's inequality at a fixed budget, then the median trick.

On m clauses, a run of 3m/ε² Karp–Luby trials is within a factor 1 ± ε with chance at least 2/3. The
median of O(ln(1/δ)) runs is so with chance 1 − δ. The guarantee is for the end of the budget only.

Source: the first lecture of Stanford's Counting & Sampling (CS 263).
"""

import math
from dataclasses import replace
from itertools import count

import numpy as np

from tallyscope.engine.core.arrays import log_of, log_sum
from tallyscope.engine.core.estimator import METHODS, Estimate, two_sided_accuracy
from tallyscope.engine.estimators.acceptance import AcceptanceEstimator, lecture_budget
from tallyscope.engine.models.formulas.karp_luby import KarpLuby


def log_median_failure(runs: int, failure: float = 1 / 3) -> float:
    """ln P[more than half of an odd number of independent runs fail]."""
    failed = np.arange(1, runs + 1)
    log_ways = np.cumsum(np.log((runs + 1 - failed) / failed))
    terms = log_ways + failed * log_of(failure) + (runs - failed) * math.log1p(-failure)
    return float(log_sum(terms[runs // 2 :]))


def runs_for(delta: float) -> int:
    """The fewest runs, each right with chance 2/3, whose median is right with chance 1 − delta."""
    return next(runs for runs in count(1, 2) if log_median_failure(runs) <= math.log(delta) + 1e-12)


@METHODS.add
class FixedBudget(AcceptanceEstimator):
    """Runs as many trials as the proof asks for, however soon the estimate settles."""

    name = "fixed-budget"
    title = "Fixed budget, median trick"
    summary = "The median of enough Karp–Luby runs of t = 3m/ε² trials each. It answers only at the end."
    rank = 70
    sampler_type = KarpLuby

    @property
    def _accuracy(self) -> float:
        return self.context.epsilon

    def prepare(self) -> None:
        super().prepare()
        self._each = math.ceil(lecture_budget(self._blocks.sampler, self._accuracy))
        self._runs = runs_for(self.context.delta)
        self._totals = [0]  # accepted by the end of each run

    def advance_to(self, trials: int) -> None:
        while self._trials < min(trials, self._each * self._runs):
            end = self._each * len(self._totals)
            super().advance_to(min(trials, end))
            if self._trials == end:
                self._totals.append(self._accepted)

    def exhausted(self) -> str | None:
        return "its budget is spent" if len(self._totals) > self._runs else None

    def estimate(self) -> Estimate | None:
        if not self.exhausted():
            return None
        log = float(log_of(np.median(np.diff(self._totals)) / self._each) + self._blocks.sampler.log_scale)
        low, high = log - math.log1p(self._accuracy), log - math.log1p(-self._accuracy)
        return Estimate(log, low, high, 1 - self.context.delta, guaranteed=True, trials=self._trials)

    def landmarks(self) -> dict[str, float]:
        return {"one run: 3m/ε²": self._each, f"median of {self._runs}": self._each * self._runs}


@METHODS.add
class OneSided(FixedBudget):
    """The same estimate, scaled down so that it errs on one side only."""

    name = "one-sided"
    title = "Fixed budget, one-sided"
    summary = "The fixed budget in the lecture's form: a Z with the count in [Z, (1 + ε)Z]."
    rank = 71

    @property
    def _accuracy(self) -> float:
        return two_sided_accuracy(self.context.epsilon)

    def estimate(self) -> Estimate | None:
        estimate = super().estimate()
        return estimate and replace(estimate, log=estimate.low)

    def answer(self, estimate: Estimate) -> float:
        return estimate.low
