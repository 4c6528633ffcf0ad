"""The reference of a product of tables that is too large for a circuit.

A count holds only the messages that are still to be used. Marginals and samples need all of them at
once, so they are worked out when first asked for, and are not offered if that would pass the memory limit.
"""

import math
import threading
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.budget import MEMORY_LIMIT, Budget, require_memory
from tallyscope.engine.core.cells import MOST_CELLS, MOST_STATES, Cells, TreeCells
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.exact.buckets import Buckets
from tallyscope.engine.exact.dense_kernels import draw_ranks
from tallyscope.engine.exact.dense_passes import Passes, Sums
from tallyscope.engine.exact.listing import no_states
from tallyscope.engine.exact.modular import from_remainders
from tallyscope.engine.exact.ordering import Elimination, elimination_by_rank
from tallyscope.engine.exact.pruning import Tables, pruned

METHOD = "variable elimination"
WORK_FOR_DIGITS = 10.0  # nominal seconds
_ALWAYS_KEPT = 1 << 22  # entries of all messages
_MOST_FOR_CELLS = 1 << 18  # entries of one message
_SAMPLES_ABREAST = 512


class DenseReference(Reference):
    """Making one only plans the work. `log_count` does the first pass."""

    method = METHOD

    def __init__(self, problem: Problem, factors: Factors, tables: Tables, plan: Elimination, budget: Budget):
        self._factors = factors
        self.problem, self._allowed, self._plan, self._budget = problem, tables.allowed, plan, budget
        own = Rows.of_table(np.arange(len(tables.allowed), dtype=np.int32)[:, None])
        self._passes = passes = Passes(Buckets.of(tables.scopes.followed_by(own), tables.sizes, plan), budget)
        self._logs = np.append(tables.logs, problem.site_logs()[tables.allowed])
        require_memory(8 * passes.lean[-1])
        self.pass_work, self.pin_work = passes.work, 2 * passes.work + passes.downward_work
        self.pin_bytes = 8 * float(passes.whole[-1] + passes.lean[-1])
        self.can_draw = self.pin_bytes <= MEMORY_LIMIT
        self.draw_work = 8e-9 * len(own.items) + 4e-10 * len(passes.buckets.scopes)
        self._kept: Sums | None = None
        self._keeping = threading.Lock()

    def _sums(self) -> Sums:
        """With every message. Several threads may ask at once."""
        with self._keeping:
            self._kept = self._kept or self._passes.weigh(self._logs, self._passes.whole)
            return self._kept

    @cached_property
    def _total(self) -> Count:
        """A whole number below 2^53 comes out of doubles exactly."""
        passes = self._passes
        keep = self._kept or passes.whole[-1] <= _ALWAYS_KEPT
        sums = self._sums() if keep else passes.weigh(self._logs, passes.lean)
        if sums.log_total == -math.inf:
            return Count.of(0)
        if sums.total and not self.problem.weighted:
            return Count.of(int(sums.total))
        # In logarithms, each step rounds a number about as large as the result.
        return Count(sums.log_total, error=2**-53 * len(self._allowed) * abs(sums.log_total))

    @property
    def log_count(self) -> float:
        return self._total.log

    @cached_property
    def count(self) -> Count:
        """Every digit of a larger whole number takes a slower pass for each prime, if there is time."""
        digits_work = 2 * self.pass_work * (self.log_count / 21 + 1)
        if self.problem.weighted or self._total.integer is not None or digits_work > WORK_FOR_DIGITS:
            return self._total
        return Count.of(
            from_remainders(self.log_count, lambda primes: [self._passes.remainder(self._logs, *primes)], 1)
        )

    def log_support(self) -> float:
        return self._log_support if self.problem.weighted else self.log_count

    @cached_property
    def _log_support(self) -> float:
        if np.isfinite(self._logs).all():
            return float(np.log(self._passes.buckets.sizes).sum())
        return self._passes.weigh(np.where(self._logs > -np.inf, 0.0, -np.inf), self._passes.lean).log_total

    @cached_property
    def _chances(self) -> tuple[Array, Array, Array]:
        """The marginals; then the variables of the most evenly spread message, and their joint chances."""
        buckets, table = self._passes.buckets, np.zeros(self._allowed.shape)
        best, chosen, joint = (0, 0.0), 0, np.ones(1)
        for turn, marginal, chances in self._passes.downwards(self._sums()):
            variable = buckets.variables[turn]
            table[variable, self._allowed[variable]] = marginal / marginal.sum()
            if len(chances) <= _MOST_FOR_CELLS:
                spread = min(MOST_CELLS, int(np.count_nonzero(chances))), float(np.sqrt(chances).sum())
                if spread > best:
                    best, chosen, joint = spread, turn, chances.copy()
        variables = Rows(buckets.scope_starts, buckets.scopes).row(buckets.factors + chosen)
        return table, variables, joint.reshape(buckets.sizes[variables])

    def marginals(self) -> Array | None:
        return self._chances[0] if self.can_draw else None

    def cells(self, budget: Budget) -> Cells | None:
        """Where pins are dear, by the variables of one message, whose joint chances are known."""
        marginals, variables, joint = self._chances
        few = np.count_nonzero(joint) <= MOST_STATES and self.log_support() < math.log(MOST_STATES + 0.5)
        if (few or self.pins_are_cheap) and (cells := super().cells(budget)):
            return cells

        def marginals_given(fixed: dict[int, int]) -> Array:
            budget.check()
            free, table = [v for v in variables.tolist() if v not in fixed], np.zeros_like(marginals)
            ranks = (
                self._allowed[v, : fixed[v]].sum() if v in fixed else slice(None) for v in variables.tolist()
            )
            rest = joint[tuple(ranks)]
            for variable in free:
                table[variable, self._allowed[variable]] = (
                    rest.reshape(len(rest), -1).sum(axis=1) / rest.sum()
                )
                rest = rest.sum(axis=0)
            return table

        return TreeCells.by_splitting(
            marginals_given, self.problem.values, 2 * MOST_CELLS, self._idle_variables()
        )

    def pin(self, values: Mapping[int, int]) -> Reference:
        """In the same order, on whatever the pins leave."""
        problem, factors = self.problem.pin_at(values), self._factors
        budget = Budget()
        if (tables := pruned(factors, problem.site_logs(), budget)) is None:
            return no_states(problem, METHOD)
        plan = elimination_by_rank(
            tables.scopes, tables.sizes, self._plan.turns, self._plan.width + 1, budget
        )
        assert plan is not None
        return DenseReference(problem, factors, tables, plan, self._budget)

    def draw(self, stream: Stream, size: int) -> Array:
        buckets, store = self._passes.buckets, self._sums().store
        values = np.nonzero(self._allowed)[1].astype(self.problem.dtype)
        firsts = offsets(buckets.sizes[:-1])[:-1, None]
        states = np.empty((len(firsts), size), values.dtype)
        for first in range(0, size, _SAMPLES_ABREAST):
            ranks = np.zeros((len(firsts), abreast := min(_SAMPLES_ABREAST, size - first)), np.uint32)
            scratch = np.empty(abreast, np.uint32), np.empty((buckets.sizes.max(), abreast))
            draw_ranks(stream.child(first).key(), buckets, store, ranks, *scratch)
            states[:, first : first + abreast] = values[firsts + ranks]
        return states.T
