"""Literals and clauses, from the numbers in a DIMACS file."""

import re

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.formulas.dimacs_scan import Scan
from tallyscope.engine.instances.formula import MAX_VARIABLES

INTEGER = re.compile(r"[-+]?[0-9]{1,18}")


def checked_variable(number: int, line: int | None = None) -> int:
    """The number, unless it is past the limit."""
    if number > MAX_VARIABLES:
        raise InputError(f"a formula may have at most {MAX_VARIABLES:,} variables", line=line)
    return number


def literals_in(words: list[str]) -> list[int]:
    """Signed numbers, up to an optional closing 0."""
    for word in words:
        if not INTEGER.fullmatch(word):
            raise InputError(f"{word[:30]!r} is not a whole number")
    numbers = [int(word) for word in (words[:-1] if words[-1:] == ["0"] else words)]
    if 0 in numbers:
        raise InputError("0 may only end the line")
    checked_variable(max(map(abs, numbers), default=0))
    return numbers


def clauses_in(numbers: Array, scanned: Scan) -> tuple[Rows, list[str]]:
    """The clauses in the scan's first numbers, and notes."""
    notes = []
    ends = np.flatnonzero(numbers == 0)
    if len(numbers) and numbers[-1]:
        first = scanned.line_of(ends[-1] + 1 if len(ends) else 0)
        if first < scanned.line_of(len(numbers) - 1):
            raise InputError("this clause has no closing 0; end each clause with one", line=first)
        notes.append("The last clause has no closing 0, and was kept.")
        ends = np.append(ends, len(numbers))
    clauses = Rows(np.concatenate([[0], ends - np.arange(len(ends))]), numbers[numbers != 0])
    for empty in np.flatnonzero(clauses.lengths == 0)[:1]:
        notes.append(f"The 0 on line {scanned.line_of(ends[empty])} is an empty clause.")
    return clauses, notes
