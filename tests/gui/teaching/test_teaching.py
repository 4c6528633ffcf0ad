import re
from dataclasses import replace

import pytest
from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox, QPlainTextEdit, QSlider

from support.window import choose, click, settle, show_panel, wait_until
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.run.examples import RESOURCES
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.lessons import add_scene, lessons, notes_of
from tallyscope.gui.app import race
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.teaching import presenting
from tallyscope.gui.teaching.caption import Caption
from tallyscope.gui.teaching.typesetting import caption_text
from tallyscope.gui.widgets.theme import theme

FOUR_CLAUSES = Experiment(Formula.of("dnf", 6, [(1, -2, 3), (-1, 2, 4), (3, 4, -5), (1, 5, -6)]), "dnf")


def press(window, key, modifier=Qt.KeyboardModifier.NoModifier):
    window.activateWindow()
    wait_until(window.isActiveWindow)
    QTest.keyClick(window, key, modifier)


def reached(window, trials):
    session = window.session
    wait_until(
        lambda: session.is_current and session.frame.snapshots and session.frame.snapshot.trials == trials
    )


@pytest.fixture
def folder(tmp_path):
    lesson = tmp_path / "My lesson"
    lesson.mkdir()
    add_scene(
        replace(FOUR_CLAUSES, title="One", caption="Guess $Z$.", view={"hide_answer": True, "trials": 0}),
        lesson,
    )
    add_scene(
        replace(FOUR_CLAUSES, title="Two", caption="Look.", view={"trials": 50, "cards": ["main"]}), lesson
    )
    return lesson


def test_samplers_and_methods_race_and_can_be_removed(open_window):
    window = open_window(FOUR_CLAUSES, (1280, 720))
    comparing = window.features["comparing"]
    settle(window)
    choose(comparing.button.menu(), "Karp–Luby without rejection")
    settle(window)
    choose(comparing.button.menu(), "Monte Carlo")
    settle(window)
    choose(comparing.button.menu(), "Self-reduction")
    frame = settle(window, 5000)
    assert [each.trials for each in frame.snapshots] == [5000] * 4
    assert [frame.snapshots[which].method.name for which in (0, 2, 3)] == [
        "karp-luby",
        "monte-carlo",
        "self-reduction",
    ]
    told = re.compile(r"Biased · distance ≥ 0\.\d+ · 5,000 trials")
    wait_until(lambda: told.fullmatch(comparing.cards[1].verdict.text()))
    assert float(comparing.cards[2].value.text()) == pytest.approx(26, rel=0.1)
    assert not window.answers.estimate.isVisible() and window.size() == QSize(1280, 720)
    choose(comparing.cards[0].more.menu(), "Remove")
    assert [each.method.name for each in settle(window).snapshots[1:]] == ["monte-carlo", "self-reduction"]
    choose(comparing.button.menu(), "Equal time")
    choose(comparing.button.menu(), "Stop comparing")
    comparing.cards[1].more.menu().aboutToShow.emit()
    assert comparing.cards[1].more.menu().isEmpty()
    wait_until(window.answers.estimate.isVisible)


def test_at_equal_time_the_quicker_sampler_makes_more_trials_at_any_speed(open_window, monkeypatch):
    rates = {"karp-luby": 3e6, "rejection": 1e7}
    monkeypatch.setattr(race, "rehearsed_rate", lambda run: rates[run.sampler_type.name])
    window = open_window(replace(FOUR_CLAUSES, samplers=tuple(map(Choice, rates))))
    session = window.session
    settle(window, 5)
    choose(window.features["comparing"].button.menu(), "Equal time")
    reached(window, 0)
    session.step(30)
    wait_until(lambda: [each.trials for each in session.frame.snapshots] == [30, 100])
    session.set_speed(50)
    session.set_running(True)
    wait_until(lambda: session.frame.snapshot.trials > 300)
    slow, quick = settle(window).snapshots
    assert quick.trials / slow.trials == pytest.approx(10 / 3, rel=0.1)
    session.document.undo()
    assert [each.trials for each in settle(window, 7).snapshots] == [7, 7]


def test_the_arrow_keys_point_at_bars_in_place_of_stepping(open_window):
    window = open_window(FOUR_CLAUSES)
    states = settle(window, 50).truth.cells.states
    chart = show_panel(window, "histogram").chart
    wait_until(window.isActiveWindow)
    chart.setFocus()
    for _ in range(3):
        QTest.keyClick(window.windowHandle(), Qt.Key.Key_Right)
    assert (
        window.session.shown.state == states[2]
    ).all() and "exactly 3.85%" in chart.accessibleDescription()
    assert settle(window).snapshot.trials == 50
    assert "selected bar" in show_panel(window, "trial").sentences.accessibleName()
    window.setFocus()
    assert not window.session.shown.caption


