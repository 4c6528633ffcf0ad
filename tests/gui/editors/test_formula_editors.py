import itertools
import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu

from support.editing import REDO, UNDO, count, generate, reopened_run_is_the_same, replace_text, shown_panel
from support.window import choose, click, settle, show_panel, wait_until
from tallyscope.engine.formats.formulas.typed import read_formula
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.gui.editors import formula_edits, formula_text
from tallyscope.gui.editors.formula_marks import FormulaMarks
from tallyscope.gui.editors.formula_text import FormulaText

CLAUSES = [[1, -2, 3], [-1, 2, 4], [3, 4, -5], [1, 5, -6]]
RICH = Formula.of(
    "cnf", 4, [[1, -2], [2, 3, 4]], xors=((1, 3),), weights={3: 0.25, -3: 0.75}, shown=(1, 3, 4)
)


@pytest.fixture
def window(open_window):
    window = open_window(Experiment(Formula.of("dnf", 6, CLAUSES), "dnf"), (1280, 720))
    settle(window)
    return window


def click_cell(grid, clause, variable):
    click(grid.view.viewport(), grid.view.visualRect(grid.cells.index(clause, variable)).center())


def clauses(window):
    return list(window.session.experiment.instance.clauses.lists())


def test_a_formula_is_shown_one_clause_a_line(window):
    lines = show_panel(window, "formula").editor.toPlainText().split("\n")
    assert lines == ["  (x1 ∧ ¬x2 ∧ x3)", "∨ (¬x1 ∧ x2 ∧ x4)", "∨ (x3 ∧ x4 ∧ ¬x5)", "∨ (x1 ∧ x5 ∧ ¬x6)"]


def test_the_model_follows_the_form_and_an_unfit_sampler_goes(window):
    editor = show_panel(window, "formula").editor
    window.session.choose_sampler(Choice("karp-luby"))
    for text, model, solutions in [
        ("a & b | c", "dnf", 5),
        ("(a | b) & (b | c)", "sat", 5),
        ("(a -> b) xor (c & a)", "sat", 6),
        ("p dnf 3 1\n1 -2 0\n", "dnf", 2),
    ]:
        replace_text(editor, text)
        assert (count(window), window.session.experiment.model) == (solutions, model)
        assert editor.toPlainText() == text
        assert not window.session.frame.error


def test_an_error_is_marked_while_the_last_good_formula_runs(window):
    editor, before = show_panel(window, "formula").editor, window.session.experiment
    height, text = window.sidebar.instance.height(), editor.toPlainText()
    replace_text(editor, '"𝑥" & b\n| "𝑦" oops')
    assert [mark.cursor.selectedText() for mark in editor.extraSelections()] == ["oops"]
    assert editor.message.text().startswith("Line 2: expected an operator")
    assert window.session.experiment.without_drafts() == before
    assert count(window) == 26
    assert window.sidebar.instance.height() == height
    QTest.keySequence(editor, UNDO)
    assert (editor.toPlainText(), editor.error) == (text, None)


def test_undoing_in_the_text_is_the_documents(window):
    editor = show_panel(window, "formula").editor
    replace_text(editor, "a | b")
    window.session.set_pin("a", 1)
    for keys, solutions in [(UNDO, 3), (UNDO, 26), (REDO, 3), (REDO, 2)]:
        QTest.keySequence(editor, keys)
        assert count(window) == solutions
    assert editor.toPlainText() == "a | b"


def test_pins_are_kept_where_their_variables_survive(window):
    panel = show_panel(window, "formula")
    click(panel.chips.chips[1])
    assert count(window) == 14
    click(panel.chips.chips[5])
    assert window.session.experiment.pins == {"x2": 1, "x6": 1}
    replace_text(panel.editor, "y | x2")
    assert (count(window), window.session.experiment.pins) == (2, {"x2": 1})
    assert panel.chips.chips[1].text() == "x2 = 1"
    click(panel.chips.chips[1])
    assert count(window) == 3


def test_a_variable_without_a_chip_is_found_by_name(open_window):
    window = open_window(Experiment(Formula.of("dnf", 40, [[1, 37]]), "dnf"))
    settle(window)
    chips = show_panel(window, "formula").chips
    click(chips.more)
    search = chips.more.findChild(QLineEdit)
    QTest.keyClicks(search, "37\r")
    settle(window)
    assert "x37 = 1" in [chip.text() for chip in chips.chips if chip.isVisible()]


