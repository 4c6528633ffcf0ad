"""Arborescences, whose root is marked."""

import numpy as np
from PySide6.QtGui import QPainter

from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.models.trees.spanning_trees import SpanningTrees
from tallyscope.gui.pictures.graph_drawing import Placement
from tallyscope.gui.pictures.graph_picture import EdgePicture
from tallyscope.gui.pictures.picture import PICTURES, Shown
from tallyscope.gui.widgets.theme import theme


@PICTURES.add
class ArborescencePicture(EdgePicture):
    name = "arborescence"
    rank = 50
    problem: SpanningTrees

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, SpanningTrees) and problem.directed

    def paint_at(self, painter: QPainter, at: Placement, shown: Shown) -> None:
        super().paint_at(painter, at, shown)
        if shown.state is not None and UNKNOWN not in shown.state:
            roots = np.setdiff1d(self.all_vertices, self.problem.ends[shown.state == 1, 1])
            marked = Placement(at.points, max(at.radius, 2.5))
            self.drawing.paint_vertices(painter, marked, [(roots, theme.colour("accent"))])
