"""CSV and other tables, which may hold edges, an adjacency matrix, a matrix or points."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.counts import plural
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import csv_text, from_cell, is_number
from tallyscope.engine.formats.edge_headings import under_header, under_titles
from tallyscope.engine.formats.edge_list import edge_table_text, edges_in
from tallyscope.engine.formats.reading import (
    FORMATS,
    ROWS,
    SEPARATORS,
    Format,
    Reading,
    by_suffix_alone,
    skipped_titles,
)
from tallyscope.engine.formats.rows import MAX_HEADING_ROWS, Row, Table
from tallyscope.engine.formats.splitting import split_table
from tallyscope.engine.problems.graph import Graph
from tallyscope.engine.problems.instances import MAX_MATRIX_ROWS, MAX_POINTS, Matrix, Points

_FRACTION = re.compile(r"[.,][0-9]")


class _Grid(NamedTuple):
    """A table's numbers, apart from the titles and labels around them."""

    entries: Array
    row_names: tuple[str, ...] | None
    column_names: tuple[str, ...] | None
    notes: tuple[str, ...]

    @property
    def is_square(self) -> bool:
        return self.entries.shape[0] == self.entries.shape[1]


def read_table(text: str) -> Reading:
    """Whichever kind of instance the table looks like."""
    table = split_table(text)
    if body := under_header(table):
        return edges_in(body)
    if _coordinate_header(table) is not None:
        return _points(table)
    grid = _matrix_unless_edges(table)
    if grid is None:
        width = len(table.last.cells)
        if not _begins_with_fractions(table) or (width > 2 and width != len(table)):
            return edges_in(under_titles(table))
        return _points(table) if width <= 2 else _matrix(_grid(table))
    entries = grid.entries
    simple = grid.is_square and not entries.diagonal().any() and np.array_equal(entries, entries.T)
    same_names = grid.row_names is not None and set(grid.row_names) == set(grid.column_names or ())
    is_graph = (simple or (same_names and not entries.diagonal().all())) and (entries >= 0).all()
    return _adjacency(grid) if is_graph else _matrix(grid)


def read_graph(text: str) -> Reading:
    table = split_table(text)
    if body := under_header(table):
        return edges_in(body)
    grid = _matrix_unless_edges(table)
    if grid is None:
        return edges_in(under_titles(table))
    # Three weighted edges also make a square of numbers.
    small = len(grid.entries) <= 3 and grid.row_names is None
    plain = np.isin(grid.entries, (0, 1)).all() or not grid.entries.diagonal().any()
    return edges_in(under_titles(table)) if small and not plain else _adjacency(grid)


def read_matrix(text: str) -> Reading:
    """Or points, which a model that takes a kernel matrix may also take."""
    table = split_table(text)
    if _coordinate_header(table) is None:
        grid = _grid(table)
        if grid.entries.shape[1] != 2 or len(grid.entries) <= 2:
            return _matrix(grid)
    return _points(table)


def read_points(text: str) -> Reading:
    return _points(split_table(text))


def _begins_with_fractions(table: Table) -> bool:
    """Whether the first two columns hold measurements, rather than the names of vertices."""
    if not all(map(is_number, table.last.cells)):
        return False
    below = table[
        next(place for place, row in enumerate([*table.top, table.last]) if is_number(row.cells[0])) :
    ]
    return bool(_FRACTION.search(" ".join([*below.column(0).tolist(), *below.column(1).tolist()])))


def _matrix_unless_edges(table: Table) -> _Grid | None:
    width = len(table.last.cells)
    if width > 4 and sum(map(is_number, table.last.cells)) >= width - 1 and not table.comments:
        return _grid(table)
    if len(table) > width + MAX_HEADING_ROWS:
        return None
    try:
        grid = _grid(table)
    except InputError:
        return None
    # "a 1 2" twice is two weighted edges, unless the columns bear the same names.
    unheaded = width <= 3 and grid.row_names and grid.row_names != grid.column_names
    return grid if grid.is_square and width > 1 and not unheaded else None


def _grid(table: Table) -> _Grid:
    width = len(table.last.cells)
    if len(table) > MAX_POINTS + MAX_HEADING_ROWS or (
        width > 3 and len(table) > MAX_MATRIX_ROWS + MAX_HEADING_ROWS
    ):
        raise InputError(f"a matrix may have at most {MAX_MATRIX_ROWS:,} rows and columns")
    start = next((place for place, row in enumerate(table.top) if _holds_numbers(row)), 0)
    start += _has_numbered_header(table[start:])
    titles, body = table.top[:start], table[start:]
    width = int(np.bincount(body.widths).argmax())
    header = (
        titles.pop().cells if titles and len(titles[-1].cells) in (width, width - 1) and width > 1 else None
    )
    firsts = body.column(0).tolist()
    labelled = width > 1 and not any(map(is_number, firsts))
    if header and not labelled:
        labelled = not header[0] or header[len(header) - width + 1 :] == firsts
    if header and len(header) < width - labelled:
        titles, header = table.top[:start], None
    for row in body[body.widths != width]:
        cause = f"this row has {plural(len(row.cells), 'entry', 'entries')}, but most have {width}"
        raise InputError(cause, line=row.line)
    if width <= labelled:
        raise InputError("it holds no numbers", line=body.last.line)
    cells = body.without_first(labelled).one_by_one()
    entries = cells.numbers(cells.column(0)).reshape(len(body), -1)
    if entries.shape[1] != 2 and max(entries.shape) > MAX_MATRIX_ROWS:
        raise InputError(f"a matrix may have at most {MAX_MATRIX_ROWS:,} rows and columns")
    row_names = tuple(map(from_cell, firsts)) if labelled else None
    column_names = tuple(map(from_cell, header[-entries.shape[1] :])) if header else None
    return _Grid(entries, row_names, column_names, skipped_titles(row.line for row in titles) + table.notes)


