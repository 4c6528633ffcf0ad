"""What the formulas for perfect matchings share."""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.exact.listing import no_states
from tallyscope.engine.models.matchings.pairing import Pairing, PairingProblem


class PairingReference(Reference):
    """An exact reference that works on the edges that the pins leave open."""

    def __init__(self, problem: PairingProblem, trimmed: Pairing, budget: Budget):
        self.problem: PairingProblem = problem
        self._pairing, self._budget = trimmed, budget

    def states(self, limit: int, budget: Budget) -> Array | None:
        """By keeping or dropping one edge at a time, which needs no counts."""
        # There are more perfect matchings than their polytope has dimensions, and it has at least this many.
        dimensions = len(self._pairing.ends) - 2 * self._pairing.size
        if dimensions >= limit or math.log(limit + 0.5) < self.log_support() < math.inf:
            return None
        found: list[Array] = []
        pending = [self._pairing]
        while pending and len(found) + len(pending) <= limit:
            pairing = pending.pop().trimmed(budget)
            assert pairing
            edges = np.arange(len(pairing.ends))
            if 2 * len(edges) == pairing.size:
                found.append(self.problem.states_of(pairing, edges[None]))
            else:
                own = np.isin(edges, pairing.incident.row(int(pairing.incident.lengths.argmax())))
                chosen = edges == own.argmax()
                pending += [pairing.keeping(~chosen), pairing.keeping(chosen | ~own)]
        return None if pending else np.concatenate(found)


def no_perfect_matching(problem: PairingProblem) -> Reference:
    """The reference of a graph whose vertices cannot all be paired."""
    return no_states(problem, "a search for a perfect matching")
