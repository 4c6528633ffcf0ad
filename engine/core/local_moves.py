"""Metropolis walks that need nothing but weights, and whose moves keep the commonest constraints.

A swap keeps a permutation, a shift keeps a total, and two opposed shifts keep a table's row and column
sums. Every move is as likely as its reverse, so a walk leaves its target unchanged. A step weighs one
proposal for each state, in one batch.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.candidates import free_variables
from tallyscope.engine.core.kernels import kernel

if TYPE_CHECKING:
    from tallyscope.engine.core.problem import Problem

Score = Callable[[Array], Array]  # the target's log weights, for one state of each walker
REDRAW, SWAP, REDRAW_TWO, SHIFT, RECTANGLE, TWO_SHIFTS = _KINDS = range(6)
_USUAL_SHARES = np.array([4.0, 2.0, 1.0, 1.0, 1.0, 0.5])
_SHARE_IF_USELESS = 0.05
_TRIES = 1024


class LocalMoves:
    """Kinds of move that lead nowhere from the states `tried_from` are made rarely."""

    def __init__(self, problem: "Problem", tried_from: Array | None = None):
        self._sizes, self._free = problem.sizes.astype(np.int64), free_variables(problem)
        successes = np.ones(len(_KINDS))
        if tried_from is not None:
            rng, states = np.random.default_rng(0), np.resize(tried_from, (_TRIES, len(self._sizes)))
            for kind in _KINDS:
                proposals = self._propose(states, np.full(_TRIES, kind), rng)
                successes[kind] = np.mean((proposals != states).any(axis=1) & problem.is_possible(proposals))
        shares = _USUAL_SHARES * np.where(successes > 0, 1, _SHARE_IF_USELESS)
        self.mobility = float(
            shares @ successes / shares.sum()
        )  # the share that reach another possible state
        self._cumulative = np.cumsum(shares)[:-1] / shares.sum()

    def propose(self, states: Array, rng: np.random.Generator) -> Array:
        """A neighbour of each state, or the state itself where the move would leave the range."""
        return self._propose(states, self._cumulative.searchsorted(rng.random(len(states))), rng)

    def _propose(self, states: Array, kinds: Array, rng: np.random.Generator) -> Array:
        proposals = np.array(states, order="C")
        if len(self._free):
            _move(kinds, rng.random((len(states), 4)), self._free, self._sizes, proposals)
        return proposals

    def walk(
        self, states: Array, steps: int, rng: np.random.Generator, score: Score, temperature: float = 1.0
    ) -> None:
        """Move each row on, in place. At temperature 0 it only climbs."""
        scores = score(states)
        for _ in range(steps):
            proposals = self.propose(states, rng)
            proposed = score(proposals)
            taken = proposed > scores - temperature * rng.standard_exponential(len(states))
            np.copyto(states, proposals, where=taken[:, None])
            scores = np.where(taken, proposed, scores)


@kernel
def _move(kinds: Array, dice: Array, free: Array, sizes: Array, states: Array) -> None:
    for row in range(len(states)):
        kind, state = kinds[row], states[row]
        a, b = free[int(dice[row, 0] * len(free))], free[int(dice[row, 1] * len(free))]
        if kind in (REDRAW, REDRAW_TWO):
            state[a] = int(dice[row, 2] * sizes[a])
            if kind == REDRAW_TWO:
                state[b] = int(dice[row, 3] * sizes[b])
        elif kind == SWAP:
            if state[a] < sizes[b] and state[b] < sizes[a]:
                state[a], state[b] = state[b], state[a]
        elif a != b and state[a] + 1 < sizes[a] and state[b] > 0:
            if kind != SHIFT:
                c = free[int(dice[row, 2] * len(free))]
                # In a table that is laid out row by row, this is the fourth corner of a, b and c.
                d = b + c - a if kind == RECTANGLE else free[int(dice[row, 3] * len(free))]
                place = min(np.searchsorted(free, d), len(free) - 1)
                if free[place] != d or c in (a, b, d) or d in (a, b):
                    continue
                if state[c] == 0 or state[d] + 1 == sizes[d]:
                    continue
                state[c], state[d] = state[c] - 1, state[d] + 1
            state[a], state[b] = state[a] + 1, state[b] - 1
