"""METIS graphs: a line of counts, and then on line i the neighbours of vertex i, numbered from 1.

A third count says by its digits whether there are vertex sizes, vertex weights and edge weights, and a
fourth how many weights a vertex has. A blank line is a vertex with no neighbours.
"""

import re

import numpy as np

from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import number
from tallyscope.engine.formats.reading import Reading
from tallyscope.engine.instances.graph import Graph, check_graph_size, weights_unless_all_one

HEADER = re.compile(
    r"(?:\s*+%.*+)*+\s*+(\d{1,18})[ \t]+(\d{1,18})(?:[ \t]+([01]{1,3})(?:[ \t]+(\d{1,4}))?)?[ \t]*(?:\n|$)",
    re.ASCII,
)


def has_a_line_for_each_vertex(text: str) -> bool:
    """A quick test, which an edge list seldom passes."""
    header = HEADER.match(text)
    if not header:
        return False
    body = text[header.end() :]
    return body.rstrip().count("\n") - body.count("%") < int(header[1]) <= body.count("\n") + 1


def read_metis(text: str, exactly: bool = False) -> Reading:
    """With `exactly`, a wrong count of edges is refused rather than noted."""
    header = HEADER.match(text)
    if not header:
        raise InputError("a METIS file begins with its numbers of vertices and edges")
    size, edges = int(header[1]), int(header[2])
    check_graph_size(size, edges)
    sized, heavy, weighted = map(int, (header[3] or "").zfill(3))
    skipped, step = sized + heavy * int(header[4] or 1), 1 + weighted
    rows = enumerate(text[header.end() :].split("\n"), text.count("\n", 0, header.end()) + 1)
    lines: list[int] = []
    widths: list[int] = []
    words: list[str] = []
    for line, row in rows:
        cells = row.split()
        if row.lstrip().startswith("%") or (len(lines) == size and not cells):
            continue
        if len(lines) == size:
            raise InputError(f"it has more lines than its {plural(size, 'vertex', 'vertices')}", line=line)
        if len(cells) < skipped or (len(cells) - skipped) % step:
            raise InputError("a weight is missing", line=line)
        lines.append(line)
        widths.append(len(cells[skipped:]))
        words += cells[skipped:]
        check_graph_size(0, len(words) // step // 2)
    if len(lines) < size:
        raise InputError(f"it states {plural(size, 'vertex', 'vertices')}, but has lines for {len(lines):,}")
    try:
        values = np.array(words, np.float64)
    except ValueError:
        values = np.array([np.nan])
    if not np.isfinite(values).all():
        values = np.array(list(map(number, words, np.repeat(lines, widths).tolist())))
    tails, heads = np.repeat(np.arange(size), np.array(widths, int) // step), values[::step] - 1
    for entry in np.flatnonzero((heads < 0) | (heads >= size) | (heads % 1 != 0))[:1]:
        raise InputError(f"{words[entry * step]} is no vertex from 1 to {size:,}", line=lines[tails[entry]])
    ends = np.column_stack([tails, heads]).astype(np.int32)
    weights = weights_unless_all_one(values[1::2]) if weighted else None
    arcs = Graph(tuple(map(str, range(1, size + 1))), ends, weights, False)
    if (tails != heads).any() and not arcs.lists_every_edge_both_ways():
        raise InputError("in a METIS file each edge is listed at both of its ends, with one weight")
    graph = arcs.keeping(tails <= heads)
    notes = ["The vertices' sizes and weights, which guide partitioning, were not used."] if skipped else []
    if len(graph.ends) != edges:
        notes.append(f"Its header states {plural(edges, 'edge')}, but it has {len(graph.ends):,}.")
        if exactly:
            raise InputError(notes[-1])
    return Reading(graph, tuple(notes), "a METIS graph", "metis")
