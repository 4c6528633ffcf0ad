"""Calling the user's `sample`, `sample_batch` or `step`, in whichever process holds it."""

import inspect
import reprlib
import time
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.randomness import Stream
from tallyscope.engine.formats.sample_reading import compact
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.samplers.external.source import WAIT, SamplerFailed

_ROLES = ("sample_batch", "sample", "step")
_FIRST_BATCH, _LARGEST_BATCH, _VALUES_A_BATCH = 64, 1 << 16, 1 << 23


class Functions:
    """`holder` is one of the three functions, or a module or object that has one."""

    def __init__(self, holder: Any, problem: Problem):
        self._problem = problem
        role = next((role for role in _ROLES if callable(getattr(holder, role, None))), None)
        if role is None and not callable(holder):
            wanted = "sample(problem, rng), sample_batch(problem, rng, n) or step(problem, state, rng)"
            raise SamplerFailed(f"it must define {wanted}")
        self.function: Callable[..., Any] = getattr(holder, role) if role else holder
        self.role = role or _role_of(holder)

    def pieces(self, stream: Stream) -> Iterator[Array]:
        rng, problem = stream.generator(), self._problem
        largest = max(1, min(_LARGEST_BATCH, _VALUES_A_BATCH // max(1, len(problem.variables))))
        for number in count():
            if self.role == "sample_batch":
                size = min(largest, _FIRST_BATCH << min(number, 20))
                yield self._checked(self.function(problem, rng, size), size)
                continue
            states: list[Any] = []
            deadline = time.monotonic() + WAIT
            while not states or (len(states) < largest and time.monotonic() < deadline):
                states.append(self._copied(self.function(problem, rng)))
            yield self._checked(states, len(states))

    def walk(self, states: Array, steps: int, stream: Stream) -> Array:
        """Where each replica ends, or the first impossible state that it visits."""
        rng, problem = stream.generator(), self._problem
        ends = states.astype(np.int64 if problem.discrete else np.float64)
        rows = np.flatnonzero(problem.log_weight(states) > -np.inf)
        if not len(rows):
            return ends
        visited = np.array([self._path(ends[row], steps, rng) for row in rows])
        # Weighed together, since one call for each short path would cost more than the steps do.
        astray = problem.log_weight(compact(np.concatenate(visited), problem)) == -np.inf
        astray = astray.reshape(len(rows), steps + 1)
        reached = visited[np.arange(len(rows)), np.where(astray.any(axis=1), astray.argmax(axis=1), steps)]
        for end in reached[astray.any(axis=1)]:
            if compact(end, problem).dtype != problem.dtype:
                raise SamplerFailed(f"step returned a state in which {problem.why_impossible(end)}")
        ends[rows] = reached
        return ends

    def _path(self, start: Array, steps: int, rng: np.random.Generator) -> list[Array]:
        path, step, problem = [start], self.function, self._problem
        try:
            for _ in range(steps):
                path.append(self._copied(step(problem, path[-1].copy(), rng)))
        except Exception:  # perhaps only because an earlier step went astray, which is then the finding
            if (problem.log_weight(np.array(path)) > -np.inf).all():
                raise
        return path + path[-1:] * (steps + 1 - len(path))

    def _copied(self, state: Any) -> Array:
        """A copy, since the user may fill the same list again."""
        try:
            copy = np.array(state)
        except ValueError:
            copy = np.array(None)
        if copy.shape != (len(self._problem.variables),) or copy.dtype.kind not in "biuf":
            size = len(self._problem.variables)
            raise SamplerFailed(f"{self.role} must return {size:,} numbers, not {reprlib.repr(state)}")
        return copy

    def _checked(self, states: Any, size: int) -> Array:
        try:
            array = np.array(list(states) if isinstance(states, Iterator) else states)
        except ValueError:
            array = np.array(None)
        wanted = size, len(self._problem.variables)
        if array.shape != wanted or array.dtype.kind not in "biuf":
            found = (
                f"shape {array.shape}" if array.ndim and array.dtype.kind in "biuf" else reprlib.repr(states)
            )
            raise SamplerFailed(f"{self.role} must return numbers of shape {wanted}, not {found}")
        return compact(array, self._problem)


def _role_of(function: Callable[..., Any]) -> str:
    name = getattr(function, "__name__", "")
    parameters = inspect.signature(function).parameters
    names = [key for key, each in parameters.items() if each.default is each.empty or key == "n"]
    if name in _ROLES and (name == "sample") == (len(names) < 3):
        return name
    if len(names) < 3:
        return "sample"
    return "step" if names[1] == "state" or names[2] == "rng" else "sample_batch"