def test_the_remote_works_wherever_the_focus_is(open_window, folder):
    window = open_window(FOUR_CLAUSES)
    player = window.features["lessons"]
    window.open_path(folder)
    wait_until(lambda: player.lesson and window.isActiveWindow())
    for kind in (QPlainTextEdit, QSlider, QLineEdit):
        player.go_to(0)
        settle(window)
        next(each for each in window.findChildren(kind) if each.isVisible()).setFocus()
        for key, place in ((Qt.Key.Key_PageDown, 0), (Qt.Key.Key_PageDown, 1), (Qt.Key.Key_PageUp, 0)):
            QTest.keyClick(window.windowHandle(), key)
            assert player.place == place


def test_every_term_that_a_lesson_introduces_is_in_the_glossary():
    glossary = (RESOURCES / "terms.toml").read_text("utf-8").casefold()
    scenes = [scene.experiment for lesson in lessons() for scene in lesson.scenes]
    captions = [f"{scene.caption} {notes_of(scene)}" for scene in scenes]
    terms = {term.casefold() for caption in captions for term in re.findall(r"\*\*(.*?)\*\*", caption)}
    assert {term for term in terms if term.removesuffix("s") not in glossary} == {"try:", "open"}


def test_the_union_table_follows_the_trial(open_window):
    window = open_window(FOUR_CLAUSES)
    settle(window, 7)
    wait_until(lambda: window.session.frame.snapshot.trial)
    panel, trial = show_panel(window, "union"), window.session.frame.snapshot.trial
    clause, place = panel.cells.current
    assert (panel.cells.union.firsts[place] == clause) == trial.accepted
    assert "26 of 32 pairs" in panel.caption.text()


def test_the_envelope_follows_its_sliders(open_window):
    window = open_window(replace(FOUR_CLAUSES, samplers=(Choice("rejection"),)))
    settle(window)
    panel = show_panel(window, "envelope")
    assert "40.6%" in panel.caption.text()
    slider = next(each for each in panel.findChildren(QSlider) if each.accessibleName() == "scale")
    QTest.keyClick(slider, Qt.Key.Key_Home)
    wait_until(lambda: "0.406%" in panel.caption.text())


def test_repeating_tallies_the_misses(open_window):
    window = open_window(FOUR_CLAUSES)
    settle(window)
    panel = show_panel(window, "repeat")
    assert "of 200 missed · fits the promised 5%" in panel.tally.text()
    choose(panel.promise.menu(), "Textbook, watched")
    wait_until(lambda: "of 200 missed · breaks" in panel.tally.text())
    assert panel.tally.text().startswith(f"{sum(line[-1] for line in list(panel.table())[1:])} of")


def test_slow_repeats_wait_to_be_started(open_window):
    window = open_window(replace(FOUR_CLAUSES, samplers=(Choice("exact"),)))
    settle(window)
    panel = show_panel(window, "repeat")
    assert not panel.results.items
    click(panel.start)
    wait_until(lambda: "missed" in panel.tally.text())


def test_the_answer_stays_hidden_until_a_guess_is_judged(open_window):
    window = open_window(FOUR_CLAUSES)
    guessing = window.features["guessing"]
    press(window, Qt.Key.Key_H)
    settle(window, 100)
    assert window.answers.exact.value.text() == "?"
    assert window.cards[Slot.MAIN].panel.chart.bars.chances is None
    QTest.keyClicks(guessing.guess, "lots")
    click(guessing.reveal_button)
    assert window.session.hide_answer and "not a number" in guessing.heading.text()
    guessing.guess.clear()
    QTest.keyClicks(guessing.guess, "13 39 100\r")
    assert window.notice.message.text().endswith("was 39, and the answer is 26: 50% too high.")
    wait_until(lambda: window.answers.exact.value.text() == "26" and window.answers.verdict.isVisible())


@pytest.mark.parametrize("screen", [QSize(960, 540), QSize(1280, 720), QSize(1920, 1080)])
def test_presenting_fits_the_screen_and_can_be_left(open_window, monkeypatch, screen):
    scale = presenting.scale_for(screen)
    monkeypatch.setattr(presenting, "scale_for", lambda _: scale)
    window = open_window(FOUR_CLAUSES)
    settle(window, 100)
    click(window.features["presenting"].button)
    QApplication.processEvents()
    assert window.isFullScreen() and theme.scale == scale
    assert window.minimumSizeHint().expandedTo(screen) == screen
    press(window, Qt.Key.Key_4, Qt.KeyboardModifier.ControlModifier)
    assert [slot for slot, card in window.cards.items() if card.isVisible()] == [Slot.LEFT]
    press(window, Qt.Key.Key_Escape)
    assert theme.scale == scale and all(card.isVisible() for card in window.cards.values())
    press(window, Qt.Key.Key_Escape)
    assert not window.isFullScreen() and theme.scale in (0.85, 1) and window.menuBar().isVisible()


def test_enlarging_a_side_card_leaves_the_window_its_size(open_window):
    window = open_window(FOUR_CLAUSES, (1280, 720))
    settle(window)
    for width in (1260, 326):
        click(window.features["enlarging"].buttons[Slot.TRIAL])
        settle(window)
        assert (window.cards[Slot.TRIAL].width(), window.width()) == (width, 1280)


