"""What users wait for: the window's start, the exact distribution after an edit, and a figure.

Processor time is the whole process's, without the second one that compiles at the first start ever.
It needs a display.
"""

import compileall
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

from measuring import isolated, seconds
from window_suite import Bench


def _start(launched, cache):
    """(seconds, processor seconds) to the first paint, and to the first samples."""
    os.environ.update({"TALLYSCOPE_CACHE": cache} if cache else {})
    from tallyscope.gui.app.launch import main
    from tallyscope.gui.widgets.controls import Canvas

    def noted(canvas, event):
        paint(canvas, event)
        window = canvas.window()
        frame = window.session.frame
        if not times or (len(times) == 1 and frame.snapshots and frame.snapshot.trials):
            times.append((time.time() - launched, time.process_time()))
        if len(times) == 2:
            window.session.soon(window.close)

    times, paint, Canvas.paintEvent = [], Canvas.paintEvent, noted
    with mock.patch("os._exit"):  # the result has still to be sent
        main(["--run"])
    return times


def _edits(names, seed):
    """From a new instance to the paint of its exact distribution, while running, the second time."""
    from models_suite import WORKLOADS
    from PySide6.QtWidgets import QApplication

    from tallyscope.engine.run.experiment import Experiment

    bench, found = Bench(), []
    for name in names:
        model, make = WORKLOADS[name]
        bench.start(Experiment(make(1, seed), model), 32)
        session, instance = bench.session, make(1, seed)
        started, worked = time.perf_counter(), time.process_time()
        session.document.edit(instance=instance)
        bench.wait(60, lambda session=session: session.is_current and session.has_settled)
        QApplication.processEvents()
        found.append((f"edit {name}", time.perf_counter() - started, time.process_time() - worked))
    bench.close()
    return found


def _command(*words):
    def worked():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command = [sys.executable, "-m", "tallyscope.gui.app.launch", *map(str, words)]
    started, before = time.perf_counter(), worked()
    subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - started, worked() - before


def _waits(seed, wanted, folder):
    from models_suite import WORKLOADS  # not above: a first start must choose its cache before it imports

    from tallyscope.engine.run.examples import examples

    for name, cache in (("first start ever", str(folder / "cache")), ("start", None)):
        if wanted(name):
            painted, sampling = isolated(_start, time.time(), cache)[0]
            yield f"{name}, to the first paint", *painted
            yield f"{name}, to the first samples", *sampling
    if names := [name for name in WORKLOADS if wanted(f"edit {name}")]:
        yield from isolated(_edits, names, seed)[0]
    for example in examples():
        if wanted(name := f"figure {example.name}"):
            yield name, *_command("figure", example.path, "-o", folder / "figure.png")


def rows(seed, only):
    yield "Wait", "Time", "Processor time"
    for package in ("engine", "gui"):  # as pip does when it installs
        compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = folder
        for name, *times in _waits(seed, partial(re.search, only), Path(folder)):
            yield name, *map(seconds, times)
