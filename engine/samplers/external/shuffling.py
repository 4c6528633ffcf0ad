"""Sorted, merged or weighted samples, made into plain ones in a random order.

Independent samples are exchangeable, so once shuffled they have the law of the sequence that was drawn,
and the sequential tests keep their guarantee. Weighted samples are thinned as by rejection sampling, with
the largest weight seen standing in for the largest that there is, which makes the result approximate.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.formats.samples.values import are_weights, numberings

_VALUES_A_PIECE = 1 << 19
_MOST_HELD = 200_000_000  # values of a sorted or merged file, which must be held to be shuffled
_MOST_SHUFFLED = 50_000_000
_LEAST_TO_SEEM_SORTED = 20
_WEIGHTS_COMPARED = 1000
_MOST_HELD_OF_ONE_WEIGHT = 10_000_000  # values

Rows = tuple[Array, Array | None]  # states, and any counts or log weights


class Shuffler:
    """Holds samples back for as long as they may be sorted or merged."""

    def __init__(self, problem: Problem, rng: np.random.Generator):
        self._problem, self._rng, self._heaviest = problem, rng, -np.inf
        self._by_weight = _WeightOrder(problem)
        self.ordered, self.weights_are_targets = True, False

    def pieces(self, given: Iterable[Rows | None], keep_order: bool = False) -> Iterator[Array | None]:
        """None, given or returned, means that there are no more for now."""
        held: list[tuple[Array, Array]] = []
        holding, merged, by_value, values = not keep_order, False, True, 0
        for rows in given:
            if rows and rows[1] is not None:
                if keep_order and are_weights(rows[1]):
                    raise InputError("a chain's states cannot have weights")
                if keep_order and (rows[1] != 1).any():
                    raise InputError("its repeats are merged, so it does not give a chain's states in order")
                merged = holding = not keep_order
            if not holding:
                yield rows and rows[0]
                continue
            if rows:
                held.append(_runs(rows[0]) if rows[1] is None else (rows[0], rows[1]))
                values += held[-1][0].size
                by_value = by_value and not merged and _may_be_sorted(held)
                if merged or self._by_weight.may_hold(held[-1][0], values) or by_value:
                    if values > _MOST_HELD:
                        raise InputError("it is sorted or merged, and too large to shuffle")
                    yield np.empty((0, 0))
                    continue
            if held:
                yield from self._release(held, merged, rows is None and (by_value or self._by_weight.shown))
                held, holding = [], False
            if rows is None:
                yield None
        if held:
            yield from self._release(held, merged, by_value or self._by_weight.shown)

    def _release(self, held: list[tuple[Array, Array]], merged: bool, is_sorted: bool) -> Iterator[Array]:
        states, copies = map(np.concatenate, zip(*held, strict=True))
        if are_weights(copies):
            copies = self._thinned(states, copies)
        if (total := copies.sum(dtype=np.float64)) > _MOST_SHUFFLED:
            raise InputError(f"it is sorted or merged, and holds more than {_MOST_SHUFFLED:,} samples")
        rows = np.repeat(np.arange(len(states), dtype=np.int32), copies)
        if merged or (is_sorted and len(states) > 1 and total >= _LEAST_TO_SEEM_SORTED):
            self.ordered = False
            self._rng.shuffle(rows)
        size = max(1, _VALUES_A_PIECE // max(1, states.shape[1]))
        for first in range(0, len(rows), size):
            yield states[rows[first : first + size]]

    def _thinned(self, states: Array, log_weights: Array) -> Array:
        """1 for each sample that is kept, and 0 for the others."""
        own, weighed = (
            _log_weights(self._problem, states[:_WEIGHTS_COMPARED]),
            log_weights[:_WEIGHTS_COMPARED],
        )
        known = np.isfinite(own) & np.isfinite(weighed)
        if known.any() and np.ptp(own[known]) > 0:
            self.weights_are_targets = bool(np.ptp(own[known] - weighed[known]) < 0.05 * np.ptp(own[known]))
        self._heaviest = max(self._heaviest, log_weights.max(initial=-np.inf))
        return (log_weights > self._heaviest - self._rng.exponential(size=len(states))).astype(np.int64)


def _log_weights(problem: Problem, states: Array) -> Array:
    """Of samples whose numbering has yet to be chosen."""
    readings = (each.decode(states) for each in numberings(problem))
    return problem.log_weight(next((each for each in readings if problem.in_range(each).all()), states))


class _WeightOrder:
    """Whether samples are sorted by weight, as annealers list theirs by energy."""

    def __init__(self, problem: Problem):
        self._problem, self._last = problem, np.empty(0)
        self._rises = self._falls = not (problem.weighted and problem.cheap_weights)

    @property
    def shown(self) -> bool:
        return self._rises != self._falls

    def may_hold(self, states: Array, values: int) -> bool:
        """Take the next states, with which so many values are held."""
        if self._rises and self._falls:
            return False
        logs = np.append(self._last, _log_weights(self._problem, states))
        gaps, self._last = np.diff(logs) if np.isfinite(logs).all() else np.array([-1, 1]), logs[-1:]
        self._rises |= bool((gaps > 1e-9).any())
        self._falls |= bool((gaps < -1e-9).any())
        return self.shown or (not self._rises and values <= _MOST_HELD_OF_ONE_WEIGHT)


def _runs(states: Array) -> tuple[Array, Array]:
    """With each run of equal samples as one."""
    starts = np.flatnonzero(np.append(True, (states[1:] != states[:-1]).any(axis=1)))
    return states[starts], np.diff(starts, append=len(states))


def _may_be_sorted(held: list[tuple[Array, Array]]) -> bool:
    """Whether the latest samples go on in one direction, or keep long runs of repeats together."""
    latest, copies = held[-1]
    states = np.concatenate([earlier[-2:] for earlier, _ in held[-2:-1]] + [latest])
    if len(states) < 2:
        return True
    gaps = (states[1:] > states[:-1]).astype(np.int8) - (states[1:] < states[:-1])
    turns = gaps[np.arange(len(gaps)), (gaps != 0).argmax(axis=1)]
    if turns.min() >= 0 or turns.max() <= 0:
        return True
    long_runs = copies.sum() >= _LEAST_TO_SEEM_SORTED * len(latest)
    return bool(long_runs and len(np.unique(latest, axis=0)) == len(latest))
