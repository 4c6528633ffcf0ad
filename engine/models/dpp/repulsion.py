"""A DPP's sample beside as many points that ignore each other."""

import zlib
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.models.dpp.dpp import Dpp, spacing


@dataclass(frozen=True, eq=False)
class Scatter:
    """A set of points, and the pairs of them that lie close."""

    items: Array
    close_pairs: Array  # rows of two items that are much nearer than an even spread would put them

    @classmethod
    def of(cls, problem: Dpp, items: Array) -> "Scatter":
        """Finds the pairs that are much nearer than even spacing would put them."""
        assert problem.positions is not None
        x, y = problem.positions[items].T
        close = np.hypot(x - x[:, None], y - y[:, None]) < 0.7 * spacing(problem.positions, len(items))
        return cls(items, items[np.argwhere(np.triu(close, 1))])


def beside_independent(problem: Dpp, marginals: Array, state: Array) -> tuple[Scatter, Scatter]:
    """The state's points, and as many drawn with odds of their marginals. The state fixes the draw."""
    items = np.flatnonzero(state == 1)
    chances = Stream(zlib.crc32(items.tobytes())).generator().random(len(state))
    with np.errstate(divide="ignore", invalid="ignore"):
        # Pareto sampling: the least ratios of odds have very nearly the given marginals.
        ratios = chances / (1 - chances) * marginals[:, 0] / marginals[:, 1]
    return Scatter.of(problem, items), Scatter.of(problem, np.argsort(ratios)[: len(items)])
