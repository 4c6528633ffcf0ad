"""Calling the user's `sample`, `sample_batch` or `step`, in whichever process holds it."""

import reprlib
import time
from collections.abc import Iterator, Mapping, Sized
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.formats.samples.arrays import ArrayReader, Batch, WrongShape
from tallyscope.engine.formats.samples.values import are_weights, compact
from tallyscope.engine.samplers.external.guest import Unusable, find_function, plain
from tallyscope.engine.samplers.external.source import WAIT, SamplerFailed

_FIRST_BATCH, _LARGEST_BATCH, _VALUES_A_BATCH = 64, 1 << 16, 1 << 23


class Functions:
    """`holder` is one of the three functions, or a module or object that has one."""

    def __init__(self, holder: Any, problem: Problem, options: Mapping[str, Any]):
        self._problem, self._reader = problem, ArrayReader(problem)
        try:
            self.role, self.function = find_function(holder, options)
        except Unusable as error:
            raise SamplerFailed(str(error)) from None

    def pieces(self, stream: Stream) -> Iterator[Batch]:
        """Batches without end."""
        rng, problem = stream.generator(), self._problem
        largest = max(1, min(_LARGEST_BATCH, _VALUES_A_BATCH // max(1, len(problem.variables))))
        for number in count():
            if self.role == "sample_batch":
                size = min(largest, _FIRST_BATCH << min(number, 20))
                yield self._checked(plain(self.function(problem, rng, size)), size)
                continue
            states: list[Any] = []
            deadline = time.monotonic() + WAIT
            while not states or (len(states) < largest and time.monotonic() < deadline):
                states.append(plain(self.function(problem, rng)))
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
        with suppress(ValueError):
            copy = np.array(state)
            if copy.shape == (len(self._problem.variables),) and copy.dtype.kind in "biuf":
                return copy
        return self._checked([plain(state)], 1).states[0]

    def _checked(self, states: Any, size: int) -> Batch:
        try:
            batch = self._reader.read(states)
        except WrongShape as error:
            raise self._misshapen(states, size, error.cause) from None
        except InputError as error:
            raise SamplerFailed(f"in what {self.role} returned, {error.cause}") from None
        copies = batch.copies
        if (found := len(batch.states) if copies is None or are_weights(copies) else copies.sum()) != size:
            raise self._misshapen(states, size, f"shape {(int(found), batch.states.shape[1])}")
        return batch

    def _misshapen(self, states: Any, size: int, found: str) -> SamplerFailed:
        variables = len(self._problem.variables)
        if self.role == "sample_batch":
            return SamplerFailed(
                f"sample_batch must return numbers of shape {(size, variables)}, not {found}"
            )
        wrong = next(
            (each for each in states if not isinstance(each, Sized) or len(each) != variables), states[0]
        )
        return SamplerFailed(f"{self.role} must return {variables:,} numbers, not {reprlib.repr(wrong)}")
