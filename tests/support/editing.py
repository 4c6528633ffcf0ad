"""Typing and drawing in the real editors."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from support.window import choose, click, settle, show_panel, wait_until
from tallyscope.engine.run.saving import save_experiment
from tallyscope.gui.editors.generate import GeneratorForm

UNDO, REDO = QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo


def count(window):
    return round(float(np.exp(settle(window).truth.count.log)), 9)


def shown_panel(window, name):
    settle(window)
    return show_panel(window, name)


def replace_text(editor, text):
    editor.selectAll()
    editor.insertPlainText(text)
    wait_until(lambda: not editor.waiting)


def type_in_cell(table, row, column, text, enter=True):
    index = table.model().index(row, column)
    table.setCurrentIndex(index)
    if not table.indexWidget(index):
        table.edit(index)
    field = table.indexWidget(index)
    field.selectAll()
    QTest.keyClicks(field, text)
    if enter:
        QTest.keyClick(field, Qt.Key.Key_Return)
        QApplication.processEvents()


def generate(panel, title, **values):
    choose(panel.generate.menu(), title)
    form = next(each for each in panel.generate.findChildren(GeneratorForm) if each.isVisible())
    for field in form.findChildren(QLineEdit):
        if field.accessibleName() in values:
            field.selectAll()
            QTest.keyClicks(field, str(values[field.accessibleName()]))
            field.editingFinished.emit()
    before = panel.session.experiment
    click(form.go)
    wait_until(lambda: panel.session.experiment is not before or form.error.isVisible())
    return form


def reopened_run_is_the_same(window, open_window, folder):
    save_experiment(window.session.experiment, folder / "drawn.tally")
    window.session.reset()
    first, second = (settle(each, 500).snapshot for each in (window, open_window(folder / "drawn.tally")))
    return (
        first.samples > 0
        and first.problem.variables == second.problem.variables
        and first.history.tobytes() == second.history.tobytes()
        and np.array_equal(first.trial.state, second.trial.state)
    )
