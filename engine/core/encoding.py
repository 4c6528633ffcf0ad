"""A problem's possible states as a CNF, for the SAT solver and the circuit compiler."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.budget import Budget

_CONFLICTS_A_ROUND = 1000


@dataclass(frozen=True, eq=False)
class Encoding:
    """Clauses over Boolean variables 1 to `size`, none of which repeats a variable.

    literals[v, x] is the literal that says "variable v has value x", or 0 if it has no such value.
    `determined` says that a state fixes every other Boolean, so that solutions and states pair off,
    or it marks those that a state fixes.
    """

    size: int
    clauses: Rows
    literals: Array
    determined: bool | Array = True

    @classmethod
    def of_values(cls, sizes: Array, width: int, forbidden: Rows) -> "Encoding":
        """States that hold no row of `forbidden` whole. A row's items are variable × width + value."""
        exists = np.arange(width) < sizes[:, None]
        if width == 2 and exists.all():
            literals = boolean_literals(len(sizes))
            size, one_each = len(sizes), Rows.of([])
        else:
            literals = np.where(exists, np.cumsum(exists).reshape(exists.shape), 0)
            size, first, second = int(exists.sum()), *np.triu_indices(width, 1)
            pairs = -np.stack([literals[:, first], literals[:, second]], axis=-1)[exists[:, second]]
            one_each = Rows(offsets(sizes), literals[exists].astype(np.int32)).followed_by(
                Rows.of_table(pairs.astype(np.int32))
            )
        ruled_out = Rows(forbidden.starts, -literals.ravel()[forbidden.items].astype(np.int32))
        return cls(size, one_each.followed_by(ruled_out), literals)

    @property
    def codes(self) -> Rows:
        """The clauses, with a literal as 2 × variable + value."""
        return Rows(self.clauses.starts, to_codes(self.clauses.items))

    @property
    def is_boolean(self) -> bool:
        """Whether each variable has two values, and is one Boolean."""
        return self.literals.shape[1] == 2 and not self.literals.sum(axis=1).any()

    @property
    def named(self) -> Array:
        """Which Booleans stand for a variable's value. The others are hidden."""
        return np.bincount(np.abs(self.literals).ravel(), minlength=self.size + 1)[1:] > 0

    @property
    def counted(self) -> Array:
        """Which Booleans a state is known to fix."""
        return self.named | self.determined

    def with_clauses(self, more: Rows) -> "Encoding":
        """With more clauses over the same Booleans."""
        return replace(self, clauses=self.clauses.followed_by(more))

    def restricted(self, site_logs: Array) -> "Encoding":
        """With a unit clause against each value whose weight is zero."""
        units = -self.literals[(site_logs == -np.inf) & (self.literals != 0)].astype(np.int32)
        return self.with_clauses(Rows.of_table(units[:, None]))

    def solver(self) -> Any:
        """A SAT solver that holds these clauses."""
        return solver_for(self.clauses, Budget())

    def solutions(self, site_logs: Array, budget: Budget) -> Iterator[Array]:
        """Each possible state once, as columns of the table."""
        with self.restricted(site_logs).solver() as solver:
            while solve(solver, budget):
                truth = np.zeros(self.size + 1, bool)
                model = np.array(solver.get_model(), np.int64)
                truth[model[model > 0]] = True
                holds = (truth[np.abs(self.literals)] == (self.literals > 0)) & (self.literals != 0)
                columns = holds.argmax(axis=1)
                yield columns
                solver.add_clause((-self.literals[np.arange(len(columns)), columns]).tolist())
                budget.spend(5e-5 + 3e-7 * self.size)


def boolean_literals(variables: int) -> Array:
    """The table of literals where each variable is its own Boolean."""
    return np.arange(1, variables + 1)[:, None] * np.array([-1, 1])


def to_codes(literals: Array) -> Array:
    """Signed numbers from 1 as 2 × variable + value, with variables from 0."""
    return (2 * (np.abs(literals) - 1) + (literals > 0)).astype(np.int32)


def to_literals(codes: Array) -> Array:
    """The inverse of to_codes."""
    return ((codes >> 1) + 1) * (2 * (codes & 1) - 1)


def new_solver() -> Any:
    """An empty SAT solver that keeps to a limit on its conflicts."""
    from pysat.solvers import Cadical153, Glucose4

    if sys.platform != "win32":
        return Glucose4()
    # There PySAT gives Glucose a limit with half of its bits unset, so a search might never stop.
    solver = Cadical153()
    solver.configure({"quiet": 1})
    return solver


def solver_for(clauses: Rows, budget: Budget) -> Any:
    """A SAT solver that holds these clauses of signed numbers."""
    solver, lists = new_solver(), clauses.lists()
    for first, last in budget.spans(clauses.size, 2e-6):
        budget.spend(1.5e-6 * (last - first))
        solver.append_formula(islice(lists, last - first))
    return solver


def solve_briefly(solver: Any, assumptions: Sequence[int], conflicts: int) -> bool | None:
    """Whether there is a solution, or None if so many conflicts do not tell. Glucose releases the GIL."""
    solver.conf_budget(conflicts)
    return solver.solve_limited(assumptions, expect_interrupt=True)


def solve(solver: Any, budget: Budget, assumptions: Sequence[int] = ()) -> bool:
    """Whether there is a solution, in rounds that can be cancelled."""
    while True:
        answer = solve_briefly(solver, assumptions, _CONFLICTS_A_ROUND)
        if answer is not None:
            return answer
        budget.spend(_CONFLICTS_A_ROUND * 3e-5)
