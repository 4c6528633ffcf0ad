"""The real window, run out of sight so that its picture can be taken."""

import gc
import math
import time
from collections.abc import Callable
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Self

from PySide6.QtCore import QSettings
from PySide6.QtGui import QImage

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError, unknown_name
from tallyscope.engine.formats.samples.writing import csv_rows
from tallyscope.engine.run.debugging.checking import DEFAULT_SAMPLES
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.samplers.external.code import CodeChain
from tallyscope.gui.app.application import application, window_that_collects_garbage
from tallyscope.gui.app.card_images import card_picture, slide_scale, view_picture
from tallyscope.gui.app.features.enlarging import LOWER_PLOTS
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.tabs import TabCard
from tallyscope.gui.widgets.film import FRAMES_A_SECOND, Film
from tallyscope.gui.widgets.theme import theme

_MOST_TRIALS_A_SAMPLE = 200
_LONGEST_STEP = 10_000_000
_SAMPLES_OF_A_USERS_CHAIN = 300
_USUAL_BLOCKS = 200
_PACING = ("speed", "trials", "equal_time")


class Offscreen:
    """It neither reads nor changes the user's settings, so a figure depends on its arguments alone."""

    def __init__(self, experiment: Experiment, dark: bool, timeout: float | None):
        self._application, self._budget = application(), Budget(timeout)
        self._settings = TemporaryDirectory()
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, self._settings.name)
        QSettings().setValue(LOWER_PLOTS, True)
        theme.apply(dark=dark)
        # Of a saved view only the look matters: the run's pace is set here.
        view = {key: value for key, value in experiment.view.items() if key not in _PACING}
        self.window = window_that_collects_garbage(replace(experiment, view=view))
        self.window.features["recovery"].close()
        self._session = self.window.session
        self._plot: str | None = None
        self._size = 1440, 900
        self._film = Film()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.window.close()
        if self._session.threads.join(60):
            gc.enable()
        self._settings.cleanup()

    def prepare(
        self, plot: str | None, size: tuple[int, int] | None, bars: bool = False, slide: bool = False
    ) -> None:
        """Sizes the window for its picture, and waits until it has settled."""
        self._plot = plot and PANELS[plot].name
        self._size = size or ((900, 500) if plot else self._size)
        theme.apply(scale=slide_scale(*self._size, alone=bool(plot)) if slide else 1)
        for bar in (self.window.menuBar(), self.window.toolbar, self.window.status):
            bar.setVisible(bars)
        self.window.show()
        self.window.resize(*((1440, 900) if plot else self._size))
        self.wait_for_run()

    def wait_for_run(self) -> None:
        """Until the run on show is that of the latest edit."""
        self._wait(lambda: self._session.is_current and self._session.has_settled)

    @property
    def usual_samples(self) -> int:
        """Each sample of a user's chain costs hundreds of calls of their `step`."""
        slow = any(each.sampler is CodeChain for each in self._session.frame.snapshots)
        return _SAMPLES_OF_A_USERS_CHAIN if slow else DEFAULT_SAMPLES

    @property
    def usual_trials(self) -> float:
        """A second or two of work. It is counted in blocks, so that a seed always gives the same figure."""
        return _USUAL_BLOCKS * min(each.block_size or math.inf for each in self._session.frame.snapshots)

    def draw(self, samples: float, progress: Callable[[int], None], most_trials: float = math.inf) -> int:
        """Run until each sampler has so many samples, or plainly never will. Returns the fewest drawn."""
        most = min(most_trials, _MOST_TRIALS_A_SAMPLE * max(samples, 100_000))
        self.window.desk.hide()  # frames on the way would cost time, and leave their mark on the scales
        while short := [
            each
            for each in self._session.frame.snapshots
            if each.samples < samples and not each.halted and each.trials < most
        ]:
            # The highest plausible acceptance keeps the run from going past the samples wanted.
            needed = max(
                (samples - each.samples) / (each.now.acceptance_high if each.now.acceptance_high > 0 else 1)
                for each in short
            )
            trials = short[0].trials
            step = max(1, math.floor(min(needed, most - trials, _LONGEST_STEP)))
            self._session.step(step)

            def arrived(target: int = trials + step) -> bool:
                snapshots = self._session.frame.snapshots
                progress(min((each.samples for each in snapshots), default=0))
                return bool(snapshots) and all(each.halted or each.trials >= target for each in snapshots)

            self._wait(arrived)
        self.window.desk.show()
        return min(each.samples for each in self._session.frame.snapshots)

    def settle(self, card: TabCard | None = None) -> None:
        """Wait until this card, or every card, shows all that it will."""
        cards = [card] if card else list(self.window.cards.values())
        self._wait(lambda: not self._session.stage.chain.is_busy)
        for _ in range(2):  # what arrives from the background may itself ask for more
            self.window.refresh_now()
            self._wait(lambda: not any(each.panel and each.panel.busy for each in cards))

    def film_growth(self, samples: int, most_trials: float, seconds: float) -> None:
        """Take a GIF's frames up to the last. The samples grow by the same factor from each to the next."""
        frames = round(seconds * FRAMES_A_SECOND)
        for frame in range(frames - 1):
            self.draw(round(samples ** (frame / frames)), lambda _: None, most_trials)
            self._take_frame()

    def _take_frame(self) -> None:
        card = self._settled_card()
        picture = card_picture(card, ".png", 1) if card else view_picture(self.window, ".png", 1)
        self._film.add(QImage.fromData(picture()))

    def _settled_card(self) -> TabCard | None:
        card = self._lone_card(self._plot) if self._plot else None
        self.settle(card)
        return card

    def capture(self, suffix: str) -> bytes:
        """The contents of a file with this ending."""
        if suffix == ".gif":
            self._take_frame()
            return self._film.gif(self._budget)
        card = self._settled_card()
        if card is None:
            return view_picture(self.window, suffix)()
        if suffix != ".csv":
            return card_picture(card, suffix)()
        card.update_now()
        table = card.panel.table() if card.panel else None
        if table is None:
            raise InputError(f"the plot {self._plot} has no table of data")
        return csv_rows(table)

    def _lone_card(self, plot: str) -> TabCard:
        offered = {kind.name: card for card in self.window.cards.values() for kind in card.available()}
        if plot not in offered:
            raise unknown_name("plot for this run", plot, offered)
        card = offered[plot]
        card.setFixedSize(*self._size)
        card.show()
        card.select(plot)
        return card

    def _wait(self, condition: Callable[[], bool]) -> None:
        while True:
            self._application.processEvents()
            if self._session.frame.error:
                raise InputError(self._session.frame.error)
            for snapshot in self._session.frame.snapshots:
                if snapshot.failure:
                    raise snapshot.failure
            if condition():
                return
            self._budget.check()
            time.sleep(0.004)
