"""Counters of pinned problems: exact, wrong on purpose, or estimated."""

import hashlib
import math
from collections.abc import Callable, Mapping

import numpy as np

from tallyscope.engine.base.arrays import Array, log_of
from tallyscope.engine.base.budget import Budget
from tallyscope.engine.base.errors import NoSolutions, OutOfReach
from tallyscope.engine.base.randomness import Stream
from tallyscope.engine.estimators.estimator import Context, Estimator
from tallyscope.engine.exact.reference import Reference
from tallyscope.engine.problems.problem import Problem

# Given some pins and one more variable: the log count with each of its values, as a row of a table.
Counter = Callable[[Mapping[int, int], int], Array]


def _stream_of(pins: Mapping[int, int], variable: int) -> Stream:
    """A counter that is asked twice must answer the same."""
    question = repr((sorted(pins.items()), variable)).encode()
    return Stream(int.from_bytes(hashlib.blake2b(question, digest_size=8).digest()))


def exact_counter(reference: Reference) -> Counter:
    def counts(pins: Mapping[int, int], variable: int) -> Array:
        pinned = reference.pin(pins) if pins else reference
        marginals = pinned.marginals()
        if marginals is None:
            raise OutOfReach("counts under a pin would take too long")
        return pinned.log_count + log_of(marginals[variable])

    return counts


def count_errors(pins: Mapping[int, int], variable: int, width: int) -> Array:
    """+1 for each value whose count `spoilt` makes too high, and −1 for the others."""
    return 2 * _stream_of(pins, variable).generator().integers(2, size=width) - 1


def spoilt(counter: Counter, factor: float) -> Counter:
    """Every count is too high or too low by the whole factor, as a coin decides."""

    def counts(pins: Mapping[int, int], variable: int) -> Array:
        logs = counter(pins, variable)
        return logs + math.log(factor) * count_errors(pins, variable, len(logs))

    return counts if factor > 1 else counter


def estimating_counter(
    problem: Problem, method: type[Estimator], epsilon: float, delta: float, budget: Budget
) -> Counter:
    def estimate(pins: Mapping[int, int], stream: Stream) -> float:
        try:
            estimator = method(Context(problem.pin(pins), None, stream, budget, epsilon, delta), {})
        except NoSolutions:
            return -math.inf
        trials = math.ceil(4 / epsilon)
        while True:
            estimator.advance_to(trials := 2 * trials)
            if (found := estimator.estimate()) and found.relative_error <= epsilon:
                return found.midpoint

    def counts(pins: Mapping[int, int], variable: int) -> Array:
        stream, logs = _stream_of(pins, variable), np.full(problem.width, -np.inf)
        for column, value in enumerate(problem.values[: problem.sizes[variable]].tolist()):
            logs[column] = estimate({**pins, variable: value}, stream.child(column))
        return logs

    return counts
