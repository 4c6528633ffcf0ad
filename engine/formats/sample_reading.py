"""Samples in: tables, strings of digits, and what the well-known SAT samplers write."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.counts import listing, plural
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import SPREADSHEET_ERROR, from_cell
from tallyscope.engine.formats.rows import MAX_HEADING_ROWS
from tallyscope.engine.formats.sample_scan import FREE, Numbers, assign_literals, scan
from tallyscope.engine.problems.boolean import BooleanProblem
from tallyscope.engine.problems.problem import Problem

_EVERY_NUMBER = 1 << 40
_COMMENT = re.compile(r"#|`|([cs]|vp)(\s|$)|sep=.$|[,;\s]*$")
_SPREADSHEET_ERROR = re.compile(f"(?m)^{SPREADSHEET_ERROR}".encode())
_TRUTH_WORDS = {b"True": b"1", b"False": b"0", b"TRUE": b"1", b"FALSE": b"0", b"true": b"1", b"false": b"0"}


@dataclass(frozen=True)
class Layout:
    title: str
    literals: bool = False
    digits: bool = False  # one character a variable
    before: int = 0  # numbers before the state
    after: int = 0
    copies_at: int | None = None  # which number says how often the state was drawn: 0 or −1
    may_be_partial: bool = False
    header_lines: int = 0
    columns: tuple[int, ...] | None = None  # where each variable is, if a header or the formula's file says


TABLE = Layout("a row of values for each sample")
DIGITS = Layout("a string of digits for each sample", digits=True)
LITERALS = Layout("signed literals, as UniGen and CMSGen write", literals=True)
SPUR = Layout("SPUR's output", digits=True, before=1, copies_at=0, may_be_partial=True)
QUICKSAMPLER = Layout("QuickSampler's unchecked samples", digits=True, before=1)
_MARKED = {
    r"\d+:\s*[01]+": QUICKSAMPLER,
    r"(-?\d+\s+)*0:\s*\d+": Layout("QuickSampler's valid samples", literals=True, after=1, copies_at=-1),
    r"v\s*(-?\d+\s+)*0:\s*\d+": Layout("UniGen 2's output", literals=True, after=1, copies_at=-1),
    r"\d+\s*:\s*(-?[1-9]\d*\s+)+0": Layout("ApproxMC 3's samples", literals=True, before=1, copies_at=0),
    r"\d+,\s+-?[1-9]\d*(\s+-?\d+)*": Layout("KUS's output", literals=True, before=1, may_be_partial=True),
    r"\d+,([01*]{2,}|\*)": SPUR,
}


class Lines(NamedTuple):
    """Samples as a file has them. A value that is left to chance is FREE."""

    states: Array
    copies: Array | None
    numbers: Array  # of the lines


def recognise(text: bytes, problem: Problem) -> Layout | None:
    """The layout of a file that begins with these whole lines, or None if they hold no sample yet."""
    lines = text.decode(errors="replace").split("\n", 10_000)[:10_000]
    formula = isinstance(problem, BooleanProblem)
    marks = [number for number, line in enumerate(lines, 1) if line.startswith("#START_SAMPLES")]
    if formula and (marks or lines[0].startswith("#START_HEADER")):
        return replace(SPUR, header_lines=marks[0]) if marks else None
    titles: list[tuple[int, str]] = []  # which may stand above a header only
    for number, line in enumerate(map(str.strip, lines), 1):
        if columns := _header_columns(line, problem):
            return replace(TABLE, title="a table with a header", header_lines=number, columns=columns)
        if _COMMENT.match(line):
            continue
        if re.search(r"[^\W\deE]", re.sub(r"(?i)true|false|^v", "", line)) and len(titles) < MAX_HEADING_ROWS:
            titles.append((number, line))
        elif titles:
            break
        else:
            return replace(_layout_of(line, problem), header_lines=number - 1)
    for number, line in titles:
        names = listing(list(problem.variables))
        raise InputError(f"{line[:60]!r} is neither a sample nor a header that names {names}", line=number)
    return None


def _header_columns(line: str, problem: Problem) -> tuple[int, ...] | None:
    """Each variable's column and then the number of columns, if the line names every variable."""
    names = list(problem.variables)
    for separator in ",;\t ":
        if line.count(separator) < len(names) - 1:
            continue
        row = next(
            csv.reader([line.removeprefix("# ").replace("\r", "").rstrip(separator)], delimiter=separator), []
        )
        cells = [from_cell(cell.strip()) for cell in row]
        # Numbered vertices in another order may well be a sample.
        plainly = cells == names or not all(cell.isdigit() for cell in cells)
        if names and plainly and not Counter(names) - Counter(cells):
            places: dict[str, list[int]] = {}
            for place, cell in enumerate(cells):
                places.setdefault(cell, []).append(place)
            return (*(places[name].pop(0) for name in names), len(cells))
    return None


