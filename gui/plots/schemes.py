"""The lecture's theorems on approximation, each measured beside its bound."""

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.counts import LN_10
from tallyscope.engine.reductions.from_counter import TreeSampler
from tallyscope.engine.studies.all_or_nothing import AllOrNothing
from tallyscope.engine.studies.counter_error import CounterError
from tallyscope.engine.studies.schemes import Fpaus, MedianTrick, Negation
from tallyscope.gui.frame import Frame
from tallyscope.gui.panel import PANELS
from tallyscope.gui.plots.convergence import log10, stepped_range
from tallyscope.gui.plots.marks import Axis, Curve, Mark, Rule
from tallyscope.gui.plots.study_panel import StudyPanel
from tallyscope.gui.plots.ticks import percent_power_ticks, power_ticks


def _range_of(*logs: Array) -> tuple[float, float]:
    return stepped_range(np.concatenate(logs).tolist(), 1, (-1, 0))


@PANELS.add
class FpausPlot(StudyPanel):
    name = study = "fpaus"
    rank = 60
    optional = True
    title = "FPAUS"
    help = "How often Karp–Luby fails when it is cut off after t rounds, and the total variation that costs."

    def draw(self, result: Fpaus, frame: Frame) -> None:
        rounds = result.rounds
        marks = [
            Curve("(1 − 1/m)ᵗ", rounds, log10(result.bounds), "ink", dashed=True),
            Curve("total variation", rounds, log10(result.distances), "current"),
            Curve("exact failure", rounds, log10(result.exact_failure), "muted"),
            Curve("measured", rounds, log10(result.failure_rates), dots=True),
        ]
        up = Axis("chance", -np.log10(result.attempts) - 0.2, 0.1, power_ticks)
        note = f"sampling noise keeps the measured total variation near {result.floor:.1g}"
        self.display(Axis("rounds t", 0.5, rounds[-1] + 0.5), up, marks, note)


@PANELS.add
class MedianTrickPlot(StudyPanel):
    name = study = "median-trick"
    rank = 61
    optional = True
    title = "Median trick"
    help = "The chance that the median of several short runs misses by more than ε falls exponentially."

    def draw(self, result: MedianTrick, frame: Frame) -> None:
        runs = result.runs
        marks: list[Mark] = [
            Curve("bound from 1/3", runs, log10(result.bounds), "ink", dashed=True),
            Curve("exact", runs, log10(result.exact_failure), "muted"),
            Curve("measured", runs, log10(result.failure_rates), dots=True),
            Rule(f"δ = {result.delta:g}", float(log10(result.delta)), colour="current"),
        ]
        up = Axis("chance of a miss", -np.log10(result.repeats) - 0.5, 0, percent_power_ticks)
        self.display(Axis("runs in the median", 0, runs[-1] + 1), up, marks)


@PANELS.add
class NegationPlot(StudyPanel):
    name = study = "negation"
    rank = 62
    optional = True
    title = "Negation"
    help = "Estimating the negation's count and subtracting it from 2ⁿ magnifies the relative error."

    def draw(self, result: Negation, frame: Frame) -> None:
        x = log10(result.trials)
        marks = [
            Curve("2ⁿ − #CNF", x, log10(result.subtracted_errors), "current"),
            Curve("#CNF", x, log10(result.cnf_errors), "ink", dashed=True),
            Curve("Karp–Luby", x, log10(result.karp_luby_errors)),
        ]
        up = Axis("typical relative error", *_range_of(*(mark.y for mark in marks)), percent_power_ticks)
        self.display(Axis("trials", x[0], max(x[-1], x[0] + 1) + 0.1, power_ticks), up, marks)


@PANELS.add
class AllOrNothingPlot(StudyPanel):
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
        low, high = _range_of(bounds, roots, crude[:5])
        up = Axis("relative error", low, high, percent_power_ticks)
        self.display(Axis("copies t", -0.05, max(1, x[-1]) + 0.05, power_ticks), up, marks)


@PANELS.add
class CounterErrorPlot(StudyPanel):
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
