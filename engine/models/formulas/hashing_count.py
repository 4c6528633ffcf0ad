"""A CNF's count as 2^m times the mean size of a cell that m random XORs leave.

The interval is guaranteed whenever the run stops. It reaches ε after listing about
2 (ln(2/δ) + 3) / ε² solutions, whatever the count.
"""

import math
from collections import Counter

import numpy as np

from tallyscope.engine.core.arrays import log_of
from tallyscope.engine.core.estimator import EPSILON, EXACT_ALLOWANCE, METHODS, Estimate, Estimator
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.sampler import Sampler
from tallyscope.engine.core.trial_blocks import TrialBlocks
from tallyscope.engine.models.formulas.cell_interval import mean_size_interval
from tallyscope.engine.models.formulas.hashing import CellBlock, Hashing
from tallyscope.engine.models.formulas.sat import Sat

_BLOCKS_A_CELL = 4


@METHODS.add
class HashingCount(Estimator):
    """Beside another sampler, whose trials are far quicker, it lists a cell for every few blocks of those."""

    name = "hashing"
    title = "Hashing"
    summary = "The mean number of solutions that m random XORs leave, times 2^m."
    rank = 55
    first_look = 4
    problem: Sat

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return Hashing.why_not(problem)

    @classmethod
    def forecast(cls, problem: Problem, epsilon: float, delta: float) -> float:
        cells = 40 + 0.4 * (math.log(2 / delta) + 3) / epsilon**2
        return cells * (4e-3 + 5e-7 * len(problem.instance.clauses.items))

    @classmethod
    def exact_allowance(cls, problem: Problem, epsilon: float) -> float:
        """On a projection a rough count is soon had, so it does not wait long for the exact one."""
        is_projected = not problem.cheap_weights
        return EXACT_ALLOWANCE * (min(1.0, EPSILON.default / epsilon) ** 2.5 if is_projected else 1.0)

    @classmethod
    def accompanies(cls, sampler: Sampler) -> bool:
        return isinstance(sampler, Hashing)

    def prepare(self) -> None:
        context, watched = self.context, self.context.blocks
        if watched and isinstance(watched.sampler, Hashing):
            sampler, self._blocks, self._trials_a_cell = watched.sampler, watched, 1
        else:
            sampler = Hashing(self.problem, {}, None, context.budget)
            self._blocks = TrialBlocks(sampler, context.stream, context.threads, wants_samples=False)
            self._trials_a_cell = _BLOCKS_A_CELL * watched.sampler.block_size if watched else 1
        self._level, self._sizes = sampler.cells.level, Counter[int]()
        each_weighs = float(self.problem.site_logs().max(axis=1).sum())
        self._log_scale = (self._level + sampler.cells.loose) * math.log(2) + each_weighs
        self._estimate: Estimate | None = None

    def advance_to(self, trials: int) -> None:
        for block, _, _ in self._blocks.spans(self._sizes.total(), -(-trials // self._trials_a_cell)):
            assert isinstance(block, CellBlock)
            self._sizes[block.size] += 1

    def estimate(self) -> Estimate | None:
        cells, delta = self._sizes.total(), self.context.delta
        if cells and (self._estimate is None or self._estimate.trials < cells):
            by_size = np.bincount(list(self._sizes), list(self._sizes.values()))
            mean = float(by_size @ np.arange(len(by_size))) / cells
            # With no XOR, the one cell is every solution.
            ends = mean_size_interval(by_size, delta) if self._level else (mean - 1e-9, mean + 1e-9)
            log, low, high = (log_of([mean, *ends]) + self._log_scale).tolist()
            self._estimate = Estimate(log, low, high, 1 - delta, guaranteed=True, trials=cells)
        return self._estimate
