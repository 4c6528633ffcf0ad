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
        self.outline = self._start()
        with self._listing:
            self._all.add(self)

    @classmethod
    def of(cls, distribution: Distribution) -> "Remote":
        """One is used again while it lasts, since each move of a slider builds the problem afresh."""
        return (cls._holding(distribution) or [cls(distribution)])[0]

    @classmethod
    def release(cls, distribution: object) -> None:
        """End its process now, even in the middle of a call, rather than once nothing refers to it."""
        for remote in cls._holding(distribution):
            remote._host.child.close()

    @classmethod
    def _holding(cls, distribution: object) -> list["Remote"]:
        with cls._listing:
            return [remote for remote in cls._all if remote._distribution is distribution]

    def _start(self) -> Outline:
        self._host = Host(self._distribution.file, f"{__package__}._child")
        try:
            return self._ask("load", self._distribution)
        except BaseException:
            self._host.child.close()
            raise

    def call(self, method: str, *arguments: Any) -> Any:
        """Raises InputError, with the user's file and line."""
        with self._turn:
            if self._host.child.process.poll() is not None:
                self._start()
            return self._ask(method, *arguments)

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
