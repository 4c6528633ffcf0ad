import networkx as nx
import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from support.pixels import pixels_of
from tallyscope.engine import load
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.saving import read_experiment
from tallyscope.gui.app.application import application
from tallyscope.gui.pictures.picture import Shown, picture_for
from tallyscope.gui.widgets.theme import theme

PAGE = QRectF(0, 0, 400, 300)


def image_of(picture, state):
    application()
    image = QImage(PAGE.size().toSize(), QImage.Format.Format_RGB32)
    image.fill(theme.colour("card"))
    with QPainter(image) as painter:
        picture.paint(painter, PAGE, Shown(state))
    return image


def test_each_vertex_has_the_colour_of_its_value():
    picture, state = picture_for(load(nx.path_graph(4), "colorings", q=4)), np.array([2, 0, 3, 1], np.int8)
    image, at = image_of(picture, state), picture.drawing.fitted(PAGE)
    beside_the_names = (at.points + np.array([0.7 * at.radius, 0])).round().astype(int).tolist()
    assert [image.pixelColor(x, y) for x, y in beside_the_names] == [theme.value_colour(x, 4) for x in state]


ONE_OF_EACH_MODEL = {read_experiment(each.path).model: each.path for each in reversed(examples())}


@pytest.mark.parametrize("model", ONE_OF_EACH_MODEL)
def test_different_states_look_different(model):
    problem = read_experiment(ONE_OF_EACH_MODEL[model]).problem()
    states = find_reference(problem, Budget()).draw(Stream(1), 50)
    picture, other = picture_for(problem), states[(states != states[0]).any(axis=1)][0]
    first, again, second = (pixels_of(image_of(picture, each)) for each in (states[0], states[0], other))
    assert (first == again).all() and (first != second).any()
