"""The Trivial Graph Format: a line for each vertex, a line with only #, and a line for each edge."""

import re

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.graphs.declared import Declared
from tallyscope.engine.formats.reading import FORMATS, ROWS, Format, Reading
from tallyscope.engine.instances.graph import MAX_EDGES, check_graph_size

_DIVIDER = re.compile(r"^[ \t]*#[ \t]*$", re.MULTILINE)
_NO_EDGE = re.compile(r"\n[ \t#]*+(?=\n|\Z)")


def _is_tgf(text: str) -> bool:
    """An edge list may have an empty comment too, but its first names are not a list of all its vertices."""
    above, *below = _DIVIDER.split(text, 1)
    vertices = [row.split(None, 1) for row in above.split("\n") if row.strip()] if below else []
    ids, edge = {row[0] for row in vertices}, "".join(below).split(None, 2)[:2]
    labelled_by_others = any(row[-1].strip() in ids and row[-1].strip() != row[0] for row in vertices)
    return len(ids) == len(vertices) and len(edge) == 2 and ids.issuperset(edge) and not labelled_by_others


def read_tgf(text: str) -> Reading:
    """An edge's label is its weight, if it is a number. The format does not say whether edges are arcs."""
    if (divider := _DIVIDER.search(text)) and (lines := text.count("\n", divider.end())) > MAX_EDGES:
        check_graph_size(0, lines - len(_NO_EDGE.findall(text, divider.end())))
    graph, among_edges = Declared(None, values_weigh=True), False
    for line, row in enumerate(text.split("\n"), 1):
        words = row.strip().split(None, 2 if among_edges else 1)
        if words == ["#"]:
            among_edges = True
        elif words and not among_edges:
            graph.add_vertex(words[0], words[-1], line)
        elif len(words) == 1:
            raise InputError("an edge needs the ids of two vertices", line=line)
        elif words:
            graph.add_edge(words[0], words[1], {"value": words[2]} if words[2:] else {}, None, line)
    return graph.reading()


FORMATS.add(Format("tgf", "Trivial Graph Format", 45, (".tgf",), _is_tgf, read_tgf, ceilings=(ROWS,)))
