"""Whatever is typed, valid or not, is saved, autosaved, asked about, undone and brought back."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QSlider

from support.dialogs import Answer, answer
from support.editing import shown_panel, type_in_cell
from support.monkey import POPUPS
from support.window import choose, click, settle, show_panel, wait_until
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.random_instances import random_preferences
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.saving import read_experiment, save_experiment
from tallyscope.gui.app.features import exporting

FIRST = examples()[0].path
FORMULA = read_experiment(FIRST)
GRAPH = Experiment(GENERATORS["path"]({"vertices": 3}), "ising")
MATRIX = Experiment(Matrix(np.eye(2)), "permanent")


def cell(window, name):
    grid = shown_panel(window, name).grid
    grid.setCurrentIndex(index := grid.model().index(0, 1))
    if not grid.indexWidget(index):
        grid.edit(index)
    return grid.indexWidget(index)


def weight(window):
    canvas = shown_panel(window, "drawing").canvas
    if canvas.field.isHidden():
        canvas.reweigh(0)
    return canvas.field


def caption(window):
    window.features["writing"].open_editor()
    return window.features["writing"].text


def editor(name):
    return lambda window: shown_panel(window, name).editor


def beta(window):
    settle(window)
    return window.sidebar.settings.findChild(QLineEdit)


# An experiment, the way to a field, a valid text and an invalid one.
FIELDS = {
    "formula": (FORMULA, editor("formula"), "a | b", "(a | "),
    "edges": (GRAPH, editor("edge-list"), "b   a  # mine", "a b c d e"),
    "preferences": (
        Experiment(random_preferences(3, 1), "stable-matchings"),
        editor("preferences"),
        None,
        "a: a a",
    ),
    "event": (FORMULA, lambda window: shown_panel(window, "event").field, "x1 & x2", "x1 & nobody"),
    "number": (GRAPH, beta, "0.125", "0.1.2"),
    "entry": (MATRIX, lambda window: cell(window, "entries"), "7", "1/"),
    "order": (MATRIX, lambda window: shown_panel(window, "entries").order.lineEdit(), "3", None),
    "phi": (replace(GRAPH, model="markov-network"), lambda window: cell(window, "phi"), "7", "-1"),
    "weight": (GRAPH, weight, "2.5", "heavy"),
    "caption": (GRAPH, caption, "How many?", None),
}
CASES = [
    pytest.param(experiment, reach, text, valid, id=f"{name}-{valid}")
    for name, (experiment, reach, *texts) in FIELDS.items()
    for text, valid in zip(texts, (True, False), strict=True)
    if text
]


def text_of(field):
    return field.text() if isinstance(field, QLineEdit) else field.toPlainText()


def retype(field, text):
    field.selectAll()
    QTest.keyClicks(field, text)


def opened(open_window, path):
    window = open_window(MATRIX)
    window.open_path(path)
    wait_until(lambda: window.session.document.path)
    return window


@pytest.mark.parametrize(("experiment", "reach", "text", "valid"), CASES)
def test_typing_is_undone_redone_asked_about_and_reopened(
    open_window, tmp_path, experiment, reach, text, valid
):
    window = open_window(experiment)
    document, before = window.session.document, text_of(field := reach(window))
    retype(field, text)
    document.undo()
    assert text_of(reach(window)) == before and not document.has_unsaved_work
    document.redo()
    window.refresh_now()
    answer(Answer.Save, path := tmp_path / "mine.tally")
    assert window.close() and bool(read_experiment(path).drafts) != valid
    assert text_of(reach(opened(open_window, path))) == text


def racers_options(window):
    settle(window)
    window.features["comparing"]._open_options(1)


@pytest.mark.parametrize(
    ("drop_down", "changes_results"),
    list(zip([*POPUPS, racers_options], [True, True, False, False, True], strict=True)),
)
def test_typing_outlasts_its_popup(open_window, tmp_path, drop_down, changes_results):
    window = open_window(replace(GRAPH, samplers=(Choice(), Choice("glauber"))))
    drop_down(window)
    retype(QApplication.activePopupWidget().findChild(QLineEdit), "1.2.3")
    QApplication.activePopupWidget().close()
    answer(Answer.Save, path := tmp_path / "mine.tally")
    assert window.close() and bool(read_experiment(path).unfinished) == changes_results
    drop_down(opened(open_window, path))
    assert QApplication.activePopupWidget().findChild(QLineEdit).text() == "1.2.3"
    QApplication.activePopupWidget().close()


@pytest.mark.parametrize("way", ["open", "choose"])
def test_the_last_samplers_options_take_no_typing(open_window, way):
    settle(window := open_window(replace(GRAPH, samplers=(Choice("glauber"),))))
    session, form = window.session, window.sidebar.options
    if way == "open":
        session.document.open(FORMULA)
    else:
        session.choose_sampler(Choice())
    before = session.experiment
    retype(form.findChild(QLineEdit), "x")
    for slider in form.findChildren(QSlider):
        slider.setValue(slider.maximum())
    assert session.experiment is before
    session.document.open(replace(GRAPH, samplers=(Choice("glauber"),)))
    settle(window)
    retype(next(each for each in form.findChildren(QLineEdit) if each.isVisible()), "x")
    assert list(session.experiment.drafts.values()) == ["x"]


def test_the_envelopes_sliders_take_no_typing_for_another_sampler(open_window):
    settle(window := open_window(replace(GRAPH, samplers=(Choice("rejection"),))))
    field = show_panel(window, "envelope").findChild(QLineEdit)
    assert not field.isReadOnly()
    window.session.choose_sampler(Choice("glauber"))
    assert field.isReadOnly()


def test_a_card_that_was_brought_out_is_there_on_reopening(open_window):
    window = open_window(replace(FORMULA, view={"cards": ["main"]}))
    choose(window.menus["View"], "Show every card")
    assert "instance" in window.view_state()["cards"]


def test_typing_with_an_error_keeps_the_run_and_outlives_a_crash(open_window, tmp_path):
    window, folder = open_window(FORMULA), tmp_path / "data" / "unsaved"
    frame = settle(window, 20)
    retype(shown_panel(window, "formula").editor, "(a | ")
    wait_until(lambda: list(folder.glob("*.tally")))
    assert settle(window).snapshot.trials == frame.snapshot.trials
    shutil.copy(next(folder.glob("*.tally")), folder / "crashed.tally")
    after = open_window(GRAPH)
    click(after.features["recovery"].recover)
    wait_until(lambda: after.session.experiment.drafts)
    text = shown_panel(after, "formula").editor
    wait_until(lambda: text.error)
    assert text.toPlainText() == "(a | "


def test_a_draft_goes_only_with_what_it_was_typed_over(open_window):
    window = open_window(MATRIX)
    grid, document = shown_panel(window, "entries").grid, window.session.document
    type_in_cell(grid, 0, 0, "x")
    type_in_cell(grid, 1, 1, "5")
    document.edit(seed=3)
    assert (
        list(document.experiment.drafts.values()) == ["x"] and document.experiment.instance.entries[1, 1] == 5
    )
    type_in_cell(grid, 0, 1, "9", enter=False)
    QTest.keyClick(grid.indexWidget(grid.currentIndex()), Qt.Key.Key_Escape)
    assert list(document.experiment.drafts.values()) == ["x"]
    document.edit(instance=Matrix(np.eye(3)))
    assert not document.experiment.drafts
    document.undo()
    assert "'x' is not a number" in shown_panel(window, "entries").error.text()


def test_homework_opens_with_its_question_and_without_its_answer(open_window, tmp_path):
    window = open_window(GRAPH)
    choose(window.menus["File"], "Type a formula")
    retype(shown_panel(window, "formula").editor, "p | q")
    retype(caption(window), "How many?")
    retype(window.features["writing"].title, "Sheet 1")
    window.features["guessing"].action.trigger()
    answer(Answer.Save, path := tmp_path / "homework.tally")
    assert window.close()
    student = opened(open_window, path)
    question = student.features["writing"].caption
    wait_until(question.isVisible)
    assert question.explanation.toPlainText().strip() == "How many?" and student.session.hide_answer
    assert student.windowTitle() == "Sheet 1 – Tallyscope" and not student.session.pace.running


@pytest.mark.parametrize("opening", ["a.tally", ""], ids=["file", "lesson"])
def test_two_windows_do_not_overwrite_each_other(open_window, tmp_path, opening):
    (folder := tmp_path / "shared").mkdir()
    save_experiment(GRAPH, path := folder / "a.tally")
    first, second = (opened(open_window, folder / opening) for _ in range(2))
    for seed in (2, 3):
        first.session.document.edit(seed=seed)
        choose(first.menus["File"], "Save")
        wait_until(lambda: not first.session.document.modified)
    second.session.document.edit(seed=4)
    answer(Answer.Save, Answer.Save, folder / "b.tally")
    assert second.close()
    assert (read_experiment(path).seed, read_experiment(folder / "b.tally").seed) == (3, 4)


def test_an_export_does_not_replace_the_open_file(open_window, tmp_path, monkeypatch):
    (path := tmp_path / "a.cnf").write_text(text := "c mine\np cnf 2 1\n1 2 0\n")
    settle(window := opened(open_window, path))
    monkeypatch.setattr(exporting, "choose_destination", lambda *_: path)
    choose(window.menus["File"], "Instance…")
    wait_until(window.banner.isVisible)
    assert path.read_text() == text
