"""Whether a Markov chain has forgotten where it began, judged by replicas from starts far apart.

A mode that none of the starts lies in can be missed, unless the chain has a reference to draw starts from.

Groups are compared by t tests. It costs up to 256 replicas for each start, and doubles the steps until
they agree.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.capabilities import HasFarStates
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.errors import OutOfReach, TooLong
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.state_search import has_one_state, known_states

MARGIN = 4  # times the steps at which starts agree, since a test misses small differences
_FEWEST_REPLICAS, _MOST_REPLICAS, _WORK_A_START = 16, 256, 0.04
_STARTS_OF_A_KIND = 3
_FALSE_ALARMS = 1e-4
_WORK_FOR_A_STATE = 0.5


class OpposedStarts:
    """Groups of replicas, each from its own start, that move on together."""

    def __init__(self, chain: Chain, stream: Stream):
        self._chain, self._stream, self.steps = chain, stream, 0
        first_work = chain.step_work * max(chain.sweep, chain.steps // MARGIN)
        replicas = int(np.clip(_WORK_A_START / first_work, _FEWEST_REPLICAS, _MOST_REPLICAS))
        pilots = chain.walk(np.tile(chain.start, (_FEWEST_REPLICAS, 1)), chain.steps // MARGIN, stream)
        # Where the usual start falls into one of several modes, its own ends stay in theirs.
        self.starts = np.unique([chain.start, *pilots[:2], *_far_states(chain, pilots)], axis=0)
        self._states = np.repeat(self.starts, replicas, axis=0)
        if chain.reference and chain.reference.can_draw:
            exact = chain.reference.draw(stream.child(2), replicas)
            self.starts, self._states = np.vstack([self.starts, exact[0]]), np.vstack([self._states, exact])
        self._first_states, self.step_work = self._states, chain.step_work * len(self._states)

    def _is_stuck(self) -> bool:
        """A lone start proves nothing where no search can show that there is no other state."""
        return bool((self._states == self._first_states).all()) and not has_one_state(self._chain.problem)

    def agree_after(self, steps: int) -> bool:
        """Whether every two groups are alike in weight, in statistic, and in nearness to their starts."""
        from scipy.special import stdtrit

        problem, groups = self._chain.problem, len(self.starts)
        self._states = self._chain.walk(self._states, steps - self.steps, self._stream.child(1, steps))
        self.steps, states = steps, self._states
        if problem.is_opaque and self._is_stuck():
            raise OutOfReach("no copy of the chain has left its start")
        if groups == 1:
            return True
        distances = [
            (states != start).sum(axis=1) if problem.discrete else np.hypot(*(states - start).T)
            for start in self.starts
        ]
        contrasts = [first - second for first, second in combinations(distances, 2)]
        features = np.array([problem.log_weight(states), problem.measure(states)[1], *distances, *contrasts])
        features = np.nan_to_num(features, neginf=-1e100).reshape(len(features), groups, -1)
        replicas, (first, second) = features.shape[2], np.triu_indices(groups, 1)
        means, variances = features.mean(axis=2), features.var(axis=2, ddof=1) / replicas
        errors = -stdtrit(2 * replicas - 2, _FALSE_ALARMS / (len(features) * len(first)))
        allowed = errors * np.sqrt(variances[:, first] + variances[:, second]) + 1e-9 * abs(means[:, first])
        return bool((abs(means[:, first] - means[:, second]) <= allowed).all())


def settled_steps(chain: Chain, stream: Stream, work: float) -> int:
    """The chain's own steps, doubled until opposed starts agree well before the end.

    Raises OutOfReach if they still disagree after so many nominal seconds.
    """
    starts, steps = OpposedStarts(chain, stream), max(1, chain.steps // MARGIN)
    try:
        while not starts.agree_after(steps):
            if (steps := 2 * steps) * starts.step_work > work and steps > 2 * chain.steps:
                raise TooLong("it would take too long")
    except OutOfReach as failure:
        if not starts.steps:
            raise
        unmixed = f"{chain.name} has not mixed: opposed starts still disagree after {starts.steps:,} steps"
        raise OutOfReach(f"{unmixed}, and {failure}") from None
    return MARGIN * steps


def _far_states(chain: Chain, pilots: Array) -> Iterator[Array]:
    """Possible states that are far from the usual start, or that the pilots may be unable to reach."""
    problem = chain.problem
    if isinstance(problem, HasFarStates):
        yield from problem.far_states()
        return
    if problem.is_opaque:
        known = known_states(problem, np.random.default_rng(0))
        yield from known[:: max(1, math.ceil(len(known) / _STARTS_OF_A_KIND))]
    constants = np.minimum(problem.values[:128, None], problem.sizes - 1).astype(problem.dtype)
    constants[:, list(problem.pins)] = list(problem.pins.values())
    logs = problem.log_weight(constants)
    yield from (
        constants[k] for k in np.argsort(-logs, kind="stable")[:_STARTS_OF_A_KIND] if logs[k] > -np.inf
    )
    allowed = problem.site_logs() > -np.inf
    allowed[np.arange(pilots.shape[1]), pilots] = False
    unseen = np.argwhere(allowed)
    for variable, column in unseen[:: max(1, math.ceil(len(unseen) / _STARTS_OF_A_KIND))].tolist():
        with suppress(OutOfReach):
            pinned = problem.pin_at({variable: int(problem.values[column])})
            if (state := pinned.find_state(chain.budget.limited(_WORK_FOR_A_STATE))) is not None:
                yield state
