"""The plots for a sampler under suspicion: the evidence against it, and its last two versions."""

import math
from dataclasses import replace

import numpy as np

from tallyscope.engine.core.counts import LN_10
from tallyscope.engine.plotting.marks import Axis, Curve, Rule
from tallyscope.engine.plotting.ticks import power_ticks
from tallyscope.engine.verdict.evidence import FALSE_ALARMS
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Slot
from tallyscope.gui.plots.convergence import Distance, HistoryPanel, log10


@PANELS.add
class Evidence(HistoryPanel):
    name = "evidence"
    slot = Slot.LEFT
    rank = 22
    needs_answer = True
    title = "Evidence of bias"
    help = "What a bet against the sampler has won so far. Past the dashed line, the verdict is bias."
    against = "samples"
    columns = ("evidence",)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return any(snapshot.is_under_test for snapshot in frame.snapshots)

    def refresh(self, frame: Frame) -> None:
        rule = Rule("", -math.log10(FALSE_ALARMS), colour="bad")
        curves = self.series(frame, "evidence", lambda logs: np.clip(logs / LN_10, -1.95, 50), banded=False)
        note = f"{FALSE_ALARMS:.0%} of sound runs at most cross the dashes"
        up = Axis("evidence", -2, 6, power_ticks)
        self.display(self.across(frame), up, [rule, *curves], note)


@PANELS.add
class BeforeAndAfter(Distance):
    name = "before-and-after"
    rank = 25
    title = "Before and after"
    help = "The distance to exact of your file as it was last run, and as it is now, with the same seed."

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return frame.snapshot.sampler.name in ("code", "samples") and super().applies(frame)

    def refresh(self, frame: Frame) -> None:
        super().refresh(frame)
        (across, up), floor, now = self.chart.axes, self.chart.marks[0], frame.snapshot
        marks = [floor, Curve("now", log10(now.history["samples"]), log10(now.history["distance"]))]
        note = "save the file to compare"
        if before := self.window().features["following"].before:  # type: ignore[attr-defined]
            x, y = log10(before.history["samples"]), log10(before.history["distance"])
            marks.insert(1, Curve("before", x, y, "current", dashed=True))
            across = Axis.of_counts(self.against, max(before.samples, now.samples))
            up = replace(up, low=min(up.low, math.floor(2 * y[np.isfinite(y)].min(initial=0)) / 2))
            note = f"before: {before.verdict.headline.lower()}"
        self.display(across, up, marks, note)
