import csv
import errno
import gc
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QImage

from support.dialogs import Answer, answer
from support.window import choose, click, settle, show_panel, wait_until
from tallyscope.engine import count, load
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.run.debugging.choices import code_choice
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.saving import read_experiment, save_experiment
from tallyscope.gui.app.features import saving
from tallyscope.gui.app.offscreen import Offscreen
from tallyscope.gui.widgets.theme import theme

FIRST = examples()[0].path


def pick(window, text, *replies):
    answer(*replies)
    choose(window.menus["File"], text)


def save(window, *path):
    pick(window, "Save", *path)
    wait_until(lambda: not window.session.document.modified and window.notice.isVisible())


def export(window, text, path):
    pick(window, text, path)
    wait_until(lambda: not window.notice.message.text().startswith("Exporting"))
    assert window.notice.message.text().startswith("Exported")


def redraw(window):
    window.session.document.edit(instance=GENERATORS["dnf"]({"variables": 5}))


def test_a_saved_experiment_reopens_as_the_same_run(open_window, tmp_path):
    window = open_window(FIRST)
    window.session.document.open(window.session.experiment, FIRST)
    shipped = FIRST.read_bytes()
    redraw(window)
    window.session.set_pin("x2", 1)
    before = settle(window, 500).snapshot
    save(window, tmp_path / "beta 0.4")
    assert FIRST.read_bytes() == shipped and window.windowTitle() == "beta 0.4 – Tallyscope"
    other = open_window(FIRST)
    pick(other, "beta 0.4.tally")
    wait_until(lambda: other.session.document.path)
    other.session.reset()
    assert settle(other, 500).snapshot.history.tobytes() == before.history.tobytes()
    other.session.document.edit(seed=9)
    assert other.windowTitle() == "beta 0.4 • – Tallyscope"
    save(other)
    assert read_experiment(tmp_path / "beta 0.4.tally").seed == 9


def test_unsaved_work_is_never_dropped_unasked(open_window, tmp_path):
    window = open_window(FIRST)
    window.session.document.edit(seed=5)
    assert window.may_discard()
    redraw(window)
    for replies in [(Answer.Cancel,), (Answer.Save, None), (Answer.Save, tmp_path / "missing" / "a.tally")]:
        answer(*replies)
        assert not window.close() and window.isVisible()
    answer(Answer.Save, tmp_path / "kept.tally")
    assert window.close() and read_experiment(tmp_path / "kept.tally").instance.size == 5


def test_a_crash_loses_no_drawing(open_window, tmp_path):
    window, folder = open_window(FIRST), tmp_path / "data" / "unsaved"
    redraw(window)
    wait_until(lambda: list(folder.glob("*.tally")))
    assert not open_window(FIRST).features["recovery"].offer.isVisible()
    shutil.copy(next(folder.glob("*.tally")), folder / "crashed.tally")
    answer(Answer.Discard)
    window.close()
    assert [path.name for path in folder.iterdir()] == ["crashed.tally"]
    after = open_window(FIRST)
    click(after.features["recovery"].recover)
    wait_until(lambda: after.session.experiment.instance.size == 5)
    assert after.session.document.instance_modified and (folder / "crashed.tally").exists()
    pick(after, "Save", tmp_path / "back.tally")
    wait_until(lambda: not list(folder.iterdir()))


def test_only_built_in_samplers_offer_their_samples(open_window, tmp_path):
    window = open_window(FIRST)
    (tmp_path / "mine.py").write_text("def sample(problem, rng):\n    return [1, 0, 1, 0, 0, 0]\n")
    window.session.choose_sampler(code_choice(str(tmp_path / "mine.py")))
    assert settle(window, 10).snapshot.samples
    with pytest.raises(LookupError):
        pick(window, "Samples…")


def test_exported_samples_are_those_of_the_run(open_window, tmp_path):
    window = open_window(FIRST)
    snapshot = settle(window, 700).snapshot
    export(window, "Samples…", tmp_path / "samples.csv")
    states = np.loadtxt(tmp_path / "samples.csv", int, delimiter=",", skiprows=1)
    assert len(states) == snapshot.samples
    assert snapshot.problem.measure(states.astype(np.int8))[1].mean() == pytest.approx(snapshot.now.mean)


def test_an_exported_instance_has_the_same_count(open_window, tmp_path):
    window = open_window(Experiment(GENERATORS["cycle"]({"vertices": 5}), "colorings"))
    settle(window)
    export(window, "Instance…", tmp_path / "a.cnf")
    export(window, "Instance…", tmp_path / "a.graphml")
    assert (
        count(load(tmp_path / "a.cnf")).count
        == count(load(tmp_path / "a.graphml", "colorings")).count
        == "30"
    )


def test_pictures_and_data(open_window, tmp_path):
    window = open_window(FIRST)
    settle(window, 700)
    for suffix in ("png", "svg", "pdf"):
        export(window, "Picture of the whole view…", tmp_path / f"view.{suffix}")
    assert QImage(str(tmp_path / "view.png")).width() == 2 * window.width()
    assert "Karp" in "".join(ElementTree.parse(tmp_path / "view.svg").getroot().itertext())
    assert (tmp_path / "view.pdf").read_bytes().startswith(b"%PDF")
    menu = window.features["exporting"].menu
    menu.aboutToShow.emit()
    answer(tmp_path / "data.csv")
    next(each for each in menu.actions() if each.text() == "Data of").menu().actions()[0].trigger()
    wait_until((tmp_path / "data.csv").exists)
    assert len(list(csv.reader((tmp_path / "data.csv").open(encoding="utf-8")))) > 20


