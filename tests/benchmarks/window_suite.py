"""The real window, flat out on each example. It needs a display; `xvfb-run -a` gives one."""

import compileall
import os
import re
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
from measuring import isolated, seconds

_SECONDS, _SECONDS_TO_WARM = 3.0, 1.0
_FIRST_START = "first start ever"


def _headless_rate(path, first, last, has_truth):
    """Over the same trials, since early ones are examined more closely."""
    from tallyscope.engine.core.budget import Budget
    from tallyscope.engine.exact.summary import exact_summary
    from tallyscope.engine.run.opening import open_experiment
    from tallyscope.engine.run.run import Run

    experiment = open_experiment(path, guess_model=True)[0]
    problem = experiment.problem()
    truth = exact_summary(problem, Budget()) if has_truth else None
    runs = [Run(experiment, problem, truth, Budget(), which) for which in range(len(experiment.samplers))]
    for trials in (first, last):
        started = time.perf_counter()
        for run in runs:
            run.advance_to(trials)
    return (last - first) / (time.perf_counter() - started)


class _Observer:
    """Steps through the measurements from a timer, inside the product's own event loop."""

    def __init__(self, launched):
        self.found, self.painted = {}, None
        self._script = self._measure(launched)

    def tick(self):
        next(self._script, None)

    def _measure(self, launched):
        from PySide6.QtWidgets import QApplication

        from tallyscope.gui.app.window import Window

        window = next(widget for widget in QApplication.topLevelWidgets() if isinstance(widget, Window))
        session, found = window.session, self.found
        window.resize(1440, 900)
        while not self.painted:
            yield
        found["painted"] = self.painted - launched
        turns = [time.perf_counter()]
        while not (session.frame.snapshots and session.frame.snapshot.trials):
            yield
            turns.append(time.perf_counter())
        found["wait"] = float(np.diff(turns).max(initial=0))
        found["sampling"] = time.time() - launched
        patience = time.perf_counter() + 8
        while session.frame.solving or not any(
            each.truth is session.frame.truth for each in session.frame.snapshots
        ):
            if time.perf_counter() > patience:
                session.cancel_solving()
            yield
        yield from self._wait(_SECONDS_TO_WARM)
        first, ticks, frames = session.frame.snapshot.trials, [], []
        session.ticked.connect(lambda: frames.append(time.perf_counter()))
        for _ in self._wait(_SECONDS):
            ticks.append(time.perf_counter())
            yield
        span = ticks[-1] - ticks[0]
        last = session.frame.snapshot.trials
        found |= {"rate": (last - first) / span, "frames": len(frames) / span}
        found["run"] = first, last, session.frame.truth is not None
        found["gaps"] = np.quantile(np.diff(ticks), [0.99, 1]).tolist()
        started = moved = time.perf_counter()
        session.set_running(False)
        trials = session.frame.snapshot.trials
        for _ in self._wait(0.3):
            if trials != session.frame.snapshot.trials:
                trials, moved = session.frame.snapshot.trials, time.perf_counter()
            yield
        found["pause"] = moved - started
        session.set_running(True)
        yield from self._wait(0.1)
        started = time.perf_counter()
        session.reset()
        while not (session.is_current and session.frame.snapshots):
            yield
        found["reset"] = time.perf_counter() - started
        session.set_running(True)
        yield from self._wait(0.1)
        self.closed = time.perf_counter()
        window.close()

    def _wait(self, span):
        deadline = time.perf_counter() + span
        while time.perf_counter() < deadline:
            yield


def _watch(path, launched, cache=None):
    os.environ.update({"TALLYSCOPE_CACHE": cache} if cache else {})
    os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = tempfile.mkdtemp()
    from PySide6.QtCore import Qt, QTimer

    from tallyscope.gui.app.application import application
    from tallyscope.gui.app.launch import main
    from tallyscope.gui.widgets.controls import Canvas

    def first_paint(canvas, event):
        observer.painted, Canvas.paintEvent = observer.painted or time.time(), paint
        paint(canvas, event)

    paint, Canvas.paintEvent = Canvas.paintEvent, first_paint
    application()
    observer, timer = _Observer(launched), QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(observer.tick)
    timer.start()
    with mock.patch("os._exit"):  # the result has still to be sent
        main([str(path), "--run"])
    return observer.found | {"close": time.perf_counter() - observer.closed}


def rows(seed, only):
    from tallyscope.engine.run.examples import examples

    for package in ("engine", "gui"):  # as pip does when it installs
        compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)
    yield (
        "Example",
        "Painted",
        "Sampling",
        "Frames a second",
        "99% of gaps",
        "Longest gap",
        "Throughput",
        "Pause",
        "Reset",
        "Close",
        "Memory",
    )
    if re.search(only, _FIRST_START):
        with tempfile.TemporaryDirectory() as cache:
            found, memory = isolated(_watch, examples()[0].path, time.time(), cache)
        yield (
            _FIRST_START,
            seconds(found["painted"]),
            seconds(found["sampling"]),
            "",
            "",
            seconds(found["wait"]),
            *[""] * 4,
            f"{memory:.0f} MB",
        )
    for example in (example for example in examples() if re.search(only, example.name)):
        found, memory = isolated(_watch, example.path, time.time())
        alone, _ = isolated(_headless_rate, example.path, *found["run"])
        times = map(seconds, (found["painted"], found["sampling"]))
        share = f"{found['rate'] / alone:.0%}" if alone else "stopped"
        yield (
            example.name,
            *times,
            f"{found['frames']:.0f}",
            *map(seconds, found["gaps"]),
            share,
            *(seconds(found[action]) for action in ("pause", "reset", "close")),
            f"{memory:.0f} MB",
        )
