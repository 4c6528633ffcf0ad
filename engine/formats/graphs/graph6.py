"""graph6 and sparse6, through networkx: a graph on each line."""

import re

import numpy as np

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.reading import FORMATS, Format, Reading, only_the_first, skipped_titles
from tallyscope.engine.instances.graph import Graph, check_graph_size

_MAX_LINE = 700_000
_LINE = re.compile(r"^[ \t]*+(?:>>(?:graph|sparse)6<<)?(:?)([?-~]++)[ \t]*+$", re.MULTILINE)
# From 63 vertices up, a line begins with ~ and is longer than any word.
_OPENING = re.compile(r"\s*+(>>(graph|sparse)6<<|:?~[?-A][?-~]{300,}+\s*+(\Z|[:~]))")


def read_graph6(text: str) -> Reading:
    """The first graph, with its edges in the order of their later ends."""
    import networkx as nx

    graphs = _LINE.finditer(text)
    if not (found := next(graphs, None)):
        raise InputError("no line is a graph in graph6 or sparse6")
    above = text[: found.start()].split("\n")
    sparse, data = found.groups()
    if len(data) > _MAX_LINE:
        raise InputError(f"a graph's line may have at most {_MAX_LINE:,} characters", line=len(above))
    if data.startswith("~~"):  # networkx would add any number of vertices that six digits ask for
        check_graph_size(sum((ord(digit) - 63) * 64**place for place, digit in enumerate(data[7:1:-1])))
    try:
        read = (nx.from_sparse6_bytes if sparse else nx.from_graph6_bytes)((sparse + data).encode())
    except (nx.NetworkXError, IndexError):
        raise InputError("the line's length does not fit its number of vertices", line=len(above)) from None
    ends = np.sort(np.fromiter(read.edges(), np.dtype((np.int32, 2))), axis=1)
    notes = skipped_titles(line for line, row in enumerate(above, 1) if row.strip())
    graph = Graph(tuple(map(str, range(len(read)))), ends[np.lexsort(ends.T)], directed=False)
    return Reading(
        graph, notes + only_the_first(1 + sum(1 for _ in graphs)), "sparse6" if sparse else "graph6"
    )


FORMATS.add(Format("graph6", "graph6", 40, (".g6", ".s6"), _OPENING.match, read_graph6))
