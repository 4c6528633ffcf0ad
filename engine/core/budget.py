"""How long a job may go on."""

import math
import os
import threading
import time
from collections.abc import Iterator
from typing import ClassVar

from tallyscope.engine.core.errors import Cancelled, OutOfReach, TooLong

MEMORY_LIMIT = 2_500_000_000  # bytes that one exact computation may hold
_WORK_A_SPAN = 0.02


class Budget:
    """A deadline, an allowance of work, and a way to cancel from another thread.

    Work is in nominal seconds, which jobs estimate from their operation counts. Choices that
    change a result, such as exact or estimated, use it because the clock would not repeat.
    """

    all_ended: ClassVar[str] = ""  # why every job in the process must end, once it must

    def __init__(self, seconds: float | None = None, work: float = math.inf, parent: "Budget | None" = None):
        self._seconds = seconds
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._work = work
        self._parent = parent
        self.threads: int = parent.threads if parent else os.cpu_count() or 1  # that one job may use
        self._cancelled = threading.Event()

    def __enter__(self) -> "Budget":
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def limited(self, work: float) -> "Budget":
        """A budget of so much work, which also ends when this one does."""
        return Budget(work=work, parent=self)

    def cancel(self) -> None:
        """Ends the job at its next check. Any thread may call this."""
        self._cancelled.set()

    def check(self) -> None:
        """Raise Cancelled or OutOfReach if the job must end. Call it every few milliseconds."""
        if self._parent:
            self._parent.check()
        if self._cancelled.is_set():
            raise Cancelled
        if Budget.all_ended:
            raise OutOfReach(Budget.all_ended)
        if time.monotonic() > self._deadline:
            raise OutOfReach(f"it was not done in {self._seconds:g} s")

    def spans(self, steps: int, step_work: float) -> Iterator[tuple[int, int]]:
        """So many steps as (first, last), in spans short enough to check between."""
        at_once = max(1, int(_WORK_A_SPAN / step_work))
        for first in range(0, steps, at_once):
            self.check()
            yield first, min(steps, first + at_once)

    def spend(self, work: float) -> None:
        """Charge work, before doing it where its size is known."""
        self.check()
        if work > self._work:
            raise TooLong("it would take too long")
        if self._parent:
            self._parent.spend(work)
        self._work -= work


def require_memory(size: float) -> None:
    """Raises OutOfReach if a job would need more bytes than it may have."""
    if size > MEMORY_LIMIT:
        raise OutOfReach(f"it needs more than {MEMORY_LIMIT / 1e9:g} GB of memory")
