"""graph6 and sparse6: a graph on each line."""

import re

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.reading import FORMATS, Format, Reading, only_the_first, skipped_titles
from tallyscope.engine.problems.graph import Graph, check_graph_size

_MAX_LINE = 700_000
_LINE = re.compile(r"(?:>>(?:graph|sparse)6<<)?(:?)([?-~]+)")


def read_graph6(text: str) -> Reading:
    lines = [(line, row.strip()) for line, row in enumerate(text.split("\n"), 1) if row.strip()]
    graphs = [(line, found) for line, row in lines if (found := _LINE.fullmatch(row))]
    if not graphs:
        raise InputError("no line is a graph in graph6 or sparse6")
    line, found = graphs[0]
    sparse, data = found.groups()
    if len(data) > _MAX_LINE:
        raise InputError(f"a graph's line may have at most {_MAX_LINE:,} characters", line=line)
    sixes = np.frombuffer(data.encode(), np.uint8) - 63
    bits = np.unpackbits(sixes[:, None], axis=1)[:, 2:].ravel()
    first, last = (12, 48) if data.startswith("~~") else (6, 24) if data.startswith("~") else (0, 6)
    size = int(_values(bits[first:last]))
    check_graph_size(size)
    if len(bits) < last or not (sparse or 0 <= len(bits) - last - size * (size - 1) // 2 < 6):
        raise InputError("the line's length does not fit its number of vertices", line=line)
    lows, highs = (_sparse_edges if sparse else _dense_edges)(bits[last:], size)
    ends = np.column_stack([lows, highs])[np.lexsort((lows, highs))].astype(np.int32)
    notes = skipped_titles(above for above, _ in lines if above < line)
    notes += only_the_first(len(graphs))
    graph = Graph(tuple(map(str, range(size))), ends, directed=False)
    return Reading(graph, notes, "sparse6" if sparse else "graph6")


def _values(bits: Array) -> Array:
    return bits @ (1 << np.arange(bits.shape[-1])[::-1])


def _dense_edges(bits: Array, size: int) -> tuple[Array, Array]:
    highs, lows = np.tril_indices(size, -1)
    present = bits[: len(lows)] == 1
    return lows[present], highs[present]


def _sparse_edges(bits: Array, size: int) -> tuple[Array, Array]:
    """Each item is a bit that steps to the next vertex, then a neighbour or a later vertex to jump to."""
    width = 1 + max(1, (size - 1).bit_length())
    items = bits[: len(bits) - len(bits) % width].reshape(-1, width)
    steps, others = np.cumsum(items[:, 0], dtype=np.int64), _values(items[:, 1:])
    jumped = np.maximum.accumulate(np.append(0, others - steps))[:-1]
    current = steps + jumped
    joined = (others <= current) & (current < size)
    return others[joined], current[joined]


FORMATS.add(
    Format("graph6", "graph6", 40, (".g6", ".s6"), re.compile(r">>(graph|sparse)6<<").match, read_graph6)
)
