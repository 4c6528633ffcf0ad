"""A Gaussian mixture on points in the plane: a score-based model whose truth is known."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import number, plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import MODELS, Problem, Statistic
from tallyscope.engine.core.proposal import Proposal
from tallyscope.engine.instances.points import Points
from tallyscope.engine.models.density.mixture import GaussianProposal, evaluate

MOST_POINTS = 10_000
_LARGEST_COORDINATE = 1e100
_FINEST_BANDWIDTH = 1e-9  # of the largest coordinate; below it, rounding would show in the samples
_RINGS = 24


@MODELS.add
class Density(Problem):
    """μ is the average of one normal density on each point, so its integral is 1."""

    name = "density"
    title = "Density"
    summary = "A Gaussian bump on each point, so that the score ∇log μ and each square's mass are known."
    rank = 10
    instance_type = Points
    instance: Points
    noun = "point"
    discrete = False
    cheap_weights = False
    parameters = (
        Parameter(
            "bandwidth",
            float,
            None,
            "The standard deviation of each bump. By default it follows from the points' spread.",
            1e-100,
            1e100,
            (0.05, 1.5),
        ),
    )

    def __init__(self, instance: Points, **settings: Any):
        super().__init__(instance, **settings)
        self.points = np.ascontiguousarray(instance.positions, np.float64)
        if not 1 <= len(self.points) <= MOST_POINTS:
            raise InputError(f"a density needs from 1 to {MOST_POINTS:,} points, not {len(self.points):,}")
        largest = float(np.abs(self.points).max())
        if not largest <= _LARGEST_COORDINATE:
            raise InputError(f"coordinates must be at most {_LARGEST_COORDINATE:g} in size, not {largest:g}")
        self.centre = self.points.mean(axis=0)
        self.spread = math.sqrt(self.points.var(axis=0).mean())
        self.bandwidth: float = self.settings["bandwidth"] or self._scott_bandwidth()
        if self.bandwidth < _FINEST_BANDWIDTH * largest:
            raise InputError(
                f"a bandwidth of {self.bandwidth:g} is lost in rounding beside a coordinate of {largest:g}"
            )
        if self.settings["bandwidth"] is None:
            self.notes = (f"The bandwidth is {self.bandwidth:g}, from the spread of the points.",)
        self.variables, self.sizes = ("x", "y"), np.zeros(2, np.int64)
        self.radii = np.hypot(*(self.points - self.centre).T)
        self.ring_width = (float(self.radii.max()) + 3.5 * self.bandwidth) / _RINGS
        self.statistic = Statistic("distance band", 0, _RINGS - 1)

    def _scott_bandwidth(self) -> float:
        if self.spread < 1e-90 or not np.ptp(self.points, axis=0).any():
            return 1.0
        return float(f"{self.spread * len(self.points) ** (-1 / 6):.2g}")

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64)

    @property
    def weight_work(self) -> float:
        """Nominal seconds for one weight with its score."""
        return 2e-8 + 2e-9 * len(self.points)

    @cached_property
    def bounds(self) -> Array:
        """The lowest and the highest corner of a box that holds nearly all the mass."""
        margin = 3 * self.bandwidth
        return np.array([self.points.min(axis=0) - margin, self.points.max(axis=0) + margin])

    def describe(self) -> str:
        return f"{plural(len(self.points), 'point')} · bandwidth {self.bandwidth:g}"

    def score(self, states: Any) -> Array:
        """∇log μ at each state."""
        return self._evaluate(np.atleast_2d(states))[:2].T

    def weigh(self, states: Array) -> Array:
        return self._evaluate(states)[2] - math.log(2 * math.pi * self.bandwidth**2 * len(self.points))

    def _evaluate(self, states: Array) -> Array:
        found = np.empty((4, len(states)))
        evaluate(self.points, self.bandwidth, by_variable(states.astype(np.float64)), found)
        return found

    def in_range(self, states: Array) -> Array:
        return np.asarray(np.isfinite(states).all(axis=1))

    def is_possible(self, states: Array) -> Array:
        return np.ones(len(states), bool)

    def statistic_of(self, states: Array) -> Array:
        across, up = states[:, 0] - self.centre[0], states[:, 1] - self.centre[1]
        with np.errstate(over="ignore"):
            rings = np.sqrt(across * across + up * up) / self.ring_width
        return np.minimum(rings, _RINGS - 1).astype(np.int64)

    def why_impossible(self, state: Any) -> str | None:
        return None if np.isfinite(state).all() else self.broken_constraint(np.asarray(state))

    def broken_constraint(self, state: Array) -> str:
        variable = int(np.isfinite(state).argmin())
        return f"{self.variables[variable]} cannot be {state[variable]}"

    def parse_value(self, variable: int, given: Any) -> int:
        raise InputError("x and y are real numbers, so a density cannot be pinned to a value")

    def find_state(self, budget: Budget) -> Array:
        return self.points[self.radii.argmin()].copy()

    def proposal(self, bias: float) -> Proposal:
        return GaussianProposal(self.points, self.bandwidth, bias)

    @property
    def count_noun(self) -> str:
        return "integral"

    def state_text(self, state: Array) -> str:
        return f"({', '.join(map(number, state.tolist()))})"

    def far_states(self) -> Array:
        return self.points[[*self.points.argmin(axis=0), *self.points.argmax(axis=0)]]
