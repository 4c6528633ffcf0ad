import numpy as np
from PySide6.QtCore import QRectF, QSignalBlocker, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from support.window import click, settle, show_panel
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.matrix import MAX_MATRIX_ROWS, Matrix
from tallyscope.engine.instances.points import Points
from tallyscope.engine.run.experiment import Experiment


def type_entry(editor, row, column, text):
    click(editor.grid.viewport(), editor.grid.visualRect(editor.grid.model().index(row, column)).center())
    QTest.keyClick(editor.grid, Qt.Key.Key_F2)
    field = editor.grid.indexWidget(editor.grid.currentIndex())
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    QApplication.processEvents()


def test_the_laplacian_on_show_has_the_count_and_conditions_on_a_click(open_window):
    window = open_window(Experiment(Graph.of(["ab", "ab", "bc", "ac"], directed=False), "spanning-trees"))
    frame = settle(window, 10)
    canvas = show_panel(window, "matrix").canvas
    assert round(np.linalg.det(canvas.drawing.entries[:-1, :-1])) == frame.truth.count.integer == 5
    click(canvas, canvas.drawing.grid(QRectF(canvas.rect())).rect(2, 1).center().toPoint())
    assert window.session.experiment.pins == {"b–c": 1}
    assert settle(window).truth.count.integer == 3


def test_typing_keeps_a_kernel_symmetric_and_explains_mistakes(open_window):
    window = open_window(Experiment(Matrix(np.eye(2)), "dpp"))
    settle(window)
    editor = show_panel(window, "entries")
    type_entry(editor, 0, 1, "1/2")
    assert window.session.experiment.instance.entries.tolist() == [[1, 0.5], [0.5, 1]]
    assert np.isclose(settle(window).truth.count.log, np.log(3.75))
    type_entry(editor, 0, 0, "two")
    assert "'two' is not a number" in editor.error.text()
    type_entry(editor, 1, 0, "3")
    assert "negative eigenvalue" in settle(window).error
    window.session.document.undo()
    settle(window)
    assert show_panel(window, "entries").entries[1, 0] == 0.5


def test_pasting_and_the_order_resize_the_matrix(open_window):
    window = open_window(Experiment(Matrix(np.eye(2), ("x", "2")), "dpp"))
    settle(window)
    editor = show_panel(window, "entries")
    click(editor.grid.viewport(), editor.grid.visualRect(editor.grid.model().index(1, 1)).center())
    QApplication.clipboard().setText("2\t1\n1\t3\n")
    QTest.keyClick(editor.grid, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    assert editor.entries.tolist() == [[1, 0, 0], [0, 2, 1], [0, 1, 3]]
    assert settle(window).problem.variables == ("x", "2", "3")
    QTest.keyClick(editor.order, Qt.Key.Key_Down)
    assert window.session.experiment.instance.entries.tolist() == [[1, 0], [0, 2]]


def test_independent_points_clump_more(open_window):
    lattice = np.argwhere(np.ones((12, 12))).astype(float)
    window = open_window(Experiment(Points(lattice), "dpp", {"k": 16}))
    close = np.zeros(2)
    for trials in range(1, 9):
        settle(window, trials)
        scatters = show_panel(window, "repulsion").canvas.scatters
        assert [len(each.items) for each in scatters] == [16, 16]
        close += [len(each.close_pairs) for each in scatters]
    assert close[1] > 1.5 * close[0]


def test_two_columns_can_be_pasted_into_a_matrix(open_window):
    window = open_window(Experiment(Matrix(np.eye(3)), "permanent"))
    settle(window)
    show_panel(window, "entries").paste(0, 0, "1\t2\n3\t4\n5\t6\n")
    assert window.session.experiment.instance.entries[:, :2].tolist() == [[1, 2], [3, 4], [5, 6]]


def test_showing_the_largest_matrix_does_not_cut_it_down(open_window):
    window = open_window(Experiment(Matrix(np.eye(2)), "permanent"))
    settle(window)
    editor, largest = show_panel(window, "entries"), Matrix(np.broadcast_to(1.0, (MAX_MATRIX_ROWS,) * 2))
    with QSignalBlocker(window.session.document):  # so that nothing tries to count it
        window.session.document.edit(instance=largest)
        editor.refresh(window.session.frame)
    assert window.session.experiment.instance is largest and editor.order.value() == MAX_MATRIX_ROWS
