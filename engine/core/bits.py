"""Boolean states packed 64 trials to a word: bit t of row v is variable v in trial t."""

from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import inline, kernel


def pack(values: Array) -> Array:
    """Rows of 0s and 1s as rows of words, padded with zeros."""
    packed = np.packbits(values, axis=-1, bitorder="little")
    if spare := -packed.shape[-1] % 8:
        packed = np.concatenate([packed, np.zeros((*packed.shape[:-1], spare), np.uint8)], axis=-1)
    return np.ascontiguousarray(packed).view(np.uint64)


def unpack(bits: Array, size: int) -> Array:
    """The first `size` trials of each row, as one byte each."""
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=size, bitorder="little").view(np.int8)


def column(bits: Array, trial: int) -> Array:
    """The state of one trial."""
    return ((bits[:, trial >> 6] >> np.uint64(trial & 63)) & np.uint64(1)).astype(np.int8)


def kept_states(bits: Array, keep: Array) -> Array:
    """The trials whose bit is set in `keep`, in order, as samples × variables."""
    counts = np.bitwise_count(keep).astype(np.int64)
    ends = np.cumsum(counts)
    live = np.flatnonzero(counts)
    total = int(ends[-1])
    squeezed = np.zeros((len(bits), total // 64 + 2), np.uint64)
    _squeeze(bits, live, keep[live], (ends - counts)[live], np.empty((7, len(live)), np.uint64), squeezed)
    return unpack(squeezed, total).T


@inline
def ones_in(bits: Any) -> Any:
    """How many bits of a word are set. The compiler makes it one instruction."""
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + ((bits >> np.uint64(2)) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))


@kernel
def _squeeze(bits: Array, live: Array, keep: Array, places: Array, moves: Array, out: Array) -> None:
    # A kept bit moves down by the number of gaps below it: one binary digit of that a round.
    for index in range(len(live)):
        mask = keep[index]
        gaps = ~mask << np.uint64(1)
        for digit in range(6):
            odd = gaps
            for shift in range(6):
                odd ^= odd << np.uint64(1 << shift)
            moving = odd & mask
            moves[digit, index] = moving
            mask = (mask ^ moving) | (moving >> np.uint64(1 << digit))
            gaps &= ~odd
    for row in range(bits.shape[0]):
        for index in range(len(live)):
            moves[6, index] = bits[row, np.uint64(live[index])] & keep[index]
        for index in range(len(live)):
            value = moves[6, index]
            for digit in range(6):
                moving = value & moves[digit, index]
                value = (value ^ moving) | (moving >> np.uint64(1 << digit))
            moves[6, index] = value
        for index in range(len(live)):
            value, at, offset = moves[6, index], np.uint64(places[index] >> 6), np.uint64(places[index] & 63)
            out[row, at] |= value << offset
            out[row, at + np.uint64(1)] = (value >> np.uint64(1)) >> (np.uint64(63) - offset)
