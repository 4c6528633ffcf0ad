"""DIMACS CNF and DNF, with projections, literal weights, XOR lines, multipliers and variable names."""

import math
import re
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Rows
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import quoted, unquoted
from tallyscope.engine.formats.formulas.dimacs_clauses import (
    INTEGER,
    checked_variable,
    clauses_in,
    literals_in,
)
from tallyscope.engine.formats.formulas.dimacs_scan import scan
from tallyscope.engine.formats.formulas.dimacs_weights import WEIGHT, Weights
from tallyscope.engine.formats.pieces import pieces
from tallyscope.engine.formats.reading import FORMATS, LINES, Ceiling, Format, Reading
from tallyscope.engine.instances.formula import MAX_VARIABLES, Formula, multiplier_text, parse_multiplier

HEADER = re.compile(r"^[ \t]*p[ \t,;]+(dnf|(w|p|wp|pw)?cnf)\b", re.IGNORECASE | re.MULTILINE)
_SEPARATORS = re.compile(r"[\s,;]+")
_NAME = re.compile(r'c\s+(\d{1,9})\$?\s+("(?:[^"]|"")+"|\S+)', re.IGNORECASE)
_PLAIN_NAME = r'[^\s"]+'
_XOR = re.compile(r"x\s*[-+]?\d", re.IGNORECASE)
_XORS = Ceiling(2_000_000, "XOR lines", ("\nx", "\nX"))
_WORDS = Ceiling(5_000_000, "words on a line that is not a clause", None)
# Comments that other tools obey. Arjun's optshow and red lines never change a count.
_UNREAD = re.compile(r"c ((p (?!optshow )[a-z-]++|max)( [-+]?\d\S*+)+ 0|(w|weight) -?\d++ [\d./]++( 0)?)")
_MAXSAT = "it is a MaxSAT file, which weighs clauses; only literals' weights can be counted"


def read_dimacs(text: str, form: str | None = None) -> Reading:
    """`form` is used only if there is no header."""
    for piece in pieces(text) if len(text) > _WORDS.most else ():
        if (last := piece[piece.rfind("\n") + 1 :])[:1].isalpha():  # a very long line ends its piece
            _WORDS.check(last)
    return _Reader(text, form).reading()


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
    if formula.multiplier != 1:
        lines.append(f"c MUST MULTIPLY BY {multiplier_text(formula.multiplier)} 0")
    lines += [" ".join(map(str, [*clause, 0])) for clause in formula.clauses.lists()]
    lines += ["x" + " ".join(map(str, [*xor, 0])) for xor in formula.xors]
    return "\n".join(lines) + "\n"


