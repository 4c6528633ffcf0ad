"""Deterministic bounds on a DNF's count, by splitting on variables and bounding each branch's union.

They always hold, and meet in the end, but that can take exponentially many splits. A split costs the
formula's length, plus the pairs of clauses that share a variable.
"""

import heapq
import math

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, log_sum
from tallyscope.engine.core.errors import NoSolutions
from tallyscope.engine.core.estimator import METHODS, Estimate, Estimator
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.models.formulas.dnf import Dnf
from tallyscope.engine.models.formulas.karp_luby import KarpLuby

_MOST_PAIRS = 3e7  # of clauses that share a variable, past which a branch gets first-order bounds only
_USUAL_WORK = 15.0
_SPLITS_SHOWN_SINGLY = 100
_ROUNDING = 1e-13


@METHODS.add
class Bounds(Estimator):
    """Splits the branch with the widest gap on its weightiest variable, and bounds each half.

    Below: the clauses' pairwise overlaps (Kuai, Alajaji and Takahara), or clauses that share no
    variable. Above: the union bound, less each clause's largest overlap with an earlier one (Hunter).
    """

    name = "bounds"
    title = "Deterministic bounds"
    summary = "A lower and an upper bound that are always true, and tighten as the formula is split."
    rank = 80
    parameters = (
        Parameter("splits", int, None, "The most splits; by default, some seconds' worth.", 0, 3e6),
    )
    problem: Dnf

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return KarpLuby.why_not(problem)

    def prepare(self) -> None:
        cube_logs, rows, own = self.problem.cube_logs(), self.problem.cubes.rows, self.problem.site_logs()
        if cube_logs.max(initial=-np.inf) == -np.inf:
            raise NoSolutions
        totals = log_sum(own)
        self._shares, self._log_all = (own - totals[:, None]).ravel(), float(totals.sum())
        self._formula = (*rows, *Rows.grouping(rows.items, rows.owners, len(self._shares)), self._shares)
        pairs = float((np.bincount(rows.items >> 1) ** 2).sum())
        self._split_work = 3e-5 + 2e-8 * len(rows.items) + 1e-8 * min(pairs, _MOST_PAIRS) + 4e-9 * len(own)
        if self.options["splits"] is None:
            self.options["splits"] = int(_USUAL_WORK / self._split_work)
        # Bounds are kept as multiples of the first upper one, so that they neither overflow nor vanish.
        self._log_unit = min(0.0, float(log_sum(cube_logs)) - self._log_all)
        self._open: list[tuple[float, float, float, int, tuple[int, ...]]] = []
        self._splits, self._low, self._high = 0, 0.0, 0.0
        self._add_branch(())
        self._best = self._low, self._high

    def _add_branch(self, codes: tuple[int, ...]) -> None:
        fixed = np.zeros(len(self._shares), np.bool_)
        fixed[list(codes)] = True
        log_top, low, high, variable = _bound(*self._formula, fixed)
        scale = math.exp(log_top + float(self._shares[fixed].sum()) - self._log_unit)
        self._low, self._high = self._low + scale * low, self._high + scale * high
        if scale * (high - low) > 0 and variable >= 0:
            heapq.heappush(self._open, (scale * (low - high), scale * low, scale * high, variable, codes))

    def advance_to(self, trials: int) -> None:
        # A split costs far more than a sampler's trial, so after the first few it stands for many.
        paced = _SPLITS_SHOWN_SINGLY + trials * self.problem.packed_work / self._split_work
        while self._splits + 1 <= min(trials, paced) and not self.exhausted():
            self.context.budget.check()
            _, low, high, variable, codes = heapq.heappop(self._open)
            self._low, self._high = self._low - low, self._high - high
            for value in (0, 1):
                self._add_branch((*codes, 2 * variable + value))
            self._splits += 1
            self._best = max(self._best[0], self._low), min(self._best[1], self._high)

    def exhausted(self) -> str | None:
        if not self._open:
            return "the bounds have met, to within rounding"
        if self._splits >= self.options["splits"]:
            return f"the bounds are still apart after {self._splits:,} splits; the option splits allows more"
        return None

    def estimate(self) -> Estimate:
        log_unit = self._log_all + self._log_unit
        # Widened by more than rounding can have moved them.
        drift = 1e-15 * self._splits
        slack = _ROUNDING * (
            10 + abs(self._log_all) + abs(self._log_unit) + self.problem.cubes.rows.size / 100
        )
        low = log_unit + math.log(self._best[0]) + math.log1p(-min(0.5, drift / self._best[0])) - slack
        high = log_unit + math.log(self._best[1] + drift) + slack
        return Estimate((low + high) / 2, low, high, 1.0, True, self._splits, floor=low, ceiling=high)


