"""A faulty sampler that never tests a formula's last clause, so it gives impossible samples."""

from dataclasses import replace

from tallyscope.engine.core.arrays import Rows
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.models.formulas.sat import Sat
from tallyscope.engine.samplers.broken.mistake import BrokenSampler


@SAMPLERS.add
class LastClause(BrokenSampler):
    """A sampler of solutions that forgets the last clause."""

    name = "broken-off-by-one"
    title = "Off by one"
    summary = "Its loop over the clauses stops one short, so some samples break the last clause."
    how = "Drew a solution of every clause but the last."
    rank = 114
    problem: Sat

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        plain = isinstance(problem, Sat) and problem.instance.clauses.size and not problem.instance.gates
        return None if plain else "it needs a formula in conjunctive normal form"

    def prepare(self) -> None:
        super().prepare()
        formula = self.problem.instance
        starts, items = formula.clauses
        shorter = Sat(replace(formula, clauses=Rows(starts[:-1], items[: starts[-2]]))).pin_at(
            self.problem.pins
        )
        self.reference = find_reference(shorter, self.budget)
