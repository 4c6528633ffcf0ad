"""The names and endings of the layouts that plain text can have."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tallyscope.engine.formats.graphs.metis import read_metis
from tallyscope.engine.formats.plain.adjacency_lists import choose_lists, read_neighbours, read_successors
from tallyscope.engine.formats.plain.edge_list import (
    read_counted_edges,
    read_edges,
    read_titled_edges,
    split_edges,
)
from tallyscope.engine.formats.plain.edge_pairs import read_pairs
from tallyscope.engine.formats.plain.edge_writing import bare_edges_text, edge_table_text, ncol_text
from tallyscope.engine.formats.plain.layouts import choose_layout, choose_metis
from tallyscope.engine.formats.plain.numbers import plain_edges
from tallyscope.engine.formats.plain.oversize import refuse_oversize
from tallyscope.engine.formats.plain.tables import (
    as_adjacency,
    as_matrix,
    as_two_sided,
    matrix_text,
    points_text,
    read_grid,
    read_points,
)
from tallyscope.engine.formats.reading import FORMATS, TABLE, Format, Reading, by_suffix_alone
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.points import Points


def _add(name: str, title: str, read: Callable[[str], Reading], *suffixes: str, **rest: Any) -> None:
    FORMATS.add(Format(name, title, 90, suffixes, by_suffix_alone, read, ceilings=TABLE, **rest))


def _read_edges(text: str) -> Reading:
    refuse_oversize(text)
    return plain_edges(text) or read_edges(split_edges(text))


_choose_edges = partial(choose_layout, grids=False)

_add(
    "edges",
    "an edge list",
    _read_edges,
    *(".edges", ".edgelist", ".el"),
    write={Graph: bare_edges_text},
    choose=_choose_edges,
    read_part=lambda text, _, weights: read_edges(split_edges(text), weights),
)
_add(
    "ncol",
    "edges alone, for igraph",
    _read_edges,
    ".ncol",
    write={Graph: ncol_text},
    loses="directions and lone vertices",
    choose=_choose_edges,
)
_add("titled-edges", "edges under a title or header", lambda text: read_titled_edges(split_edges(text)))
_add("counted-edges", "edges under a line of counts", lambda text: read_counted_edges(split_edges(text)))
_add("pairs", "pairs such as (a, b) or a-b", read_pairs)
_add("adjacency-list", "an adjacency list", read_neighbours, ".adjlist", choose=choose_lists)
_add("successor-list", "a directed adjacency list", read_successors)
_add("metis", "a METIS graph", read_metis, ".graph", ".metis", choose=choose_metis)
_add("adjacency-matrix", "an adjacency matrix", lambda text: as_adjacency(read_grid(text)))
_add("two-sided", "a graph's two sides, as rows and columns", lambda text: as_two_sided(read_grid(text)))
_add("matrix", "a matrix", lambda text: as_matrix(read_grid(text)))
_add("points", "points", read_points)
_add(
    "table",
    "a CSV table",
    choose_layout,
    *(".csv", ".tsv", ".txt", ".dat"),
    read_as={kind: partial(choose_layout, wanted=kind) for kind in (Graph, Matrix, Points)},
    write={Graph: edge_table_text, Matrix: matrix_text, Points: points_text},
)
