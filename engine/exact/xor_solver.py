"""CryptoMiniSat, which reasons about XORs by Gaussian elimination, under a Budget."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.exact.parities import recovered

HAS_XOR_SOLVER = find_spec("pycryptosat") is not None  # it has no builds for the newest Pythons
_CONFLICTS_A_ROUND, _WORK_A_ROUND = 1000, 0.02


class XorFormula(NamedTuple):
    """An encoding as a solver is given it, with XORs in place of their clauses."""

    clauses: Array  # each ends with 0
    xors: list[tuple[list[int], bool]]

    @classmethod
    def of(cls, encoding: Encoding) -> "XorFormula":
        """One more variable is added, so that a solution has them all. An empty clause contradicts it."""
        parities, last = recovered(encoding.codes), encoding.size + 1
        clauses = encoding.clauses.chosen(parities.of_clause < 0)
        units = Rows.of([[last], [last if clauses.lengths.all() else -last]])
        clauses = clauses.chosen(clauses.lengths > 0).followed_by(units)
        numbers = Rows(parities.variables.starts, parities.variables.items + 1)
        xors = list(zip(numbers.lists(), parities.odd.tolist(), strict=True))
        return cls(np.insert(clauses.items, clauses.starts[1:], 0).astype(np.int32), xors)


class XorSolver:
    """Holds a formula, and takes more clauses and XORs. It releases the GIL while it searches."""

    def __init__(self, formula: XorFormula, budget: Budget):
        from pycryptosat import Solver

        self._solver, self._budget = Solver(), budget
        self.add_clause, self.add_xor = self._solver.add_clause, self._solver.add_xor_clause
        self._solver.add_clauses(formula.clauses)
        for numbers, odd in formula.xors:
            self.add_xor(numbers, odd)

    def solution(self, assumptions: Sequence[int] = ()) -> Array | None:
        """Each variable's value, by its number from 1, in some solution with these literals."""
        while True:
            self._budget.check()
            possible, values = self._solver.solve(assumptions, confl_limit=_CONFLICTS_A_ROUND)
            if possible is not None:
                return np.frombuffer(bytes((False, *values[1:])), bool) if possible else None
            self._budget.spend(_WORK_A_ROUND)
