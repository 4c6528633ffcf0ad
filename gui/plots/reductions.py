"""The lecture's theorems on reductions, each measured beside its bound."""

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import LN_10
from tallyscope.engine.estimators.reductions.from_counter import TreeSampler
from tallyscope.engine.plotting.marks import Axis, Curve
from tallyscope.engine.plotting.ticks import percent_power_ticks, power_ticks
from tallyscope.engine.studies.all_or_nothing import AllOrNothing
from tallyscope.engine.studies.counter_error import CounterError
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.plots.convergence import log10, stepped_range
from tallyscope.gui.plots.study_panel import StudyPanel


def range_of(*logs: Array) -> tuple[float, float]:
    """The ends of an axis that holds all of these logarithms."""
    return stepped_range(np.concatenate(logs).tolist(), 1, (-1, 0))


@PANELS.add
class AllOrNothingPlot(StudyPanel):
    """The tab for the study `all-or-nothing`."""

    name = study = "all-or-nothing"
    rank = 63
    optional = True
    title = "All or nothing"
    help = "A crude counter's error grows on t disjoint copies, but that of its t-th root vanishes."

    def draw(self, result: AllOrNothing, frame: Frame) -> None:
        x = log10(result.copies)
        with np.errstate(divide="ignore"):  # an error may be zero
            crude, bounds, roots = (
                (logs + np.log(-np.expm1(-logs))) / LN_10
                for logs in (result.crude_errors, result.bounds, result.root_errors)
            )
        marks = [
            Curve("all the copies", x, crude, "current"),
            Curve("bound on the root", x, bounds, "ink", dashed=True),
            Curve("t-th root", x, roots, dots=True),
        ]
        low, high = range_of(bounds, roots, crude[:5])
        up = Axis("relative error", low, high, percent_power_ticks)
        self.display(Axis("copies t", -0.05, max(1, x[-1]) + 0.05, power_ticks), up, marks)


@PANELS.add
class CounterErrorPlot(StudyPanel):
    """The tab for the study `counter-error`."""

    name = study = "counter-error"
    rank = 41
    title = "Counter's error"
    help = "A counter's error becomes total variation on the walk down, but not on the Jerrum–Sinclair walk."

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return issubclass(frame.snapshot.sampler, TreeSampler) and super().applies(frame)

    def draw(self, result: CounterError, frame: Frame) -> None:
        x = log10(result.errors)
        marks = [
            Curve("bound", x, result.bounds, "ink", dashed=True),
            Curve("walk down", x, result.descent, "current"),
            Curve("Jerrum–Sinclair", x, result.tree_walk, dots=True),
        ]
        across = Axis("each count's relative error", x[0] - 0.03, x[-1] + 0.03, percent_power_ticks)
        self.display(across, Axis("exact total variation", -0.04, 1.02), marks)
