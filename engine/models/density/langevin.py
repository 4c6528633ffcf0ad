"""Samplers that follow the score: x ← x + ε∇log μ(x) + √(2ε) × noise.

ε is `step_size` × bandwidth², so that a setting means the same at any scale.

MALA leaves μ stationary at any step size. Plain and annealed Langevin are biased at every step size. None
has a bound on its mixing time here. A step visits every point of the mixture once.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import STEPS, Chain
from tallyscope.engine.core.counts import number, percent
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.moves import Moves, Proposed
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial, block_size_for
from tallyscope.engine.models.density.density import Density
from tallyscope.engine.models.density.mixture import evaluate

# From 2 up, an unadjusted step overshoots a bump by more than it started from, and diverges.
STEP_SIZE = Parameter(
    "step_size", float, 0.5, "ε, as a share of the bandwidth squared.", 1e-6, 1.95, (0.02, 1.9)
)
_ABREAST = 16  # fewer replicas than this waste the processor's vectors


class ScoreSampler(Sampler):
    """A sampler that moves points along the gradient of log μ."""

    problem: Density

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if isinstance(problem, Density) else "it needs the score ∇log μ of a density"

    @abstractmethod
    def film(self, stream: Stream, size: int, frames: int) -> Iterator[tuple[str, Array]]:
        """Where so many replicas are at about so many moments from their start, with captions."""

    @property
    def _move_work(self) -> float:
        return self.problem.weight_work + 2e-8

    def _move(self, states: Array, width: float, rates: Array, adjusted: bool, stream: Stream) -> Array:
        """One step for each rate, on the mixture of this width. Returns the last step's trace."""
        generator, at = stream.generator(), np.array(states.T, order="C")
        trace = np.empty((3, len(states)))
        for first, last in self.budget.spans(len(rates), self._move_work * len(states)):
            sizes = rates[first:last] * width**2
            noise = generator.standard_normal((len(sizes), 2, len(states)))
            coins = generator.standard_exponential((len(sizes) * adjusted, len(states)))
            _move(self.problem.points, width, sizes, noise, coins, at, trace, np.empty((2, 4, len(states))))
        states[:] = at.T
        return trace


@SAMPLERS.add
class Langevin(ScoreSampler, Chain):
    """The unadjusted Langevin algorithm, whose bias shrinks with its step."""

    name = "langevin"
    title = "Langevin"
    summary = "Follows the score and adds noise. It never weighs μ, so any step above zero leaves a bias."
    rank = 72
    parameters = (STEPS, STEP_SIZE)  # type: ignore[misc]
    adjusted: ClassVar[bool] = False
    updates_all = True

    def prepare(self) -> None:
        self.step_work = self._move_work
        super().prepare()
        self.block_size = max(self.block_size, _ABREAST)

    def update(self, states: Array, steps: int, stream: Stream) -> None:
        self._step(states, steps, stream)

    def _step(self, states: Array, steps: int, stream: Stream) -> Array:
        rates = np.full(steps, self.options["step_size"])
        return self._move(states, self.problem.bandwidth, rates, self.adjusted, stream)

    def film(self, stream: Stream, size: int, frames: int) -> Iterator[tuple[str, Array]]:
        states, shown = np.tile(self.start, (size, 1)), min(self.steps, frames)
        for step in range(shown + 1):
            yield f"step {step:,} of {self.steps:,}", states
            states = self.walk(states, 1, stream.child(step))

    def explain_move(self, state: Array, stream: Stream) -> Trial:
        problem, moved = self.problem, np.array([state], np.float64)
        *proposed, log_chance = self._step(moved, 1, stream)[:, 0].tolist()
        size, score = self.options["step_size"] * problem.bandwidth**2, problem.score(state)[0]
        path = np.array([state, state + size * score, proposed])
        sentences = (
            f"The score at x = {problem.state_text(state)} is {problem.state_text(score)}.",
            f"Added ε = {number(size, 3)} times that, and noise.",
        )
        end = problem.state_text(path[-1])
        accepted = bool((moved[0] == path[-1]).all())
        chance = percent(math.exp(min(log_chance, 0.0)))
        outcome = f"{'Accepted' if accepted else 'Rejected'} {end}; its chance was {chance}."
        told = *sentences, outcome if self.adjusted else f"Moved to {end}, without checking μ."
        moves = Moves.of(
            Proposed(state, sentences, state, path[-1], path=path),
            Proposed(moved[0], told, state, path[-1], accepted, path=path),
            least_seconds=0.08,
        )
        return Trial(moved[0], told, accepted if self.adjusted else None, details=path, moves=moves)


