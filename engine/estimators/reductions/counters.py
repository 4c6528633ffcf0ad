"""Counters of pinned problems: exact, wrong on purpose, or estimated."""

import hashlib
import math
from collections.abc import Callable, Mapping
from functools import cache

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import NoSolutions, TooLong
from tallyscope.engine.core.estimator import Context, Estimator
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference

# Given some pins and one more variable: the log count with each of its values, as a row of a table.
Counter = Callable[[Mapping[int, int], int], Array]


def _digest(pins: Mapping[int, int], variable: int, size: int) -> bytes:
    """Random bytes that depend on the question alone, because a counter that is asked twice must agree."""
    return hashlib.shake_128(repr((sorted(pins.items()), variable)).encode()).digest(size)


def exact_counter(reference: Reference) -> Counter:
    """A counter that asks the exact reference."""

    def counts(pins: Mapping[int, int], variable: int) -> Array:
        pinned = reference.pin(pins) if pins else reference
        marginals = pinned.marginals()
        if marginals is None:
            raise TooLong("counts under a pin would take too long")
        return pinned.log_count + log_of(marginals[variable])

    return counts


def remembered(counter: Counter) -> Counter:
    """The same counter, which works out each answer only once."""
    answer = cache(lambda pins, variable: counter(dict(pins), variable))
    return lambda pins, variable: answer(tuple(pins.items()), variable)


def spoilt(counter: Counter, factor: float) -> Counter:
    """Every count is too high or too low by the whole factor, as a coin decides."""

    def counts(pins: Mapping[int, int], variable: int) -> Array:
        logs = counter(pins, variable)
        coins = np.unpackbits(np.frombuffer(_digest(pins, variable, len(logs) // 8 + 1), np.uint8))
        return logs + math.log(factor) * (2.0 * coins[: len(logs)] - 1)

    return counts if factor > 1 else counter


def estimating_counter(
    problem: Problem, method: type[Estimator], epsilon: float, delta: float, budget: Budget
) -> Counter:
    """A counter that runs an estimator to a relative error of ε for each value."""

    def estimate(pins: Mapping[int, int], stream: Stream) -> float:
        try:
            estimator = method(Context(problem.pin_at(pins), None, stream, budget, epsilon, delta), {})
        except NoSolutions:
            return -math.inf
        trials = math.ceil(4 / epsilon)
        while True:
            estimator.advance_to(trials := 2 * trials)
            if (found := estimator.estimate()) and found.relative_error <= epsilon:
                return found.midpoint

    def counts(pins: Mapping[int, int], variable: int) -> Array:
        stream, logs = Stream(int.from_bytes(_digest(pins, variable, 8))), np.full(problem.width, -np.inf)
        for column, value in enumerate(problem.values[: problem.sizes[variable]].tolist()):
            logs[column] = estimate({**pins, variable: value}, stream.child(column))
        return logs

    return counts
