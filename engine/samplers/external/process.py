"""A child process that cannot outlive its run, and whose printing is kept within bounds."""

import os
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, Any

from tallyscope.engine.samplers.external import windows_job

_OUTPUT_KEPT = 20_000  # bytes
_WINDOWS_CRASHES = 0xC0000000  # exit codes from here up
# A hidden console, which the child hands on. Without one, each program would open its own on the screen.
_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Child:
    """A running program. `output` is the end of its standard error."""

    def __init__(self, words: Sequence[str], stdin: Any, stdout: Any):
        self.process = subprocess.Popen(
            words,
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            start_new_session=True,
            creationflags=_CONSOLE,
        )
        self._printed = bytearray()
        self._listener = threading.Thread(
            target=_keep_tail, args=(self.process.stderr, self._printed), daemon=True
        )
        self._listener.start()
        self._end = weakref.finalize(self, _end, self.process, _guard(self.process.pid))

    @property
    def output(self) -> str:
        """What it has printed."""
        return bytes(self._printed).decode(errors="replace")

    def close(self) -> None:
        """Ends the process."""
        self._end()
        self._listener.join(0.5)

    def how_it_ended(self) -> str:
        """Waits for it to end, and gives its exit code or signal in words."""
        code = self.process.wait()
        if code >= _WINDOWS_CRASHES:
            return f"crashed ({code:#x})"
        return f"exited with code {code}" if code >= 0 else f"crashed ({signal.strsignal(-code)})"


def _keep_tail(stream: IO[bytes], kept: bytearray) -> None:
    with stream:
        while piece := os.read(stream.fileno(), 1 << 16):
            kept[:] = (kept + piece)[-_OUTPUT_KEPT:]


def _guard(pid: int) -> Callable[[], object]:
    """The process and all that it starts end when the result is called, or when this process ends."""
    if sys.platform == "win32":
        return windows_job.Job(pid).close
    # Its input ends when this process does, even if that is killed outright.
    return subprocess.Popen(
        ["/bin/sh", "-c", f"read line; kill -9 -{pid}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ).communicate


def _end(process: subprocess.Popen[bytes], end_group: Callable[[], object]) -> None:
    end_group()
    process.kill()
    process.wait()
    if process.stdin:
        with suppress(OSError):
            process.stdin.close()
