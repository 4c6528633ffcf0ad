"""The arithmetic of a Gaussian mixture in the plane."""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.proposal import Proposal
from tallyscope.engine.core.randomness import Stream

_STRIPS = 128


class GaussianProposal(Proposal):
    """One normal density that is wider than the whole mixture."""

    phrase = "from ν, one wide Gaussian"

    def __init__(self, points: Array, bandwidth: float, bias: float):
        middle = points.mean(axis=0)
        self._widths = np.sqrt(1.25 * bandwidth**2 + np.abs(points - middle).max(axis=0) ** 2 / 2)
        self._centre = middle + self._widths * math.log(bias / (1 - bias)) / 4
        self.trial_work = 5e-8 + 2e-9 * len(points)
        across, up = map(_ratio_bounds, self._standardised(points).T, bandwidth / self._widths)
        self.log_bound = math.log((across @ up.T).max() / len(points))

    def _standardised(self, states: Array) -> Array:
        return (states - self._centre) / self._widths

    def draw(self, stream: Stream, size: int) -> Array:
        return stream.generator().standard_normal((2, size)).T * self._widths + self._centre

    def log_density(self, states: Array) -> Array:
        return -(self._standardised(states) ** 2).sum(axis=1) / 2 - np.log(2 * np.pi * self._widths.prod())


def _ratio_bounds(means: Array, width: float) -> Array:
    """Strips × means: the most that N(mean, width²) / N(0, 1) reaches in each strip of the whole line."""
    peaks = means / (1 - width**2)
    edges = np.linspace(peaks.min(), peaks.max(), _STRIPS + 1)
    # Each ratio falls away on both sides of its peak, so nothing beyond the outer edges is higher.
    nearest = np.clip(peaks, edges[:-1, None], edges[1:, None])
    return np.exp((nearest**2 - ((nearest - means) / width) ** 2) / 2) / width


@inline
def _decay(amount: float) -> float:
    """exp(−amount), to 10⁻¹³ of the larger terms, in arithmetic that vectorises. Past 40 it stays level."""
    small = (amount if amount < 40.0 else 40.0) * (-1 / 64)
    value = 1 + small * (1 + small * (1 / 2 + small * (1 / 6)))
    square = small * small
    rest = 1 / 24 + small * (1 / 120) + square * (1 / 720 + small * (1 / 5040) + square * (1 / 40320))
    value += square * square * rest
    for _ in range(6):
        value *= value
    return value


@kernel
def evaluate(points: Array, width: float, at: Array, found: Array) -> None:
    """For each column (x, y) of `at`: the score in found[:2], and log Σ exp(−distance² / 2 width²) below."""
    xs, ys, pull_x, pull_y, least, total = at[0], at[1], found[0], found[1], found[2], found[3]
    rate = 0.5 / (width * width)
    for place in range(len(xs)):
        pull_x[place], pull_y[place], least[place], total[place] = 0.0, 0.0, math.inf, 0.0
    for point in range(len(points)):
        x, y = points[point, 0], points[point, 1]
        for place in range(len(xs)):
            square = (x - xs[place]) ** 2 + (y - ys[place]) ** 2
            least[place] = square if square < least[place] else least[place]
    for point in range(len(points)):
        x, y = points[point, 0], points[point, 1]
        for place in range(len(xs)):
            across, up = x - xs[place], y - ys[place]
            share = _decay((across * across + up * up - least[place]) * rate)
            pull_x[place] += share * across
            pull_y[place] += share * up
            total[place] += share
    for place in range(len(xs)):
        pull_x[place] *= 2.0 * rate / total[place]
        pull_y[place] *= 2.0 * rate / total[place]
        least[place] = math.log(total[place]) - least[place] * rate
