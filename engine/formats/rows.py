"""Rows of cells, kept in one array so that a whole column can be read at once."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, offsets
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import is_number, number, whole_number
from tallyscope.engine.formats.pieces import pieces

MAX_HEADING_ROWS = 10
_GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}[,.][0-9]{3}")


class Row(NamedTuple):
    """A line's number, its cells and its text."""

    line: int
    cells: list[str]  # without any empty ones at the end
    text: str


class Source(NamedTuple):
    """A file's text, and where each of its lines starts."""

    text: str
    starts: Array

    def line(self, number: int) -> str:
        """Counting from 1."""
        return self.text[self.starts[number - 1] : self.starts[number] - 1]

    def line_of(self, row: str) -> int:
        """The number of the first line that is this one."""
        return next(number for number in range(1, len(self.starts)) if self.line(number) == row)


@dataclass(frozen=True, eq=False)
class Table:
    """Row i is cells[starts[i]:][:widths[i]], from the line numbered lines[i]. No row is blank."""

    cells: Array  # of strings, with an empty one at the end
    starts: Array
    widths: Array
    lines: Array
    source: Source
    separator: str  # a space stands for any white space
    comments: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str, separator: str, marks: str, split: Callable[[str], list[str]]) -> "Table":
        """Only a line with one of the marks, which are a class of characters, needs the slower `split`."""
        marked, at = re.compile(f"[{marks}]").search, separator.strip(" ") or None
        cells: list[str] = []
        widths: list[int] = []
        lengths = []
        try:
            for piece in pieces(text):
                rows = piece.split("\n")
                lengths.append(np.fromiter(map(len, rows), np.int32, len(rows)) + 1)
                for row in rows:
                    found = _trimmed(split(row)) if marked(row) else row.rstrip(at).split(at)
                    cells += found
                    widths.append(len(found))
        except InputError as error:
            error.line = len(widths) + 1
            raise
        cells.append("")
        held, sizes = np.fromiter(cells, object, len(cells)), np.array(widths, np.int64)
        del cells, widths
        bounds, source = offsets(sizes), Source(text, offsets(np.concatenate(lengths)))
        full = np.flatnonzero((sizes > 0) & (held[bounds[1:] - 1] != ""))
        return cls(held, bounds[full], sizes[full], full + 1, source, separator)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Array | slice) -> "Table":
        kept = self.starts[rows], self.widths[rows], self.lines[rows]
        return Table(self.cells, *kept, self.source, self.separator, self.comments, self.notes)

    def __iter__(self) -> Iterator[Row]:
        for start, width, line in zip(self.starts, self.widths, map(int, self.lines), strict=True):
            yield Row(line, self.cells[start : start + width].tolist(), self.source.line(line))

    @cached_property
    def top(self) -> list[Row]:
        """The rows that could be titles or a header."""
        return list(self[:MAX_HEADING_ROWS])

    @cached_property
    def last(self) -> Row:
        """The last row."""
        return next(iter(self[-1:]))

    def without_first(self, columns: Array | int) -> "Table":
        """The table without so many cells at the start of each row."""
        return replace(self, starts=self.starts + columns, widths=self.widths - columns)

    def column(self, place: int | None) -> Array:
        """Empty where a row is too short, and everywhere if there is no such column."""
        if place is None:
            return np.full(len(self), "", object)
        return self.cells[np.where(place < self.widths, self.starts + place, -1)]

    def one_by_one(self) -> "Table":
        """With each cell on a row of its own."""
        bounds = offsets(self.widths)
        starts = np.repeat(self.starts - bounds[:-1], self.widths) + np.arange(bounds[-1])
        return replace(
            self, starts=starts, widths=np.ones_like(starts), lines=np.repeat(self.lines, self.widths)
        )

    def having(self, cell: str) -> "Table":
        """The rows with such a cell, once for each."""
        if not len(self):
            return self
        places = np.flatnonzero(self.cells == cell)
        rows = np.searchsorted(self.starts, places, side="right") - 1
        return self[rows[(rows >= 0) & (places < self.starts[rows] + self.widths[rows])]]

    def refuse(self, faulty: Array, cause: str) -> None:
        """Raises an error at the first row that is marked as faulty, if any is."""
        if faulty.any():
            raise InputError(cause, line=int(self.lines[faulty.argmax()]))

    def numbers(self, cells: Array, empty: float | None = None) -> Array:
        """Of one cell from each row. An empty one is refused, unless it stands for something."""
        given = np.ones(len(cells), bool) if empty is None else cells != ""
        values = np.full(len(cells), empty or 0.0)
        with suppress(ValueError):
            values[given] = cells[given].astype(np.float64)
            zeros = set(cells[given & (values == 0)].tolist())  # number() refuses one that underflowed
            if np.isfinite(values).all() and not any(map(number, zeros)):
                return values
        # Only a number such as 0,5 shows that commas do not group thousands.
        witnesses = self.cells if any(map(_GROUPED.fullmatch, cells)) else ()
        decimal = any("," in cell and is_number(cell) and not _GROUPED.fullmatch(cell) for cell in witnesses)
        lines = self.lines[given].tolist()
        values[given] = [_number(*each, decimal) for each in zip(cells[given], lines, strict=True)]
        return values

    def whole_numbers(self, cells: Array) -> Array:
        """A column as whole numbers, or an error at the first line that has none."""
        digits = "".join(cells.tolist())
        if digits.isascii() and digits.isdigit():
            with suppress(ValueError, OverflowError):
                return cells.astype(np.int64)
        return np.array(list(map(whole_number, cells, self.lines.tolist())), np.int64)


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _number(cell: str, line: int, decimal_commas: bool) -> float:
    if not is_number(cell):
        return number(cell, line)
    if ("." if decimal_commas else ",") in cell and _GROUPED.fullmatch(cell):
        mark = "point" if decimal_commas else "comma"
        raise InputError(f"the {mark} in {cell!r} is ambiguous; write numbers as 1234.5", line=line)
    return number(cell.replace(",", "."), line)
