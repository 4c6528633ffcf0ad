"""Starting and ending Qt around the window."""

import argparse
import ctypes
import gc
import os
import signal
import sys
import traceback
from dataclasses import replace
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from tallyscope.engine.commands.options import open_from, overridden
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.parameters import resolve
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.core.waiting import exit_at_once
from tallyscope.engine.formats.reading import Ambiguous
from tallyscope.engine.run.debugging.choices import code_choice, names_code
from tallyscope.engine.run.examples import RESOURCES, each_example
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.precompiling import compiling_alongside
from tallyscope.gui.app.session import FLAT_OUT
from tallyscope.gui.app.window import Window
from tallyscope.gui.desktop.systems import this_desktop
from tallyscope.gui.widgets.theme import theme

_SECONDS_TO_STOP = 0.15
# With the GIL. One repaint needs it hundreds of times, and a worker needs it between kernels.
SECONDS_A_TURN = 1e-4


def application() -> QApplication:
    """The one QApplication, in the product's style."""
    app = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(app, QApplication)
    if app.organizationName() != "Tallyscope":
        app.setApplicationName("Tallyscope")
        app.setOrganizationName("Tallyscope")
        app.setStyle("Fusion")
        app.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        this_desktop().identify()
        theme.apply()
    return app


def open_window(arguments: argparse.Namespace) -> int:
    """Runs the window until it is closed, and gives the exit code."""
    require_display()
    with compiling_alongside():
        window = _opened_window(arguments)
        code = application().exec()
    window.session.close()
    if not window.session.threads.join(_SECONDS_TO_STOP):
        # A kernel is being compiled. Tearing the interpreter down under it could crash.
        sys.stdout.flush()
        exit_at_once(code)
    return code


def _opened_window(arguments: argparse.Namespace) -> Window:
    given = arguments.file
    arguments.file = given or str(next(each_example()).path)
    try:
        experiment, notes = open_from(arguments, guess_model=True)
    except Ambiguous as error:
        if arguments.pin or arguments.sampler or arguments.seed is not None:
            raise
        # The window asks, over the example that it opens with when no file is named.
        bare: dict[str, object] = vars(arguments) | {
            "file": None,
            "model": None,
            "param": [],
            "format": None,
            "option": [],
        }
        window = _opened_window(argparse.Namespace(**bare))
        how = {"model": arguments.model, "settings": dict(arguments.param)}
        window.file_is_ambiguous.emit(Path(given), error.readings, how)
        return window
    choice = overridden(experiment.samplers[0], arguments.sampler, arguments)
    if arguments.sampler and names_code(arguments.sampler):
        choice = code_choice(arguments.sampler, **dict(arguments.option))
    elif choice.name and SAMPLERS[choice.name].offered:
        resolve(SAMPLERS[choice.name].parameters, choice.options, choice.name)
    experiment = replace(experiment, samplers=(choice, *experiment.samplers[1:]))
    application()
    sys.setswitchinterval(SECONDS_A_TURN)
    window = window_that_collects_garbage(experiment)
    window.session.document.open(experiment, Path(arguments.file), notes)
    if given:
        window.file_opened.emit(Path(given))
    if arguments.run:
        window.session.set_speed(FLAT_OUT)
        window.session.set_running(True)
    elif not experiment.view.keys() & {"speed", "trials"}:
        window.session.run_gently()
    sys.excepthook = lambda kind, error, trace: report_unexpected(window, error, trace)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    return window


def report_unexpected(window: Window, error: BaseException, trace: TracebackType | None) -> None:
    """Prints an unexpected error, and says in the window that the work is still there."""
    details = "".join(traceback.format_exception(type(error), error, trace))
    print(details, file=sys.stderr)
    window.banner.announce(
        f"Something went wrong, but your work is still here. {type(error).__name__}: {error}", details
    )


def window_that_collects_garbage(experiment: Experiment) -> Window:
    """Python's own collector is turned off, since it could destroy Qt objects from a worker."""
    gc.disable()
    window = Window(experiment)
    gc.freeze()  # the modules' objects, which would make each full collection a visible stutter

    def collect() -> None:
        counts = gc.get_count()
        if counts[0] > 2000:
            gc.collect(2 if counts[2] > 30 else 1 if counts[1] > 10 else 0)

    timer = QTimer(window, interval=100)
    timer.timeout.connect(collect)
    timer.start()
    return window


def require_display() -> None:
    """Qt would abort with a puzzling message."""
    if (
        sys.platform != "linux"
        or os.environ.get("QT_QPA_PLATFORM", "xcb") != "xcb"
        or os.environ.get("WAYLAND_DISPLAY")
    ):
        return
    if not os.environ.get("DISPLAY"):
        raise InputError("there is no display for the window; the commands in `tallyscope --help` need none")
    try:
        ctypes.CDLL("libxcb-cursor.so.0")
    except OSError:
        raise InputError(
            "Qt needs a system library: install libxcb-cursor0 (Debian, Ubuntu) or xcb-util-cursor"
        ) from None
