"""Quick ways to a random spanning tree, neither of which is uniform."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, below, start
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial, block_size_for
from tallyscope.engine.models.trees.spanning_trees import SpanningTrees


class _QuickTree(Sampler):
    kind = Kind.BROKEN
    how: ClassVar[tuple[str, ...]]
    problem: SpanningTrees

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        fits = isinstance(problem, SpanningTrees) and not problem.directed
        return None if fits else "it needs the spanning trees of an undirected graph"

    def prepare(self) -> None:
        self.some_state()
        self._may_be_out, self._may_be_in = (self.problem.site_logs() > -np.inf).T
        self.block_size = block_size_for(5e-8 * (1 + len(self.problem.ends)))

    @abstractmethod
    def _fill(self, stream: Stream, trees: Array) -> None: ...

    def draw(self, stream: Stream) -> Block:
        trees = np.zeros((self.block_size, len(self.problem.ends)), self.problem.dtype)
        self._fill(stream, trees)
        return Block(trees)

    def explain(self, stream: Stream, index: int) -> Trial:
        return Trial(self.draw(stream).samples[index].copy(), self.how)


@SAMPLERS.add
class MinimumSpanningTree(_QuickTree):
    """Kruskal's algorithm on random weights."""

    name = "broken-minimum-spanning-tree"
    title = "Minimum tree on random weights"
    summary = "Takes the minimum spanning tree on random weights, which favours star-like trees."
    how = (
        "Gave each edge a random weight.",
        "Took the edges from lightest up, except those that close a cycle.",
    )
    rank = 105

    def _fill(self, stream: Stream, trees: Array) -> None:
        edges = np.flatnonzero(self._may_be_in)
        weights = stream.generator().random((len(trees), len(edges))) + self._may_be_out[edges]
        _kruskal(
            self.problem.ends, edges[weights.argsort(axis=1)], np.empty(self.problem.size, np.int64), trees
        )


@kernel
def _kruskal(ends: Array, orders: Array, parents: Array, trees: Array) -> None:
    for tree in range(len(trees)):
        for vertex in range(len(parents)):
            parents[vertex] = vertex
        for edge in orders[tree]:
            one, other = ends[edge, 0], ends[edge, 1]
            while parents[one] != one:
                parents[one] = parents[parents[one]]
                one = parents[one]
            while parents[other] != other:
                parents[other] = parents[parents[other]]
                other = parents[other]
            parents[one] = other
            trees[tree, edge] = one != other


@SAMPLERS.add
class DepthFirstTree(_QuickTree):
    """The tree of a depth-first search that takes neighbours in random order."""

    name = "broken-depth-first-tree"
    title = "Random depth-first search"
    summary = (
        "Grows a maze by random depth-first search, which makes long paths and can never make some trees."
    )
    how = ("Began at a random vertex.", "Went on to a random new neighbour, backing up only at a dead end.")
    rank = 106

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return "it cannot be made to take an edge" if 1 in problem.pins.values() else super().why_not(problem)

    def _fill(self, stream: Stream, trees: Array) -> None:
        ends, size, edges = self.problem.ends, self.problem.size, np.flatnonzero(self._may_be_in)
        around = Rows.grouping(ends[edges].ravel(), np.repeat(edges, 2), size)
        _search(stream.key(), ends, *around, np.empty(size, np.int64), np.full(size, -1), trees)


@kernel
def _search(
    key: Array, ends: Array, starts: Array, edges: Array, trail: Array, seen: Array, trees: Array
) -> None:
    rng = start(key)
    for tree in range(len(trees)):
        rng, trail[0] = below(rng, len(trail))
        depth, seen[trail[0]] = 0, tree
        while depth >= 0:
            here, choices, chosen = trail[depth], 0, 0
            for edge in edges[starts[here] : starts[here + 1]]:
                if seen[ends[edge, 0] + ends[edge, 1] - here] != tree:
                    choices += 1
                    rng, turn = below(rng, choices)
                    chosen = chosen if turn else edge
            depth += 1 if choices else -1
            if choices:
                trail[depth] = ends[chosen, 0] + ends[chosen, 1] - here
                seen[trail[depth]], trees[tree, chosen] = tree, 1
