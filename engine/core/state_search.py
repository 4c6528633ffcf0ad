"""A possible state of a problem that has no search of its own."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.candidates import (
    FEW_CANDIDATES,
    all_candidates,
    guesses,
    has_at_most,
    possible_among,
    unpinned,
    weighing_work,
)
from tallyscope.engine.core.capabilities import HasStart, factors_of, listed_states_of
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.local_moves import LocalMoves, Score

if TYPE_CHECKING:
    from tallyscope.engine.core.problem import Problem

_MOST_TO_TRY = 1 << 26
_WALKERS, _ROUNDS = 64, 100
_PENALTY = 5.0  # in log weight, for each pin or table that a walker breaks


def known_states(problem: "Problem", rng: np.random.Generator) -> Array:
    """The possible states that are at hand: its start, some of its list, and lucky guesses."""
    start = problem.known_state() if isinstance(problem, HasStart) else None
    parts = [] if start is None else [start[None]]
    if (listed := listed_states_of(problem)) is not None and len(listed):
        parts.append(listed[rng.integers(len(listed), size=min(len(listed), 1024))])
    return possible_among(problem, np.vstack([*parts, guesses(problem, rng)]))


def has_one_state(problem: "Problem") -> bool:
    """Whether it is plain that there is no second."""
    if (listed := listed_states_of(problem)) is not None:
        return len(possible_among(problem, listed[problem.obeys_pins(listed)])) == 1
    few = has_at_most(problem, FEW_CANDIDATES)
    return few and len(possible_among(problem, next(all_candidates(problem)))) == 1


def search_for_state(problem: "Problem", budget: Budget) -> Array | None:
    """The same one each time. None only if there is certainly none, and otherwise OutOfReach."""
    rng = np.random.default_rng(0)
    if len(found := known_states(problem, rng)):
        return found[0]
    if (listed := listed_states_of(problem)) is not None:
        return next(iter(possible_among(problem, listed[problem.obeys_pins(listed)])), None)
    if not has_at_most(problem, FEW_CANDIDATES) and (state := _repaired(problem, rng, budget)) is not None:
        return state
    if not has_at_most(problem, _MOST_TO_TRY):
        advice = "" if problem.pins else "; define start() to give one"
        raise OutOfReach(f"a search found no possible state{advice}")
    for batch in all_candidates(problem):
        budget.spend(len(batch) * weighing_work(problem))
        if len(found := possible_among(problem, batch)):
            return found[0]
    return None


def _repaired(problem: "Problem", rng: np.random.Generator, budget: Budget) -> Array | None:
    """Walk towards breaking fewer tables, or else among the possible states towards the pins."""
    score: Score
    if factors := factors_of(problem):
        score = replace(factors, logs=np.where(factors.logs > -np.inf, 0, -_PENALTY)).log_weight
        moves, states = LocalMoves(problem), rng.choice(guesses(problem, rng), _WALKERS)
    else:
        whole, variables, values = unpinned(problem), list(problem.pins), list(problem.pins.values())
        if not problem.pins or not len(starts := known_states(whole, rng)):
            return None

        def score(states: Array) -> Array:
            distances = np.abs(states[:, variables] - values).sum(axis=1)
            return np.where(problem.is_possible(states), -np.sqrt(distances) * _PENALTY, -np.inf)

        moves, states = LocalMoves(whole, starts), rng.choice(starts, _WALKERS)
    for _ in range(_ROUNDS):
        budget.spend(states.size * weighing_work(problem))
        moves.walk(states, len(problem.variables), rng, score)
        if len(found := possible_among(problem, states)):
            return found[0]
    return None
