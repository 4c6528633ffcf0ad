"""Two spins with a table of its own on each edge, as in a spin glass.

A spin's log odds of being 1, its local field, are then linear in its neighbours' spins.
"""

from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import below, start, uniform
from tallyscope.engine.samplers.single_site_kernels import to_chances

_REACH, _STEPS = 16, 64
GAINS = np.arange(-_REACH * _STEPS, _REACH * _STEPS + 1) / _STEPS  # in log weight, from a flip


class LocalFields(NamedTuple):
    """The local field of v is own[v, 1] − own[v, 0], plus the slopes of its neighbours that are 1."""

    starts: Array
    neighbours: Array
    slopes: Array
    own: Array


def local_fields(problem: Problem, factors: Factors) -> LocalFields | None:
    """None unless every table joins two variables of two values, and has no zero."""
    if (problem.sizes != 2).any() or (factors.scopes.lengths != 2).any() or np.isinf(factors.logs).any():
        return None
    ends, strides = factors.scopes.items.reshape(-1, 2), factors.strides.reshape(-1, 2)
    neither, both = factors.logs[factors.offsets], factors.logs[factors.offsets + strides.sum(axis=1)]
    alone = factors.logs[factors.offsets[:, None] + strides] - neither[:, None]
    own, slopes = problem.site_logs(), both - neither - alone.sum(axis=1)
    own[:, 1] += np.bincount(ends.ravel(), alone.ravel(), len(own))
    starts, halves = Rows.grouping(ends.ravel(), np.arange(ends.size), len(own))
    neighbours = ends.ravel()[halves ^ 1].astype(np.uint32)
    return LocalFields(starts.astype(np.uint32), neighbours, slopes[halves // 2], own)


@kernel
def update_by_fields(
    key: Array,
    rule: int,
    starts: Array,
    neighbours: Array,
    slopes: Array,
    own: Array,
    flip_chances: Array,
    steps: int,
    scratch: Array,
    states: Array,
    trace: Array,
) -> None:
    """`flip_chances` are those at GAINS. Only a coin between two of them needs the exact chance."""
    rng, vertex = start(key), np.uint64(0)
    for state in states:
        for _ in range(steps):
            rng, picked = below(rng, len(state))
            rng, coin = uniform(rng)
            vertex, pull = np.uint64(picked), 0.0
            for edge in range(starts[vertex], starts[vertex + np.uint64(1)]):
                pull += slopes[edge] * state[neighbours[edge]]
            gain = (own[vertex, 1] - own[vertex, 0] + pull) * (1 - 2 * state[vertex])
            place = np.uint32(min(max((gain + _REACH) * _STEPS, 0.0), 2.0 * _REACH * _STEPS - 1))
            least, most = flip_chances[place], flip_chances[place + np.uint32(1)]
            if (coin - least) * (most - coin) >= 0.0:  # one test, which the processor can foresee
                scratch[0], scratch[1] = own[vertex, 0], own[vertex, 1] + pull
                to_chances(rule, state[vertex], scratch)
                least = scratch[1 - state[vertex]]
            state[vertex] ^= coin < least
    if len(trace):
        trace[0] = vertex
