"""The lower plots: how the estimate, its interval, the distance and the acceptance rate settle."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of
from tallyscope.engine.core.counts import LN_10, format_log, number
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Mark, Notice, Rule
from tallyscope.engine.plotting.ticks import (
    Ticks,
    linear_ticks,
    no_ticks,
    percent_power_ticks,
    percent_ticks,
    power_ticks,
    round_values,
)
from tallyscope.engine.run.plots.curves import distance_figure, has_distance
from tallyscope.engine.run.series import series_names
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Slot
from tallyscope.gui.plots.chart import ChartPanel
from tallyscope.gui.widgets.theme import theme

_SIGHT = 10  # a landmark comes into view when it is within so many times the trials


def log10(values: Array | float) -> Array:
    """Logarithms for an axis, with −inf for zero."""
    return log_of(values) / LN_10


def stepped_range(
    values: Iterable[float], least: float, fallback: tuple[float, float]
) -> tuple[float, float]:
    """A range around the finite values whose ends move in steps, so that the axis does not tremble."""
    finite = [value for value in values if math.isfinite(value)]
    if not finite:
        return fallback
    step = 2.0 ** math.floor(math.log2(max(max(finite) - min(finite), least) / 6))
    return step * math.floor(min(finite) / step - 0.3), step * math.ceil(max(finite) / step + 0.3)


def series_colours(frame: Frame) -> list[str]:
    """One for each run."""
    return [theme.series(index) for index in range(len(frame.snapshots))]


class HistoryPanel(ChartPanel):
    """Some columns of each run's history, against its trials or samples."""

    against = "trials"
    columns: tuple[str, ...]

    def display(self, across: Axis, up: Axis, marks: Sequence[Mark], note: str = "") -> None:
        snapshots = self.session.frame.snapshots
        if not any(getattr(snapshot, self.against) for snapshot in snapshots):
            has_begun = any(snapshot.trials for snapshot in snapshots)
            notice = "No trial has given a sample yet." if has_begun else "Press Run or Step to begin."
            up, marks = replace(up, ticks=no_ticks), [Notice(notice)]
        super().display(across, up, marks, note)

    def across(self, frame: Frame) -> Axis:
        """The axis of trials or samples, long enough for every run."""
        return Axis.of_counts(
            self.against, max(getattr(snapshot, self.against) for snapshot in frame.snapshots)
        )

    def series(
        self, frame: Frame, name: str, scale: Callable[[Array], Array], banded: bool = True
    ) -> list[Mark]:
        """A curve of one column of each run's history, and perhaps its band."""
        marks: list[Mark] = []
        for index, label in enumerate(series_names(frame.snapshots)):
            history, colour = frame.snapshots[index].history, theme.series(index)
            x = log10(history[self.against])
            if banded:
                marks.insert(
                    0, Band(label, x, scale(history[f"{name}_low"]), scale(history[f"{name}_high"]), colour)
                )
            marks.append(Curve(label, x, scale(history[name]), colour))
        return marks

    def table(self) -> Iterable[Sequence[object]]:
        names = (self.against, *self.columns)
        yield [
            "sampler",
            *(
                f"ln {name}" if name in ("estimate", "estimate_low", "estimate_high") else name
                for name in names
            ),
        ]
        snapshots = self.session.frame.snapshots
        for label, snapshot in zip(series_names(snapshots), snapshots, strict=True):
            for point in snapshot.history[list(names)].tolist():
                yield [label, *("" if math.isnan(value) else value for value in point)]


def _funnel(frame: Frame, name: str) -> list[float]:
    """The least and greatest values worth seeing: of the interval from partway through the run on."""
    seen: list[float] = []
    for history in (snapshot.history for snapshot in frame.snapshots):
        known = ~np.isnan(history[f"{name}_low"])
        if len(trials := history["trials"][known]):
            later = known & (history["trials"] >= trials[0] ** 0.6 * trials[-1] ** 0.4 - 0.5)
            values = np.concatenate([history[name + part][later] for part in ("", "_low", "_high")])
            if len(values := values[np.isfinite(values)]):
                seen += [float(values.min()), float(values.max())][: len(values)]
    return seen


@PANELS.add
class RunningEstimate(HistoryPanel):
    """The estimate of Z against the trials."""

    name = "estimate"
    slot = Slot.LEFT
    rank = 20
    title = "Running estimate"
    help = "Z as estimated so far, in a band that holds the truth whenever you stop."
    columns = ("estimate", "estimate_low", "estimate_high")

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return any(snapshot.method for snapshot in frame.snapshots)

    def refresh(self, frame: Frame) -> None:
        exact, noun = frame.truth.count if frame.truth else None, frame.snapshot.problem.count_noun
        seen = _funnel(frame, "estimate") + ([exact.log] if exact and not exact.is_zero else [])
        top = max(seen, default=0.0)
        if top - min(seen, default=0.0) > math.log(30):
            up = Axis(noun, *stepped_range([log / LN_10 for log in seen], 1, (0, 1)), power_ticks)
            scale: Callable[[Array], Array] = lambda logs: logs / LN_10  # noqa: E731
        else:  # in units of a power of ten, since the count itself may not fit a float
            unit = LN_10 * math.floor(top / LN_10)
            scale = lambda logs: np.exp(np.minimum(logs - unit, 50))  # noqa: E731
            low, high = stepped_range(scale(np.array(seen)).tolist(), 1e-6 if len(seen) > 1 else 1, (0, 1))
            up = Axis(noun, max(0.0, low), high, _count_ticks(unit))
        marks = self.series(frame, "estimate", scale)
        marks += [Rule(text, math.log10(at), True, "muted") for text, at in frame.snapshot.landmarks.items()]
        if exact:
            marks.append(Rule(f"exact {exact}", float(scale(np.array(exact.log)))))
        certain = all(each.estimate and each.estimate.confidence == 1 for each in frame.snapshots)
        band = "always true" if certain else f"{100 * (1 - frame.experiment.delta):g}% interval"
        trials = max(each.trials for each in frame.snapshots)
        ahead = [at for at in frame.snapshot.landmarks.values() if at < _SIGHT * trials]
        self.display(Axis.of_counts("trials", max([trials, *ahead])), up, marks, f"band: {band}")


