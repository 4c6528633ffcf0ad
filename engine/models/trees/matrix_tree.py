"""Kirchhoff's matrix-tree theorem: spanning trees are counted by a minor of the Laplacian.

The logarithm and the marginals come from one sparse elimination, in at most cubic time, and samples from
undoing it. All are exact but for rounding. Every digit of a count takes an elimination for each prime.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.exact.determinant import Determinant, work_for_digits
from tallyscope.engine.exact.determinantal import Determinantal, membership_table
from tallyscope.engine.exact.listing import no_states
from tallyscope.engine.models.trees.spanning_trees import SpanningTrees
from tallyscope.engine.models.trees.star_mesh import StarMesh

_METHOD = "the matrix-tree theorem"
_WORK_FOR_DIGITS = 3.5


class MatrixTree(Determinantal):
    """The count is a determinant, and the edges' marginals come from the inverse."""

    problem: SpanningTrees
    method = _METHOD

    def __init__(self, problem: SpanningTrees, mesh: StarMesh, budget: Budget):
        self.problem, self._mesh, self._budget = problem, mesh, budget
        entries = len(mesh.order.later.items)
        self.pin_work, self.pin_bytes = 1e-3 + 2 * mesh.work + 1e-6 * len(problem.variables), 60 * entries
        self.draw_work = 1e-7 + 1e-7 * entries + 2e-9 * len(problem.variables)

    @cached_property
    def count(self) -> Count:
        return Count(self.log_count) if self.problem.weighted else count_trees(self._mesh, self._budget)

    @property
    def log_count(self) -> float:
        return self._mesh.log_total

    @cached_property
    def _even(self) -> StarMesh:
        mesh = self._mesh
        return StarMesh(mesh.links.evenly(), Budget(), mesh.vertex_turns) if self.problem.weighted else mesh

    def log_support(self) -> float:
        return self._even.log_total

    def marginals(self) -> Array:
        links, edges = self._mesh.links, len(self.problem.variables)
        if self.problem.directed:
            possible = links.possible(Budget())
            forced = possible & (np.bincount(links.children, possible)[links.children] == 1)
        else:  # without weights, an edge that is no bridge has a chance of at most 1 − 1/nodes
            possible = np.full(len(links.edges), True)
            forced = np.bincount(links.edges, self._even.chances)[links.edges] > 1 - 0.5 / (links.root + 1)
        chances, possible, forced = (
            np.bincount(links.edges + 1, each, edges + 1)[1:]
            for each in (self._mesh.chances * possible, possible, forced)
        )
        forced[links.kept] = 1
        return membership_table(chances, possible > 0, forced > 0)

    def pin(self, values: Mapping[int, int]) -> Reference:
        return _reference(self.problem.pin_at(values), Budget(), self._mesh.vertex_turns)

    def draw(self, stream: Stream, size: int) -> Array:
        return self._mesh.draw(stream, size, len(self.problem.variables)).T

    def draw_evenly(self, stream: Stream, size: int) -> Array:
        return self._even.draw(stream, size, len(self.problem.variables)).T


def count_trees(mesh: StarMesh, budget: Budget) -> Count:
    """Where every tree has weight 1: every digit if that takes a few seconds at most, else the logarithm."""
    links, log = mesh.links, mesh.log_total
    if log < 20 and links.root < 1000:  # rounding then errs by far less than a half
        return Count.of(round(math.exp(log)))
    if work_for_digits(mesh.order, log) > _WORK_FOR_DIGITS:
        return Count(log)
    real = links.edges >= 0
    children, parents = links.children[real], links.parents.items[real]
    rows, columns = np.tile(children, 2), np.append(children, parents)
    values = np.repeat([1, -1], len(children))
    # A row's cofactors are all equal, so a column that marks the roots adds up their counts.
    roots = links.children[~real]
    spare = roots[0] if links.root_is_free else links.root
    kept = columns != spare
    entries = np.append(rows[kept], roots), np.append(columns[kept], np.full(len(roots), spare))
    with suppress(OutOfReach):
        determinant = Determinant(links.root, *entries, np.append(values[kept], np.ones_like(roots)), budget)
        return Count.of(determinant.exact(budget, log + 1))
    return Count(log)


def _reference(problem: SpanningTrees, budget: Budget, vertex_turns: Array | None = None) -> Reference:
    if (links := problem.links()) is None:
        return no_states(problem, _METHOD)
    return MatrixTree(problem, StarMesh(links, budget, vertex_turns), budget)


@route("matrix-tree", rank=10)
def by_laplacian(problem: Problem, budget: Budget) -> Reference | None:
    """The route to an exact reference for spanning trees."""
    return _reference(problem, budget) if isinstance(problem, SpanningTrees) else None
