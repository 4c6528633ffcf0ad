"""DIMACS CNF and DNF, with projections, literal weights, XOR lines and variable names."""

import math
import re
from collections import Counter
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from tallyscope.engine.base.arrays import Rows
from tallyscope.engine.base.counts import plural
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import quoted, unquoted
from tallyscope.engine.formats.dimacs_scan import Scan, scan
from tallyscope.engine.formats.reading import FORMATS, Format, Reading
from tallyscope.engine.problems.formula import MAX_VARIABLES, Formula

HEADER = re.compile(r"^[ \t]*p[ \t,;]+[cd]nf\b", re.IGNORECASE | re.MULTILINE)
_SEPARATORS = re.compile(r"[\s,;]+")
_NAME = re.compile(r'c\s+(\d{1,9})\$?\s+("(?:[^"]|"")+"|\S+)', re.IGNORECASE)
_PLAIN_NAME = r'[^\s"]+'
_XOR = re.compile(r"x\s*[-+]?\d", re.IGNORECASE)
_WEIGHT = re.compile(r"[-+]?(\d+/\d+|(\d+(\.\d*)?|\.\d+)(e[-+]?\d{1,3})?)")


def read_dimacs(text: str, form: str | None = None) -> Reading:
    """`form` is used only if there is no header."""
    return _Reader(scan(text), form).reading()


def dimacs_text(formula: Formula) -> str:
    """Projections and weights are spelt as in the model counting competition."""
    lines = [f"p {formula.form} {formula.size} {formula.clauses.size + len(formula.xors)}"]
    if formula.names:
        for number in sorted({1, *formula.names}):
            name = formula.name(number)
            lines.append(f"c {number} {name if re.fullmatch(_PLAIN_NAME, name) else quoted(name)}")
    if formula.shown is not None:
        lines.append(" ".join(map(str, ["c p show", *formula.shown, 0])))
    lines += [f"c p weight {literal} {float(weight)!r} 0" for literal, weight in formula.weights.items()]
    lines += [" ".join(map(str, [*clause, 0])) for clause in formula.clauses.lists()]
    lines += ["x" + " ".join(map(str, [*xor, 0])) for xor in formula.xors]
    return "\n".join(lines) + "\n"


