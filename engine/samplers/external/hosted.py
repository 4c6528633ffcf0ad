"""The child process that runs a user's Python file, answering one pickled request at a time."""

import pickle
import random
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import build
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.formats.samples.arrays import Batch
from tallyscope.engine.samplers.external.distributions import loaded_here
from tallyscope.engine.samplers.external.functions import Functions
from tallyscope.engine.samplers.external.guest import describe, load_file, private_pipes
from tallyscope.engine.samplers.external.other_python import OtherPython
from tallyscope.engine.samplers.external.source import SamplerFailed


class HostedCode:
    """Each request names one of its methods."""

    path = ""

    def load(self, path: str, python: str, options: Any, definition: Any) -> str:
        """Builds the problem, runs the user's file, and says which function it defines."""
        instance, model, settings, pins = definition
        self.path, problem = path, build(loaded_here(instance), model, settings).pin_at(pins)
        if python:
            self._functions = Functions(OtherPython(python, path, problem, options), problem, {})
        else:
            self._functions = Functions(load_file(path), problem, options)
        return self._functions.role

    def begin(self, stream: Stream) -> Batch:
        """Starts drawing from a stream, and gives the first batch."""
        _seed_global_generators(stream)
        self._pieces = self._functions.pieces(stream)
        return self.more()

    def more(self) -> Batch:
        """The next batch from the same stream."""
        return next(self._pieces)

    def walk(self, states: Array, steps: int, stream: Stream) -> Array:
        """Moves each state on by so many calls of the user's `step`."""
        _seed_global_generators(stream)
        return self._functions.walk(states, steps, stream)

    def describe(self, error: BaseException) -> tuple[str, int | None, str]:
        """The cause, the line of the user's file, and their part of the traceback."""
        if isinstance(error, SamplerFailed):
            return error.cause, error.line, error.traceback
        return describe(error, self.path)


def _seed_global_generators(stream: Stream) -> None:
    """So that code that ignores `rng` repeats with the seed too."""
    key = stream.child(1).key()
    random.seed(int(key[0]))
    np.random.seed(key.view(np.uint32))


def serve(guest: Any) -> None:
    """Answer requests with the guest's methods, until their pipe closes."""
    requests, replies = private_pipes()
    while requests.peek(1):
        method, arguments = pickle.load(requests)
        try:
            reply = True, getattr(guest, method)(*arguments)
        except BaseException as error:
            reply = False, guest.describe(error)
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve(HostedCode())
