"""graph6 and sparse6: a graph on each line."""

import re

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.reading import FORMATS, Format, Reading, only_the_first, skipped_titles
from tallyscope.engine.problems.graph import Graph, check_graph_size

_MAX_LINE = 700_000
_LINE = re.compile(r"(?:>>(?:graph|sparse)6<<)?(:?)([?-~]+)")


def read_graph6(text: str) -> Reading:
    import networkx as nx

    lines = [(line, row.strip()) for line, row in enumerate(text.split("\n"), 1) if row.strip()]
    graphs = [(line, found) for line, row in lines if (found := _LINE.fullmatch(row))]
    if not graphs:
        raise InputError("no line is a graph in graph6 or sparse6")
    line, found = graphs[0]
    sparse, data = found.groups()
    if len(data) > _MAX_LINE:
        raise InputError(f"a graph's line may have at most {_MAX_LINE:,} characters", line=line)
    digits = data[2:8] if data.startswith("~~") else data[1:4] if data.startswith("~") else data[0]
    check_graph_size(sum(ord(digit) - 63 << 6 * place for place, digit in enumerate(digits[::-1])))
    try:
        graph = (nx.from_sparse6_bytes if sparse else nx.from_graph6_bytes)((sparse + data).encode())
    except (nx.NetworkXError, IndexError):
        raise InputError("the line's length does not fit its number of vertices", line=line) from None
    edges = sorted(map(sorted, graph.edges()), key=lambda edge: edge[::-1])  # as both formats list them
    notes = skipped_titles(above for above, _ in lines if above < line)
    notes += only_the_first(len(graphs))
    return Reading(
        Graph.of(map(tuple, edges), graph, directed=False), notes, "sparse6" if sparse else "graph6"
    )


FORMATS.add(
    Format("graph6", "graph6", 40, (".g6", ".s6"), re.compile(r">>(graph|sparse)6<<").match, read_graph6)
)
