"""The real window with every card on show: on each example, at lower speeds, in a race and beside studies.

"Paints" are counted where they happen, for the plot of the run that had fewest. "A frame" is the GUI
thread's processor time. Throughput is against the same trials with no window. It needs a display, which
`xvfb-run -a -s "-screen 0 1440x900x24"` gives.
"""

import os
import re
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace

import numpy as np
from measuring import isolated, peak_megabytes, seconds

_SECONDS, _SECONDS_TO_WARM, _SECONDS_FOR_TRUTH = 1.0, 0.4, 8
_CASES_A_WINDOW = 4  # which saves most of the starts, and leaves memory near that of one case
_DRAG = "dragging β on 256×256"
_RACERS = "karp-luby", "rejection", "exact"
_STUDIES = {
    "mixing": "small-ising",
    "counter-error": "sampling-from-counting",
    "all-or-nothing": "all-or-nothing",
    "sweep": "small-ising",
    "repeat": "four-clauses",
}


class Bench:
    """One window, in which one experiment after another is watched."""

    def __init__(self):
        from tallyscope.gui.app.application import SECONDS_A_TURN, application
        from tallyscope.gui.widgets.controls import Canvas

        def counted(canvas, event):
            self.paints[canvas] += 1
            paint(canvas, event)

        self._settings = tempfile.TemporaryDirectory()
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = self._settings.name
        self.paints, self.window = Counter(), None
        paint, Canvas.paintEvent = Canvas.paintEvent, counted
        application()
        sys.setswitchinterval(SECONDS_A_TURN)

    def wait(self, allowed, done=lambda: False):
        """The times at which the event loop had a turn."""
        from PySide6.QtCore import QEventLoop, Qt, QTimer

        def turn():
            turns.append(time.perf_counter())
            if done() or turns[-1] > turns[0] + allowed:
                loop.quit()

        turns, loop = [time.perf_counter()], QEventLoop()
        timer = QTimer(interval=8, timerType=Qt.TimerType.PreciseTimer, timeout=turn)
        timer.start()
        loop.exec()
        timer.stop()
        return np.array(turns) - turns[0]

    def start(self, experiment, speed):
        from tallyscope.gui.app.application import window_that_collects_garbage
        from tallyscope.gui.app.features.enlarging import EVERYTHING

        view = {key: value for key, value in experiment.view.items() if key not in ("speed", "trials")}
        experiment = replace(experiment, view=view | {"cards": list(EVERYTHING)})
        if self.window is None:
            self.window = window_that_collects_garbage(experiment)
            self.window.may_discard = lambda: True
            self.window.show()
        session = self.session = self.window.session
        session.document.open(experiment)
        session.set_speed(speed)
        session.set_running(True)
        self.wait(_SECONDS_FOR_TRUTH, lambda: session.is_current and session.has_settled)
        session.cancel_solving()
        self.wait(60, lambda: session.has_settled and session.frame.snapshot.trial and not self.is_busy())
        session.restart()  # now that every kernel is loaded
        self.wait(60, lambda: session.is_current and session.has_settled and not self.is_busy())
        self.wait(_SECONDS_TO_WARM)

    def begin_study(self, name):
        from tallyscope.gui.app.panel import PANELS

        self.study = self.window.cards[PANELS[name].slot]
        self.study.select(name)
        self.wait(2, lambda: not self.is_busy())  # it may have to compile

    def repeat_study(self):
        """Most are over in a few frames."""
        from tallyscope.gui.plots.results import Results

        for results in vars(self.study.panel).values():
            if isinstance(results, Results) and not results.busy:
                results.stop()

    def close(self):
        if self.window:
            self.window.close()
            self.session.threads.join(60)

    def is_busy(self):
        return any(card.panel and card.panel.busy for card in self.window.cards.values())

    def fewest_paints(self):
        from tallyscope.gui.app.panel import Slot
        from tallyscope.gui.widgets.controls import Canvas

        panels = (self.window.cards[slot].panel for slot in (Slot.MAIN, Slot.LEFT, Slot.RIGHT))
        plots = (panel for panel in panels if panel and panel.live)
        return min(max(self.paints[canvas] for canvas in plot.findChildren(Canvas)) for plot in plots)

    def watch(self, meanwhile):
        self.paints.clear()
        first, worked = self.session.frame.snapshot.trials, time.thread_time()
        turns = self.wait(_SECONDS, meanwhile)
        self.trials, self.span = (first, self.session.frame.snapshot.trials), turns[-1]
        return (
            f"{self.fewest_paints() / self.span:.0f}",
            seconds((time.thread_time() - worked) / max(1, *self.paints.values())),
            *map(seconds, np.quantile(np.diff(turns), [0.99, 1])),
        )

    def pause_and_reset(self):
        session, started, moved = self.session, time.perf_counter(), [time.perf_counter()]
        note = session.frame_changed.connect(lambda: moved.append(time.perf_counter()))
        session.set_running(False)
        self.wait(0.25)
        session.disconnect(note)
        session.reset()
        reset = self.wait(60, lambda: session.is_current and session.frame.snapshots)[-1]
        return seconds(moved[-1] - started), seconds(reset)

    def throughput(self):
        """Over the same trials, since early ones are examined more closely."""
        from tallyscope.engine.core.budget import Budget
        from tallyscope.engine.run.run import Run
        from tallyscope.gui.app.worker import drawing_threads

        frame = self.session.frame
        runs = [
            Run(frame.experiment, frame.problem, frame.truth, Budget(), which, drawing_threads())
            for which in range(len(frame.snapshots))
        ]
        for trials in self.trials:
            started = time.perf_counter()
            for run in runs:
                run.advance_to(trials)
        return f"{(time.perf_counter() - started) / self.span:.0%}" if np.ptp(self.trials) else "stopped"


