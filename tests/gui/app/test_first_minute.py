"""What a newcomer meets: the three choices, few cards, named colours and controls that do as they look."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtGui import QColor, QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from support.window import choose, click, settle, wait_until
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.models.spins.spins import COLOUR_NAMES
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.saving import read_experiment
from tallyscope.gui.app.features.enlarging import LOWER_PLOTS
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.widgets.theme import DARK, LIGHT, theme

FIRST = read_experiment(examples()[0].path)
SQUARE = Graph.of(["ab", "bc", "cd", "da"])
FEW = [Slot.INSTANCE, Slot.TRIAL, Slot.MAIN]


def visible(window):
    return [slot for slot, card in window.cards.items() if card.isVisible()]


def test_the_lower_cards_wait_until_asked_for_and_that_is_remembered(open_window):
    QSettings().remove(LOWER_PLOTS)
    window = open_window(FIRST)
    settle(window)
    assert visible(window) == FEW and not {"left", "right"} & window.view_state()["tabs"].keys()
    window.session.document.open(replace(FIRST, view={"tabs": {"right": "acceptance"}}))
    settle(window, 20)
    assert visible(window) == list(Slot) and window.cards[Slot.RIGHT].panel.name == "acceptance"
    window.session.document.open(FIRST)
    assert visible(window) == FEW
    choose(window.menus["View"], "Running estimate")
    assert visible(window) == list(Slot)
    click(window.features["enlarging"].fewer)
    assert visible(window) == FEW
    click(window.features["enlarging"].more)
    assert visible(open_window(FIRST)) == list(Slot)


def test_the_speed_goes_where_it_is_clicked_and_says_its_rate(open_window):
    window = open_window(FIRST, (1280, 720))
    toolbar, slider = window.toolbar, window.toolbar.speed
    settle(window)
    assert slider.width() >= 180
    rates = []
    for along in (slider.width() - 1, slider.width() // 2, 0):
        click(slider, QPoint(along, 10))
        rates.append(toolbar.rate.text().removeprefix("Speed: "))
    assert rates == ["flat out", "1,300 trials a second", "1 trial a second"]


def test_the_toolbar_leads_from_an_empty_drawing_to_a_count(open_window):
    window = open_window(FIRST)
    choose(window.toolbar.instance.menu(), "Draw a graph")
    settle(window)
    assert window.cards[Slot.MAIN].panel.name == "first-steps"
    canvas = window.cards[Slot.INSTANCE].panel.canvas
    ends = QPoint(60, 60), QPoint(200, 60)
    for end in (*ends, ends[0] + QPoint(0, 20)):  # the last is a near miss
        click(canvas, end)
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=ends[0])
    QTest.mouseMove(canvas, ends[1])
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=ends[1])
    settle(window)
    click(canvas, ends[0])  # which is no variable of a spanning tree
    assert not canvas.vertices and "Shift-click" in window.notice.message.text()
    choose(window.toolbar.model.menu(), "Colourings")
    settle(window)
    assert [each.answer for each in window.toolbar.choosers] == [
        "Your graph",
        "Colourings",
        "Direct sampling",
    ]
    assert (window.answers.exact.heading.text(), window.answers.exact.value.text()) == ("Exact count", "6")
    assert window.cards[Slot.MAIN].panel.name != "first-steps"


def test_a_pinned_vertex_is_painted_at_once_in_the_colour_that_the_key_names(open_window):
    window = open_window(Experiment(SQUARE, "colorings", pins={"a": "magenta"}))
    settle(window)
    panel = window.cards[Slot.INSTANCE].panel
    wait_until(lambda: panel.canvas.drawing)
    settle(window)
    key = {name: colour for _, colour, name in panel.legend()}
    assert list(key) == ["blue", "green", "magenta"] and "a = magenta" in window.sidebar.condition.text()
    at = panel.canvas.placement
    inside = QPoint(*map(round, at.points[0] + (0.7 * at.radius, 0)))
    assert panel.canvas.grab().toImage().pixelColor(inside).name() == key["magenta"]


@pytest.mark.parametrize("palette", [LIGHT, DARK])
def test_colours_match_their_names_and_none_is_the_latest_trials(palette, monkeypatch):
    monkeypatch.setattr(theme, "palette", palette)
    hues = {"blue": 217, "green": 160, "magenta": 330, "olive": 62, "lilac": 290, "lime": 90, "purple": 270}
    for value, name in enumerate(COLOUR_NAMES):
        assert abs(theme.value_colour(value, len(COLOUR_NAMES)).hue() - hues[name]) < 20
    latest = QColor(palette.current).hue()
    assert all(abs(theme.value_colour(value, 127).hue() - latest) > 20 for value in range(127))


def test_a_right_click_copies_a_plot(open_window):
    window = open_window(FIRST)
    settle(window, 50)
    for slot in (Slot.MAIN, Slot.LEFT):
        card = window.cards[slot]
        for command in ("Copy the data", "Copy the picture"):
            point = card.rect().center()
            event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(5, 5), card.mapToGlobal(point))
            QApplication.sendEvent(card.childAt(point), event)
            menu = QApplication.activePopupWidget()
            choose(menu, command)
            menu.close()
            if command == "Copy the data":
                assert len(QApplication.clipboard().text().splitlines()) == len(list(card.panel.table()))
        assert QApplication.clipboard().image().size() == 2 * card.size()
    QApplication.clipboard().clear()


def test_a_weighted_z_is_not_called_a_count(open_window):
    window = open_window(Experiment(SQUARE, "ising"))
    settle(window, 20)
    assert window.answers.exact.heading.text() == "Exact total weight"
    assert window.answers.estimate.heading.text().startswith("Estimated total weight")
