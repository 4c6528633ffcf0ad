"""A formula in clause form, as plain data."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.instance import INSTANCES, Instance, without_parts

MAX_VARIABLES = 2_000_000
_MAX_MULTIPLIER_DIGITS = 50_000
_MULTIPLIER = re.compile(r"2(?:\*\*|\^)(\d{1,6})|(\d++(?:\.\d*+)?(?:e[-+]?\d{1,5})?)(?:/(0*+[1-9]\d*+))?")


@INSTANCES.add
@dataclass(frozen=True, eq=False)
class Formula(Instance):
    """Clauses of signed numbers over the variables 1 to `size`. A DNF's terms are clauses too."""

    kind = "formula"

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
        """From a list of literals for each clause."""
        return cls(form, size, Rows.of(clauses), **rest)

    def name(self, number: int) -> str:
        """A variable's name, by its number from 1."""
        return self.names.get(number) or f"x{number}"

    def literal_text(self, literal: int) -> str:
        """A literal in symbols, as in "¬x3"."""
        return f"{'¬' if literal < 0 else ''}{self.name(abs(literal))}"

    def clause_text(self, index: int) -> str:
        """A clause in symbols, with its brackets."""
        joint, empty = (" ∨ ", "false") if self.form == "cnf" else (" ∧ ", "true")
        return f"({joint.join(map(self.literal_text, self.clauses.row(index).tolist())) or empty})"

    @property
    def shown_numbers(self) -> Array:
        """The numbers of the variables that a state has, in its order."""
        return np.arange(1, self.size + 1) if self.shown is None else np.array(sorted(self.shown), np.int64)

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "Formula":
        from tallyscope.engine.instances._saved import SavedFormula

        return SavedFormula.model_validate(saved).instance()

    def smaller(self) -> Iterator["Formula"]:
        clauses = list(self.clauses.lists())
        if not self.gates:  # a gate's clauses stand or fall together
            for kept in without_parts(len(clauses)):
                yield replace(self, clauses=Rows.of(clauses[k] for k in kept), text=None)
            for kept in without_parts(len(self.xors), least=0):
                yield replace(self, xors=tuple(self.xors[k] for k in kept), text=None)
        shown = np.sort(self.shown or range(1, self.size + 1))
        for kept in without_parts(len(shown)):
            for sign in (1, -1):
                yield _assigned(self, clauses, {sign * int(number) for number in np.delete(shown, kept)})

    def saved(self) -> dict[str, Any]:
        exact = {} if self.multiplier == 1 else {"multiplier": multiplier_text(self.multiplier)}
        return super().saved() | exact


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


def _assigned(formula: Formula, clauses: list[list[int]], settling: set[int]) -> Formula:
    """With the variables of `settling` given the values at which those literals settle a clause."""
    left = [number for number in range(1, formula.size + 1) if not {number, -number} & settling]
    new = {sign * number: sign * place for place, number in enumerate(left, 1) for sign in (1, -1)}
    return Formula.of(
        formula.form,
        len(left),
        ([new[each] for each in clause if each in new] for clause in clauses if settling.isdisjoint(clause)),
        xors=tuple(tuple(map(new.__getitem__, xor)) for xor in formula.xors if new.keys() >= set(xor)),
        names={new[number]: formula.name(number) for number in left},
        weights={new[literal]: weight for literal, weight in formula.weights.items() if literal in new},
        shown=formula.shown and tuple(new[number] for number in formula.shown if number in new),
        gates=formula.gates,
    )
