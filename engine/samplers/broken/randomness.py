"""Sound algorithms, spoilt by how they use their random numbers."""

import numpy as np

from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Block
from tallyscope.engine.samplers.broken.mistake import BrokenSampler, every_state

_BATCH = 1000
_SEEDS, _VALUES_KEPT = 1 << 15, 1 << 24


@SAMPLERS.add
class Modulo(BrokenSampler):
    """An index into the list of states, taken as a remainder."""

    name = "broken-modulo"
    title = "Modulo bias"
    summary = (
        "Takes a few random bits modulo the number of states, so the first states get one extra turn each."
    )
    how = "Took one random bit more than the number of states has, modulo that number."
    rank = 110

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return "it needs every state to weigh the same" if problem.weighted else None

    def prepare(self) -> None:
        super().prepare()
        self._states = every_state(self.name, self.reference, self.budget)

    def draw(self, stream: Stream) -> Block:
        numbers = stream.generator().integers(2 << len(self._states).bit_length(), size=self.block_size)
        return Block(self._states[numbers % len(self._states)])


@SAMPLERS.add
class ReusedSeed(BrokenSampler):
    """Exact samples, from the same stream in every batch."""

    name = "broken-reused-seed"
    title = "A reused seed"
    summary = (
        "Seeds its generator afresh for each batch, with the same seed, so each batch repeats the first."
    )
    how = "Took the next sample of a batch that is the same as every other."
    rank = 111

    def prepare(self) -> None:
        super().prepare()
        self.block_size = min(self.block_size, _BATCH)

    def draw(self, stream: Stream) -> Block:
        return super().draw(Stream(stream.seed))


@SAMPLERS.add
class ShortSeed(BrokenSampler):
    """Exact samples, each from one of too few seeds."""

    name = "broken-short-seed"
    title = "A short seed"
    summary = "Draws each sample from a seed of 15 bits or fewer, so most of a large space can never come up."
    how = "Drew a short seed, and made the whole sample from it."
    rank = 112

    def prepare(self) -> None:
        super().prepare()
        seeds = min(_SEEDS, _VALUES_KEPT // max(1, len(self.problem.variables)), 256 * self.block_size)
        self._outputs = np.ascontiguousarray(self.reference.draw(Stream(0), seeds))

    def draw(self, stream: Stream) -> Block:
        return Block(self._outputs[stream.generator().integers(len(self._outputs), size=self.block_size)])
