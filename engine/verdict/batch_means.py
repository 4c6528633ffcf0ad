"""One Markov chain's averages against their exact values. This is approximate, and good for one look."""

from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array

_BINS = 1 << 14
_BATCHES, _SHORT_BATCHES = 32, 256
_T_LIMIT = 3.022  # the 0.9975 quantile of t with 31 degrees of freedom
_MOST_CORRELATION = 0.2


class Average(NamedTuple):
    mean: float
    exact: float
    effective_samples: float
    mixed: bool
    off: bool


class Series:
    """A long series of one statistic, as sums over bins that widen as it grows."""

    def __init__(self, exact_mean: float, exact_variance: float, mean_variance: float):
        """`mean_variance` is the squared error of the exact mean, where that came from samples."""
        self._mean, self._variance, self._mean_variance = exact_mean, exact_variance, mean_variance
        self._sums = np.zeros((2, _BINS))
        self._length, self._width = 0, 1

    def add(self, values: Array) -> None:
        while self._length + len(values) > _BINS * self._width:
            halved = self._sums.reshape(2, -1, 2).sum(axis=2)
            self._sums, self._width = np.hstack([halved, np.zeros_like(halved)]), 2 * self._width
        bins, gaps = (self._length + np.arange(len(values))) // self._width, values - self._mean
        self._sums += [np.bincount(bins, gaps, _BINS), np.bincount(bins, gaps * gaps, _BINS)]
        self._length += len(values)

    def average(self) -> Average:
        """Over all but about the first ninth."""
        full = self._length // self._width
        each = full * 8 // 9 // _SHORT_BATCHES
        if not each:
            return Average(np.nan, self._mean, 0.0, mixed=False, off=False)
        gaps, squares = self._sums[:, full - each * _SHORT_BATCHES : full] / self._width
        gap = float(gaps.mean())
        short = gaps.reshape(_SHORT_BATCHES, -1).mean(axis=1) - gap
        error = float(gaps.reshape(_BATCHES, -1).mean(axis=1).var(ddof=1)) / _BATCHES
        mixed = short[1:] @ short[:-1] < _MOST_CORRELATION * (short @ short)
        mixed &= squares.mean() - gap**2 > self._variance / 2
        off = gap**2 > _T_LIMIT**2 * (error + self._mean_variance)
        effective = min(self._length, self._variance / error) if error else 0.0
        return Average(self._mean + gap, self._mean, effective, bool(mixed), bool(off))
