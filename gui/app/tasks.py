"""Work off the GUI thread."""

import threading
import time
from collections.abc import Callable
from typing import Any

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OUT_OF_MEMORY, Cancelled, InputError, OutOfReach


class Threads:
    """Starts threads, keeps their unexpected errors for the GUI thread, and waits for them at the end."""

    def __init__(self) -> None:
        self._threads: list[threading.Thread] = []
        self.errors: list[Exception] = []

    def start(self, work: Callable[[], None]) -> None:
        """Does the work in a new thread, and keeps any error that it raises."""

        def guarded() -> None:
            try:
                work()
            except Cancelled:
                pass
            except Exception as error:
                self.errors.append(error)

        # A daemon, because compiling a kernel cannot be interrupted and must not hold up the exit.
        thread = threading.Thread(target=guarded, name="tallyscope-worker", daemon=True)
        self._threads = [*(each for each in self._threads if each.is_alive()), thread]
        thread.start()

    def join(self, seconds: float) -> bool:
        """Waits up to so long for every thread. Says whether all have ended."""
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))
        return not any(thread.is_alive() for thread in self._threads)


class Task:
    """One computation, whose outcome the GUI thread collects. A cancelled task never reports."""

    def __init__(
        self,
        work: Callable[[Budget], Any],
        done: Callable[[Any], object],
        failed: Callable[[str], object],
        hand_over: Callable[[Callable[[], None]], None],
    ):
        """`hand_over` has the GUI thread call what it is given."""
        self._work, self._done, self._failed, self._hand_over = work, done, failed, hand_over
        self._budget = Budget()
        self._report: Callable[[], object] | None = None
        self._ended = threading.Event()
        self.over = False

    def cancel(self) -> None:
        """Stops the work, and drops its result."""
        self._budget.cancel()
        self.over = True

    def run(self) -> None:
        """Does the work, and hands its result or its error to the GUI thread."""
        try:
            result = self._work(self._budget)
            self._report = lambda: self._done(result)
        except (InputError, OutOfReach) as error:
            message = str(error)
            self._report = lambda: self._failed(message)
        except MemoryError:
            self._report = lambda: self._failed(OUT_OF_MEMORY)
        except Exception:
            self._report = lambda: self._failed("an unexpected error stopped it")
            raise
        finally:
            self._ended.set()
            self._hand_over(self._collect)

    def finish(self) -> None:
        """Wait for it, for the few things that cannot go on without its outcome."""
        self._ended.wait()
        self._collect()

    def _collect(self) -> None:
        if self._report and not self.over:
            self.over = True
            self._report()
