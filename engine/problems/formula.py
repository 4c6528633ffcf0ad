"""A formula in clause form, as plain data."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

from tallyscope.engine.base.arrays import Rows
from tallyscope.engine.base.errors import InputError

MAX_VARIABLES = 2_000_000
_MAX_MULTIPLIER_DIGITS = 50_000
_MULTIPLIER = re.compile(r"2(?:\*\*|\^)(\d{1,6})|(\d++(?:\.\d*+)?(?:e[-+]?\d{1,5})?)(?:/(0*+[1-9]\d*+))?")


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
    multiplier: Fraction = Fraction(1)  # of every weight, for what a preprocessor took out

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


def parse_multiplier(text: str) -> Fraction:
    """From a number such as 8, 2**3, 0.125 or 1/8. Decimal reads more digits than int will."""
    found = _MULTIPLIER.fullmatch(text)
    if not found:
        raise InputError(f"a multiplier is a number such as 8, 2**3, 0.125 or 1/8, not {text[:30]!r}")
    power, above, below = found.groups()
    if len(text) <= 2 * _MAX_MULTIPLIER_DIGITS + 1:
        value = Fraction(2 ** int(power) if power else Decimal(above)) / Fraction(Decimal(below or 1))
        if max(value.as_integer_ratio()) < 10**_MAX_MULTIPLIER_DIGITS:
            return value
    raise InputError(f"a multiplier may have at most {_MAX_MULTIPLIER_DIGITS:,} digits")


def multiplier_text(multiplier: Fraction) -> str:
    """Every digit, as `parse_multiplier` reads it."""
    return f"{Decimal(multiplier.numerator)}/{Decimal(multiplier.denominator)}".removesuffix("/1")
