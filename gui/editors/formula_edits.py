"""Edits of a formula in clause form. Each returns a new one, with its weights, projection and XORs."""

from dataclasses import replace
from itertools import chain, count
from string import ascii_lowercase
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Rows, offsets
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.instances.formula import MAX_VARIABLES, Formula


def _edited(formula: Formula, **changes: Any) -> Formula:
    return replace(formula, text=None, **changes)


def spliced(formula: Formula, start: int, stop: int, clauses: list[list[int]]) -> Formula:
    """With these clauses in place of those from `start` to before `stop`."""
    (starts, items), lengths, new = formula.clauses, formula.clauses.lengths, Rows.of(clauses)
    rows = Rows(
        offsets(np.concatenate([lengths[:start], new.lengths, lengths[stop:]])),
        np.concatenate([items[: starts[start]], new.items, items[starts[stop] :]]),
    )
    return _edited(formula, clauses=rows)


def cycled(formula: Formula, clause: int, number: int) -> Formula:
    """From absent to positive, to negated, and to absent again."""
    literals = formula.clauses.row(clause).tolist()
    if -number in literals:
        literals = [literal for literal in literals if abs(literal) != number]
    elif number in literals:
        literals = [-literal if literal == number else literal for literal in literals]
    else:
        later = (place for place, literal in enumerate(literals) if abs(literal) > number)
        literals.insert(next(later, len(literals)), number)
    return spliced(formula, clause, clause + 1, [literals])


def with_variable(formula: Formula) -> Formula:
    """The formula with one more variable, named like the others."""
    if formula.size >= MAX_VARIABLES:
        raise InputError(f"a formula may have at most {MAX_VARIABLES:,} variables")
    number, taken = formula.size + 1, set(formula.names.values())
    lettered = formula.size and len(taken) == formula.size and all(len(name) == 1 for name in taken)
    names = chain(ascii_lowercase if lettered else (), (f"x{each}" for each in count(number)))
    shown = None if formula.shown is None else (*formula.shown, number)
    return _named(
        _edited(formula, size=number, shown=shown), number, next(n for n in names if n not in taken)
    )


def renamed(formula: Formula, number: int, text: str) -> Formula:
    """The formula with a variable's name changed. The name must be one word, and new."""
    name = text.strip()
    if len(name.split()) != 1:
        raise InputError("a variable's name is one word")
    if any(formula.name(other) == name for other in range(1, formula.size + 1) if other != number):
        raise InputError(f"there is already a variable {name}")
    return _named(formula, number, name)


def _named(formula: Formula, number: int, name: str) -> Formula:
    names = {**formula.names, number: name}
    return _edited(formula, names={each: name for each, name in names.items() if name != f"x{each}"})


def without_variable(formula: Formula, number: int) -> Formula:
    """Later variables move down a place, and keep their names."""

    def moved(literal: int) -> int:
        return literal - (literal > number) + (literal < -number)

    rows = formula.clauses
    stays = np.abs(rows.items) != number
    items = rows.items[stays]
    names = ((moved(each), formula.name(each)) for each in range(1, formula.size + 1) if each != number)
    xors = (tuple(moved(each) for each in xor if abs(each) != number) for xor in formula.xors)
    return _edited(
        formula,
        size=formula.size - 1,
        clauses=Rows(offsets(stays)[rows.starts], items - (items > number) + (items < -number)),
        xors=tuple(filter(None, xors)),
        names={each: name for each, name in names if name != f"x{each}"},
        weights={moved(each): weight for each, weight in formula.weights.items() if abs(each) != number},
        shown=formula.shown and tuple(moved(each) for each in formula.shown if each != number),
    )


def in_other_form(formula: Formula) -> Formula:
    """The same grid, with ∧ and ∨ exchanged."""
    if formula.xors:
        raise InputError("a DNF cannot have XORs; remove them in the text first")
    return _edited(formula, form="dnf" if formula.form == "cnf" else "cnf")
