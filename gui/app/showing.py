"""The window, opened from a script or a notebook, which it leaves as it found it."""

import gc
import signal
import sys
import threading
from contextlib import ExitStack
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QTimer

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem, require_problem
from tallyscope.engine.run.debugging.checking import experiment_on, sampler_choice
from tallyscope.gui.app.application import (
    SECONDS_A_TURN,
    application,
    report_unexpected,
    require_display,
    window_that_collects_garbage,
)
from tallyscope.gui.app.panel import Slot
from tallyscope.gui.app.session import FLAT_OUT

_SECONDS_TO_STOP = 30.0  # a kernel that is being compiled cannot be interrupted


def show(problem: Problem, sampler: Any = None, *, seed: int | None = None, **options: Any) -> None:
    """Watch a sampler live, and return when the window is closed. The arguments are as for `check`."""
    require_problem(problem)
    require_display()
    if threading.current_thread() is not threading.main_thread():
        raise InputError("show must be called from the main thread")
    experiment = experiment_on(problem, sampler_choice(sampler, options), seed)
    application()
    with ExitStack() as restore:
        restore.callback(gc.enable if gc.isenabled() else gc.disable)
        restore.callback(gc.collect)  # here, since a worker of the caller's must not destroy Qt objects
        restore.callback(gc.unfreeze)
        restore.callback(sys.setswitchinterval, sys.getswitchinterval())
        restore.callback(setattr, sys, "excepthook", sys.excepthook)
        sys.setswitchinterval(SECONDS_A_TURN)
        window, loop = window_that_collects_garbage(experiment), QEventLoop()
        restore.callback(QCoreApplication.sendPostedEvents, None, QEvent.Type.DeferredDelete)
        restore.callback(window.deleteLater)
        restore.callback(window.session.threads.join, _SECONDS_TO_STOP)
        restore.callback(window.session.close)
        restore.callback(
            signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, lambda *_: window.close())
        )
        sys.excepthook = lambda kind, error, trace: report_unexpected(window, error, trace)
        if sampler is not None:
            window.cards[Slot.TRIAL].select("findings")
        window.session.set_speed(FLAT_OUT)
        window.session.set_running(True)
        # Python handles an interrupt only while some of its own code runs, which this also sees to.
        timer = QTimer(window, interval=50)
        timer.timeout.connect(lambda: None if window.isVisible() else loop.quit())
        timer.start()
        window.show()
        loop.exec()
