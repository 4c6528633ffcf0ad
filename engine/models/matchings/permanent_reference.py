"""The exact reference of a dense bipartite graph or matrix, from Glynn's formula on each of its blocks.

The cost is exponential in the order of the largest block. Samples are exact. They come from Huber and
Law's rejection or from one column's marginals after another, whichever is quicker.
"""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.models.matchings import glynn
from tallyscope.engine.models.matchings.biadjacency import Biadjacency, blocks_of
from tallyscope.engine.models.matchings.huber_law_bound import BoundedMatrix
from tallyscope.engine.models.matchings.pairing import LARGEST_WHOLE, Pairing, PairingProblem
from tallyscope.engine.models.matchings.pairing_reference import PairingReference, no_perfect_matching

_DENSE_DEGREE, _QUICK_ORDER = 6, 32
_WORK_FOR_MARGINALS = 10.0
_WORK_A_CALL = 0.01


@route("dense permanent", rank=34)
def sum_if_dense(problem: Problem, budget: Budget) -> Reference | None:
    """A sparse or a large matrix is first tried as a circuit."""
    if (
        isinstance(problem, PairingProblem)
        and 2 * len(problem.pairing.ends) >= _DENSE_DEGREE * problem.pairing.size
    ):
        return _glynn(problem, _QUICK_ORDER, budget)
    return None


@route("permanent", rank=36)
def sum_over_signs(problem: Problem, budget: Budget) -> Reference | None:
    """The route to an exact reference by Glynn's formula."""
    return _glynn(problem, glynn.LARGEST_ORDER, budget) if isinstance(problem, PairingProblem) else None


def _glynn(problem: PairingProblem, largest: int, budget: Budget) -> Reference | None:
    if not problem.perfect or not problem.pairing.size:
        return None
    trimmed = problem.open_pairing().trimmed(budget)
    if trimmed is None:
        return no_perfect_matching(problem)
    budget.check()
    parts, sides = trimmed.parts
    if sides is not None and (order := int(np.bincount(parts).max()) // 2) > largest:
        raise OutOfReach(f"order {order:,} is past the limit of {glynn.LARGEST_ORDER}")
    blocks = blocks_of(trimmed)
    return None if blocks is None else PermanentReference(problem, trimmed, blocks, budget)


class PermanentReference(PairingReference):
    """The product of the blocks' permanents, in time exponential in the largest block."""

    method = "Glynn's formula"

    def __init__(self, problem: PairingProblem, trimmed: Pairing, blocks: list[Biadjacency], budget: Budget):
        super().__init__(problem, trimmed, budget)
        self._blocks = blocks
        self._weights, self._log_scale = trimmed.balanced(budget)
        self._matrices = [block.matrix(self._weights) for block in blocks]
        self._bounded = [BoundedMatrix(matrix) for matrix in self._matrices]
        self._gradient_work = sum(glynn.gradient_work(block.order) for block in blocks)
        # A pinned row leaves a matrix that takes half as long.
        self.pin_work = 2e-3 + self._gradient_work / 2
        self.pin_bytes = 100 * len(trimmed.ends)

    @cached_property
    def _logs(self) -> list[float]:
        return [math.log(glynn.real_permanent(matrix, self._budget)) for matrix in self._matrices]

    @property
    def log_count(self) -> float:
        return self._log_scale + sum(self._logs)

    @cached_property
    def count(self) -> Count:
        whole, pairing = self.problem.whole_weights, self._pairing
        if whole is None:
            return Count(self.log_count)
        weights = whole[pairing.variables, pairing.values]
        if pairing.totals(weights).max() > glynn.LARGEST_ORDER * LARGEST_WHOLE:
            return Count(self.log_count)
        matrices = [block.matrix(weights) for block in self._blocks]
        return Count.of(
            math.prod(
                glynn.whole_permanent(matrix, BoundedMatrix(matrix).log_bound, self._budget)
                for matrix in matrices
            )
        )

    def marginals(self) -> Array | None:
        return self._marginals

    @cached_property
    def _marginals(self) -> Array | None:
        if self._gradient_work > _WORK_FOR_MARGINALS:
            return None
        chances = np.zeros(len(self._weights))
        for block, matrix in zip(self._blocks, self._matrices, strict=True):
            shares = self._weights[block.edges] / np.maximum(matrix.ravel()[block.cells], 1e-300)
            chances[block.edges] = shares * glynn.entry_chances(matrix, self._budget).ravel()[block.cells]
        return self.problem.table_of(self._pairing, chances)

    def pin(self, values: Mapping[int, int]) -> Reference:
        reference = _glynn(self.problem.pin_at(values), glynn.LARGEST_ORDER, self._budget)
        assert reference
        return reference

    def _rejection_work(self, index: int) -> float:
        bounded = self._bounded[index]
        return bounded.trial_work * math.exp(bounded.log_bound - self._logs[index])

    def _row_by_row_work(self, index: int) -> float:
        order = self._blocks[index].order
        return 2 * glynn.gradient_work(order) + 1e-3 * order

    @property
    def draw_work(self) -> float:  # type: ignore[override]
        return sum(min(self._rejection_work(i), self._row_by_row_work(i)) for i in range(len(self._blocks)))

    def draw(self, stream: Stream, size: int) -> Array:
        edges = []
        for index, block in enumerate(self._blocks):
            own, generator = stream.child(index), stream.child(index).generator()
            if self._rejection_work(index) < self._row_by_row_work(index):
                rows = self._by_rejection(index, own, size)
            else:
                rows = np.array(
                    [column_by_column(self._matrices[index], generator, self._budget) for _ in range(size)]
                )
            edges.append(block.edges_at(rows.reshape(size, block.order), self._weights, generator))
        return self.problem.states_of(self._pairing, np.hstack(edges))

    def _by_rejection(self, index: int, stream: Stream, size: int) -> Array:
        bounded, order = self._bounded[index], self._blocks[index].order
        found, missing = [np.zeros((0, order), np.uint32)], size
        while missing > 0:
            self._budget.check()
            work = min(_WORK_A_CALL, missing * self._rejection_work(index))
            rows, placed = bounded.attempt(stream.child(len(found)), 16 + int(work / bounded.trial_work))
            found.append(rows[placed == order])
            missing -= len(found[-1])
        return np.concatenate(found)[:size]


def column_by_column(matrix: Array, generator: np.random.Generator, budget: Budget) -> list[int]:
    """The row of each column, each drawn from its exact chances given the earlier ones."""
    free, rows = list(range(len(matrix))), []
    for column in range(len(matrix)):
        minor = matrix[free, column:]
        places = np.argwhere(minor)
        pairing = Pairing(2 * len(free), np.add(places, (0, len(free))), np.log(minor[minor > 0]), *places.T)
        trimmed = pairing.trimmed(budget)
        assert trimmed
        minor = np.zeros(minor.shape)
        minor[trimmed.variables, trimmed.values] = trimmed.balanced(budget)[0]
        chances = np.abs(glynn.entry_chances(minor, budget)[:, 0])
        rows.append(free.pop(generator.choice(len(free), p=chances / chances.sum())))
    return rows
