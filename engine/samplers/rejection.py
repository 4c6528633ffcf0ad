"""Rejection sampling: draw x from ν, and accept it with chance Cμ(x)/ν(x).

The samples are exact, as long as Cμ ≤ ν everywhere. A trial weighs one state, and a sample takes 1/(CZ)
trials on average, which can be exponentially many.
"""

import math
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.bits import pack, unpack
from tallyscope.engine.core.capabilities import HasClauses, HasForecasts, HasProposal, clause_roles
from tallyscope.engine.core.counts import format_log, percent
from tallyscope.engine.core.errors import NoSolutions
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.moves import Moves, Proposed
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem, sum_terms
from tallyscope.engine.core.proposal import Proposal
from tallyscope.engine.core.randomness import Stream, fill_bits, pick, start, uniform
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial, block_size_for

_MOST_DARTS, _MOST_VALUES = 400, 100_000


@dataclass(frozen=True, eq=False)
class Darts:
    """The trials of a block up to one that is told. Each is accepted if its height is under its chance."""

    states: Array
    heights: Array  # as shares of ν(x)
    chances: Array  # Cμ(x)/ν(x)
    accepted: Array


class _Independent(Proposal):
    """Draws each variable on its own, by its own weights tilted by `bias`."""

    def __init__(self, problem: Problem, bias: float):
        own = problem.site_logs()
        if problem.log_ceiling in (None, -math.inf) or (own.max(axis=1) == -np.inf).any():
            raise NoSolutions
        tilt = np.log(np.where(problem.values == 1, bias, 1 - bias))
        totals = log_sum(own + tilt)
        least_tilt = np.where(own > -np.inf, tilt, np.inf).min(axis=1)
        self._problem, self._logs = problem, own + tilt - totals[:, None]
        self._chances = np.exp(self._logs)
        self.log_bound = (problem.log_ceiling or 0) + float((totals - least_tilt).sum())
        self.trial_work = 2e-8 * (len(own) + 4) * (1 if problem.cheap_weights else 30) + problem.weighing_work
        undecided = self._chances[self._chances.max(axis=1) < 1]
        if (undecided == undecided.max(initial=0)).all():
            self.phrase = "uniformly at random"

    def draw_bits(self, stream: Stream, size: int) -> Array:
        chances = self._chances
        bits = np.empty((len(chances), -(-size // 64)), np.uint64)
        fill_bits(stream.key(), np.where(chances[:, 0] == chances[:, 1], 0.5, chances[:, 1]), bits)
        return bits

    def draw(self, stream: Stream, size: int) -> Array:
        problem = self._problem
        if problem.values.tolist() == [0, 1]:
            return unpack(self.draw_bits(stream, size), size).T
        values = np.empty((len(self._chances), size), problem.dtype)
        _fill_values(stream.key(), np.cumsum(self._chances, axis=1), problem.values, values)
        return values.T

    def log_density(self, states: Array) -> Array:
        return sum_terms(self._logs, states)


@SAMPLERS.add
class Rejection(Sampler):
    """C is `scale` times the largest value that ν's bound proves safe, so no chance is clipped."""

    name = "rejection"
    title = "Rejection"
    summary = "Draws x from an easy ν and accepts it with chance Cμ(x)/ν(x). On a formula, naive Monte Carlo."
    kind = Kind.EXACT
    rank = 60
    parameters = (
        Parameter(
            "bias",
            float,
            0.5,
            "ν's lean towards the value 1, or up and to the right; 0.5 is none.",
            0.001,
            0.999,
            (0.05, 0.95),
            symbol="ν bias",
        ),
        Parameter(
            "scale",
            float,
            1.0,
            "The constant C of the acceptance chance, divided by its largest safe value.",
            1e-9,
            1,
            (0.01, 1.0),
            symbol="C / max C",
        ),
    )
    log_scale: float

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        bounded = isinstance(problem, HasProposal) or problem.log_ceiling is not None
        return None if bounded else "it needs a known upper bound on the weights"

    @classmethod
    def is_worthwhile(cls, problem: Problem) -> bool:
        if isinstance(problem, HasForecasts) and problem.cheap_weights:
            return cls.name in problem.trial_costs()
        return True

    def prepare(self) -> None:
        problem, bias = self.problem, self.options["bias"]
        self.nu = problem.proposal(bias) if isinstance(problem, HasProposal) else _Independent(problem, bias)
        self.log_scale = self.nu.log_bound - math.log(self.options["scale"])
        # A formula's chance of acceptance is then 0 or 1, which 64 trials a word can decide.
        plain = bias == 0.5 and self.options["scale"] == 1
        self._formula = problem if plain and isinstance(problem, HasClauses) else None
        if self._formula and problem.cheap_weights:
            self.block_size = block_size_for(self._formula.packed_work, least=64)
        else:
            self.block_size = block_size_for(self.nu.trial_work)

    def draw(self, stream: Stream) -> Block:
        if self._formula and isinstance(self.nu, _Independent):
            bits = self.nu.draw_bits(stream, self.block_size)
            keep = self._formula.satisfied(bits) & pack(np.ones(self.block_size, bool))
            return Block.of_bits(bits, keep, self.block_size)
        states = self.nu.draw(stream, self.block_size)
        accepted = self._depths(stream) > -self.log_chances(states)
        return Block(lambda: states.T[:, accepted].T, accepted)

    def _depths(self, stream: Stream) -> Array:
        """Each trial's coin: −log of its dart's height, as a share of ν(x)."""
        return stream.child(0).generator().standard_exponential(self.block_size)

    def log_chances(self, states: Array) -> Array:
        """log Cμ(x)/ν(x)."""
        return self.problem.log_weight(states) - self.nu.log_density(states) - self.log_scale

    def explain(self, stream: Stream, index: int) -> Trial:
        problem = self.problem
        latest = slice(
            max(0, index - min(_MOST_DARTS, _MOST_VALUES // (1 + len(problem.variables)))), index + 1
        )
        states = np.array(self.nu.draw(stream, self.block_size)[latest])
        darts = Darts(
            states,
            np.exp(-self._depths(stream)[latest]),
            np.exp(np.minimum(self.log_chances(states), 0.0)),
            self.draw(stream).accepted[latest].astype(bool),  # type: ignore[index]
        )
        state, chance, accepted = states[-1], float(darts.chances[-1]), bool(darts.accepted[-1])
        if fault := problem.why_impossible(state):
            reasons = f"μ(x) = 0: {fault}.", "Rejected."
        elif chance > 1 - 1e-9:
            reasons = "x is a solution, and Cμ(x)/ν(x) = 1.", "Accepted."
        else:
            reasons = (
                f"With C = {format_log(-self.log_scale, 3)}, its chance is Cμ(x)/ν(x) = {percent(chance)}.",
                f"{'Accepted' if accepted else 'Rejected'} by that coin.",
            )
        sentences = f"Drew x = {problem.state_text(state)} {self.nu.phrase}.", *reasons
        moves = Moves.of(
            Proposed(state, sentences[:1], state, state), Proposed(state, sentences, state, state, accepted)
        )
        return Trial(state, sentences, accepted, clause_roles(problem, state), details=darts, moves=moves)


@kernel
def _fill_values(key: Array, cumulative: Array, names: Array, values: Array) -> None:
    rng = start(key)
    for variable in range(values.shape[0]):
        for sample in range(values.shape[1]):
            rng, chance = uniform(rng)
            values[variable, sample] = names[pick(cumulative[variable], chance * cumulative[variable, -1])]