@pytest.mark.parametrize(
    ("text", "literals", "spans"),
    [
        ("# a\n(a & !b) | not c", [1, -2, -3], ["a & !b", "not c"]),
        (r"(x_1 \vee \bar{x}_2) \wedge x_2=0", [1, -2, -2], [r"x_1 \vee \bar{x}_2", "x_2=0"]),
        ("variables: b, a\n(a ⊕ b) & (a <- b)", [2, 1, 2, 1], None),
        ("c 1 2\np cnf 3 2\n1 -2 0\n3 0", [1, -2, 3], ["1 -2", "3"]),
    ],
)
def test_literals_and_clauses_are_found_in_the_text(text, literals, spans):
    marks = FormulaMarks.of(read_formula(text).instance, text)
    assert marks.literals.tolist() == literals
    assert spans is None or [text[start:stop] for start, stop in marks.clauses.values()] == spans


def test_the_sample_is_shown_on_the_text(window):
    editor = show_panel(window, "formula").editor
    plain = editor.grab().toImage()
    frame = settle(window, 5)
    assert editor.shown.state is frame.snapshot.trial.state
    assert editor.grab().toImage() != plain


def test_weights_projections_and_xors_outlast_edits_or_their_loss_is_announced(open_window):
    window = open_window(Experiment(RICH, "sat"))
    settle(window)
    click_cell(show_panel(window, "grid"), 0, 3)
    editor = show_panel(window, "formula").editor
    replace_text(editor, editor.toPlainText().replace("1 -2 4 0", "-1 4 0"))
    formula = window.session.experiment.instance
    assert clauses(window) == [[-1, 4], [2, 3, 4]]
    assert (formula.xors, formula.weights[3], formula.shown) == (RICH.xors, 0.25, RICH.shown)
    replace_text(editor, "a | b")
    assert "no weights or projection or XORs" in editor.message.text()


def test_removing_a_variable_renumbers_everything_and_keeps_names():
    formula = formula_edits.without_variable(RICH, 2)
    assert list(formula.clauses.lists()) == [[1], [2, 3]]
    assert (formula.xors, formula.weights, formula.shown) == (((1, 2),), {2: 0.25, -2: 0.75}, (1, 2, 3))
    grown = formula_edits.with_variable(formula)
    assert [grown.name(number) for number in grown.shown] == ["x1", "x3", "x4", "x5"]


def test_a_formula_is_drawn_with_the_mouse_undone_saved_and_reopened(window, open_window, tmp_path):
    choose(window.menus["File"], "Type a formula")
    shown_panel(window, "formula")
    grid = show_panel(window, "grid")
    click(grid.add_variable)
    click(grid.add_clause)
    for variable in (0, 0, 3, 2):
        click_cell(grid, 2, variable)
    assert clauses(window) == [[1, -2], [2, 3], [-1, 3, 4]]
    window.session.document.undo()
    window.session.document.undo()
    window.session.document.redo()
    assert show_panel(window, "formula").editor.toPlainText() == "  (a ∧ ¬b)\n∨ (b ∧ c)\n∨ (¬a ∧ d)"
    rows = itertools.product((False, True), repeat=4)
    assert count(window) == sum((a and not b) or (b and c) or (not a and d) for a, b, c, d in rows)
    assert reopened_run_is_the_same(window, open_window, tmp_path)


def test_the_grid_removes_renames_and_changes_form(window):
    grid = show_panel(window, "grid")
    window.session.set_pin("x4", 0)
    for fill, place, item in [(grid.fill_clause, 0, "Remove"), (grid.fill_variable, 0, "Remove")]:
        fill(menu := QMenu(), place)
        choose(menu, item)
    assert clauses(window) == [[1, 3], [2, 3, -4], [4, -5]]
    grid.fill_variable(menu := QMenu(), 2)
    choose(menu, "Rename…")
    QTest.keyClicks(grid.field, "x2\r")
    assert grid.field.error == "There is already a variable x2."
    grid.field.selectAll()
    QTest.keyClicks(grid.field, "rain\r")
    settle(window)
    choose(grid.form.menu(), "CNF: every row needs one true literal")
    assert (window.session.experiment.model, window.session.experiment.pins) == ("sat", {"rain": 0})
    assert count(window) == 4


