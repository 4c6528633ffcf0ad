"""The window without a mouse. Keys go in as the system sends them, so shortcuts compete for them."""

import re
from collections import Counter

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QSignalBlocker, Qt
from PySide6.QtGui import QAccessible, QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QTableView

from support.checks import needs_xor_solver
from support.editing import count
from support.window import choose, settle, show_panel, wait_until
from tallyscope.engine.run.debugging.choices import samples_choice
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Choice
from tallyscope.gui.app.features.tab_menus import words_of
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.editors.chips import ConditionChips

Key, Held = Qt.Key, Qt.KeyboardModifier
EXAMPLES = {example.name: example.path for example in examples()}
WITH_EVERY_TAB = [
    "four-clauses",
    "satisfying-assignments",
    "wet-grass",
    "mixing",
    "colourings",
    "markov-network",
]
WITH_EVERY_TAB += ["spanning-trees", "repelling-points", "diverse-sets", "stable-matchings", "langevin-bias"]
WITH_EVERY_TAB += ["sampling-from-counting", "critical-point", "minimum-tree", "coupling-from-the-past"]


@pytest.fixture
def active_window(open_window):
    def opened(name):
        window = open_window(EXAMPLES[name], (1280, 720))
        wait_until(window.isActiveWindow)
        settle(window, 20)
        return window

    return opened


def press(window, key, held=Held.NoModifier):
    QTest.keyClick((QApplication.activePopupWidget() or window).windowHandle(), key, held)


def type_in(window, text):
    for letter in text:
        press(window, letter)


def name_of(control):
    return QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)


def tab_stops(window):
    """Where Tab goes until it comes round, with a check that the ring shows each place."""
    window.setFocus()
    stops, ring = [], window.features["keyboard"].focus.ring
    while True:
        press(window, Key.Key_Tab)
        control = window.focusWidget()
        assert re.search(r"\w", name_of(control)), f"a {type(control).__name__} has no name"
        if isinstance(table := control.parent().parent(), QTableView):  # it opens a cell for typing
            control = table
        if control in stops:
            assert control is stops[0], f"Tab is trapped in {name_of(control)}"
            return stops
        stops.append(control)
        corner = control.mapTo(window, QPoint())
        assert ring.isVisible() and ring.geometry().contains(corner), f"no ring on {name_of(control)}"


def tab_to(window, name):
    for _ in range(100):
        press(window, Key.Key_Tab)
        if name_of(window.focusWidget()) == name:
            return window.focusWidget()
    raise LookupError(name)


def menu_items(menu):
    if menu.title().replace("&", "") not in ("Examples", "Lessons", "An example of"):
        menu.aboutToShow.emit()
    for action in menu.actions():
        yield words_of(action)
        if action.menu():
            yield from menu_items(action.menu())


def check_tab(window, panel):
    window.session.tick()
    QApplication.processEvents()
    with QSignalBlocker(window.session._timer):  # or a late frame could move the controls under the keys
        stops = tab_stops(window)
    items = {item for title in ("Edit", "Run") for item in menu_items(window.menus[title])}
    for each in panel.findChildren(QAbstractButton):
        if each.isVisible() and each.isEnabled() and each.text():
            assert each in stops, (panel.name, each.text())
            chip = isinstance(each.parent(), ConditionChips)
            assert chip or {words_of(each), name_of(each)} & items, (panel.name, each.text())


@needs_xor_solver
def test_every_tab_has_named_controls_that_tab_reaches_and_menus_repeat(active_window, tmp_path):
    window, seen = active_window("four-clauses"), set()

    def check_new_tabs(trials=20):
        settle(window, trials)
        for card in window.cards.values():
            for kind in (kind for kind in card.available() if kind.name not in seen):
                seen.add(kind.name)
                check_tab(window, show_panel(window, kind.name))

    for path in map(EXAMPLES.get, WITH_EVERY_TAB):
        window.open_path(path)
        wait_until(lambda path=path: window.session.document.path == path)
        check_new_tabs()
    window.open_path(path := EXAMPLES["satisfying-assignments"])
    wait_until(lambda: window.session.document.path == path)
    window.session.choose_sampler(Choice("hashing"))
    check_new_tabs()
    (tmp_path / "none.out").touch()
    window.session.choose_sampler(samples_choice(tmp_path / "none.out"))
    check_new_tabs(trials=0)
    window.may_discard = lambda: True
    choose(window.toolbar.instance.menu(), "Witnesses")
    wait_until(lambda: window.session.experiment.model == "custom")
    check_new_tabs()
    window.open_path(EXAMPLES["ising-grid"])
    wait_until(lambda: window.session.experiment.model == "ising")
    spins = len(window.session.experiment.instance.vertices)
    np.save(tmp_path / "coins.npy", np.random.default_rng(1).integers(2, size=(300, spins)))
    window.session.choose_sampler(samples_choice(tmp_path / "coins.npy"))
    check_new_tabs(trials=300)
    choose(window.menus["File"], "Draw a graph")
    check_new_tabs(trials=0)
    further = {kind.name for kind in PANELS if getattr(kind, "place", 0)}  # the first quantity's tab again
    assert seen | further == {kind.name for kind in PANELS}, (
        "add an example that has the new tab to WITH_EVERY_TAB"
    )


