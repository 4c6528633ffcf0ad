"""Elimination orders: how a problem's variables can be summed out while few are tied together.

It keeps the cheaper of a sweep across the graph and the greedy min-fill heuristic. Every order gives the
right answer, and none is promised to be the narrowest. A step is polynomial in the width, which is
capped.
"""

import random
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.instances.connectivity import sweep_order

_STEPS_A_CALL, _WORK_A_STEP = 500_000, 2e-8
_GONE = 2**62
# Registers: how many cliques have been joined, the scopes first, and how many edges that has made.
_CLIQUES, _EDGES = range(2)
# Columns of the table of variables. A variable's edges are a list of halves, numbered 2 × edge + side.
_FIRST_HALF, _DEGREE, _TURN = range(3)
# Columns of the table of halves. An edge's first half is also in a bucket of a hash table.
_FAR_END, _NEXT_HALF, _NEXT_IN_BUCKET = range(3)


@dataclass(frozen=True, eq=False)
class Elimination:
    """Variable v goes at turns[v]. Each row of `ties` is a variable, and a neighbour of it when it goes."""

    turns: Array
    ties: Array
    table_size: float  # entries over all steps

    @cached_property
    def order(self) -> list[int]:
        """The variables, in the order in which they are summed out."""
        return np.argsort(self.turns).tolist()

    @cached_property
    def separators(self) -> list[list[int]]:
        """Each variable's neighbours when it goes, earliest to go first."""
        ties = self.ties[np.argsort(self.turns[self.ties[:, 1]])]
        return list(Rows.grouping(ties[:, 0], ties[:, 1], len(self.turns)).lists())

    @cached_property
    def width(self) -> int:
        """The most variables that one is tied to when its turn comes."""
        return int(np.bincount(self.ties[:, 0]).max(initial=0))


def best_elimination(
    scopes: Rows, sizes: Array, widest: int, budget: Budget, tries: int = 1
) -> Elimination | None:
    """The cheapest of a few orders, or None if each ties more than `widest` variables together."""
    if scopes.lengths.max(initial=0) > widest + 1:
        return None
    graph = _Graph(scopes, len(sizes), widest, budget)
    if not graph.advance(scopes.size, np.arange(len(sizes)), greedy=False):
        return None
    ends = graph.ends
    ends = np.concatenate([ends, ends[:, ::-1]])
    ends = ends[np.argsort(ends[:, 1])]
    ranks = np.argsort(sweep_order(Rows.grouping(ends[:, 0], ends[:, 1], len(sizes))))
    best, ties, rng = None, list(range(len(sizes))), random.Random(0)
    for attempt in range(tries + 1):
        left = graph.copy()
        if left.advance(
            scopes.size + len(sizes), np.array(ties, np.int64) if attempt else ranks, attempt > 0
        ):
            found = left.outcome(sizes)
            best = found if best is None or found.table_size < best.table_size else best
        if best and best.width <= 2:
            break
        if 0 < attempt < tries:
            rng.shuffle(ties)
    return best


def elimination_by_rank(
    scopes: Rows, sizes: Array, ranks: Array, widest: int, budget: Budget
) -> Elimination | None:
    """With each variable's turn given, or None if that ties more than `widest` variables together."""
    graph = _Graph(scopes, len(sizes), widest, budget)
    narrow = graph.advance(scopes.size + len(sizes), ranks.astype(np.int64), greedy=False)
    return graph.outcome(sizes) if narrow else None


class _Graph:
    """Variables are neighbours if a scope holds both, or once a neighbour of both has gone."""

    def __init__(self, scopes: Rows, size: int, widest: int, budget: Budget):
        self._scopes = scopes.starts.astype(np.int64), scopes.items.astype(np.int32)
        self._widest, self._budget = widest, budget
        self._at = np.zeros(2, np.int64)
        self._variables = np.tile(np.array([-1, 0, -1], np.int32), (size, 1))
        self._buckets = np.full(16 << size.bit_length(), -1, np.int32)
        self._halves = np.empty((0, 3), np.int32)

    def copy(self) -> "_Graph":
        twin = object.__new__(_Graph)
        twin.__dict__ = {name: x.copy() if isinstance(x, np.ndarray) else x for name, x in vars(self).items()}
        return twin

    @property
    def ends(self) -> Array:
        return self._halves[: 2 * self._at[_EDGES], _FAR_END].reshape(-1, 2)

    def advance(self, cliques: int, ranks: Array, greedy: bool) -> bool:
        """Join the scopes, then eliminate by rank, or by least fill first. False if it gets too wide."""
        size, at, room = len(ranks), self._at, 2 * (self._widest + 1) ** 2
        keys, scratch = np.full(2 * size, _GONE), np.empty((2, self._widest + 1), np.int32)
        choosing = ranks, np.argsort(ranks), greedy, keys, np.zeros(1, np.int64)
        while at[_CLIQUES] < cliques:
            if 2 * at[_EDGES] + room > len(self._halves):
                require_memory(8 * self._halves.nbytes)
                self._halves = np.resize(self._halves, (2 * len(self._halves) + 4 * size + room, 3))
            graph = self._variables, self._halves, self._buckets, at
            arguments: tuple[Any, ...] = (*self._scopes, cliques, self._widest, *choosing, *graph, scratch)
            steps = _advance(*arguments)
            self._budget.spend(1e-5 + _WORK_A_STEP * abs(steps))
            if steps < 0 or at[_EDGES] > self._widest * size:
                return False
        return True

    def outcome(self, sizes: Array) -> Elimination:
        turns, ends = self._variables[:, _TURN], self.ends
        ties = np.where((turns[ends[:, 0]] < turns[ends[:, 1]])[:, None], ends, ends[:, ::-1])
        entries = sizes.astype(np.float64)
        np.multiply.at(entries, ties[:, 0], entries[ties[:, 1]])
        return Elimination(turns, ties, float(entries.sum()))


