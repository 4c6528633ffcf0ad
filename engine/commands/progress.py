"""Progress on standard error: one line that a terminal rewrites, or a line now and then in a log."""

import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_FIRST_ON_TERMINAL, _FIRST_IN_LOG, _LONGEST_GAP_IN_LOG = 1.0, 5.0, 60.0  # seconds


class Status:
    """What the command is doing. The job sets `text`, and another thread shows it, so it never stalls."""

    def __init__(self) -> None:
        self.text = "reading the input"
        self._due, self._width, self._lock = _FIRST_IN_LOG, 0, threading.Lock()

    def show(self, elapsed: float) -> None:
        """Write the text, if there is any and it is time to."""
        with self._lock:
            if not self.text or elapsed < _FIRST_ON_TERMINAL:
                return
            line = f"{elapsed:.0f} s · {self.text}"
            if sys.stderr.isatty():
                line = line[: shutil.get_terminal_size().columns - 1]
                print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
                self._width = len(line)
            elif elapsed >= self._due:
                print(line, file=sys.stderr)
                self._due = elapsed + min(elapsed, _LONGEST_GAP_IN_LOG)

    def erase(self) -> None:
        """Leave the terminal's line free for other output."""
        with self._lock:
            if self._width:
                print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
            self._width = 0


STATUS = Status()


@contextmanager
def progress_line(
    unit: str, total: int | None = None, at_first: str = "preparing"
) -> Iterator[Callable[[int, str], None]]:
    """Gives a function that takes the amount done so far and a remark."""

    def report(done: int, remark: str) -> None:
        amount = f"{done:,} of {total:,} {unit}" if total else f"{done:,} {unit}"
        STATUS.text = f"{amount} · {remark}" if remark else amount

    STATUS.text = at_first
    try:
        yield report
    finally:
        STATUS.text = ""
        STATUS.erase()


def note(text: str) -> None:
    """Write a line on standard error."""
    STATUS.erase()
    print(text, file=sys.stderr)
