"""The counts that edge lists state: on a first line, or in KONECT's and SNAP's comments."""

import re
from dataclasses import replace
from itertools import count, islice

import numpy as np

from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.plain.edge_rows import DIRECTIONS
from tallyscope.engine.formats.reading import Reading
from tallyscope.engine.formats.rows import Table
from tallyscope.engine.instances.graph import Graph, check_graph_size

KONECT = re.compile(
    r"\s*%\s*(sym|asym|bip)[ \t]+(\w+).*(?:\n%[ \t]*(\d{1,18})[ \t]+(\d{1,18})[ \t]+(\d{1,18}))?"
)
SNAP_COUNTS = re.compile(r"(?im)^#\s*nodes:\s*(\d{1,18})\s+edges:\s*(\d{1,18})")
_SNAP_DIRECTION = re.compile(
    r"(?im)^#\s*(?:(?:un)?weighted,? +)?((?:un)?directed)(?:,? +(?:\w*weighted|(?:node )?graph|network)|$)"
)


def counts_at_top(table: Table) -> tuple[int, list[int]]:
    """How many rows could be counts, and what they give: n; n m; n n m; or n above m."""
    rows = [[int(cell) for cell in row.cells] if _are_counts(row.cells) else [] for row in table.top[:2]]
    if len(rows) < 2 or not rows[0]:
        return 0, []
    if len(rows[0]) == len(rows[1]) == 1:
        return 2, rows[0] + rows[1]
    if len(rows[0]) == 3 and rows[0][0] == rows[0][1]:
        return 1, rows[0][1:]
    return (1, rows[0]) if len(rows[0]) <= 2 else (0, [])


def _are_counts(cells: list[str]) -> bool:
    return all(cell.isascii() and cell.isdigit() and len(cell) <= 18 for cell in cells)


def with_vertices(graph: Graph, size: int) -> Graph:
    """With `size` vertices. If they are numbered from 0 or 1, they go in order and none is missing."""
    check_graph_size(size)
    first = 0 if "0" in graph.vertices else 1
    places = {str(first + place): place for place in range(size)}
    if all(map(places.__contains__, graph.vertices)):
        moved = np.array([places[name] for name in graph.vertices], np.int32)
        return replace(graph, vertices=tuple(places), ends=moved[graph.ends])
    if len(graph.vertices) != size:
        raise InputError(f"it states {plural(size, 'vertex', 'vertices')}, but its edges name others")
    return graph


def as_its_comments_state(reading: Reading, comments: str) -> Reading:
    """With the sides, directions and lone vertices that a KONECT or SNAP header gives."""
    graph, stated = reading.instance, (0, 0)
    if found := KONECT.match(comments):
        if found[2] == "dynamic":
            raise InputError("it is a KONECT history, in which edges come and go, and not one graph")
        edges, left, right = (int(each or 0) for each in found.groups()[2:])
        graph = replace(graph, directed=found[1] == "asym")
        if found[1] == "bip":
            sizes = (left, right) if edges == len(graph.ends) else (0, 0)
            note = "Its two sides are numbered apart, so they are named L1, L2, … and R1, R2, …."
            return replace(reading, instance=_two_sided(graph, sizes), notes=(*reading.notes, note))
        stated = left, edges
    else:
        # SNAP calls many undirected graphs directed, and lists their edges both ways.
        if (found := _SNAP_DIRECTION.search(comments)) and not graph.lists_every_edge_both_ways():
            graph = replace(graph, directed=DIRECTIONS[found[1].lower()])
        if found := SNAP_COUNTS.search(comments):
            stated = int(found[1]), int(found[2])
    size, edges = stated
    notes = reading.notes
    if edges and len(graph.ends) not in (edges, 2 * edges):
        notes += (f"Its header states {plural(edges, 'edge')}, but it has {len(graph.ends):,}.",)
    elif size > len(graph.vertices):
        notes += (
            f"Its header counts {plural(size - len(graph.vertices), 'vertex', 'vertices')} in no edge.",
        )
        graph = replace(graph, vertices=_filled(graph.vertices, size))
    return replace(reading, instance=graph, notes=notes)


def _filled(names: tuple[str, ...], size: int) -> tuple[str, ...]:
    """With the first unused numbers, to make up the size."""
    check_graph_size(size)
    used = set(names)
    unused = (name for name in map(str, count(0 if "0" in used else 1)) if name not in used)
    return (*names, *islice(unused, max(0, size - len(names))))


def _two_sided(graph: Graph, sizes: tuple[int, int]) -> Graph:
    vertices: list[str] = []
    ends = np.empty_like(graph.ends)
    for side, letter in enumerate("LR"):
        used, places = np.unique(graph.ends[:, side], return_inverse=True)
        ends[:, side] = len(vertices) + places
        vertices += (
            letter + name for name in _filled(tuple(graph.vertices[each] for each in used), sizes[side])
        )
    check_graph_size(len(vertices))
    return replace(graph, vertices=tuple(vertices), ends=ends)
