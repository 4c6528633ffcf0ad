"""Edge lists: two names a line, and perhaps a weight. A lone name is an isolated vertex."""

import re

import numpy as np

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.reading import FORMATS, Format, Reading
from tallyscope.engine.problems.graph import Graph


def read_edge_list(text: str) -> Reading:
    vertices: dict[str, None] = {}
    edges, weights = [], []
    for line, row in enumerate(text.splitlines(), 1):
        words = re.findall(r"[^\s,;]+", row)
        if not words or words[0][0] in "#%":
            continue
        if len(words) > 3:
            raise InputError(
                f"expected two vertices and perhaps a weight, not {len(words)} fields", line=line
            )
        vertices.update(dict.fromkeys(words[:2]))
        if len(words) > 1:
            edges.append((words[0], words[1]))
            try:
                weights.append(float(words[2]) if words[2:] else 1.0)
            except ValueError:
                raise InputError(f"the weight {words[2]!r} is not a number", line=line) from None
    return Reading(Graph.of(edges, vertices, weights=None if set(weights) <= {1.0} else np.array(weights)))


FORMATS.add(
    Format("edges", "Edge list", 90, (".edges", ".edgelist", ".txt"), Graph, lambda _: False, read_edge_list)
)
