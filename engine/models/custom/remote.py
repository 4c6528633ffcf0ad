"""A distribution's file, in a child process, so that its crashing or hanging loses nothing."""

import re
import threading
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakSet

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.instances.distribution import Distribution
from tallyscope.engine.models.custom.outline import Outline
from tallyscope.engine.samplers.external.distributions import require_allowed
from tallyscope.engine.samplers.external.host import Host
from tallyscope.engine.samplers.external.source import SamplerFailed

SECONDS_A_CALL, _SECONDS_TO_LIST = 30.0, 300.0


class Remote:
    """Calls the methods of a `Definition` in the child. One that has ended is replaced at the next call."""

    _all: ClassVar[WeakSet["Remote"]] = WeakSet()
    _listing = threading.Lock()

    def __init__(self, distribution: Distribution):
        require_allowed(distribution)
        self._distribution, self._turn = distribution, threading.Lock()
        self._host = self._new_host()
        self._outline: Outline | None = None  # once the process has run the file

    @classmethod
    def of(cls, distribution: Distribution) -> "Remote":
        """One is used again while it lasts, since each move of a slider builds the problem afresh."""
        with cls._listing:
            remote = cls._holding(distribution) or cls(distribution)
            cls._all.add(remote)
        return remote

    @classmethod
    def release(cls, distribution: object) -> None:
        """End its process now, even in the middle of a call, rather than once nothing refers to it."""
        with cls._listing:
            remote = cls._holding(distribution)
        if remote:
            remote._host.child.close()

    @classmethod
    def _holding(cls, distribution: object) -> "Remote | None":
        return next((remote for remote in cls._all if remote._distribution is distribution), None)

    @property
    def outline(self) -> Outline:
        """What the file declares."""
        with self._turn:
            return self._loaded()

    def call(self, method: str, *arguments: Any) -> Any:
        """Raises InputError, with the user's file and line."""
        with self._turn:
            self._loaded()
            return self._ask(method, *arguments)

    def _new_host(self) -> Host:
        return Host(self._distribution.file, f"{__package__}._child")

    def _loaded(self) -> Outline:
        if self._host.child.process.poll() is not None:
            self._host, self._outline = self._new_host(), None
        if self._outline is None:
            self._outline = self._ask("load", self._distribution)
        return self._outline

    def _ask(self, method: str, *arguments: Any) -> Any:
        file, seconds = self._distribution.file, _SECONDS_TO_LIST if method == "states" else SECONDS_A_CALL
        try:
            return self._host.call(Budget(), "answer", seconds, method, *arguments)
        except SamplerFailed as failure:  # which a run would blame on its sampler
            cause, line, child = failure.cause, failure.line, self._host.child
        if child.process.poll() is not None:
            place = re.search(rf'File "[^"]*{re.escape(_ascii_tail(file))}", line (\d+) in', child.output)
            line = int(place[1]) if place else None
            if "Timeout (" in child.output:
                cause = f"{'the file' if method == 'load' else method} was still running after {seconds:g} s"
        raise InputError(cause, line=line, file=Path(file).name)


def _ascii_tail(file: str) -> str:
    """The end of a path that a crash report writes without escapes."""
    return re.split(r"[^ -~]", file)[-1]
