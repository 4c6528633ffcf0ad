"""Where a formula's literals and clauses stand in its text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.formats.formulas.expressions import names_in
from tallyscope.engine.instances.formula import Formula
from tallyscope.gui.editors.typed_text import qt_places

_NOT_FORMULA = re.compile(r'("[^"\n]*")|(?:#|%|//).*|^[ \t]*(?:variables|vars)[ \t]*:.*', re.I | re.M)
_NEGATION = re.compile(r"(?:[¬!~∼￢−-]|\bnot\b|\\(?:neg|lnot|sim|bar|overline))[\s{]*\Z", re.I)
_COMPARISON = re.compile(r"\s*(==?|!=|≠)\s*(0|1|true|false)\b", re.I)
_DIMACS_LINE = re.compile(r"^[ \tx]*+[-0-9][-0-9 \t]*+$", re.M)
_IS_DIMACS = re.compile(r"^[ \t]*p\s+[cd]nf|\A\s*-?[1-9][0-9]*\s+-?[0-9]", re.I | re.M)


@dataclass(frozen=True, eq=False)
class FormulaMarks:
    """The span of each literal and each clause, in Qt's positions."""

    starts: Array  # of the literals, as Qt counts
    stops: Array
    literals: Array  # signed as they are written, whatever brackets they stand in
    clauses: dict[int, tuple[int, int]]

    @classmethod
    def of(cls, formula: Formula, text: str) -> "FormulaMarks":
        """Finds them in typed text or DIMACS."""
        found = _dimacs_literals(text) if _IS_DIMACS.search(text) else _typed_literals(formula, text)
        starts, stops, literals = (
            np.array([each for each in found if 0 < abs(each[2]) <= formula.size], np.int64).reshape(-1, 3).T
        )
        places = qt_places(text)
        starts, stops = places[starts], places[stops]
        runs = {} if formula.gates else _clause_runs(formula, np.abs(literals).tolist())
        spans = {clause: (int(starts[first]), int(stops[last])) for clause, (first, last) in runs.items()}
        return cls(starts, stops, literals, spans)


def _dimacs_literals(text: str) -> Iterator[tuple[int, int, int]]:
    for line in _DIMACS_LINE.finditer(text):
        for word in re.finditer(r"-?[0-9]{1,9}", line[0]):
            yield line.start() + word.start(), line.start() + word.end(), int(word[0])


def _typed_literals(formula: Formula, text: str) -> Iterator[tuple[int, int, int]]:
    text = _NOT_FORMULA.sub(lambda found: found[1] or " " * len(found[0]), text)
    numbers = {name: number for number, name in formula.names.items()}
    for start, stop, name in names_in(text):
        number = numbers.get(name) or (int(name[1:]) if re.fullmatch("x[0-9]{1,9}", name) else 0)
        negated = bool(re.search("[\u0304\u0305]", text[start:stop]))
        while negation := _NEGATION.search(text, max(0, start - 12), start):
            if text.endswith(("<", "<-"), 0, negation.start()):  # the end of an arrow
                break
            start, negated = negation.start(), not negated
        if compared := _COMPARISON.match(text, stop):
            stop = compared.end()
            negated ^= (compared[1][0] != "=") != (compared[2].lower() in ("0", "false"))
        yield start, stop, -number if negated else number


def _clause_runs(formula: Formula, written: list[int]) -> dict[int, tuple[int, int]]:
    """The first and last literal of each clause. Anything between clauses, such as an XOR, is passed over."""
    runs: dict[int, tuple[int, int]] = {}
    place = 0
    for index, clause in enumerate(formula.clauses.lists()):
        wanted = [abs(literal) for literal in clause]
        while written[place : place + len(wanted)] != wanted:
            place += 1
            if place >= len(written):
                return runs
        if wanted:
            runs[index] = place, place + len(wanted) - 1
        place += len(wanted)
    return runs
