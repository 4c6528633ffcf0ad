"""#SAT: assignments that satisfy every clause and XOR, or that extend to one that does."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.bits import pack, unpack
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import TrialCost
from tallyscope.engine.core.encoding import Encoding, boolean_literals, solve
from tallyscope.engine.core.errors import TooLong
from tallyscope.engine.core.estimator import EXACT_ALLOWANCE
from tallyscope.engine.core.problem import MODELS, Statistic
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.exact.packed_propagation import PackedPropagation
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.models.formulas.boolean import BooleanProblem, clauses_against
from tallyscope.engine.models.formulas.cubes import Cubes
from tallyscope.engine.models.formulas.local_search import walk_to_solution
from tallyscope.engine.samplers.rejection import Rejection

_SECONDS_TO_EXTEND = 60
_LEAST_ACCEPTANCE = 1e-6
_TURNS = ((0.1, 0.4), (0.4, 1.5), (1.0, 5.0), (8.0, 0.0))  # nominal seconds: of solving, then of walking
_WORK_A_CLAUSE = 2e-6


@MODELS.add
class Sat(BooleanProblem):
    """The solutions of a formula, perhaps weighted, and perhaps projected onto some variables."""

    name = "sat"
    title = "#SAT"
    summary = "Assignments that satisfy a formula, such as one in conjunctive normal form."
    rank = 0
    form = "cnf"
    unlisted_weight = 1.0

    def __init__(self, instance: Formula, **settings: Any):
        super().__init__(instance, **settings)
        clauses = self.coded(instance.clauses)
        breaking = Rows(clauses.starts, clauses.items ^ 1)
        self.row_count = instance.size
        parities = [self.coded(Rows.of([xor])).items.tolist() for xor in instance.xors]
        breaking = breaking.followed_by(
            Rows.of(cube for codes in parities for cube in self._even_cubes(codes))
        )
        self.cubes = Cubes.tidied(breaking, self.row_count, self.row_count)
        self.cheap_weights = not self.hidden or instance.gates
        self.statistic = Statistic.summing("variables true", np.tile([0, 1], (len(self.numbers), 1)))
        self._solving = threading.Lock()
        self._extends = lru_cache(1 << 16)(self._ask_solver)

    def _even_cubes(self, codes: list[int]) -> Iterator[list[int]]:
        """The ways to break an XOR, cut into short ones that are chained by new rows."""
        pieces = []
        for start in range(0, len(codes) - 4, 2):
            link = 2 * self.row_count
            self.row_count += 1
            pieces.append([*(codes[:3] if start == 0 else [link - 1, *codes[start + 1 : start + 3]]), link])
        pieces.append([2 * self.row_count - 1, *codes[2 * len(pieces) + 1 :]] if pieces else codes)
        for piece in pieces:
            for false in product((0, 1), repeat=len(piece)):
                if (len(piece) - sum(false)) % 2 == 0:
                    yield [code ^ flip for code, flip in zip(piece, false, strict=True)]

    def satisfied(self, bits: Array) -> Array:
        if self.row_count == len(bits):
            return ~self.cubes.any_holds(bits)
        _, broken, unsettled = self._propagation.forced(np.arange(len(bits)), bits)
        holds = unpack(~broken, 64 * len(broken))
        doubtful = np.flatnonzero(unpack(unsettled & ~broken, len(holds)))
        if len(doubtful):
            states = np.ascontiguousarray(unpack(bits, len(holds))[:, doubtful].T)
            holds[doubtful] = [self._extends(state.tobytes()) for state in states]
        return pack(holds)

    @cached_property
    def _propagation(self) -> PackedPropagation:
        return PackedPropagation(self.encoding())

    @cached_property
    def _solver(self) -> Any:
        return self.encoding().solver()

    def _ask_solver(self, state: bytes) -> bool:
        literals = [row if value else -row for row, value in enumerate(state, 1)]
        with self._solving:
            return solve(self._solver, Budget(_SECONDS_TO_EXTEND), literals)

    def encoding(self) -> Encoding:
        literals = boolean_literals(len(self.numbers))
        return Encoding(self.row_count, clauses_against(self.cubes), literals, determined=self.cheap_weights)

    def find_state(self, budget: Budget) -> Array | None:
        """A SAT solver and local search take turns."""
        loading = _WORK_A_CLAUSE * (self.cubes.rows.size + self.row_count)
        for number, (solving, walking) in enumerate(_TURNS):
            with suppress(TooLong):
                return super().find_state(budget.limited(loading + solving))
            encoding = self.encoding().restricted(self.site_logs())
            with suppress(TooLong):
                if encoding.clauses.lengths.all():
                    values = walk_to_solution(encoding, Stream(number), budget.limited(walking))
                    return values[: len(self.numbers)].astype(self.dtype)
        raise TooLong("a search found no solution, though there may be one")

    def trial_costs(self) -> dict[str, TrialCost]:
        """Rejection's, if it would accept often enough were the clauses independent."""
        with np.errstate(divide="ignore"):
            acceptance = float(np.exp(np.log1p(-(0.5**self.instance.clauses.lengths)).sum())) * 0.5 ** len(
                self.xors
            )
        is_useful = self.cheap_weights and acceptance > _LEAST_ACCEPTANCE
        return {Rejection.name: TrialCost(acceptance, self.packed_work)} if is_useful else {}

    def exact_allowance(self) -> float:
        return EXACT_ALLOWANCE

    def clause_roles(self, state: Array) -> dict[int, str]:
        unknown = np.full(self.row_count - len(state), -1)
        broken = self.cubes.holding(np.concatenate([state, unknown]))
        return dict.fromkeys(broken[broken < self.instance.clauses.size][:1].tolist(), "broken")

    def broken_constraint(self, state: Array) -> str:
        formula = self.instance
        if weightless := self._why_weightless(state):
            return weightless
        if formula.gates:
            return "it makes the formula false"
        for index in self.clause_roles(state):
            return f"it breaks C{index + 1}, {formula.clause_text(index)}"
        for xor in formula.xors:
            codes = self.coded(Rows.of([xor])).items
            if (codes < 2 * len(state)).all() and (state[codes >> 1] == codes & 1).sum() % 2 == 0:
                return f"it breaks the XOR ({' ⊕ '.join(map(formula.literal_text, xor))})"
        return "no values of the hidden variables extend it to a solution"
