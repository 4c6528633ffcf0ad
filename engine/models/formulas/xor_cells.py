"""Random cells of a CNF's solutions: those that also satisfy m random XORs.

The XORs are over an independent support. XOR i sets variable i to a random bit plus a random subset
of the variables after the first m. So a solution is in the cell with chance 2^-m, and two or three
solutions are all in it with no more than the product of their chances. A cell's size therefore has
mean μ = count / 2^m and variance at most μ, and so has the number of others beside a given solution.
"""

import math
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import NoSolutions, OutOfReach, TooLong
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.exact.completion import Completion
from tallyscope.engine.exact.long_clauses import shortened
from tallyscope.engine.exact.simplification import on_support, shrunk, simplified
from tallyscope.engine.exact.xor_solver import XorFormula, XorSolver
from tallyscope.engine.models.formulas.cell_interval import mean_size_interval
from tallyscope.engine.models.formulas.sat import Sat

_EFFORT, _MOST_TERMS = 2.0, 2e7
_PILOT = Stream(0)  # so that the number of XORs does not depend on the seed
_PILOT_CELLS, _LARGEST_PILOT_CELL, _PILOT_RISK = 8, 48, 1e-4
_WORK_FOR_PILOT = 15.0  # nominal seconds, which cannot suffice if one cell takes more than its share
_WORK_A_PILOT_CELL = _WORK_FOR_PILOT / (_PILOT_CELLS + 2)
_USUAL_SIZE = 5.5  # smaller cells spend their time on setting up a solver, and larger ones on listing


class Cell(NamedTuple):
    """Solutions over the hashed variables, and how many spared XORs each passes before it fails one."""

    solutions: Array
    passed: Array


class XorCells:
    """`level` XORs leave a few solutions, and `most_mean` bounds their mean, except with chance 10^-4.

    A variable that is in no clause needs no XOR: a coin decides it. `loose` is the number of those.
    """

    def __init__(self, problem: Sat, budget: Budget):
        self._problem, self._budget = problem, budget
        given = shortened(problem.encoding()).restricted(problem.site_logs())
        encoding, every = given, np.ones(len(problem.sizes), bool)
        for _ in range(2):
            before = encoding
            encoding = on_support(simplified(encoding, _EFFORT / 20, budget), every, _EFFORT, budget)
            if encoding.size == before.size and encoding.named.sum() == before.named.sum():
                break
        encoding = shrunk(encoding, _EFFORT / 20, budget)
        numbers = encoding.literals[:, 1]
        uses = np.bincount(np.abs(encoding.clauses.items), minlength=encoding.size + 1)[numbers]
        self._hashed = np.flatnonzero(uses)[np.argsort(uses[uses > 0], kind="stable")]
        self._numbers, self._formula = numbers[self._hashed], XorFormula.of(encoding)
        self._completion = Completion(given, numbers > 0, budget)
        self.loose = int(np.count_nonzero(numbers)) - len(self._hashed)
        self._pilot = budget.limited(_WORK_FOR_PILOT)
        try:
            self.level, self.most_mean = self._calibrate(self._highest_level_with_a_solution())
        except TooLong:
            budget.check()
            raise OutOfReach("hashing's random XORs make it too hard for the SAT solver") from None
        self._budget = budget

    def cell(self, stream: Stream, level: int, spared: int = 0, most: float = math.inf) -> Cell:
        """List up to `most` solutions of a cell, or of the larger one without its last `spared` XORs."""
        numbers, imposed = self._numbers, level - spared
        if level * (len(numbers) - level) > _MOST_TERMS:
            raise OutOfReach("it needs too many long XORs")
        coins = stream.generator().integers(0, 2, (level, len(numbers) - level + 1), bool)
        subsets, odd = coins[:, 1:], coins[:, 0]
        terms = Rows(offsets(subsets.sum(axis=1)), numbers[level:][np.nonzero(subsets)[1]])
        solver, found = XorSolver(self._formula, self._budget), list[Array]()
        for number, others, bit in zip(numbers[:imposed].tolist(), terms.lists(), odd.tolist(), strict=False):
            solver.add_xor([number, *others], bit)
        while len(found) < most and (values := solver.solution()) is not None:
            found.append(values[numbers])
            solver.add_clause(np.where(found[-1], -numbers, numbers)[imposed:].tolist())
        solutions = np.array(found, np.uint8).reshape(len(found), len(numbers))
        sums = solutions[:, imposed:level] + solutions[:, level:] @ subsets[imposed:].T
        return Cell(solutions, np.cumprod(sums % 2 == odd[imposed:], axis=1).sum(axis=1))

    def states(self, solutions: Array, stream: Stream) -> Array:
        """Whole states from a cell's solutions. One toss of the loose variables serves them all."""
        coins = stream.generator().integers(0, 2, len(self._problem.sizes), self._problem.dtype)
        states = np.tile(coins, (len(solutions), 1))
        states[:, self._hashed] = solutions
        return self._completion.completed(states) if len(states) else states

    def _size(self, stream: Stream, level: int, most: int) -> int:
        self._budget = self._pilot.limited(_WORK_A_PILOT_CELL)
        return len(self.cell(stream, level, most=most).solutions)

    def _highest_level_with_a_solution(self) -> int:
        """From the top, where the XORs are shortest, in steps that double and then halve."""
        if not self._size(_PILOT, 0, 1):
            raise NoSolutions
        low, high, step = 0, len(self._numbers) + 1, 2
        while high - low > 1:
            level = max(high - step, (low + high) // 2)
            low, high = (level, high) if self._size(_PILOT.child(0, level), level, 1) else (low, level)
            step *= 2
        return low

    def _calibrate(self, highest: int) -> tuple[int, float]:
        level, attempt = max(0, highest - 3), 0
        while True:
            attempt += 1
            sizes: list[int] = []
            while len(sizes) < (_PILOT_CELLS if level else 1) and _LARGEST_PILOT_CELL not in sizes:
                sizes.append(self._size(_PILOT.child(attempt, len(sizes)), level, _LARGEST_PILOT_CELL))
            excess = math.log2(max(float(np.mean(sizes)), 0.5) / _USUAL_SIZE)
            if _LARGEST_PILOT_CELL in sizes:
                level += 2
            elif not level and excess < 1:
                return 0, sizes[0]
            elif abs(excess) < 1:
                risk = _PILOT_RISK / (attempt * (attempt + 1))
                return level, mean_size_interval(np.bincount(sizes), 2 * risk)[1]
            else:
                level = max(0, level + round(excess))
