"""An interval for the mean size μ of a random cell, given only that its variance is at most μ.

Each end bets against the values of μ beyond it, with a fortune whose mean never grows if μ is the
true one. By Ville's inequality the interval then holds at every moment, so a run may stop at any.
"""

import math
from collections.abc import Callable

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum

_STAKES = 0.9 * 0.4 ** np.arange(12)
_SHARES = 1 / np.arange(2, 14) ** 1.5  # of the fortune: bold stakes serve a wide ε, where each cell counts
_LOG_SHARES = np.log(_SHARES / _SHARES.sum())


def mean_size_interval(cells_by_size: Array, alpha: float) -> tuple[float, float]:
    """Each end misses with chance at most alpha / 2. There must be at least one cell."""
    sizes = np.flatnonzero(cells_by_size)
    times = cells_by_size[sizes]
    cells, total, limit = times.sum(), sizes @ times, math.log(2 / alpha)

    def against_small(mean: float) -> Array:
        return np.log1p(_STAKES[:, None] * (sizes / mean - 1)) @ times

    def against_large(mean: float) -> Array:
        # exp(−stake × size) has its largest mean when every size is 0 or mean + 1 (Bennett).
        return -_STAKES * total - cells * (np.log1p(mean * np.exp(-_STAKES * (mean + 1))) - math.log1p(mean))

    def end(fortunes: Callable[[float], Array], inside: float, outside: float) -> float:
        if log_sum(_LOG_SHARES + fortunes(math.exp(outside))) < limit:
            return math.inf if outside > inside else 0.0
        for _ in range(30):
            middle = (inside + outside) / 2
            is_ruled_out = log_sum(_LOG_SHARES + fortunes(math.exp(middle))) >= limit
            inside, outside = (inside, middle) if is_ruled_out else (middle, outside)
        return math.exp(outside)

    centre = math.log(max(total, 1e-9) / cells)
    return end(against_small, centre, centre - 60), end(against_large, centre, centre + 60)