@inline
def _bucket(buckets: Array, one: Any, other: Any) -> Any:
    mixed = np.uint64(min(one, other) << 32 | max(one, other)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> np.uint64(32)) & np.uint64(len(buckets) - 1)


@inline
def _are_joined(halves: Array, buckets: Array, one: Any, other: Any) -> bool:
    half = buckets[_bucket(buckets, one, other)]
    while half >= 0:
        if halves[half, _FAR_END] == max(one, other) and halves[half + 1, _FAR_END] == min(one, other):
            return True
        half = halves[half, _NEXT_IN_BUCKET]
    return False


@inline
def _gather(variables: Array, halves: Array, variable: Any, found: Array) -> int:
    """List the neighbours that have not gone, and drop the others' halves."""
    half, number = variables[variable, _FIRST_HALF], 0
    variables[variable, _FIRST_HALF] = -1
    while half >= 0:
        following = halves[half, _NEXT_HALF]
        if variables[halves[half, _FAR_END], _TURN] < 0:
            found[number], number = halves[half, _FAR_END], number + 1
            halves[half, _NEXT_HALF], variables[variable, _FIRST_HALF] = (
                variables[variable, _FIRST_HALF],
                half,
            )
        half = following
    return number


@inline
def _set_key(keys: Array, variable: Any, key: Any) -> None:
    """`keys` is a tournament: the variables' keys are its second half, and the least is at 1."""
    place = len(keys) // 2 + variable
    keys[place] = key
    while place > 1:
        place >>= 1
        keys[place] = min(keys[2 * place], keys[2 * place + 1])


@kernel
def _advance(
    starts: Array,
    scopes: Array,
    cliques: int,
    widest: int,
    ranks: Array,
    by_rank: Array,
    greedy: bool,
    keys: Array,
    scored: Array,
    variables: Array,
    halves: Array,
    buckets: Array,
    at: Array,
    scratch: Array,
) -> int:
    """Returns the steps taken, negated if the next variable to go has too many neighbours."""
    size, clique, nearby, steps = len(ranks), scratch[0], scratch[1], 1
    while (
        at[_CLIQUES] < cliques
        and steps < _STEPS_A_CALL
        and 2 * at[_EDGES] + widest * (widest + 1) <= len(halves)
    ):
        turn, members, joining = at[_CLIQUES] - len(starts) + 1, 0, True
        if turn < 0:
            for item in range(starts[at[_CLIQUES]], starts[at[_CLIQUES] + 1]):
                clique[members], members = scopes[item], members + 1
        elif scored[0] < size:  # each variable gets its first key before any goes
            clique[0], members, joining = scored[0], 1, False
            scored[0] += 1
        else:
            chosen = by_rank[keys[1] % size]
            if variables[chosen, _DEGREE] > widest:
                return -steps
            members, variables[chosen, _TURN] = _gather(variables, halves, chosen, clique), turn
            _set_key(keys, chosen, _GONE)
        at[_CLIQUES] += joining
        steps += 4 + members * members // 2
        for first in range(members if joining else 0):
            variables[clique[first], _DEGREE] -= turn >= 0
            for second in range(first):
                low, high = (
                    np.int64(min(clique[first], clique[second])),
                    np.int64(max(clique[first], clique[second])),
                )
                if low != high and not _are_joined(halves, buckets, low, high):
                    edge, bucket = 2 * at[_EDGES], _bucket(buckets, low, high)
                    halves[edge, _NEXT_IN_BUCKET], buckets[bucket] = buckets[bucket], edge
                    for side in range(2):
                        near, half = high if side else low, edge + side
                        halves[half, _FAR_END] = low + high - near
                        halves[half, _NEXT_HALF], variables[near, _FIRST_HALF] = (
                            variables[near, _FIRST_HALF],
                            half,
                        )
                        variables[near, _DEGREE] += 1
                    at[_EDGES] += 1
        for member in range(members if turn >= 0 and (greedy or not joining) else 0):
            variable, score = np.int64(clique[member]), greedy * (widest + 1) ** 3
            if greedy and variables[variable, _DEGREE] <= widest:
                score = degree = _gather(variables, halves, variable, nearby)
                steps += 4 + degree * degree // 4
                for first in range(degree):
                    for second in range(first):
                        joined = _are_joined(
                            halves, buckets, np.int64(nearby[first]), np.int64(nearby[second])
                        )
                        score += (widest + 1) * (not joined)
            _set_key(keys, variable, score * size + ranks[variable])
    return steps
