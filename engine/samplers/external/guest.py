"""Loading and calling a user's Python file.

It imports only numpy, because it also runs as a script under another environment's Python. There it
answers requests for samples, and the user's `problem` stands in for the real one by asking back.
"""

from __future__ import annotations

import faulthandler
import inspect
import io
import json
import linecache
import os
import pickle
import random
import sys
import traceback
import types
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

import numpy as np

ROLES = ("sample_batch", "sample", "step")


class Unusable(Exception):
    """The user's code is not a sampler, or does not take its options."""


def load_file(path: str, source: str | None = None, name: str = "user_sampler") -> types.ModuleType:
    """Run the user's file as a module, or else the text that stands for it."""
    module = types.ModuleType(name)
    module.__file__, sys.modules[module.__name__], sys.argv = path, module, [path]
    sys.path.insert(0, str(Path(path).parent))
    linecache.clearcache()
    # Compiled afresh, since cached bytecode can miss two saves within a second.
    exec(
        compile(Path(path).read_bytes() if source is None else source, path, "exec", dont_inherit=True),
        module.__dict__,
    )
    return module


def find_function(holder: Any, options: Mapping[str, Any]) -> tuple[str, Callable[..., Any]]:
    """The role and the function of a module, object or function, with its options filled in."""
    role = next((role for role in ROLES if callable(getattr(holder, role, None))), None)
    if role is None and not callable(holder):
        wanted = "sample(problem, rng), sample_batch(problem, rng, n) or step(problem, state, rng)"
        raise Unusable(f"it must define {wanted}")
    function = getattr(holder, role) if role else holder
    if role and not options:
        return role, function
    parameters = inspect.signature(function).parameters
    role = role or _role_of(function, [each for each in parameters.values() if each.name not in options])
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    keywords = {}
    for name, value in options.items():
        if name == "steps" and (role == "step" or not (takes_any or name in parameters)):
            continue  # a chain's own option, which a file that was one at its last save may still carry
        if name not in parameters and not takes_any:
            raise Unusable(f"{role} has no parameter {name!r} to take that option")
        keywords[name] = _typed(value, parameters.get(name))
    return role, partial(function, **keywords) if keywords else function


def _role_of(function: Callable[..., Any], parameters: list[inspect.Parameter]) -> str:
    name = getattr(function, "__name__", "")
    named = [each for each in parameters if each.kind is not each.VAR_KEYWORD]
    names = [each.name for each in named if each.default is each.empty or each.name == "n"]
    if name in ROLES and (name == "sample") == (len(names) < 3):
        return name
    if len(names) < 3:
        return "sample"
    return "step" if names[1] == "state" or names[2] == "rng" else "sample_batch"


def _typed(value: Any, parameter: inspect.Parameter | None) -> Any:
    """Text from the command line as the number or truth that it spells, unless the parameter is text."""
    if not isinstance(value, str) or (parameter and isinstance(parameter.default, str)):
        return value
    for parse in (int, float, lambda text: json.loads(text.lower()) if text.isalpha() else json.loads(text)):
        with suppress(ValueError):
            return parse(value)
    return value


def plain(given: Any) -> Any:
    """A copy of a sample or a batch, made of arrays, lists and dictionaries alone."""
    if isinstance(given, np.ndarray):
        if given.dtype.names:
            return {name: plain(given[name]) for name in given.dtype.names}
        return plain(given.tolist()) if given.dtype.kind == "O" else np.array(given)
    if isinstance(given, (list, tuple, set, frozenset, range, Iterator)):
        items = list(given)
        return items if set(map(type, items)) <= {int, bool, float, str} else list(map(plain, items))
    if isinstance(given, np.generic):
        return given.item()
    if hasattr(given, "record") and hasattr(given, "variables"):  # dimod's SampleSet
        columns = {str(name): given.record.sample[:, at] for at, name in enumerate(given.variables)}
        return plain({**columns, "num_occurrences": given.record.num_occurrences})
    if hasattr(given, "columns"):  # a DataFrame
        return {str(name): plain(np.asarray(given[name])) for name in given.columns}
    if hasattr(given, "edges") or type(given).__name__.endswith("EdgeView"):  # from networkx
        return [[str(edge[0]), str(edge[1])] for edge in getattr(given, "edges", given)]
    if hasattr(given, "items"):
        return {str(name): plain(value) for name, value in given.items()}
    return plain(np.asarray(given)) if hasattr(given, "__array__") else given


def describe(error: BaseException, path: str) -> tuple[str, int | None, str]:
    """The cause, the line of the user's file, and their part of the traceback."""
    if isinstance(error, Unusable):
        return str(error), None, ""
    told = traceback.TracebackException.from_exception(error)
    theirs = [place for place, frame in enumerate(told.stack) if frame.filename == path]
    line = told.stack[theirs[-1]].lineno if theirs else getattr(error, "lineno", None)
    del told.stack[: theirs[0] if theirs else len(told.stack)]
    cause = error.msg if isinstance(error, SyntaxError) else error
    return f"{type(error).__name__}: {cause}".removesuffix(": "), line, "".join(told.format())


def private_pipes() -> tuple[io.BufferedReader, IO[bytes]]:
    """Standard input and output, moved out of reach so that print and input cannot disturb them."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    return requests, replies


class _Pickler(pickle.Pickler):
    """Arrays go in numpy's file format, since its pickles do not pass between its versions."""

    def persistent_id(self, value: Any) -> bytes | None:
        if not isinstance(value, (np.ndarray, np.generic)):
            return None
        saved = io.BytesIO()
        np.save(saved, value, allow_pickle=False)
        return saved.getvalue()


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, saved: bytes) -> Any:
        return np.load(io.BytesIO(saved))[()]


def send(pipe: IO[bytes], *message: Any) -> None:
    """Write a message that any version of Python and numpy can read."""
    whole = io.BytesIO()
    _Pickler(whole, protocol=4).dump(message)
    pipe.write(whole.getvalue())
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """The next message."""
    return _Unpickler(pipe).load()


class _RemoteProblem:
    """Fetches each attribute of the real problem once, and passes on each call of a method."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]):
        self._requests, self._replies = requests, replies

    def _ask(self, name: str, *call: Any) -> Any:
        send(self._replies, "ask", name, *call)
        kind, value = receive(self._requests)
        if kind == "error":
            raise (ValueError if call else AttributeError)(value)
        return (lambda *given, **named: self._ask(name, given, named)) if kind == "method" else value

    def __getattr__(self, name: str) -> Any:
        return self.__dict__.setdefault(name, self._ask(name))

    @cached_property
    def graph(self) -> Any:
        import networkx as nx

        kind, vertices, edges = self._ask("graph")
        graph = getattr(nx, kind)()
        graph.add_nodes_from(vertices)
        graph.add_edges_from(edges)
        return graph


def serve() -> None:
    """Load the file that the first request names, then call its function for each further request."""
    requests, replies = private_pipes()
    path, options = receive(requests)
    problem, rng = _RemoteProblem(requests, replies), np.random.Generator(np.random.SFC64())
    try:
        role, function = find_function(load_file(path), options)
        send(replies, "done", role)
        while requests.peek(1):
            state, arguments = receive(requests)
            if state:
                rng.bit_generator.state = state
                random.seed(int(state["state"]["state"][0]))
                np.random.seed(state["state"]["state"].view(np.uint32))
            arguments = (*arguments, rng) if role == "step" else (rng, *arguments)
            send(replies, "done", plain(function(problem, *arguments)))
    except BaseException as error:
        send(replies, "failed", describe(error, path))


if __name__ == "__main__":
    serve()
