"""A DPP by its kernel's eigenvectors: it is a mixture of projections, one for each set of them.

The count is Π (1 + λ) over the eigenvalues or, for sets of size k, their kth elementary symmetric
polynomial. It is exact but for rounding. The decomposition costs items × rank², and each pin repeats it.
"""

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import combinations

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of, log_sum
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.cells import MOST_CELLS, MOST_STATES, Cells, TreeCells
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.exact.determinantal import Determinantal, membership_table
from tallyscope.engine.exact.listing import no_states
from tallyscope.engine.models.dpp.dpp import FLAT, Dpp
from tallyscope.engine.models.dpp.projection import Projections

_METHOD = "the kernel's eigenvalues"
_MOST_TO_TRY = 5000
_MOST_FOR_SVD, _LARGEST_LOG_TRACE = 100, 9.0
_EVEN_LOG_RANGE = 12.0  # of the items' own weights; past it, small eigenvalues need a slower method


class Spectrum(Determinantal):
    """Of what the pins leave. `wanted` is how many more items a set takes, or None for any number."""

    problem: Dpp
    method = _METHOD

    def __init__(
        self, problem: Dpp, free: Array, directions: Array, log_pinned: float, eigenpairs: tuple[Array, Array]
    ):
        self.problem, self.free, self._directions, self._log_pinned = problem, free, directions, log_pinned
        self._inside = [item for item, value in problem.pins.items() if value]
        self.wanted = None if problem.k is None else problem.k - len(self._inside)
        self.log_values, self.vectors = eigenpairs
        self.pin_work, self.pin_bytes = spectrum_work(problem), 32 * directions.size
        size = float(np.exp(-np.logaddexp(0, -self.log_values)).sum()) if self.wanted is None else self.wanted
        self.draw_work = 1e-7 + 5e-9 * len(problem.variables) + 1e-7 * size + 2e-9 * size**3

    @cached_property
    def _log_sums(self) -> Array:
        """Entry [i, j] is the log of the sum of all products of j of the first i eigenvalues."""
        assert self.wanted is not None
        sums = np.full((len(self.log_values) + 1, self.wanted + 1), -np.inf)
        sums[:, 0] = 0
        for index, log in enumerate(self.log_values):
            sums[index + 1, 1:] = np.logaddexp(sums[index, 1:], sums[index, :-1] + log)
        return sums

    @cached_property
    def count(self) -> Count:
        rest = np.logaddexp(0, self.log_values).sum() if self.wanted is None else self._log_sums[-1, -1]
        return Count(self._log_pinned + float(rest))

    @cached_property
    def _takes(self) -> Array:
        """Going from the last eigenvector back, the chance of taking each, by how many are still wanted."""
        if self.wanted is None:
            return np.exp(-np.logaddexp(0, -self.log_values))[:, None]
        sums, takes = self._log_sums, np.zeros((len(self.log_values), self.wanted + 1))
        totals = np.where(sums[1:, 1:] > -np.inf, sums[1:, 1:], np.inf)
        takes[:, 1:] = np.exp(sums[:-1, :-1] + self.log_values[:, None] - totals)
        return takes

    @cached_property
    def _shares(self) -> Array:
        """Each eigenvector's chance of being taken."""
        if self.wanted is None:
            return self._takes[:, 0]
        shares, still_wanted = (
            np.empty(len(self.log_values)),
            1.0 * (np.arange(self.wanted + 1) == self.wanted),
        )
        for index in reversed(range(len(shares))):
            taking = still_wanted * self._takes[index]
            shares[index], still_wanted = taking.sum(), still_wanted - taking + np.roll(taking, -1)
        return shares

    def log_slopes(self) -> tuple[Array, float]:
        """The logs of the log count's slope by each eigenvalue, and by one that is 0."""
        if self.wanted is None:
            return -np.logaddexp(0, self.log_values), 0.0
        null = self._log_sums[-1, -2] - self._log_sums[-1, -1] if self.wanted else -math.inf
        return log_of(self._shares) - self.log_values, float(null)

    def marginals(self) -> Array:
        chances, (possible, forced) = (
            np.zeros(len(self.problem.variables)),
            np.zeros((2, len(self.problem.variables)), bool),
        )
        chances[self.free] = self.vectors**2 @ self._shares
        possible[self.free], forced[self._inside] = self.wanted != 0, True
        if self.wanted == len(self.log_values):  # every set is a basis, and needs what nothing else gives
            forced[self.free] = (np.linalg.qr(self._directions).Q ** 2).sum(axis=1) > 1 - 1e-13
        return membership_table(chances, possible, forced)

    def pin(self, values: Mapping[int, int]) -> Reference:
        return floating_reference(self.problem.pin_at(values))

    @cached_property
    def projections(self) -> Projections:
        """The mixture, in the form that samples are drawn from."""
        return Projections(
            self.vectors, self._takes, self.wanted or 0, self.free, self._inside, len(self.problem.variables)
        )

    def draw(self, stream: Stream, size: int) -> Array:
        return self.projections.draw(stream, size, Budget())[0].T

    def states(self, limit: int, budget: Budget) -> Array | None:
        sizes = range(len(self.log_values) + 1) if self.wanted is None else [self.wanted]
        if sum(math.comb(len(self.free), size) for size in sizes[:20]) > max(limit, _MOST_TO_TRY):
            return None
        sets = [chosen for size in sizes for chosen in combinations(self.free.tolist(), size)]
        states = np.zeros((len(sets), len(self.problem.variables)), self.problem.dtype)
        for state, chosen in zip(states, sets, strict=True):
            state[[*chosen, *self._inside]] = 1
        budget.spend(len(sets) * self.draw_work)
        states = states[self.problem.log_weight(states) > -np.inf]
        return states if len(states) <= limit else None

    def statistic_distribution(self, budget: Budget) -> Array | None:
        if self.wanted is not None:
            return super().statistic_distribution(budget)
        chances = 1.0 * (np.arange(len(self.problem.variables) + 1) == len(self._inside))
        for take, leave in zip(self._shares, np.exp(-np.logaddexp(0, self.log_values)), strict=True):
            chances = chances * leave + np.roll(chances, 1) * take
        return chances

    def cells(self, budget: Budget) -> Cells | None:
        if self.wanted is not None or self.pin_work < 0.01 or self.states(MOST_STATES, budget) is not None:
            return super().cells(budget)
        table, halves = self.marginals(), self.vectors * np.sqrt(self._shares)

        def marginals_given(fixed: dict[int, int]) -> Array:
            """A Schur complement of the marginal kernel, which is far cheaper than a new spectrum."""
            budget.check()
            rows, inside = np.searchsorted(self.free, list(fixed)), np.array(list(fixed.values()), float)
            across, chances = halves[rows] @ halves.T, table[:, 1].copy()
            chances[self.free] -= (
                across * np.linalg.solve(across[:, rows] - np.diag(1 - inside), across)
            ).sum(axis=0)
            chances[list(fixed)] = inside
            chances[abs(chances - 0.5) > 0.5 - 1e-6] = 0  # too uneven to split on
            return np.column_stack([1 - chances, chances])

        idle = self._idle_variables()
        return TreeCells.by_splitting(marginals_given, self.problem.values, 2 * MOST_CELLS, idle)


