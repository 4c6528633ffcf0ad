"""Rejection sampling: draw x from ν, and accept it with chance Cμ(x)/ν(x)."""

import math

import numpy as np

from tallyscope.engine.base.arrays import Array, log_sum
from tallyscope.engine.base.bits import column, kept_states, pack, unpack
from tallyscope.engine.base.counts import format_log, percent
from tallyscope.engine.base.errors import NoSolutions
from tallyscope.engine.base.kernels import kernel
from tallyscope.engine.base.parameters import Parameter
from tallyscope.engine.base.randomness import Stream, fill_bits, pick, start, uniform
from tallyscope.engine.problems.boolean import BooleanProblem
from tallyscope.engine.problems.problem import Problem, sum_terms
from tallyscope.engine.samplers.sampler import (
    SAMPLERS,
    Block,
    Kind,
    Sampler,
    Trial,
    block_size_for,
    state_text,
)


@SAMPLERS.add
class Rejection(Sampler):
    """ν draws each variable on its own, by its own weights tilted by `bias`.

    C is `scale` times the largest value that the problem's ceiling proves safe, so no chance is clipped.
    """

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
            "ν's lean towards the value 1; 0.5 is none.",
            0.001,
            0.999,
            (0.05, 0.95),
            symbol="ν bias",
        ),
        Parameter(
            "scale",
            float,
            1.0,
            "C, as a share of its largest safe value.",
            1e-9,
            1,
            (0.01, 1.0),
            symbol="C share",
        ),
    )
    log_scale: float

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return "it needs a known upper bound on the weights" if problem.log_ceiling is None else None

    def prepare(self) -> None:
        problem, bias = self.problem, self.options["bias"]
        own = problem.site_logs()
        if problem.log_ceiling in (None, -math.inf) or (log_sum(own) == -np.inf).any():
            raise NoSolutions
        tilt = np.log(np.where(problem.values == 1, bias, 1 - bias))
        totals = log_sum(own + tilt)
        self._log_nu = own + tilt - totals[:, None]
        least_tilt = np.where(own > -np.inf, tilt, np.inf).min(axis=1)
        self.log_scale = (
            (problem.log_ceiling or 0) + float((totals - least_tilt).sum()) - math.log(self.options["scale"])
        )
        self._nu = np.exp(self._log_nu)
        # A formula's chance of acceptance is then 0 or 1, which 64 trials a word can decide.
        plain = bias == 0.5 and self.options["scale"] == 1
        self._formula = problem if plain and isinstance(problem, BooleanProblem) else None
        if self._formula and problem.cheap_weights:
            self.block_size = block_size_for(self._formula.packed_work, least=64)
        else:
            self.block_size = block_size_for(2e-8 * (len(own) + 4) * (1 if problem.cheap_weights else 30))

    def draw(self, stream: Stream) -> Block:
        if self._formula:
            bits = self._propose_bits(stream)
            keep = self._formula.satisfied(bits) & pack(np.ones(self.block_size, bool))
            return Block(lambda: kept_states(bits, keep), unpack(keep, self.block_size))
        states = self._propose(stream)
        accepted = stream.child(0).generator().standard_exponential(len(states)) > -self.log_chances(states)
        return Block(lambda: states.T[:, accepted].T, accepted)

    def log_chances(self, states: Array) -> Array:
        """log Cμ(x)/ν(x)."""
        return self.problem.log_weight(states) - sum_terms(self._log_nu, states) - self.log_scale

    def _propose_bits(self, stream: Stream) -> Array:
        bits = np.empty((len(self._nu), -(-self.block_size // 64)), np.uint64)
        fill_bits(stream.key(), np.where(self._nu[:, 0] == self._nu[:, 1], 0.5, self._nu[:, 1]), bits)
        return bits

    def _propose(self, stream: Stream) -> Array:
        problem = self.problem
        if problem.values.tolist() == [0, 1]:
            return unpack(self._propose_bits(stream), self.block_size).T
        values = np.empty((len(self._nu), self.block_size), problem.dtype)
        _fill_values(stream.key(), np.cumsum(self._nu, axis=1), problem.values, values)
        return values.T

    def explain(self, stream: Stream, index: int) -> Trial:
        problem = self.problem
        state = (
            column(self._propose_bits(stream), index)
            if self._formula
            else self._propose(stream)[index].copy()
        )
        accepted = bool(self.draw(stream).accepted[index])  # type: ignore[index]
        fair = len(np.unique(self._nu[self._nu.max(axis=1) < 1])) <= 1
        drawn = f"Drew x = {state_text(problem, state)} {'uniformly at random' if fair else 'from ν'}."
        marks = problem.clause_roles(state) if isinstance(problem, BooleanProblem) else {}
        if fault := problem.why_impossible(state):
            return Trial(state, (drawn, f"μ(x) = 0: {fault}.", "Rejected."), False, marks)
        chance = min(1.0, math.exp(self.log_chances(state[None])[0]))
        if chance > 1 - 1e-9:
            return Trial(state, (drawn, "x is a solution, and Cμ(x)/ν(x) = 1.", "Accepted."), accepted, marks)
        weighed = f"With C = {format_log(-self.log_scale, 3)}, its chance is Cμ(x)/ν(x) = {percent(chance)}."
        return Trial(
            state,
            (drawn, weighed, f"{'Accepted' if accepted else 'Rejected'} by that coin."),
            accepted,
            marks,
        )


@kernel
def _fill_values(key: Array, cumulative: Array, names: Array, values: Array) -> None:
    rng = start(key)
    for variable in range(values.shape[0]):
        for sample in range(values.shape[1]):
            rng, chance = uniform(rng)
            values[variable, sample] = names[pick(cumulative[variable], chance * cumulative[variable, -1])]