@SAMPLERS.add
class Mala(Langevin):
    """The Metropolis-adjusted Langevin algorithm."""

    name = "mala"
    title = "MALA"
    summary = "Langevin's step as a Metropolis proposal, which makes μ stationary at any step size."
    rank = 70
    parameters = (STEPS, replace(STEP_SIZE, high=100, slider=(0.02, 4.0)))  # type: ignore[misc]
    adjusted = True


@SAMPLERS.add
class AnnealedLangevin(ScoreSampler):
    """Blurring μ widens its bumps, so each level's score is exact. At the last, the step shrinks to zero."""

    name = "annealed-langevin"
    title = "Annealed Langevin"
    summary = "Langevin on blurred copies of μ, from wide noise to narrow, so that it finds distant bumps."
    kind = Kind.APPROXIMATE
    rank = 74
    parameters = (
        Parameter("levels", int, 12, "Widths of noise, from the widest down to none.", 1, 1000),
        Parameter("steps", int, 40, "Updates at each level.", 1, 1e6),
        replace(STEP_SIZE, default=0.3, help="ε, as a share of the level's width squared."),
    )

    def prepare(self) -> None:
        problem, levels, steps = self.problem, self.options["levels"], self.options["steps"]
        self._widest = math.hypot(problem.bandwidth, problem.radii.max())
        self._widths = np.geomspace(problem.bandwidth, self._widest, levels)[::-1].tolist()
        self._steady = np.full(steps, self.options["step_size"])
        self._fading = self._steady * np.linspace(1, 0, steps, endpoint=False)
        self.block_size = block_size_for(self._move_work * levels * steps, least=_ABREAST)

    def film(self, stream: Stream, size: int, frames: int) -> Iterator[tuple[str, Array]]:
        states = self.problem.centre + self._widest * stream.generator().standard_normal((size, 2))
        yield "pure noise", states.copy()
        levels = len(self._widths)
        for level, width in enumerate(self._widths, 1):
            rates = self._fading if level == levels else self._steady
            for part, some in enumerate(np.array_split(rates, min(len(rates), max(1, frames // levels)))):
                self._move(states, width, some, False, stream.child(level, part))
                yield f"level {level} of {levels}, width {number(width, 3)}", states.copy()

    def _paths(self, stream: Stream) -> Array:
        return np.array([states for _, states in self.film(stream, self.block_size, 1)])

    def draw(self, stream: Stream) -> Block:
        return Block(self._paths(stream)[-1])

    def explain(self, stream: Stream, index: int) -> Trial:
        problem, path = self.problem, self._paths(stream)[:, index].copy()
        sentences = (
            f"Began as pure noise, at {problem.state_text(path[0])}.",
            f"Followed the score at widths {number(self._widths[0], 3)} to {number(problem.bandwidth, 3)}.",
            f"Ended at {problem.state_text(path[-1])}.",
        )
        return Trial(path[-1], sentences, details=path)


@kernel
def _move(
    points: Array,
    width: float,
    sizes: Array,
    noise: Array,
    coins: Array,
    at: Array,
    trace: Array,
    found: Array,
) -> None:
    # The trace holds each replica's proposal and log chance. With no coins, every proposal is taken.
    here, there = found[0], found[1]
    evaluate(points, width, at, here)
    for step in range(len(sizes)):
        size, spread = sizes[step], math.sqrt(2.0 * sizes[step])
        for axis in range(2):
            for place in range(at.shape[1]):
                trace[axis, place] = (
                    at[axis, place] + size * here[axis, place] + spread * noise[step, axis, place]
                )
        evaluate(points, width, trace, there)
        for place in range(at.shape[1]):
            log_chance = there[2, place] - here[2, place]
            for axis in range(2):
                back = at[axis, place] - trace[axis, place] - size * there[axis, place]
                log_chance += 0.5 * noise[step, axis, place] ** 2 - back * back * (0.25 / size)
            trace[2, place] = log_chance
            if not len(coins) or coins[step, place] > -log_chance:
                at[0, place], at[1, place] = trace[0, place], trace[1, place]
                for row in range(3):
                    here[row, place] = there[row, place]
