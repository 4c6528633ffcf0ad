"""Tests of independence that hold for independent samples of any law, and need no reference.

Take the samples two at a time. If they are independent, then whatever came before, the first is as
likely as the second to resemble a guess that was made from the past.

A pair costs one pass over its variables, and a few look-ups in tables of fixed size.
"""

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable
from tallyscope.engine.core.kernels import inline, kernel

# What is compared: being the previous sample, nearness to it, nearness of the statistic, being what
# followed the previous sample last time, and being what followed the last few samples last time.
SAME, NEAR, ALIKE, FOLLOWS, REPLAYS = range(5)
_CONTEXT_SHIFT = np.uint64(3)  # a sample stays in the context for 64 / 3 turns
_SLOTS = 1 << 18


class OrderCounts:
    """wins[test] counts the pairs that the first sample won, and those that the second did."""

    def __init__(self, variables: int):
        """`by_variable` counts the same for keeping the last value, in each of the first `variables`."""
        self.wins, self.by_variable = np.zeros((5, 2), np.int64), np.zeros((variables, 2), np.int64)
        self._left: tuple[Array, Array, Array] | None = None
        self._memory = np.zeros((2, _SLOTS, 2), np.uint64)
        self._context = np.zeros(1, np.uint64)

    def add(self, states: Array, prints: Array, statistic: Array) -> None:
        """Compares neighbouring samples. Those left over wait for the next batch."""
        parts: tuple[Array, ...] = by_variable(states), prints, statistic.astype(np.int64, copy=False)
        if self._left:
            parts = tuple(np.concatenate(two, axis=-1) for two in zip(self._left, parts, strict=True))
        pairs = (len(parts[1]) - 1) // 2
        values, prints, statistic = parts
        _compare(
            values, prints, statistic, np.zeros(pairs, np.float32), self._memory, self._context, self.wins
        )
        if len(self.by_variable):
            _compare_each(values, pairs, self.by_variable)
        self._left = tuple(part[..., 2 * pairs :].copy() for part in parts)  # type: ignore[assignment]


@inline
def _score(wins: Array, test: int, first: bool, second: bool) -> None:
    wins[test, 0] += first & ~second
    wins[test, 1] += second & ~first


@inline
def _slot(key: np.uint64) -> np.uint64:
    return (key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) & np.uint64(_SLOTS - 1)


@kernel
def _compare_each(values: Array, pairs: int, wins: Array) -> None:
    for variable in range(len(wins)):
        row, firsts, seconds = values[variable], 0, 0
        for pair in range(pairs):
            first, second = row[2 * pair + 1] == row[2 * pair], row[2 * pair + 2] == row[2 * pair]
            firsts += first & ~second
            seconds += second & ~first
        wins[variable, 0] += firsts
        wins[variable, 1] += seconds


@kernel
def _compare(
    values: Array, prints: Array, statistic: Array, leads: Array, memory: Array, context: Array, wins: Array
) -> None:
    for row in values:
        for pair in range(len(leads)):
            before = np.float32(row[2 * pair])
            leads[pair] += abs(np.float32(row[2 * pair + 2]) - before) - abs(
                np.float32(row[2 * pair + 1]) - before
            )
    recent = context[0]
    for pair in range(len(leads)):
        at = 2 * pair
        first, second = prints[at + 1], prints[at + 2]
        _score(wins, SAME, first == prints[at], second == prints[at])
        _score(wins, NEAR, leads[pair] > 0, leads[pair] < 0)
        lead = abs(statistic[at + 2] - statistic[at]) - abs(statistic[at + 1] - statistic[at])
        _score(wins, ALIKE, lead > 0, lead < 0)
        for step in range(2):
            recent = (recent << _CONTEXT_SHIFT) + prints[at + step]
            for kind in range(2):
                key = recent if kind else prints[at + step]
                slot = _slot(key)
                if step == 0 and memory[kind, slot, 0] == key:
                    guess = memory[kind, slot, 1]
                    _score(wins, FOLLOWS + kind, first == guess, second == guess)
                memory[kind, slot, 0], memory[kind, slot, 1] = key, prints[at + step + 1]
    context[0] = recent
