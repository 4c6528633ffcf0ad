"""A panel's background work, which is redone when its subject changes."""

import time
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.verdict.finding import capitalised
from tallyscope.gui.app.panel import Panel
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.app.worker import drawing_threads

Item = TypeVar("Item")

_SECONDS_FOR_A_FRAME = 0.008


class _GivingWay(Budget):
    """Its job stands aside at each check until a given time, so that others can have the GIL."""

    def __init__(self, parent: Budget, until: Callable[[], float]):
        super().__init__(parent=parent)
        self._until, self.threads = until, drawing_threads()

    def check(self) -> None:
        if (wait := self._until() - time.monotonic()) > 0:
            time.sleep(wait)
        super().check()


class Results(Generic[Item]):
    """Items that a background job yields. Its panels show them as they come, and are busy until the last."""

    def __init__(self, panel: Panel):
        self.items: list[Item] = []
        self.error = ""
        self._session = panel.session
        self._panels: list[Panel] = []
        self._subject: object = None
        self._task: Task | None = None
        self._resume_at = 0.0
        self._serve(panel)
        panel.session.ticked.connect(self._make_way)

    @classmethod
    def shared(cls, panel: Panel, name: str) -> "Results[Any]":
        """One job for all of a window's panels that ask by this name."""
        jobs = panel.session.shared_results
        if name in jobs:
            jobs[name]._serve(panel)
        else:
            jobs[name] = cls(panel)
        return jobs[name]

    def _serve(self, panel: Panel) -> None:
        self._panels.append(panel)
        panel.put_away.connect(lambda: self._session.soon(self._stop_if_unseen))

    @property
    def busy(self) -> bool:
        """Whether more items may come."""
        return self._task is not None and not self._task.over

    def follow(self, subject: object, work: Callable[[Budget], Iterable[Item]]) -> list[Item]:
        """The items so far. A new subject starts the work afresh."""
        if subject != self._subject:
            self.stop()
            items: list[Item] = []
            self._subject, self.items, self.error = subject, items, ""

            def collect(budget: Budget) -> None:
                for item in work(_GivingWay(budget, lambda: self._resume_at)):
                    items.append(item)
                    self._session.soon(self._tell_panels)

            self._task = self._session.background(collect, self._end, self._end)
            self._tell_panels()
            self._session.soon(self._stop_if_unseen)
        return list(self.items)

    def _make_way(self) -> None:
        """For the run to make its next frame, and the window to paint the last."""
        if self._session.pace.running:
            self._resume_at = time.monotonic() + _SECONDS_FOR_A_FRAME

    def stop(self) -> None:
        """Give the work up. The next `follow` begins it again."""
        if self._task:
            self._task.cancel()
        self._subject = None
        self._tell_panels()

    def _end(self, error: str | None) -> None:
        self.error = f"{capitalised(error)}." if error else ""
        self._tell_panels()

    def _tell_panels(self) -> None:
        for panel in self._panels:
            panel.busy = self.busy
            panel.invalidate()

    def _stop_if_unseen(self) -> None:
        if self.busy and not any(panel.isVisible() for panel in self._panels):
            self.stop()
