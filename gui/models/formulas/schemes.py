"""The lecture's theorems on approximation, each measured beside its bound."""

import numpy as np

from tallyscope.engine.models.formulas.schemes import Fpaus, MedianTrick, Negation
from tallyscope.engine.plotting.marks import Axis, Curve, Mark, Rule
from tallyscope.engine.plotting.ticks import percent_power_ticks, power_ticks
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.plots.convergence import log10
from tallyscope.gui.plots.reductions import range_of
from tallyscope.gui.plots.study_panel import StudyPanel


@PANELS.add
class FpausPlot(StudyPanel):
    """The tab for the study `fpaus`."""

    name = study = "fpaus"
    rank = 60
    optional = True
    title = "FPAUS"
    help = "How often Karp–Luby fails when it is cut off after t rounds, and the total variation that costs."

    def draw(self, result: Fpaus, frame: Frame) -> None:
        rounds = result.rounds
        marks = [
            Curve("(1 − 1/m)ᵗ", rounds, log10(result.bounds), "ink", dashed=True),
            Curve("total variation, exactly", rounds, log10(result.exact_failure), "muted"),
            Curve("failures seen", rounds, log10(result.failure_rates), dots=True),
        ]
        up = Axis("chance", -np.log10(result.attempts) - 0.2, 0.1, power_ticks)
        note = "every sample is exact, so the total variation is the chance of failing"
        self.display(Axis("rounds t", 0.5, rounds[-1] + 0.5), up, marks, note)


@PANELS.add
class MedianTrickPlot(StudyPanel):
    """The tab for the study `median-trick`."""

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
    """The tab for the study `negation`."""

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
        up = Axis("typical relative error", *range_of(*(mark.y for mark in marks)), percent_power_ticks)
        self.display(Axis("trials", x[0], max(x[-1], x[0] + 1) + 0.1, power_ticks), up, marks)