def _eigenpairs(directions: Array, log_qualities: Array, any_size: bool) -> tuple[Array, Array]:
    """The logs of L's eigenvalues that are not 0, and their eigenvectors."""
    if not directions.size:
        return np.empty(0), np.empty((len(directions), 0))
    log_middle = (log_qualities.max() + log_qualities.min()) / 2
    features = np.exp((log_qualities - log_middle) / 2)[:, None] * directions
    even, size = np.ptp(log_qualities) < _EVEN_LOG_RANGE, len(directions)
    # Forming L errs by 10⁻¹⁶ of its trace: harmless if every set has weight and any size will do.
    if (
        even
        and any_size
        and size == directions.shape[1] > _MOST_FOR_SVD
        and log_sum(log_qualities) < _LARGEST_LOG_TRACE
    ):
        values, vectors = np.linalg.eigh(features @ features.T)
        spans = np.sqrt(values.clip(1e-16 * values[-1]))
    elif even:
        vectors, spans, _ = np.linalg.svd(features, full_matrices=False)
    else:
        logs, vectors = jacobi_eigenpairs(features)
        return logs + log_middle, vectors
    return 2 * np.log(spans) + log_middle, vectors


def jacobi_eigenpairs(features: Array) -> tuple[Array, Array]:
    """The same of features · featuresᵀ, by Jacobi's method, which no scales of rows or columns disturb."""
    from scipy.linalg.lapack import dgejsv

    spans, vectors, _, scales, *_ = dgejsv(features, joba=2, jobu=0, jobv=3, jobr=0, jobp=1)
    return 2 * np.log(spans * (scales[0] / scales[1])), vectors


def spectrum_work(problem: Dpp) -> float:
    """The nominal seconds of one spectrum in floating point."""
    size, rank = problem.directions.shape
    return 4e-4 + 1e-5 * rank + 2e-7 * size * rank + 1e-9 * size * rank**2


def floating_reference(problem: Dpp) -> Reference:
    """From the items' directions, however much rounding has changed those."""
    if remainder := problem.remainder():
        free, directions, log_pinned = remainder
        if problem.pins:  # the items that are left may span less
            basis, spans, _ = np.linalg.svd(directions, full_matrices=False)
            directions = (basis * spans)[:, spans > FLAT]
        eigenpairs = _eigenpairs(directions, problem.log_qualities[free], problem.k is None)
        if problem.k is None or 0 <= problem.k - sum(problem.pins.values()) <= directions.shape[1]:
            return Spectrum(problem, free, directions, log_pinned, eigenpairs)
    return no_states(problem, _METHOD)
