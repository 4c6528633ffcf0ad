import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from support.dialogs import Answer, saving_to
from support.window import choose, click, settle, show_panel, wait_until
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.instances.distribution import Distribution
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.lessons import (
    create_lesson,
    lessons,
    notes_of,
    read_handout,
    read_lesson,
    save_handout,
)
from tallyscope.engine.run.opening import open_experiment
from tallyscope.engine.run.saving import read_experiment
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.teaching.caption import Caption
from tallyscope.gui.teaching.library import library

FOUR_CLAUSES = Experiment(Formula.of("dnf", 6, [(1, -2, 3), (-1, 2, 4), (3, 4, -5), (1, 5, -6)]), "dnf")
RELEASED = Path(__file__).parent / "released-lesson"  # as the window of 0.2.0 saved it


def playing(open_window, path):
    window = open_window(FOUR_CLAUSES, (1280, 720))
    window.open_path(path)
    player = window.features["lessons"]
    wait_until(lambda: player.lesson and window.session.is_current and window.session.has_settled)
    return window, player


def reached(session, trials):
    wait_until(lambda: session.is_current and session.has_settled and session.frame.snapshot.trials == trials)


def lesson_of(folder, *views):
    scenes = [replace(FOUR_CLAUSES, title=f"S{place}", view=view) for place, view in enumerate(views)]
    return create_lesson(folder, "Mine", scenes)


def test_a_lecturer_makes_a_lesson_that_is_found_again_and_opens_as_it_was_saved(open_window):
    window = open_window(FOUR_CLAUSES, (1280, 720))
    composing, session = window.features["composing"], window.session
    settle(window, 30)
    choose(window.features["lessons"].button.menu(), "New lesson")
    editor = composing.editor
    editor.name.selectAll()
    QTest.keyClicks(editor.name, "Week 3: DNF")
    for letter in "How many?":
        QTest.keyClicks(editor.caption, letter)
        composing.save_now()
    QTest.keyClicks(editor.notes, "It is 26.")
    editor.hidden.click()
    click(editor.add)
    editor.hidden.click()
    settle(window, 70)
    show_panel(window, "union")
    for item in ("The latest trial", "The verdict"):
        choose(editor.cards.menu(), item)
    choose(editor.controls.menu(), "The speed")
    assert window.may_discard()
    session.document.open(replace(FOUR_CLAUSES, seed=9))
    session.set_speed(25)
    session.set_running(True)
    wait_until(lambda: "not in the lesson" in editor.summary.text())
    click(editor.add)
    click(editor.up)
    click(editor.done)
    assert not session.document.has_unsaved_work and window.may_discard()

    window = open_window(FOUR_CLAUSES)
    player, session = window.features["lessons"], window.session
    choose(player.button.menu(), "Week 3: DNF")
    wait_until(lambda: player.lesson)
    reached(session, 0)
    assert (session.experiment.caption, notes_of(session.experiment)) == ("How many?", "It is 26.")
    assert session.hide_answer and not session.pace.running
    player.go_to(1)
    assert (session.experiment.seed, session.speed, session.pace.running) == (9, 25, True)
    player.go_to(2)
    reached(session, 70)
    window.refresh_now()
    assert not session.hide_answer and window.cards[Slot.MAIN].panel.name == "union"
    shown = player.strip.speed, window.answers.exact
    hidden = player.strip.run, window.answers.verdict, window.cards[Slot.TRIAL], window.toolbar
    assert all(each.isVisible() for each in shown) and not any(each.isVisible() for each in hidden)
    click(player.strip.everything)
    wait_until(lambda: all(each.isVisible() for each in hidden[1:]))