@lru_cache(maxsize=8)  # a chart knows an unchanged axis by its function
def _count_ticks(unit: float) -> Callable[[float, float, int], Ticks]:
    def ticks(low: float, high: float, most: int) -> Ticks:
        values = round_values(low, high, most)
        if -4 * LN_10 < unit < 11.5 * LN_10:
            return [
                (value / math.exp(unit), text)
                for value, text in linear_ticks(low * math.exp(unit), high * math.exp(unit), most)
            ]
        figures = (
            1 + math.floor(math.log10(high)) - math.floor(math.log10(values[1] - values[0]) + 1e-9)
            if values[1:]
            else 3
        )
        return [(value, format_log(float(log_of(value)) + unit, max(1, figures))) for value in values]

    return ticks


@PANELS.add
class RunningMean(HistoryPanel):
    """The statistic's mean against the samples."""

    name = "mean"
    slot = Slot.LEFT
    rank = 25
    title = "Running mean"
    help = "The statistic's mean so far, in a band that holds this sampler's true mean whenever you stop."
    against = "samples"
    columns = ("mean", "mean_low", "mean_high")

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return not all(snapshot.method for snapshot in frame.snapshots)

    def refresh(self, frame: Frame) -> None:
        statistic = frame.snapshot.problem.statistic
        exact = frame.truth.statistic_mean if frame.truth else None
        seen = _funnel(frame, "mean") + ([] if exact is None else [exact])
        up = Axis(
            f"mean {statistic.name}",
            *stepped_range(seen, 1e-3 if len(seen) > 1 else 1, (statistic.low, statistic.high + 1)),
        )
        marks = self.series(frame, "mean", np.asarray)
        if exact is not None:
            marks.append(Rule(f"exact {number(exact, 5)}", exact))
        self.display(self.across(frame), up, marks, f"band: {100 * (1 - frame.experiment.delta):g}% interval")


@PANELS.add
class IntervalWidth(HistoryPanel):
    """The estimate's relative error against the trials."""

    name = "width"
    slot = Slot.LEFT
    rank = 30
    title = "Interval width"
    help = "Half the interval's width, relative to Z. A hundred times the trials gain about one digit."
    columns = ("estimate_error",)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return RunningEstimate.applies(frame)

    def refresh(self, frame: Frame) -> None:
        epsilon = frame.experiment.epsilon
        lowest = [float(log10(each.now.estimate_error)) for each in frame.snapshots] + [
            math.log10(epsilon),
            -1.1,
        ]
        up = Axis("relative error", stepped_range([*lowest, 0], 1, (-2, 0))[0], 0.05, percent_power_ticks)
        marks = [
            *self.series(frame, "estimate_error", log10, banded=False),
            Rule(f"ε = {epsilon:g}", math.log10(epsilon)),
        ]
        self.display(self.across(frame), up, marks)


@PANELS.add
class Distance(HistoryPanel):
    """Total variation against the samples."""

    name = "distance"
    slot = Slot.RIGHT
    rank = 20
    title = "Distance to exact"
    help = "Total variation between the bars and the truth. Bias shows above the grey, or as dashes."
    against = "samples"
    columns = ("distance", "floor_low", "floor", "floor_high", "tv_lower")

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return any(map(has_distance, frame.snapshots))

    def refresh(self, frame: Frame) -> None:
        self.display(*distance_figure(frame.snapshots, series_colours(frame)))


@PANELS.add
class Acceptance(HistoryPanel):
    """The rate of acceptance against the trials."""

    name = "acceptance"
    slot = Slot.RIGHT
    rank = 30
    title = "Acceptance"
    help = "The share of trials that give a sample. Its reciprocal is the cost of each."
    columns = ("acceptance", "acceptance_low", "acceptance_high")

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return any(snapshot.now.acceptance >= 0 for snapshot in frame.snapshots)

    def refresh(self, frame: Frame) -> None:
        ends = [
            each.now.acceptance or each.now.acceptance_high
            for each in frame.snapshots
            if each.now.acceptance >= 0
        ]
        scale: Callable[[Array], Array] = np.asarray
        up = Axis("share accepted", 0, 1.02, percent_ticks)
        if min(ends, default=1) < 0.03:
            scale, up = (
                log10,
                Axis(up.title, math.floor(math.log10(min(ends)) - 0.5), 0.05, percent_power_ticks),
            )
        marks = self.series(frame, "acceptance", scale)
        if least := frame.snapshot.least_acceptance:
            marks.append(Rule("at least 1/m", float(scale(np.array(least)))))
        self.display(self.across(frame), up, marks)


@PANELS.add
class WithoutTruth(ChartPanel):
    """Stands in for the distance where there is no exact reference, and says why."""

    name = "no-reference"
    slot = Slot.RIGHT
    rank = 99
    needs_answer = True
    title = "Distance to exact"
    help = Distance.help

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return not Distance.applies(frame) and not Acceptance.applies(frame)

    def refresh(self, frame: Frame) -> None:
        self.chart.hide()
        self.caption.set_text(
            "Waiting for the exact reference…"
            if frame.solving
            else "There is no exact histogram to compare with."
        )
