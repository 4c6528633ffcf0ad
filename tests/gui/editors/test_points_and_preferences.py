import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtTest import QTest

from support.oracles.tours import preferences
from support.window import click, settle, show_panel, wait_until
from tallyscope.engine.core.arrays import Rows
from tallyscope.engine.formats.plain.preferences import preferences_text, read_preferences
from tallyscope.engine.instances.points import Points
from tallyscope.engine.instances.preferences import Preferences
from tallyscope.engine.instances.random_instances import clustered_points, random_preferences
from tallyscope.engine.run.experiment import Choice, Experiment

OPPOSED = preferences([[0, 1], [1, 0]], [[1, 0], [0, 1]])


def one_bump(sampler=None):
    return Experiment(Points(np.zeros((1, 2))), "density", {"bandwidth": 1}, samplers=(Choice(sampler),))


def pixel(plane, *place):
    return QPointF(*plane.pixels(place)).toPoint()


def drag(widget, *path, button=Qt.MouseButton.LeftButton):
    QTest.mousePress(widget, button, pos=path[0])
    for point in path[1:]:
        QTest.mouseMove(widget, point)
    QTest.mouseRelease(widget, button, pos=path[-1])


def test_points_are_drawn_moved_and_erased_under_the_mouse(open_window):
    window = open_window(one_bump())
    settle(window)
    canvas = show_panel(window, "points").canvas
    plane = canvas.plane
    click(canvas, pixel(plane, 2, 1))
    np.testing.assert_allclose(settle(window).problem.points, [[0, 0], [2, 1]], atol=0.03)
    drag(canvas, pixel(plane, 2, 1), pixel(plane, -1, 2))
    np.testing.assert_allclose(settle(window).problem.points, [[0, 0], [-1, 2]], atol=0.03)
    drag(canvas, pixel(plane, 0, 0), button=Qt.MouseButton.RightButton)
    np.testing.assert_allclose(settle(window).problem.points, [[-1, 2]], atol=0.03)
    drag(canvas, *(pixel(plane, x, -2) for x in (-2, -1, 0, 1)))
    assert len(settle(window).problem.points) == 5


def test_clearing_says_what_is_missing_and_can_be_undone(open_window):
    window = open_window(one_bump())
    settle(window)
    click(show_panel(window, "points").clear)
    assert "needs from 1" in settle(window).error
    window.session.document.undo()
    assert len(settle(window).problem.points) == 1


def test_a_dragged_step_shows_both_ratios(open_window):
    window = open_window(one_bump())
    settle(window)
    panel = show_panel(window, "score-step")
    drag(panel.map, pixel(panel.map.plane, 2, 0), pixel(panel.map.plane, 1, 0))
    _, true, predicted = next(row for row in panel.table()[1:] if row[0] == 1)
    assert (true, predicted) == pytest.approx((1.5, 2), abs=0.1)
    assert f"{np.exp(predicted):.2f} · true ratio = {np.exp(true):.2f}" in panel.answer.text()


def test_the_histogram_lists_every_sample_and_the_whole_mass(open_window):
    window = open_window(one_bump())
    settle(window, 1000)
    panel = show_panel(window, "histogram-2d")
    names, chances, counts = zip(*panel.table()[1:], strict=True)
    assert (sum(chances), sum(counts)) == (pytest.approx(1), 1000)
    assert names[0].count("<") == 2
    assert "≤" not in names[0]
    assert "of 1,000" in panel.maps.help_at(QRectF(panel.maps.rect()).center())


def test_step_moves_the_replicas_on(open_window):
    window = open_window(one_bump("langevin"))
    settle(window)
    panel = show_panel(window, "score")
    caption, before = panel.maps.clouds[0]
    trials = settle(window, window.session.frame.snapshot.trials + 1).snapshot.trials
    assert panel.maps.clouds[0][0] != caption
    assert (panel.maps.clouds[0][1] != before).all()
    assert len(panel.maps.clouds[1][1]) == trials


def test_typed_lists_are_counted_and_a_mistake_loses_nothing(open_window):
    window = open_window(Experiment(OPPOSED, "stable-matchings"))
    assert settle(window).truth.count.integer == 2
    editor = show_panel(window, "preferences").editor
    editor.setPlainText("a0: b0 b1\na1: b1 b0\nb0: a0 a1\nb1: a0 a")
    wait_until(lambda: "a has no line" in editor.message.text())
    assert window.session.experiment.instance is OPPOSED
    editor.moveCursor(editor.textCursor().MoveOperation.End)
    QTest.keyClicks(editor, "1")
    wait_until(lambda: window.session.experiment.instance is not OPPOSED)
    assert settle(window).truth.count.integer == 1
    window.session.document.undo()
    settle(window)
    assert editor.toPlainText() == preferences_text(OPPOSED)


def test_long_random_lists_are_sampled_and_shown_in_part(open_window):
    window = open_window(Experiment(random_preferences(100, 1), "stable-matchings"))
    assert settle(window, 100).snapshot.verdict.outcome == "no-bias-found"
    panel = show_panel(window, "preferences")
    assert panel.editor.isReadOnly()
    click(panel.edit_all)
    wait_until(lambda: not panel.busy)
    assert panel.editor.toPlainText() == preferences_text(window.session.experiment.instance)


def test_clicking_a_person_holds_their_partner(open_window):
    window = open_window(Experiment(OPPOSED, "stable-matchings"))
    settle(window, 1)
    view = show_panel(window, "trial").view
    click(view, QPoint(10, view.height() // 2 - 5))
    assert list(window.session.experiment.pins) == ["a0"]
    assert settle(window).truth.count.integer == 1


def test_awkward_names_and_empty_lists_survive_the_editors_text():
    names = ("Mary Jo", 'a "b"', "#c"), ("x, y", "z:")
    written = Preferences(*names, Rows.of([[1, 0], [0], []]), Rows.of([[1], [0, 1]]))
    read = read_preferences(preferences_text(written)).instance
    assert (read.first, read.second) == names
    assert list(read.first_lists.lists()) == [[1, 0], [0], []]


def test_generated_points_come_into_view(open_window):
    window = open_window(one_bump())
    settle(window)
    canvas = show_panel(window, "points").canvas
    window.session.document.edit(instance=clustered_points(50, 50, 1))
    pixels = canvas.plane.pixels(settle(window).problem.points)
    assert all(canvas.rect().contains(QPointF(*each).toPoint()) for each in pixels)
