"""The child process that runs a user's Python file, answering one pickled request at a time."""

import faulthandler
import linecache
import os
import pickle
import random
import sys
import traceback
import types
from pathlib import Path
from typing import Any

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.randomness import Stream
from tallyscope.engine.problems.problem import build
from tallyscope.engine.samplers.external.functions import Functions
from tallyscope.engine.samplers.external.source import SamplerFailed


class Guest:
    path = ""

    def load(self, path: str, instance: Any, model: str, settings: Any, pins: Any) -> str:
        self.path, module = path, types.ModuleType("user_sampler")
        module.__file__, sys.modules[module.__name__], sys.argv = path, module, [path]
        sys.path.insert(0, str(Path(path).parent))
        linecache.clearcache()
        # Compiled afresh, since cached bytecode can miss two saves within a second.
        exec(compile(Path(path).read_bytes(), path, "exec"), module.__dict__)
        self._functions = Functions(module, build(instance, model, settings).pin_at(pins))
        return self._functions.role

    def begin(self, stream: Stream) -> Array:
        _seed_global_generators(stream)
        self._pieces = self._functions.pieces(stream)
        return self.more()

    def more(self) -> Array:
        return next(self._pieces)

    def walk(self, states: Array, steps: int, stream: Stream) -> Array:
        _seed_global_generators(stream)
        return self._functions.walk(states, steps, stream)

    def describe(self, error: BaseException) -> tuple[str, int | None, str]:
        """The cause, the line of the user's file, and their part of the traceback."""
        if isinstance(error, SamplerFailed):
            return error.cause, None, ""
        told = traceback.TracebackException.from_exception(error)
        theirs = [place for place, frame in enumerate(told.stack) if frame.filename == self.path]
        line = told.stack[theirs[-1]].lineno if theirs else getattr(error, "lineno", None)
        del told.stack[: theirs[0] if theirs else len(told.stack)]
        cause = error.msg if isinstance(error, SyntaxError) else error
        return f"{type(error).__name__}: {cause}".removesuffix(": "), line, "".join(told.format())


def _seed_global_generators(stream: Stream) -> None:
    """So that code that ignores `rng` repeats with the seed too."""
    key = stream.child(1).key()
    random.seed(int(key[0]))
    np.random.seed(key.view(np.uint32))


def serve() -> None:
    # The pipes move out of reach, so that print and input cannot disturb them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    guest = Guest()
    while requests.peek(1):
        method, arguments = pickle.load(requests)
        try:
            reply = True, getattr(guest, method)(*arguments)
        except BaseException as error:
            reply = False, guest.describe(error)
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve()
