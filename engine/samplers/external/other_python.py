"""A user's file that runs under another environment's Python, called as if it were here."""

import pickle
import subprocess
from collections.abc import Mapping
from typing import Any

import numpy as np

from tallyscope.engine.core.problem import Problem
from tallyscope.engine.samplers.external import guest
from tallyscope.engine.samplers.external.source import SamplerFailed

# Run in this way, the script's neighbours cannot hide modules of the user's that have the same names.
_RUN = "import runpy, sys; del sys.path[0]; runpy.run_path(sys.argv[1], run_name='__main__')"


class OtherPython:
    """It has the one function that the file defines. Its process belongs to this one's group."""

    def __init__(self, python: str, path: str, problem: Problem, options: Mapping[str, Any]):
        self._python, self._problem = python, problem
        self._rng: np.random.Generator | None = None
        words = [python, "-u", "-X", "utf8", "-c", _RUN, guest.__file__]
        try:
            self._process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise SamplerFailed(f"{python} cannot be run: {error.strerror}") from None
        role = self._request(path, dict(options))
        setattr(self, role, self._step if role == "step" else self._call)

    def _step(self, problem: Problem, state: Any, rng: np.random.Generator) -> Any:
        return self._call(problem, rng, state)

    def _call(self, _: Problem, rng: np.random.Generator, *arguments: Any) -> Any:
        state = None if rng is self._rng else rng.bit_generator.state
        self._rng = rng
        return self._request(state, arguments)

    def _request(self, *message: Any) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            guest.send(requests, *message)
            while (reply := guest.receive(replies))[0] == "ask":
                try:
                    guest.send(requests, *self._look_up(*reply[1:]))
                except (AttributeError, TypeError, ValueError) as error:
                    guest.send(requests, "error", str(error))
        except (OSError, EOFError, pickle.UnpicklingError):
            raise SamplerFailed(
                f"{self._python} stopped; it must be Python 3.9 or later, with numpy"
            ) from None
        if reply[0] == "failed":
            raise SamplerFailed.described(*reply[1])
        return reply[1]

    def _look_up(self, name: str, *call: Any) -> tuple[str, Any]:
        value = getattr(self._problem, name)
        if name == "graph":
            return "value", (type(value).__name__, list(value), list(value.edges(data=True)))
        if call:
            value = value(*call[0], **call[1])
        elif callable(value):
            return "method", None
        if type(value).__module__.startswith("tallyscope"):
            raise AttributeError(f"problem.{name} needs Tallyscope, so another Python cannot have it")
        return "value", dict(value) if isinstance(value, Mapping) else value