def test_unsaved_changes_to_a_scene_that_was_left_are_asked_about(open_window, folder, monkeypatch):
    window = open_window(FOUR_CLAUSES)
    player = window.features["lessons"]
    window.open_path(folder)
    wait_until(lambda: player.lesson)
    window.session.document.edit(seed=5)
    player.go_to(1)
    for answer in (QMessageBox.StandardButton.Cancel, QMessageBox.StandardButton.Discard):
        monkeypatch.setattr(QMessageBox, "exec", lambda _, answer=answer: answer)
        assert window.may_discard() == (answer == QMessageBox.StandardButton.Discard)


def test_a_remote_plays_a_folder_whose_scenes_keep_edits_until_restored(open_window, folder):
    window = open_window(FOUR_CLAUSES)
    player, session = window.features["lessons"], window.session
    window.open_path(folder)
    wait_until(lambda: player.lesson)
    assert player.strip.heading.text() == "My lesson  ·  One" and session.hide_answer
    press(window, Qt.Key.Key_PageDown)
    assert player.place == 0 and not session.hide_answer
    press(window, Qt.Key.Key_PageDown)
    reached(window, 50)
    assert not session.pace.running and not window.sidebar.isVisible()
    session.toggle_pin(0)
    reached(window, 50)
    press(window, Qt.Key.Key_PageUp)
    assert not session.experiment.pins and window.sidebar.isVisible()
    choose(player.strip.place.menu(), "Two")
    reached(window, 50)
    assert session.experiment.pins == {"x1": 1}
    click(player.strip.restore)
    reached(window, 50)
    assert session.frame.truth.count.integer == 26 and not player.strip.restore.isVisible()


def test_opening_one_scene_joins_its_lesson_and_a_bad_folder_loses_nothing(open_window, folder):
    window = open_window(FOUR_CLAUSES)
    player = window.features["lessons"]
    window.open_path(folder / "02-two.tally")
    wait_until(lambda: player.lesson)
    reached(window, 50)
    assert player.place == 1 and not window.session.pace.running
    (folder / "03-bad.tally").write_text("{")
    window.open_path(folder)
    wait_until(lambda: "03-bad.tally" in window.banner.message.text())
    assert window.session.experiment.title == "Two" and player.lesson


@pytest.mark.parametrize("value", [None, "x", -1, 1e300, True, [[]], {"a": 1}])
def test_a_view_may_hold_anything(open_window, value):
    window = open_window(FOUR_CLAUSES)
    keys = "speed", "trials", "cards", "hide_answer", "equal_time", "repeat"
    window.session.document.open(replace(FOUR_CLAUSES, view=dict.fromkeys(keys, value)))
    assert settle(window).hidden is (value is True)
    window.session.hide_answer = False
    assert window.session.frame.truth.count.integer == 26


def test_a_caption_sets_mathematics_and_loads_nothing(open_window, tmp_path):
    picture = tmp_path / "picture.png"
    assert QImage(4, 4, QImage.Format.Format_RGB32).save(str(picture))
    text = f"![a]({picture}) <img src='{picture}'> <formula>7</formula> "
    text += "$\\frac12$ $\\frac{$ costs $5 or $6\n\n> Try"
    parts = caption_text(text)
    assert len(parts.formulas) == 1 and parts.invitation == "<p>Try</p>\n"
    caption = Caption()
    caption.setParent(open_window(FOUR_CLAUSES))
    caption.display(text)
    document = caption.explanation.document()
    assert document.toPlainText().count("\ufffc") == 1
    assert "<img src=" in document.toPlainText() and "costs $5 or $6" in document.toPlainText()
    assert document.resource(QTextDocument.ResourceType.ImageResource, QUrl.fromLocalFile(picture)) is None


def test_the_gallery_draws_every_example_and_opens_one(open_window):
    window = open_window(FOUR_CLAUSES)
    gallery = window.features["gallery"]
    settle(window)
    choose(window.toolbar.instance.menu(), "Gallery…")
    wait_until(lambda: len(gallery.pictures) == len(gallery.examples))
    for place, example in enumerate(gallery.examples):
        image = gallery.wall.item(place).icon().pixmap(gallery.wall.iconSize()).toImage()
        assert len(set(bytes(image.constBits()))) > 2, example.name
    click(gallery.wall.viewport(), gallery.wall.visualItemRect(gallery.wall.item(1)).center())
    wait_until(lambda: window.session.experiment.title == gallery.examples[1].title)


def test_help_explains_what_is_on_screen_and_lists_each_key_once(open_window):
    window = open_window(FOUR_CLAUSES)
    glossary = window.features["glossary"]
    settle(window)
    press(window, Qt.Key.Key_F1)
    assert "Disjoint union" in glossary.terms.toPlainText() and "100 steps" in glossary.keys.toPlainText()
    QTest.keyClicks(glossary.search, "fugac")
    assert "Fugacity" in glossary.terms.toPlainText() and "Seed" not in glossary.terms.toPlainText()
    keys = [key.toString() for action in window.actions() for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
