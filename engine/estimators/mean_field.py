"""A certain floor under a product of tables, from the modes that mean field finds.

Any distribution q has ln Z ≥ E_q[ln μ] + H(q). A mode is a q with independent variables, improved one
variable at a time; a single heavy state is the simplest. Modes add up, less their overlaps: a mixture with
shares π has entropy at least Σ π_i (H(q_i) − ln Σ_j π_j B_ij), where B_ij = Σ √(q_i q_j), by Jensen's
inequality. A sweep costs at most the tables' entries times their scopes.
"""

import math
from collections.abc import Iterator

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, log_of, log_sum
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream

_MOST_SWEEPS, _SETTLED = 30, 1e-3
_COOLING = np.geomspace(0.05, 1, 24)
_FORBIDDEN = -1e200  # finite, so that a start that breaks constraints moves to where it breaks fewest
_NEGLIGIBLE = 1e-10
_MOST_CHANCES = 4e6  # over all the modes that are kept
_SAME_MODE = 0.9


class MeanField:
    """The best modes so far. A search yields the nominal seconds that it has just spent."""

    def __init__(self, problem: Problem, factors: Factors):
        self._problem, self._logs, self._own = problem, factors.logs, problem.site_logs()
        scopes = factors.scopes
        self._uses = Rows.grouping(scopes.items, scopes.owners, len(problem.sizes))
        self._layout = problem.sizes, *scopes, factors.strides, factors.offsets
        self._roots: list[Array] = []  # each mode's square roots of chances, as variables × values
        self._bounds, self._overlaps = np.zeros(0), np.zeros((0, 0))
        self._log_shares = np.zeros(0)
        self.log_floor = -math.inf

    def climb_from(self, state: Array) -> Iterator[float]:
        """Add the mode round this state, which need not be possible."""
        yield from self._settle((self._problem.values == state[:, None]).astype(np.float64))

    def cool(self, stream: Stream) -> Iterator[float]:
        """Add the mode that a random start finds as the interactions are switched on."""
        chances = stream.generator().dirichlet(np.ones(self._problem.width), len(self._own))
        for share in _COOLING:
            yield self._sweep(np.where(self._logs > -np.inf, self._logs, -4.0) * share, chances)[1]
        yield from self._settle(chances)

    def draw(self, stream: Stream, number: int) -> Array | None:
        """Possible states from the modes, each by its share of the floor. None if there is no mode."""
        if not self._roots:
            return None
        generator = stream.generator()
        modes = generator.choice(len(self._roots), number, p=np.exp(self._log_shares))
        scores = (2 * log_of(self._roots[mode]) + generator.gumbel(size=self._own.shape) for mode in modes)
        return np.array([each.argmax(axis=1) for each in scores], self._problem.dtype)

    def _sweep(self, logs: Array, chances: Array) -> tuple[float, float]:
        """The largest change of a chance, and the work done."""
        change, reads = _sweep(*self._layout, logs, *self._uses, self._own, chances)
        return change, 2e-5 + 2e-9 * (reads + len(logs)) + 3e-8 * chances.size

    def _settle(self, chances: Array) -> Iterator[float]:
        logs = np.maximum(self._logs, _FORBIDDEN)
        for _ in range(_MOST_SWEEPS):
            change, work = self._sweep(logs, chances)
            yield work
            if change < _SETTLED:
                break
        used = chances > 0
        own = float(chances[used] @ (self._own[used] - np.log(chances[used])))
        if (bound := own + _energy(*self._layout, self._logs, chances)) > -math.inf:
            self._keep(np.sqrt(chances), bound)
        yield 2e-4 + work + 5e-9 * chances.size * len(self._roots)

    def _keep(self, roots: Array, bound: float) -> None:
        overlaps = np.array([np.einsum("vx,vx->v", roots, other).prod() for other in self._roots])
        if ((overlaps > _SAME_MODE) & (self._bounds > bound - _SETTLED)).any():
            return
        every, bounds = [*self._roots, roots], np.append(self._bounds, bound)
        table = np.block([[self._overlaps, overlaps[:, None]], [overlaps, 1.0]])
        kept = np.argsort(-bounds, kind="stable")[: max(2, int(_MOST_CHANCES / max(1, roots.size)))]
        self._roots, self._bounds = [every[mode] for mode in kept], bounds[kept]
        self._overlaps = table[np.ix_(kept, kept)]
        logs = self._bounds - self._bounds[0] - np.log(self._overlaps.sum(axis=1))
        self._log_shares = logs - log_sum(logs)
        crowding = log_sum(self._log_shares + log_of(self._overlaps))
        mixed = float(np.exp(self._log_shares) @ (self._bounds - crowding))
        self.log_floor = max(self.log_floor, bound, mixed)


@inline
def _add_means(
    sizes: Array,
    starts: Array,
    scope: Array,
    strides: Array,
    offsets: Array,
    logs: Array,
    chances: Array,
    factor: int,
    variable: int,
    means: Array,
) -> int:
    """Add the factor's mean log weight for each value of the variable, and return the entries read."""
    settings, stride = 1, 0
    for item in range(starts[factor], starts[factor + 1]):
        if scope[item] == variable:
            stride = strides[item]
        else:
            settings *= sizes[scope[item]]
    reads = 4 * settings * (starts[factor + 1] - starts[factor])
    for setting in range(settings):
        place, chance, rest = offsets[factor], 1.0, setting
        for item in range(starts[factor], starts[factor + 1]):
            if scope[item] != variable:
                value = rest % sizes[scope[item]]
                rest //= sizes[scope[item]]
                place += strides[item] * value
                chance *= chances[scope[item], value]
        if chance > 0.0:
            reads += len(means)
            for value in range(len(means)):
                means[value] += chance * logs[np.uint64(place + stride * value)]
    return reads


@kernel
def _energy(
    sizes: Array, starts: Array, scope: Array, strides: Array, offsets: Array, logs: Array, chances: Array
) -> float:
    total = np.zeros(1)
    for factor in range(len(offsets)):
        _add_means(sizes, starts, scope, strides, offsets, logs, chances, factor, -1, total)
    return total[0]


@kernel
def _sweep(
    sizes: Array,
    starts: Array,
    scope: Array,
    strides: Array,
    offsets: Array,
    logs: Array,
    use_starts: Array,
    uses: Array,
    own: Array,
    chances: Array,
) -> tuple[float, int]:
    change, reads, scratch = 0.0, 0, np.empty(own.shape[1])
    for variable in range(len(sizes)):
        means = scratch[: sizes[variable]]
        for value in range(len(means)):
            means[value] = own[variable, value]
        for factor in uses[use_starts[variable] : use_starts[variable + 1]]:
            reads += _add_means(
                sizes, starts, scope, strides, offsets, logs, chances, factor, variable, means
            )
        top, total = -math.inf, 0.0
        for value in range(len(means)):
            top = max(top, means[value])
        for value in range(len(means)):
            weight = math.exp(means[value] - top)
            means[value] = weight if weight > _NEGLIGIBLE else 0.0
            total += means[value]
        for value in range(own.shape[1]):
            chance = means[value] / total if value < len(means) else 0.0
            change = max(change, abs(chance - chances[variable, value]))
            chances[variable, value] = chance
    return change, reads
