"""Holds a command to its --timeout and to Ctrl-C, whatever it is doing, and shows its progress.

First every budget ends, so that the job gives what it has reached. A job that goes on is interrupted,
which still removes its half-written files. One that is stuck in a library ends with the process.
"""

import _thread
import math
import signal
import sys
import threading
import time
from collections.abc import Callable

from tallyscope.engine.commands.progress import STATUS, note
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.waiting import exit_at_once

UNDECIDED, INTERRUPTED = 3, 130
_TICK, _INTERRUPT_AFTER, _EXIT_AFTER = 0.05, 0.4, 0.6  # seconds


class Watchdog:
    """It does nothing until it is started, so a command can also run inside another program."""

    def __init__(self) -> None:
        self.last_words: Callable[[], None] = lambda: None  # prints what an unfinished job has reached
        self._started, self._timeout, self._ended = time.monotonic(), math.inf, math.inf
        self._code, self._done, self._leaving = UNDECIDED, False, threading.Lock()

    def run(self, job: Callable[[], int], timeout: float | None) -> int:
        """The job's exit code. Call it from the main thread of a process that does nothing else."""
        self._timeout = timeout or math.inf
        signal.signal(signal.SIGINT, self._on_interrupt)
        sys.unraisablehook = _report_unless_interruption
        threading.Thread(target=self._watch, name="tallyscope-watchdog", daemon=True).start()
        try:
            code = job()
            self._code, self._done = INTERRUPTED if self._code == INTERRUPTED else code, True
        except BaseException:  # a library may turn the interruption into any other error
            if not Budget.all_ended:
                raise
            self._give_up()
        return self._code

    def lift_timeout(self) -> None:
        """For a job whose parts each have the whole timeout, and keep to it themselves."""
        self._timeout = math.inf

    def _end(self, reason: str, code: int) -> None:
        Budget.all_ended, self._code, self._ended = reason, code, time.monotonic()

    def _on_interrupt(self, *_: object) -> None:
        if self._done:
            return
        if Budget.all_ended:
            raise SystemExit
        self._end("it was interrupted", INTERRUPTED)

    def _watch(self) -> None:
        interrupted = False
        while (late := time.monotonic() - self._ended) < _EXIT_AFTER:
            elapsed = time.monotonic() - self._started
            if self._done and not Budget.all_ended:
                return
            if not Budget.all_ended and elapsed > self._timeout:
                self._end(f"it was not done in {self._timeout:g} s", UNDECIDED)
                self._ended = self._started + self._timeout
            if late > _INTERRUPT_AFTER and not interrupted:
                interrupted = True
                _interrupt_main_thread()
            if not Budget.all_ended:
                STATUS.show(elapsed)
            time.sleep(_TICK)
        self._give_up()
        exit_at_once(self._code)

    def _give_up(self) -> None:
        with self._leaving:
            if not self._done:
                self._done = True
                STATUS.erase()
                self.last_words()
                note(f"tallyscope: out of reach: {Budget.all_ended}")


def _report_unless_interruption(failure: "sys.UnraisableHookArgs") -> None:
    """One that lands in a finaliser or a library's callback is lost, and the process ends all the same."""
    if failure.exc_type is not SystemExit:
        sys.__unraisablehook__(failure)


def _interrupt_main_thread() -> None:
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:  # a real signal also ends a wait
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


WATCHDOG = Watchdog()
