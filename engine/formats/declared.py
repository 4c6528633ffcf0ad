"""What the graph formats that declare their vertices and edges share."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tallyscope.engine.base.counts import plural
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import number, whole_number
from tallyscope.engine.formats.reading import Reading
from tallyscope.engine.problems.graph import Graph, check_graph_size, weights_unless_all_one


class Declared:
    """A graph as its file is read. Vertices are known by keys, and named by labels if those are distinct."""

    def __init__(self, directed: bool | None):
        self.directed = directed
        self.notes: list[str] = []
        self._labels: dict[str, str] = {}
        self._positions: dict[str, tuple[float, float]] = {}
        self._edges: list[tuple[str, str]] = []
        self._weights: list[float] = []
        self._directions: list[bool | None] = []

    def add_vertex(self, key: str | None, label: str | None = None, line: int | None = None) -> None:
        if not key:
            raise InputError("a vertex has no id", line=line)
        if key in self._labels:
            raise InputError(f"two vertices have the id {key!r}", line=line)
        self._labels[key] = label or key

    def mention(self, key: str, label: str | None = None) -> None:
        """For formats in which a vertex may come up any number of times."""
        self._labels[key] = label or self._labels.get(key, key)

    def place(self, key: str, x: object, y: object, upwards: bool = False) -> None:
        """A drawing is a nicety, so a position that is missing or is no number is only left out."""
        try:
            self._positions[key] = number(x), number(y) * (-1 if upwards else 1)
        except InputError:
            return

    def add_edge(
        self,
        tail: str | None,
        head: str | None,
        weight: str | None = None,
        directed: bool | None = None,
        line: int | None = None,
    ) -> None:
        if not tail or not head:
            raise InputError("an edge lacks one of its ends", line=line)
        self._edges.append((tail, head))
        self._weights.append(number(weight, line) if weight else 1.0)
        self._directions.append(self.directed if directed is None else directed)
        check_graph_size(0, len(self._edges))

    def number_vertices(self, size: int) -> None:
        check_graph_size(size)
        self._labels = {key: key for key in map(str, range(1, size + 1))}

    def numbered(self, word: str, line: int) -> str:
        """The key of a vertex that goes by its number. One past the declared ones adds to them."""
        found = whole_number(word, line)
        if not found:
            raise InputError("vertices are numbered from 1, not 0", line=line)
        if found > len(self._labels):
            check_graph_size(found)
            self._labels.update((key, key) for key in map(str, range(len(self._labels) + 1, found + 1)))
        return str(found)

    def compare(self, vertices: int, edges: int | None = None) -> None:
        """Say where a header disagrees with the body, which is what counts."""
        if vertices != len(self._labels):
            said = plural(vertices, "vertex", "vertices")
            self.notes.append(f"The header says {said}; all {len(self._labels):,} in use were read.")
        if edges not in (None, len(self._edges)):
            said = plural(edges or 0, "edge")
            self.notes.append(f"The header says {said}; all {len(self._edges):,} in the file were read.")

    def reading(self) -> Reading:
        kinds = set(self._directions) or {self.directed}
        directed = True if True in kinds else kinds.pop()
        if directed and len(kinds) > 1:
            self.notes.append("Among arcs, each undirected edge is read as an arc each way.")
            self._add_returns()
        graph = Graph.of(
            self._edges, self._labels, weights=weights_unless_all_one(self._weights), directed=directed
        )
        if extra := len(graph.vertices) - len(self._labels):
            self.notes.append(
                f"Edges name {plural(extra, 'undeclared vertex', 'undeclared vertices')}, now added."
            )
        if directed is False and graph.lists_every_edge_both_ways():
            graph, notes = replace(graph, directed=None).read_as(directed=False)
            self.notes += notes
        places = [self._positions.get(key) for key in graph.vertices]
        drawn = np.array(places) if None not in places and len(set(places)) > 1 else None
        return Reading(
            replace(graph, vertices=self._names(graph.vertices), positions=drawn), tuple(self.notes)
        )

    def _add_returns(self) -> None:
        for (tail, head), weight, directed in list(
            zip(self._edges, self._weights, self._directions, strict=True)
        ):
            if not directed and tail != head:
                self._edges.append((head, tail))
                self._weights.append(weight)

    def _names(self, keys: tuple[str, ...]) -> tuple[str, ...]:
        labels = tuple(" ".join(self._labels.get(key, key).split()) or key for key in keys)
        if len(set(labels)) == len(labels):
            return labels
        self.notes.append("Some vertices share a label, so all are named by their ids.")
        return keys


def edges_to_write(graph: Graph) -> Iterator[tuple[int, int, float | None]]:
    """Undirected parallel edges are turned one way, or they would read back as one edge listed both ways."""
    doubled = graph.directed is False and graph.lists_every_edge_both_ways()
    ends = np.sort(graph.ends, axis=1) if doubled else graph.ends
    weights = [None] * len(ends) if graph.weights is None else graph.weights.tolist()
    return ((tail, head, weight) for (tail, head), weight in zip(ends.tolist(), weights, strict=True))


def vertices_to_write(graph: Graph) -> Iterator[tuple[int, str, list[float] | None]]:
    positions = [None] * len(graph.vertices) if graph.positions is None else graph.positions.tolist()
    return zip(range(len(positions)), graph.vertices, positions, strict=True)
