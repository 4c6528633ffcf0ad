"""Eulerian circuits by the proof of the BEST theorem.

The samples are exact. Each costs one tree by Wilson's algorithm, and a shuffle of the arcs.
"""

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import listing
from tallyscope.engine.core.errors import NoSolutions
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial, block_size_for
from tallyscope.engine.models.trees.eulerian import EulerianCircuits
from tallyscope.engine.models.trees.tree_walks import Walks

_MOST_NAMED = 17


@SAMPLERS.add
class LastExits(Sampler):
    """Exact samples, at the cost of one arborescence and a shuffle at each vertex."""

    name = "last-exits"
    title = "Tree of last exits"
    summary = (
        "Draws a tree by Wilson's algorithm, and leaves each vertex in a random order, by its tree arc last."
    )
    kind = Kind.EXACT
    rank = 10
    problem: EulerianCircuits

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if isinstance(problem, EulerianCircuits) else "it draws Eulerian circuits"

    def prepare(self) -> None:
        if (trails := self.problem.trails()) is None:
            raise NoSolutions
        self._trails, self._walks = trails, Walks(trails.links, len(trails.ends), self.budget)
        self.block_size = block_size_for(self._walks.work() + 1e-8 * len(self.problem.variables))

    def _trees_and_circuits(self, stream: Stream) -> tuple[Array, Array]:
        trees = self._walks.draw(stream.child(0), self.block_size)
        return trees, self._trails.circuits(trees, stream.child(1), self.problem.dtype)

    def draw(self, stream: Stream) -> Block:
        return Block(self._trees_and_circuits(stream)[1])

    def explain(self, stream: Stream, index: int) -> Trial:
        problem, trails, names = self.problem, self._trails, self.problem.shape.vertices
        trees, circuits = self._trees_and_circuits(stream)
        state, tree = circuits[index].copy(), trails.firsts[np.flatnonzero(trees[:, index])].tolist()
        arcs = problem.order(state)
        stops = [names[vertex] for vertex in (problem.ends[0, 0], *problem.ends[arcs[: _MOST_NAMED - 1], 1])]
        root, exits = names[trails.vertices[trails.root]], listing([problem.variables[arc] for arc in tree])
        sentences = (
            f"Drew a tree of last exits towards {root}: {exits or 'it needs no arcs'}.",
            "Put each vertex's other exits in a random order.",
            f"Following them gives {', '.join(stops)}{' and so on' if len(arcs) >= _MOST_NAMED else ''}.",
        )
        return Trial(state, sentences, variables=tuple(tree))
