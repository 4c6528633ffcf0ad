"""CSV and other tables, which may hold edges, an adjacency matrix, a matrix or points."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.counts import plural
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import (
    MAX_HEADING_ROWS,
    Row,
    Table,
    csv_text,
    is_number,
    skipped_titles,
    split_table,
)
from tallyscope.engine.formats.edge_list import edge_table_text, edges_in, has_edge_header
from tallyscope.engine.formats.reading import FORMATS, ROWS, SEPARATORS, Format, Reading, by_suffix_alone
from tallyscope.engine.formats.sample_writing import from_cell
from tallyscope.engine.problems.graph import Graph
from tallyscope.engine.problems.instances import MAX_MATRIX_ROWS, MAX_POINTS, Matrix, Points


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
    if has_edge_header(table):
        return edges_in(table)
    if _coordinate_header(table) is not None:
        return _points(table)
    grid = _matrix_unless_edges(table)
    if grid is None:
        fractional = len(table.rows[-1].cells) == 2 and all(map(is_number, table.rows[-1].cells))
        fractional &= any("." in row.text and all(map(is_number, row.cells)) for row in table.rows)
        return _points(table) if fractional else edges_in(table)
    entries = grid.entries
    simple = grid.is_square and not entries.diagonal().any() and np.array_equal(entries, entries.T)
    same_names = grid.row_names is not None and set(grid.row_names) == set(grid.column_names or ())
    is_graph = (simple or (same_names and not entries.diagonal().all())) and (entries >= 0).all()
    return _adjacency(grid) if is_graph else _matrix(grid)


def read_graph(text: str) -> Reading:
    table = split_table(text)
    grid = None if has_edge_header(table) else _matrix_unless_edges(table)
    if grid is None:
        return edges_in(table)
    # Three weighted edges also make a square of numbers.
    small = len(grid.entries) <= 3 and grid.row_names is None
    plain = np.isin(grid.entries, (0, 1)).all() or not grid.entries.diagonal().any()
    return edges_in(table) if small and not plain else _adjacency(grid)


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


def _matrix_unless_edges(table: Table) -> _Grid | None:
    width = len(table.rows[-1].cells)
    if width > 4 and sum(map(is_number, table.rows[-1].cells)) >= width - 1 and not table.comments:
        return _grid(table)
    if len(table.rows) > width + MAX_HEADING_ROWS:
        return None
    try:
        grid = _grid(table)
    except InputError:
        return None
    # "a 1 2" twice is two weighted edges, unless the columns bear the same names.
    unheaded = width <= 3 and grid.row_names and grid.row_names != grid.column_names
    return grid if grid.is_square and width > 1 and not unheaded else None


def _grid(table: Table) -> _Grid:
    rows = table.rows
    width = len(rows[-1].cells)
    if len(rows) > MAX_POINTS or (
        width > 3 and max(width - 1, len(rows) - MAX_HEADING_ROWS) > MAX_MATRIX_ROWS
    ):
        raise InputError(f"a matrix may have at most {MAX_MATRIX_ROWS:,} rows and columns")
    start = next((place for place, row in enumerate(rows[:MAX_HEADING_ROWS]) if _holds_numbers(row)), 0)
    if _numbered_header(rows[start:]):
        start += 1
    titles, body = rows[:start], rows[start:]
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    header = (
        titles.pop().cells if titles and len(titles[-1].cells) in (width, width - 1) and width > 1 else None
    )
    firsts = [row.cells[0] for row in body]
    labelled = width > 1 and not any(map(is_number, firsts))
    if header and not labelled:
        labelled = not header[0] or header[len(header) - width + 1 :] == firsts
    if header and len(header) < width - labelled:
        titles, header = rows[:start], None
    for row in body:
        if len(row.cells) != width:
            cause = f"this row has {plural(len(row.cells), 'entry', 'entries')}, but most have {width}"
            raise InputError(cause, line=row.line)
    entries = np.array([table.numbers(row.cells[labelled:], row.line) for row in body])
    row_names = tuple(map(from_cell, firsts)) if labelled else None
    column_names = tuple(map(from_cell, header[-entries.shape[1] :])) if header else None
    return _Grid(entries, row_names, column_names, skipped_titles(row.line for row in titles))


def _holds_numbers(row: Row) -> bool:
    """Whether it is data, even with a slip in it, rather than a title or header."""
    numbers = sum(map(is_number, row.cells))
    return bool(row.cells[0]) and (
        2 * numbers > len(row.cells) or (numbers == 1 and "," in row.text and len(row.cells) == 2)
    )


def _numbered_header(rows: list[Row]) -> bool:
    """Whether the first row is the columns' numbers, as pandas writes them, or repeats the rows' labels."""
    first, firsts = rows[0].cells, [row.cells[0] for row in rows[1:]]
    if len(firsts) < 2:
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
    for place, row in enumerate(table.rows[:MAX_HEADING_ROWS]):
        keys = [cell.lower() for cell in row.cells]
        if "x" in keys and "y" in keys and place + 1 < len(table.rows):
            below = table.rows[place + 1].cells
            named_again = any(
                cell.lower() in ("x", "y") for other in table.rows[place + 1 :] for cell in other.cells
            )
            return (
                place
                if any(map(is_number, below)) and not named_again and not any(map(is_number, keys))
                else None
            )
    return None


def _points(table: Table) -> Reading:
    if len(table.rows) > MAX_POINTS:
        raise InputError(f"there may be at most {MAX_POINTS:,} points")
    place = _coordinate_header(table)
    if place is None:
        grid = _grid(table)
        if grid.entries.shape[1] != 2:
            raise InputError("points need two columns of numbers, or a header that names x and y")
        return Reading(Points(grid.entries), grid.notes, "points")
    keys = [cell.lower() for cell in table.rows[place].cells]
    columns = keys.index("x"), keys.index("y")
    positions = [
        [table.number("".join(row.cells[column : column + 1]), row.line) for column in columns]
        for row in table.rows[place + 1 :]
    ]
    return Reading(
        Points(np.array(positions)), skipped_titles(row.line for row in table.rows[:place]), "points"
    )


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