def test_tab_goes_in_reading_order(active_window):
    window = active_window("four-clauses")
    show_panel(window, "grid")
    parts = [window.toolbar, window.cards["instance"], window.cards["trial"], window.answers]
    parts += [window.cards[slot] for slot in ("main", "left", "right")] + [window.status]
    stops = tab_stops(window)
    places = [next(k for k, part in enumerate(parts) if part.isAncestorOf(stop)) for stop in stops]
    assert places == sorted(places) and set(places) == set(range(8))
    assert [name_of(stop) for stop in stops[:3]] == [
        "Instance: Four clauses",
        "What to count: #DNF",
        "Sampler: Karp–Luby",
    ]
    press(window, Key.Key_Backtab, Held.ShiftModifier)
    assert window.focusWidget() is stops[-1]


def test_a_focused_control_gets_its_keys_and_escape_gives_them_back(active_window):
    window = active_window("four-clauses")
    session = window.session
    tab_to(window, "Speed")
    press(window, Key.Key_Right)
    assert session.speed == 1
    tab_to(window, "Condition on x2")
    press(window, Key.Key_Space)
    assert session.experiment.pins == {"x2": 1} and not session.pace.running
    settle(window)
    press(window, Key.Key_Return)
    assert not session.experiment.pins
    press(window, Key.Key_Escape)
    press(window, Key.Key_Space)
    assert session.pace.running and not window.features["keyboard"].focus.ring.isVisible()


def test_space_still_runs_when_the_focused_editor_goes(active_window):
    window = active_window("four-clauses")
    window.cards["instance"].panel.editor.setFocus()
    choose(window.menus["File"], "Draw a graph")
    settle(window)
    assert not isinstance(window.focusWidget(), QAbstractButton)


def test_any_variable_of_any_model_is_conditioned_on_from_the_keys(active_window):
    window = active_window("colourings")
    name = window.session.frame.problem.variables[1]
    for pins in ({name: 2}, {}):
        press(window, Key.Key_K, Held.ControlModifier)
        type_in(window, name)
        for key in (Key.Key_Down, Key.Key_Down, Key.Key_Return):
            press(window, key)
        assert window.session.experiment.pins == pins and count(window) == (40 if pins else 120)


def test_a_matrix_is_typed_in_and_left_by_keys(active_window):
    window = active_window("four-clauses")
    choose(window.menus["File"], "Type a matrix")
    settle(window)
    tab_to(window, "The matrix's entries")
    press(window, Key.Key_Right)
    for key in ("7", Key.Key_Tab, "8", Key.Key_Tab, Key.Key_Tab):
        press(window, key)
        QApplication.processEvents()
    assert window.session.experiment.instance.entries[0].tolist() == [2, 7, 8, 1]
    assert name_of(window.focusWidget()) == "Order"


def test_the_menus_edit_points_and_the_grid(active_window):
    window = active_window("four-clauses")
    edit = window.menus["Edit"]
    show_panel(window, "grid")
    tab_to(window, "Clauses by variables")
    press(window, Key.Key_Down)
    choose(edit, "Duplicate")
    assert list(window.session.experiment.instance.clauses.lists())[1:3] == [[-1, 2, 4]] * 2
    window.may_discard = lambda: True
    choose(window.menus["File"], "Type preference lists")
    assert count(window) == 4
    choose(window.menus["File"], "Draw points")
    assert not settle(window).error
    choose(edit, "Clear")
    assert not len(window.session.experiment.instance.positions)
    settle(window)
    editor = show_panel(window, "coordinates").editor
    editor.setFocus()
    type_in(window, "1, 2")
    wait_until(lambda: not editor.waiting)
    assert window.session.experiment.instance.positions.tolist() == [[1, 2]]


def test_no_two_actions_share_a_key(active_window):
    window = active_window("four-clauses")
    keys = Counter(key.toString() for each in window.findChildren(QAction) for key in each.shortcuts())
    assert keys["Space"] == 1 and max(keys.values()) == 1
    for menu in window.menus.values():
        letters = re.findall("&(.)", "".join(action.text() for action in menu.actions()).lower())
        assert len(letters) == len(set(letters)), (menu.title(), letters)
