"""Edge lists and edge tables: two names a line, and perhaps a weight. A lone name is a vertex."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import csv_text, plain_number, quoted
from tallyscope.engine.formats.edge_headings import (
    NO_TITLE_BELOW,
    Body,
    could_head_a_column,
    under_header,
    under_titles,
)
from tallyscope.engine.formats.edge_rows import DIRECTIONS, headed_fields, plain_fields
from tallyscope.engine.formats.reading import FORMATS, ROWS, SEPARATORS, Format, Reading, by_suffix_alone
from tallyscope.engine.formats.rows import MAX_HEADING_ROWS, Table
from tallyscope.engine.formats.splitting import split_table
from tallyscope.engine.problems.graph import Graph, check_graph_size, weights_unless_all_one

_NAMES_BETWEEN_CHECKS = 500_000


def read_edge_list(text: str) -> Reading:
    table = split_table(text)
    return edges_in(under_header(table) or under_titles(table))


def edges_in(body: Body) -> Reading:
    table, columns, notes = body
    if not len(table):
        raise InputError("it has a header but no edges")
    check_graph_size(0, int((table.widths > 1).sum()))
    tails, heads, weights, directions = headed_fields(table, columns) if columns else plain_fields(table)
    joined = heads != ""
    table.refuse(tails == "", "the first vertex is missing")
    table.refuse(~joined & (weights != ""), "the second vertex is missing")
    vertices, ends = _numbered(np.column_stack([tails, np.where(joined, heads, tails)]))
    edges = table[joined]
    values = weights_unless_all_one(edges.numbers(weights[joined], empty=1.0))
    graph = Graph(vertices, ends[joined], values, _direction(edges, directions[joined]))
    return Reading(graph, notes + table.notes + _near_twins(vertices), "an edge list")


def _numbered(pairs: Array) -> tuple[tuple[str, ...], Array]:
    """The names in order of first appearance, and the pairs by their places."""
    places: dict[str, int] = defaultdict(count().__next__)
    names, ends = pairs.ravel(), np.empty(pairs.size, np.int32)
    for first in range(0, len(names), _NAMES_BETWEEN_CHECKS):
        some = slice(first, first + _NAMES_BETWEEN_CHECKS)
        ends[some] = np.fromiter(map(places.__getitem__, names[some].tolist()), np.int32)
        check_graph_size(len(places))
    return tuple(places), ends.reshape(-1, 2)


def _direction(edges: Table, directions: Array) -> bool | None:
    """What comments, such as "# directed" or a KONECT file's first line, and the edges agree on."""
    stated = [
        DIRECTIONS.get(comment.lower().lstrip("# "), DIRECTIONS.get(" ".join(comment.split()[:2])))
        for comment in edges.comments
    ]
    kinds = [kind for kind in dict.fromkeys(stated + directions.tolist()) if kind is not None]
    if len(kinds) > 1:
        cause = "directed and undirected edges are mixed; use one kind"
        edges.refuse(directions == kinds[1], cause)
        raise InputError(cause)
    return next(iter(kinds), None)


def _near_twins(vertices: Iterable[str]) -> tuple[str, ...]:
    seen: dict[str, str] = {}
    for name in vertices:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if len(key) > 2 and seen.setdefault(key, name) != name:
            return (f"“{seen[key]}” and “{name}” are spelt differently, so they are two vertices.",)
    return ()


def edge_list_text(graph: Graph, links: bool = False) -> str:
    """With `links`, edges are written "a -- b" or "a -> b", which people read more easily than programs."""
    names = [name if re.fullmatch(r"\w[\w.]*", name) else quoted(name) for name in graph.vertices]
    link = {None: " ", False: " -- ", True: " -> "}[graph.directed if links else None]
    lines = [f"{names[tail]}{link}{names[head]}" for tail, head in graph.ends.tolist()]
    if graph.weights is not None:
        lines = [
            f"{line} {plain_number(weight)}"
            for line, weight in zip(lines, graph.weights.tolist(), strict=True)
        ]
    in_order = _edges_declare_vertices(graph)
    if not in_order or any(map(could_head_a_column, graph.vertices[: 2 * MAX_HEADING_ROWS])):
        lines = names + lines
    comment = NO_TITLE_BELOW[graph.directed]
    return "\n".join([comment] * (link == " " or not in_order or lines[:1] == names[:1]) + lines) + "\n"


def edge_table_text(graph: Graph) -> str:
    """With the columns that Gephi reads. A row with no target declares a vertex."""
    kind = [] if graph.directed is None else ["Directed" if graph.directed else "Undirected"]
    rows: list[list[object]] = [
        [graph.vertices[tail], graph.vertices[head], *kind] for tail, head in graph.ends.tolist()
    ]
    header: list[object] = ["Source", "Target", *["Type"] * len(kind)]
    if graph.weights is not None:
        header.append("Weight")
        rows = [[*row, weight] for row, weight in zip(rows, graph.weights.tolist(), strict=True)]
    if not _edges_declare_vertices(graph):
        rows[:0] = ([name, *[""] * (len(header) - 1)] for name in graph.vertices)
    return csv_text([header, *rows])


def _edges_declare_vertices(graph: Graph) -> bool:
    return list(dict.fromkeys(graph.ends.ravel().tolist())) == list(range(len(graph.vertices)))


FORMATS.add(
    Format(
        "edges",
        "an edge list",
        90,
        (".edges", ".edgelist", ".el", ".ncol"),
        by_suffix_alone,
        read_edge_list,
        write={Graph: edge_list_text},
        ceilings=(ROWS, SEPARATORS),
    )
)
