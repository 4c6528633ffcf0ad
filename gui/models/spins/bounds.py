"""The two bounds of coupling from the past, closing towards time 0."""

from collections.abc import Iterable, Sequence

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.models.spins.cftp import Bounded, CouplingFromThePast
from tallyscope.engine.plotting.marks import Axis, Band, Curve
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.widgets.chart import Chart
from tallyscope.gui.widgets.controls import column
from tallyscope.gui.widgets.live_text import plot_caption


@PANELS.add
class BoundsPanel(Panel):
    """It follows the trial on the instance, move by move."""

    name = "bounds"
    slot = Slot.RIGHT
    rank = 45
    title = "Bounds"
    help = "Every start lies between two bounds. If they are apart at time 0, both begin twice as far back."

    def __init__(self, session: Session):
        super().__init__(session)
        self.chart, self.caption = Chart(), plot_caption()
        self.setLayout(column(self.chart, self.caption, spacing=2))
        self._history: Array = np.empty((0, 4), np.int64)
        self._drawn: object = ()
        session.pointed.connect(self.invalidate)
        session.ticked.connect(self.chart.glide.tick)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return frame.snapshot.sampler is CouplingFromThePast

    def refresh(self, frame: Frame) -> None:
        playback, problem = self.session.stage.playback, frame.snapshot.problem
        if (shown := playback and playback.shown) is self._drawn:
            return
        self._drawn = shown
        move = playback and playback.trial.moves and (playback.shown.move or playback.trial.moves[-1])
        self._history = history = move.history if isinstance(move, Bounded) else self._history[:0]
        furthest, marks = int(history[:, 0].max(initial=2)), list[Band | Curve]()
        for sweeps in np.unique(history[:, 0]).tolist():
            _, ago, low, high = history[history[:, 0] == sweeps].T.astype(float)
            colour = "current" if sweeps == furthest else "muted"
            marks.append(Band(f"between, from {sweeps}", -ago, low, high, colour, 0.16))
            marks.append(Curve(f"lower, from {sweeps}", -ago, low, colour))
            marks.append(Curve(f"upper, from {sweeps}", -ago, high, colour))
        bonds = move.bonds if isinstance(move, Bounded) else 0
        counted = "bonds" if bonds else problem.statistic.name
        orange = "the ends of undecided bonds" if bonds else "undecided vertices"
        self.caption.set_text(f"{counted} against time, in sweeps · {orange} are orange")
        self.chart.display(
            Axis("time, in sweeps", -furthest, 0),
            Axis(counted, 0, 1.04 * max(1, bonds or len(problem.variables))),
            marks,
        )
        if self.session.pace.is_flat_out:  # when no moves are played
            self.chart.draw_out()

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return [("line", "current", "bounds"), ("line", "muted", "earlier tries")]

    def table(self) -> Iterable[Sequence[object]]:
        return [("started sweeps back", "sweeps to go", "lower", "upper"), *self._history.tolist()]
