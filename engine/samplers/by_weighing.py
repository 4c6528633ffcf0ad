"""Markov chains for a problem that offers only its weights. Each update weighs all the replicas at once.

They are Glauber dynamics and Metropolis, so they leave μ stationary, but may mix slowly or not reach
every state. An update costs one call of the weight function, or for Glauber one for each other value.
"""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.candidates import log_candidates, weighing_work
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.counts import percent
from tallyscope.engine.core.local_moves import LocalMoves
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.sampler import SAMPLERS, Trial
from tallyscope.engine.core.state_search import known_states

FEWEST_REPLICAS = 1024  # with fewer, calling the weight function would cost more than running it
_FEW_VARIABLES = 8
_USUAL_MOBILITY, _LONGEST_STRETCH = 0.15, 10


def update_work(problem: Problem) -> float:
    """Nominal seconds to weigh one replica's proposal, with its share of the call."""
    return 2e-7 + weighing_work(problem)


def update_sites(
    problem: Problem, heat_bath: bool, key: Array, steps: int, states: Array, trace: Array
) -> None:
    """Glauber dynamics, or else Metropolis, in place. `trace` gets the first replica's last variable."""
    rng, rows = np.random.Generator(np.random.SFC64(key)), np.arange(len(states))
    logs, choices = problem.weigh(states), problem.sizes.copy()
    choices[list(problem.pins)] = 1

    def weighed_after(turns: Array) -> tuple[Array, Array]:
        """The states with their picked values moved on by so many places, and their log weights."""
        variants = states.copy()
        variants[rows, variables] = (currents + turns) % problem.sizes[variables]
        return variants, problem.weigh(variants)

    for _ in range(steps):
        variables = rng.integers(states.shape[1], size=len(states))
        trace[:1], sizes, currents = variables[0], choices[variables], states[rows, variables]
        if heat_bath:  # each value in turn replaces the choice so far, with its share of the weight so far
            totals = logs.copy()
            for turn in range(1, sizes.max()):
                variants, weighed = weighed_after(turn % sizes)
                weighed = np.where(turn < sizes, weighed, -np.inf)
                totals = np.logaddexp(totals, weighed)
                taken = weighed > totals - rng.standard_exponential(len(states))
                states[rows, variables] = np.where(taken, variants[rows, variables], states[rows, variables])
                np.copyto(logs, weighed, where=taken)
        else:
            variants, weighed = weighed_after((rng.random(len(states)) * sizes).astype(np.int64))
            taken = weighed > logs - rng.standard_exponential(len(states))
            states[rows, variables] = np.where(taken, variants[rows, variables], currents)
            np.copyto(logs, weighed, where=taken)


@SAMPLERS.add
class Swaps(Chain):
    """Metropolis with the moves of `LocalMoves`, for constraints that no change of one variable can keep."""

    name = "swaps"
    title = "Metropolis with swaps"
    summary = "Proposes to redraw, swap or shift a few variables, and accepts with chance min(1, μ(y)/μ(x))."
    rank = 39
    fewest_replicas = FEWEST_REPLICAS // 4  # so that a long walk shows its first samples sooner

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if problem.is_opaque else "it is for distributions of your own"

    @classmethod
    def caution(cls, problem: Problem, reference: Reference | None) -> str | None:
        if reference and math.isclose(reference.log_support(), log_candidates(problem), abs_tol=1e-9):
            return None
        return "changing up to four variables at a time may not reach every state"

    def prepare(self) -> None:
        self.step_work = update_work(self.problem)
        if len(self.problem.variables) <= _FEW_VARIABLES:
            self.fewest_replicas = FEWEST_REPLICAS
        known = known_states(self.problem, np.random.default_rng(0))
        self.moves = LocalMoves(self.problem, known if len(known) else self.some_state()[None])
        super().prepare()

    @property
    def sweep(self) -> int:
        """Longer where most moves lead to impossible states, unless all do."""
        stretch = _USUAL_MOBILITY / self.moves.mobility if self.moves.mobility else 1
        return int(super().sweep * np.clip(stretch, 1, _LONGEST_STRETCH))

    def update(self, states: Array, steps: int, stream: Stream) -> None:
        self.moves.walk(states, steps, stream.generator(), self.problem.weigh)

    def explain_move(self, state: Array, stream: Stream) -> Trial:
        problem, rng = self.problem, stream.generator()
        proposal = self.moves.propose(state[None], rng)[0]
        changed = np.flatnonzero(proposal != state).tolist()
        if not changed:
            return Trial(proposal, ("The move that it picked changes nothing.",))
        before, after = problem.log_weight(np.array([state, proposal]))
        taken = after > before - rng.standard_exponential()
        chance = f"Its chance is min(1, μ(y)/μ(x)) = {percent(math.exp(min(0.0, after - before)))}."
        sentences = (
            f"Proposed {problem.describe_values({variable: proposal[variable] for variable in changed})}.",
            chance if after > -np.inf else "That state is impossible.",
            "It moves there." if taken else "It stays where it is.",
        )
        return Trial(proposal if taken else state.copy(), sentences, variables=tuple(changed))
