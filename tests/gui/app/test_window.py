import math
import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QSlider

from support.pixels import assert_drawn
from support.window import choose, click, settle, show_panel, wait_until
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.saving import read_experiment
from tallyscope.gui.app import solver
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.pictures.layout import automatic_layout, lattice_shape

FOUR_CLAUSES = Experiment(Formula.of("dnf", 6, [(1, -2, 3), (-1, 2, 4), (3, 4, -5), (1, 5, -6)]), "dnf")
RING = Experiment(Graph.of((v, (v + 1) % 6) for v in range(6)), "ising")


def trials(window):
    frame = window.session.frame
    return frame.snapshot.trials if frame.snapshots and window.session.is_current else -1


def test_step_run_pause_and_reset(open_window):
    window = open_window(FOUR_CLAUSES)
    settle(window)
    assert window.answers.exact.value.text() == "26"
    click(window.toolbar.step)
    wait_until(lambda: trials(window) == 1 and window.session.frame.snapshot.trial)
    window.refresh_now()
    assert window.cards[Slot.TRIAL].panel.sentences.trial.sentences[0].startswith("Chose C")
    QTest.keyClick(window.toolbar.speed, Qt.Key.Key_End)
    click(window.toolbar.run)
    wait_until(lambda: trials(window) > 10**6)
    click(window.toolbar.run)
    assert not window.session.pace.running
    window.refresh_now()
    assert float(window.answers.estimate.value.text()) == pytest.approx(26, abs=0.1)
    assert "guaranteed" in window.answers.estimate.detail.text()
    assert window.answers.verdict.value.text() == "No bias found"
    click(window.toolbar.reset)
    wait_until(lambda: trials(window) == 0)


def test_a_seed_gives_the_same_run_at_any_pace(open_window):
    stepped, raced = open_window(FOUR_CLAUSES), open_window(FOUR_CLAUSES)
    history = settle(stepped, 3000).snapshot.history[:-1]
    raced.session.set_speed(100)
    raced.session.set_running(True)
    wait_until(lambda: trials(raced) > 3000)
    assert raced.session.frame.snapshot.history[: len(history)].tobytes() == history.tobytes()
    click(stepped.toolbar.seed)
    field = stepped.toolbar.seed.findChild(QLineEdit)
    field.selectAll()
    QTest.keyClicks(field, "77\r")
    assert settle(stepped, 3000).snapshot.history[:-1].tobytes() != history.tobytes()
    assert stepped.toolbar.seed.text() == "Seed 77"


def test_the_broken_sampler_turns_the_verdict_and_its_bars(open_window):
    window = open_window(FOUR_CLAUSES)
    settle(window)
    choose(window.toolbar.sampler.menu(), "Karp–Luby without rejection")
    settle(window, 20_000)
    assert window.answers.verdict.value.text() == "Biased"
    assert show_panel(window, "histogram").chart.bars.series[0].flagged.any()
    assert window.answers.estimate.heading.text() == "Mean clauses satisfied"


def test_pointing_at_a_bar_shows_its_state(open_window):
    window = open_window(FOUR_CLAUSES)
    cells = settle(window, 50).truth.cells
    chart = show_panel(window, "histogram").chart
    QTest.mouseMove(chart, chart.bar_rect(7).center().toPoint())
    wait_until(lambda: window.session.shown.caption)
    assert window.session.shown.state.tolist() == cells.states[7].tolist()


def test_clicking_a_variable_conditions_on_it_and_releases_it(open_window):
    window = open_window(FOUR_CLAUSES)
    picture = settle(window, 1).picture
    view = show_panel(window, "trial").view
    view.repaint()
    spot = next(
        QPoint(x, 8) for x in range(view.width()) if picture.variable_at(view.rect(), QPointF(x, 8)) == 0
    )
    click(view, spot)
    wait_until(lambda: "/" in window.sidebar.condition.text())
    assert window.sidebar.condition.text() == "P(x1 = 1) = 16 / 26 = 61.5%"
    click(window.sidebar.release)
    assert settle(window).truth.count.integer == 26


def test_a_parameter_changes_under_its_slider_and_a_bad_one_is_explained(open_window):
    window = open_window(RING)
    settle(window)
    form = window.sidebar.settings
    QTest.keyClick(form.findChild(QSlider), Qt.Key.Key_End)
    ring = math.log((2 * math.cosh(1.5)) ** 6 + (2 * math.sinh(1.5)) ** 6)
    assert settle(window).truth.count.log == pytest.approx(ring)
    QTest.keyClicks(form.findChild(QLineEdit), "x\r")
    assert form.findChild(QLineEdit).property("role") == "wrong"
    assert window.session.experiment.settings == {"beta": 1.5}
    choose(window.menus["Edit"], "Undo")
    assert form.findChild(QLineEdit).text() == "1.5" and not form.findChild(QLineEdit).property("role")
    choose(window.menus["Edit"], "Undo")
    assert form.values()["beta"] == 0.3


