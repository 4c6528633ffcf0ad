"""Library calls that cannot be interrupted."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NoReturn, TypeVar

from tallyscope.engine.core.budget import Budget

Result = TypeVar("Result")
_THIS_PROCESS = -1  # as a Windows handle


def wait_for(job: Callable[[], Result], budget: Budget) -> Result:
    """The job's result. If the budget ends first, the job is left to finish unseen."""
    future: Future[Result] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except Exception as failure:
            future.set_exception(failure)

    threading.Thread(target=work, name="tallyscope-library", daemon=True).start()
    while not wait([future], 0.02).done:
        budget.check()
    return future.result()


def exit_at_once(code: int) -> NoReturn:
    """End the process, whatever its other threads are doing."""
    if sys.platform == "win32":  # where libraries would be unloaded, and wait for locks that nobody will free
        ctypes.windll.kernel32.TerminateProcess(ctypes.c_void_p(_THIS_PROCESS), code)
    os._exit(code)