def test_looking_through_scenes_in_the_editor_keeps_their_pace_and_hiding(open_window, tmp_path):
    views = {"trials": 0, "hide_answer": True}, {"trials": 5000, "speed": 10}, {"trials": 3}
    lesson = lesson_of(tmp_path, *views)
    window, player = playing(open_window, lesson.path)
    player.go_forward()  # which reveals, and is no edit
    window.features["composing"].edit()
    for _ in range(2):
        wait_until(lambda: window.session.is_current)
        player.go_forward()
    window.features["composing"].finish()
    for scene, view in zip(read_lesson(lesson.path).scenes, views, strict=True):
        kept = scene.experiment.view
        assert {key: kept[key] for key in ("trials", "speed", "hide_answer") if key in kept} == view


def test_editing_a_built_in_lesson_makes_a_copy_whose_scenes_can_be_deleted(open_window, monkeypatch):
    original = lessons()[4]
    window, player = playing(open_window, original.path)
    composing = window.features["composing"]
    composing.edit()
    copy = player.lesson.path
    assert copy.parent == library()
    for answer, left in ((Answer.Cancel, 3), (Answer.Yes, 2), (Answer.Yes, 1)):
        monkeypatch.setattr(QMessageBox, "exec", lambda _, answer=answer: answer)
        click(composing.editor.delete)
        assert [each.title for each in read_lesson(copy).scenes] == [e.title for e in original.scenes[-left:]]
    click(composing.editor.delete)
    assert not copy.exists() and not composing.editor.isVisible()


def test_changes_to_a_scene_that_was_left_are_autosaved_and_can_be_saved(open_window, tmp_path):
    lesson = lesson_of(tmp_path, {}, {})
    window, player = playing(open_window, lesson.path)
    window.session.document.edit(seed=5)
    player.go_to(1)
    unsaved = tmp_path / "data" / "unsaved"
    wait_until(lambda: [read_experiment(path).seed for path in unsaved.glob("*.tally")] == [5])
    with saving_to(None):
        assert window.may_discard()
    assert read_lesson(lesson.path).scenes[0].experiment.seed == 5
    wait_until(lambda: not list(unsaved.glob("*.tally")))


def test_a_handout_is_one_file_and_keeps_the_notes_only_if_asked(open_window, tmp_path):
    lesson = lesson_of(tmp_path, {"notes": "It is 26.", "hide_answer": True}, {"trials": 4})
    window, _ = playing(open_window, lesson.path)
    for item, kept in (("Hand out with the notes…", True), ("Hand out as one file…", False)):
        path = tmp_path / f"{kept}.lesson"
        with saving_to(path):
            choose(window.menus["Lesson"], item)
        wait_until(path.exists)
        assert ("It is 26" in path.read_text()) == kept
    assert open_experiment(path)[0].title == "S0"
    for _ in range(2):
        window, player = playing(open_window, path)
        assert (player.lesson.title, len(player.lesson.scenes), window.session.hide_answer) == (
            "Mine",
            2,
            True,
        )
    assert len(list(library().iterdir())) == 1


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "not a Tallyscope lesson"),
        ({"title": "a", "scenes": []}, "no scenes"),
        ({"title": "a", "scenes": [3]}, "not a Tallyscope experiment"),
        ({"title": "a", "scenes": [{}] * 201}, "at most 200"),
    ],
)
def test_a_bad_handout_is_refused_by_name(tmp_path, document, message):
    (path := tmp_path / "bad.lesson").write_text(json.dumps(document))
    with pytest.raises(InputError, match=f"bad.lesson.*{message}"):
        read_handout(path)


