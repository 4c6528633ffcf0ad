"""A counter from a sampler: Z = μ(w) / Π P[next values agree with w | the earlier ones do]."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from tallyscope.engine.base.arrays import Array, log_of
from tallyscope.engine.base.parameters import Parameter
from tallyscope.engine.estimators.estimator import METHODS, Estimate, Estimator
from tallyscope.engine.estimators.product import Product
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.reductions.from_counter import ERROR, FACTOR, TreeWalk
from tallyscope.engine.samplers.chain import STEPS
from tallyscope.engine.samplers.sampler import SAMPLERS, Kind, Sampler, default_sampler
from tallyscope.engine.stats.intervals import chance_interval, rate_interval

_PILOT_SAMPLES = 64
_LEAST_AGREEMENT = 1 / 8  # on large problems a level takes variables until its factor is about this
_FEW_VARIABLES = 16
_BLOCKS_ON_CREDIT = 96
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


@METHODS.add
class SelfReduction(Estimator):
    """The harmonic estimator. Pilot samples, which are then discarded, fix a likely solution w.

    A pass draws at each level until a sample agrees with w, and after G failures adds
    1 + 1/2 + … + 1/G. That has mean −ln(factor), so a pass's mean is ln(Z/μ(w)).
    The interval is guaranteed if the sampler is exact; otherwise it leaves out the sampler's own error.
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
        return sampler.kind is Kind.EXACT or isinstance(sampler, TreeWalk)

    def prepare(self) -> None:
        self._sampler = self._choose_sampler()
        self._exact_logs: Array | None = None
        self._solution = np.zeros(len(self.problem.variables), self.problem.dtype)
        self._levels: list[_Level] = []
        self._labels: tuple[str, ...] = ()
        self._log_weight = 0.0
        self._drawn = 0.0
        # Finished passes: running totals of samples used and of harmonic sums, up to each.
        self._costs, self._sums = np.zeros(1, np.int64), np.zeros(1)
        self._failures = np.zeros((1, 1), np.int64)  # the same, for each level
        self._passes_before = self._shown = 0
        self._work = self._all_work()

    def _choose_sampler(self) -> Sampler:
        context = self.context
        options = {key: value for key, value in self.options.items() if value is not None}
        watched = context.feed.sampler if context.feed else None
        if name := options.pop("sampler", None):
            chosen = SAMPLERS[name]
        elif watched and watched.kind in (Kind.CHAIN, Kind.APPROXIMATE):
            chosen, options = type(watched), {**watched.options, **options}
        else:
            chosen = default_sampler(self.problem, context.reference is not None, (Kind.EXACT,))
        return chosen(self.problem, options, context.reference, context.budget)

    def advance_to(self, trials: int) -> None:
        # Blocks are drawn ahead of the passes that use them, but never far ahead of the trials asked for.
        credit = self._sampler.block_size * min(_BLOCKS_ON_CREDIT, 4 * trials)
        while self._costs[-1] <= trials and self._drawn < trials + credit:
            self.context.budget.check()
            next(self._work)
            self._drawn += self._sampler.block_size
        self._shown = int(np.searchsorted(self._costs, trials, side="right")) - 1

    def estimate(self) -> Estimate | None:
        passes = self._passes_before + self._shown
        if not passes:
            return None
        total, delta = float(self._sums[self._shown]), self.context.delta
        low, high = rate_interval(total, float(passes), float(len(self._levels)), delta)
        log, low, high = (self._log_weight + theta for theta in (total / passes, low, high))
        exact = self._sampler.kind is Kind.EXACT
        return Estimate(log, low, high, 1 - delta, guaranteed=exact, trials=int(self._costs[self._shown]))

    def details(self) -> Product | None:
        passes, delta = float(self._passes_before + self._shown), self.context.delta
        if not passes:
            return None
        samples = (passes + self._failures[:, self._shown]).tolist()
        rows = [(passes / drawn, *chance_interval(passes, drawn, delta)) for drawn in samples]
        logs, lows, highs = log_of(np.array(rows).T)
        axis = "each value, given those to its left"
        return Product(axis, self._labels, logs, lows, highs, self._log_weight, True, self._exact_logs)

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
            self.context.feed
            and reference
            and reference.pin_work * len(self._levels) < _WORK_FOR_EXACT_FACTORS
        ):
            logs = [reference.pin(dict(values[: level.last])).log_count for level in self._levels]
            self._exact_logs = np.diff([reference.log_count, *logs])

    def _all_work(self) -> Iterator[None]:
        """Yields after each block that it draws."""
        yield from self._choose_solution()
        self._log_weight = float(self.problem.log_weight(self._solution)[0])
        self._describe_levels()
        for turn in count():
            # Rebuilding a level's sampler is costly, so it then serves for more passes.
            wanted = 1 if self._levels[-1].sampler else min(2**turn, 4096)
            for number, level in enumerate(self._levels):
                sampler = level.sampler
                while len(level.waits) < wanted:
                    sampler = sampler or self._conditioned(level.first)
                    self._draw_at(level, sampler, number)
                    yield
            self._finish_passes()

    def _conditioned(self, variables: int) -> Sampler:
        pins = dict(enumerate(self._solution[:variables].tolist()))
        reference = self._sampler.reference if self._sampler.needs_reference else None
        work = reference.pin_work if reference else 2e-6 * len(self._solution)
        self._drawn += self._sampler.block_size * work / _BLOCK_WORK
        return self._sampler.pinned(pins) if pins else self._sampler

    def _choose_solution(self) -> Iterator[None]:
        size, first, reference = len(self._solution), 0, self._sampler.reference
        level_bytes = 100 * (size + 1) + (
            reference.pin_bytes if reference and self._sampler.needs_reference else 0
        )
        while first < size or not self._levels:
            sampler, number = self._conditioned(first), len(self._levels)
            blocks: list[Array] = []
            while sum(map(len, blocks)) < min(_PILOT_SAMPLES, max(8, sampler.block_size)):
                pilots = sampler.draw(self.context.stream.child(0, number, len(blocks))).samples[:1024]
                if sampler.kind is Kind.BROKEN:
                    pilots = pilots[sampler.problem.log_weight(pilots) > -np.inf]
                blocks.append(pilots)
                yield
            last = self._follow_majority(np.concatenate(blocks), first)
            self._levels.append(
                _Level(first, last, sampler if number * level_bytes < _BYTES_OF_SAMPLERS else None)
            )
            first = last

    def _follow_majority(self, pilots: Array, first: int) -> int:
        """Extend w from `first` by the pilots' likeliest values, and return where this level ends."""
        size, agreeing = len(self._solution), np.arange(len(pilots))
        least = len(pilots) * (1 if size <= _FEW_VARIABLES else _LEAST_AGREEMENT)
        for variable in range(first, size):
            seen = pilots[agreeing, variable]
            self._solution[variable] = self.problem.values[np.bincount(seen % self.problem.width).argmax()]
            agreeing = agreeing[seen == self._solution[variable]]
            if len(agreeing) < least:
                return variable + 1
        return size

    def _draw_at(self, level: _Level, sampler: Sampler, number: int) -> None:
        samples = sampler.draw(self.context.stream.child(1, number, level.blocks)).samples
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
