"""The window under random use, unexpected errors and awkward names."""

import csv
import io
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QApplication, QLabel

from support.monkey import Monkey
from support.window import click, settle, show_panel, wait_until
from tallyscope.engine.formats.reading import parse
from tallyscope.engine.formats.samples.writing import csv_rows
from tallyscope.engine.run.debugging.report import write_report
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Experiment
from tallyscope.gui.app import solver
from tallyscope.gui.app.application import report_unexpected
from tallyscope.gui.app.card_images import card_picture, view_picture
from tallyscope.gui.app.document import Document
from tallyscope.gui.app.frame import Frame

FIRST = examples()[0].path
NAMES = "<b>", "=1+1", "変数", "a&b"


def test_random_actions(open_window, tmp_path):
    (folder := tmp_path / "files").mkdir()
    monkey = Monkey(1, folder, [example.path for example in examples()], patience=20)
    assert not monkey.play(150, settling=True), "\n".join(monkey.faults.values())
    assert monkey.comparisons and monkey.reopenings


def test_the_random_actions_catch_lost_typing(open_window, tmp_path, monkeypatch):
    monkey = Monkey(1, tmp_path, [FIRST], patience=60)
    monkey._reopen()
    settle(monkey.window)
    monkeypatch.setattr(Document, "keep_draft", lambda *_: None)
    with pytest.raises(AssertionError, match="it quit without saving"):
        monkey.type_quit_and_reopen()
    monkey._close()


def test_the_random_actions_catch_a_stale_card(open_window, tmp_path, monkeypatch):
    monkey = Monkey(1, tmp_path, [], patience=60)
    monkey.window = window = open_window(FIRST)
    settle(window, 10)
    monkey.check()
    monkeypatch.setattr(window.cards["main"], "_refresh_if_seen", lambda: None)
    window.session.tick()  # a refresh that is already due would be a real one, and might come after the step
    window.session.step(100)
    wait_until(lambda: window.session.frame.snapshot.trials == 110)
    with pytest.raises(AssertionError, match="the main card was stale"):
        monkey.check()


@pytest.mark.parametrize("place", ["picture_for", "exact_summary"])
def test_an_unexpected_error_leaves_the_work_and_offers_its_details(open_window, monkeypatch, place):
    window = open_window(FIRST)
    settle(window)
    monkeypatch.setattr(sys, "excepthook", lambda _, error, trace: report_unexpected(window, error, trace))
    with monkeypatch.context() as broken:
        broken.setattr(solver, place, lambda *_: 1 / 0)
        window.session.set_pin("x1", 1)
        wait_until(window.banner.copy.isVisible)
        assert "unexpected error" in settle(window).out_of_reach
    click(window.banner.copy)
    assert "ZeroDivisionError" in QApplication.clipboard().text() and window.session.experiment.pins
    window.session.document.undo()
    assert str(settle(window, 10).truth.count) == "26"


def test_a_problem_too_big_for_memory_says_so(open_window, monkeypatch):
    monkeypatch.setattr(Experiment, "problem", lambda _: bytes(1 << 60))
    assert "memory ran out" in settle(open_window(FIRST)).error


def test_piled_up_strips_scroll_and_never_enlarge_the_window(open_window):
    window = open_window(FIRST, (1280, 720))
    settle(window)
    assert not window.desk.verticalScrollBar().maximum()
    window.session.complain("line\n" * 60)
    wait_until(window.desk.verticalScrollBar().maximum)
    assert window.size().toTuple() == (1280, 720)


def test_an_editor_is_out_of_use_once_another_kind_of_instance_is_open(open_window):
    window = open_window(FIRST)
    settle(window)
    editor = window.cards["instance"].panel
    window.session.document.open(Experiment(parse("a b\n", ".edges").instance, "ising"))
    assert not editor.isEnabled()
    settle(window)
    assert window.cards["instance"].panel.isEnabled()


@pytest.mark.parametrize("far", [1e20, 1e308])
def test_a_graph_is_drawn_however_far_apart_its_vertices_are(open_window, far):
    graph = replace(
        parse("a b\nb c\n", ".edges").instance, positions=np.array([[0, 0], [1, -far], [far, far]])
    )
    window = open_window(Experiment(graph, "ising"))
    picture = settle(window, 10).picture
    assert (np.abs(picture.drawing.fitted(QRectF(0, 0, 100, 100)).points - 50) <= 50).all()


def test_a_card_that_a_restart_has_emptied_can_still_be_pictured(open_window):
    window = open_window(FIRST)
    settle(window)
    window.session.frame = Frame(window.session.experiment)
    assert card_picture(window.cards["main"], ".png")().startswith(b"\x89PNG")


def test_a_report_names_the_cells_of_a_density(open_window, tmp_path):
    frame = settle(open_window(Experiment(parse("x,y\n0,1\n2,3\n", ".csv").instance, "density")), 200)
    write_report(tmp_path / "report.html", frame.experiment, frame.snapshots)
    assert "≤ x" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("model", ["independent-sets", "spanning-trees"])
def test_names_stay_text(open_window, tmp_path, model):
    graph = replace(parse("a b\nb c\nc d\nd a\n", ".edges").instance, vertices=NAMES)
    experiment = Experiment(graph, model, title="<b>")
    window = open_window(replace(experiment, pins={experiment.problem().variables[0]: 1}))
    frame, drawn = settle(window, 200), ""
    for card in window.cards.values():
        for kind in (kind for kind in card.available() if not kind.optional):
            table = csv_rows(show_panel(window, kind.name).table() or ()).decode()
            assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(table)) for cell in row)
            drawing = ElementTree.fromstring(view_picture(window, ".svg")())
            assert not any(element.tag.endswith("}b") for element in drawing.iter())
            drawn += "".join(drawing.itertext())
    assert all(name in drawn for name in NAMES)
    named = [each for each in window.findChildren(QLabel) if "<b>" in each.text()]
    assert named and all(each.textFormat() is Qt.TextFormat.PlainText for each in named)
    write_report(tmp_path / "report.html", frame.experiment, frame.snapshots)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;" in page and "変数" in page and "<b>" not in page
