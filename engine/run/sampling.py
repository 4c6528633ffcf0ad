"""`sample`: so many samples, as one array or a block at a time."""

import math
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.chain import Chain, LocalChain
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.parameters import Parameter, resolve
from tallyscope.engine.core.problem import Problem, require_problem
from tallyscope.engine.core.randomness import Stream, fresh_seed
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.core.sampler import SAMPLERS, Kind, Sampler, default_sampler, samplers_for
from tallyscope.engine.core.trial_blocks import TrialBlocks, thread_count
from tallyscope.engine.run.counting import STALL_SECONDS, optional_reference, require_solutions
from tallyscope.engine.run.experiment import checked_seed
from tallyscope.engine.run.run import TRIALS
from tallyscope.engine.samplers.exact import Exact
from tallyscope.engine.samplers.hidden_modes import Modes
from tallyscope.engine.samplers.opposed_starts import settled_steps

_LARGEST_ARRAY = 8e9  # bytes
_SAMPLES = Parameter("the number of samples", int, 1, "", 0, 1e15)
_WORK_TO_MIX, _WORK_FOR_EXACT_STARTS = 8.0, 2.0  # nominal seconds
_SECONDS_A_TRY = 3.0  # by the clock, since only the advice depends on it
_SECONDS_IF_FUTILE = 3.0  # to wait for a first sample, where hardly any trial is expected to succeed
_BLOCKS_A_TRY = 50
_CHECKS = Stream(0)  # so that a chain's steps do not depend on the seed


def make_sampler(problem: Problem, name: str | None, options: Mapping[str, Any], budget: Budget) -> Sampler:
    """With no name, an exact sampler: an approximate one is never chosen for the user.

    A chain with no `steps` gets enough for opposed starts to agree, or raises OutOfReach.
    """
    chosen = SAMPLERS[name] if name else default_sampler(problem, True, (Kind.EXACT,))
    resolve(chosen.parameters, options, chosen.name)
    reference = None
    if chosen.needs_reference and not chosen.why_not(problem):
        reference = find_reference(problem, budget) if name else optional_reference(problem, budget)
        if not name and not (reference and reference.can_draw):
            chosen = default_sampler(problem, False, (Kind.EXACT,))
    sampler = chosen(problem, options, reference, budget)
    if isinstance(sampler, Chain) and options.get("steps") is None:
        sampler.set_steps(_default_steps(sampler))
    return sampler


def _default_steps(chain: Chain) -> int:
    """Where a mode can hide from every other start, exact samples must be among them."""
    problem, budget = chain.problem, chain.budget
    may_hide = Modes(problem, budget).may_hide
    if may_hide:
        chain.reference = optional_reference(problem, budget.limited(_WORK_FOR_EXACT_STARTS))
    steps = settled_steps(chain, _CHECKS, _WORK_TO_MIX)
    if may_hide and not (chain.reference and chain.reference.can_draw):
        raise OutOfReach(
            f"{chain.name} could miss a hidden mode here; to assume that there is none, set the option "
            f"steps={steps}, which is enough for opposed starts to agree"
        )
    return steps


@contextmanager
def advising(problem: Problem, name: str | None, budget: Budget) -> Iterator[None]:
    """Where sampling is out of reach, add to the reason a sampler that has been tried and works."""
    try:
        yield
    except OutOfReach as failure:
        raise OutOfReach(f"{failure}{_advice(problem, name, budget)}") from None


def _advice(problem: Problem, failed: str | None, budget: Budget) -> str:
    kinds = (Kind.EXACT, Kind.CHAIN, Kind.APPROXIMATE) if failed else (Kind.CHAIN, Kind.APPROXIMATE)
    others = [each for each in samplers_for(problem) if each.kind in kinds and each.name != failed]
    others = [each for each in others if each is Exact or not each.needs_reference]
    # After the reference, a sampler that moves many variables at once is the likeliest to work.
    for other in sorted(others, key=lambda each: (each is not Exact, issubclass(each, LocalChain))):
        with suppress(OutOfReach, InputError), Budget(_SECONDS_A_TRY, parent=budget) as trial:
            if problem.is_opaque or not other.caution(problem, None):  # there, every chain has one
                sampler = make_sampler(problem, other.name, {}, trial)
                if any(len(sampler.draw(_CHECKS.child(number)).samples) for number in range(_BLOCKS_A_TRY)):
                    return f". The sampler {other.name} ({other.kind.value}) works here"
    with suppress(OutOfReach):
        budget.check()
        return f". No other sampler worked in a short trial{_last_resort(problem, failed, budget)}"
    return ""


def _last_resort(problem: Problem, failed: str | None, budget: Budget) -> str:
    chains = [each for each in samplers_for(problem) if each.kind is Kind.CHAIN]
    if chains and all(each.name != failed for each in chains):
        with suppress(OutOfReach, InputError), Budget(_SECONDS_A_TRY, parent=budget) as trial:
            chains[0](problem, {}, None, trial)
            return f". {chains[0].name} runs if you set its option steps, but may be far from exact"
    return ""


def sample_blocks(
    sampler: Sampler, n: int, seed: int, threads: int | None, patient: bool = False
) -> Iterator[Array]:
    """The first n samples. Unless `patient`, it gives up when none has come for a long time."""
    if n < 0:
        raise InputError(f"the number of samples cannot be negative, as {n} is")
    blocks = TrialBlocks(sampler, Stream(checked_seed(seed), (TRIALS,)), thread_count(threads))
    patience = math.inf if patient else STALL_SECONDS
    if not patient and not sampler.is_worthwhile(sampler.problem) and sampler.kind is Kind.EXACT:
        patience = _SECONDS_IF_FUTILE
    deadline = time.monotonic() + patience
    for number in count():
        if not n:
            return
        samples = blocks.block(number, n).samples[:n]
        if len(samples):
            n -= len(samples)
            yield samples
            patience = max(patience, STALL_SECONDS)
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
    with Budget(timeout) as budget, advising(problem, sampler, budget):
        budget.threads = thread_count(threads)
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
