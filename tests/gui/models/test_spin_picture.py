from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from support.pixels import has_colour, pixels_of
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.problem import build
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.instances.generators import grid
from tallyscope.engine.models.spins.cftp import CouplingFromThePast
from tallyscope.gui.pictures.picture import Shown, picture_for
from tallyscope.gui.widgets.theme import theme


def test_bonds_are_drawn_as_they_settle_and_orange_marks_only_the_rest(qapp):
    problem, rect = build(grid.make(8, 8), "potts", {"beta": 1.0}), QRectF(0, 0, 400, 400)
    picture, moves = (
        picture_for(problem),
        CouplingFromThePast(problem, {}, None, Budget()).explain(Stream(0), 0).moves,
    )
    move = next(each for each in moves if 0 < len(each.unsettled) < 40)
    image = QImage(400, 400, QImage.Format.Format_RGB32)
    image.fill(theme.colour("card"))
    with QPainter(image) as painter:
        picture.paint(painter, rect, Shown(move.state, move=move))
    pixels, points = pixels_of(image), picture.drawing.fitted(rect).points  # a label covers each centre
    centres, middles = (
        pixels[*each.astype(int).T[::-1]] for each in (points - (0, 10), points[problem.links].mean(axis=1))
    )
    assert (centres[:, 0] > centres[:, 2] + 60).nonzero()[0].tolist() == move.unsettled.tolist()
    assert has_colour(middles, theme.colour("muted")).nonzero()[0].tolist() == move.bonded.tolist()
