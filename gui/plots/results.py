"""A panel's background work, which is redone when its subject changes."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from tallyscope.engine.base.budget import Budget
from tallyscope.engine.run.finding import capitalised
from tallyscope.gui.panel import Panel
from tallyscope.gui.tasks import Task

Item = TypeVar("Item")


class Results(Generic[Item]):
    """Items that a background job yields. Its panel shows them as they come, and is busy until the last."""

    def __init__(self, panel: Panel):
        self.items: list[Item] = []
        self.error = ""
        self._panel, self._shown = panel, 0
        self._subject: object = None
        self._task: Task | None = None
        panel.session.ticked.connect(self._tick)

    def follow(self, subject: object, work: Callable[[Budget], Iterable[Item]]) -> list[Item]:
        """The items so far. A new subject starts the work afresh."""
        if subject != self._subject:
            self._stop()
            items: list[Item] = []
            self._subject, self.items, self.error, self._panel.busy = subject, items, "", True

            def collect(budget: Budget) -> None:
                for item in work(budget):
                    items.append(item)

            self._task = self._panel.session.background(collect, self._end, self._end)
        self._shown = len(self.items)
        return self.items[: self._shown]

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()
        self._subject, self._panel.busy = None, False
        self._panel.invalidate()

    def _end(self, error: str | None) -> None:
        self.error, self._panel.busy = f"{capitalised(error)}." if error else "", False
        self._panel.invalidate()

    def _tick(self) -> None:
        if self._panel.busy and not self._panel.isVisible():
            self._stop()
        elif len(self.items) != self._shown:
            self._panel.invalidate()
