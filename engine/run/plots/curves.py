"""The evidence against each sampler, and its distance from the target, as its samples grew."""

import math
from collections.abc import Sequence

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of
from tallyscope.engine.core.counts import LN_10
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Figure, Mark, Rule
from tallyscope.engine.plotting.ticks import power_ticks
from tallyscope.engine.run.series import series_names
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.verdict.evidence import FALSE_ALARMS


def _logs(snapshot: Snapshot, column: str) -> Array:
    return log_of(snapshot.history[column]) / LN_10


def _across(snapshots: Sequence[Snapshot]) -> Axis:
    return Axis.of_counts("samples", max(each.samples for each in snapshots))


def evidence_figure(snapshots: Sequence[Snapshot], colours: Sequence[str] = ("accent",)) -> Figure:
    """What the bets against each sampler have won."""
    marks: list[Mark] = [Rule("", -math.log10(FALSE_ALARMS), colour="bad")]
    for name, each, colour in zip(series_names(snapshots), snapshots, colours, strict=True):
        wealth = np.clip(each.history["evidence"] / LN_10, -1.95, 50)
        marks.append(Curve(name, _logs(each, "samples"), wealth, colour))
    note = f"{FALSE_ALARMS:.0%} of sound runs at most cross the dashes"
    return Figure(_across(snapshots), Axis("evidence", -2, 6, power_ticks), marks, note)


def has_distance(snapshot: Snapshot) -> bool:
    """Whether there are exact bars to measure it over, or a lower bound has been shown."""
    return bool(snapshot.truth and snapshot.truth.cells) or snapshot.now.tv_lower > 0


def distance_figure(snapshots: Sequence[Snapshot], colours: Sequence[str] = ("accent",)) -> Figure:
    """Total variation as seen over the bars, and its lower bound over all states. The grey comes first."""
    longest = max(snapshots, key=lambda each: each.samples)
    x, low, high = (_logs(longest, column) for column in ("samples", "floor_low", "floor_high"))
    marks: list[Mark] = [Band("", x, low, high, "muted", 0.2)]
    ends = [-1.0, float(_logs(longest, "floor")[-1]) - 0.2]
    for name, each, colour in zip(series_names(snapshots), snapshots, colours, strict=True):
        across, seen, least = (_logs(each, column) for column in ("samples", "distance", "tv_lower"))
        is_alone = len(snapshots) == 1
        marks.append(Curve("over fixed bars" if is_alone else name, across, seen, colour))
        if each.now.tv_lower > 0:
            label, colour = ("at least", "bad") if is_alone else ("", colour)
            marks.append(Curve(label, across, least, colour, dashed=True))
        ends += [float(seen[-1]), float(least[-1])]
    lowest = math.floor(4 * min(filter(math.isfinite, ends)) - 0.5) / 4
    notes = ["dashes: a 99% lower bound"] if len(marks) > 1 + len(snapshots) else []
    notes += ["grey: a perfect sampler"] if longest.truth and longest.truth.cells else []
    return Figure(
        _across(snapshots), Axis("total variation", lowest, 0.03, power_ticks), marks, " · ".join(notes)
    )
