"""Markov chains for a problem that offers only its weights. Each update weighs all the replicas at once."""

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

FEWEST_REPLICAS = 512  # with fewer, calling the weight function would cost more than running it
_USUAL_MOBILITY, _LONGEST_STRETCH = 0.15, 10


def update_work(problem: Problem) -> float:
    """Nominal seconds to weigh one replica's proposal, with its share of the call."""
    return 4e-7 + weighing_work(problem)


def update_sites(
    problem: Problem, heat_bath: bool, key: Array, steps: int, states: Array, trace: Array
) -> None:
    """Glauber dynamics, or else Metropolis, in place. `trace` gets the first replica's last variable."""
    rng, rows = np.random.Generator(np.random.SFC64(key)), np.arange(len(states))
    logs = problem.log_weight(states)
    for _ in range(steps):
        variables = rng.integers(states.shape[1], size=len(states))
        trace[:1], sizes, currents = variables[0], problem.sizes[variables], states[rows, variables]
        if heat_bath:  # the value whose log weight is largest, after Gumbel noise
            best = logs + rng.gumbel(size=len(states))
            for turn in range(1, sizes.max()):
                variants = states.copy()
                variants[rows, variables] = (currents.astype(np.int64) + turn) % sizes
                weighed = np.where(turn < sizes, problem.log_weight(variants), -np.inf)
                noisy = weighed + rng.gumbel(size=len(states))
                taken, best = noisy > best, np.maximum(noisy, best)
                states[taken], logs[taken] = variants[taken], weighed[taken]
        else:
            variants = states.copy()
            variants[rows, variables] = rng.integers(sizes)
            weighed = problem.log_weight(variants)
            taken = weighed > logs - rng.standard_exponential(len(states))
            states[taken], logs[taken] = variants[taken], weighed[taken]


@SAMPLERS.add
class Swaps(Chain):
    """Metropolis with the moves of `LocalMoves`, for constraints that no change of one variable can keep."""

    name = "swaps"
    title = "Metropolis with swaps"
    summary = "Proposes to redraw, swap or shift a few variables, and accepts with chance min(1, μ(y)/μ(x))."
    rank = 39
    fewest_replicas = FEWEST_REPLICAS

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
        known = known_states(self.problem, np.random.default_rng(0))
        self.moves = LocalMoves(self.problem, known if len(known) else self.some_state()[None])
        super().prepare()

    @property
    def sweep(self) -> int:
        """Longer where most moves lead to impossible states, unless all do."""
        stretch = _USUAL_MOBILITY / self.moves.mobility if self.moves.mobility else 1
        return int(super().sweep * np.clip(stretch, 1, _LONGEST_STRETCH))

    def update(self, states: Array, steps: int, stream: Stream) -> None:
        self.moves.walk(states, steps, stream.generator(), self.problem.log_weight)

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
