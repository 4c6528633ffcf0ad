"""A counter from a sampler: Z = μ(w) / Π P[next values agree with w | the earlier ones do].

With an exact sampler the interval is guaranteed whenever the run stops, and otherwise it is approximate.
A pass takes a few samples at each of up to n levels, and about ln(Z/μ(w)) ln(1/δ) / ε² passes are needed,
up to a constant.

Source: the first lecture of Stanford's Counting & Sampling (CS 263).
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of
from tallyscope.engine.core.chain import STEPS
from tallyscope.engine.core.estimator import METHODS, Estimate, Estimator
from tallyscope.engine.core.intervals import chance_interval, rate_interval
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.sampler import SAMPLERS, Kind, Sampler, default_sampler
from tallyscope.engine.estimators.product import Product
from tallyscope.engine.estimators.reductions.from_counter import ERROR, FACTOR, TreeWalk
from tallyscope.engine.estimators.reductions.vetting import Vetting, obedient_samples

_FEWEST_PILOTS, _MOST_PILOTS = 16, 64
_LEAST_AGREEMENT = 1 / 8  # on large problems a level takes variables until its factor is about this
_FEW_VARIABLES = 16
_BLOCKS_ON_CREDIT = 80  # each time that the trials grow by a factor e
_MOST_WORK_UNASKED = 20.0  # nominal seconds to a first estimate
_MOST_WORK_A_PIN = 0.05
_BLOCK_WORK = 2e-3  # nominal seconds
_BYTES_OF_SAMPLERS = 200e6
_WORK_FOR_EXACT_FACTORS = 0.05


@dataclass
class _Level:
    """One factor: the chance that a conditioned sample agrees with w on variables first to last − 1."""

    first: int
    last: int
    sampler: Sampler | None
    blocks: int = 0
    failures: int = 0  # since the last agreement
    waits: Array = field(
        default_factory=lambda: np.empty(0, np.int64)
    )  # failures before each unused agreement


def _pin_work(sampler: Sampler) -> float:
    reference = sampler.reference if sampler.needs_reference else None
    return reference.pin_work if reference else 3e-4 + 1e-6 * len(sampler.problem.sizes)


@METHODS.add
class SelfReduction(Estimator):
    """The harmonic estimator. Pilot samples, which are then discarded, fix a likely solution w.

    A pass draws at each level until a sample agrees with w, and after G failures adds
    1 + 1/2 + … + 1/G. That has mean −ln(factor), so a pass's mean is ln(Z/μ(w)).
    The interval is guaranteed if the sampler is exact; otherwise `Vetting` decides whether to give it.
    """

    name = "self-reduction"
    title = "Self-reduction"
    summary = "Multiplies conditional chances along one solution, each estimated from samples."
    rank = 60
    parameters = (
        Parameter("sampler", str, None, "Its samples' source; by default an exact one, or the one watched."),
        *(replace(passed_on, default=None, slider=None) for passed_on in (STEPS, ERROR, FACTOR)),
    )

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if problem.discrete else "it needs variables that can be pinned"

    @classmethod
    def wants_reference(cls, problem: Problem, options: Mapping[str, Any]) -> bool:
        name = options.get("sampler")
        return (SAMPLERS[name] if name else default_sampler(problem, True, (Kind.EXACT,))).needs_reference

    @classmethod
    def accompanies(cls, sampler: Sampler) -> bool:
        """Not where it would slow the run for long with nothing to show."""
        if not (sampler.kind is Kind.EXACT or isinstance(sampler, TreeWalk)):
            return False
        problem, reference, pin_work = sampler.problem, sampler.reference, _pin_work(sampler)
        log_states = min(
            float(np.log(problem.sizes).sum()), reference.log_support() if reference else math.inf
        )
        levels = min(len(problem.sizes), log_states / -math.log(_LEAST_AGREEMENT))
        level_work = pin_work + _BLOCK_WORK * max(2, 2 * _FEWEST_PILOTS / sampler.block_size)
        return pin_work <= _MOST_WORK_A_PIN and levels * level_work <= _MOST_WORK_UNASKED

    def prepare(self) -> None:
        self._sampler, steps_given = self._choose_sampler()
        self._vetting = None if self._sampler.kind is Kind.EXACT else Vetting(self.context, steps_given)
        self._block_size = self._sampler.block_size  # at first; a chain's falls if it needs more steps
        self._latest = 0, self._sampler  # the last one conditioned, after so many variables
        self._exact_logs: Array | None = None
        self._solution = np.zeros(len(self.problem.variables), self.problem.dtype)
        self._levels: list[_Level] = []
        self._labels: tuple[str, ...] = ()
        self.weigh = 0.0
        self._drawn = 0.0
        # Finished passes: running totals of samples used and of harmonic sums, up to each.
        self._costs, self._sums = np.zeros(1, np.int64), np.zeros(1)
        self._failures = np.zeros((1, 1), np.int64)  # the same, for each level
        self._passes_before = self._shown = 0
        self._work = self._all_work()

    def _choose_sampler(self) -> tuple[Sampler, bool]:
        """The sampler, and whether its steps are the user's choice."""
        context = self.context
        options = {key: value for key, value in self.options.items() if value is not None}
        watched = context.blocks.sampler if context.blocks else None
        if name := options.pop("sampler", None):
            chosen = SAMPLERS[name]
        elif watched and watched.kind in (Kind.CHAIN, Kind.APPROXIMATE):
            chosen, options = type(watched), {**watched.options, **options}
        else:
            chosen = default_sampler(self.problem, context.reference is not None, (Kind.EXACT,))
        return chosen(self.problem, options, context.reference, context.budget), "steps" in options

    def advance_to(self, trials: int) -> None:
        # Blocks are drawn ahead of the passes that use them, but never far ahead of the trials asked for.
        credit = self._block_size * _BLOCKS_ON_CREDIT * math.log1p(trials / 20)
        while self._costs[-1] <= trials and self._drawn < trials + credit:
            self.context.budget.check()
            next(self._work)
            if self._vetting:
                self._vetting.keep_up(_BLOCK_WORK)
            self._drawn += self._block_size
        self._shown = int(np.searchsorted(self._costs, trials, side="right")) - 1

    def estimate(self) -> Estimate | None:
        passes = self._passes_before + self._shown
        if not passes:
            return self._vetting.vetted(None) if self._vetting else None
        total, delta = float(self._sums[self._shown]), self.context.delta
        low, high = rate_interval(total, float(passes), float(len(self._levels)), delta)
        log, low, high = (self.weigh + theta for theta in (total / passes, low, high))
        estimate = Estimate(log, low, high, 1 - delta, not self._vetting, int(self._costs[self._shown]))
        return self._vetting.vetted(estimate) if self._vetting else estimate

    def exhausted(self) -> str | None:
        return self._vetting.doubt if self._vetting else None

    def details(self) -> Product | None:
        passes, delta = float(self._passes_before + self._shown), self.context.delta
        if not passes:
            return None
        samples = (passes + self._failures[:, self._shown]).tolist()
        rows = [(passes / drawn, *chance_interval(passes, drawn, delta)) for drawn in samples]
        logs, lows, highs = log_of(np.array(rows).T)
        axis = "each value, given those to its left"
        return Product(axis, self._labels, logs, lows, highs, self.weigh, True, self._exact_logs)

    def _describe_levels(self) -> None:
        problem, reference, names = self.problem, self.context.reference, self.problem.variables
        values = list(enumerate(self._solution.tolist()))
        self._labels = tuple(
            f"{names[level.first]} to {names[level.last - 1]}"
            if level.last - level.first > 2
            else problem.describe_values(dict(values[level.first : level.last]))
            for level in self._levels
        )
        if (
            self.context.blocks
            and reference
            and reference.pin_work * len(self._levels) < _WORK_FOR_EXACT_FACTORS
        ):
            logs = [reference.pin(dict(values[: level.last])).log_count for level in self._levels]
            self._exact_logs = np.diff([reference.log_count, *logs])

    def _all_work(self) -> Iterator[None]:
        """Yields after each block that it draws."""
        yield from self._choose_solution()
        self.weigh = float(self.problem.log_weight(self._solution)[0])
        self._describe_levels()
        for turn in count():
            # Rebuilding a level's sampler is costly, so it then serves for more passes.
            wanted = 1 if self._levels[-1].sampler else min(2**turn, 4096)
            for number, level in enumerate(self._levels):
                yield from self._serve(level, number, wanted)
            self._finish_passes()

    def _serve(self, level: _Level, number: int, passes: int) -> Iterator[None]:
        while len(level.waits) < passes:
            self._draw_at(level, level.sampler or self._conditioned(level.first), number)
            yield

    def _conditioned(self, variables: int) -> Sampler:
        pinned, sampler = self._latest if self._latest[0] <= variables else (0, self._sampler)
        if pinned < variables:
            self._drawn += self._block_size * _pin_work(sampler) / _BLOCK_WORK
            sampler = sampler.pinned(dict(enumerate(self._solution[pinned:variables].tolist(), pinned)))
        self._latest = variables, sampler
        if self._vetting:
            self._vetting.settle(sampler, variables)
        return sampler

    def _choose_solution(self) -> Iterator[None]:
        size, first, reference = len(self._solution), 0, self._sampler.reference
        level_bytes = 100 * (size + 1) + (
            reference.pin_bytes if reference and self._sampler.needs_reference else 0
        )
        while first < size or not self._levels:
            sampler, number = self._conditioned(first), len(self._levels)
            blocks: list[Array] = []
            while sum(map(len, blocks)) < np.clip(sampler.block_size, _FEWEST_PILOTS, _MOST_PILOTS):
                stream = self.context.stream.child(0, number, len(blocks))
                pilots = obedient_samples(sampler, stream, self._solution[:first], self.problem)[:1024]
                if sampler.kind is Kind.BROKEN:
                    pilots = pilots[sampler.problem.log_weight(pilots) > -np.inf]
                blocks.append(pilots)
                yield
            last = self._follow_majority(np.concatenate(blocks), first)
            self._levels.append(
                _Level(first, last, sampler if number * level_bytes < _BYTES_OF_SAMPLERS else None)
            )
            yield from self._serve(self._levels[-1], number, 1)
            first = last

    def _follow_majority(self, pilots: Array, first: int) -> int:
        """Extend w from `first` by the pilots' likeliest values, and return where this level ends."""
        size = len(self._solution)
        # A lone pilot agrees with itself to the end, so a level must stop while a few are left.
        least = len(pilots) if size <= _FEW_VARIABLES else max(3, len(pilots) * _LEAST_AGREEMENT)
        while len(pilots) >= least:
            self._solution[first:] = pilots[0, first:]
            disputed = np.flatnonzero((pilots[:, first:] != pilots[0, first:]).any(axis=0))
            if not len(disputed):
                return size
            variable = first + int(disputed[0])
            seen = pilots[:, variable]
            self._solution[variable] = self.problem.values[np.bincount(seen % self.problem.width).argmax()]
            pilots, first = pilots[seen == self._solution[variable]], variable + 1
        return first

    def _draw_at(self, level: _Level, sampler: Sampler, number: int) -> None:
        stream = self.context.stream.child(1, number, level.blocks)
        samples = obedient_samples(sampler, stream, self._solution[: level.first], self.problem)
        span = slice(level.first, level.last)
        agreements = np.flatnonzero((samples[:, span] == self._solution[span]).all(axis=1))
        marks = np.concatenate([[-1 - level.failures], agreements])
        level.waits = np.concatenate([level.waits, np.diff(marks) - 1])
        level.failures = len(samples) - 1 - int(marks[-1])
        level.blocks += 1

    def _finish_passes(self) -> None:
        passes = min(len(level.waits) for level in self._levels)
        waits = np.array([level.waits[:passes] for level in self._levels])
        for level in self._levels:
            level.waits = level.waits[passes:]
        harmonic = np.concatenate([[0.0], np.cumsum(1 / np.arange(1, waits.max() + 1))])
        self._passes_before += len(self._costs) - 1
        self._failures = self._failures[:, -1:] + np.cumsum(np.pad(waits, ((0, 0), (1, 0))), axis=1)
        self._costs = np.cumsum(np.concatenate([self._costs[-1:], (waits + 1).sum(axis=0)]))
        self._sums = np.cumsum(np.concatenate([self._sums[-1:], harmonic[waits].sum(axis=0)]))
