"""The names of a user's statistics, and the range of the one that sums up a state in plots."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.candidates import all_candidates, has_at_most, possible_among
from tallyscope.engine.core.capabilities import listed_states_of
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.local_moves import LocalMoves
from tallyscope.engine.core.problem import Problem, Statistic
from tallyscope.engine.core.state_search import known_states

Measure = Callable[[Array], Mapping[str, Array]]
_MOST_SURVEYED = 1 << 20
_CLIMBERS, _SWEEPS, _MOST_STEPS = 32, 10, 1000
_LEAST_MARGIN, _WIDEST = 10, 10_000
_WORK_FOR_A_STATE = 20.0


class Survey(NamedTuple):
    """`leading` is the first statistic whose values are whole numbers, if there is one."""

    names: tuple[str, ...] = ()
    leading: Statistic | None = None


def survey(problem: Problem, measure: Measure) -> Survey:
    """From every possible state where they are few, or else from walks to the extremes, with a margin."""
    rng, listed = np.random.default_rng(0), listed_states_of(problem)
    if listed is None and has_at_most(problem, _MOST_SURVEYED):
        listed = np.vstack(list(all_candidates(problem)))
    complete = listed is not None and len(listed) <= _MOST_SURVEYED
    states = (
        possible_among(problem, listed) if listed is not None and complete else known_states(problem, rng)
    )
    if not len(states) and not complete:
        with suppress(OutOfReach):
            state = problem.find_state(Budget(work=_WORK_FOR_A_STATE))
            states = states if state is None else state[None]
    measured = measure(states) if len(states) else {}
    for name, values in measured.items():
        if not complete and _is_whole(values):
            values = np.append(values, _extremes(problem, measure, name, states, rng))
        if _is_whole(values) and np.ptp(values) <= _WIDEST:
            low, high = int(values.min()), int(values.max())
            margin = 0 if complete else max(_LEAST_MARGIN, high - low)
            return Survey(tuple(measured), Statistic(name, low - margin, high + margin))
    return Survey(tuple(measured))


def _is_whole(values: Array) -> bool:
    return bool(((values == np.floor(values)) & (abs(values) < 2**31)).all())


def _extremes(
    problem: Problem, measure: Measure, name: str, starts: Array, rng: np.random.Generator
) -> Array:
    """Where walkers end that seek its least value, and as many that seek its greatest."""
    signs, ranked = np.repeat([-2.0, 2.0], _CLIMBERS), starts[np.argsort(measure(starts)[name])]
    walkers = np.repeat(ranked[[0, -1]], _CLIMBERS, axis=0)

    def score(states: Array) -> Array:
        possible, scores = problem.is_possible(states), np.full(len(states), -np.inf)
        if possible.any():
            scores[possible] = signs[possible] * measure(states[possible])[name]
        return scores

    LocalMoves(problem, starts).walk(walkers, min(_SWEEPS * len(problem.sizes), _MOST_STEPS), rng, score)
    return measure(walkers)[name]