def test_a_new_formula_is_ready_to_be_typed_over(window):
    choose(window.menus["File"], "Type a formula")
    editor = shown_panel(window, "formula").editor
    wait_until(editor.hasFocus)
    QTest.keyClicks(editor, "r or s")
    wait_until(lambda: not editor.waiting)
    assert (editor.toPlainText(), count(window)) == ("r or s", 3)


def test_the_text_tab_may_open_while_a_graph_takes_the_formulas_place(window):
    window.session.document.edit(instance=GENERATORS["cycle"]({}), model="spanning-trees")
    panel = FormulaText(window.session)
    panel.refresh(window.session.frame)
    assert panel.editor.toPlainText() == ""
    panel.deleteLater()


def test_a_huge_formula_shows_its_beginning_until_asked(open_window):
    formula = GENERATORS["dnf"]({"variables": 30, "clauses": 1500, "width": 25})
    window = open_window(Experiment(formula, "dnf"))
    window.session.cancel_solving()
    panel = show_panel(window, "formula")
    assert panel.editor.isReadOnly()
    assert panel.editor.blockCount() <= 201
    click(panel.edit_all)
    wait_until(lambda: not panel.busy)
    assert np.array_equal(
        read_formula(panel.editor.toPlainText()).instance.clauses.items, formula.clauses.items
    )


def test_a_long_formula_is_written_out_in_the_background_and_unasked(open_window):
    formula = GENERATORS["dnf"]({"variables": 30, "clauses": 300, "width": 25})
    window = open_window(Experiment(GENERATORS["dnf"]({}), "dnf"))
    settle(window)
    panel = show_panel(window, "formula")
    window.session.document.edit(instance=formula)
    panel.refresh(window.session.frame)
    assert panel.busy and panel.editor.isReadOnly()
    wait_until(lambda: not panel.busy)
    assert not panel.editor.isReadOnly() and not panel.edit_all.isVisible()
    assert read_formula(panel.editor.toPlainText()).instance.clauses.size == 300


def test_a_formula_is_generated_and_a_refusal_stays_in_the_form(window):
    panel = show_panel(window, "formula")
    form = generate(panel, "Random CNF…", variables=2)
    assert form.error.text() == "A clause cannot be wider than the number of variables."
    form.close()
    generate(panel, "Random CNF…", variables=7, clauses=5)
    assert (window.session.experiment.model, len(clauses(window))) == ("sat", 5)
    window.session.document.undo()
    assert count(window) == 26


def test_an_event_is_typed_and_plotted_against_its_exact_chance(window):
    choose(window.menus["Edit"], "Watch an event…")
    panel = show_panel(window, "event")
    replace_text(panel.field, "x2 & x9")
    assert [mark.cursor.selectedText() for mark in panel.field.extraSelections()] == ["x9"]
    replace_text(panel.field, "x2")
    assert not window.session.experiment.event
    QTest.keyClick(panel.field, Qt.Key.Key_Return)
    wait_until(lambda: window.session.experiment.event == "x2")
    settle(window, 3000)
    band, curve, rule = panel.chart.marks
    assert rule.at == pytest.approx(14 / 26)
    assert band.low[-1] < min(rule.at, curve.y[-1]) <= max(rule.at, curve.y[-1]) < band.high[-1] < 0.62
    window.session.hide_answer = True
    window.refresh_now()
    assert len(panel.chart.marks) == 2
    replace_text(show_panel(window, "formula").editor, "a | b")
    settle(window)
    QApplication.processEvents()
    assert "x2" in panel.field.message.text()


def test_text_that_is_slow_to_read_blocks_nothing_and_only_the_latest_waits(open_window, monkeypatch):
    texts, parser = [], threading.Event()
    monkeypatch.setattr(
        formula_text,
        "read_formula",
        lambda text, form: (texts.append(text), parser.wait(60), read_formula(text, form))[2],
    )
    window = open_window(Experiment(Formula.of("dnf", 6, CLAUSES), "dnf"))
    editor = shown_panel(window, "formula").editor
    for text in ("a", "a | b", "a | b | c" + " " * 30_000):
        editor.setPlainText(text)
        editor.read_now()
        wait_until(lambda: texts)
    assert editor.message.text() == "Reading…"
    parser.set()
    wait_until(lambda: not editor.waiting)
    assert len(texts) == 2 and count(window) == 7 and editor.message.isHidden()
