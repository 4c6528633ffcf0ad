"""Following the user's sampler: it runs again when its file changes, and its findings come forward."""

from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QTimer

from tallyscope.engine.run.debugging.choices import subject_of
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.samplers.external.source import NeedsPermission
from tallyscope.gui.app.features.enlarging import Enlarging
from tallyscope.gui.app.panel import FEATURES, PANELS, Feature, Slot, feature_of

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_MILLISECONDS_BETWEEN_LOOKS = 250
_HEAD_BYTES = 4096


class _Stamp(NamedTuple):
    inode: int = 0
    size: int = 0
    changed: int = 0
    head: bytes = b""

    @classmethod
    def of(cls, path: Path) -> "_Stamp":
        with suppress(OSError, ValueError):
            if path.is_file():
                with path.open("rb") as file:
                    status = path.stat()
                    return cls(status.st_ino, status.st_size, status.st_mtime_ns, file.read(_HEAD_BYTES))
        return cls()

    def only_grew_from(self, old: "_Stamp") -> bool:
        return self.inode == old.inode and self.size > old.size and self.head.startswith(old.head)


@FEATURES.add
class Following(Feature):
    """Watches the sampler's file, and keeps its last run for comparison."""

    name = "following"
    rank = 40

    def __init__(self, window: "Window"):
        super().__init__(window)
        self._before: Snapshot | None = None
        self._stamps: dict[Path, _Stamp] = {}
        self._subject: str | None = None
        self._failed = False
        self._timer = QTimer(window, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._timer.timeout.connect(self._look_at_files)
        self._timer.start()
        self.session.document.changed.connect(self._follow_document)
        self.session.frame_changed.connect(self._follow_frame)
        self._follow_document()

    def close(self) -> None:
        self._timer.stop()

    @property
    def before(self) -> Snapshot | None:
        """The result before the file was last saved, while the problem is still the same."""
        return self._before if self._before and self._before.problem is self.session.frame.problem else None

    def _follow_frame(self) -> None:
        if snapshots := self.session.frame.snapshots:
            failure = snapshots[0].failure
            if (failed := bool(failure) and not isinstance(failure, NeedsPermission)) != self._failed:
                self._failed = failed
                self.window.cards[Slot.TRIAL].select("output" if failed else "findings")

    def _follow_document(self) -> None:
        choices, card = self.session.experiment.samplers, self.window.cards[Slot.TRIAL]
        paths = [
            Path(subject) for each in choices if each.name != "command" and (subject := subject_of(each))
        ]
        self._stamps = {path: self._stamps.get(path) or _Stamp.of(path) for path in paths}
        if (subject := subject_of(choices[0])) != self._subject:
            self._subject, self._before = subject, None
        if subject and not card.wanted:
            card.select("findings")

    def _look_at_files(self) -> None:
        session, stale = self.session, False
        for choice, snapshot in zip_longest(session.frame.experiment.samplers, session.frame.snapshots):
            path = Path(subject_of(choice) or "")
            if (
                path in self._stamps
                and (stamp := _Stamp.of(path)) != (old := self._stamps[path])
                and stamp.changed
            ):
                self._stamps[path] = stamp
                stale |= not (snapshot and snapshot.follows_file and stamp.only_grew_from(old))
        if not stale:
            return
        latest = session.frame.snapshot if session.frame.snapshots and session.is_current else None
        if latest and latest.samples:
            self._before = latest
            if not self.window.cards[Slot.RIGHT].wanted:
                feature_of(self.window, Enlarging).show_tab(PANELS["before-and-after"])
        session.restart()
        if not session.pace.running and self.before:
            session.step(self.before.trials)
