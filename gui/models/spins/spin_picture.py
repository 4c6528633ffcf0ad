"""Spins, with the bonds and clusters of Swendsen–Wang and the undecided vertices of coupled bounds."""

import numpy as np
from PySide6.QtGui import QColor, QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.models.spins.cftp import Bounded
from tallyscope.engine.models.spins.critical import critical_beta
from tallyscope.engine.models.spins.spins import BETA, SpinSystem
from tallyscope.engine.models.spins.swendsen_wang import Bonded
from tallyscope.gui.pictures.graph_drawing import Placement
from tallyscope.gui.pictures.graph_picture import GraphPicture
from tallyscope.gui.pictures.picture import PICTURES, Shown
from tallyscope.gui.widgets.theme import theme

_HUES = 12
_LEAST_FOR_BONDS = 1.4  # a vertex's radius, in pixels


@PICTURES.add
class SpinPicture(GraphPicture):
    """Clusters take hues of their own, but stay as light or dark as their spins."""

    name = "spins"
    rank = 70
    takes_paint = True

    def __init__(self, problem: SpinSystem):
        super().__init__(problem)
        if (beta := critical_beta(problem)) is not None:
            self.critical_values[BETA.name] = beta

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, SpinSystem)

    def fills(self, shown: Shown) -> tuple[Array, list[QColor]]:
        (choices, colours), move = super().fills(shown), shown.move
        if isinstance(move, Bounded) and move.unsettled is not None:
            choices = np.where(choices == UNKNOWN, len(colours), choices)
            choices[move.unsettled] = len(colours) + 1
            colours += [theme.tint("faint", 0.5), theme.tint("current", 0.75)]
        elif isinstance(move, Bounded):
            colours[UNKNOWN] = theme.tint("current", 0.75)
        elif isinstance(move, Bonded) and move.clusters is not None:
            sizes, width = np.bincount(move.clusters), self.problem.width
            hues = np.argsort(np.argsort(-sizes, kind="stable")) % _HUES  # the largest all differ
            tinted = len(colours) + hues[move.clusters] * width + choices
            choices = np.where(sizes[move.clusters] > 1, tinted, choices)
            lights = [0.3 + 0.5 * colour.lightnessF() for colour in colours[:width]]
            colours += [
                QColor.fromHslF((0.6 + 5 * hue / _HUES) % 1, 0.6, light)
                for hue in range(_HUES)
                for light in lights
            ]
        return choices, colours

    def paint_over_edges(self, painter: QPainter, at: Placement, shown: Shown) -> None:
        move, drawing = shown.move, self.drawing
        bonds = move.bonds if isinstance(move, Bonded) else move.bonded if isinstance(move, Bounded) else None
        if bonds is not None and at.radius >= _LEAST_FOR_BONDS:
            if drawing.lattice and not drawing.detailed:  # a torus's seams would cross the whole picture
                tails, heads = drawing.positions[drawing.graph.ends[bonds].T]
                bonds = bonds[np.hypot(*(heads - tails).T) < 1.5 * drawing.spacing]
            colour = theme.colour(
                "current" if isinstance(move, Bonded) and move.clusters is None else "muted"
            )
            drawing.paint_edges(painter, at, bonds, colour, max(1.5, at.radius / 2.2))