def _layout_of(line: str, problem: Problem) -> Layout:
    size = len(problem.variables)
    if re.fullmatch(r"[\"']?\d{2,}[\"']?", line) and size > 1:
        return DIGITS
    if not isinstance(problem, BooleanProblem):
        return TABLE
    for pattern, layout in _MARKED.items():
        if re.fullmatch(pattern, line) and not (size == 2 and re.fullmatch(r"[01],\s+1", line)):
            if layout is QUICKSAMPLER and (listed := problem.instance.shown):
                return replace(layout, columns=(*np.argsort(listed).tolist(), size))
            return layout
    numbers = [float(word) for word in re.findall(r"\d+", line)]
    if "." in line or len(set(numbers)) < len(numbers):
        return TABLE
    return (
        LITERALS
        if max(numbers, default=0) > 1 or (size == 1 and (len(numbers) > 1 or "-" in line))
        else TABLE
    )


def read_lines(text: bytes, first_line: int, layout: Layout, problem: Problem) -> Lines:
    """Whole lines, of which the first has the given number."""
    if b"#" in text and (error := _SPREADSHEET_ERROR.search(text)):
        line = first_line + text.count(b"\n", 0, error.start())
        raise InputError(f"{error[0].decode()} is a spreadsheet's error, not a sample", line=line)
    if (skipped := layout.header_lines - first_line + 1) > 0:
        *header, text = text.split(b"\n", skipped)
        first_line += len(header)
    if b"e" in text or b"E" in text:
        for word, digit in _TRUTH_WORDS.items():
            text = text.replace(word, digit)
    numbers = scan(text, first_line, layout.before if layout.digits else _EVERY_NUMBER)
    if layout.literals:
        assert isinstance(problem, BooleanProblem)
        states = _from_literals(numbers, layout, problem)
    else:
        states = _from_table(numbers, layout, problem)
    if (layout.literals or layout.digits) and not layout.may_be_partial and states.min(initial=0) == FREE:
        row, column = np.argwhere(states == FREE)[0]
        advice = "; if the sampler drew only some variables, list them on a `c ind` line of the formula"
        raise InputError(
            f"it gives no value to {problem.variables[column]}{advice}", line=int(numbers.lines[row])
        )
    copies = None
    if layout.copies_at is not None:
        copies = numbers.values[numbers.starts[1:] - 1 if layout.copies_at else numbers.starts[:-1]]
        for row in np.flatnonzero((copies < 0) | (copies > 1e15) | (copies != np.floor(copies)))[:1]:
            raise InputError(f"a sample cannot be drawn {copies[row]:g} times", line=int(numbers.lines[row]))
        copies = copies.astype(np.int64)
    return Lines(states, copies, numbers.lines)


def _from_literals(numbers: Numbers, layout: Layout, problem: BooleanProblem) -> Array:
    places = np.full(problem.instance.size + 1, -1)
    places[problem.numbers] = np.arange(len(problem.numbers))
    states = np.full((len(numbers.lines), len(problem.numbers)), FREE, np.int8)
    row = assign_literals(numbers.values, numbers.starts, layout.before, layout.after, places, states)
    if row >= 0:
        cause = f"its literals must be from ±1 to ±{problem.instance.size}, and give no variable both signs"
        raise InputError(cause, line=int(numbers.lines[row]))
    return states


def _from_table(numbers: Numbers, layout: Layout, problem: Problem) -> Array:
    lengths, size = np.diff(numbers.starts) - layout.before, len(problem.variables)
    columns: Array | slice = slice(None)
    if layout.columns:
        columns, size = np.array(layout.columns[:-1]), layout.columns[-1]
    elif (
        isinstance(problem, BooleanProblem)
        and problem.hidden
        and (lengths[:1] == problem.instance.size).any()
    ):
        columns, size = problem.numbers - 1, problem.instance.size
    for row in np.flatnonzero(lengths != size)[:1]:
        cause = f"it has {plural(int(lengths[row]), 'value')}, but a sample has {size:,}"
        raise InputError(cause, line=int(numbers.lines[row]))
    return compact(
        numbers.values.reshape(len(lengths), size + layout.before)[:, layout.before :][:, columns], problem
    )


def compact(states: Array, problem: Problem) -> Array:
    """In the problem's own type, unless that would hide a value that no variable has."""
    with np.errstate(invalid="ignore"):
        small = states.astype(problem.dtype, copy=False)
    return small if small is states or not problem.discrete or (small == states).all() else states
