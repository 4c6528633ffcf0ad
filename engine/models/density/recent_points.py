"""The latest samples of a continuous problem, for drawing as dots."""

from typing import Self

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.sampler import Sampler
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.watchers import WATCHERS, Watcher

_KEPT = 500


@WATCHERS.add
class RecentPoints(Watcher):
    """Keeps a fixed number of a run's samples."""

    name = "cloud"

    def __init__(self, variables: int):
        self._latest: Array = np.empty((0, variables))

    @classmethod
    def for_run(cls, experiment: Experiment, sampler: Sampler, truth: ExactSummary | None) -> Self | None:
        return None if sampler.problem.discrete else cls(len(sampler.problem.variables))

    def add(self, samples: Array, trials: int) -> None:
        self._latest = np.concatenate([self._latest, samples[-_KEPT:]])[-_KEPT:]

    def reach_checkpoint(self) -> None:
        pass

    def summary(self) -> Array:
        return self._latest
