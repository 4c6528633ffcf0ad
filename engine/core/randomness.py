"""Numbered random streams, and the generator that kernels draw from.

A kernel holds its generator (SFC64) as a tuple, so that it stays in registers. Every draw returns
the next generator first: `rng, u = uniform(rng)`.
"""

import secrets
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import inline, instruction, kernel

Rng = tuple[Any, Any, Any, Any]


@dataclass(frozen=True)
class Stream:
    """An independent source of randomness, named by a seed and a path of numbers."""

    seed: int
    path: tuple[int, ...] = ()

    def child(self, *numbers: int) -> "Stream":
        """An independent stream, which is the same whenever the numbers are."""
        return Stream(self.seed, self.path + numbers)

    def key(self) -> Array:
        """What a kernel passes to `start`."""
        name = " ".join(map(str, (self.seed, *self.path)))
        return np.frombuffer(bytearray(blake2b(name.encode(), digest_size=32).digest()), np.uint64)

    def generator(self) -> np.random.Generator:
        """A numpy generator at the start of this stream."""
        return np.random.Generator(np.random.SFC64(self.key()))


def fresh_seed() -> int:
    """An unpredictable seed that is short enough to type."""
    return secrets.randbelow(10**6)


@inline
def start(key: Array) -> Rng:
    """A kernel's generator, from a stream's key."""
    return key[0], key[1], key[2], key[3]


@inline
def word(rng: Rng) -> tuple[Rng, Any]:
    """64 random bits."""
    a, b, c, counter = rng
    bits = a + b + counter
    turned = (c << np.uint64(24)) | (c >> np.uint64(40))
    return (b ^ (b >> np.uint64(11)), c + (c << np.uint64(3)), turned + bits, counter + np.uint64(1)), bits


@inline
def uniform(rng: Rng) -> tuple[Rng, float]:
    """A number in [0, 1), with 53 random bits."""
    rng, bits = word(rng)
    return rng, float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inline
def below(rng: Rng, bound: int) -> tuple[Rng, int]:
    """A whole number in [0, bound), for a bound below 2^32. Each has its chance to within 2^-64."""
    rng, bits = word(rng)
    half, size = np.uint64(32), np.uint64(bound)
    low = ((bits & np.uint64(0xFFFFFFFF)) * size) >> half
    return rng, np.int64(((bits >> half) * size + low) >> half)  # type: ignore[return-value]


@inline
def biased_word(rng: Rng, chance: float) -> tuple[Rng, Any]:
    """64 bits, each 1 with exactly this chance: 64 uniform numbers compared with it, digit by digit."""
    undecided, ones = ~np.uint64(0), np.uint64(0)
    if chance >= 1.0:
        return rng, undecided
    while undecided and chance > 0.0:
        rng, digits = word(rng)
        chance *= 2.0
        if chance >= 1.0:
            chance -= 1.0
            ones |= undecided & digits
            undecided &= ~digits
        else:
            undecided &= digits
    return rng, ones


@instruction
def either(_: Any, condition: Any, when_true: Any, when_false: Any) -> Any:
    """One of two values of one type, by a random condition. The compiler would branch, and guess wrong."""
    import numba

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        chosen = builder.select(*given)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    kind = numba.types.unliteral(when_true)
    return kind(condition, kind, kind), build


@inline
def pick(cumulative: Array, target: float) -> int:
    """The first index whose cumulative weight is above the target, found without branching."""
    first, size = 0, len(cumulative)
    while size > 1:
        half = size >> 1
        first = either(cumulative[np.uint64(first + half - 1)] <= target, first + half, first)
        size -= half
    return first


@kernel
def fill_bits(key: Array, chances: Array, bits: Array) -> None:
    """Fill row v of `bits` with independent bits that are 1 with chance chances[v]."""
    rng = start(key)
    for variable in range(bits.shape[0]):
        chance = chances[variable]
        if chance == 0.5:
            for index in range(bits.shape[1]):
                rng, bits[variable, index] = word(rng)
        else:
            for index in range(bits.shape[1]):
                rng, bits[variable, index] = biased_word(rng, chance)
