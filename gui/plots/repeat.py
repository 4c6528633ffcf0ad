"""Two hundred repeats of the experiment: every interval, and the misses against the promise."""

import math
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from PySide6.QtWidgets import QMenu

from tallyscope.engine.core.counts import percent
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Mark, Rule
from tallyscope.engine.studies.repeat import (
    PROMISES,
    REPEATS,
    Interval,
    Promise,
    Repeater,
    is_broken,
    is_quick,
)
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.plots.chart import ChartPanel
from tallyscope.gui.plots.convergence import stepped_range
from tallyscope.gui.plots.results import Results
from tallyscope.gui.widgets.controls import add_choice, button, menu_button, row, tip
from tallyscope.gui.widgets.live_text import LiveText

_LARGEST_RATIO = 4.0


@PANELS.add
class RepeatPanel(ChartPanel):
    """The tab that runs the repeats, and draws each one's interval."""

    name = "repeat"
    slot = Slot.LEFT
    rank = 40
    title = f"Repeat ×{REPEATS}"
    help = f"The whole experiment {REPEATS} times: does the interval miss Z more often than it promises?"
    live = False

    def __init__(self, session: Session):
        super().__init__(session)
        self.results: Results[Interval] = Results(self)
        self.tally = LiveText(13, "ink", bold=True, spare_lines=1)
        self.promise = menu_button("Interval", self._fill_promises, "link")
        self.start = button("Start", self._start, "link", f"Run the experiment {REPEATS} times.")
        self._subject: object = None
        self._asked_for: object = None
        top = row(self.tally, self.start, self.promise)
        top.setStretch(0, 1)
        self.box.insertLayout(0, top)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        snapshot = frame.snapshot
        known = snapshot.truth and not snapshot.truth.count.is_zero
        return bool(known and snapshot.method and snapshot.sampler.offered)

    def _start(self) -> None:
        self._asked_for = self._subject
        self.invalidate()

    def _promises(self) -> list[Promise]:
        frame = self.session.frame
        return [each for each in PROMISES if frame.snapshots and each.fits(frame.snapshot)]

    def _chosen(self) -> Promise:
        name = self.kept_settings(self.name).get("interval")
        return next((each for each in self._promises() if each.name == name), PROMISES[0])

    def _fill_promises(self, menu: QMenu) -> None:
        for each in self._promises():
            choose = partial(self.keep_setting, self.name, "interval", each.name)
            add_choice(menu, each.title, choose, each.help, each is self._chosen())

    def refresh(self, frame: Frame) -> None:
        promise, experiment, snapshot = self._chosen(), frame.experiment, frame.snapshot
        self.promise.setText(f"{promise.title} ▾")
        self.promise.setToolTip(tip(promise.help))
        self._subject = experiment, snapshot.truth
        wanted = is_quick(snapshot) or self._asked_for == self._subject
        self.start.setVisible(not wanted)
        intervals = self.results.follow(
            (self._subject, promise, wanted),
            lambda budget: Repeater(experiment, snapshot, budget).intervals(promise) if wanted else (),
        )
        if wanted:
            self._show_tally(intervals, promise.chance(experiment))
        else:
            self.tally.set_text("These repeats take a while.", "muted")
        logs = np.array([each[:3] for each in intervals]).reshape(-1, 3)
        ratios, missed = np.exp(np.minimum(logs, 50)), np.array([each.missed for each in intervals], bool)
        numbers = np.arange(1.0, len(intervals) + 1)
        seen = np.minimum(ratios, _LARGEST_RATIO)
        reach = [*np.quantile(seen[:, 1:], [0.005, 0.995]), *seen[missed, 0]] if intervals else [0.5, 1.5]
        low, high = stepped_range([*reach, 1.0], 0.02, (0, 2))
        marks: list[Mark] = [
            _strokes(numbers[~missed], ratios[~missed], "accent", 0.55),
            _strokes(numbers[missed], ratios[missed], "bad", 0.9),
            Curve("", numbers[missed], seen[missed, 0], "bad", dots=True),
            Rule("", 1.0),
        ]
        trials = max((each.trials for each in intervals), default=0)
        self.display(
            Axis("repeat", 0, REPEATS + 1),
            Axis("interval ÷ exact Z", max(0.0, low), high),
            marks,
            f"{trials:,} trials each · red dot: a miss" if trials else "",
        )

    def _show_tally(self, intervals: Sequence[Interval], chance: float) -> None:
        misses = sum(each.missed for each in intervals)
        if self.results.error or not intervals:
            self.tally.set_text(self.results.error or "Repeating…", "bad" if self.results.error else "muted")
            return
        broken = is_broken(misses, len(intervals), chance)
        promised = "1/3" if chance == 1 / 3 else percent(chance)
        self.tally.set_text(
            f"{misses} of {len(intervals)} missed · {'breaks' if broken else 'fits'} the promised {promised}",
            "bad" if broken else "good",
        )

    def table(self) -> Iterable[Sequence[object]]:
        yield ["repeat", "trials", "estimate ÷ exact", "low ÷ exact", "high ÷ exact", "missed"]
        for number, each in enumerate(list(self.results.items), 1):
            ratios = ["" if math.isnan(log) else math.exp(log) if log < 700 else math.inf for log in each[:3]]
            yield [number, each.trials, *ratios, int(each.missed)]


def _strokes(numbers: np.ndarray, ratios: np.ndarray, colour: str, opacity: float) -> Band:
    """One band that pinches shut between the repeats, and so shows as a stroke for each."""
    across = numbers[:, None] + np.array([-0.33, -0.33, 0.33, 0.33])
    inside = np.array([False, True, True, False])
    low, high = (np.where(inside, ratios[:, [end]], 1.0).ravel() for end in (1, 2))
    return Band("", across.ravel(), low, high, colour, opacity)
