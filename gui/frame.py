"""Everything that the window shows at one moment."""

from dataclasses import dataclass

from tallyscope.engine.base.counts import Count
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.run.truth import Truth
from tallyscope.gui.views.picture import Picture


@dataclass(frozen=True, eq=False)
class Frame:
    experiment: Experiment
    problem: Problem | None = None  # None while it is built, or if the model does not fit
    picture: Picture | None = None
    truth: Truth | None = None
    solving: bool = True  # the exact reference is still being computed
    out_of_reach: str = ""  # why there is no truth
    unpinned_count: Count | None = None
    snapshots: tuple[Snapshot, ...] = ()  # one for each sampler, once they have started
    error: str = ""  # why there is no problem, or no run
    rate: float = 0.0  # trials a second

    @property
    def snapshot(self) -> Snapshot:
        """The first sampler's. Only for frames that have snapshots."""
        return self.snapshots[0]
