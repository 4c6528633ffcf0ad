"""Tables of numbers, as a matrix, as points, or as the entries of a graph."""

import re

import numpy as np

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import csv_text, is_number
from tallyscope.engine.formats.plain.framing import bare_matrix
from tallyscope.engine.formats.plain.grids import Grid, check_grid_size, distinct, grid_of
from tallyscope.engine.formats.plain.numbers import plain_grid
from tallyscope.engine.formats.reading import Reading, fitting, one_of, skipped_titles
from tallyscope.engine.formats.rows import Table
from tallyscope.engine.formats.splitting import split_table
from tallyscope.engine.instances.graph import Graph, check_graph_size, weights_unless_all_one
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.points import MAX_POINTS, Points

_STOCK_NAME = re.compile(r"[VX]?\d+")  # what R and pandas call a column that has no name


def read_grid(text: str) -> Grid:
    """The numbers of a table, whatever stands round them."""
    text = bare_matrix(text, any_shape=True)
    return plain_grid(text) or grid_of(split_table(text))


def read_matrix(text: str) -> Reading:
    """Or points, which a model that takes a kernel matrix may also take."""
    if not (grid := plain_grid(text)):
        table = split_table(text)
        if coordinate_header(table) is not None:
            return points_in(table)
        grid = grid_of(table)
    return grid_as(grid, Matrix)


def read_points(text: str) -> Reading:
    """The points in a table's text."""
    return as_points(grid) if (grid := plain_grid(text)) else points_in(split_table(text))


def grid_as(grid: Grid, wanted: type | None) -> Reading:
    """The kind of instance that is wanted, or else the kind that it looks like."""
    entries = grid.entries
    if wanted is Graph:
        return as_graph(grid)
    if wanted is Points or (entries.shape[1] == 2 and len(entries) > 2 and (wanted or not grid.row_names)):
        return as_points(grid)
    if wanted is not None:
        return as_matrix(grid)
    simple = grid.is_square and not entries.diagonal().any() and np.array_equal(entries, entries.T)
    named = grid.row_names and grid.column_names
    is_graph = simple or (named and not (entries.diagonal() if column_order(grid) else entries).all())
    graphs = fitting(as_graph, grid)
    if graphs and is_graph and (entries >= 0).all():
        return one_of(graphs, fitting(as_matrix, grid))
    return one_of([as_matrix(grid)], graphs)


def as_matrix(grid: Grid) -> Reading:
    """A grid as a matrix, with its columns in the order of its rows if their names agree."""
    rows, columns = grid.entries.shape
    check_grid_size(rows, max(columns, 3))
    names = grid.row_names or (grid.column_names if grid.is_square else None)
    order = column_order(grid)
    matrix = Matrix(grid.entries[:, order] if order else grid.entries, distinct(names))
    return Reading(matrix, grid.notes, f"a {rows} × {columns} matrix", "matrix")


def as_points(grid: Grid) -> Reading:
    """A grid of two columns as points."""
    if grid.entries.shape[1] != 2:
        raise InputError("points need two columns of numbers, or a header that names x and y")
    check_grid_size(*grid.entries.shape)
    return Reading(Points(grid.entries), grid.notes, "points", "points")


def as_graph(grid: Grid) -> Reading:
    """With two sides if its rows and columns have different names."""
    if not (grid.row_names and grid.column_names) or column_order(grid):
        return as_adjacency(grid)
    if not grid.is_square:
        return as_two_sided(grid)
    if all(map(_STOCK_NAME.fullmatch, grid.row_names + grid.column_names)) and grid.column_names[0] == "V1":
        return one_of([as_adjacency(grid)], [as_two_sided(grid)])
    shared = set(map(_key, grid.row_names)) & set(map(_key, grid.column_names))
    if shared or all(map(_STOCK_NAME.fullmatch, grid.column_names)):
        return one_of([as_adjacency(grid), as_two_sided(grid)])
    return one_of([as_two_sided(grid)], fitting(as_adjacency, grid))


