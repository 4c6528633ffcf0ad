"""A density as shading, with its score as arrows."""

import math

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage, QPainter, QPen

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.moves import Proposed
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.models.density.density import Density
from tallyscope.engine.samplers.rejection import Darts
from tallyscope.gui.pictures.picture import PICTURES, Shown
from tallyscope.gui.pictures.plane import Plane, PointsPicture, paint_arrows, paint_dots, shaded
from tallyscope.gui.pictures.proposals import VERDICT_COLOURS, eased, paint_verdict
from tallyscope.gui.plots.darts import paint_landed
from tallyscope.gui.widgets.batches import draw_segments
from tallyscope.gui.widgets.theme import Palette, theme

_PIXELS_A_SIDE, _ARROWS_A_SIDE = 192, 17
_MOST_DOTS = 1500


def _lattice(bounds: Array, side: int) -> tuple[Array, float]:
    """Rows × columns × 2: the centres of about equal cells, `side` of them the longer way. And their size."""
    extent = bounds[1] - bounds[0]
    numbers = np.maximum(1, np.round(side * extent / extent.max())).astype(int)
    shares = np.meshgrid(*((np.arange(number) + 0.5) / number for number in numbers))
    return bounds[0] + np.stack(shares, axis=-1) * extent, extent.max() / side


@PICTURES.add
class DensityPicture(PointsPicture):
    """The density, its points and the latest sample."""

    name = "density"
    rank = 60
    title = "Density"
    problem: Density

    def __init__(self, problem: Density):
        super().__init__(problem)
        self.bounds = problem.bounds
        centres = _lattice(self.bounds, _PIXELS_A_SIDE if len(self.positions) < 1000 else 96)[0]
        logs = problem.log_weight(centres.reshape(-1, 2)).reshape(centres.shape[:2])
        self._heights = np.exp(logs - logs.max())
        self._images: dict[Palette, QImage] = {}
        tails, spacing = _lattice(self.bounds, _ARROWS_A_SIDE)
        tails = tails.reshape(-1, 2)
        # The score grows without limit away from the points, so long arrows level off.
        pulls = problem.score(tails) * problem.bandwidth
        halves = 0.42 * spacing * pulls / np.sqrt(2 + (pulls**2).sum(axis=1, keepdims=True))
        self._arrows = tails - halves, tails + halves

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, Density)

    def paint_density(self, painter: QPainter, plane: Plane) -> None:
        """Shades the plane by μ."""
        if theme.palette not in self._images:
            self._images[theme.palette] = shaded(0.55 * self._heights, "muted")
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(plane.box(self.bounds), self._images[theme.palette])

    def paint_score(self, painter: QPainter, plane: Plane) -> None:
        """Draws ∇log μ as a grid of arrows."""
        tails, heads = map(plane.pixels, self._arrows)
        paint_arrows(painter, tails, heads, theme.pen("muted"))

    def paint_on(self, painter: QPainter, plane: Plane, shown: Shown) -> None:
        self.paint_density(painter, plane)
        some = self.positions[:: 1 + len(self.positions) // _MOST_DOTS]
        paint_dots(painter, plane.pixels(some), theme.colour("ink"), 5 if len(some) < 200 else 2.5)
        if isinstance(darts := shown.details, Darts):
            paint_landed(painter, plane.pixels(darts.states[:-1]), darts.accepted[:-1])
        if shown.trail:
            pixels = plane.pixels(list(shown.trail))
            painter.setPen(QPen(theme.colour("accent", 0.3)))
            draw_segments(painter, np.hstack([pixels[:-1], pixels[1:]]))
            paint_dots(painter, pixels, theme.colour("accent", 0.75), 3.5)
        place = shown.state
        if isinstance(shown.move, Proposed):
            place = _paint_proposal(painter, plane, shown.move, shown.phase)
        if place is not None and np.isfinite(place).all():
            painter.setPen(theme.pen("card", 1.5))
            painter.setBrush(theme.colour(shown.colour))
            painter.drawEllipse(QPointF(*plane.pixels(place)), theme.px(6), theme.px(6))


def _paint_proposal(painter: QPainter, plane: Plane, move: Proposed, phase: float) -> Array:
    """Arrows reach out to the candidate. Returns where the point is, on its way there or bouncing back."""
    assert move.candidate is not None
    colour, share = VERDICT_COLOURS[move.accepted], eased(phase)
    if move.path is not None:
        tails, heads = plane.pixels(move.path[:-1]), plane.pixels(move.path[1:])
        grown = np.clip(share * len(tails) - np.arange(len(tails)), 0, 1) if move.accepted is None else 1.0
        paint_arrows(painter, tails, tails + (heads - tails) * np.c_[grown], theme.pen(colour, 2), barb=7)
    target = QPointF(*plane.pixels(move.candidate))
    painter.setPen(theme.pen(colour, 1.6))
    painter.setBrush(theme.colour(colour, 0.2))
    painter.drawEllipse(target, size := theme.px(9) * (share if move.accepted is None else 1), size)
    if move.accepted is False:
        paint_verdict(painter, target + QPointF(size, -size), theme.px(6), False)
    travelled = {None: 0.0, True: share, False: 0.7 * math.sin(math.pi * share)}[move.accepted]
    return move.start + (move.candidate - move.start) * travelled
