import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu

from support.editing import (
    UNDO,
    count,
    generate,
    reopened_run_is_the_same,
    replace_text,
    shown_panel,
    type_in_cell,
)
from support.window import choose, click, settle, show_panel, wait_until
from tallyscope.engine.core.arrays import Rows
from tallyscope.engine.core.problem import build
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.network import Network
from tallyscope.engine.run.experiment import Experiment
from tallyscope.gui.editors import graph_edits, revising
from tallyscope.gui.pictures.layout import automatic_layout

LEFT, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
PLAIN = Qt.KeyboardModifier.NoModifier
SQUARE = Graph.of(
    ["ab", "bc", "cd", "da"], directed=False, positions=np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
)


@pytest.fixture
def drawn(open_window):
    def opened(graph=SQUARE, model="spanning-trees", **fields):
        window = open_window(Experiment(graph, model, **fields), (1280, 720))
        return window, shown_panel(window, "drawing").canvas

    return opened


def at(canvas, *vertices):
    """The pixel of a vertex, or the one half-way between two."""
    return QPointF(*canvas.placement.points[list(vertices)].mean(axis=0)).toPoint()


def drag(canvas, start, end, keys=PLAIN):
    QTest.mousePress(canvas, LEFT, keys, start)
    for point in ((start + end) / 2, end):
        QApplication.sendEvent(canvas, moved(canvas, point, keys))
        canvas.grab()
    QTest.mouseRelease(canvas, LEFT, keys, end)


def moved(canvas, point, keys):
    place = point.toPointF()
    return QMouseEvent(
        QMouseEvent.Type.MouseMove, place, canvas.mapToGlobal(place), Qt.MouseButton.NoButton, LEFT, keys
    )


def double_click(canvas, point):
    click(canvas, point)
    QTest.mouseDClick(canvas, LEFT, pos=point)


def from_menu(canvas, point, text):
    QApplication.sendEvent(
        canvas, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, canvas.mapToGlobal(point))
    )
    menu = next(each for each in canvas.findChildren(QMenu) if each.isVisible())
    menu.close()
    choose(menu, text)


def graph_of(window):
    return window.session.experiment.instance


def test_a_graph_is_drawn_with_the_mouse_undone_saved_and_reopened(drawn, open_window, tmp_path):
    window, canvas = drawn()
    choose(window.menus["File"], "Draw a graph")
    panel = shown_panel(window, "drawing")
    spots = [QPoint(50, 30), QPoint(200, 30), QPoint(200, 140), QPoint(50, 140)]
    for spot in spots:
        click(canvas, spot)
        settle(window)
    assert [at(canvas, vertex) for vertex in range(4)] == spots
    for tail, head in [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3)]:
        drag(canvas, spots[tail], spots[head])
    assert count(window) == 16
    for control, trees in [(panel.undo, 8), (panel.undo, 4), (panel.redo, 8)]:
        click(control)
        assert count(window) == trees
    assert show_panel(window, "edge-list").editor.toPlainText() == "a -- b\nb -- c\nc -- d\nd -- a\na -- c\n"
    assert reopened_run_is_the_same(window, open_window, tmp_path)


def test_moving_and_tidying_leave_the_run_going(drawn):
    window, canvas = drawn()
    snapshot, target = settle(window, 50).snapshot, at(canvas, 0) + QPoint(40, 30)
    drag(canvas, at(canvas, 0), target)
    assert at(canvas, 0) == target
    assert settle(window).picture.drawing.positions is graph_of(window).positions
    panel = show_panel(window, "drawing")
    before = graph_of(window)
    click(panel.tidy)
    wait_until(lambda: graph_of(window) is not before)
    window.session.document.undo()
    window.session.document.undo()
    assert graph_of(window) is SQUARE
    assert settle(window).snapshot is snapshot


def test_a_click_conditions_on_an_edge_or_a_vertex_and_another_releases_it(drawn):
    window, canvas = drawn()
    for trees in (3, 4):
        click(canvas, at(canvas, 0, 1))
        assert count(window) == trees
    window.session.choose_model("independent-sets")
    settle(window)
    click(canvas, at(canvas, 2))
    assert (count(window), window.session.experiment.pins) == (2, {"c": 1})


def test_renaming_keeps_pins_and_refuses_a_taken_name(drawn):
    window, canvas = drawn(model="independent-sets", pins={"c": 1})
    double_click(canvas, at(canvas, 2))
    QTest.keyClicks(canvas.field, "a\r")
    assert canvas.hint() == ("There is already a vertex a.", "bad")
    canvas.field.selectAll()
    QTest.keyClicks(canvas.field, "<b>\r")
    assert graph_of(window).vertices == ("a", "b", "<b>", "d")
    assert window.session.experiment.pins == {"<b>": 1}