def as_adjacency(grid: Grid) -> Reading:
    """A square grid as a graph, which is directed unless the grid is symmetric."""
    entries, names = grid.entries, distinct(grid.row_names or grid.column_names)
    check_grid_size(*entries.shape)
    if not grid.is_square:
        raise InputError(
            f"an adjacency matrix must be square, not {entries.shape[0]} × {entries.shape[1]}; if these are "
            "edges, add a header that names the source and target columns, and if they are two sides of a "
            "graph, name the rows and columns"
        )
    order = column_order(grid)
    graph = Graph.of_adjacency(entries[:, order] if order else entries, names)
    notes = (
        ("It is not symmetric, so each entry is an arc from its row to its column.",)
        if graph.directed
        else ()
    )
    return Reading(graph, grid.notes + notes, "an adjacency matrix", "adjacency-matrix")


def as_two_sided(grid: Grid) -> Reading:
    """Rows are the vertices of one side, and columns those of the other."""
    height, width = grid.entries.shape
    check_grid_size(height, width)
    rows = distinct(grid.row_names) or tuple(f"r{place + 1}" for place in range(height))
    columns = distinct(grid.column_names, "columns") or tuple(f"c{place + 1}" for place in range(width))
    if set(rows) & set(columns):
        rows, columns = tuple(f"row {name}" for name in rows), tuple(f"column {name}" for name in columns)
    check_graph_size(height + width, int(np.count_nonzero(grid.entries)))
    ends = (np.argwhere(grid.entries) + np.array([0, height])).astype(np.int32)
    graph = Graph(rows + columns, ends, weights_unless_all_one(grid.entries[grid.entries != 0]), False)
    return Reading(graph, grid.notes, "a graph with two sides", "two-sided")


def _key(name: str) -> str:
    """A name without what R or a typist may change in a header."""
    return re.sub(r"^x(?=\d)|[\W_]", "", name.casefold())


def column_order(grid: Grid) -> list[int]:
    """Each row's column, if rows and columns have the same names."""
    rows, columns = grid.row_names or (), grid.column_names or ()
    for key in (str, _key):
        places = {key(name): place for place, name in enumerate(columns)}
        if grid.is_square and len(places) == len(rows) and set(places) == set(map(key, rows)):
            return [places[key(name)] for name in rows]
    return []


def coordinate_header(table: Table) -> int | None:
    """The place of a row that names the columns x and y, if there is one."""
    for place, row in enumerate(table.top):
        keys = [cell.lower() for cell in row.cells]
        if "x" in keys and "y" in keys:
            below = table[place + 1 :]
            measured = len(table) == 1 or any(is_number(cell) for other in below[:2] for cell in other.cells)
            named_again = any(len(below.having(name)) for name in row.cells if name.lower() in ("x", "y"))
            return place if measured and not named_again and not any(map(is_number, keys)) else None
    return None


def points_in(table: Table) -> Reading:
    """The points in the columns named x and y, or in the only two."""
    place = coordinate_header(table)
    if len(table) > MAX_POINTS + (0 if place is None else place + 1):
        raise InputError(f"there may be at most {MAX_POINTS:,} points")
    if place is None:
        return as_points(grid_of(table))
    keys, body = [cell.lower() for cell in table.top[place].cells], table[place + 1 :]
    notes = skipped_titles(row.line for row in table.top[:place])
    if "z" in keys and len(set(body.column(keys.index("z")).tolist())) > 1:
        raise InputError("points lie in a plane, but these have a z; remove or rename that column")
    if not len(body):
        raise InputError("it has a header but no points")
    if len(body) > 1 and not any(re.search(r"\d", cell) for cell in body.top[0].cells):
        notes, body = (*notes, f"Line {body.top[0].line} was skipped as units."), body[1:]
    positions = np.column_stack([body.numbers(body.column(keys.index(axis))) for axis in "xy"])
    if unused := [f"“{name}”" for name in table.top[place].cells if name.lower() not in ("x", "y", "")]:
        notes += (f"Not used: {', '.join(unused[:8])}.",)
    return as_points(Grid(positions, notes=notes + table.notes))


def matrix_text(matrix: Matrix) -> str:
    """A matrix as CSV, with its names if it has any."""
    rows = matrix.entries.tolist()
    if matrix.names is None:
        return csv_text(rows)
    columns = matrix.names if len(rows) == len(rows[0]) else map(str, range(1, len(rows[0]) + 1))
    return csv_text([["", *columns], *([name, *row] for name, row in zip(matrix.names, rows, strict=True))])


def points_text(points: Points) -> str:
    """Points as CSV."""
    return csv_text([["x", "y"], *points.positions.tolist()])
