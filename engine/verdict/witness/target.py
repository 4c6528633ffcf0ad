"""The target distribution as the witness knows it: trusted samples, and exact chances where there are any."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import statistics_of
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Kind, Sampler, samplers_for
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.samplers.exact import Exact

ENERGY = "energy"  # −ln weight
_WORK_FOR_DRAWS, _WORK_FOR_A_PIN, _WORK_FOR_LISTING = 4.0, 0.1, 0.2
_FEWEST_DRAWS, _MOST_DRAWS, _MOST_VALUES = 300, 1 << 22, 1 << 29
_PILOT_BLOCKS, _PILOT_SAMPLES, _MOST_BLOCKS = 256, 16, 4000
_WORK_FOR_PILOT = 6.0
_MOST_LISTED, _MOST_COORDINATES = 1 << 19, 3


class Samples:
    """Some states, and the numbers that sum up each."""

    def __init__(self, problem: Problem, pieces: Sequence[Array]):
        self.problem = problem
        self.states: Array = np.ascontiguousarray(np.concatenate([piece.T for piece in pieces], axis=1)).T

    def __len__(self) -> int:
        return len(self.states)

    @cached_property
    def quantities(self) -> dict[str, Array]:
        """By name: the energy if states have weights, the problem's statistics, and any real coordinates."""
        problem, states = self.problem, self.states
        named = {ENERGY: -problem.weigh(states)} if problem.weighted and problem.cheap_weights else {}
        named |= {problem.statistic.name: problem.measure(states)[1], **statistics_of(problem, states)}
        if not problem.discrete:
            named |= zip(problem.variables[:_MOST_COORDINATES], states.T, strict=False)
        return {
            name: np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
            for name, values in named.items()
        }


class Target:
    """`most` of its samples are affordable. Their law is within `tolerance` of μ, in total variation."""

    def __init__(self, trusted: Sampler, truth: ExactSummary | None, stream: Stream, most: float):
        self.problem, self.truth, self._trusted, self._stream = trusted.problem, truth, trusted, stream
        self.source = "exact samples" if isinstance(trusted, Exact) else f"{trusted.title}'s samples"
        self.tolerance = trusted.tolerance or 0.0
        room = min(_MOST_DRAWS, _MOST_VALUES // len(self.problem.variables))
        self.most = int(max(_FEWEST_DRAWS, min(most, room)))
        self._held, self._blocks = np.empty((0, len(self.problem.variables)), self.problem.dtype), 0

    @classmethod
    def find(cls, doubted: Sampler, truth: ExactSummary | None, stream: Stream) -> "Target | None":
        """From the reference, or else from another sampler. None if no trusted one is quick enough."""
        problem, budget = doubted.problem, doubted.budget
        if not problem.variables:
            return None
        if truth and truth.reference.can_draw:
            most = _WORK_FOR_DRAWS / (truth.reference.draw_work + problem.weighing_work)
            return cls(Exact(problem, {}, truth.reference, budget), truth, stream.child(1), most)
        for kind in samplers_for(problem):
            trusted = kind.kind is Kind.EXACT or kind.tolerance is not None
            if not trusted or kind.needs_reference or kind is type(doubted) or kind.caution(problem, None):
                continue
            if (most := _affordable(kind, problem, budget, stream.child(0))) >= _FEWEST_DRAWS:
                return cls(kind(problem, {}, None, budget), truth, stream.child(1), most)
        return None

    def draw(self, size: int) -> Samples:
        """Trusted samples that have not been given before."""
        pieces, found = [self._held], len(self._held)
        while found < size:
            self._trusted.budget.check()
            pieces.append(self._trusted.draw(self._stream.child(self._blocks)).samples)
            self._blocks, found = self._blocks + 1, found + len(pieces[-1])
        used = len(pieces[-1]) - (found - size)
        pieces[-1], self._held = pieces[-1][:used], pieces[-1][used:]
        return Samples(self.problem, pieces)

    @cached_property
    def listed(self) -> tuple[Samples, Array] | None:
        """Every possible state with its chance, if they are few."""
        if not self.truth or not self.problem.discrete:
            return None
        states = self.truth.cells.states if self.truth.cells else None
        if states is None:
            limit = min(_MOST_LISTED, _MOST_VALUES // 64 // len(self.problem.variables))
            with suppress(OutOfReach):
                states = self.truth.reference.states(limit, self._trusted.budget.limited(_WORK_FOR_LISTING))
        if states is None:
            return None
        return Samples(self.problem, [states]), np.exp(self.problem.log_weight(states) - self.truth.count.log)

    def chance(self, values: Mapping[int, int]) -> float | None:
        """The exact chance that these variables have these values, if it is within reach."""
        if self.truth and len(values) == 1 and self.truth.marginals is not None:
            return float(self.truth.marginals[next(iter(values.items()))])
        if self.truth and self.truth.reference.pin_work <= _WORK_FOR_A_PIN:
            with suppress(OutOfReach):
                return math.exp(self.truth.reference.pin(values).log_count - self.truth.reference.log_count)
        return None

    def due(self, figure: str, exact: bool) -> str:
        """What a figure should be, in words that say whether it is itself from samples."""
        return f"exactly {figure}" if exact else f"about {figure} in {self.source}"


def _affordable(kind: type[Sampler], problem: Problem, budget: Budget, stream: Stream) -> float:
    """About how many samples it gives in _MOST_BLOCKS, or 0 if even a pilot takes too long."""
    samples = blocks = 0
    try:
        sampler = kind(problem, {}, None, budget.limited(_WORK_FOR_PILOT))
        while samples < _PILOT_SAMPLES and blocks < _PILOT_BLOCKS:
            samples, blocks = samples + len(sampler.draw(stream.child(blocks)).samples), blocks + 1
    except (OutOfReach, InputError):
        budget.check()
        return 0
    return samples * _MOST_BLOCKS / blocks