@kernel
def _bound(
    starts: Array, codes: Array, use_starts: Array, uses: Array, shares: Array, fixed: Array
) -> tuple[float, float, float, int]:
    """Given the fixed literals: ln of a unit, bounds on the formula's chance in that unit, and a variable."""
    cubes = len(starts) - 1
    logs = np.zeros(cubes)
    top = -math.inf
    for cube in range(cubes):
        for code in codes[starts[cube] : starts[cube + 1]]:
            logs[cube] += -math.inf if fixed[code ^ 1] else 0.0 if fixed[code] else shares[code]
        top = max(top, logs[cube])
    if top == 0.0 or top == -math.inf:
        return top, 1.0, 1.0, -1

    sizes, weights, taken = np.zeros(cubes), np.zeros(len(shares) // 2), np.zeros(len(shares) // 2)
    unit, total, log_missed, pairs, variable = math.exp(top), 0.0, 0.0, 0.0, 0
    for cube in range(cubes):
        if logs[cube] > -math.inf:
            sizes[cube] = math.exp(logs[cube] - top)
            total += sizes[cube]
            apart = True
            for code in codes[starts[cube] : starts[cube + 1]]:
                if not fixed[code] and shares[code] < 0.0:
                    apart &= taken[code >> 1] == 0.0
                    weights[code >> 1] += sizes[cube]
                    variable = code >> 1 if weights[code >> 1] > weights[variable] else variable
                    pairs += use_starts[(code | 1) + 1] - use_starts[code & ~1]
            if apart:
                log_missed += math.log1p(-unit * sizes[cube])
                for code in codes[starts[cube] : starts[cube + 1]]:
                    taken[code >> 1] = 1.0
    low, high = 0.0, total

    if pairs <= _MOST_PAIRS:
        met, shared, others = np.zeros(cubes, np.int64), np.zeros(cubes), np.zeros(cubes, np.int64)
        for cube in range(cubes):
            if sizes[cube] == 0.0:
                continue
            found = 0
            for code in codes[starts[cube] : starts[cube + 1]]:
                for use in range(use_starts[code & ~1], 0 if fixed[code] else use_starts[(code | 1) + 1]):
                    other = uses[use]
                    if logs[other] > -math.inf:
                        if met[other] != cube + 1:
                            met[other], shared[other], others[found] = cube + 1, 0.0, other
                            found += 1
                        agrees = use_starts[code] <= use < use_starts[code + 1]
                        shared[other] += shares[code] if agrees else math.inf
            # Given this cube: how many hold on average, and the likeliest earlier one's chance.
            holding, earlier = unit * total, 0.0
            for other in others[:found]:
                chance = math.exp(logs[other] - shared[other])
                holding += chance - unit * sizes[other]
                earlier = max(earlier, chance if other < cube else 0.0)
            if cube and met[cube - 1] != cube + 1:
                earlier = max(earlier, unit * sizes[cube - 1])
            whole = max(1.0, np.floor(holding))
            low += sizes[cube] * (2.0 * whole + 1.0 - max(1.0, holding)) / (whole * (whole + 1.0))
            high -= sizes[cube] * earlier
    if unit > 1e-200:
        low, high = max(low, -math.expm1(log_missed) / unit), min(high, 1.0 / unit)
    return top, max(low, 1.0), max(high, low, 1.0), variable
