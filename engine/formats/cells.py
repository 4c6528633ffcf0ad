"""Text in rows and columns, as people type it and spreadsheets save it."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.sample_writing import as_cell

MAX_HEADING_ROWS = 10
_SAMPLED_LINES = 400
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(#(?:\s.*|$))|(\S+)')
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)|%|//|sep=.$")  # but not a spreadsheet's #DIV/0!
_NUMBER = re.compile(r"[-+−]?([0-9]+([.,][0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2},[0-9]{3}")


class Row(NamedTuple):
    line: int
    cells: list[str]  # without any empty ones at the end
    text: str


@dataclass(frozen=True)
class Table:
    rows: list[Row]  # without blank lines and comments
    comments: list[str]
    separator: str  # a space stands for any white space
    notes: tuple[str, ...]

    def number(self, cell: str, line: int) -> float:
        if "," in cell and is_number(cell) and not self._decimal_commas:
            raise InputError(f"the comma in {cell!r} is ambiguous; write numbers as 1234.5", line=line)
        return number(cell.replace(",", ".") if is_number(cell) else cell, line)

    def numbers(self, cells: Sequence[str], line: int) -> Array:
        try:
            values = np.array(cells, np.float64)
            if np.isfinite(values).all():
                return values
        except ValueError:
            pass
        return np.array([self.number(cell, line) for cell in cells])

    @cached_property
    def _decimal_commas(self) -> bool:
        """Whether some number, such as 0,5, shows that commas do not group thousands."""
        cells = (cell for row in self.rows for cell in row.cells if "," in cell)
        return any(is_number(cell) and not _GROUPED.fullmatch(cell) for cell in cells)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def number(word: object, line: int | None = None) -> float:
    try:
        value = float(str(word).replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        cause = "a number is missing" if word == "" else f"{str(word)[:30]!r} is not a finite number"
        raise InputError(cause, line=line)
    return value


def whole_number(word: str, line: int | None = None) -> int:
    if not re.fullmatch(r"\+?[0-9]{1,18}", word):
        raise InputError(f"{word[:30]!r} is not a whole number from 0 up", line=line)
    return int(word)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Text is guarded against spreadsheets, and quoted where it could pass for a comment or separator."""

    def cell(value: object) -> str:
        if not isinstance(value, str):
            return plain_number(value)  # type: ignore[arg-type]
        return value if re.fullmatch(r"\w*", value) else quoted(as_cell(value))

    return "".join(",".join(map(cell, row)) + "\n" for row in rows)


def plain_number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))


def unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if _QUOTED.fullmatch(text) else text


def skipped_titles(lines: Iterable[int]) -> tuple[str, ...]:
    return tuple(f"Line {line} was skipped as a title." for line in lines)


def split_table(text: str) -> Table:
    lines = [(line, row) for line, row in enumerate(text.split("\n"), 1) if row.strip(" \t\r,;\xa0")]
    comments = [row.strip() for _, row in lines if _COMMENT.match(row.strip())]
    tags = [line for line, row in lines if re.match(r"#\w+[,;\t]", row)]
    notes = tuple(
        f"Lines that begin with #, such as line {line}, are comments; quote such a name." for line in tags[:1]
    )
    if comments:
        lines = [(line, row) for line, row in lines if not _COMMENT.match(row.strip())]
    step = max(1, len(lines) // _SAMPLED_LINES)
    separator = _separator([row for _, row in lines[::step]])
    rows = [_split(line, row, separator) for line, row in lines]
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        raise InputError("it holds no data")
    if not any(row.cells[0] for row in rows):
        margin = min(next(place for place, cell in enumerate(row.cells) if cell) for row in rows)
        rows = [row._replace(cells=row.cells[margin:]) for row in rows]
    return Table(rows, comments, separator, notes)


def words_of(row: str) -> list[str]:
    """Split at white space, but not within double quotes, up to any # comment."""
    if '"' not in row and "#" not in row:
        return row.split()
    return [bare or inside.replace('""', '"') for inside, comment, bare in _WORD.findall(row) if not comment]


def _separator(lines: list[str]) -> str:
    bare = [_QUOTED.sub("q", line).partition("{")[0].strip(" \r") for line in lines]
    divided = [line for line in bare if re.search(r"[\s,;|]", line)]
    for separator in "\t;|,":
        having = [line for line in divided if separator in line]
        # In "a b;" the semicolon only ends the line, and in "a b 0,5" the comma is a decimal one.
        if separator == ";" and all(" " in line and ";" not in line[:-1] for line in having):
            continue
        if separator == "," and all(re.fullmatch(r"[^\s,]+ +[^\s,]+ +\d+,\d+", line) for line in having):
            continue
        if 2 * len(having) > len(divided) or (
            having and 2 * len(having) == len(divided) and separator in divided[-1]
        ):
            return separator
    return " "


def _split(line: int, row: str, separator: str) -> Row:
    if separator == " ":
        return Row(line, words_of(row.strip().removesuffix(";")), row)
    try:
        cells = (
            next(csv.reader([row], delimiter=separator, skipinitialspace=True))
            if '"' in row
            else row.split(separator)
        )
    except csv.Error as error:
        raise InputError(f"it is not valid CSV: {error}", line=line) from None
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return Row(line, cells, row)
