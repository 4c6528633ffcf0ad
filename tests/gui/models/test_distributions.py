"""A distribution of the user's own, in the window."""

import gc
import sys
import threading

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from support.dialogs import saving_to
from support.window import choose, click, settle, wait_until
from tallyscope.engine import define
from tallyscope.engine.run.examples import examples
from tallyscope.gui import show
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.app.window import Window


def test_a_new_distribution_runs_again_at_each_save_and_shows_its_errors(open_window, tmp_path):
    window, path = open_window(examples()[0].path), tmp_path / "mine.py"
    session = window.session
    with saving_to(path):
        choose(window.menus["File"], "New distribution…")
    wait_until(lambda: session.experiment.model == "custom")
    assert settle(window, 50).snapshot.problem.statistic.name == "wet days"
    source = path.read_text("utf-8")
    path.write_text(source.replace("== 2, -np.inf", "== two, -np.inf"), "utf-8")
    wait_until(lambda: "mine.py, line 18: in log_weight, NameError" in session.frame.error)
    window.refresh_now()
    (mark,) = window.cards[Slot.INSTANCE].panel.code.extraSelections()
    assert "== two" in mark.cursor.block().text() and not session.document.has_unsaved_work


def test_an_opened_file_waits_for_permission_even_once_it_is_saved_again(open_window, tmp_path):
    path, mark = tmp_path / "d.py", tmp_path / "ran"
    source = f"open({str(mark)!r}, 'w')\nvariables = {{'a': 5}}\ndef log_weight(s):\n    return 0 * s[:, 0]\n"
    path.write_text(source)
    threads, window = set(threading.enumerate()), open_window(examples()[0].path)
    question = window.features["permission"].question
    window.open_path(path)
    wait_until(lambda: question.code.toPlainText() == source.strip())
    path.write_text(source.replace("'a': 5", "'a': 7"))
    wait_until(lambda: "'a': 7" in question.code.toPlainText())
    assert "permission" in settle(window).error and not mark.exists()
    click(question.allow)
    wait_until(lambda: window.session.frame.truth)
    assert str(window.session.frame.truth.count) == "7" and question.isHidden()
    window.close()
    wait_until(lambda: not any("_relay" in thread.name for thread in set(threading.enumerate()) - threads))


def test_show_returns_when_its_window_is_closed(open_window):
    verdicts, before = [], (sys.excepthook, sys.getswitchinterval(), gc.isenabled())

    def close_once_convicted():
        for window in QApplication.topLevelWidgets():
            frame = isinstance(window, Window) and window.isVisible() and window.session.frame
            if frame and frame.snapshots and frame.snapshot.verdict.is_fault:
                verdicts.append(frame.snapshot.verdict.outcome.value)
                window.close()

    timer = QTimer(interval=20, timeout=close_once_convicted)
    timer.start()
    problem = define({"a": 2, "b": 2}, lambda states: np.zeros(len(states)))
    show(problem, lambda problem, rng, n: rng.random((n, 2)) < 0.7, seed=1)
    timer.stop()
    assert verdicts == ["biased"] and before == (sys.excepthook, sys.getswitchinterval(), gc.isenabled())
