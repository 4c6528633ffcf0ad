"""Cuts of a reversible chain's states, and the eigenvectors that find them.

A set S of at most half the mass has conductance Φ(S) = P(the next step leaves S | it is in S), and
the gap 1 − λ₂ is at most 2Φ(S). Cheeger's inequality says that some prefix of the states, in the order
of the second eigenvector, has Φ(S)²/2 ≤ gap. So both bounds hold for the best cut found here.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget

_MOST_DENSE = 600
_WORK_FOR_EIGENVECTOR = 20.0


@dataclass(frozen=True, eq=False)
class Flows:
    """Each pair of neighbouring states once, with the probability that crosses each way in a step."""

    chances: Array
    ends: Array
    amounts: Array

    @classmethod
    def of(cls, matrix: Any, chances: Array) -> "Flows":
        """From a sparse transition matrix and its stationary distribution."""
        from scipy.sparse import triu

        upper = triu(matrix, 1, "coo")
        return cls(chances, np.column_stack([upper.row, upper.col]), chances[upper.row] * upper.data)

    def conductance(self, inside: Array) -> float:
        """The flow out of a set, over the mass of the lighter side."""
        crossing = self.amounts[inside[self.ends[:, 0]] != inside[self.ends[:, 1]]].sum()
        return float(crossing / min(self.chances[inside].sum(), self.chances[~inside].sum()))

    def profile(self, levels: Array, size: int) -> Array:
        """For each k below size − 1, the conductance of the states whose level is at most k; or NaN."""
        masses = np.bincount(levels, self.chances, size)
        lower, upper = np.sort(levels[self.ends], axis=1).T
        net = np.bincount(lower, self.amounts, size) - np.bincount(upper, self.amounts, size)
        below, above = np.cumsum(masses)[:-1], np.cumsum(masses[::-1])[-2::-1]
        # Summing from the lighter side keeps the rounding small beside that side's mass.
        crossing = np.where(below <= above, np.cumsum(net)[:-1], -np.cumsum(net[::-1])[-2::-1])
        lighter = np.minimum(below, above)
        return np.maximum(crossing, 0) / np.where(lighter > 0, lighter, np.nan)

    def worst_cut(self, *scores: Array) -> Array:
        """Of the sets where one of these scores is under some threshold, the one of least conductance."""
        cuts = []
        for score in scores:
            distinct, levels = np.unique(score, return_inverse=True)
            if np.isfinite(profile := self.profile(levels, len(distinct))).any():
                cuts.append(levels <= np.nanargmin(profile))
        # Of cuts that are equal but for rounding, the earlier score's is kept.
        return min(cuts, key=lambda cut: float(f"{self.conductance(cut):.9g}"))


def slowest_modes(matrix: Any, chances: Array, budget: Budget) -> tuple[float, Array]:
    """The gap 1 − λ₂ of an irreducible chain, and rows of right eigenvectors from the second on.

    Where the states are few, there are two rows.
    """
    from scipy.sparse.linalg import LinearOperator, eigsh

    size, symmetric = len(chances), matrix.multiply(matrix.T).sqrt()
    top = np.sqrt(np.maximum(chances / chances.sum(), 1e-300))
    if size == 1:
        return 1.0, np.zeros((2, 1))
    if size <= _MOST_DENSE:
        values, vectors = np.linalg.eigh(symmetric.toarray() - 3 * np.outer(top, top))
        return max(0.0, 1 - float(values[-1])), vectors.T[:-3:-1] / top
    budget = budget.limited(_WORK_FOR_EIGENVECTOR)

    def deflated(vector: Array) -> Array:
        budget.spend(2e-5 + 5e-9 * symmetric.nnz)
        return symmetric @ vector - 3 * top * (top @ vector)

    operator = LinearOperator((size, size), deflated, dtype=np.float64)
    values, vectors = eigsh(operator, 1, which="LA", v0=np.random.default_rng(0).normal(size=size), tol=1e-10)
    return max(0.0, 1 - float(values[0])), vectors.T / top
