"""The truth about a Gaussian mixture, from the normal distribution function."""

import math
from collections.abc import Mapping

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.cells import Cells
from tallyscope.engine.core.counts import Count, number
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.models.density.density import Density

_SIDE = 16
_LEAST_MASS = 1e-100  # no cell is impossible, however far out it lies
_FARTHEST_FOR_RINGS = 1e3  # bandwidths from the centre


class GridCells(Cells):
    """Cell row × side + column, with rows going up. The outer cells reach to infinity.

    `edges` holds the lines across x and across y; the first and last of each are only for drawing.
    """

    def __init__(self, problem: Density):
        from scipy.special import ndtr

        # Half the lines are spread evenly and half follow the mass, so that narrow bumps are cut too.
        bumps = problem.points[:, None] + problem.bandwidth * np.linspace(-1.8, 1.8, 64)[:, None]
        even = np.linspace(problem.bounds[0], problem.bounds[1], bumps.size // 2)
        pooled = np.concatenate([bumps.reshape(-1, 2), even])
        self.edges = np.ascontiguousarray(np.quantile(pooled, np.linspace(0, 1, _SIDE + 1), axis=0).T)
        lines = self.edges.copy()
        lines[:, 0], lines[:, -1] = -np.inf, np.inf
        standard = (lines[:, :, None] - problem.points.T[:, None]) / problem.bandwidth
        lows, highs = standard[:, :-1], standard[:, 1:]
        across, up = np.where(lows > 0, ndtr(-lows) - ndtr(-highs), ndtr(highs) - ndtr(lows))
        self.masses = np.maximum((up @ across.T).ravel() / len(problem.points), _LEAST_MASS)

    def locate(self, states: Array) -> Array:
        cells = np.zeros(len(states), np.uint32)
        _locate(self.edges, by_variable(np.asarray(states, np.float64)), cells)
        return cells

    def describe(self, cell: int) -> str:
        """A square, by its ranges of x and y."""
        ranges = []
        for name, edges, place in zip("xy", self.edges, (cell % _SIDE, cell // _SIDE), strict=True):
            digits = 9 - math.floor(math.log10(np.ptp(edges)))  # or rounding error would show in place of 0
            low, high = (number(round(x, digits), 5) for x in edges[place : place + 2].tolist())
            ranges.append(
                (f"{low} ≤ " if place > 0 else "") + name + (f" < {high}" if place < _SIDE - 1 else "")
            )
        return ", ".join(ranges)


@kernel
def _locate(edges: Array, at: Array, cells: Array) -> None:
    for line in range(1, _SIDE):
        x, y = edges[0, line], edges[1, line]
        for place in range(len(cells)):
            cells[place] += (at[0, place] >= x) + _SIDE * (at[1, place] >= y)


class MixtureReference(Reference):
    """Exact masses and samples of a mixture of Gaussians."""

    method = "the Gaussian integral"
    pin_work = 1e-4
    draw_work = 3e-8
    problem: Density

    def __init__(self, problem: Density):
        self.problem = problem

    @property
    def count(self) -> Count:
        return Count(0.0)

    def marginals(self) -> None:
        return None

    def pin(self, values: Mapping[int, int]) -> "MixtureReference":
        return MixtureReference(self.problem.pin_at(values))

    def draw(self, stream: Stream, size: int) -> Array:
        generator, points = stream.generator(), self.problem.points
        centres = points.T.take(generator.integers(len(points), size=size), axis=1)
        return (centres + self.problem.bandwidth * generator.standard_normal((2, size))).T

    def cells(self, budget: Budget) -> GridCells:
        return GridCells(self.problem)

    def statistic_distribution(self, budget: Budget) -> Array | None:
        """A bump's squared distance from the centre is non-central chi-square."""
        from scipy.special import chndtr

        problem = self.problem
        offsets = problem.radii / problem.bandwidth
        if offsets.max() > _FARTHEST_FOR_RINGS:
            return None
        within = []
        for ring in range(problem.statistic.high):
            budget.check()
            radius = (ring + 1) * problem.ring_width / problem.bandwidth
            near = np.abs(offsets - radius) < 10
            whole = np.count_nonzero(offsets[~near] < radius)
            within.append((whole + chndtr(radius**2, 2, offsets[near] ** 2).sum()) / len(offsets))
        chances = np.diff([0.0, *within, 1.0])
        return np.where(chances > 1e-10, chances, 0.0)


@route("Gaussian integrals", rank=10)
def integrate_mixture(problem: Problem, budget: Budget) -> Reference | None:
    """The route to a density's exact reference."""
    return MixtureReference(problem) if isinstance(problem, Density) else None
