"""Markov chains, whose samples are the ends of independent replicas."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar, Self

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Block, Kind, Sampler, Trial, block_size_for

STEPS = Parameter("steps", int, None, "Updates that each copy of the chain makes from the start.", 0, 1e12)


class Chain(Sampler):
    """A subclass's `prepare` sets `step_work` and then calls this one's."""

    kind = Kind.CHAIN
    parameters: tuple[Parameter, ...] = (STEPS,)  # type: ignore[misc]
    step_work: float  # nominal seconds for one update
    updates_all: ClassVar[bool] = False  # one update can change every variable
    fewest_replicas = 1  # in a block

    def prepare(self) -> None:
        self.start = self.some_state()
        self.set_steps(100 * self.sweep if self.options["steps"] is None else self.options["steps"])

    def set_steps(self, steps: int) -> None:
        """Give each replica so many updates. Blocks that were drawn before no longer repeat."""
        self.steps = self.options["steps"] = steps
        self.block_size = block_size_for(self.step_work * (steps + self.sweep), self.fewest_replicas)

    @property
    def sweep(self) -> int:
        """The updates that give each variable about one chance to change."""
        return max(1, len(self.problem.variables))

    @abstractmethod
    def update(self, states: Array, steps: int, stream: Stream) -> None:
        """Move each row on by so many updates, in place and independently."""

    @abstractmethod
    def explain_move(self, state: Array, stream: Stream) -> Trial:
        """Make one update of a copy of the state, and tell it."""

    def coupled(self) -> Self:
        """The same chain, using its random numbers so that two states given one stream tend to meet."""
        return self

    def walk(self, states: Array, steps: int, stream: Stream) -> Array:
        """Where each state is after so many updates."""
        states = np.array(states, self.problem.dtype, order="C")
        spans = self.budget.spans(steps, self.step_work * len(states)) if states.size else ()
        for piece, (first, last) in enumerate(spans):
            self.update(states, last - first, stream.child(piece))
        return states

    def draw(self, stream: Stream) -> Block:
        return Block(
            self.walk(np.broadcast_to(self.start, (self.block_size, len(self.start))), self.steps, stream)
        )

    def explain(self, stream: Stream, index: int) -> Trial:
        state = self.draw(stream).samples[index].copy()
        return Trial(
            state,
            (f"A copy of the chain ended at {self.problem.state_text(state)} after {self.steps:,} updates.",),
        )


class LocalChain(Chain):
    """A chain with few moves from each state, so that its exact transition matrix can be built."""

    most_changed: ClassVar[int] = 2  # variables, by one update

    @abstractmethod
    def moves_from(self, states: Array) -> Iterator[tuple[Array, Array]]:
        """Pairs (after, chances): one update takes states[i] to after[i] with chances[i].

        Chances of the same move add up, and whatever is left of 1 stays put.
        """
