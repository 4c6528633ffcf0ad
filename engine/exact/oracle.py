"""Many short questions to one SAT solver, charged by the work that they take."""

from collections.abc import Sequence

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.encoding import solve_briefly, solver_for, to_literals


class Oracle:
    """A SAT solver for clauses of codes. Its questions and new clauses are in signed numbers."""

    def __init__(self, rows: Rows, size: int, budget: Budget):
        self._solver = solver_for(Rows(rows.starts, to_literals(rows.items)), budget)
        self._size, self.work, self._budget = size, 0.0, budget
        self._calls = 0
        self.add, self.prefer = self._solver.add_clause, self._solver.set_phases

    def allows(self, literals: Sequence[int], conflicts: int) -> bool | None:
        """Whether some solution has these literals, or None if so many conflicts do not tell."""
        answer = solve_briefly(self._solver, literals, conflicts)
        self._calls += 1 + len(literals) // 50 + (self._size // 50 if answer else 0)
        counts = self._solver.accum_stats()
        work = 8e-6 * self._calls + 5e-8 * counts["propagations"] + 1.5e-5 * counts["conflicts"]
        self._budget.spend(work - self.work)
        self.work = work
        return answer

    def proves(self, clauses: list[list[int]], conflicts: int) -> bool | None:
        """Whether every solution satisfies the clauses, which are then added. None if it cannot tell."""
        for clause in clauses:
            if (answer := self.allows([-literal for literal in clause], conflicts)) is not False:
                return None if answer is None else False
        for clause in clauses:
            self.add(clause)
        return True

    def model(self) -> Array:
        """Each variable's value in the solution just found."""
        values, found = np.zeros(self._size, bool), self._solver.get_model()[: self._size]
        values[: len(found)] = np.array(found) > 0
        return values
