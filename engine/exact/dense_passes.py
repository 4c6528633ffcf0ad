"""Passes of variable elimination over dense tables, within a known amount of memory.

Weights are doubles, each message scaled by a power of two. The least and largest entry of every table
are tracked, so a product that could leave a double's range is foreseen, and the pass is then made again
in logarithms. Nothing is subtracted, so each step adds only a few roundings to the relative error.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, log_of, offsets
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.exact import dense_kernels as kernels
from tallyscope.engine.exact.buckets import Buckets
from tallyscope.engine.exact.dense_kernels import LOGS, WEIGHTS, Store

ENTRY_WORK, STEP_WORK = 1.5e-9, 1.5e-5  # nominal seconds
_MOST_BITS = 1000  # how far from 1 a product may stray
_ENTRIES_A_CALL = 1 << 21


class Sums(NamedTuple):
    """What a pass upwards leaves."""

    store: Store
    scales: Array  # by step
    log_total: float
    total: Fraction | None = None  # apart from each factor's largest entry


class Passes:
    """`whole` gives every table a place of its own, and `lean` lets a spent message make room."""

    def __init__(self, buckets: Buckets, budget: Budget):
        self.buckets, self._budget = buckets, budget
        self._operands = list(Rows(buckets.operand_starts, buckets.operands).lists())
        self._lengths: list[int] = buckets.lengths.tolist()
        self._steps = len(self._operands) - 1
        self.whole = offsets(buckets.lengths)
        self.lean = self._lean_firsts()
        self.work = ENTRY_WORK * float(buckets.entries.sum()) + STEP_WORK * self._steps
        messages = [sum(table >= buckets.factors for table in each) for each in self._operands]
        self.downward_work = self.work + ENTRY_WORK * float(buckets.entries @ messages)

    def _lean_firsts(self) -> Array:
        """A message takes over the place of a spent one that is about as long. The last item is the end."""
        factors = self.buckets.factors
        firsts, end = self.whole[:factors].tolist(), int(self.whole[factors])
        rooms = [1 << (length - 1).bit_length() for length in self._lengths]
        free = defaultdict[int, list[int]](list)
        for room, operands in zip(rooms[factors:], self._operands, strict=True):
            if not free[room]:
                free[room].append(end)
                end += room
            firsts.append(free[room].pop())
            for table in operands:
                if table >= factors:
                    free[rooms[table]].append(firsts[table])
        return np.array([*firsts, end])

    def _store(self, entries: Array, firsts: Array, arithmetic: int) -> Store:
        store = Store(np.empty(firsts[-1]), firsts, arithmetic)
        store.entries[: len(entries)] = entries
        return store

    def _spans(self, turn: int) -> list[tuple[int, int]]:
        length = self._lengths[self.buckets.factors + turn]
        stride = max(1, _ENTRIES_A_CALL // int(self.buckets.sizes[self.buckets.variables[turn]]))
        return [(first, min(length, first + stride)) for first in range(0, length, stride)]

    def _upwards(self, store: Store, scales: Array) -> Iterator[tuple[float, float]]:
        """Take each step when asked, and give its message's least positive entry and its largest."""
        scratch = np.zeros(self._steps + 1, np.int64)

        def run(turn: int, span: tuple[int, int], alone: bool = False) -> tuple[float, float]:
            self._budget.check()
            own = scratch if alone else np.zeros_like(scratch)
            return kernels.sum_out(self.buckets, store, turn, scales[turn], span, own)

        with ThreadPoolExecutor(self._budget.threads) as pool:
            for turn in range(self._steps):
                if len(spans := self._spans(turn)) == 1:
                    yield run(turn, spans[0], alone=True)
                else:
                    lows, highs = zip(*pool.map(partial(run, turn), spans), strict=True)
                    yield min(filter(None, lows), default=0.0), max(highs)

    def _roots(self, store: Store) -> Array:
        """The tables that have no variable, whose product is the total."""
        return store.entries[store.firsts[self._operands[-1]]]

    def weigh(self, logs: Array, firsts: Array) -> Sums:
        """The sum over all states of the product of the factors."""
        if sums := self._weigh_directly(logs, firsts):
            return sums
        store, scales = self._store(logs, firsts, LOGS), np.zeros(self._steps)
        for _ in self._upwards(store, scales):
            pass
        return Sums(store, scales, math.fsum(self._roots(store)))

    def _weigh_directly(self, logs: Array, firsts: Array) -> Sums | None:
        """None where a product might underflow or overflow."""
        starts = self.whole[: self.buckets.factors]
        tops = np.maximum.reduceat(logs, starts)
        logs = logs - np.repeat(tops, self.buckets.lengths[: len(starts)])
        # By table, in bits: its largest entry, and how far from 1 any positive entry is.
        highs = [0.0] * len(starts)
        reaches = (np.minimum.reduceat(np.nan_to_num(logs, neginf=0.0), starts) / -math.log(2)).tolist()
        store, scales, exponent = self._store(np.exp(logs), firsts, WEIGHTS), np.empty(self._steps), 0
        steps = self._upwards(store, scales)
        for turn, operands in enumerate(self._operands[:-1]):
            shift = round(sum(highs[table] for table in operands))
            if sum(reaches[table] for table in operands) + abs(shift) > _MOST_BITS:
                return None
            scales[turn], exponent = 2.0**-shift, exponent + shift
            low, high = next(steps)
            if not high:
                return Sums(store, scales, -math.inf)
            highs.append(math.log2(high))
            reaches.append(max(-math.log2(low), highs[-1]))
        roots = self._roots(store)
        log_total = math.fsum(log_of(roots)) + exponent * math.log(2) + math.fsum(tops)
        small = log_total < 52 * math.log(2)
        total = math.prod(map(Fraction, roots.tolist())) * Fraction(2) ** exponent if small else None
        return Sums(store, scales, log_total, total)

    def remainder(self, logs: Array, prime: int) -> int:
        """The number of possible states, modulo a prime."""
        store, total = self._store(logs > -np.inf, self.lean, prime), 1
        for _ in self._upwards(store, np.ones(self._steps)):
            pass
        for root in self._roots(store).tolist():
            total = total * int(root) % prime
        return total

    def downwards(self, sums: Sums) -> Iterator[tuple[int, Array, Array]]:
        """Last step first: its turn, its variable's marginal, and the chances of its message's entries.

        `sums` must hold every message. The last array lasts only until the next step.
        """
        buckets, scratch = self.buckets, np.zeros(self._steps + 1, np.int64)
        chances = Store(np.empty(self.lean[-1]), self.lean, WEIGHTS)

        def chances_of(table: int) -> Array:
            return chances.entries[self.lean[table] :][: self._lengths[table]]

        chances.entries[self.lean[self._operands[-1]]] = 1.0
        for turn in reversed(range(self._steps)):
            for table in self._operands[turn]:
                chances_of(table).fill(0.0)
            marginal = np.zeros(buckets.sizes[buckets.variables[turn]])
            for span in self._spans(turn):
                self._budget.check()
                kernels.pass_down(
                    buckets, sums.store, turn, sums.scales[turn], span, scratch, chances, marginal
                )
            yield turn, marginal, chances_of(buckets.factors + turn)
