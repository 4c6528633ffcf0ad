"""DIMACS .col and PACE .gr graphs."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from tallyscope.engine.formats.cells import whole_number
from tallyscope.engine.formats.graphs.declared import edges_to_write
from tallyscope.engine.formats.graphs.numbered_graphs import EDGE_LINES, Numbered, from_header_on
from tallyscope.engine.formats.reading import FORMATS, TABLE, Format, Reading
from tallyscope.engine.instances.graph import Graph

_HEADER = re.compile(
    r"^[ \t]*p[ \t,;]+(?![a-z]*[cd]nf)([a-z]{2,8})[ \t,;]+\d+[ \t,;]+\d+[ \t,;]*$",
    re.IGNORECASE | re.MULTILINE,
)


def read_dimacs_graph(text: str) -> Reading:
    """The graph under a `p` line."""
    table = from_header_on(text, _HEADER, "p edge 3 2", r"c(?![a-z])|[#%]")
    header, body = table.top[0], table[1:]
    vertices, edges = (whole_number(word, header.line) for word in header.cells[2:])
    graph, marks = Numbered(None, vertices, table.notes), body.column(0).astype("U2")
    body.refuse(np.isin(marks, list("pP")), "there is a second header")
    described = np.isin(marks, list("nvdxNVDX"))
    if described.any():
        graph.notes.append("Lines that describe vertices, such as their weights, were ignored.")
    marks = marks[~described]
    graph.add_rows(body[~described].without_first(np.isin(marks, list("eaEA"))), np.isin(marks, list("aA")))
    return graph.reading(edges)


def _text(graph: Graph, problem: str, mark: str) -> str:
    edges = [f"{mark}{tail + 1} {head + 1}\n" for tail, head, _ in edges_to_write(graph)]
    return f"p {problem} {len(graph.vertices)} {len(edges)}\n" + "".join(edges)


_COL = Format(
    "col",
    "a DIMACS graph",
    20,
    (".col", ".clq", ".dimacs"),
    _HEADER.search,
    read_dimacs_graph,
    write={Graph: partial(_text, problem="edge", mark="e ")},
    ceilings=(*TABLE, EDGE_LINES),
    loses="names, weights and directions",
)
_PACE_WRITER = partial(_text, problem="tw", mark="")
FORMATS.add(_COL)
FORMATS.add(
    replace(_COL, name="gr", title="a PACE graph", rank=21, suffixes=(".gr",), write={Graph: _PACE_WRITER})
)
