"""Finding how a stream of samples numbers its values, and putting them in the problem's numbering."""

import time
from collections.abc import Iterable, Iterator

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.formats.samples.values import OWN_NUMBERING, compact, numberings

_MOST_HELD = 200
QUIET_SECONDS = 2.0  # after which a followed file is taken to be finished


class Renumbering:
    """The first samples choose the numbering. They are held while two fit them and disagree."""

    def __init__(self, problem: Problem):
        self._problem = problem
        self._fitting = list(numberings(problem))
        self.chosen = OWN_NUMBERING

    def pieces(self, given: Iterable[Array | None], follow: bool) -> Iterator[Array | None]:
        """None, given or returned, means that there are no more for now."""
        held: list[Array] = []
        grew = time.monotonic()
        for piece in given:
            if len(self._fitting) > 1 and piece is not None and len(piece):
                held.append(piece)
                grew = time.monotonic()
                states = np.concatenate(held)
                if self._narrow(states) or len(states) >= _MOST_HELD:
                    yield self._release(held)
            elif held and follow and time.monotonic() - grew > QUIET_SECONDS:
                yield self._release(held)
            else:
                yield piece if piece is None or not len(piece) else self._decoded(piece)
        if held:
            yield self._release(held)

    def _narrow(self, states: Array) -> bool:
        """Keep the numberings that fit. Returns whether they all read these states alike."""
        fitting = [each for each in self._fitting if self._problem.in_range(each.decode(states)).all()]
        self._fitting = fitting or [OWN_NUMBERING]
        first, *others = (each.decode(states) for each in self._fitting)
        return all(np.array_equal(first, other) for other in others)

    def _release(self, held: list[Array]) -> Array:
        states, self.chosen = np.concatenate(held), self._fitting[0]
        held.clear()
        first = self.chosen.decode(states)
        self._fitting = [each for each in self._fitting if np.array_equal(each.decode(states), first)]
        return self._decoded(states)

    def _decoded(self, states: Array) -> Array:
        if self.chosen is OWN_NUMBERING:
            return states
        decoded = self.chosen.decode(states)
        for stray in states[~self._problem.in_range(decoded)][:1]:
            values = " ".join(f"{value:g}" for value in stray[:16].tolist())
            raise InputError(f"its values were read as {self.chosen.title}, but a later sample is {values}")
        return compact(decoded, self._problem)
