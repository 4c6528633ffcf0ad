"""What the two formula models share."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, by_variable, log_of
from tallyscope.engine.core.bits import pack, unpack
from tallyscope.engine.core.counts import Count, plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem, sum_terms
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.models.formulas.cubes import Cubes


class BooleanProblem(Problem):
    """Satisfying assignments of the shown variables, each weighing the product of its literals' weights.

    Inside, variables are renumbered as rows: the shown ones first, in order, then the hidden ones.
    """

    instance_type = Formula
    instance: Formula
    noun = "assignment"
    attributes_help = (
        "problem.clauses are tuples of signed numbers from 1; see also problem.xors and problem.weights."
    )
    log_ceiling = 0.0
    form: ClassVar[str]
    unlisted_weight: ClassVar[float]
    cubes: Cubes

    def __init__(self, instance: Formula, **settings: Any):
        super().__init__(instance, **settings)
        every = np.arange(1, instance.size + 1)
        self.numbers = instance.shown_numbers
        self.sizes = np.full(len(self.numbers), 2)
        self.hidden = instance.size - len(self.numbers)
        self.xors = instance.xors
        self.weights = instance.weights
        self.weighted = bool(instance.weights) or instance.multiplier != 1
        if instance.multiplier != 1 and not len(self.numbers):
            raise InputError("a formula with a multiplier needs a shown variable")
        self._row_of = np.full(instance.size + 1, -1, np.int32)
        self._row_of[self.numbers] = np.arange(len(self.numbers))
        self._row_of[every[self._row_of[1:] < 0]] = np.arange(len(self.numbers), instance.size)

    @classmethod
    def takes(cls, instance: object) -> bool:
        return isinstance(instance, Formula) and instance.form == cls.form

    @cached_property
    def variables(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(map(self.instance.name, self.numbers.tolist()))

    @cached_property
    def clauses(self) -> tuple[tuple[int, ...], ...]:
        """Each clause as a tuple of DIMACS literals."""
        return tuple(map(tuple, self.instance.clauses.lists()))

    @abstractmethod
    def satisfied(self, bits: Array) -> Array:
        """Which of some packed states satisfy the formula, packed too."""

    def deciding_cubes(self) -> tuple[Rows, bool] | None:
        rows = self.cubes.rows
        return (rows, self.form == "dnf") if (rows.items < 2 * len(self.numbers)).all() else None

    @property
    def packed_work(self) -> float:
        """Nominal seconds to draw and test one packed trial."""
        return 2e-8 + 1.5e-10 * len(self.numbers) + 2e-11 * len(self.cubes.rows.items)

    def idle_variables(self) -> Array:
        return np.bincount(self.cubes.rows.items >> 1, minlength=len(self.numbers))[: len(self.numbers)] == 0

    def coded(self, clauses: Rows) -> Rows:
        """Signed numbers as the codes that cubes use."""
        codes = self._row_of[np.abs(clauses.items)] << 1
        codes += clauses.items > 0
        return Rows(clauses.starts, codes)

    def describe(self) -> str:
        formula = self.instance
        parts = [plural(len(self.numbers), "variable")]
        if not formula.gates:
            parts += ([f"{self.hidden:,} hidden"] if self.hidden else []) + [
                plural(formula.clauses.size, "clause")
            ]
        parts += ([plural(len(self.xors), "XOR")] if self.xors else []) + (
            ["weighted"] if self.weights else []
        )
        if formula.multiplier != 1:
            parts.append(f"count × {Count(self._log_multiplier, self.common_weight)}")
        return " · ".join(parts)

    def unpinned_site_logs(self) -> Array | float:
        return self._literal_logs if self.weighted else 0.0

    @property
    def common_weight(self) -> int | None:
        multiplier = self.instance.multiplier
        return None if self.weights or multiplier.denominator != 1 else multiplier.numerator

    @property
    def _log_multiplier(self) -> float:
        above, below = self.instance.multiplier.as_integer_ratio()
        return math.log(above) - math.log(below) if above else -math.inf

    @cached_property
    def _literal_logs(self) -> Array:
        table = np.full((self.instance.size, 2), self.unlisted_weight if self.weights else 1.0)
        for literal, weight in self.weights.items():
            table[self._row_of[abs(literal)], int(literal > 0)] = weight
        logs = log_of(table[: len(self.numbers)])
        logs[:1] += self._log_multiplier  # every state has one of the first variable's values
        return logs

    def weigh(self, states: Array) -> Array:
        holds = unpack(self.satisfied(pack(by_variable(states))), len(states))
        return np.where(holds, sum_terms(self._literal_logs, states) if self.weighted else 0.0, -np.inf)

    def _why_weightless(self, state: Array) -> str | None:
        if not self.weighted:
            return None
        zeros = np.flatnonzero(self._literal_logs[np.arange(len(state)), state] == -np.inf)
        return next((f"{self.describe_values({v: state[v]})} has weight 0" for v in zeros.tolist()), None)

    def may_hide_modes(self) -> bool:
        """Most solutions can lie in a cluster that no search finds."""
        return True


def clauses_against(cubes: Cubes) -> Rows:
    """The CNF, over rows counted from 1, that says that no cube holds."""
    codes = cubes.rows.items
    return Rows(cubes.rows.starts, ((codes >> 1) + 1) * (1 - 2 * (codes & 1)))
