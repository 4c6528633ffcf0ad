"""Each editor action, plot and export in the real window, at a classroom size and 10 and 100 times that.

An edit is done when the new exact distribution is on show, or once the exact reference has had its
time. "Stall" is the longest turn of the event loop meanwhile. It needs a display.
"""

import gc
import os
import re
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

from measuring import isolated, peak_megabytes, seconds
from models_suite import SCALES, WORKLOADS

_SECONDS_FOR_TRUTH, _SECONDS_FOR_A_PLOT, _PATIENCE = 1.0, 0.5, 120
_SAME_WINDOW = ("potts", "independent-sets", "matchings", "hamiltonian-paths", "spanning-trees of a cycle")


class _Bench:
    def __init__(self, window, folder):
        self.window, self.session, self.folder = window, window.session, folder
        self.rows = []

    def time(self, title, action, done=None, allowed=_PATIENCE):
        from PySide6.QtWidgets import QApplication

        gc.collect(1)
        started = time.perf_counter()
        action()
        stall, finished = time.perf_counter() - started, False
        while not finished and (turn := time.perf_counter()) < started + allowed:
            finished = not done or done()
            QApplication.processEvents()
            stall = max(stall, time.perf_counter() - turn)
            time.sleep(0.002 * (not finished))
        self.rows.append(
            (title, "over " * (not finished) + seconds(time.perf_counter() - started), seconds(stall))
        )

    def is_started(self):
        frame = self.session.frame
        shown = frame.snapshots and not frame.solving and frame.snapshot.truth is frame.truth
        return self.session.is_current and bool(frame.error or shown)

    def edit(self, title, action):
        before = self.session.experiment

        def done():
            return self.session.experiment is not before and self.is_started()

        self.time(title, action, done, _SECONDS_FOR_TRUTH)
        self.session.cancel_solving()
        self.wait(done)

    def wait(self, condition, allowed=_PATIENCE):
        self.time("", lambda: None, condition, allowed)
        self.rows.pop()

    def export(self, title, suffix, action):
        path = self.folder / f"{len(self.rows)}{suffix}"
        with mock.patch.multiple(
            "PySide6.QtWidgets.QFileDialog", exec=lambda _: 1, selectedFiles=lambda _: [str(path)]
        ):
            self.time(title, action, path.exists, 20)


def _typing(panel):
    """Repeats a line, or in a list of preferences drops a choice."""
    lines = panel.editor.toPlainText().splitlines()
    if panel.name == "preferences":
        lines[0] = lines[0].rsplit(maxsplit=1)[0].rstrip(",")
    else:
        lines += lines[-1:]
    panel.editor.selectAll()
    panel.editor.insertPlainText("\n".join(lines))
    panel.editor.read_now()


def _edits(panel):
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    from tallyscope.gui.editors import graph_edits
    from tallyscope.gui.editors.text_panel import TextPanel

    if isinstance(panel, TextPanel) and not panel.editor.isReadOnly():
        yield "type", partial(_typing, panel)
    elif panel.name == "drawing":
        canvas = panel.canvas
        yield "add a loop", lambda: canvas.commit(graph_edits.with_edge(canvas.graph, 1, 1))
        yield (
            "rename a vertex",
            lambda: canvas.commit(graph_edits.renamed(canvas.graph, 0, "v"), relabelled=True),
        )
        yield "move a vertex", lambda: canvas.move_vertices(canvas.graph.positions + 0.01)
        yield (
            "delete an edge",
            lambda: (canvas.select(set(), {len(canvas.graph.ends) - 1}), canvas.delete_selection()),
        )
        yield "tidy", canvas.tidy
    elif panel.name == "grid":
        cell = panel.view.visualRect(panel.cells.index(0, 0)).center()
        yield (
            "click a cell",
            partial(QTest.mouseClick, panel.view.viewport(), Qt.MouseButton.LeftButton, pos=cell),
        )
        yield "add a variable", panel.add_variable.click
    elif panel.name == "entries":
        yield "type an entry", partial(panel.paste, 0, 1, "2")
    elif panel.name == "points":
        yield (
            "add a point",
            partial(
                QTest.mouseClick, panel.canvas, Qt.MouseButton.LeftButton, pos=panel.canvas.rect().topLeft()
            ),
        )
    elif panel.name == "phi":
        yield "add a value", panel.more.click
        yield "drop a value", panel.fewer.click


