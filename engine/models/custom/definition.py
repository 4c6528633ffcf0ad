"""Calling the user's functions and checking what they return, in whichever process holds them."""

import inspect
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.problem_checks import BrokenContract, checked_log_weights, checked_statistics
from tallyscope.engine.models.custom.outline import outline_of
from tallyscope.engine.models.custom.structure import Structure, structure_of
from tallyscope.engine.samplers.external.guest import describe

Settings = Mapping[str, Any]
MOST_LISTED, _MOST_VALUES_LISTED = 12_000_000, 500_000_000
_LISTED_AT_ONCE = 1 << 14
_BATCHED = "log_weight", "statistics"
_FUNCTIONS = *_BATCHED, "states", "start", "factors"


class Definition:
    """Each public method takes the parameters' values, and passes on those that its function names."""

    def __init__(self, names: Mapping[str, Any], file: str = ""):
        for required in ("variables", "log_weight"):
            if names.get(required) is None:
                raise InputError(f"a distribution must define {required}")
        # A script may well use one of the optional names for data of its own.
        self._functions = {name: names[name] for name in _FUNCTIONS if callable(names.get(name))}
        if "log_weight" not in self._functions:
            raise InputError("log_weight must be a function of a batch of states")
        codes = {name: getattr(each, "__code__", None) for name, each in self._functions.items()}
        self._file = file or getattr(codes["log_weight"], "co_filename", "")
        lines = {name: code.co_firstlineno if code else None for name, code in codes.items()}
        self.outline = outline_of(names["variables"], names.get("parameters") or {}, lines)
        self._sizes = np.array(self.outline.sizes)
        self._named = {name: self._parameters_of(name) for name in self._functions}
        self._turn = threading.RLock()  # their code need not be safe in threads

    def _parameters_of(self, name: str) -> list[str]:
        declared = [each.name for each in self.outline.parameters]
        named = list(inspect.signature(self._functions[name]).parameters.values())[name in _BATCHED :]
        for each in named:
            if each.kind is each.VAR_KEYWORD:
                return declared
            if each.name not in declared and each.default is each.empty and each.kind != each.VAR_POSITIONAL:
                cause = f"{name} asks for {each.name}, which is not in parameters"
                raise InputError(cause, line=self.outline.lines[name])
        return [each.name for each in named if each.name in declared]

    @contextmanager
    def _calling(self, name: str, settings: Settings) -> Iterator[Callable[..., Any]]:
        """Whatever goes wrong inside becomes an InputError with the user's line."""
        keywords = {each: settings[each] for each in self._named[name]}
        try:
            with self._turn, np.errstate(all="ignore"):  # log(0) is meant, and NaN is caught
                yield lambda *given: self._functions[name](*given, **keywords)
        except BrokenContract as error:
            raise InputError(error.cause, line=self.outline.lines[name]) from None
        except Exception as error:
            cause, line, _ = describe(error, self._file)
            raise InputError(f"in {name}, {cause}", line=line or self.outline.lines[name]) from error

    def log_weight(self, settings: Settings, states: Array) -> Array:
        """The function gets a wide copy, which its arithmetic cannot overflow and its edits cannot spoil."""
        with self._calling("log_weight", settings) as function:
            return checked_log_weights(function(np.array(states, np.int64, order="F")), states).copy()

    def statistics(self, settings: Settings, states: Array) -> dict[str, Array]:
        """Only for possible states."""
        with self._calling("statistics", settings) as function:
            return checked_statistics(function(np.array(states, np.int64, order="F")), states)

    def start(self, settings: Settings) -> Array:
        """One state, which may have been given as a table."""
        with self._calling("start", settings) as function:
            return self._checked_states("start", [np.ravel(function())])[0]

    def states(self, settings: Settings) -> tuple[Array, bool]:
        """The states and True, or else the first few and False if they are too many."""
        most = min(MOST_LISTED, _MOST_VALUES_LISTED // len(self._sizes))
        with self._calling("states", settings) as function:
            given = function()
            if not isinstance(given, Iterable):
                raise BrokenContract("states", f"must return or yield states, not {type(given).__name__}")
            parts = [self._checked_states("states", np.empty((0, len(self._sizes))))]
            for part in _in_parts(given):
                parts.append(self._checked_states("states", part))
                if _LISTED_AT_ONCE * (len(parts) - 2) + len(part) > most:
                    return parts[1], False
            return np.vstack(parts), True

    def _checked_states(self, name: str, given: Any) -> Array:
        size = len(self._sizes)
        try:
            if not isinstance(given, np.ndarray) and set(map(len, given)) == {size}:
                given = np.fromiter(chain.from_iterable(given), float)  # several times quicker than asarray
                given = given.reshape(-1, size)
            states = np.asarray(given, float).reshape(len(given), size)
        except (TypeError, ValueError):
            raise BrokenContract(
                name, f"must give a state as {size:,} numbers, one for each variable"
            ) from None
        wrong = (states < 0) | (states >= self._sizes) | (states != np.floor(states))
        for row, variable in np.argwhere(wrong)[:1] if wrong.any() else ():
            values = f"its values are numbered from 0 to {self._sizes[variable] - 1}"
            fault = f"gives {self.outline.variables[variable]} the value {states[row, variable]:g}"
            raise BrokenContract(name, f"{fault}, but {values}")
        return states.astype(np.int8 if self._sizes.max() <= 127 else np.int32)

    def factors(self, settings: Settings) -> Factors:
        """The tables, as logarithms."""
        positions = {name: position for position, name in enumerate(self.outline.variables)}
        scopes, tables = [], []
        with self._calling("factors", settings) as function:
            for names, given in function():
                names = [str(names)] if str(names) in positions else list(map(str, names))
                if not set(names) <= positions.keys() or len(set(names)) < len(names):
                    raise BrokenContract("factors", f"must name different variables, not {names}")
                scope, table = [positions[name] for name in names], np.array(given, float, order="C")
                if table.shape != (shape := tuple(self._sizes[scope].tolist())):
                    raise BrokenContract("factors", f"needs shape {shape} for {names}, not {table.shape}")
                if not (np.isfinite(table) & (table >= 0)).all():
                    raise BrokenContract("factors", f"needs finite weights for {names}, not their logarithms")
                if not scope:  # a constant
                    scope, table = [0], np.full(self._sizes[0], table)
                scopes.append(scope)
                tables.append(log_of(table))
        return Factors.of_tables(scopes, tables)

    def structure(self, settings: Settings) -> Structure:
        """What the arithmetic of `log_weight` proves."""
        with self._calling("log_weight", settings) as function:
            return structure_of(function, self._sizes)


def _in_parts(states: Iterable[Any]) -> Iterator[Any]:
    if hasattr(states, "__array__"):
        table = np.asarray(states)
        return (table[first : first + _LISTED_AT_ONCE] for first in range(0, len(table), _LISTED_AT_ONCE))
    # Copied at once, since a generator may yield the same list again and again.
    rows = (row if type(row) is tuple else tuple(np.ravel(row).tolist()) for row in states)
    return iter(lambda: list(islice(rows, _LISTED_AT_ONCE)), [])
