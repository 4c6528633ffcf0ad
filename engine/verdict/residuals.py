"""How far each event's share of the samples is from its exact chance."""

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.verdict.distance import noise_radius


def residuals(counts: Array, samples: int, chances: Array) -> Array:
    """In units of each event's own sampling noise, which is at least one sample's worth."""
    if not samples:
        return np.zeros(len(chances))
    return (counts / samples - chances) / np.maximum(noise_radius(chances, samples), 1 / samples)
