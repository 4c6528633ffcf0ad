"""Edge lists and edge tables: two names a line, and perhaps a weight. A lone name is a vertex."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.plain.edge_counts import (
    KONECT,
    as_its_comments_state,
    counts_at_top,
    with_vertices,
)
from tallyscope.engine.formats.plain.edge_headings import (
    NO_WEIGHTS,
    Body,
    below,
    count_titles,
    says_edges,
    under_header,
    without_notes,
)
from tallyscope.engine.formats.plain.edge_pairs import begins_with_pairs, read_pairs
from tallyscope.engine.formats.plain.edge_rows import DIRECTIONS, headed_fields, plain_fields
from tallyscope.engine.formats.reading import Ambiguous, Reading, fitting
from tallyscope.engine.formats.rows import Table
from tallyscope.engine.formats.splitting import split_table
from tallyscope.engine.instances.graph import Graph, check_graph_size, weights_unless_all_one

_NAMES_BETWEEN_CHECKS = 500_000
_MOST_WEIGHT_COLUMNS = 6
_SPACED_NUMBERS = re.compile(r"(?m)^[\d\t]*\d +\d[\d. \t]*+$")
_COMMENTED_HEADER = re.compile(r"(?i)\A# *(?=source *, *target\b)")


def read_edge_list(text: str) -> Reading:
    """Typed text, in which every line is a vertex or holds edges."""
    typed = fitting(read_pairs, text) if begins_with_pairs(text) else []
    return typed[0] if typed and not typed[0].notes else read_edges(split_edges(text))


def split_edges(text: str) -> Table:
    """Among numbers, tabs and spaces may be mixed. KONECT's fourth column is a time."""
    if KONECT.match(text):
        table = split_table(text, " ")
        return replace(table, widths=np.minimum(table.widths, 3))
    mixed = "\t" in text and " " in text and _SPACED_NUMBERS.search(text)
    return split_table(_COMMENTED_HEADER.sub("", text, 1), " " if mixed else "")


def read_edges(table: Table, weights: str = "") -> Reading:
    """Every row that can be an edge is one. `weights` names a column of the header."""
    if body := under_header(table, weights):
        return headed_edges(table, body)
    if weights:
        raise InputError("it has no header that names its source and target columns")
    table = without_notes(table)
    return edges_in(below(table, count_titles(table)[0]))


def headed_edges(table: Table, body: Body) -> Reading:
    """Where other columns hold numbers and none is plainly the weights, each is offered."""
    if not body.doubtful:
        return edges_in(body)
    kinds = {NO_WEIGHTS: "edges with no weights"}
    kinds |= {name: f"edges with weights in “{name}”" for name in body.doubtful[:_MOST_WEIGHT_COLUMNS]}
    readings = [
        replace(reading, kind=kind, format=f"edges:{name}")
        for name, kind in kinds.items()
        for reading in fitting(read_edges, table, name)
    ]
    if len(readings) > 1:
        raise Ambiguous(readings)
    return edges_in(body)


def read_titled_edges(table: Table) -> Reading:
    """The first row is a title or header, and so are any next ones that could be."""
    table = without_notes(table)
    titles = max(1, count_titles(table)[1])
    kind = f"edges under the title “{' '.join(table.top[titles - 1].cells)[:30]}”"
    return replace(edges_in(below(table, titles)), kind=kind, format="titled-edges")


def read_counted_edges(table: Table) -> Reading:
    """The numbers of vertices and edges come first."""
    table = without_notes(table)
    titles = count_titles(table)[0]
    rows, counts = counts_at_top(table[titles:])
    if not rows:
        raise InputError("expected the numbers of vertices and edges", line=table.top[titles].line)
    reading = edges_in(below(table, titles)._replace(table=table[titles + rows :]))
    graph, notes = reading.instance, reading.notes
    if counts[0] == len(graph.ends) > counts[-1] + 1:
        counts.reverse()
    if counts != [len(graph.ends)] or len(graph.vertices) <= counts[0] <= len(graph.vertices) + 1:
        graph = with_vertices(graph, counts[0])
    if counts[1:] and len(graph.ends) not in (counts[1], 2 * counts[1]):
        notes += (f"It states {plural(counts[1], 'edge')}, but has {len(graph.ends):,}.",)
    return Reading(graph, notes, "edges under a line of counts", "counted-edges")


def edges_in(body: Body) -> Reading:
    """The graph that a list's rows give, once its header and titles are set apart."""
    table, columns, notes, _ = body
    if not len(table):
        raise InputError("it has a header but no edges")
    check_graph_size(0, int((table.widths > 1).sum()))
    tails, heads, weights, directions = headed_fields(table, columns) if columns else plain_fields(table)
    joined = heads != ""
    table.refuse(tails == "", "the first vertex is missing")
    table.refuse(~joined & (weights != ""), "the second vertex is missing")
    vertices, ends = numbered(np.column_stack([tails, np.where(joined, heads, tails)]).ravel())
    edges = table[joined]
    if not len(edges) and len(vertices) < len(table) and not says_edges(table):
        raise InputError("it has one column, with repeats, so it holds neither edges nor vertices")
    values = weights_unless_all_one(edges.numbers(weights[joined], empty=1.0))
    graph = Graph(vertices, ends.reshape(-1, 2)[joined], values, direction(edges, directions[joined]))
    reading = Reading(graph, notes + table.notes + _near_twins(vertices), "an edge list", "edges")
    return as_its_comments_state(reading, "\n".join(table.comments))


def numbered(names: Array) -> tuple[tuple[str, ...], Array]:
    """The distinct names in order of first appearance, and each name's place among them."""
    places: dict[str, int] = defaultdict(count().__next__)
    found = np.empty(len(names), np.int32)
    for first in range(0, len(names), _NAMES_BETWEEN_CHECKS):
        some = slice(first, first + _NAMES_BETWEEN_CHECKS)
        found[some] = np.fromiter(map(places.__getitem__, names[some].tolist()), np.int32)
        check_graph_size(len(places))
    return tuple(places), found


def direction(edges: Table, directions: Array) -> bool | None:
    """What comments, such as "# directed", and the edges agree on."""
    stated = [DIRECTIONS.get(comment.lower().lstrip("# ").partition(":")[0]) for comment in edges.comments]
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
