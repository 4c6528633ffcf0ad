"""What the graph formats that declare their vertices and edges share."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.counts import plural
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import number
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
        self._arcs: list[bool] = []

    def add_vertex(self, key: str | None, label: str | None = None, line: int | None = None) -> None:
        if not key:
            raise InputError("a vertex has no id", line=line)
        if key in self._labels:
            raise InputError(f"two vertices have the id {key!r}", line=line)
        self._labels[key] = label or key

    def mention(self, key: str, label: str | None = None) -> None:
        """For formats in which a vertex may come up any number of times."""
        self._labels[key] = label or self._labels.get(key, key)
        check_graph_size(len(self._labels))

    def place(self, key: str, x: object, y: object, upwards: bool = False) -> None:
        """A drawing is a nicety, so a position that is missing or is no number is only left out."""
        if x is None or y is None:
            return
        with suppress(InputError):
            self._positions[key] = number(x), number(y) * (-1 if upwards else 1)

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
        self._arcs.append(bool(self.directed if directed is None else directed))

    def reading(self) -> Reading:
        graph = Graph.of(self._edges, self._labels, weights=weights_unless_all_one(self._weights))
        if extra := len(graph.vertices) - len(self._labels):
            self.notes.append(
                f"Edges name {plural(extra, 'undeclared vertex', 'undeclared vertices')}, now added."
            )
        return self._finished(graph, np.array(self._arcs, bool))

    def _finished(self, graph: Graph, arcs: Array) -> Reading:
        """From a graph whose vertices are keys, and which of its edges are arcs."""
        if arcs.any() and not arcs.all():
            self.notes.append("Among arcs, each undirected edge is read as an arc each way.")
            graph = _with_returns(graph, ~arcs)
        if arcs.any() or self.directed is None or not len(arcs):
            graph = replace(graph, directed=bool(arcs.any()) or self.directed)
        else:
            graph, notes = graph.read_as(directed=False)
            self.notes += notes
        places = list(map(self._positions.get, graph.vertices))
        drawn = np.array(places) if None not in places and len(set(places)) > 1 else None
        return Reading(
            replace(graph, vertices=self._names(graph.vertices), positions=drawn), tuple(self.notes)
        )

    def _names(self, keys: tuple[str, ...]) -> tuple[str, ...]:
        if not self._labels:
            return keys
        labels = tuple(" ".join(self._labels.get(key, key).split()) or key for key in keys)
        if len(set(labels)) == len(labels):
            return labels
        self.notes.append("Some vertices share a label, so all are named by their ids.")
        return keys


def _with_returns(graph: Graph, two_way: Array) -> Graph:
    returning = np.flatnonzero(two_way & (graph.ends[:, 0] != graph.ends[:, 1]))
    longer = graph.keeping(np.concatenate([np.arange(len(two_way)), returning]))
    longer.ends[len(two_way) :] = graph.ends[returning, ::-1]
    return longer


def edges_to_write(graph: Graph) -> Iterator[tuple[int, int, float | None]]:
    """Undirected parallel edges are turned one way, or they would read back as one edge listed both ways."""
    doubled = graph.directed is False and graph.lists_every_edge_both_ways()
    ends = np.sort(graph.ends, axis=1) if doubled else graph.ends
    weights = [None] * len(ends) if graph.weights is None else graph.weights.tolist()
    return ((tail, head, weight) for (tail, head), weight in zip(ends.tolist(), weights, strict=True))


def vertices_to_write(graph: Graph) -> Iterator[tuple[int, str, list[float] | None]]:
    positions = [None] * len(graph.vertices) if graph.positions is None else graph.positions.tolist()
    return zip(range(len(positions)), graph.vertices, positions, strict=True)
