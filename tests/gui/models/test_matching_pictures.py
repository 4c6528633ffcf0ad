import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter

from support.window import settle
from tallyscope.engine.core.problem import build
from tallyscope.engine.instances.generators import cycle, grid, torus
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.tilings import aztec_diamond
from tallyscope.engine.run.experiment import Experiment
from tallyscope.gui.models.matchings.domino_picture import dominoes_of
from tallyscope.gui.pictures.picture import Shown, picture_for
from tallyscope.gui.widgets.theme import theme

RECT = QRectF(0, 0, 300, 300)


def painted(picture, state):
    image = QImage(300, 300, QImage.Format.Format_RGB32)
    image.fill(theme.colour("card"))
    with QPainter(image) as painter:
        picture.paint(painter, RECT, Shown(state))
    return image


def test_the_four_frozen_corners_have_four_colours(open_window):
    window = open_window(Experiment(aztec_diamond(12), "perfect-matchings"))
    frame = settle(window, 20)
    assert frame.snapshot.estimate.low < frame.truth.count.log
    picture = frame.picture
    image, points = painted(picture, window.session.shown.state), picture.drawing.fitted(RECT).points
    corners = points[[*points.argmin(axis=0), *points.argmax(axis=0)]]
    colours = {image.pixelColor(int(x), int(y)).name() for x, y in corners}
    assert colours == {theme.palette.accent, theme.palette.current, *theme.palette.others[:2]}


@pytest.mark.parametrize(
    ("graph", "tiled"), [(grid.make(2, 3), True), (torus.make(4, 4), False), (cycle.make(6), False)]
)
def test_only_a_square_lattice_is_tiled(graph, tiled):
    assert (dominoes_of(picture_for(build(graph, "matchings", {})).drawing) is not None) == tiled


def test_a_permutation_is_drawn_where_it_is_clicked(qapp):
    picture, state = picture_for(build(Matrix(np.ones((30, 30))), "permanent", {})), np.roll(np.arange(30), 7)
    image = painted(picture, state)
    ink = np.array([[image.pixelColor(x, y) == theme.colour("ink") for x in range(300)] for y in range(300)])
    ys, xs = np.nonzero(ink)
    rows = [picture.variable_at(RECT, QPointF(150, y + 0.5)) for y in ys]
    centres = np.bincount(rows, xs) / np.bincount(rows)
    np.testing.assert_array_equal(np.round(29 * (centres - centres.min()) / np.ptp(centres)), state)


def test_the_window_estimates_a_permanent_that_is_out_of_reach(open_window):
    frame = settle(open_window(Experiment(Matrix(np.ones((50, 50))), "permanent")), 100)
    assert frame.truth is None
    assert frame.snapshot.estimate.log == pytest.approx(np.log(np.arange(1, 51)).sum())
