import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from support.suspects import fan, small_cnf
from support.window import choose, click, settle, show_panel, wait_until
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.gui.app.panel import Slot

CONSTANT = "def sample(problem, rng):\n    return [1, 0, 1, 1]\n"


def on(problem, *choice):
    return Experiment(problem.instance, problem.name, samplers=(Choice(*choice),))


def eventually(window, condition):
    session = window.session
    wait_until(lambda: session.is_current and session.frame.snapshots and condition(session.frame.snapshot))
    window.refresh_now()


@pytest.fixture
def pick(monkeypatch):
    def pick(path):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        monkeypatch.setattr(QFileDialog, "exec", lambda _: True)
        monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(path)])
        return path

    return pick


def test_selecting_a_finding_shows_its_place(open_window):
    window = open_window(on(fan(), "broken-minimum-spanning-tree"))
    findings = settle(window, 100_000).snapshot.findings
    entries = show_panel(window, "findings").entries
    assert window.session.shown.alarm
    number = next(k for k, each in enumerate(findings) if each.kind == "marginal")
    click(entries.viewport(), entries.visualItemRect(entries.item(number)).center())
    assert window.session.shown.variables == tuple(findings[number].values)
    show_panel(window, "trial")
    assert not window.session.shown.alarm


def test_pointing_at_a_pair_shows_both_edges(open_window):
    window = open_window(on(fan(), "broken-depth-first-tree"))
    settle(window, 5000)
    triangle = show_panel(window, "pairs").triangle
    QTest.mouseMove(triangle, triangle._area().topLeft().toPoint() + QPoint(5, 5))
    assert window.session.shown.variables == (0, 1)
    assert triangle.flagged.any()
    assert show_panel(window, "evidence").chart.marks[1].y[-1] > 2


def test_a_new_sampler_works_and_each_save_runs_it_again(open_window, pick, tmp_path):
    window, file = open_window(on(small_cnf())), pick(tmp_path / "mine.py")
    settle(window)
    choose(window.toolbar.sampler.menu(), "New sampler…")
    eventually(window, lambda snapshot: snapshot.label == "mine.py" and snapshot.samples > 2000)
    assert window.session.frame.snapshot.verdict.headline == "No bias found"
    assert window.cards[Slot.TRIAL].panel.name == "findings"

    file.write_text("print('hello')\ndef sample(problem, rng):\n    return missing\n")
    eventually(window, lambda snapshot: snapshot.failure)
    output = window.cards[Slot.TRIAL].panel.text.toPlainText()
    assert output.startswith("hello") and "line 3, in sample" in output

    file.write_text(CONSTANT)
    eventually(window, lambda snapshot: snapshot.verdict.is_fault)
    comparison = window.cards[Slot.RIGHT].panel
    assert [mark.label for mark in comparison.chart.marks] == ["", "before", "now"]
    assert "before: no bias found" in comparison.caption.text()


@pytest.mark.parametrize("agree", [True, False])
def test_named_code_runs_only_with_permission(open_window, tmp_path, agree):
    file, mark = tmp_path / "theirs.py", tmp_path / "ran"
    file.write_text(f"open({str(mark)!r}, 'w').close()\n{CONSTANT}")
    window = open_window(on(small_cnf(), "code", {"file": str(file)}))
    question = window.features["permission"].question
    window.session.set_running(True)
    wait_until(question.isVisible)
    assert (question.code.toPlainText(), mark.exists()) == (str(file), False)
    click(question.allow if agree else question.refuse)
    eventually(window, lambda snapshot: snapshot.samples)
    assert (mark.exists(), question.isVisible()) == (agree, False)


def test_a_file_of_samples_is_followed_and_read_again_when_replaced(open_window, pick, tmp_path):
    window, file = open_window(on(small_cnf())), pick(tmp_path / "out.txt")
    file.write_text("1011\n0100\n")
    settle(window)
    choose(window.toolbar.sampler.menu(), "File of samples…")
    eventually(window, lambda snapshot: snapshot.label == "out.txt" and snapshot.samples == 2)
    assert "line 1: 1011" in show_panel(window, "output").text.toPlainText()
    with file.open("a") as more:
        more.write("0000\n")
    eventually(window, lambda snapshot: snapshot.impossible)
    show_panel(window, "findings")
    assert dict(window.session.shown.clauses) == {0: "broken"}
    file.write_text("0100\n")
    eventually(window, lambda snapshot: (snapshot.samples, snapshot.impossible) == (1, 0))


def test_a_typed_command_runs(open_window):
    window = open_window(on(small_cnf()))
    settle(window)
    choose(window.toolbar.sampler.menu(), "Command…")
    line = window.toolbar.sampler.findChild(QLineEdit)
    QTest.keyClicks(line, f"""'{sys.executable}' -c 'print(1, -2, 3, 4, 0)'""")
    QTest.keyClick(line, Qt.Key.Key_Return)
    eventually(window, lambda snapshot: snapshot.halted == "No more samples")
    assert np.array_equal(window.session.frame.snapshot.views["marginals"].counts, [1, 0, 1, 1])


def test_shrink_and_save_report(open_window, pick, tmp_path):
    window = open_window(on(fan(), "broken-depth-first-tree"))
    settle(window, 3000)
    panel, report = show_panel(window, "findings"), pick(tmp_path / "report.html")
    click(panel.report)
    wait_until((tmp_path / "report.tally").exists)
    page = report.read_text(encoding="utf-8")
    assert "never seen" in page and "data:image/png" in page
    click(panel.shrink)
    eventually(window, lambda snapshot: len(snapshot.problem.variables) == 4 and snapshot.verdict.is_fault)
    window.session.document.undo()
    assert len(window.session.experiment.instance.ends) == 7
