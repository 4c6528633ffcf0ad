"""The open experiment, and its history of edits."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from tallyscope.engine.run.examples import RESOURCES
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.saving import SUFFIX

_MERGE_SECONDS = 1.0
_MOST_UNDONE = 500


def is_shipped(path: Path) -> bool:
    return path.resolve().is_relative_to(RESOURCES.resolve())


def is_users_experiment(path: Path) -> bool:
    """Whether Save may write over it: never an imported file, or one that came with the product."""
    return path.suffix.lower() == SUFFIX and not is_shipped(path)


class Document(QObject):
    changed = Signal()
    opened = Signal()  # before `changed`, when another experiment takes this one's place

    def __init__(self, experiment: Experiment):
        super().__init__()
        self.experiment = self._saved = experiment
        self.path: Path | None = None  # where it came from
        self.notes: tuple[str, ...] = ()  # on how it was read
        self._past: list[Experiment] = []
        self._future: list[Experiment] = []
        self._gesture: tuple[str, float] = "", 0.0

    @property
    def modified(self) -> bool:
        return self.experiment is not self._saved

    @property
    def instance_modified(self) -> bool:
        """Whether there is drawing or typing to lose, rather than only a choice of sampler or seed."""
        return self.experiment.instance is not self._saved.instance

    @property
    def own_path(self) -> Path | None:
        return self.path if self.path and is_users_experiment(self.path) else None

    @property
    def has_unsaved_work(self) -> bool:
        """Drawing or typing, or any change to the user's own file. Playing with an example is not work."""
        return self.instance_modified or (self.modified and self.own_path is not None)

    def open(self, experiment: Experiment, path: Path | None = None, notes: tuple[str, ...] = ()) -> None:
        self.experiment = self._saved = experiment
        self.path, self.notes, self._past, self._future, self._gesture = path, notes, [], [], ("", 0.0)
        self.opened.emit()
        self.changed.emit()

    def mark_saved(self, path: Path, saved: Experiment) -> None:
        self.path, self._saved = path, saved
        self.changed.emit()

    def correct_pins(self, wrong: Mapping[str, Any], right: Mapping[str, Any]) -> None:
        """Throughout the history, as if the edit that made them had known better."""

        def corrected(experiment: Experiment) -> Experiment:
            return replace(experiment, pins=right) if experiment.pins is wrong else experiment

        self._past, self._future = list(map(corrected, self._past)), list(map(corrected, self._future))
        self.experiment = corrected(self.experiment)
        self.changed.emit()

    def edit(self, gesture: str = "", **changes: Any) -> None:
        """Change fields of the experiment. Quick edits with the same `gesture` are undone together."""
        last, when = self._gesture
        if not (gesture and gesture == last and time.monotonic() - when < _MERGE_SECONDS):
            self._past = [*self._past[-_MOST_UNDONE:], self.experiment]
        self._gesture, self._future = (gesture, time.monotonic()), []
        self.experiment = replace(self.experiment, **changes)
        self.changed.emit()

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def _travel(self, source: list[Experiment], destination: list[Experiment]) -> None:
        if source:
            destination.append(self.experiment)
            self.experiment, self._gesture = source.pop(), ("", 0.0)
            self.changed.emit()
