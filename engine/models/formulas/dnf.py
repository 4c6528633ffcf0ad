"""#DNF: assignments that satisfy at least one clause."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable, log_sum
from tallyscope.engine.core.bits import pack
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import TrialCost
from tallyscope.engine.core.encoding import Encoding, boolean_literals
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import MODELS, Statistic
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.models.formulas.boolean import BooleanProblem, clauses_against
from tallyscope.engine.models.formulas.cubes import Cubes


@MODELS.add
class Dnf(BooleanProblem):
    """A union of cubes: hard to count exactly, but easy to sample and to estimate."""

    name = "dnf"
    title = "#DNF"
    summary = "Assignments that satisfy at least one clause of a formula in disjunctive normal form."
    rank = 1
    form = "dnf"
    unlisted_weight = 0.5

    def __init__(self, instance: Formula, **settings: Any):
        super().__init__(instance, **settings)
        if instance.xors:
            raise InputError("a DNF cannot have XOR lines")
        # Hidden literals can always be made true, so projecting only drops them.
        self.cubes = Cubes.tidied(self.coded(instance.clauses), instance.size, len(self.numbers))
        self._has_zero_weight = 0 in (instance.multiplier, *self.weights.values())
        self.statistic = Statistic("clauses satisfied", 0, self.cubes.rows.size)

    def satisfied(self, bits: Array) -> Array:
        return self.cubes.any_holds(bits)

    def measure(self, states: Array) -> tuple[Array, Array]:
        counts = self.cubes.count_holding(pack(by_variable(states)), len(states))
        possible = self.is_possible(states) if self._has_zero_weight else counts > 0
        return possible & self.obeys_pins(states), counts

    def measure_packed(self, bits: Array) -> tuple[Array, Array] | None:
        if self.pins or self._has_zero_weight:
            return None
        counts = self.cubes.count_holding(bits, 64 * bits.shape[1])
        return counts > 0, counts

    def clause_roles(self, state: Array) -> dict[int, str]:
        return dict.fromkeys(self.cubes.holding(state)[:1].tolist(), "holds")

    def negation(self) -> Encoding:
        """The CNF whose solutions are the other assignments."""
        return Encoding(len(self.numbers), clauses_against(self.cubes), boolean_literals(len(self.numbers)))

    def cube_logs(self) -> Array:
        """The log of each cube's total weight: the lecture's |A_i|."""
        table = self.site_logs()
        totals = log_sum(table)
        rows = self.cubes.rows
        if (totals == -np.inf).any():
            return np.full(rows.size, -np.inf)
        shares = (table - totals[:, None]).ravel()
        return totals.sum() + np.bincount(rows.owners, shares[rows.items], rows.size)

    def find_state(self, budget: Budget) -> Array | None:
        possible = np.flatnonzero(self.cube_logs() > -np.inf)
        if not len(possible):
            return None
        state = self.site_logs().argmax(axis=1).astype(self.dtype)
        codes = self.cubes.rows.row(possible[0])
        state[codes >> 1] = codes & 1
        return state

    def broken_constraint(self, state: Array) -> str:
        return self._why_weightless(state) or "it satisfies no clause"

    def trial_costs(self) -> Mapping[str, TrialCost]:
        from tallyscope.engine.models.formulas import overlap  # whose samplers import this module

        return overlap.trial_costs(self)

    def exact_allowance(self) -> float:
        from tallyscope.engine.models.formulas import overlap

        return overlap.exact_allowance(self)
