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
# The solver does not tell its conflicts, so rounds begin short, and those that it uses up are charged.
_FIRST_ROUND, _LONGEST_ROUND, _WORK_A_CONFLICT, _WORK_AN_XOR_TERM = 125, 1000, 2e-5, 1.5e-9
_WORK_A_CALL, _WORK_A_LITERAL = 3e-4, 1e-7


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
        self._call_work = _WORK_A_CALL + _WORK_A_LITERAL * len(formula.clauses)
        self.add_clause, self._conflict_work = self._solver.add_clause, _WORK_A_CONFLICT
        self._solver.add_clauses(formula.clauses)
        for numbers, odd in formula.xors:
            self.add_xor(numbers, odd)

    def add_xor(self, numbers: list[int], odd: bool) -> None:
        """Require an odd number of these variables to be true, or else an even number."""
        self._solver.add_xor_clause(numbers, odd)
        self._conflict_work += _WORK_AN_XOR_TERM * len(numbers)

    def solution(self, assumptions: Sequence[int] = ()) -> Array | None:
        """Each variable's value, by its number from 1, in some solution with these literals."""
        self._budget.spend(self._call_work)
        conflicts = _FIRST_ROUND
        while True:
            possible, values = self._solver.solve(assumptions, confl_limit=conflicts)
            if possible is not None:
                return np.frombuffer(bytes((False, *values[1:])), bool) if possible else None
            self._budget.spend(self._call_work + self._conflict_work * conflicts)
            conflicts = min(2 * conflicts, _LONGEST_ROUND)
