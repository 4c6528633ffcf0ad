"""Instances from Python objects: networkx graphs, matrices, DataFrames, and lists of clauses or edges."""

import re
from collections.abc import Iterable
from dataclasses import is_dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import number, quoted
from tallyscope.engine.formats.plain.edge_headings import could_head_a_column
from tallyscope.engine.formats.plain.grids import Grid, check_grid_size
from tallyscope.engine.formats.plain.tables import as_matrix, grid_as
from tallyscope.engine.formats.reading import Reading, read_content
from tallyscope.engine.instances.formula import MAX_VARIABLES, Formula
from tallyscope.engine.instances.graph import Graph, check_graph_size, weights_unless_all_one
from tallyscope.engine.instances.matrix import MAX_MATRIX_ROWS


def instance_of(
    source: Any, wanted: type | None = None, format: str | None = None, form: Literal["cnf", "dnf"] = "cnf"
) -> Any:
    """`form` says what a list of clauses is."""
    if is_dataclass(source):
        return source
    if hasattr(source, "is_directed"):
        return from_networkx(source)
    if not hasattr(source, "shape") and not isinstance(source, list | tuple):
        kinds = "a path, a networkx graph, a matrix, a DataFrame or a list of clauses"
        raise InputError(f"expected {kinds}, not a {type(source).__name__}")
    if wanted is Formula or (wanted is None and _is_ragged(source)):
        return _formula(source, form)
    reading = read_object(source, wanted, format)
    # An array is a matrix unless the model takes a graph.
    kept = wanted is None and not format and not hasattr(source, "columns")
    return next((each for each in reading.others if kept and each.format == "matrix"), reading).instance


def read_object(source: Any, wanted: type | None, format: str | None) -> Reading:
    """An array, a sparse matrix, a DataFrame or a list of rows."""
    if hasattr(source, "columns"):
        return read_content(table_text(_frame_rows(source, wanted)), ".tsv", wanted, format)
    if (
        hasattr(source, "tocsr")
        and source.ndim == 2
        and not format
        and (wanted is Graph or (wanted is None and source.shape[0] > MAX_MATRIX_ROWS))
    ):
        return Reading(_sparse_graph(source), (), "an adjacency matrix", "adjacency-matrix")
    if wanted is Graph and format in (None, "edges") and _lists_edges(source):
        rows = source.tolist() if isinstance(source, np.ndarray) else source
        text = table_text([["source", "target", "weight"][: len(rows[0])], *rows])
        return read_content(text, "", wanted, "edges")
    grid = Grid(_entries(source))
    if format:
        return (
            as_matrix(grid)
            if format == "matrix"
            else read_content(table_text(grid.entries.tolist()), "", wanted, format)
        )
    return grid_as(grid, wanted)


def table_text(rows: Iterable[Iterable[object]]) -> str:
    """As a spreadsheet would save them, with tabs between the cells."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return repr(float(value)).removesuffix(".0")
        text = "" if value is None else str(int(value) if isinstance(value, bool) else value)
        text = " ".join(text.splitlines())
        return quoted(text) if re.search(r'["\t]|^[#%/]', text) else text

    return "".join("\t".join(map(cell, row)) + "\n" for row in rows)


def _frame_rows(frame: Any, wanted: type | None) -> list[list[object]]:
    """With its index and header where they are names, and not mere numbering."""
    index, header = list(frame.index), list(frame.columns)
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    numbered = [all(isinstance(name, Integral) for name in names) for names in (index, header)]
    if not numbered[0] or (wanted is Graph and set(index) == set(header)):
        return [["", *header], *([name, *row] for name, row in zip(index, rows, strict=True))]
    named = any(could_head_a_column(str(name)) for name in header)
    numeric = all(kind.kind in "biuf" for kind in frame.dtypes)
    if not named and (not numeric or (wanted is Graph and len(index) != len(header))) and len(header) > 1:
        return [
            ["source", "target", *(f"column {name}" if numbered[1] else name for name in header[2:])],
            *rows,
        ]
    return rows if numbered[1] else [header, *rows]


def _is_ragged(source: Any) -> bool:
    rows = isinstance(source, list | tuple) and all(isinstance(row, list | tuple | set) for row in source)
    return rows and len(set(map(len, source))) > 1


def _lists_edges(source: Any) -> bool:
    """Whether it is rows of two or three, and either not square or a list of tuples."""
    if isinstance(source, np.ndarray):
        return source.ndim == 2 and source.shape[1] in (2, 3) and len(source) not in (0, source.shape[1])
    if not isinstance(source, list | tuple) or not all(isinstance(row, list | tuple) for row in source):
        return False
    widths = set(map(len, source))
    paired = isinstance(source, list) and all(isinstance(row, tuple) for row in source)
    return widths in ({2}, {3}) and (len(source) not in widths or paired)


def _formula(source: Any, form: Literal["cnf", "dnf"]) -> Formula:
    """Over the variables from 1 to the largest that is named."""
    try:
        clauses = [list(clause) for clause in source]
    except TypeError:
        raise InputError("a list of clauses holds lists of literals, as in [[1, -2], [2, 3]]") from None
    size = 0
    for place, clause in enumerate(clauses, 1):
        for literal in clause:
            if not isinstance(literal, Integral) or not 0 < abs(int(literal)) <= MAX_VARIABLES:
                raise InputError(
                    f"clause {place} has {literal!r}, which is no literal from ±1 to ±{MAX_VARIABLES:,}"
                )
            size = max(size, abs(int(literal)))
    return Formula.of(form, size, clauses)


def _sparse_graph(matrix: Any) -> Graph:
    """As `Graph.of_adjacency` would give, without the zeros ever being stored."""
    size, columns = matrix.shape
    if size != columns:
        raise InputError(f"an adjacency matrix must be square, not {size:,} × {columns:,}")
    check_graph_size(size, matrix.nnz // 2)
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    directed, entries = bool((rows != rows.T).nnz), rows.tocoo()
    kept = (entries.data != 0) & (directed | (entries.row <= entries.col))
    check_graph_size(size, kept.sum())
    ends = np.column_stack([entries.row[kept], entries.col[kept]]).astype(np.int32)
    if np.iscomplexobj(entries.data) or not np.isfinite(entries.data).all():
        raise InputError("a matrix must have finite real numbers")
    return Graph(
        tuple(map(str, range(1, size + 1))), ends, weights_unless_all_one(entries.data[kept]), directed
    )


def from_networkx(graph: Any) -> Graph:
    """The same graph, with its vertices named by their text."""
    if len(set(map(str, graph))) < len(graph):
        raise InputError("two vertices have the same name when written as text")
    edges = list(graph.edges(data="weight", default=1))
    weights = weights_unless_all_one([number(weight) for *_, weight in edges])
    return Graph.of((edge[:2] for edge in edges), graph, weights=weights, directed=graph.is_directed())


def _entries(source: Any) -> np.ndarray[Any, Any]:
    if len(shape := getattr(source, "shape", ())) == 2:
        check_grid_size(*shape)
    try:
        entries = np.asarray(source.toarray() if hasattr(source, "toarray") else source)
        entries = entries.astype(np.float64, casting="unsafe" if entries.dtype == object else "same_kind")
    except (TypeError, ValueError, OverflowError):
        raise InputError("a matrix must be rows of real numbers, all of one length") from None
    if entries.ndim != 2 or not entries.size or not np.isfinite(entries).all():
        raise InputError("a matrix must have rows and columns of finite numbers")
    return entries
