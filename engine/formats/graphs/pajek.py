"""Pajek networks."""

import html
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import is_number, plain_number, whole_number
from tallyscope.engine.formats.graphs.declared import edges_to_write, vertices_to_write
from tallyscope.engine.formats.graphs.numbered_graphs import EDGE_LINES, Numbered, from_header_on
from tallyscope.engine.formats.reading import FORMATS, TABLE, Format, Reading
from tallyscope.engine.formats.rows import Table
from tallyscope.engine.instances.graph import Graph

_HEADER = re.compile(r"^[ \t]*\*vertices\b", re.IGNORECASE | re.MULTILINE)
_EDGE_SECTION = re.compile(r"\*(?i:edges|arcs)\b[^*]*+")
_CHARACTER = re.compile(r"&(#[0-9]{1,7}|quot);")
# Pajek has no escapes but character codes. networkx takes a backslash as one before \\ or ".
_TO_ENCODE = re.compile(rf'"|\\(?=\\|\Z)|(?={_CHARACTER.pattern})&')
_ARE_ARCS = {"edges": False, "edgeslist": False, "arcs": True, "arcslist": True, "matrix": True}


def read_pajek(text: str) -> Reading:
    """The graph under a `*Vertices` line."""
    EDGE_LINES.check("".join(_EDGE_SECTION.findall(text)))
    table = from_header_on(text, _HEADER, "*Vertices 3", r"[#%]|\*network")
    header = table.top[0]
    vertices = whole_number("".join(header.cells[1:2]), header.line)
    graph = Numbered(False, vertices, table.notes)
    starts = np.flatnonzero(table.column(0).astype("U1") == "*").tolist()
    for (start, stop), heading in zip(pairwise([*starts, len(table)]), table[np.array(starts)], strict=True):
        section, body = heading.cells[0][1:].lower(), table[start + 1 : stop]
        if not start:
            _read_vertices(graph, body)
        elif section not in _ARE_ARCS:
            graph.notes.append(f"Only the first network was read, up to line {heading.line}.")
            break
        elif not len(body):
            continue
        elif section == "matrix":
            if len(header.cells) > 2:
                cause = "a two-mode matrix is not supported; save the network as edges"
                raise InputError(cause, line=heading.line)
            _read_matrix(graph, body, vertices)
        elif section.endswith("list"):
            heads = graph.vertices_in(body.without_first(1).one_by_one(), 0)
            tails = np.repeat(graph.vertices_in(body, 0), body.widths - 1)
            graph.add_edges(tails, heads, np.ones(len(heads)), _ARE_ARCS[section])
        else:
            graph.add_rows(_without_styles(body), _ARE_ARCS[section])
    return graph.reading()


def _read_vertices(graph: Numbered, table: Table) -> None:
    keys = map(str, graph.vertices_in(table, 0).tolist())
    for key, label, x, y in zip(keys, table.column(1), table.column(2), table.column(3), strict=True):
        graph.mention(key, _CHARACTER.sub(lambda found: html.unescape(found[0]), label))
        graph.place(key, x or None, y or None)


def _read_matrix(graph: Numbered, table: Table, size: int) -> None:
    misfits = (table.widths != size) | (np.arange(len(table)) >= size)
    table.refuse(misfits, f"the matrix must have {size} rows of {size} entries")
    cells = table.one_by_one()
    entries = cells.numbers(cells.column(0)).reshape(len(table), size)
    tails, heads = np.nonzero(entries)
    graph.add_edges(tails + 1, heads + 1, entries[tails, heads], True)


def _without_styles(table: Table) -> Table:
    """The ends, and any weight, may be followed by how to draw the edge."""
    widths, styled = table.widths.copy(), table.widths > 3
    widths[styled] = [2 + is_number(cell) for cell in table[styled].column(2)]
    return replace(table, widths=widths)


def pajek_text(graph: Graph) -> str:
    """A graph as a Pajek network, with its drawing scaled into the unit square."""
    lines = [f"*Vertices {len(graph.vertices)}"]
    drawn = np.zeros((1, 2)) if graph.positions is None or not graph.vertices else graph.positions
    corner, span = drawn.min(axis=0), np.ptp(drawn, axis=0).max() or 1.0
    for vertex, name, data in vertices_to_write(graph):
        # Pajek draws in the unit square.
        place = " {:.6f} {:.6f}".format(*(drawn[vertex] - corner) / span) if "x" in data else ""
        label = _TO_ENCODE.sub(lambda found: f"&#{ord(found[0])};", name)
        lines.append(f'{vertex + 1} "{label}"{place}')
    lines.append("*Arcs" if graph.directed else "*Edges")
    for tail, head, weight in edges_to_write(graph):
        lines.append(f"{tail + 1} {head + 1}" + ("" if weight is None else f" {plain_number(weight)}"))
    return "\n".join(lines) + "\n"


FORMATS.add(
    Format(
        "pajek",
        "Pajek",
        22,
        (".net", ".paj"),
        _HEADER.search,
        read_pajek,
        write={Graph: pajek_text},
        ceilings=TABLE,
    )
)
