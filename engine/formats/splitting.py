"""From text to rows and columns, as people type them and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import QUOTED, SPREADSHEET_ERROR, is_number, quoted
from tallyscope.engine.formats.rows import Table
from tallyscope.engine.instances.matrix import MAX_MATRIX_ROWS

_SAMPLED_LINES = 100
_MAX_COLUMNS = MAX_MATRIX_ROWS + 2  # with names and totals
_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(#(?:\s.*|$))|(\S+)')
_COMMENT = re.compile(rf"\s*+((?!{SPREADSHEET_ERROR})#|%|//|sep=.\s*$)")
_TUPLE_FIRST = re.compile(r"(?m)^\([^()\n]*,")
_TUPLE = re.compile(r'"[^"\n]*+"|(?<![^\s,;|])(\((?:[^()\n]|\([^()\n]*+\))*+\))(?![^\s,;|])')
_DIVIDED = re.compile(r"[\s,;|]")
_TOTAL = re.compile(r"((grand|column|row) )?(total|sum)s?:?|Σ", re.IGNORECASE)


def split_table(text: str, separator: str = "") -> Table:
    """The separator is worked out unless it is given. A tuple, such as (0, 1), is one cell."""
    if "(" in text and _TUPLE_FIRST.search(text):
        text = _TUPLE.sub(lambda found: quoted(found[0]) if found[1] and "," in found[0] else found[0], text)
    sampled = _sampled(text.split("\n"))
    separator = separator or _separator(sampled)
    at = separator.strip(" ") or None
    if sampled and len(sampled[-1].strip(" \t\r,;").split(at, _MAX_COLUMNS)) > _MAX_COLUMNS:
        raise InputError(f"a table may have at most {MAX_MATRIX_ROWS:,} columns")
    comments = []

    def split(row: str) -> list[str]:
        if _COMMENT.match(row):
            comments.append(row)
        return _cells(row, separator) if _holds_data(row) else []

    spaces = "" if at is None else r"\s" if at != "\t" else r" \r\xa0\u2000-\u200a\u202f\u3000"
    table = Table.of(text, separator, '"#%/=,;'.replace(separator, "") + spaces, split)
    if not len(table):
        raise InputError("it holds no data")
    tags = [row for row in comments if re.match(r"#\w+[,;\t]", row)]
    notes = tuple(
        f"Lines that begin with #, such as line {table.source.line_of(tag)}, are comments; quote such a name."
        for tag in tags[:1]
    )
    if not any(table.cells[start] for start in table.starts):
        filled = np.flatnonzero(table.cells != "")
        table = table.without_first(int((filled[np.searchsorted(filled, table.starts)] - table.starts).min()))
    return _without_totals(replace(table, comments=tuple(map(str.strip, comments)), notes=notes))


def data_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is neither blank nor a comment, after its number."""
    for line, found in enumerate(re.finditer(r"(?m)^.*", text), 1):
        if _holds_data(found[0]):
            yield line, found[0].strip()


def words_of(row: str) -> list[str]:
    """Split at white space, but not within double quotes, up to any # comment."""
    if '"' not in row and "#" not in row:
        return row.split()
    return [bare or inside.replace('""', '"') for inside, comment, bare in _WORD.findall(row) if not comment]


def _holds_data(row: str) -> bool:
    return bool(row.strip(" \t\r,;\xa0")) and not _COMMENT.match(row)


def _sampled(texts: list[str]) -> list[str]:
    """Lines of data from all through the file."""
    step = max(1, len(texts) // _SAMPLED_LINES)
    sampled = list(filter(_holds_data, texts[::step]))
    if step > 1 and 4 * len(sampled) < _SAMPLED_LINES:
        return _sampled(list(filter(_holds_data, texts)))
    return sampled


def _separator(lines: list[str]) -> str:
    bare = [(QUOTED.sub("q", line) if '"' in line else line).partition("{")[0].strip(" \r") for line in lines]
    divided = list(filter(_DIVIDED.search, bare))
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


def _cells(row: str, separator: str) -> list[str]:
    if separator == " ":
        return words_of(row.strip().removesuffix(";"))
    return list(map(str.strip, _csv_cells(row, separator) if '"' in row else row.split(separator)))


def _csv_cells(row: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([row + "\n"], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"it is not valid CSV: {error}") from None
    if cells[-1].endswith("\n"):
        raise InputError("a quotation mark is not closed on its line; a cell cannot hold a line break")
    return cells


def _without_totals(table: Table) -> Table:
    """A last row, and then a last column, that is called a total and is one."""
    label, *totals = table.last.cells
    if len(table) > 2 and _TOTAL.fullmatch(label) and any(totals):
        above = table[:-1]
        if all(
            _adds_up(above.column(place).tolist(), total) for place, total in enumerate(totals, 1) if total
        ):
            table = replace(above, notes=(*table.notes, f"Line {table.last.line} was skipped as totals."))
    for place, row in enumerate(table.top[:-1]):
        headed = _TOTAL.fullmatch(row.cells[-1]) and (table.widths[place:] > 3).all()
        if headed and all(_adds_up(each.cells[:-1], each.cells[-1]) for each in table[place + 1 :]):
            widths = table.widths - (np.arange(len(table)) >= place)
            return replace(table, widths=widths, notes=(*table.notes, "The column of totals was skipped."))
    return table


def _adds_up(cells: list[str], total: str) -> bool:
    """To within its rounding, with or without the first number, which may be a name."""
    if not is_number(total):
        return False
    *values, claimed = (
        float(cell.replace(",", ".").replace("−", "-")) for cell in [*cells, total] if is_number(cell)
    )
    return any(math.isclose(sum(each), claimed, rel_tol=0.01, abs_tol=0.01) for each in (values, values[1:]))
