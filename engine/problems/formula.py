"""A formula in clause form, as plain data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tallyscope.engine.base.arrays import Rows

MAX_VARIABLES = 2_000_000


@dataclass(frozen=True, eq=False)
class Formula:
    """Clauses of signed numbers over the variables 1 to `size`. A DNF's terms are clauses too."""

    form: Literal["cnf", "dnf"]
    size: int
    clauses: Rows
    xors: tuple[tuple[int, ...], ...] = ()  # each has an odd number of true literals
    names: Mapping[int, str] = field(default_factory=dict)  # distinct; the others are x1, x2, …
    weights: Mapping[int, float] = field(default_factory=dict)  # by literal; both signs of a variable
    shown: tuple[int, ...] | None = None  # the projection, in the file's order, which some samplers keep
    # The hidden variables are gates, which unit propagation works out from the shown ones.
    gates: bool = False
    text: str | None = None  # as typed, if it was

    @classmethod
    def of(
        cls, form: Literal["cnf", "dnf"], size: int, clauses: Iterable[Sequence[int]], **rest: Any
    ) -> "Formula":
        return cls(form, size, Rows.of(clauses), **rest)

    def name(self, number: int) -> str:
        return self.names.get(number) or f"x{number}"

    def literal_text(self, literal: int) -> str:
        return f"{'¬' * (literal < 0)}{self.name(abs(literal))}"

    def clause_text(self, index: int) -> str:
        joint, empty = (" ∨ ", "false") if self.form == "cnf" else (" ∧ ", "true")
        return f"({joint.join(map(self.literal_text, self.clauses.row(index).tolist())) or empty})"
