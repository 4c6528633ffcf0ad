"""Confidence sequences: intervals that hold at every moment of a run, so the user may stop at any time.

Each keeps the values whose e-value is below 1/α, so it ever misses with chance at most α. It is computed
from totals, at a cost that does not grow with the run.

Source, for bounded means: Waudby-Smith and Ramdas, "Estimating means of bounded random variables by
betting" (arXiv 2010.09686).
"""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.evalue import coin_evalue, deviance, remainder
from tallyscope.engine.core.kernels import kernel

BETS = 0.5 ** np.arange(1, 21)
BET_COSTS = -np.log1p(-BETS) - BETS


@kernel
def chance_interval(hits: float, trials: float, alpha: float) -> tuple[float, float]:
    """The chances of success that the trials have not ruled out."""
    limit = -math.log(alpha)
    centre = min(max(math.log(hits / (trials - hits)), -50.0), 36.0) if trials else 0.0
    low, high = 0.0, 1.0
    for side in range(2):
        if hits == (trials if side else 0.0):
            continue
        inside, outside = centre, 36.0 if side else -50.0
        for _ in range(50):
            middle = 0.5 * (inside + outside)
            chance, rest = 1.0 / (1.0 + math.exp(-middle)), 1.0 / (1.0 + math.exp(middle))
            if coin_evalue(hits, trials, chance, rest, 0.2, 0.6) < limit:
                inside = middle
            else:
                outside = middle
        end = 1.0 / (1.0 + math.exp(-outside))
        low, high = (low, end) if side else (end, high)
    return low, high


@kernel
def rate_interval(total: float, passes: float, levels: float, alpha: float) -> tuple[float, float]:
    """For the mean of a pass, where each pass adds an amount no more spread out than a Poisson variable."""
    limit = -math.log(alpha) - remainder(total, 1.0)
    centre = max(total / passes, 1e-300)
    beyond = (2.0 * total + 4.0 * limit + 10.0 + 2.0 * math.log1p(passes * levels)) / passes
    low, high = 0.0, 0.0
    for side in range(2):
        inside, outside = centre, beyond if side else 0.0
        for _ in range(70):
            middle = 0.5 * (inside + outside)
            if (
                deviance(total + 1.0, (passes + 1.0 / levels) * middle) - deviance(1.0, middle / levels)
                < limit
            ):
                inside = middle
            else:
                outside = middle
        low, high = (low, outside) if side else (outside, high)
    return low, high


def mean_radius(size: int, squares: float, alpha: float) -> float:
    """Half the interval for the mean of values in [0, 1], given their summed squared deviations."""
    a, b, c = BET_COSTS * size, BETS * size, BET_COSTS * squares + math.log(40 / alpha)
    usable = (b > 0) & (b * b >= 4 * a * c)
    a, b, c = a[usable], b[usable], c[usable]
    return float((2 * c / (b + np.sqrt(b * b - 4 * a * c))).min(initial=math.inf))


def histogram_mean(counts: Array, alpha: float) -> tuple[float, float, float]:
    """(mean, low, high) of a value from 0 to len(counts) − 1, given how often each was seen."""
    seen, top = np.flatnonzero(counts), len(counts) - 1
    size = int(counts.sum())
    mean = float(seen @ counts[seen].astype(np.float64)) / size
    radius = top * mean_radius(size, float((seen - mean) ** 2 @ counts[seen]) / top**2, alpha) if top else 0.0
    return mean, max(0.0, mean - radius), min(top, mean + radius)


def drift_bound(size: int, alpha: float) -> float:
    """How far the mean of `size` values of unit variance ever strays, except with chance alpha."""
    return math.sqrt((size + 100) * math.log((size + 100) / (100 * alpha**2))) / size
