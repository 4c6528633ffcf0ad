"""The open experiment, and its history of edits."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from tallyscope.engine.core.files import stamp_of
from tallyscope.engine.run.examples import RESOURCES
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.saving import SUFFIX
from tallyscope.gui.pictures.layout import same_but_for_layout

_MERGE_SECONDS = 1.0
_MOST_UNDONE = 500
_OF_THE_MODEL = "settings", "samplers", "method", "rivals"  # places whose drafts go with it
_WRITTEN = "drafts", "event", "title", "caption"  # the fields, beside the instance, that hold typing


@lru_cache(64)  # it is asked at every tick
def is_shipped(path: Path) -> bool:
    """Whether a file is one of the product's own examples or lessons."""
    return path.resolve().is_relative_to(RESOURCES)


def is_users_experiment(path: Path) -> bool:
    """Whether Save may write over it: never an imported file, or one that came with the product."""
    return path.suffix.lower() == SUFFIX and not is_shipped(path)


class Document(QObject):
    """The experiment that is open, with undo and redo. Every edit goes through it."""

    changed = Signal()
    opened = Signal()  # before `changed`, when another experiment takes this one's place
    settling = Signal()  # asks every field to hand in its draft now, if that is valid

    def __init__(self, experiment: Experiment):
        super().__init__()
        self.experiment = self._saved = experiment
        self.path: Path | None = None  # where it came from
        self.notes: tuple[str, ...] = ()  # on how it was read
        self._past: list[Experiment] = []
        self._future: list[Experiment] = []
        self._gesture: tuple[str, float] = "", 0.0
        self._accepting = ""  # the key of a draft
        self._typed_title = ""
        self.stamps: dict[Path, object] = {}  # of files, as this window last read or wrote them

    @property
    def modified(self) -> bool:
        """Whether it differs from what was last opened or saved."""
        return self.experiment is not self._saved

    @property
    def instance_modified(self) -> bool:
        """Whether there is drawing or typing to lose, rather than only a choice of sampler or seed."""
        return self.experiment.instance is not self._saved.instance

    @property
    def own_path(self) -> Path | None:
        """The user's own .tally file that Save would write, if there is one."""
        return self.path if self.path and is_users_experiment(self.path) else None

    @property
    def has_unsaved_work(self) -> bool:
        """Drawing or typing, or any change to the user's own file. Playing with an example is not work."""
        now, saved = self.experiment, self._saved
        written = (each != getattr(saved, name) for name in _WRITTEN if (each := getattr(now, name)))
        return self.instance_modified or any(written) or (self.modified and self.own_path is not None)

    @property
    def caption_is_own(self) -> bool:
        """Whether there is one that the user wrote, rather than one that came with an example."""
        caption = self.experiment.caption
        return bool(caption) and (caption != self._saved.caption or self.own_path is not None)

    @property
    def title_is_own(self) -> bool:
        """Whether there is one that the user chose, rather than the name of a file or an example."""
        title, path = self.experiment.title, self.own_path
        chosen = title != path.stem if path else self.caption_is_own
        return bool(title) and (chosen or title == self._typed_title)

    def note_read(self, path: Path) -> None:
        """Remember the file as it is now, so that Save notices if something else changes it."""
        self.stamps[path] = stamp_of(path)

    def open(self, experiment: Experiment, path: Path | None = None, notes: tuple[str, ...] = ()) -> None:
        """Replaces the experiment, and forgets the history of edits."""
        self.experiment = self._saved = experiment
        self.path, self.notes, self._past, self._future, self._gesture = path, notes, [], [], ("", 0.0)
        if path and path not in self.stamps:
            self.note_read(path)
        self.opened.emit()
        self.changed.emit()

    def mark_saved(self, path: Path, saved: Experiment) -> None:
        """Notes that this version of the experiment is now in this file."""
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
        old, new, (last, when) = self.experiment, replace(self.experiment, **changes), self._gesture
        if self._accepting in old.drafts:  # the typing was the step, and this only completes it
            self._gesture = "", 0.0
        else:
            if not (gesture and gesture == last and time.monotonic() - when < _MERGE_SECONDS):
                self._past = [*self._past[-_MOST_UNDONE:], old]
            self._gesture, self._future = (gesture, time.monotonic()), []
        if old.drafts and "drafts" not in changes:
            new = replace(new, drafts={key: old.drafts[key] for key in old.drafts if self._lasts(key, new)})
        if "text" in old.view and "view" not in changes and not self._lasts("instance", new):
            new = replace(new, view={key: old.view[key] for key in old.view if key != "text"})  # as typed
        self.experiment = new
        self.changed.emit()

    def retitle(self, title: str) -> None:
        """As the user types it."""
        self._typed_title = title
        self.edit("title", title=title)

    def keep_draft(self, key: str, text: str | None) -> None:
        """Make what is typed in a field part of the experiment, valid or not. None abandons it."""
        if text != self.experiment.drafts.get(key):
            others = {other: kept for other, kept in self.experiment.drafts.items() if other != key}
            self.edit(key, drafts=others if text is None else {**others, key: text})
            self._drop_empty_step()

    @contextmanager
    def accepting(self, key: str) -> Iterator[None]:
        """The edit made inside takes the place of this draft, and is undone with its typing."""
        outer, self._accepting = self._accepting, key
        try:
            yield
            if key in self.experiment.drafts:  # it said what the experiment says already
                self.edit()
                self._drop_empty_step()
        finally:
            self._accepting = outer

    def _drop_empty_step(self) -> None:
        if self._past and self._past[-1] == self.experiment:
            self.experiment, self._gesture = self._past.pop(), ("", 0.0)
            self.changed.emit()

    def _lasts(self, key: str, new: Experiment) -> bool:
        """Whether a draft outlasts an edit. It goes if what it was typed over is replaced otherwise."""
        old, (field, _, place) = self.experiment, key.partition("/")
        name, _, _ = place.partition("/")
        if key == self._accepting or (field in _OF_THE_MODEL and new.model != old.model):
            return False
        if self._accepting:
            return True
        if field == "instance":
            return new.instance is old.instance or same_but_for_layout(new.instance, old.instance)
        if field == "settings":
            return new.settings.get(name) == old.settings.get(name)
        if field == "run":
            return vars(new).get(name) is vars(old).get(name)
        if field == "method":
            return new.method == old.method
        if field == "rivals":
            return (new.samplers[1:], new.rival_methods) == (old.samplers[1:], old.rival_methods)
        if field == "samplers":
            return new.samplers[0] == old.samplers[0]
        return field != "event" or (new.event, type(new.instance)) == (old.event, type(old.instance))

    @property
    def can_undo(self) -> bool:
        """Whether there is an edit to take back."""
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        """Whether an edit has been taken back."""
        return bool(self._future)

    def undo(self) -> None:
        """Takes back the last edit."""
        self._travel(self._past, self._future)

    def redo(self) -> None:
        """Makes again the edit that was last taken back."""
        self._travel(self._future, self._past)

    def _travel(self, source: list[Experiment], destination: list[Experiment]) -> None:
        if source:
            destination.append(self.experiment)
            self.experiment, self._gesture = source.pop(), ("", 0.0)
            self.changed.emit()