def test_figure_needs_no_display(tmp_path, monkeypatch):
    for name in ("DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    command = [
        sys.executable,
        "-m",
        "tallyscope.gui.app.launch",
        "figure",
        FIRST,
        "-n",
        "500",
        "--size",
        "640x400",
    ]
    subprocess.run([*command, "--plot", "histogram", "-o", tmp_path / "a.png"], check=True, timeout=200)
    assert QImage(str(tmp_path / "a.png")).size().toTuple() == (1280, 800)


def test_a_slow_save_holds_up_no_edit_and_closing_waits_for_it(open_window, tmp_path, monkeypatch):
    window, disk = open_window(FIRST), threading.Event()
    monkeypatch.setattr(saving, "save_experiment", lambda *job: disk.wait(60) and save_experiment(*job))
    document, path = window.session.document, tmp_path / "a.tally"
    document.open(document.experiment, path)
    redraw(window)
    pick(window, "Save")
    wait_until(lambda: window.notice.message.text() == "Saving a.tally…")
    document.edit(seed=7)
    disk.set()
    wait_until(lambda: window.notice.message.text() == "Saved a.tally.")
    assert read_experiment(path).seed == 1 and document.modified
    disk.clear()
    pick(window, "Save")
    threading.Timer(0.05, disk.set).start()
    assert window.close() and read_experiment(path).seed == 7


def test_a_save_that_ends_late_does_not_claim_the_next_experiment(open_window, tmp_path):
    window = open_window(FIRST)
    document = window.session.document
    document.open(document.experiment, tmp_path / "a.tally")
    pick(window, "Save")
    document.open(Experiment(GENERATORS["cycle"]({}), "ising"))
    wait_until(lambda: window.notice.message.text() == "Saved a.tally.")
    assert document.path is None and read_experiment(tmp_path / "a.tally").model == "dnf"


def test_a_full_disk_leaves_the_work_unsaved_and_the_old_file_whole(open_window, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    window, path = open_window(FIRST), Path(shutil.copy(FIRST, tmp_path / "a.tally"))
    window.session.document.open(window.session.experiment, path)
    monkeypatch.setattr(os, "fsync", full)
    redraw(window)
    answer(Answer.Save)
    assert not window.close() and "No space left" in window.banner.message.text()
    assert path.read_bytes() == FIRST.read_bytes() and window.session.document.instance_modified


def test_news_moves_no_card_and_goes_by_itself(open_window):
    window = open_window(FIRST, (1280, 720))
    settle(window)
    place = window.sidebar.geometry()
    window.session.tell("Some news. " * 30)
    settle(window)
    assert window.sidebar.geometry() == place and window.desk.rect().contains(window.notice.geometry())
    assert window.notice.isVisible() and window.notice.timer.isActive()
    theme.apply(dark=True)
    assert window.notice.grab().toImage().pixelColor(8, 8).lightness() < 100
    window.notice.timer.start(1)
    wait_until(window.notice.isHidden)


def test_examples_are_grouped_and_lead_to_every_model(open_window):
    window = open_window(FIRST)
    window.toolbar.instance.menu().aboutToShow.emit()
    (menu,) = (each.menu() for each in window.toolbar.instance.menu().actions() if each.text() == "Examples")
    menu.aboutToShow.emit()
    sizes = [len(each.menu().actions()) for each in menu.actions() if each.menu()]
    assert sum(sizes) == len(examples()) and len(sizes) == 10 and max(sizes) < 10
    choose(window.toolbar.model.menu(), "Ising model")
    wait_until(lambda: window.session.experiment.model == "ising")


def test_a_figure_collects_garbage_only_on_its_own_thread(open_window):
    threads = set()
    gc.callbacks.append(lambda *_: threads.add(threading.current_thread()))
    gc.enable()
    try:
        with Offscreen(read_experiment(FIRST), dark=False, timeout=200) as figure:
            threads.clear()
            figure.prepare(None, None)
            figure.draw(2000, lambda _: None)
            litter = [[] for _ in range(3000)]
            wait_until(lambda: threads and litter)
            assert threads == {threading.main_thread()}
    finally:
        gc.callbacks.pop()
        gc.unfreeze()


def test_a_long_table_is_not_built_for_the_menu_and_is_exported_whole(open_window, monkeypatch, tmp_path):
    window = open_window(Experiment(Matrix(np.ones((80, 80))), "permanent"))
    settle(window, 5)
    panel, names = show_panel(window, "marginals"), []
    name = (layout := type(panel.bar_layout)).span_name
    monkeypatch.setattr(layout, "span_name", lambda *given: names.append(1) or name(*given))
    window.features["exporting"].menu.aboutToShow.emit()
    assert not names
    path = tmp_path / "long.csv"
    monkeypatch.setattr("tallyscope.gui.app.features.exporting.choose_destination", lambda *_: path)
    tables = next(
        each.menu() for each in window.features["exporting"].menu.actions() if each.text() == "Data of"
    )
    choose(tables, "Marginals…")
    wait_until(path.exists)
    assert len(path.read_text("utf-8-sig").splitlines()) == 1 + 80 * 80