def test_weights_parallel_edges_and_directions(drawn):
    window, canvas = drawn(settings={"weighted": True})
    double_click(canvas, at(canvas, 1, 2))
    QTest.keyClicks(canvas.field, "2.5\r")
    assert (count(window), window.session.experiment.pins) == (8.5, {})
    drag(canvas, at(canvas, 1), at(canvas, 0))
    assert count(window) == 14.5
    from_menu(canvas, at(canvas, 0, 2), "Directed")
    settle(window)
    from_menu(canvas, at(canvas, 2, 3), "Reverse")
    assert settle(window).problem.variables == ("a→b", "b→c", "d→c", "d→a", "b→a")


def test_selecting_moving_and_deleting_several(drawn):
    window, canvas = drawn(pins={"a–b": 1, "c–d": 1})
    drag(canvas, at(canvas, 0) - QPoint(25, 18), at(canvas, 1) + QPoint(25, 25), SHIFT)
    assert canvas.vertices == {0, 1}
    target = at(canvas, 1) + QPoint(0, 20)
    drag(canvas, at(canvas, 0), at(canvas, 0) + QPoint(0, 20))
    assert at(canvas, 1) == target
    QTest.keyClick(canvas, Qt.Key.Key_Delete)
    assert (graph_of(window).vertices, graph_of(window).ends.tolist()) == (("c", "d"), [[0, 1]])
    assert (count(window), window.session.experiment.pins) == (1, {"c–d": 1})


