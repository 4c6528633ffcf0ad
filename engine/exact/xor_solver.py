"""CryptoMiniSat, which reasons about XORs by Gaussian elimination, under a Budget."""

from collections.abc import Sequence

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.exact.parities import recovered

_CONFLICTS_A_ROUND = 1000


class XorSolver:
    """Holds an encoding's clauses. It releases the GIL while it searches."""

    def __init__(self, encoding: Encoding, budget: Budget):
        from pycryptosat import Solver

        self._solver, self._budget = Solver(), budget
        self.add_clause, self.add_xor = self._solver.add_clause, self._solver.add_xor_clause
        parities = recovered(encoding.codes)
        clauses = encoding.clauses.chosen(parities.of_clause < 0)
        self.add_clause([encoding.size + 1])  # so that a solution has every variable
        self._solver.add_clauses(np.insert(clauses.items, clauses.starts[1:], 0).astype(np.int32))
        numbers = Rows(parities.variables.starts, parities.variables.items + 1)
        for xor, odd in zip(numbers.lists(), parities.odd.tolist(), strict=True):
            self.add_xor(xor, odd)

    def solution(self, assumptions: Sequence[int]) -> Array | None:
        """Each variable's value, by its number from 1, in some solution with these literals."""
        while True:
            self._budget.check()
            possible, values = self._solver.solve(assumptions, confl_limit=_CONFLICTS_A_ROUND)
            if possible is not None:
                return np.array(values, bool) if possible else None
