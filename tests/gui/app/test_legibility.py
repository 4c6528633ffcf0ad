"""No text is cut short, clipped or painted over, and colours can be told apart."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QApplication

from support.lettering import illegible, lettering, visible_parts
from support.window import settle, show_panel, wait_until
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.run.saving import read_experiment
from tallyscope.engine.run.series import series_names
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.teaching.presenting import scale_for
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.theme import DARK, LIGHT, theme

EXAMPLES = {each.name: each.path for each in examples()}
# A projector, the same while presenting, and 1920 × 1080 at 200%.
SCREENS = [((1280, 720), 1), ((1280, 720), scale_for(QSize(1280, 720))), ((960, 540), 0.85)]
# Machado, Oliveira and Fernandes's matrices on linear RGB, for each missing cone.
VISIONS = np.array(
    [
        np.eye(3),
        [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
        [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.011820, 0.042940, 0.968881]],
        [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.303900]],
    ]
)


def on_screen(open_window, experiment, size, scale):
    window = open_window(
        replace(experiment, view={"trace": {"sweeps": 50}, "mixing": {"replicas": 100}}), size
    )
    if scale > 1:
        window.menuBar().hide()
        theme.apply(scale=scale)
    settle(window, 200)
    wait_until(lambda: theme.scale == scale)
    return window


def faults(window):
    for _ in range(3):  # a spare line makes the window lay out again
        window.session.tick()
        QApplication.processEvents()
    assert not window.desk.verticalScrollBar().maximum() and not window.desk.horizontalScrollBar().maximum()
    return illegible(window)


@pytest.mark.parametrize(
    ("example", "screen"),
    [("four-clauses", 1), ("four-clauses", 2), ("small-ising", 1), ("langevin-bias", 2)],
)
def test_every_tab_is_legible_with_every_card_showing(open_window, example, screen):
    window = on_screen(open_window, read_experiment(EXAMPLES[example]), *SCREENS[screen])
    tabs = [[kind.name for kind in card.available()] for card in window.cards.values()]
    for turn in range(max(map(len, tabs))):
        shown = [show_panel(window, names[turn % len(names)]).name for names in tabs]
        assert not faults(window), shown


@pytest.mark.parametrize(("size", "scale"), SCREENS)
def test_every_legend_names_all_four_rivals(open_window, size, scale):
    names = "karp-luby", "rejection", "broken-karp-luby-no-rejection", "exact"
    experiment = replace(read_experiment(EXAMPLES["four-clauses"]), samplers=tuple(map(Choice, names)))
    window = on_screen(open_window, experiment, size, scale)
    assert not faults(window)
    for slot in (Slot.MAIN, Slot.LEFT, Slot.RIGHT):
        painted = {each.text for part in visible_parts(window.cards[slot]) for each in lettering(part)}
        assert painted >= set(series_names(window.session.frame.snapshots))


def test_text_that_cannot_fit_is_noticed(open_window):
    window = on_screen(open_window, read_experiment(EXAMPLES["four-clauses"]), *SCREENS[0])
    cut, clipped = LiveText(), LiveText()
    for text, left in ((cut, 0), (clipped, window.width() - 20)):
        text.setParent(window)
        text.set_text("Some words that need room")
        text.setGeometry(left, 100, 60 if text is cut else 300, 20)
        text.show()
    assert [fault.split()[1] for fault in illegible(window)] == ["cuts", "clips"]


def as_seen(colour):
    """CIELAB coordinates for each kind of vision."""
    encoded = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(encoded < 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    xyz = np.clip(VISIONS @ linear, 0, 1) @ to_xyz.T / to_xyz.sum(axis=1)
    bent = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return bent @ np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]]).T


@pytest.mark.parametrize("palette", [LIGHT, DARK])
def test_colours_that_share_a_plot_differ_for_every_kind_of_vision(palette):
    values = palette.accent, palette.current, *palette.others, palette.card
    for first, second in [*combinations(values, 2), (palette.accent, palette.bad)]:
        assert np.linalg.norm(as_seen(first) - as_seen(second), axis=1).min() > 20, (first, second)
