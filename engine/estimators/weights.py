"""The running mean of independent non-negative weights, with its bounds, in constant memory.

The lower bound is guaranteed for any weights, and the bounded interval for weights under a known ceiling.
Both hold whenever the run stops. The remaining interval is a normal approximation.
"""

import math
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of
from tallyscope.engine.core.intervals import BET_COSTS, BETS, drift_bound, mean_radius

LEAST_EFFECTIVE_SIZE = 200


@dataclass(frozen=True)
class Weights:
    """The mean and the summed squared deviations are in units of the largest weight, exp(log_unit)."""

    size: int = 0
    log_unit: float = -math.inf
    mean: float = 0.0
    squares: float = 0.0

    def adding(self, logs: Array) -> "Weights":
        """These weights and some more, which are given as logarithms."""
        size, log_unit = self.size + logs.size, max(self.log_unit, float(logs.max(initial=-np.inf)))
        if log_unit == -math.inf or not logs.size:
            return Weights(size, log_unit, self.mean, self.squares)
        shrink, added = math.exp(self.log_unit - log_unit), np.exp(logs - log_unit)
        gap = float(added.mean()) - self.mean * shrink
        squares = self.squares * shrink**2 + logs.size * (float(added.var()) + gap**2 * self.size / size)
        return Weights(size, log_unit, self.mean * shrink + gap * logs.size / size, squares)

    @property
    def log_mean(self) -> float:
        """The logarithm of the mean weight."""
        return self.log_unit + math.log(self.mean) if self.mean else -math.inf

    @property
    def effective_size(self) -> float:
        """(Σ w)² / Σ w²: how many equal weights these are worth."""
        return self.size / (1 + self.squares / (self.size * self.mean**2)) if self.mean else 0.0

    def log_lower_bound(self, alpha: float) -> float:
        """The chance that this ever exceeds the true mean is at most alpha, whatever the weights' tail."""
        if not self.mean:
            return -math.inf
        spread = self.squares / self.mean**2
        a, b = BET_COSTS * (spread + self.size), BETS * self.size - 2 * BET_COSTS * spread
        c = BET_COSTS * spread + math.log(40 / alpha)
        # Each bet rules out the means below mean / (1 + r), for the smaller root r of ar² − br + c.
        inverse_root = np.where(
            b * b >= 4 * a * c, (b + np.sqrt(np.abs(b * b - 4 * a * c))) / (2 * c), 0
        ).max()
        # The bets risk half of alpha. Markov's inequality, which holds for running means, takes the rest.
        return self.log_mean + math.log(
            max(alpha / 2, inverse_root / (1 + inverse_root) if inverse_root > 0 else 0)
        )

    def log_bounded_interval(self, log_ceiling: float, alpha: float) -> tuple[float, float]:
        """Guaranteed at every moment, if no weight can pass exp(log_ceiling)."""
        unit = math.exp(self.log_unit - log_ceiling)
        mean, radius = self.mean * unit, mean_radius(self.size, self.squares * unit**2, alpha)
        low, high = (log_ceiling + log_of([max(0.0, mean - radius), mean + radius])).tolist()
        return low, high

    def log_interval(self, alpha: float) -> tuple[float, float] | None:
        """Approximate, since a rare heavy weight may not have come yet. None while a few weights dominate."""
        if self.effective_size < LEAST_EFFECTIVE_SIZE:
            return None
        # One imagined weight of 0 keeps a run of equal weights from claiming no error at all.
        spread = math.sqrt((self.squares / self.mean**2 + 1) / (self.size - 1))
        radius = spread * drift_bound(self.size, alpha)
        low = self.log_mean + math.log1p(-radius) if radius < 1 else -math.inf
        return low, self.log_mean + math.log1p(radius)
