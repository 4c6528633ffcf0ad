"""The rest of a state, from its values on an independent support."""

import threading
from functools import cached_property

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable
from tallyscope.engine.core.bits import pack, unpack
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.exact.packed_propagation import PackedPropagation
from tallyscope.engine.exact.xor_solver import XorFormula, XorSolver


class Completion:
    """By unit propagation on 64 states a word, and by a SAT solver for those that it leaves open.

    `support` flags variables of a Boolean encoding that define the others.
    """

    def __init__(self, encoding: Encoding, support: Array, budget: Budget):
        self.support, self._encoding, self._budget = support, encoding, budget
        self.work = 1e-4 + 1e-8 * len(encoding.clauses.items)  # nominal seconds for a state, at the worst
        self._solving = threading.Lock()

    @cached_property
    def _propagation(self) -> PackedPropagation:
        return PackedPropagation(self._encoding)

    @cached_property
    def _solver(self) -> XorSolver:
        return XorSolver(XorFormula.of(self._encoding), self._budget)

    def completed(self, states: Array) -> Array:
        """The states, with the variables outside the support filled in."""
        numbers = self._encoding.literals[:, 1]
        given = numbers[self.support]
        known = self._propagation.forced(given - 1, pack(by_variable(states)[self.support])).known
        true, false = known[2 * numbers - 1], known[2 * numbers - 2]
        whole = unpack(true, len(states)).T
        for row in np.flatnonzero(unpack(~np.bitwise_and.reduce(true | false), len(states))):
            with self._solving:
                found = self._solver.solution(np.where(states[row, self.support], given, -given).tolist())
            assert found is not None
            whole[row] = found[numbers]
        return whole
