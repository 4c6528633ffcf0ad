"""An annealing path for a problem that offers only its weights.

The first half of the path reaches the uniform distribution on the possible states, and the second half
raises the weights from the power 0 to 1. Where uniform candidates are often possible, it begins from all
candidates, so the replicas can cross impossible states. Otherwise it begins from one state and lets them
stray ever further, which counts only the states that their moves can reach.
"""

import copy
from functools import partial

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.candidates import guesses, log_candidates, possible_among, uniform_candidates
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.local_moves import LocalMoves, Score
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.estimators.paths import PATHS, Path
from tallyscope.engine.samplers.by_weighing import Swaps

_LEAST_SHARE_POSSIBLE = 0.01
_FEWEST_GUESSES = 8  # found without walking, which test whether the moves connect the states
_STAGES_TO_RETURN, _SHARE_TO_RETURN = 30, 0.95
_CLIMBERS, _SWEEPS_TO_CLIMB = 128, 10


class _Tilted(Swaps):
    score: Score

    def update(self, states: Array, steps: int, stream: Stream) -> None:
        self.moves.walk(states, steps, stream.generator(), self.score)


@PATHS.add
class Weighing(Path):
    """Its features are a state's distance from the start, or else whether it is impossible, and log μ."""

    name = "path"
    rank = 60
    in_one_batch = True
    chain: _Tilted

    def __init__(self, problem: Problem, budget: Budget):
        super().__init__(problem, budget)
        self.chain, rng = _Tilted(problem, {}, None, budget), np.random.default_rng(0)
        self._guessed = np.unique(possible_among(problem, guesses(problem, rng)), axis=0)
        uniform = uniform_candidates(problem, rng)
        self._from_one_state = len(possible_among(problem, uniform)) < _LEAST_SHARE_POSSIBLE * len(uniform)
        if self._from_one_state:
            self.log_first, self.first_step = 0.0, 0.5 / problem.sizes.sum()
            if len(self._guessed) < _FEWEST_GUESSES or not self._guesses_can_return(rng):
                self.doubt = "its moves may not reach every state"
        else:
            self.log_first, self.chain.moves = log_candidates(problem), LocalMoves(problem)

    def _guesses_can_return(self, rng: np.random.Generator) -> bool:
        """Whether nearly all reach the start when they are drawn ever harder towards it."""
        walkers, returned = rng.choice(self._guessed, _CLIMBERS), np.zeros(_CLIMBERS, bool)
        for stage, share in enumerate(np.geomspace(0.5, self.first_step / 100, _STAGES_TO_RETURN)):
            walkers = self.walk_together(self.couplings(share), walkers, self.chain.sweep * 5, Stream(stage))
            returned |= (walkers == self.chain.start).all(axis=1)
        return bool(returned.mean() >= _SHARE_TO_RETURN)

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return problem.is_opaque

    def chain_at(self, share: float) -> Chain | None:
        if self._from_one_state and not share:
            return None
        chain = copy.copy(self.chain)
        chain.score = partial(self._score, self.couplings(share))
        return chain

    def walk_together(self, couplings: Array, states: Array, steps: int, stream: Stream) -> Array:
        chain = copy.copy(self.chain)
        chain.score = partial(self._score, couplings)
        return chain.walk(states, steps, stream)

    def heavy_states(self, stream: Stream, number: int) -> Array | None:
        """From guesses, which owe nothing to the start. Half are the heaviest that a short walk finds."""
        if not len(self._guessed):
            return None
        rng, weigh = stream.generator(), self.problem.log_weight
        heaviest = self._guessed[np.argsort(-weigh(self._guessed), kind="stable")[:number]]
        climbers = np.vstack([heaviest, rng.choice(self._guessed, _CLIMBERS)])
        climbers = self.walk_together(
            self.couplings(1), climbers, _SWEEPS_TO_CLIMB * self.chain.sweep, stream
        )
        best = climbers[np.argsort(-weigh(climbers), kind="stable")[: number // 2]]
        return np.vstack([best, climbers[len(best) - number :]])

    def features(self, states: Array) -> Array:
        return self._features(states, self.problem.log_weight(states))

    def _features(self, states: Array, logs: Array) -> Array:
        impossible = logs == -np.inf
        obstacles = np.abs(states - self.chain.start).sum(axis=1) if self._from_one_state else impossible
        return np.column_stack([obstacles, np.where(impossible, 0.0, logs)])

    def couplings(self, share: float) -> Array:
        first = min(1.0, 2 * share)
        return np.array([log_of(first if self._from_one_state else 1 - first), max(0.0, 2 * share - 1)])

    def _score(self, couplings: Array, states: Array) -> Array:
        logs = self.problem.weigh(states)
        features = self._features(states, logs)
        scores = (features * np.where(features != 0, couplings, 0.0)).sum(axis=1)
        return np.where(logs > -np.inf, scores, -np.inf) if self._from_one_state else scores
