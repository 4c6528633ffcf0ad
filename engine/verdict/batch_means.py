"""One Markov chain's average against its true value. This is approximate, and good for one look.

It is a t test on the means of 32 consecutive batches, which assumes that those are nearly independent and
normal. It reads the series once.
"""

from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array

SHORT_BATCHES = 256
_BATCHES = 32


class Moments(NamedTuple):
    """A statistic's mean and variance under the target, and the squared error of that mean."""

    mean: float
    variance: float
    error: float = 0.0

    @classmethod
    def of_samples(cls, values: Array) -> "Moments":
        """From independent trusted samples."""
        return cls(float(values.mean()), float(values.var()), float(values.var() / len(values)))

    @classmethod
    def of_law(cls, values: Array, chances: Array) -> "Moments":
        """From the exact chance of each value."""
        mean = float(values @ chances)
        return cls(mean, float((values - mean) ** 2 @ chances))

    @property
    def varies(self) -> bool:
        """Whether there is anything to test."""
        return self.variance > 1e-12 * (1 + self.mean**2)


class Average:
    """A statistic along a chain, of which there are at least SHORT_BATCHES values."""

    def __init__(self, values: Array, target: Moments):
        values = values[len(values) % SHORT_BATCHES :]
        self.mean, self.changes = float(values.mean()), int(np.count_nonzero(np.diff(values)))
        short = values.reshape(SHORT_BATCHES, -1).mean(axis=1) - self.mean
        self.correlation = float(short[1:] @ short[:-1] / (short @ short)) if short.any() else 0.0
        self.spread = float(values.var()) / target.variance  # as a share of the target's variance
        # A rare event that happens to come too seldom also seems to vary too little.
        error = float(short.reshape(_BATCHES, -1).mean(axis=1).var(ddof=1)) / _BATCHES
        error = max(error / min(1.0, self.spread or 1.0), target.variance / len(values) / 2)
        self.effective_samples = min(len(values), target.variance / error)
        self.sigmas = abs(self.mean - target.mean) / (error + target.error) ** 0.5

    def is_off(self, alpha: float) -> bool:
        """By a two-sided t test on the batches' means."""
        from scipy.special import stdtrit

        return bool(self.sigmas > -stdtrit(_BATCHES - 1, alpha / 2))
