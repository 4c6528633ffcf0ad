"""A run's figures at each checkpoint, which the convergence plots draw."""

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.estimator import Estimate
from tallyscope.engine.core.intervals import chance_interval, histogram_mean
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.run.snapshot import POINT, Point
from tallyscope.engine.verdict.distance import noise_floor, total_variation
from tallyscope.engine.verdict.examination import Examination

_CHECKPOINT_RATIO = 1.08


def next_checkpoint(trials: int) -> int:
    """Verdicts, stopping rules and plot points fall on these fixed numbers of trials."""
    return max(trials + 1, int(trials * _CHECKPOINT_RATIO))


class History:
    """The points of a run so far, at checkpoints that grow further apart."""

    def __init__(self, problem: Problem, truth: ExactSummary | None, examination: Examination, delta: float):
        self.checkpoint = 1  # the next
        self._lowest_statistic, self._cells = problem.statistic.low, truth.cells if truth else None
        self._examination, self._delta = examination, delta
        self._points = np.empty(0, POINT)

    def record(self, point: Point) -> None:
        """Keeps a point, and moves on to the next checkpoint."""
        self._points, self.checkpoint = self.ending_at(point), next_checkpoint(self.checkpoint)

    def ending_at(self, point: Point) -> Array:
        """The kept points before this one, and then this one."""
        return np.append(self._points[self._points["trials"] < point.trials], np.array([point], POINT))

    def point(self, trials: int, estimate: Estimate | None, rejects: bool) -> Point:
        """The run's figures as they stand."""
        tally, known = self._examination.tally, dict[str, float]()
        if estimate:
            known.update(estimate=estimate.log, estimate_low=estimate.low, estimate_high=estimate.high)
            known.update(estimate_error=estimate.relative_error)
        if tally.possible:
            mean, low, high = (
                self._lowest_statistic + x for x in histogram_mean(tally.statistic_counts, self._delta)
            )
            known.update(mean=mean, mean_low=low, mean_high=high)
        if rejects:
            low, high = chance_interval(float(tally.samples), float(trials), self._delta)
            known.update(acceptance=tally.samples / trials, acceptance_low=low, acceptance_high=high)
        if self._cells and tally.samples:
            low, floor, high = noise_floor(self._cells.masses, float(tally.samples))
            known.update(floor_low=low, floor=floor, floor_high=high)
            known.update(distance=total_variation(tally.cell_counts, self._cells.masses, tally.samples))
        bias_test = (self._examination.stationarity or self._examination).bias_test
        if bias_test.flags:
            known.update(evidence=bias_test.log_evidence)
        if self._examination.distance_shown:
            known.update(tv_lower=self._examination.distance_shown)
        return Point(trials, tally.samples, **known)
