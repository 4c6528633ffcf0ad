"""Everything that the window shows at one moment."""

from dataclasses import dataclass, replace

from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.gui.pictures.picture import Picture


@dataclass(frozen=True, eq=False)
class Frame:
    """The experiment, with as much of its problem, truth and runs as is known so far."""

    experiment: Experiment
    problem: Problem | None = None  # None while it is built, or if the model does not fit
    picture: Picture | None = None
    truth: ExactSummary | None = None
    solving: bool = True  # the exact reference is still being computed
    out_of_reach: str = ""  # why there is no truth
    longer_may_help: bool = False  # it was given up for want of time
    unpinned_count: Count | None = None
    snapshots: tuple[Snapshot, ...] = ()  # one for each sampler, once they have started
    error: str = ""  # why there is no problem, or no run
    rate: float = 0.0  # trials a second
    compiling: bool = False  # some thread is waiting for a kernel
    hidden: bool = False  # the answer has been taken out

    @property
    def snapshot(self) -> Snapshot:
        """The first sampler's. Only for frames that have snapshots."""
        return self.snapshots[0]

    @property
    def subject(self) -> tuple[object, ...]:
        """What stays the same from frame to frame while the runs merely go on."""
        started = [(each.truth, each.trials > 0) for each in self.snapshots]
        return id(self.experiment), self.problem, self.error, started, self.hidden

    def without_answer(self) -> "Frame":
        """What the window is given while a class guesses, so that no part of it can let the answer out."""
        snapshots = tuple(snapshot.without_answer() for snapshot in self.snapshots)
        return replace(self, truth=None, unpinned_count=None, snapshots=snapshots, hidden=True)

    @property
    def has_settled(self) -> bool:
        """Whether its runs began after the exact answer was found or given up."""
        return bool(self.snapshots) and not self.solving and self.snapshot.truth is self.truth
