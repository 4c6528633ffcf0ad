"""A certain floor under a CNF's count: the exact count of the solutions that share some pins.

The pins are values of a known solution, and those that satisfy most clauses come first, since they
leave the easiest formula. Each attempt has a fixed allowance. After a success there are fewer pins, and
of a few solutions just counted, the one with most true literals is taken. After a failure there are more.
"""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.errors import NoSolutions, OutOfReach
from tallyscope.engine.core.estimator import METHODS, Estimate, Estimator, plain_ceiling
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.core.sampler import Sampler
from tallyscope.engine.models.formulas.sat import Sat

_ATTEMPTS, _WORK_AN_ATTEMPT, _WORK_A_LITERAL = 40, 0.08, 1e-5
_ATTEMPTS_A_DOUBLING = 3  # of the trials
_FIRST_STEP, _LEAST_STEP = 0.25, 0.01  # shares of the variables
_DRAWS = 64
_ROUNDING = 1e-9


@METHODS.add
class Subcubes(Estimator):
    """Its ceiling is the plain one, so it reaches ε only where it needs no pins."""

    name = "subcubes"
    title = "Subcubes"
    summary = "A floor that is always true: pins part of one solution, and counts the rest exactly."
    rank = 57
    is_last_resort = True
    problem: Sat

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if isinstance(problem, Sat) else "it needs a CNF"

    @classmethod
    def accompanies(cls, sampler: Sampler) -> bool:
        return isinstance(sampler, Chain) and sampler.reference is None

    def prepare(self) -> None:
        watched = self.context.blocks.sampler if self.context.blocks else None
        state = watched.start if isinstance(watched, Chain) else self.problem.find_state(self.context.budget)
        if state is None:
            raise NoSolutions
        self._floor = float(self.problem.log_weight(state)[0])
        self._ceiling = plain_ceiling(self.problem)
        self._uses = np.bincount(self.problem.cubes.rows.items, minlength=2 * len(state))  # of false literals
        self._state, self._made, self._is_exact = state, 0, False
        self._share, self._step = 1 - _FIRST_STEP, _FIRST_STEP

    def advance_to(self, trials: int) -> None:
        while not self.exhausted() and self._made < _ATTEMPTS_A_DOUBLING * math.log2(1 + trials):
            self._attempt()
            self._made += 1

    def _attempt(self) -> None:
        problem, budget, state = self.problem, self.context.budget, self._state
        pinned = np.argsort(-self._satisfied_by(state), kind="stable")[: round(self._share * len(state))]
        part = problem.pin_at(dict(zip(pinned.tolist(), state[pinned].tolist(), strict=True)))
        allowance = _WORK_AN_ATTEMPT + _WORK_A_LITERAL * len(problem.cubes.rows.items)
        try:
            reference = find_reference(part, budget.limited(allowance))
            self._floor, self._is_exact = max(self._floor, reference.log_count), not len(pinned)
            drawn = reference.draw(self.context.stream.child(self._made), _DRAWS)
        except OutOfReach:
            budget.check()
            self._step = max(self._step / 2, _LEAST_STEP)
            self._share = min(1.0, self._share + self._step)
        else:
            self._state = max(drawn, key=lambda each: self._satisfied_by(each).sum())
            self._share = max(0.0, self._share - self._step)

    def _satisfied_by(self, state: Array) -> Array:
        """How many clauses each variable's value satisfies."""
        return self._uses[2 * np.arange(len(state)) + 1 - state]

    def estimate(self) -> Estimate:
        slack = _ROUNDING * (1 + abs(self._floor))
        log, high = (self._floor, self._floor + slack) if self._is_exact else (math.nan, self._ceiling)
        low = self._floor - slack
        return Estimate(log, low, high, 1.0, guaranteed=True, trials=self._made, floor=low, ceiling=high)

    def exhausted(self) -> str | None:
        return "the floor can rise no further" if self._is_exact or self._made == _ATTEMPTS else None
