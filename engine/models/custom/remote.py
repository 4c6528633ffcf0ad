"""A distribution's file, in a child process, so that its crashing or hanging loses nothing."""

import re
import threading
from pathlib import Path
from typing import Any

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

    _latest: "Remote | None" = None

    def __init__(self, distribution: Distribution):
        require_allowed(distribution)
        self._distribution, self._turn = distribution, threading.Lock()
        self.outline = self._start()

    @classmethod
    def of(cls, distribution: Distribution) -> "Remote":
        """The latest is used again, since each move of a slider builds the problem afresh."""
        remote = cls._latest
        if remote is None or remote._distribution is not distribution:
            remote = cls._latest = cls(distribution)
        return remote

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
