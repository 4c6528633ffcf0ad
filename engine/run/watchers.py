"""Extra measurements that ride along with a run's samples."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.registry import Registry
from tallyscope.engine.core.sampler import Sampler
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.run.experiment import Experiment


class Watcher(ABC):
    """Sees each of a run's samples, and puts a summary in its snapshots."""

    name: ClassVar[str]
    rank: ClassVar[int] = 50

    @classmethod
    @abstractmethod
    def for_run(cls, experiment: Experiment, sampler: Sampler, truth: ExactSummary | None) -> Self | None:
        """None if this run has nothing for it to watch."""

    @abstractmethod
    def add(self, samples: Array, trials: int) -> None:
        """The samples of the next so many trials. A run's pieces end at every checkpoint."""

    @abstractmethod
    def reach_checkpoint(self) -> None:
        """Called at each of the run's checkpoints."""

    @abstractmethod
    def summary(self) -> object:
        """Immutable and small: it becomes snapshot.watched[name]."""


WATCHERS: Registry[type[Watcher]] = Registry("watcher", "tallyscope.engine.run")