def test_panning_and_zooming_change_only_the_view(drawn):
    window, canvas = drawn()
    first, second = at(canvas, 0), at(canvas, 1)
    drag(canvas, at(canvas, 0, 2), at(canvas, 0, 2) + QPoint(30, 10))
    pivot = at(canvas, 0)
    assert pivot == first + QPoint(30, 10)
    place = QPointF(*canvas.placement.points[0])
    wheel = QWheelEvent(
        place,
        place,
        QPoint(),
        QPoint(0, 240),
        Qt.MouseButton.NoButton,
        PLAIN,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(canvas, wheel)
    assert at(canvas, 0) == pivot
    assert (at(canvas, 1) - pivot).x() > 1.4 * (second - first).x()
    click(canvas.fit_button)
    assert at(canvas, 0) == first
    assert not window.session.document.modified


def test_a_graph_that_the_model_refuses_can_still_be_drawn_on(drawn):
    window, canvas = drawn(
        replace(SQUARE, weights=np.array([-1.0, 1, 1, 1]), positions=None), settings={"weighted": True}
    )
    assert window.session.frame.problem is None
    click(canvas, at(canvas, 0, 1))
    QTest.keyClick(canvas, Qt.Key.Key_Delete)
    assert count(window) == 1


def test_edges_listed_both_ways_do_not_double_at_an_edit(drawn):
    window, canvas = drawn(Graph.of(["ab", "ba", "bc", "cb"], positions=SQUARE.positions[:3]))
    drag(canvas, at(canvas, 0), at(canvas, 2))
    assert count(window) == 3


def test_the_edge_list_and_the_drawing_stay_in_step(drawn):
    window, _ = drawn()
    editor = show_panel(window, "edge-list").editor
    replace_text(editor, "d c\nb c heavy")
    assert editor.error.line == 2
    assert graph_of(window) is SQUARE
    replace_text(editor, "d c\nb c 2\na b\na e")
    graph = graph_of(window)
    assert (graph.vertices, count(window)) == (tuple("abcde"), 1)
    assert np.array_equal(graph.positions[:4], SQUARE.positions)
    assert np.hypot(*(graph.positions[:4] - graph.positions[4]).T).min() > 0.9
    replace_text(editor, "")
    assert not show_panel(window, "drawing").canvas.graph.vertices


def test_a_generated_lattice_is_a_live_image(drawn):
    window, canvas = drawn(model="ising")
    generate(show_panel(window, "drawing"), "Grid…", rows=128, columns=128)
    wait_until(lambda: canvas.picture and window.session.frame.snapshots)
    blank = canvas.grab().toImage()
    window.session.step()
    wait_until(lambda: canvas.grab().toImage() != blank)
    assert canvas.drawing.lattice == (128, 128)


def test_a_large_graph_with_hubs_is_spread_out():
    rng = np.random.default_rng(1)
    graph = Graph.of((vertex, int(vertex * rng.random() ** 4)) for vertex in range(1, 3000))
    points = automatic_layout(graph)
    cells = np.floor(40 * (points - points.min(axis=0)) / np.ptp(points, axis=0).max())
    assert len(np.unique(cells, axis=0)) > 800
    lengths = np.hypot(*np.diff(points[graph.ends], axis=1)[:, 0].T)
    assert lengths.mean() < 0.6 * np.hypot(*(points - rng.permutation(points)).T).mean()


def test_phi_is_typed_as_a_table(drawn):
    window, _ = drawn(GENERATORS["path"]({"vertices": 2}), "markov-network")
    panel = show_panel(window, "phi")
    type_in_cell(panel.grid, 0, 1, "0.5")
    assert (window.session.experiment.settings["phi"], count(window)) == ("2 0.5; 0.5 2", 5)
    type_in_cell(panel.grid, 0, 0, "-1")
    assert "from 0" in panel.hint.text()
    click(panel.more)
    type_in_cell(panel.grid, 3, 2, "2")
    assert count(window) == 5 + 4 * 2 + 4


def test_undoing_in_a_parameters_field_is_the_documents(drawn):
    window, _ = drawn(model="ising")
    window.session.document.edit(settings={"beta": 0.9})
    field = window.sidebar.settings.findChild(QLineEdit)
    field.setFocus()
    wait_until(field.hasFocus)
    QTest.keySequence(field, UNDO)
    assert window.session.experiment.settings == {}


def test_a_network_from_a_file_keeps_a_picture_of_its_own(open_window):
    network = Network(np.array([2, 2]), Rows.of([[0, 1]]), np.array([2.0, 1, 1, 2]))
    window = open_window(Experiment(network, "markov-network"))
    assert settle(window, 5).picture.drawing.graph.ends.tolist() == [[0, 1]]
    assert window.sidebar.instance.panel.name == "state"


def test_on_a_large_graph_pins_follow_edits_in_a_thread(drawn, monkeypatch):
    window, canvas = drawn(pins={"a–b": 1, "c–d": 0})
    document, builders = window.session.document, set()
    monkeypatch.setattr(revising, "_LARGEST_CHECKED_AT_ONCE", 0)
    monkeypatch.setattr(
        revising, "build", lambda *job: builders.add(threading.current_thread()) or build(*job)
    )
    canvas.commit(graph_edits.renamed(canvas.graph, 0, "z"), relabelled=True)
    canvas.select(set(), {2})
    canvas.delete_selection()
    wait_until(lambda: document.experiment.pins == {"z–b": 1})
    assert count(window) == 1 and builders and threading.main_thread() not in builders
    document.undo()
    assert document.experiment.pins == {"z–b": 1, "c–d": 0}


def test_edits_keep_each_vertex_its_field():
    graph = graph_edits.with_field(graph_edits.with_field(SQUARE, 1, "−0.5"), 3, "2")
    graph = graph_edits.without(graph_edits.with_vertex(graph, np.array([2.0, 2])), [0], [])
    assert (graph.vertices, graph.fields.tolist()) == (tuple("bcde"), [-0.5, 0, 2, 0])
    retyped = graph_edits.in_order_of(Graph.of(["zd", "db"]), graph)
    assert (retyped.vertices, retyped.fields.tolist()) == (tuple("bdz"), [-0.5, 2, 0])


@pytest.mark.parametrize("weighted", [True, False])
def test_a_negative_coupling_is_dashed(drawn, weighted):
    glass = replace(SQUARE, weights=np.array([-1.0, 1, 1, 1]))
    window, canvas = drawn(glass, "ising", settings={"weighted": weighted})
    settle(window, 10)
    image = canvas.grab().toImage()

    def is_broken(tail, head):
        start, end = at(canvas, tail), at(canvas, head)
        along = (start + (end - start) * share for share in np.linspace(0.6, 0.78, 30))
        shades = [image.pixelColor(point).lightness() for point in along]
        return max(shades) - min(shades) > 40

    assert (is_broken(0, 1), is_broken(2, 3)) == (weighted, False)


def test_a_fine_lattice_takes_no_stray_vertex_and_stays_in_sight(drawn):
    window, canvas = drawn(GENERATORS["grid"]({"rows": 100, "columns": 100}), "spanning-trees")
    before = window.session.experiment
    choose(window.menus["View"], "Enlarge the instance")
    wait_until(lambda: canvas.width() > 1000)
    click(canvas, QPoint(20, 100))
    assert window.session.experiment is before
    canvas.pan(QPointF(10, 0))
    choose(window.menus["View"], "Show every card")
    wait_until(lambda: canvas.width() < 500)
    assert (canvas.placement.sides == 0).mean() > 0.9 and canvas.fit_button.isVisible()