def test_opening_and_dropping_files(open_window, tmp_path, monkeypatch):
    window = open_window(FOUR_CLAUSES)
    good, bad = tmp_path / "good.cnf", tmp_path / "bad.cnf"
    good.write_text("p cnf 3 1\n1 2 0\n")
    bad.write_text("p cnf 3 1\n1 <b> 0\n")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(bad), ""))
    choose(window.toolbar.instance.menu(), "Open a file…")
    wait_until(window.banner.isVisible)
    assert window.banner.message.text() == f"{bad}, line 2: '<b>' is not a whole number"
    assert window.session.experiment is FOUR_CLAUSES
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(good)])
    window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            dropped,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    wait_until(lambda: window.session.experiment.model == "sat")
    assert settle(window).truth.count.integer == 6
    assert not window.banner.isVisible()


def test_without_the_reference_the_run_goes_on_and_says_so(open_window, monkeypatch):
    def refuse(problem, budget):
        raise OutOfReach("it would take too long")

    monkeypatch.setattr(solver, "exact_summary", refuse)
    window = open_window(RING)
    assert settle(window, 200).snapshot.samples == 200
    assert window.answers.exact.value.text() == "Out of reach"
    monkeypatch.undo()
    click(window.answers.solving)
    assert settle(window).truth


def test_no_solutions_and_no_acceptances_are_shown_plainly(open_window):
    window = open_window(Experiment(Formula.of("cnf", 1, [(1,), (-1,)]), "sat"))
    settle(window, 10)
    assert (window.answers.exact.value.text(), window.answers.verdict.value.text()) == ("0", "No solutions")
    window.session.document.open(
        Experiment(Formula.of("dnf", 60, [range(1, 61)]), "dnf", samplers=(Choice("rejection"),))
    )
    settle(window, 1000)
    assert window.answers.estimate.value.text().startswith("at most")


def test_rivals_get_equal_trials(open_window):
    window = open_window(replace(FOUR_CLAUSES, samplers=(Choice("karp-luby"), Choice("rejection"))))
    assert [each.trials for each in settle(window, 1234).snapshots] == [1234, 1234]


# Optional studies take seconds each, so they run on each model's first example, and on two chains.
WITH_EVERY_STUDY = {read_experiment(each.path).model: each.name for each in reversed(examples())}
WITH_EVERY_STUDY = {*WITH_EVERY_STUDY.values(), "mixing", "langevin-bias"}


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.name)
def test_every_example_runs_and_every_tab_draws(open_window, example):
    window = open_window(example.path, (1280, 720))
    frame = settle(window, 20)
    assert not frame.error
    for card in window.cards.values():
        for kind in card.available():
            if not kind.optional or example.name in WITH_EVERY_STUDY:
                assert_drawn(show_panel(window, kind.name))
    assert (window.width(), window.height()) == (1280, 720)


def test_a_shuffled_grid_is_laid_out_as_a_grid():
    edges = [((x, y), (x + dx, y + dy)) for x in range(9) for y in range(5) for dx, dy in ((1, 0), (0, 1))]
    edges = [edge for edge in edges if edge[1][0] < 9 and edge[1][1] < 5]
    shuffled = [edges[index] for index in np.random.default_rng(1).permutation(len(edges))]
    assert lattice_shape(automatic_layout(Graph.of(shuffled))) == (9, 5)


def test_the_real_window_closes_cleanly_in_mid_run(tmp_path):
    script = """
        import sys
        import threading

        class ImportWatch:
            def find_spec(self, name, *_):
                if threading.current_thread() is not threading.main_thread():
                    assert not name.startswith(("PySide6", "pyqtgraph", "tallyscope.gui")), name

        sys.meta_path.insert(0, ImportWatch())
        from PySide6.QtCore import QTimer
        from tallyscope.gui.app.application import application
        from tallyscope.gui.app.launch import main
        from tallyscope.gui.app.window import Window

        def close_once_busy():
            for window in app.topLevelWidgets():
                if isinstance(window, Window) and window.session.frame.snapshots:
                    if window.session.frame.snapshot.trials > 100_000:
                        print("closing")
                        window.close()

        app = application()
        timer = QTimer(interval=20, timeout=close_once_busy)
        timer.start()
        sys.exit(main(["--run"]))
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    if shutil.which("xvfb-run"):
        command, environment["QT_QPA_PLATFORM"] = ["xvfb-run", "-a", *command], "xcb"
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)
    assert (done.returncode, done.stdout.split()[:1]) == (0, ["closing"]), done.stderr
    assert "Traceback" not in done.stderr
