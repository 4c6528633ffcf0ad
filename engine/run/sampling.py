"""`sample`: so many samples, as one array or a block at a time."""

import math
import time
import warnings
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.budget import Budget
from tallyscope.engine.base.errors import InputError, OutOfReach
from tallyscope.engine.base.parameters import Parameter, resolve
from tallyscope.engine.base.randomness import Stream, fresh_seed
from tallyscope.engine.exact.reference import find_reference
from tallyscope.engine.problems.problem import Problem, require_problem
from tallyscope.engine.run.counting import PATIENCE, optional_reference, require_solutions
from tallyscope.engine.run.experiment import checked_seed
from tallyscope.engine.run.run import TRIALS
from tallyscope.engine.samplers.feed import Feed, thread_count
from tallyscope.engine.samplers.sampler import SAMPLERS, Kind, Sampler, default_sampler

_LARGEST_ARRAY = 8e9  # bytes
_SAMPLES = Parameter("the number of samples", int, 1, "", 0, 1e15)


def make_sampler(problem: Problem, name: str | None, options: Mapping[str, Any], budget: Budget) -> Sampler:
    """With no name, an exact sampler: an approximate one is never chosen for the user."""
    chosen = SAMPLERS[name] if name else default_sampler(problem, True, (Kind.EXACT,))
    resolve(chosen.parameters, options, chosen.name)
    reference = None
    if chosen.needs_reference and not chosen.why_not(problem):
        reference = find_reference(problem, budget) if name else optional_reference(problem, budget)
        if not name and not (reference and reference.can_draw):
            chosen = default_sampler(problem, False, (Kind.EXACT,))
    return chosen(problem, options, reference, budget)


def sample_blocks(
    sampler: Sampler, n: int, seed: int, threads: int | None, patient: bool = False
) -> Iterator[Array]:
    """The first n samples. Unless `patient`, it gives up when none has come for a long time."""
    if n < 0:
        raise InputError(f"the number of samples cannot be negative, as {n} is")
    feed = Feed(sampler, Stream(checked_seed(seed), (TRIALS,)), thread_count(threads))
    patience = math.inf if patient else PATIENCE
    deadline = time.monotonic() + patience
    for number in count():
        if not n:
            return
        samples = feed.block(number, n).samples[:n]
        if len(samples):
            n -= len(samples)
            yield samples
            deadline = time.monotonic() + patience
        elif number == 0:
            require_solutions(sampler.problem, sampler.budget)
        elif time.monotonic() > deadline:
            raise OutOfReach(
                f"{sampler.name} accepted nothing in {patience:g} s; try another sampler, or a timeout"
            )


def sample(
    problem: Problem,
    n: int,
    sampler: str | None = None,
    *,
    seed: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    **options: Any,
) -> Array:
    """An array of n samples × variables. Other keywords are the sampler's options."""
    require_problem(problem)
    n = _SAMPLES.parse(n)
    if n * max(1, len(problem.variables)) * problem.dtype.itemsize > _LARGEST_ARRAY:
        raise InputError(
            f"{n:,} samples would need more than {_LARGEST_ARRAY / 1e9:g} GB; write them to a file instead"
        )
    with Budget(timeout) as budget:
        made = make_sampler(problem, sampler, options, budget)
        if caution := made.caution(problem, made.reference):
            warnings.warn(f"{made.name}: {caution}", stacklevel=2)
        states, filled = np.empty((n, len(problem.variables)), problem.dtype, order="F"), 0
        for block in sample_blocks(
            made, n, fresh_seed() if seed is None else seed, threads, timeout is not None
        ):
            states[filled : filled + len(block)] = block
            filled += len(block)
        return states
