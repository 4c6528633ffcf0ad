"""Wilson's algorithm and the Aldous–Broder algorithm.

Both give exact samples. On average, Wilson's takes the walk's mean hitting time, and Aldous–Broder its
cover time, which is never less.
"""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import NoSolutions, OutOfReach
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial, block_size_for
from tallyscope.engine.models.trees.spanning_trees import SpanningTrees
from tallyscope.engine.models.trees.tree_walks import Walks
from tallyscope.engine.models.trees.walk_moves import walk_moves

_MOST_STEPS_A_NODE = 500
_MOST_NAMED = 9


class RandomWalkTree(Sampler):
    """An exact sampler of spanning trees that is driven by a random walk."""

    kind = Kind.EXACT
    covering: ClassVar[bool]
    problem: SpanningTrees

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if isinstance(problem, SpanningTrees) else "it draws spanning trees"

    @classmethod
    def caution(cls, problem: Problem, reference: Reference | None) -> str | None:
        assert isinstance(problem, SpanningTrees)
        doubtful = problem.weighted or problem.directed or problem.size > 2 * _MOST_STEPS_A_NODE
        links = problem.links() if doubtful else None
        if links is None:
            return None
        try:
            steps = Walks(links, len(problem.variables), Budget(work=2.0), cls.covering).steps_a_tree()
        except OutOfReach:
            return None
        trapped = steps > _MOST_STEPS_A_NODE * problem.size
        return (
            "its walks are trapped for long stretches here; the exact sampler is quicker" if trapped else None
        )

    def prepare(self) -> None:
        if (links := self.problem.links()) is None:
            raise NoSolutions
        self._walks = Walks(links, len(self.problem.variables), self.budget, self.covering)
        self.block_size = block_size_for(self._walks.work())

    def draw(self, stream: Stream) -> Block:
        return Block(self._walks.draw(stream, self.block_size).T)

    def explain(self, stream: Stream, index: int) -> Trial:
        state, root, steps, links = self._walks.traced(stream, self.block_size, index)
        if not steps:
            return Trial(state, ("No edge is left to choose.",))
        trial = self._tell(state, root, steps, links)
        if steps > len(links):  # the trace was cut short
            return trial
        return replace(trial, moves=walk_moves(self._walks, self.problem.shape, root, links, self.covering))

    @abstractmethod
    def _tell(self, state: Array, root: int, steps: int, links: Array) -> Trial: ...

    def _vertex(self, node: int) -> int:
        return int((self._walks.links.nodes == node).argmax())

    def _route(self, links: Array) -> str:
        nodes = [self._walks.children[links[0]], *self._walks.parents[links[: _MOST_NAMED - 1]]]
        names = [self.problem.shape.vertices[self._vertex(node)] for node in nodes]
        return ", ".join(names) + (" and so on" if len(links) >= _MOST_NAMED else "")


@SAMPLERS.add
class Wilson(RandomWalkTree):
    """Loop-erased walks, which take the graph's mean hitting time."""

    name = "wilson"
    title = "Wilson's algorithm"
    summary = "Walks at random from each vertex until it meets the tree, erases the loops, and adds the rest."
    rank = 10
    covering = False

    def _tell(self, state: Array, root: int, steps: int, links: Array) -> Trial:
        walks, vertex = self._walks, self._vertex(root)
        arrivals = np.append(walks.parents[links] == root, True)
        walk = links[: arrivals.argmax() + 1]
        exits = dict(zip(walks.children[walk].tolist(), walk.tolist(), strict=True))
        node = int(walks.children[walk[0]])
        branch = []
        while node in exits:
            branch.append(exits.pop(node))
            node = int(walks.parents[branch[-1]])
        name = self.problem.shape.vertices[vertex]
        way = "against the arcs" if self.problem.directed else "at random"
        erased = (
            f"Erasing its loops left {self._route(np.array(branch))}"
            if len(branch) < len(walk)
            else "It had no loops"
        )
        sentences = (
            f"With {name} as the root, the first walk went {way}: {self._route(walk)}.",
            f"{erased}, so the tree gained {plural(len(branch), 'edge')}.",
            f"With a walk from each vertex still outside, the tree took {plural(steps, 'step')} in all.",
        )
        return Trial(state, sentences, variables=tuple(walks.edges[branch].tolist()))


@SAMPLERS.add
class AldousBroder(RandomWalkTree):
    """One walk, which takes the graph's cover time."""

    name = "aldous-broder"
    title = "Aldous–Broder"
    summary = (
        "Walks at random until it has seen every vertex, and keeps the edge by which it first came to each."
    )
    rank = 25
    covering = True

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        directed = isinstance(problem, SpanningTrees) and problem.directed
        return "it needs an undirected graph" if directed else super().why_not(problem)

    def _tell(self, state: Array, root: int, steps: int, links: Array) -> Trial:
        sentences = (
            f"One walk went at random: {self._route(links)}.",
            f"It had seen every vertex after {plural(steps, 'step')}.",
            "The edges by which it first came to each vertex are the tree.",
        )
        return Trial(state, sentences)
