"""The density and its score, with replicas moving on it and the samples that they end as."""

import time
from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.models.density.langevin import ScoreSampler
from tallyscope.engine.models.density.recent_points import RecentPoints
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.models.density.density_picture import DensityPicture
from tallyscope.gui.models.density.maps import DensityPanel, paint_frames, side_by_side
from tallyscope.gui.pictures.plane import Plane, paint_arrows, paint_dots
from tallyscope.gui.plots.results import Results
from tallyscope.gui.widgets.controls import Canvas, column
from tallyscope.gui.widgets.live_text import plot_caption
from tallyscope.gui.widgets.pixels import KeptPainting
from tallyscope.gui.widgets.theme import theme

Film = list[tuple[str, Array]]
_REPLICAS, _FRAMES = 300, 200
_SECONDS_A_FRAME = 0.05
_FRAMES_HELD = 25  # at the end, before the film starts again
_LEADER: Film = [("starting", np.empty((0, 2)))]


def _film_of(snapshot: Snapshot, seed: int, budget: Budget) -> Film:
    if not issubclass(snapshot.sampler, ScoreSampler):
        return []
    sampler = snapshot.sampler(snapshot.problem, snapshot.options, None, budget)
    return list(sampler.film(Stream(seed), _REPLICAS, _FRAMES))


class ScoreMaps(Canvas):
    """The map of the score, and beside it a map for each cloud of points."""

    def __init__(self) -> None:
        super().__init__()
        self.picture: DensityPicture | None = None
        self.clouds: Film = []
        self.path: Array | None = None  # of the latest trial
        self._ground, self._frames = KeptPainting(), KeptPainting()

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if self.picture is None:
            return
        planes = side_by_side(self.picture.bounds, rect, 1 + len(self.clouds))
        picture = self.picture

        def paint_ground(onto: QPainter) -> None:
            for plane in reversed(planes):
                onto.setClipRect(plane.rect)
                picture.paint_density(onto, plane)
            picture.paint_score(onto, planes[0])

        self._ground.paint(painter, rect, (picture, len(planes)), paint_ground)
        painter.setClipRect(planes[0].rect)
        self._paint_path(painter, planes[0])
        for plane, (_, cloud) in zip(planes[1:], self.clouds, strict=True):
            painter.setClipRect(plane.rect)
            paint_dots(painter, plane.pixels(cloud), theme.colour("accent", 0.85), 3.5)
        titles = ["μ and its score ∇log μ", *(title for title, _ in self.clouds)]
        painter.setClipping(False)
        self._frames.paint(painter, rect, (picture, titles), lambda onto: paint_frames(onto, planes, titles))

    def _paint_path(self, painter: QPainter, plane: Plane) -> None:
        if self.path is not None:
            pixels = plane.pixels(self.path)
            paint_arrows(
                painter, pixels[:-1], pixels[1:], theme.pen("current", 2 if len(pixels) < 4 else 1), barb=7
            )
            paint_dots(painter, pixels[-1:], theme.colour("current"), 7)


@PANELS.add
class ScoreField(DensityPanel):
    """The film moves on while the run does, and by one frame for each Step."""

    name = "score"
    rank = 12
    title = "Score field"
    help = "The score points uphill on log μ. Copies of the chain follow it, and end as samples."

    def __init__(self, session: Session):
        super().__init__(session)
        self.maps, caption = ScoreMaps(), plot_caption()
        caption.set_text("grey is the density μ · arrows point along the score, with long ones shortened")
        self.setLayout(column(self.maps, caption, spacing=2))
        self.maps.setAccessibleName(self.title)
        self.results: Results[Film] = Results(self)
        self._film: Film = []
        self._position, self._trials, self._turned_at = 0, 0, 0.0
        session.ticked.connect(self._play)
        session.pointed.connect(self.invalidate)

    def refresh(self, frame: Frame) -> None:
        snapshot = frame.snapshot
        assert isinstance(frame.picture, DensityPicture)
        found = self.results.follow(
            (snapshot.problem, snapshot.sampler, dict(snapshot.options), frame.experiment.seed),
            lambda budget: [_film_of(snapshot, frame.experiment.seed, budget)],
        )
        film = found[0] if found else _LEADER if issubclass(snapshot.sampler, ScoreSampler) else []
        if film is not self._film:
            self._film, self._position = film, 0
        if snapshot.trials < self._trials:
            self._position = 0
        elif snapshot.trials > self._trials and not self.session.pace.running:
            self._position += 1
        self._trials, maps, trial = snapshot.trials, self.maps, self.session.stage.trial
        latest = np.asarray(snapshot.watched.get(RecentPoints.name, np.empty((0, 2))))
        maps.picture, maps.clouds = frame.picture, [(f"The latest {plural(len(latest), 'sample')}", latest)]
        if self._film:
            turn = self._position % (len(self._film) + _FRAMES_HELD)
            caption, states = self._film[min(turn, len(self._film) - 1)]
            maps.clouds.insert(0, (f"Copies of the chain: {caption}", states))
        maps.path = None
        if trial:
            maps.path = trial.details if isinstance(trial.details, np.ndarray) else trial.state[None]
        maps.update()

    def _play(self) -> None:
        due = time.monotonic() > self._turned_at + _SECONDS_A_FRAME
        if due and self._film and self.session.pace.running and self.isVisible():
            self._position, self._turned_at = self._position + 1, time.monotonic()
            self.invalidate()

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return [("box", "accent", "samples"), ("line", "current", "this trial")]

    def table(self) -> Iterable[Sequence[object]]:
        return [("x", "y"), *self.maps.clouds[-1][1].tolist()]
