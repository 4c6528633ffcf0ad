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
_CLIMBERS, _SWEEPS_A_TEMPERATURE = 128, 5
_COOLING = (0.3, 0.1, 0.01, 0.0, 0.0, 0.0, 0.0)  # a slope too gentle to feel may lead to a peak


class _Tilted(Swaps):
    score: Score
    temperature = 1.0

    def update(self, states: Array, steps: int, stream: Stream) -> None:
        self.moves.walk(states, steps, stream.generator(), self.score, self.temperature)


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
        logs = problem.log_weight(np.vstack([uniform, self._guessed]))
        if logs.min() == logs.max() > -np.inf:
            self.doubt = "every state tried has the same weight, so any that differ are too rare to find"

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
        """From guesses, which owe nothing to the start. Half are the highest peaks that they climb to."""
        if not len(self._guessed):
            return None
        heaviest = self._heaviest(self._guessed, number)
        climbers = np.vstack([heaviest, stream.generator().choice(self._guessed, _CLIMBERS)])
        chain, steps = copy.copy(self.chain), _SWEEPS_A_TEMPERATURE * self.chain.sweep
        chain.score = self.problem.weigh
        typical = climbers = chain.walk(climbers, 2 * steps, stream.child(0))
        for stage, temperature in enumerate(_COOLING, 1):
            chain.temperature = temperature
            climbers = chain.walk(climbers, steps, stream.child(stage))
        peaks = self._heaviest(np.vstack([heaviest[:1], climbers]), number // 2)
        return np.vstack([peaks, typical[len(peaks) - number :]])

    def _heaviest(self, states: Array, number: int) -> Array:
        return states[np.argsort(-self.problem.log_weight(states), kind="stable")[:number]]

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
