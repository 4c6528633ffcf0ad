"""The plots for a sampler under suspicion: the evidence against it, and its last two versions."""

import math
from dataclasses import replace

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.plotting.marks import Axis, Curve
from tallyscope.engine.run.plots.curves import evidence_figure
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Slot
from tallyscope.gui.plots.convergence import Distance, HistoryPanel, log10, series_colours


@PANELS.add
class Evidence(HistoryPanel):
    """The e-value against the samples."""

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
        self.display(*evidence_figure(frame.snapshots, series_colours(frame)))


def _distances(snapshot: Snapshot) -> tuple[Array, Array]:
    """Against samples: as seen over the bars, or the lower bound where that is greater."""
    history = snapshot.history
    return log10(history["samples"]), log10(np.fmax(history["distance"], history["tv_lower"]))


@PANELS.add
class BeforeAndAfter(Distance):
    """The distance, beside that of the sampler's last version."""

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
        marks = [floor, Curve("now", *_distances(now))]
        note = "save the file to compare"
        if before := self.window().features["following"].before:  # type: ignore[attr-defined]
            x, y = _distances(before)
            marks.insert(1, Curve("before", x, y, "current", dashed=True))
            across = Axis.of_counts(self.against, max(before.samples, now.samples))
            up = replace(up, low=min(up.low, math.floor(2 * y[np.isfinite(y)].min(initial=0)) / 2))
            note = f"before: {before.verdict.headline.lower()}"
        self.display(across, up, marks, note)
