"""Which problems can have a heavy mode that chains, searches and proposals all miss.

A planted solution of parity constraints is one: no slope leads to it, so runs from opposed starts agree
on a wrong answer. On such problems a result that rests on agreement is given only if the user asks for it.
"""

from contextlib import suppress
from functools import cached_property, lru_cache

import numpy as np

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import HasKnownModes, factors_of
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import samplers_for
from tallyscope.engine.core.waiting import wait_for

_WORK_TO_COALESCE = 0.5
_PILOT = Stream(0)  # so that the answer does not depend on the seed


class Modes:
    """Each answer can cost a pilot run, so it is found only when it is wanted, and once."""

    def __init__(self, problem: Problem, budget: Budget):
        self._problem, self._budget, self._factors = problem, budget, factors_of(problem)

    @cached_property
    def may_hide(self) -> bool:
        """A function's may, and so may tables', unless those lie in a plane or their chains mix rapidly."""
        if self._known is not None:
            return self._known
        if self._factors is None:
            return self._problem.is_opaque
        return not (_are_flat(self._factors, self._budget) or self.mix_rapidly)

    @cached_property
    def mix_rapidly(self) -> bool:
        """Whether chains are known to forget any start, so that they cannot freeze as in a glass."""
        if self._known is not None:
            return not self._known
        problem, factors = self._problem, self._factors
        return factors is not None and (_are_weak(problem, factors) or _coalesces(problem, self._budget))

    @cached_property
    def _known(self) -> bool | None:
        return self._problem.may_hide_modes() if isinstance(self._problem, HasKnownModes) else None


def _are_weak(problem: Problem, factors: Factors) -> bool:
    """Dobrushin's condition: the influences on each variable add up to under 1, so Glauber mixes rapidly."""
    scopes = factors.scopes
    entries = np.exp(np.bincount(scopes.owners, np.log(problem.sizes[scopes.items]), scopes.size)).round()
    _, firsts, table_of = np.unique(factors.offsets, return_index=True, return_inverse=True)
    tables = (factors.logs[factors.offsets[first] :][: int(entries[first])] for first in firsts)
    spans = np.array([np.ptp(logs) if logs.min() > -np.inf else np.inf for logs in tables])
    influences = (scopes.lengths - 1) * np.tanh(spans[table_of] / 2)
    return bool(np.bincount(scopes.items, influences[scopes.owners]).max(initial=0) < 1)


def _are_flat(factors: Factors, budget: Budget) -> bool:
    """Short boundaries then let a mode take over a patch at a time, and the mini-buckets see each patch."""
    scopes = factors.scopes
    if scopes.lengths.max(initial=0) > 2:
        return False
    pairs = scopes.items[scopes.lengths[scopes.owners] == 2].reshape(-1, 2)
    pairs = np.unique(np.sort(pairs), axis=0).astype(np.int64)
    return len(pairs) <= 3 * len(np.unique(pairs)) and wait_for(lambda: _is_flat(pairs.tobytes()), budget)


@lru_cache(maxsize=8)  # a sweep asks at every point
def _is_flat(pairs: bytes) -> bool:
    """Planar, or a square lattice on a torus: each vertex has four edges, and each edge two squares."""
    import networkx as nx

    graph = nx.Graph(np.frombuffer(pairs, np.int64).reshape(-1, 2).tolist())

    def squares(tail: int, head: int) -> int:
        return sum(
            len(graph[other].keys() & graph[head].keys() - {tail}) for other in graph[tail] if other != head
        )

    is_torus = nx.is_k_regular(graph, 4) and all(squares(*edge) >= 2 for edge in graph.edges)
    return bool(is_torus or nx.is_planar(graph))


def _coalesces(problem: Problem, budget: Budget) -> bool:
    """If chains from every start meet, no start leads to a mode of its own."""
    for kind in samplers_for(problem):
        if kind.couples_all_starts:
            with suppress(OutOfReach):
                kind(problem, {}, None, budget.limited(_WORK_TO_COALESCE)).draw(_PILOT)
                return True
            budget.check()
    return False