def _cases():
    """(name, experiment, speed, study)"""
    from tallyscope.engine.run.examples import examples
    from tallyscope.engine.run.experiment import Choice
    from tallyscope.engine.run.opening import open_experiment
    from tallyscope.gui.app.session import FLAT_OUT

    opened = {example.name: open_experiment(example.path)[0] for example in examples()}
    first = opened["four-clauses"]
    for name, experiment in opened.items():
        yield name, experiment, FLAT_OUT, None
    for speed in (8, 32, 64):
        yield f"speed {speed}", first, speed, None
    yield "race of three", replace(first, samplers=tuple(map(Choice, _RACERS))), FLAT_OUT, None
    for study, name in _STUDIES.items():
        yield f"study {study}", replace(opened[name], view={}), FLAT_OUT, study


def _measure(names):
    bench, found = Bench(), []
    for name, experiment, speed, study in (case for case in _cases() if case[0] in names):
        bench.start(experiment, speed)
        if study:
            bench.begin_study(study)
        watched = bench.watch(bench.repeat_study if study else lambda: None)
        comparable = bench.session.pace.is_flat_out and not study
        stops, share = bench.pause_and_reset(), bench.throughput() if comparable else ""
        found.append((name, *watched, *stops, share, f"{peak_megabytes():.0f} MB"))
    bench.close()
    return found


def _drag():
    """β goes from 0.2 to 0.8 in two seconds. The paints are those of the grid itself."""
    from tallyscope.engine.instances.generators import grid
    from tallyscope.engine.run.experiment import Choice, Experiment
    from tallyscope.gui.app.panel import Slot
    from tallyscope.gui.app.session import FLAT_OUT

    def move():
        beta = round(0.2 + 0.3 * (time.perf_counter() - began), 2)
        bench.session.document.edit("beta", settings={"beta": beta})

    bench = Bench()
    bench.start(
        Experiment(grid.make(256, 256), "ising", {"beta": 0.2}, samplers=(Choice("glauber"),)), FLAT_OUT
    )
    bench.paints.clear()
    began = time.perf_counter()
    turns = bench.wait(2, move)
    paints = bench.paints[bench.window.cards[Slot.INSTANCE].panel.canvas] / turns[-1]
    bench.close()
    gaps = map(seconds, np.quantile(np.diff(turns), [0.99, 1]))
    return _DRAG, f"{paints:.0f}", "", *gaps, "", "", "", f"{peak_megabytes():.0f} MB"


def rows(seed, only):
    yield (
        *("Case", "Paints a second", "A frame", "99% of gaps", "Longest gap"),
        *("Pause", "Reset", "Throughput", "The window's peak memory"),
    )
    names = [name for name, *_ in _cases() if re.search(only, name)]
    for first in range(0, len(names), _CASES_A_WINDOW):
        yield from isolated(_measure, names[first : first + _CASES_A_WINDOW])[0]
    if re.search(only, _DRAG):
        yield isolated(_drag)[0]
