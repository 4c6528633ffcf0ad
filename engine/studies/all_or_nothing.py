"""All or nothing: a crude counter, run on disjoint copies, becomes as accurate as one likes."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.capabilities import HasClauses, HasNegation, encoding_of, factors_of
from tallyscope.engine.core.counts import format_log, percent, plural
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.studies.study import Result, Setting, registered

_MOST_COPIES = 1024
_MOST_VARIABLES = 8192
_WORK = 2.0


def _shifted(items: Array, copies: int, shift: Array | int) -> Array:
    return np.concatenate([items + number * shift for number in range(copies)]).astype(items.dtype)


class _Copies(Problem):
    """Disjoint copies of a problem, side by side. It is only ever counted."""

    name = "copies"

    def __init__(self, single: Problem, copies: int):
        super().__init__(single.instance)
        self._single, self._copies = single, copies
        self.variables, self.sizes = single.variables * copies, np.tile(single.sizes, copies)
        self.cheap_weights = single.cheap_weights

    def unpinned_site_logs(self) -> Array:
        return np.tile(self._single.site_logs(), (self._copies, 1))

    def weigh(self, states: Array) -> Array:
        singles = states.reshape(len(states) * self._copies, len(self._single.sizes))
        return self._single.log_weight(singles).reshape(len(states), -1).sum(axis=1)

    def describe(self) -> str:
        return f"{plural(self._copies, 'copy', 'copies')} of {self._single.describe()}"

    def _rows(self, rows: Rows, shift: Array | int) -> Rows:
        return Rows(offsets(np.tile(rows.lengths, self._copies)), _shifted(rows.items, self._copies, shift))

    def factors(self) -> Factors | None:
        if (one := factors_of(self._single)) is None:
            return None
        strides, places = np.tile(one.strides, self._copies), np.tile(one.offsets, self._copies)
        return Factors(self._rows(one.scopes, len(self._single.sizes)), strides, places, one.logs)

    def encoding(self) -> Encoding | None:
        if (one := encoding_of(self._single)) is None:
            return None
        clauses = self._rows(one.clauses, one.size * np.sign(one.clauses.items))
        literals = _shifted(one.literals, self._copies, one.size * np.sign(one.literals))
        return Encoding(one.size * self._copies, clauses, literals, one.determined)


@dataclass(frozen=True, eq=False)
class AllOrNothing(Result):
    """By the number of copies t. Errors are natural logarithms of the factor by which an answer is off."""

    copies: Array
    crude_errors: Array  # of the count of all the copies
    root_errors: Array  # of its t-th root
    bounds: Array

    def __str__(self) -> str:
        root, worst = (
            percent(math.expm1(log)) if log < 1 else f"a factor of {format_log(log, 3)}"
            for log in (self.root_errors[-1], self.bounds[-1])
        )
        return (
            f"On {plural(int(self.copies[-1]), 'copy', 'copies')} the counter is off by a factor of "
            f"{format_log(self.crude_errors[-1], 3)}. Its root is off by {root}; the bound is {worst}."
        )


def _why_not(problem: Problem) -> str | None:
    if isinstance(problem, HasNegation):
        return "copies of a DNF, joined by and, are not a DNF"
    return (
        None if isinstance(problem, HasClauses) or factors_of(problem) else "it needs a CNF or a spin system"
    )


@registered(
    "all-or-nothing",
    "All or nothing",
    Parameter(
        "power", float, 0.5, "On n variables the counter is off by up to 2^(n^power).", 0, 1, (0.0, 1.0)
    ),
    why_not=_why_not,
)
def all_or_nothing(setting: Setting, power: float) -> AllOrNothing:
    """Runs a crude counter on t disjoint copies and takes the t-th root, whose error falls with t.

    The crude counter counts the copies exactly, then spoils the answer by a random factor within its bound.
    """
    problem, truth, budget = setting.problem, setting.required_truth(), setting.budget.limited(_WORK)
    size, logs = len(problem.variables), [truth.count.log]
    with suppress(OutOfReach):
        while 2 ** len(logs) <= min(_MOST_COPIES, _MOST_VARIABLES / max(1, size)):
            logs.append(find_reference(_Copies(problem, 2 ** len(logs)), budget).log_count)
    setting.budget.check()
    copies = 2 ** np.arange(len(logs))
    limits = math.log(2) * (size * copies) ** power
    generator = setting.stream.generator()
    crude = logs + limits * generator.uniform(0.25, 1, len(logs)) * generator.choice((-1, 1), len(logs))
    roots = np.abs(crude / copies - truth.count.log)
    return AllOrNothing(copies, np.abs(crude - logs), roots, limits / copies)