class _Reader:
    def __init__(self, text: str, form: str | None):
        self._scan, self._form = scan(text), form
        self._numbers = self._scan.numbers
        self._header: tuple[str, int, int] | None = None
        self._shown: dict[int, None] | None = None
        self._weights = Weights()
        self._multiplier: Fraction | None = None
        self._task = ""  # as a competition's file states it
        self._xors: list[tuple[int, ...]] = []
        self._literals: dict[int, int] = {}  # so that XORs share one object for each
        self._names: dict[int, str] = {}
        self._notes: list[str] = []
        header = HEADER.search(text)
        self._header_line = text.count("\n", 0, header.start()) + 1 if header else 0

    def reading(self) -> Reading:
        for place in np.flatnonzero(np.abs(self._numbers) > MAX_VARIABLES)[:1]:
            checked_variable(abs(int(self._numbers[place])), self._scan.line_of(place))
        for line, text in self._scan.others():
            try:
                if text.startswith("%") and not text.strip("%,; \t") and line > self._header_line:
                    self._end_at(line)
                    break
                self._take(line, text)
            except InputError as error:
                error.line = line
                raise
        dialect = self._header[0] if self._header else self._form
        if dialect is None:
            raise InputError("there is no header line such as “p cnf 3 2”")
        clauses = self._clauses()
        self._check_promises(dialect, clauses)
        size = self._size(clauses)
        weights, notes = self._weights.completed(dialect, size)
        shown = None if self._shown is None else tuple(self._shown)
        if shown is not None:
            notes.append(f"Projected onto {len(shown):,} of {plural(size, 'variable')}.")
            if not set(map(abs, self._weights.listed)) <= set(shown):
                notes.append("Weights outside the projection play no part.")
        form: Any = dialect[-3:]
        formula = Formula(form, size, clauses, tuple(self._xors), self._distinct_names(size), weights, shown)
        self._notes += notes
        return Reading(self._multiplied(formula), tuple(self._notes))

    def _take(self, line: int, text: str) -> None:
        _WORDS.check(text)
        words = _SEPARATORS.split(text.lower().strip(",; \t"))
        if words[0] == "c":
            self._take_comment(text, words)
        elif words[0] == "vp":
            self._show(words[1:])
        elif words[0] == "w":
            self._weights.add_line(sum(literals_in(words[1:2])), words[2:], may_be_cachet=True)
        elif HEADER.match(text):
            self._set_header(words)
        elif _XOR.match(text):
            literals = literals_in(_SEPARATORS.split(text[1:].strip(",; \t")))
            self._xors.append(tuple(map(self._literals.setdefault, literals, literals)))
        elif text[0] in "cC#%":
            return
        elif line < self._header_line and words[-1] != "0":
            if not self._notes:
                self._notes.append(f"The text above the header, from line {line}, was skipped as a title.")
        elif words[0] == "p":
            raise InputError(f"the header must begin “p cnf” or “p dnf”, not {text[:30]!r}")
        elif words[0] == "h":
            raise InputError(_MAXSAT)
        elif words[0] in ("a", "e", "r"):
            raise InputError("quantifiers are not read; to project, list variables after “c p show”")
        else:
            literals_in(words)
            raise InputError(f"{text[:30]!r} is not a clause")

    def _take_comment(self, text: str, words: list[str]) -> None:
        key, numbered = words[1:2], len(words) > 2 and WEIGHT.fullmatch(words[2])
        if key in (["ind"], ["show"]) and numbered:
            self._show(words[2:])
        elif key == ["weights"] and numbered:
            checked_variable(len(words) // 2 - 1)
            self._weights.add_list(words[2:])
        elif words[1:3] == ["p", "show"]:
            self._show(words[3:])
        elif words[1:3] == ["p", "weight"]:
            self._weights.add_line(sum(literals_in(words[3:4])), words[4:], may_be_cachet=False)
        elif words[1:4] == ["must", "multiply", "by"]:
            multiplier = parse_multiplier(" ".join(words[4:]).removesuffix(" 0"))
            if self._multiplier is not None:
                raise InputError("there is already a multiplier; give their product on one line")
            self._multiplier = multiplier
        elif key == ["t"] and len(words) == 3:
            self._task = words[2]
        elif named := _NAME.fullmatch(text):
            if int(named[1]) <= MAX_VARIABLES:
                self._names[int(named[1])] = unquoted(named[2])
        elif _UNREAD.fullmatch(" ".join(words)):
            raise InputError(
                f"{text[:30]!r} could change the count, but is not known; remove it if it is a remark"
            )

    def _check_promises(self, dialect: str, clauses: Rows) -> None:
        """The header, or the competition's “c t” line, may say what kind of count is meant."""
        firsts = self._numbers[clauses.starts[:-1] + np.arange(clauses.size)]
        if dialect == "wcnf" and not self._weights.listed and len(firsts) and (firsts > 0).all():
            raise InputError(_MAXSAT, line=self._header_line)
        if "p" in dialect and self._shown is None:
            raise InputError(f"“p {dialect}” needs a projection, such as “vp 1 2 0”", line=self._header_line)
        if self._task in ("mc", "pmc") and self._weights.listed:
            raise InputError(
                f"“c t {self._task}” asks for no weights, but some are given; remove one or the other"
            )

    def _multiplied(self, formula: Formula) -> Formula:
        if self._multiplier is None or self._multiplier == 1:
            return formula
        self._notes.append("The count includes the file's multiplier.")
        if formula.form == "cnf" and (formula.shown == () or not formula.size):
            self._notes.append("No variable is left to count, so one that is always true was added.")
            added = checked_variable(formula.size + 1)
            clauses = formula.clauses.followed_by(Rows.of([[added]]))
            formula = replace(formula, size=added, clauses=clauses, shown=(added,))
        return replace(formula, multiplier=self._multiplier)

    def _end_at(self, line: int) -> None:
        """SATLIB's files end with a % line and a 0 that is no clause."""
        end = self._scan.line_ends[line - 1]
        later = np.flatnonzero(self._numbers[end:])
        strays = [self._scan.line_of(end + later[0])] if len(later) else []
        for number, text in self._scan.others():
            if number > line and text[0] not in "cC#%":
                strays.append(number)
                break
            if number > line:
                self._take(number, text)
        if strays:
            raise InputError(f"a % line ends the formula, but line {min(strays)} has more of it")
        self._numbers = self._numbers[:end]

    def _set_header(self, words: list[str]) -> None:
        numbered = len(words) >= 4 and all(word.isdecimal() and len(word) < 19 for word in words[2:4])
        more = len(list(takewhile(INTEGER.fullmatch, words[4:])))  # one may be the projection's size
        if not numbered or more > 1 or not HEADER.fullmatch(f"p {words[1]}"):
            form = "dnf" if "dnf" in words[1] else "cnf"
            raise InputError(f"the header must be “p {form} VARIABLES CLAUSES”")
        if more and words[1] == "wcnf":
            raise InputError(_MAXSAT)
        header = words[1], checked_variable(int(words[2])), int(words[3])
        if self._header not in (None, header):
            raise InputError("this header disagrees with an earlier one")
        self._header = header

    def _show(self, words: list[str]) -> None:
        numbers = literals_in(words)
        if min(numbers, default=1) < 0:
            raise InputError("a projection lists variables, which cannot be negative")
        self._shown = self._shown or {}
        self._shown |= dict.fromkeys(numbers)

    def _clauses(self) -> Rows:
        clauses, notes = clauses_in(self._numbers, self._scan)
        self._notes += notes
        found = clauses.size + len(self._xors)
        if self._header and self._header[2] != found:
            self._notes.append(
                f"The header says {plural(self._header[2], 'clause')}; all {found:,} in the file were read."
            )
        return clauses

    def _size(self, clauses: Rows) -> int:
        others = [
            *(self._shown or ()),
            *self._weights.listed,
            *(literal for xor in self._xors for literal in xor),
        ]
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


for _form, _suffixes in (("cnf", (".cnf", ".dimacs", ".wcnf", ".pcnf", ".wpcnf")), ("dnf", (".dnf",))):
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
            ceilings=(LINES, _XORS),
        )
    )
