"""Random numbers that can be read again, in any order."""

from typing import Any

import numpy as np

from tallyscope.engine.core.kernels import inline


@inline
def word_at(seed: Any, place: int) -> Any:
    """The word at this place of the SplitMix64 sequence."""
    bits = np.uint64(seed) + np.uint64(place) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def uniform_at(seed: Any, place: int) -> float:
    """The number in [0, 1) at one place in a seed's sequence."""
    return float(np.int64(word_at(seed, place) >> np.uint64(11))) * 2.0**-53
