"""Samples in: tables, strings of digits, lists of edges, and what the well-known SAT samplers write."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.formats.cells import SPREADSHEET_ERROR, number
from tallyscope.engine.formats.samples.layouts import COMMENT, Layout, cells_of
from tallyscope.engine.formats.samples.scan import FREE, Numbers, assign_literals, scan
from tallyscope.engine.formats.samples.values import compact, table_values, whole_counts
from tallyscope.engine.instances.formula import Formula

_EVERY_NUMBER = 1 << 40
_LINES_OF_ONE_EDGE, _FEWEST_JOINED = 20, 5
_SPREADSHEET_ERROR = re.compile(f"(?m)^{SPREADSHEET_ERROR}".encode())
_TRUTH_WORDS = {b"True": b"1", b"False": b"0", b"TRUE": b"1", b"FALSE": b"0", b"true": b"1", b"false": b"0"}


class Lines(NamedTuple):
    """Samples as a file has them. A value that is left to chance is FREE."""

    states: Array
    copies: Array | None
    numbers: Array  # of the lines


def read_lines(text: bytes, first_line: int, layout: Layout, problem: Problem) -> Lines:
    """Whole lines, of which the first has the given number."""
    if b"#" in text and (error := _SPREADSHEET_ERROR.search(text)):
        line = first_line + text.count(b"\n", 0, error.start())
        raise InputError(f"{error[0].decode()} is a spreadsheet's error, not a sample", line=line)
    if (skipped := layout.header_lines - first_line + 1) > 0:
        *header, text = text.split(b"\n", skipped)
        first_line += len(header)
    if layout.edges:
        return _read_edges(text, first_line, layout, problem)
    if layout.separator is None:
        return _read_numbers(text, first_line, layout, problem)
    if not layout.has_words:
        with suppress(InputError):  # words may begin further down
            return _read_numbers(text, first_line, layout, problem)
    return _read_cells(text, first_line, layout, problem)


def _read_edges(text: bytes, first_line: int, layout: Layout, problem: Problem) -> Lines:
    assert layout.edges
    rows = {
        line: layout.edges.state(row, line)
        for line, row in enumerate(map(str.strip, text.decode().split("\n")[:-1]), first_line)
        if (layout.edges.begins(row) or not COMMENT.match(row)) and (row or layout.blank_is_sample)
    }
    states = np.array(list(rows.values()), np.int64).reshape(len(rows), len(problem.variables))
    sizes = states.sum(axis=1)
    if len(rows) >= _LINES_OF_ONE_EDGE and sizes.max() == 1 and _are_parts(states, sizes, problem):
        raise InputError("it has one edge on each line; put all of a sample's edges on one line")
    return Lines(compact(states, problem), None, np.array(list(rows), np.int64))


def _are_parts(states: Array, sizes: Array, problem: Problem) -> bool:
    """Whether rows of at most one edge are parts of larger samples, with any blank lines between those."""
    if (problem.log_weight(states[sizes > 0]) == -np.inf).all():
        return True
    starts = np.flatnonzero(np.diff(sizes, prepend=0) > 0)
    joined = np.add.reduceat(states, starts)
    several = joined[joined.sum(axis=1) > 1]
    # Samples that really had one edge each would soon repeat it, or clash, between two blank lines.
    return len(several) >= _FEWEST_JOINED and bool((problem.log_weight(several) > -np.inf).mean() > 0.9)


def _read_cells(text: bytes, first_line: int, layout: Layout, problem: Problem) -> Lines:
    assert layout.columns and layout.separator is not None
    size, rows = layout.columns.size, {}
    for line, row in enumerate(text.decode().split("\n"), first_line):
        cells = cells_of(row, layout.separator)
        if row.startswith(("#", "`")) or not "".join(cells).strip():
            continue
        cells = [*cells[0], *cells[1:]] if layout.digits else cells
        if len(cells) >= size and not "".join(cells[size:]).strip():
            rows[line] = cells
        elif len(cells) == 1 < size and not COMMENT.match(row):
            raise InputError(f"{row.strip()[:60]!r} is not a sample", line=line)
        elif not COMMENT.match(row):
            raise _wrong_length(len(cells), size, line)
    lines, table = np.array(list(rows), np.int64), list(zip(*rows.values(), strict=False))
    states = table_values([table[place] if rows else () for place in layout.columns.places], problem, lines)
    copies = None
    if layout.copies_at is not None:
        counts = [
            number(re.sub(r",0$", "", row[layout.copies_at].strip()), line) for line, row in rows.items()
        ]
        copies = layout.columns.copies(np.array(counts), lines)
    return Lines(states, copies, lines)


def _wrong_length(values: int, size: int, line: int) -> InputError:
    return InputError(f"it has {plural(values, 'value')}, but a sample has {size:,}", line=line)


def _read_numbers(text: bytes, first_line: int, layout: Layout, problem: Problem) -> Lines:
    if b"e" in text or b"E" in text:
        for word, digit in _TRUTH_WORDS.items():
            text = text.replace(word, digit)
    numbers = scan(text, first_line, layout.before if layout.digits else _EVERY_NUMBER)
    if layout.literals:
        assert isinstance(problem.instance, Formula)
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
        ends = numbers.starts[1:] if layout.copies_at < 0 else numbers.starts[:-1]
        convert = layout.columns.copies if layout.columns else whole_counts
        copies = convert(numbers.values[ends + layout.copies_at], numbers.lines)
    return Lines(states, copies, numbers.lines)


def _from_literals(numbers: Numbers, layout: Layout, problem: Problem) -> Array:
    places = np.full(problem.instance.size + 1, -1)
    places[problem.instance.shown_numbers] = np.arange(len(problem.instance.shown_numbers))
    states = np.full((len(numbers.lines), len(problem.instance.shown_numbers)), FREE, np.int8)
    row = assign_literals(numbers.values, numbers.starts, layout.before, layout.after, places, states)
    if row >= 0:
        cause = f"its literals must be from ±1 to ±{problem.instance.size}, and give no variable both signs"
        raise InputError(cause, line=int(numbers.lines[row]))
    return states


def _from_table(numbers: Numbers, layout: Layout, problem: Problem) -> Array:
    lengths, size = np.diff(numbers.starts) - layout.before, len(problem.variables)
    places = np.arange(size)
    if layout.columns:
        places, size = np.array(layout.columns.places, np.int64), layout.columns.size
    elif isinstance(problem.instance, Formula) and (lengths[:1] == problem.instance.size).any():
        places, size = problem.instance.shown_numbers - 1, problem.instance.size
    for row in np.flatnonzero(lengths != size)[:1]:
        raise _wrong_length(int(lengths[row]), size, int(numbers.lines[row]))
    states = compact(numbers.values.reshape(len(lengths), size + layout.before)[:, layout.before :], problem)
    states = compact(states[:, places], problem)
    states[:, places < 0] = FREE
    return states
