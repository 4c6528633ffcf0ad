"""The BEST theorem: a circuit is a tree of last exits, and an order for each vertex's other exits.

So the count is the trees into one vertex, times Π (arcs out − 1)!. It is exact, and costs one sparse
determinant. The marginals invert the whole Laplacian, in time cubic in the vertices.
"""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array, offsets
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.exact.determinantal import Determinantal
from tallyscope.engine.exact.listing import no_states
from tallyscope.engine.models.trees.eulerian import EulerianCircuits, Trails
from tallyscope.engine.models.trees.matrix_tree import count_trees
from tallyscope.engine.models.trees.star_mesh import StarMesh

_METHOD = "the BEST theorem"


class BestTheorem(Determinantal):
    """The count of arborescences, times (out-degree − 1)! for each vertex."""

    problem: EulerianCircuits
    method = _METHOD

    def __init__(self, problem: EulerianCircuits, trails: Trails, budget: Budget):
        self.problem, self._trails, self._budget = problem, trails, budget
        self._mesh = StarMesh(trails.links, budget)
        self._orderable: list[int] = (trails.exits.lengths - 1).tolist()
        arcs, nodes = len(problem.variables), len(trails.vertices)
        self.pin_work = 1e-3 + 5e-5 * nodes + 1e-8 * arcs**2 + 1e-10 * nodes**3
        self.pin_bytes = 60 * len(self._mesh.order.later.items)
        self.draw_work = 1e-7 * len(self._mesh.order.later.items) + 2e-8 * arcs

    @cached_property
    def count(self) -> Count:
        trees = count_trees(self._mesh, self._budget).integer
        if trees is None:
            return Count(self.log_count)
        orders = (math.factorial(exits) ** nodes for exits, nodes in Counter(self._orderable).items())
        return Count.of(trees * math.prod(orders))

    @property
    def log_count(self) -> float:
        return self._mesh.log_total + sum(math.lgamma(exits + 1) for exits in self._orderable)

    def marginals(self) -> Array | None:
        """Joining u→v to v→x scales the trees by 1 − G[x, u], where G inverts the Laplacian without v."""
        trails, arcs, nodes = self._trails, len(self.problem.variables), len(self._trails.vertices)
        if not self.problem.tabulated:
            return None
        tails, heads = trails.ends.T
        laplacian = np.diag(trails.exits.lengths + 0.0)
        np.subtract.at(laplacian, (tails, heads), 1)
        green = np.linalg.inv(laplacian + 1 / nodes)
        # Every way in to a node, beside every way out of it.
        ways_out = trails.exits.lengths[heads]
        entering = np.repeat(np.arange(len(heads)), ways_out)
        node, origin = heads[entering], tails[entering]
        choices = np.arange(len(entering)) - offsets(ways_out)[entering]
        leaving = trails.exits.items[trails.exits.starts[node] + choices]
        onward = heads[leaving]
        ratios = 1 - (green[onward, origin] - green[onward, node] - green[node, origin] + green[node, node])
        # A ratio that is not 0 is at least 1/(nodes + 1).
        ratios[(ratios < 0.5 / (nodes + 1)) | (leaving == entering)] = 0
        ratios[ways_out[entering] == 1] = 1
        table = np.zeros((arcs, self.problem.width))
        table[trails.lasts[entering], trails.firsts[leaving]] = (
            ratios / np.bincount(entering, ratios)[entering]
        )
        pinned = np.flatnonzero(trails.pinned >= 0)
        table[pinned, trails.pinned[pinned]] = 1
        return table

    def pin(self, values: Mapping[int, int]) -> Reference:
        return _reference(self.problem.pin_at(values), Budget())

    def draw(self, stream: Stream, size: int) -> Array:
        trees = self._mesh.draw(stream.child(0), size, len(self._trails.ends))
        return self._trails.circuits(trees, stream.child(1), self.problem.dtype)


def _reference(problem: EulerianCircuits, budget: Budget) -> Reference:
    trails = problem.trails()
    return no_states(problem, _METHOD) if trails is None else BestTheorem(problem, trails, budget)


@route("BEST", rank=10)
def by_last_exits(problem: Problem, budget: Budget) -> Reference | None:
    """The route to an exact reference for Eulerian circuits."""
    return _reference(problem, budget) if isinstance(problem, EulerianCircuits) else None