def _holds_numbers(row: Row) -> bool:
    """Whether it is data, even with a slip in it, rather than a title or header."""
    numbers = sum(map(is_number, row.cells))
    return bool(row.cells[0]) and (
        2 * numbers > len(row.cells) or (numbers == 1 and "," in row.text and len(row.cells) == 2)
    )


def _has_numbered_header(table: Table) -> bool:
    """Whether the first row is the columns' numbers, as pandas writes them, or repeats the rows' labels."""
    first, firsts = table.top[0].cells, table[1:].column(0).tolist()
    if not 2 <= len(firsts) <= len(first):
        return False
    counting = [[str(number + start) for number in range(len(firsts))] for start in (0, 1)]
    if first in counting:
        return len(firsts) > 2
    return first[1:] == firsts and not is_number(first[0]) and all(map(str.isdecimal, firsts))


def _distinct(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
    for name, uses in Counter(names).most_common(1):
        if uses > 1:
            raise InputError(f"{uses} rows are named {name!r}; give each its own name")
    return names


def _matrix(grid: _Grid) -> Reading:
    names = grid.row_names or (grid.column_names if grid.is_square else None)
    rows, columns = grid.entries.shape
    return Reading(Matrix(grid.entries, _distinct(names)), grid.notes, f"a {rows} × {columns} matrix")


def _adjacency(grid: _Grid) -> Reading:
    entries, names = grid.entries, _distinct(grid.row_names or grid.column_names)
    if not grid.is_square:
        raise InputError(
            f"an adjacency matrix must be square, not {entries.shape[0]} × {entries.shape[1]}; "
            "if these are edges, add a header that names the source and target columns"
        )
    if names and grid.column_names and set(names) == set(grid.column_names):
        places = {name: place for place, name in enumerate(grid.column_names)}
        entries = entries[:, [places[name] for name in names]]
    graph = Graph.of_adjacency(entries, names)
    notes = ("It is not symmetric, so each entry is an arc from its row to its column.",) * bool(
        graph.directed
    )
    return Reading(graph, grid.notes + notes, "an adjacency matrix")


def _coordinate_header(table: Table) -> int | None:
    for place, row in enumerate(table.top):
        keys = [cell.lower() for cell in row.cells]
        if "x" in keys and "y" in keys:
            below = table[place + 1 :]
            measured = len(table) == 1 or any(is_number(cell) for other in below[:2] for cell in other.cells)
            named_again = any(len(below.having(name)) for name in row.cells if name.lower() in ("x", "y"))
            return place if measured and not named_again and not any(map(is_number, keys)) else None
    return None


def _points(table: Table) -> Reading:
    place = _coordinate_header(table)
    if len(table) > MAX_POINTS + (0 if place is None else place + 1):
        raise InputError(f"there may be at most {MAX_POINTS:,} points")
    if place is None:
        grid = _grid(table)
        if grid.entries.shape[1] != 2:
            raise InputError("points need two columns of numbers, or a header that names x and y")
        return Reading(Points(grid.entries), grid.notes, "points")
    keys, body = [cell.lower() for cell in table.top[place].cells], table[place + 1 :]
    notes = skipped_titles(row.line for row in table.top[:place])
    if not len(body):
        raise InputError("it has a header but no points")
    if len(body) > 1 and not any(map(is_number, body.top[0].cells)):
        notes, body = (*notes, f"Line {body.top[0].line} was skipped as units."), body[1:]
    positions = np.column_stack([body.numbers(body.column(keys.index(axis))) for axis in "xy"])
    return Reading(Points(positions), notes + table.notes, "points")


def matrix_text(matrix: Matrix) -> str:
    rows = matrix.entries.tolist()
    if matrix.names is None:
        return csv_text(rows)
    columns = matrix.names if len(rows) == len(rows[0]) else map(str, range(1, len(rows[0]) + 1))
    return csv_text([["", *columns], *([name, *row] for name, row in zip(matrix.names, rows, strict=True))])


def points_text(points: Points) -> str:
    return csv_text([["x", "y"], *points.positions.tolist()])


FORMATS.add(
    Format(
        "table",
        "a CSV table",
        95,
        (".csv", ".tsv", ".txt", ".dat"),
        by_suffix_alone,
        read_table,
        {Graph: read_graph, Matrix: read_matrix, Points: read_points},
        {Graph: edge_table_text, Matrix: matrix_text, Points: points_text},
        ceilings=(ROWS, SEPARATORS),
    )
)