def test_neither_opening_a_lesson_nor_preparing_its_next_scene_runs_code(open_window, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    (tmp_path / "mine.py").write_text(code)
    own_sampler = replace(FOUR_CLAUSES, samplers=(Choice("code", {"file": str(tmp_path / "mine.py")}),))
    scenes = [FOUR_CLAUSES, own_sampler, Experiment(Distribution(code), "custom")]
    save_handout(create_lesson(tmp_path, "Code", scenes), tmp_path / "a.lesson", False)
    window, player = playing(open_window, tmp_path / "a.lesson")
    for place, asked in ((1, "mine.py"), (2, "open(")):
        player.go_to(place)
        wait_until(lambda asked=asked: asked in window.features["permission"].question.code.toPlainText())
    assert not (tmp_path / "ran").exists()


def test_the_next_scene_is_ready_in_its_first_frame(open_window, tmp_path):
    lesson = lesson_of(tmp_path, {"trials": 0}, {"trials": 1, "tabs": {"main": "fpaus"}})
    window, player = playing(open_window, lesson.path)
    preparing, session = window.features["preparing"], window.session
    wait_until(lambda: preparing.task and preparing.task.over)
    player.go_to(1)
    session.tick()
    assert session.is_current and session.has_settled
    (prepared,) = session.shared_results["fpaus, prepared"][1]
    show_panel(window, "fpaus")
    assert session.shared_results["fpaus"].items[0] is prepared
    assert settle(window).snapshot.trials == 1


def test_notes_have_their_own_window_which_presenting_on_one_screen_puts_away(open_window, tmp_path):
    window, player = playing(open_window, lesson_of(tmp_path, {"notes": "First."}, {"notes": "Second."}).path)
    notes = window.features["notes"]
    choose(window.menus["Lesson"], "Speaker's notes")
    assert notes.sheet.isWindow() and notes.sheet.next.text() == "Next: S1"
    player.go_forward()
    wait_until(lambda: notes.sheet.text.toPlainText().strip() == "Second.")
    window.features["presenting"].toggle()
    wait_until(notes.sheet.isHidden)


def test_a_released_lesson_opens_whole(open_window, tmp_path):
    window, player = playing(open_window, shutil.copytree(RELEASED, tmp_path / "Old"))
    session = window.session
    assert [scene.title for scene in player.lesson.scenes] == ["Guess", "Pairs", "Running"]
    assert session.hide_answer and player.strip.caption.invitation.toPlainText().strip() == "Try: guess."
    player.go_to(1)
    reached(session, 40)
    window.refresh_now()
    assert session.experiment.pins == {"x1": 1} and window.cards[Slot.MAIN].panel.name == "union"
    assert window.toolbar.isVisible() and not window.sidebar.isVisible() and not session.hide_answer
    player.go_to(2)
    assert (session.speed, session.pace.running) == (20, True)


def test_no_line_of_a_caption_begins_with_a_comma_or_breaks_a_name(open_window):
    caption = Caption()
    caption.setParent(open_window(FOUR_CLAUSES))
    caption.display("Take $x$, then ($y$), as Karp–Luby did, $m$-fold.")
    text = caption.explanation.toPlainText()
    for width in range(150, 400, 3):
        caption.explanation.resize(width, 300)
        starts = caption.explanation.line_starts()[1:]
        assert starts and all(text[start - 1] == " " for start in starts), [text[start:] for start in starts]


def test_quitting_in_mid_word_keeps_the_notes_and_caption_of_a_copied_lesson(open_window):
    lesson = lessons()[0]
    window = open_window(lesson.paths[0])
    window.features["lessons"].play(lesson, 0)
    settle(window)
    (composing := window.features["composing"]).edit()
    settle(window)
    composing.editor.notes.insertPlainText("Begin wi")
    path = window.session.document.own_path
    assert window.close()
    saved = read_lesson(path.parent).scenes[0].experiment
    assert "Begin wi" in saved.view["notes"] and saved.caption == lesson.scenes[0].experiment.caption


def test_tabbing_to_the_list_of_scenes_opens_none(open_window):
    window = open_window(FOUR_CLAUSES, (1280, 720))
    composing = window.features["composing"]
    settle(window)
    composing.begin()
    window.session.document.open(replace(FOUR_CLAUSES, title="Another"))
    wait_until(lambda: composing.editor.scenes.currentRow() == -1)
    QApplication.sendEvent(
        composing.editor.scenes, QFocusEvent(QEvent.Type.FocusIn, Qt.FocusReason.TabFocusReason)
    )
    assert window.session.experiment.title == "Another"
    composing.editor.scenes.setCurrentRow(0)
    assert window.session.experiment.title == "Scene 1"