def _use_editors(bench):
    from tallyscope.gui.app.panel import Slot

    session, card = bench.session, bench.window.cards[Slot.INSTANCE]
    for kind in card.available():
        card.select(kind.name)
        bench.wait(lambda: not card.panel.busy)
        card.update_now()  # an editor ignores clicks on a stale instance
        for title, action in _edits(card.panel):
            bench.edit(f"{kind.title}: {title}", action)
    card.select("")
    bench.edit("Undo", session.document.undo)
    problem = session.frame.problem
    if problem and problem.discrete:
        bench.edit("Condition", partial(session.set_pin, problem.variables[0], int(problem.values[0])))
        bench.edit("Release", partial(session.set_pin, problem.variables[0], None))
    for setting in (each for each in problem.parameters if each.slider) if problem else ():
        settings = {**session.experiment.settings, setting.name: sum(setting.slider) / 2}
        bench.edit(f"Set {setting.label}", partial(session.document.edit, settings=settings))


def _draw_plots(bench):
    from tallyscope.gui.app.session import FLAT_OUT

    session = bench.session
    session.set_speed(FLAT_OUT)
    bench.time("Run", partial(session.set_running, True), lambda: session.frame.snapshot.trials > 0, 5)
    bench.wait(lambda: False, 0.3)
    session.set_running(False)
    for card in bench.window.cards.values():
        for kind in card.available():
            bench.time(
                f"Show {kind.title}",
                partial(card.select, kind.name),
                lambda card=card: not card.panel.busy,
                _SECONDS_FOR_A_PLOT,
            )
            bench.time(f"Redraw {kind.title}", lambda card=card: (card.update_now(), card.repaint()))
        card.select("")


def _export(bench):
    from support.window import choose
    from tallyscope.engine.formats.writing import instance_exports
    from tallyscope.gui.app.panel import Slot

    menu, main = bench.window.menus["File"], bench.window.cards[Slot.MAIN].panel
    bench.export("Save", ".tally", partial(choose, menu, "Save as…"))
    for export in instance_exports(bench.session.experiment.instance):
        bench.export(
            f"Export the instance as {export.suffix}", export.suffix, partial(choose, menu, "Instance…")
        )
    if bench.session.frame.snapshot.samples:
        bench.export("Export the samples", ".csv", partial(choose, menu, "Samples…"))
    for suffix in (".png", ".svg", ".pdf"):
        bench.export(
            f"Export the view as {suffix}", suffix, partial(choose, menu, "Picture of the whole view…")
        )
    if main and main.table() is not None:
        data = partial(bench.window.features["exporting"]._export_table, bench.window.cards[Slot.MAIN])
        bench.export("Export a plot's data", ".csv", data)


def _measure(name, seed):
    folder = Path(tempfile.mkdtemp())
    os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = str(folder)
    sys.path.append(str(Path(__file__).parents[1]))
    from tallyscope.engine.run.experiment import Experiment
    from tallyscope.gui.app.application import SECONDS_A_TURN, application
    from tallyscope.gui.app.window import Window

    application()
    sys.setswitchinterval(SECONDS_A_TURN)
    gc.disable()
    model, make = WORKLOADS[name]
    window, rows = Window(Experiment(make(1, seed), model)), []
    window.may_discard = lambda: True
    window.show()
    for turn, scale in enumerate((1, *SCALES)):  # the first turn loads the kernels
        (folder / str(turn)).mkdir()
        bench, experiment = _Bench(window, folder / str(turn)), Experiment(make(scale, seed), model)
        bench.wait(bench.is_started)
        bench.edit("Open", partial(window.session.document.open, replace(experiment, seed=seed)))
        _draw_plots(bench)
        _export(bench)
        _use_editors(bench)
        if turn == len(SCALES):
            window.session.set_running(True)
            bench.wait(lambda: False, 0.3)
            bench.time("Close", window.close, lambda: window.session.threads.join(0))
        rows += [(f"{name} ×{scale}", *row, f"{peak_megabytes():.0f} MB") for row in bench.rows if turn]
    return rows


def rows(seed, only):
    yield "Model", "Action", "Until done", "Stall", "Memory"
    for name in WORKLOADS:
        if re.search(only, name) and name not in _SAME_WINDOW:
            yield from isolated(_measure, name, seed)[0]
