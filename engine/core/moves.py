"""The moves inside a trial, read from its kernel's trace, so that a picture can play them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from tallyscope.engine.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Move:
    """Where a trial stands after one move. A subclass adds what its own picture draws."""

    gradual: ClassVar[bool] = False  # it can be drawn part of the way through

    state: Array  # UNKNOWN where it is still undecided
    sentences: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Proposed(Move):
    """A state is put forward, and then accepted or refused."""

    gradual = True

    start: Array  # the state before
    candidate: Array | None  # None while only the variables have been picked
    accepted: bool | None = None  # None until it is decided
    variables: tuple[int, ...] = ()  # those at stake, if not all are
    path: Array | None = None  # for a point, the places by which it came


@dataclass(frozen=True, eq=False)
class Moves:
    """A trial's moves, each built when it is asked for. The last one's state is the trial's."""

    least_seconds: Array  # that each must stay on show, to be seen and not to flash
    move_at: Callable[[int], Move]

    @classmethod
    def of(cls, *moves: Move, least_seconds: float = 0.2) -> Self:
        """From a few moves that are already built."""
        return cls(np.full(len(moves), least_seconds), moves.__getitem__)

    def __len__(self) -> int:
        return len(self.least_seconds)

    def __getitem__(self, index: int) -> Move:
        return self.move_at(range(len(self))[index])
