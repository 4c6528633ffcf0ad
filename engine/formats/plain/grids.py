"""A table's numbers, apart from the titles, names and notes around them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import SPREADSHEET_ERROR, from_cell, is_number
from tallyscope.engine.formats.reading import skipped_titles
from tallyscope.engine.formats.rows import MAX_HEADING_ROWS, Row, Table
from tallyscope.engine.instances.matrix import MAX_MATRIX_ROWS
from tallyscope.engine.instances.points import MAX_POINTS

_NOTHING = ("", "-", "–", "—", "x", "X", "NA")  # on a diagonal
_FAILED_NUMBER = re.compile(rf"(?i)[-+]?(nan?|inf)|n/a|{SPREADSHEET_ERROR}")


class Grid(NamedTuple):
    """Rows and columns of numbers, with their names if they have any."""

    entries: Array
    row_names: tuple[str, ...] | None = None
    column_names: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()

    @property
    def is_square(self) -> bool:
        """Whether it has as many rows as columns."""
        return self.entries.shape[0] == self.entries.shape[1]


def check_grid_size(rows: int, columns: int) -> None:
    """Refuses a table past the limit for points or for a matrix."""
    if columns <= 2 and rows > MAX_POINTS:
        raise InputError(f"there may be at most {MAX_POINTS:,} points")
    if columns > 2 and max(rows, columns) > MAX_MATRIX_ROWS:
        raise InputError(f"a matrix may have at most {MAX_MATRIX_ROWS:,} rows and columns")


def grid_of(table: Table) -> Grid:
    """Each cell is a number, a name, a note or an empty place on the diagonal, or else it is refused."""
    check_grid_size(len(table) - MAX_HEADING_ROWS, len(table.last.cells) - 2)
    table = _with_names_first(table)
    if _is_bare_with_a_blank_diagonal(table):
        return Grid(_numbers(table, _cells(table, len(table))), notes=table.notes)
    start = next((place for place, row in enumerate(table.top) if _holds_numbers(row, table)), 0)
    start += _has_numbered_header(table[start:])
    titles, body = table.top[:start], table[start:]
    usual, widest = int(np.bincount(body.widths).argmax()), int(body.widths.max())
    header = titles.pop().cells if titles and len(titles[-1].cells) >= max(2, usual - 1) else None
    if header and table.separator == " " and len(header) > widest + 1:
        titles, header = table.top[:start], None
    firsts = body.column(0).tolist()
    labelled = widest > 1 and not any(map(is_number, firsts))
    if header and not labelled:
        labelled = not header[0] or header[-len(firsts) :] == firsts
    if (
        header
        and labelled
        and header[0]
        and (header == firsts or (len(header) == widest - 1 == usual - 1 and header[1:] != firsts))
    ):
        header = ["", *header]  # R writes no corner
    if header and len(header) < usual - labelled:
        titles, header = table.top[:start], None
    width = max(len(header), widest if labelled else usual) if header else usual
    for row in body[(body.widths > width) | ((body.widths < width) & (header is None))]:
        if not (labelled and row.line == body.last.line and len(row.cells) == width - 1 == len(body)):
            cause = f"this row has {plural(len(row.cells), 'entry', 'entries')}, but most have {width}"
            raise InputError(cause, line=row.line)
    check_grid_size(len(body), width - labelled if len(body) > MAX_MATRIX_ROWS + 2 else 0)
    cells, notes = _cells(body, width)[:, labelled:], skipped_titles(row.line for row in titles) + table.notes
    rows = list(map(from_cell, firsts)) if labelled else None
    columns = list(map(from_cell, [*header, *[""] * width][labelled:width])) if header else None
    if texts := _columns_of_text(cells, columns, rows):
        names = (f"“{columns[place]}”" if columns and columns[place] else "a column" for place in texts)
        notes += (f"Not used, as it holds no numbers: {', '.join(names)}.",)
        cells = np.delete(cells, texts, axis=1)
        columns = columns and np.delete(np.array(columns, object), texts).tolist()
    if not cells.size:
        raise InputError("it holds no numbers", line=body.last.line)
    check_grid_size(*cells.shape)
    return Grid(_numbers(body, cells, rows or (), columns or ()), *_named(rows, columns), notes)


def distinct(names: tuple[str, ...] | None, what: str = "rows") -> tuple[str, ...] | None:
    """The names, which are refused if any comes twice."""
    for name, uses in Counter(names).most_common(1):
        if uses > 1:
            raise InputError(f"{uses} {what} are named {name!r}; give each its own name")
    return names


def names_elsewhere(table: Table) -> int:
    """The column, if not the first, that has no heading and gives each row of numbers a name. Otherwise 0."""
    header, last = table.top[0].cells, table.last.cells
    texts = [place for place, cell in enumerate(last) if cell and not _is_numeric(cell)]
    if len(table) < 3 or len(last) < 3 or len(texts) != 1 or any(map(is_number, header)):
        return 0
    heading, *names = table.column(texts[0]).tolist()
    return texts[0] if not heading and len(set(names) - {""}) == len(names) else 0


def _with_names_first(table: Table) -> Table:
    if not (place := names_elsewhere(table)):
        return table
    cells = _cells(table, int(table.widths.max()))
    moved = np.column_stack([cells[:, place], np.delete(cells, place, axis=1)])
    widths = np.full(len(table), moved.shape[1])
    return replace(table, cells=np.append(moved, ""), starts=np.cumsum(widths) - widths, widths=widths)


def _cells(table: Table, width: int) -> Array:
    places = np.arange(width)
    return table.cells[np.where(places < table.widths[:, None], table.starts[:, None] + places, -1)]


def _numbers(body: Table, cells: Array, rows: Sequence[str] = (), columns: Sequence[str] = ()) -> Array:
    """A blank is 0 if it fills the diagonal, or in a table of ticks. A blank half mirrors the other."""
    square, named = cells.shape[0] == cells.shape[1] > 1, bool(rows and columns)
    places = {name: place for place, name in enumerate(columns)}
    shuffled = named and places.keys() == set(rows)
    own = np.arange(len(cells)), np.array([places[row] for row in rows] if shuffled else range(len(cells)))
    if square and all(cell in _NOTHING for cell in cells[own]):
        cells[own] = "0"
    if named and (blank := cells == "").any():
        above = np.triu(np.ones(cells.shape, bool), 1)
        if square and len(cells) > 2 and any(np.array_equal(blank, half) for half in (above, above.T)):
            cells = np.where(blank, cells.T, cells)
        elif (cells[~blank] == "1").all() or (square and _omits_zeros(cells, blank)):
            cells[blank] = "0"
    owners = body[np.repeat(np.arange(len(body)), cells.shape[1])]
    return owners.numbers(cells.ravel()).reshape(cells.shape)


def _omits_zeros(cells: Array, blank: Array) -> bool:
    """Whether it has no 0 off the diagonal, and blanks in mirrored places, which a slip would not give."""
    return (
        np.array_equal(blank, blank.T)
        and (cells == "0").sum() == len(cells) == (cells.diagonal() == "0").sum()
    )


def _columns_of_text(cells: Array, columns: list[str] | None, rows: list[str] | None) -> list[int]:
    """Those with no number that have a heading of their own, or come last."""
    return [
        place
        for place, column in enumerate(cells.T)
        if not any(map(_is_numeric, column))
        and len(column) > 1
        and (any(column) or bool(columns and re.match(r"(?i)note|comment|remark|$", columns[place])))
        and (columns[place] not in filter(None, rows or ()) if columns else place == cells.shape[1] - 1)
    ]


def _named(
    rows: list[str] | None, columns: list[str] | None
) -> tuple[tuple[str, ...] | None, tuple[str, ...] | None]:
    """An empty name is the one across the diagonal if all the others agree, and otherwise its place."""
    if rows and columns and len(rows) == len(columns):
        pairs = list(zip(rows, columns, strict=True))
        if all(row == column or "" in (row, column) for row, column in pairs):
            rows = columns = [row or column for row, column in pairs]
    words = ("row", "row") if rows is columns else ("row", "column")
    first, second = (
        tuple(name or f"{word} {place}" for place, name in enumerate(names, 1)) if names else None
        for names, word in zip((rows, columns), words, strict=True)
    )
    return first, second


def _is_numeric(cell: str) -> bool:
    return is_number(cell) or bool(_FAILED_NUMBER.fullmatch(cell))


def _is_bare_with_a_blank_diagonal(table: Table) -> bool:
    if len(table) < 3 or table.widths.max() != len(table) or table.top[0].cells[0] not in _NOTHING:
        return False
    cells = _cells(table, len(table))
    across = cells[0, 1:].tolist()
    labelled = not all(map(is_number, across)) or (
        across == cells[1:, 0].tolist() and len(set(across)) == len(across) > 2
    )
    return not labelled and all(cell in _NOTHING for cell in cells.diagonal())


def _holds_numbers(row: Row, table: Table) -> bool:
    """Whether it is data, even with slips in it, rather than a title or header."""
    numbers = sum(map(_is_numeric, row.cells))
    above = [each for each in table.top if each.line < row.line]
    if above and not above[-1].cells[0]:  # a header with an empty corner
        return numbers > 0 or len(row.cells) == 1
    as_wide = len(row.cells) == len(table.last.cells) or (len(row.cells) == 2 and table.separator != " ")
    return bool(row.cells[0]) and (2 * numbers > len(row.cells) or (numbers > 0 and as_wide))


def _has_numbered_header(table: Table) -> bool:
    """Whether the first row is the columns' numbers, as pandas writes them, or repeats the rows' labels."""
    first = table.top[0].cells
    if not 2 <= len(table) - 1 <= len(first):
        return False
    firsts = table[1:].column(0).tolist()
    if len(first) == len(firsts):
        return len(first) > 2 and any(
            first == [str(start + place) for place in range(len(first))] for start in (0, 1)
        )
    return first[1:] == firsts and not _is_numeric(first[0])
