"""An autosave of unsaved work, and the offer to bring it back after a crash."""

import copy
import secrets
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLockFile, QStandardPaths, QTimer

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.saving import SUFFIX, read_experiment, save_experiment
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.widgets.controls import Card, button, label, row

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_MILLISECONDS_TO_AUTOSAVE = 500


class _Autosave:
    """An autosaved file. Its lock shows that a living window has it."""

    def __init__(self, path: Path):
        self.path = path
        self.wanted: Experiment | None = None
        self.lock = QLockFile(str(path.with_suffix(".lock")))
        self.lock.setStaleLockTime(0)  # stale only once its process has gone
        self._writing = threading.Lock()

    def bring_up_to_date(self) -> None:
        """From any thread, in any order: the file ends as `wanted` last was."""
        with self._writing:
            experiment = self.wanted
            try:
                if experiment is None:
                    self.path.unlink(missing_ok=True)
                    self.lock.unlock()
                    return
                self.path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(error.strerror or str(error), file=str(self.path.parent)) from None
            if not self.lock.isLocked():
                self.lock.tryLock(0)
            save_experiment(experiment, self.path)


@FEATURES.add
class Recovery(Feature):
    """Writes autosaves as the user works, and offers any that an earlier window left."""

    name = "recovery"
    rank = 13

    def __init__(self, window: "Window"):
        super().__init__(window)
        data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
        self._folder = Path(data) / "unsaved"
        self._own = self._new_autosave()
        self._aside: dict[Path, _Autosave] = {}
        self._orphan: _Autosave | None = None
        self._complained = False
        self._timer = QTimer(window, singleShot=True, interval=_MILLISECONDS_TO_AUTOSAVE)
        self._timer.timeout.connect(self._autosave)
        self.session.document.changed.connect(self._follow_document)
        self.message = label(wrap=True)
        self.recover, self.discard = (
            button("Recover", self._recover, "primary"),
            button("Discard", self._discard),
        )
        content = row(
            self.message, self.recover, self.discard, button("Later", self._withdraw, "link"), spacing=10
        )
        content.setStretch(0, 1)
        self.offer = Card(content)
        window.strips.addWidget(self.offer)
        self._offer_next()

    def close(self) -> None:
        self._timer.stop()
        self._withdraw()
        for autosave in (self._own, *self._aside.values()):
            autosave.wanted = None
            with suppress(InputError):
                autosave.bring_up_to_date()

    def set_aside(self, source: Path, experiment: Experiment | None) -> None:
        """Autosave changes to a file that is not the open one. None forgets them."""
        if source not in self._aside:
            self._aside[source] = self._new_autosave()
        self._write(self._aside[source], experiment)

    def _new_autosave(self) -> _Autosave:
        return _Autosave(self._folder / f"{secrets.token_hex(8)}{SUFFIX}")

    def _follow_document(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _autosave(self) -> None:
        document, wanted = self.session.document, None
        if document.has_unsaved_work:
            caption = document.experiment.caption if document.caption_is_own else ""
            wanted = replace(document.experiment, view=self.window.view_state(), caption=caption)
        self._write(self._own, wanted)

    def _write(self, autosave: _Autosave, wanted: Experiment | None) -> None:
        if wanted is not autosave.wanted:
            autosave.wanted = wanted
            self.session.background(
                lambda _: autosave.bring_up_to_date(), lambda _: None, self._complain_once
            )

    def _complain_once(self, reason: str) -> None:
        if not self._complained:
            self._complained = True
            self.session.complain(f"Autosave is not working, so save your work yourself. {reason}")

    def _offer_next(self) -> None:
        """The newest autosave whose window has gone."""
        self._withdraw()
        found = []
        for path in self._folder.glob(f"*{SUFFIX}"):
            with suppress(OSError):  # another window may remove its own meanwhile
                found.append((path.stat().st_mtime, path))
        for when, path in sorted(found, reverse=True):
            if (orphan := _Autosave(path)).lock.tryLock(0):
                self._orphan = orphan
                self.message.setText(
                    f"Unsaved work was left behind on {datetime.fromtimestamp(when):%d %B at %H:%M}."
                )
                self.offer.show()
                return

    def _withdraw(self) -> None:
        if self._orphan:
            self._orphan.lock.unlock()
        self._orphan = None
        self.offer.hide()

    def _recover(self) -> None:
        orphan = self._orphan

        def show(experiment: Experiment) -> None:
            if orphan and orphan is self._orphan and self.window.may_discard():
                # Opened as an edit, so that it counts as unsaved. Its file becomes this window's own.
                blank = replace(experiment, instance=copy.copy(experiment.instance), caption="", drafts={})
                self.session.document.open(blank)
                self.session.document.edit(**vars(experiment))
                self._own.wanted = None
                self._own.bring_up_to_date()
                orphan.wanted, self._own, self._orphan = self.session.experiment, orphan, None
                self._offer_next()

        if orphan:
            self.session.background(lambda _: read_experiment(orphan.path), show)

    def _discard(self) -> None:
        if self._orphan:
            self._orphan.bring_up_to_date()
        self._offer_next()