class _Reader:
    def __init__(self, scanned: Scan, form: str | None):
        self._scan, self._form = scanned, form
        self._numbers = scanned.numbers
        self._header: tuple[str, int, int] | None = None
        self._shown: dict[int, None] | None = None
        self._weights: dict[int, Fraction] = {}
        self._xors: list[tuple[int, ...]] = []
        self._names: dict[int, str] = {}
        self._notes: list[str] = []
        self._header_line = next((line for line, text in scanned.others if HEADER.match(text)), 0)

    def reading(self) -> Reading:
        for line, text in self._scan.others:
            try:
                if text.startswith("%") and not text.strip("%,; \t") and line > self._header_line:
                    self._end_at(line)
                    break
                self._take(line, text)
            except InputError as error:
                error.line = line
                raise
        form: Any = self._header[0] if self._header else self._form
        if form is None:
            raise InputError("there is no header line such as “p cnf 3 2”")
        clauses = self._clauses()
        size = self._size(clauses)
        shown = None if self._shown is None else tuple(self._shown)
        if shown is not None:
            self._notes.append(f"Projected onto {len(shown):,} of {plural(size, 'variable')}.")
        extras = {"names": self._distinct_names(size), "weights": self._both_signs(), "shown": shown}
        return Reading(Formula(form, size, clauses, tuple(self._xors), **extras), tuple(self._notes))  # type: ignore[arg-type]

    def _take(self, line: int, text: str) -> None:
        words = _SEPARATORS.split(text.lower().strip(",; \t"))
        if words[:2] in (["c", "ind"], ["c", "show"]) and all(word.isdecimal() for word in words[2:]):
            self._show(words[2:])
        elif words[:3] == ["c", "p", "show"]:
            self._show(words[3:])
        elif words[0] == "vp":
            self._show(words[1:])
        elif words[:3] == ["c", "p", "weight"]:
            self._weigh(words[3:])
        elif words[0] == "w":
            if words[2:3] != ["-1"]:  # Cachet's mark for an unweighted variable
                self._weigh(words[1:])
        elif HEADER.match(text):
            self._set_header(words)
        elif _XOR.match(text):
            self._xors.append(tuple(_literals(_SEPARATORS.split(text[1:].strip(",; \t")))))
        elif named := _NAME.fullmatch(text):
            self._names[int(named[1])] = unquoted(named[2])
        elif text[0] not in "cC#%" and line > self._header_line:
            if words[0] == "p":
                raise InputError(f"the header must begin “p cnf” or “p dnf”, not {text[:30]!r}")
            _literals(words)
            raise InputError(f"{text[:30]!r} is not a clause")

    def _end_at(self, line: int) -> None:
        """SATLIB's files end with a % line and a 0 that is no clause."""
        end = self._scan.line_ends[line - 1]
        later = np.flatnonzero(self._numbers[end:])
        strays = [self._scan.line_of(end + later[0])] if len(later) else []
        strays += [number for number, text in self._scan.others if number > line and text[0] not in "cC#%"]
        if strays:
            raise InputError(f"a % line ends the formula, but line {min(strays)} has more of it")
        self._numbers = self._numbers[:end]

    def _set_header(self, words: list[str]) -> None:
        numbered = len(words) >= 4 and all(word.isdecimal() and len(word) < 19 for word in words[2:4])
        if not numbered or words[1] not in ("cnf", "dnf"):
            raise InputError(f"the header must be “p {words[1][:3]} VARIABLES CLAUSES”")
        header = words[1], _variable(int(words[2])), int(words[3])
        if self._header not in (None, header):
            raise InputError("this header disagrees with an earlier one")
        self._header = header

    def _show(self, words: list[str]) -> None:
        numbers = _literals(words)
        if min(numbers, default=1) < 0:
            raise InputError("a projection lists variables, which cannot be negative")
        self._shown = (self._shown or {}) | dict.fromkeys(numbers)

    def _weigh(self, words: list[str]) -> None:
        values = words[1:-1] if len(words) > 2 and words[-1] == "0" else words[1:]
        literal = _literals(words[:1])
        if not literal or len(values) != 1 or len(values[0]) > 500 or not _WEIGHT.fullmatch(values[0]):
            raise InputError("a weight line needs a literal and one number, such as 0.25 or 1/4")
        if re.search(r"/0+$", values[0]) or not (
            Fraction(values[0]) == 0 or 1e-300 < Fraction(values[0]) < 1e300
        ):
            raise InputError(f"a weight must be 0, or from 1e-300 to 1e300, not {values[0]}")
        if self._weights.setdefault(literal[0], Fraction(values[0])) != Fraction(values[0]):
            raise InputError(f"literal {literal[0]} already has another weight")

    def _both_signs(self) -> dict[int, float]:
        weights = dict(self._weights)
        for literal, weight in self._weights.items():
            if -literal not in weights:
                if weight > 1:
                    raise InputError(
                        f"literal {literal} weighs more than 1, so literal {-literal} needs a weight too"
                    )
                weights[-literal] = 1 - weight
        if len(weights) > len(self._weights):
            self._notes.append("Where one literal has weight w, its negation has 1 − w.")
        return {literal: float(weight) for literal, weight in weights.items()}

    def _clauses(self) -> Rows:
        numbers = self._numbers
        if len(numbers):
            largest = int(np.abs(numbers).argmax())
            _variable(abs(int(numbers[largest])), self._scan.line_of(largest))
        ends = np.flatnonzero(numbers == 0)
        if len(numbers) and numbers[-1]:
            first = self._scan.line_of(ends[-1] + 1 if len(ends) else 0)
            if first < self._scan.line_of(len(numbers) - 1):
                raise InputError("this clause has no closing 0; end each clause with one", line=first)
            self._notes.append("The last clause has no closing 0, and was kept.")
            ends = np.append(ends, len(numbers))
        clauses = Rows(np.concatenate([[0], ends - np.arange(len(ends))]), numbers[numbers != 0])
        for empty in np.flatnonzero(clauses.lengths == 0)[:1]:
            self._notes.append(f"The 0 on line {self._scan.line_of(ends[empty])} is an empty clause.")
        found = clauses.size + len(self._xors)
        if self._header and self._header[2] != found:
            self._notes.append(
                f"The header says {plural(self._header[2], 'clause')}; all {found:,} in the file were read."
            )
        return clauses

    def _size(self, clauses: Rows) -> int:
        others = [*(self._shown or ()), *self._weights, *(literal for xor in self._xors for literal in xor)]
        used = max([int(np.abs(clauses.items).max(initial=0)), *map(abs, others)])
        if self._header is None:
            self._notes.append(
                f"With no header, it was read as a {str(self._form).upper()} on {plural(used, 'variable')}."
            )
        elif used > self._header[1]:
            self._notes.append(
                f"The header says {plural(self._header[1], 'variable')}; all {used:,} in use are counted."
            )
        return max(used, self._header[1] if self._header else 0)

    def _distinct_names(self, size: int) -> dict[int, str]:
        names = {number: name for number, name in self._names.items() if 1 <= number <= size}
        # A stray comment such as "c 20 variables" names nothing.
        if len(names) < math.ceil(size / 2) and 1 not in names:
            return {}
        uses = Counter(names.get(number) or f"x{number}" for number in range(1, size + 1))
        return {number: name if uses[name] == 1 else f"{name} ({number})" for number, name in names.items()}


def _variable(number: int, line: int | None = None) -> int:
    if number > MAX_VARIABLES:
        raise InputError(f"a formula may have at most {MAX_VARIABLES:,} variables", line=line)
    return number


def _literals(words: list[str]) -> list[int]:
    """Signed numbers, up to an optional closing 0."""
    for word in words:
        if not re.fullmatch(r"[-+]?[0-9]{1,18}", word):
            raise InputError(f"{word[:30]!r} is not a whole number")
    numbers = [int(word) for word in (words[:-1] if words[-1:] == ["0"] else words)]
    if 0 in numbers:
        raise InputError("0 may only end the line")
    _variable(max(map(abs, numbers), default=0))
    return numbers


for _form, _suffixes in (("cnf", (".cnf", ".dimacs")), ("dnf", (".dnf",))):
    _read = partial(read_dimacs, form=_form)
    FORMATS.add(
        Format(
            _form,
            f"DIMACS {_form.upper()}",
            10,
            _suffixes,
            HEADER.search,
            _read,
            write={Formula: dimacs_text},
        )
    )
