"""A Markov chain on spanning trees: add an edge, and drop one that it makes spare.

This is the basis exchange walk. It leaves μ stationary, and an update takes time in proportion to the
depth of the new edge's ends in the tree.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import LocalChain
from tallyscope.engine.core.counts import listing, percent
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, below, start, uniform
from tallyscope.engine.core.sampler import SAMPLERS, Trial
from tallyscope.engine.models.trees.spanning_trees import SpanningTrees, peel


@SAMPLERS.add
class EdgeExchange(LocalChain):
    """The edge to drop is drawn with odds of 1/weight, so each resulting tree has odds of its weight."""

    name = "edge-exchange"
    title = "Edge exchange"
    summary = "Adds a random edge to the tree, and drops one from the cycle that it closes."
    rank = 40
    problem: SpanningTrees

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if isinstance(problem, SpanningTrees) else "it moves between spanning trees"

    def prepare(self) -> None:
        problem = self.problem
        free = problem.edge_weights > 0
        free[list(problem.pins)] = False
        self._free = np.flatnonzero(free)
        odds = np.zeros(len(free))
        odds[free] = problem.edge_weights[free].min(initial=np.inf) / problem.edge_weights[free]
        self._odds, self._graph = odds, (problem.size, problem.ends.view(np.uint32), problem.directed)
        self.step_work = 3e-8 + 5e-9 * problem.size**0.7
        super().prepare()

    def update(self, states: Array, steps: int, stream: Stream) -> None:
        self._exchange(states, steps, stream)

    def _exchange(self, states: Array, steps: int, stream: Stream) -> tuple[int, int]:
        if not len(self._free):
            return -1, -1
        return _exchange(stream.key(), *self._graph, self._free, self._odds, steps, states)

    def _drop_chances(self, states: Array, added: int) -> Array:
        odds = _mark_spares(*self._graph, added, np.ascontiguousarray(states)) * self._odds
        return odds / odds.sum(axis=1, keepdims=True)

    def moves_from(self, states: Array) -> Iterator[tuple[Array, Array]]:
        for added in self._free.tolist():
            chances = self._drop_chances(states, added) / len(self._free)
            for dropped in np.flatnonzero(chances.any(axis=0)).tolist():
                if dropped != added:
                    after = states.copy()
                    after[:, added], after[:, dropped] = 1, 0
                    yield after, chances[:, dropped]

    def explain_move(self, state: Array, stream: Stream) -> Trial:
        names, after = self.problem.variables, np.array([state], self.problem.dtype)
        added, dropped = self._exchange(after, 1, stream)
        if added < 0:
            return Trial(after[0], ("No edge is free to change.",))
        chances = self._drop_chances(np.array([state], self.problem.dtype), added)[0]
        spares = np.flatnonzero(chances).tolist()
        if len(spares) == 1:
            why = "is in the tree already" if state[added] else "can take no other edge's place"
            return Trial(
                after[0], (f"Picked {names[added]}, which {why}.", "Nothing changes."), variables=(added,)
            )
        sentences = (
            f"Added {names[added]}, picked at random.",
            f"One of {listing([names[edge] for edge in spares])} must go.",
            f"Dropped {names[dropped]}, which had a chance of {percent(chances[dropped])}.",
        )
        return Trial(after[0], sentences, variables=tuple(spares))


@inline
def _hang(ends: Array, directed: bool, state: Array, ups: Array, degrees: Array) -> None:
    """Set each vertex's edge towards the root, which has −1."""
    for vertex in range(len(ups)):
        ups[vertex], degrees[vertex] = -1 if directed else 0, 0
    for edge in range(len(ends)):
        if state[edge] and directed:
            ups[ends[edge, 1]] = edge
        elif state[edge]:
            for side in range(2):
                degrees[ends[edge, side]] += 1
                ups[ends[edge, side]] ^= edge
    if not directed:
        peel(ends, degrees, ups)
        for vertex in range(len(ups)):
            if degrees[vertex] == 0:
                ups[vertex] = -1


@inline
def _above(ends: Array, ups: Array, vertex: Any) -> Any:
    edge = np.uint32(ups[np.uint64(vertex)])
    return np.int64(ends[edge, 0] ^ ends[edge, 1]) ^ vertex


@inline
def _find_spares(
    ends: Array, directed: bool, added: int, ups: Array, marks: Array, spares: Array
) -> tuple[int, int]:
    """List the vertices whose edge could go: how many lie above the new edge's tail, and how many in all."""
    tail, head = np.int64(ends[added, 0]), np.int64(ends[added, 1])
    vertex, height = tail, 0
    while True:
        spares[height], marks[np.uint64(vertex)] = vertex, height
        if ups[np.uint64(vertex)] < 0 or vertex == head:
            break
        vertex, height = _above(ends, ups, vertex), height + 1
    if directed and vertex != head:  # the head changes its parent
        spares[0] = head
        return 0, 1
    if directed:  # a cycle can be cut only if it passes the root
        return (height, height) if ups[head] < 0 else (0, 0)
    vertex, number = head, height + 1
    while marks[np.uint64(vertex)] > height or spares[marks[np.uint64(vertex)]] != vertex:
        spares[number], number = vertex, number + 1
        vertex = _above(ends, ups, vertex)
    meeting = marks[vertex]
    for index in range(number - height - 1):
        spares[meeting + index] = spares[height + 1 + index]
    return meeting, meeting + number - height - 1


@kernel
def _exchange(
    key: Array, size: int, ends: Array, directed: bool, free: Array, odds: Array, steps: int, states: Array
) -> tuple[int, int]:
    """Returns the last edges added and dropped."""
    rng, added, dropped = start(key), -1, -1
    ups, degrees = np.empty(size, np.int32), np.empty(size, np.int32)
    marks, spares = np.zeros(size, np.int64), np.zeros(size + 1, np.int64)
    for row in range(len(states)):
        state = states[row]
        _hang(ends, directed, state, ups, degrees)
        for _ in range(steps):
            rng, choice = below(rng, len(free))
            rng, chance = uniform(rng)  # even if it is not needed, so that coupled copies keep in step
            added = dropped = free[choice]
            if state[added]:
                continue
            by_tail, number = _find_spares(ends, directed, added, ups, marks, spares)
            total = odds[added]
            for index in range(number):
                total += odds[ups[spares[index]]]
            left, cut = chance * total, 0
            while cut < number and left >= odds[ups[spares[cut]]]:
                left, cut = left - odds[ups[spares[cut]]], cut + 1
            if cut == number:
                continue
            dropped = ups[spares[cut]]
            state[added], state[dropped] = 1, 0
            if directed:
                ups[spares[cut]] = -1
                ups[ends[added, 1]] = added
                continue
            edge = added
            for index in range(0 if cut < by_tail else by_tail, cut + 1):
                ups[spares[index]], edge = edge, ups[spares[index]]
    return added, dropped


@kernel
def _mark_spares(size: int, ends: Array, directed: bool, added: int, states: Array) -> Array:
    ups, degrees = np.empty(size, np.int32), np.empty(size, np.int32)
    marks, spares = np.zeros(size, np.int64), np.zeros(size + 1, np.int64)
    marked = np.zeros(states.shape, np.bool_)
    for row in range(len(states)):
        marked[row, added] = True
        if not states[row, added]:
            _hang(ends, directed, states[row], ups, degrees)
            for index in range(_find_spares(ends, directed, added, ups, marks, spares)[1]):
                marked[row, ups[spares[index]]] = True
    return marked
