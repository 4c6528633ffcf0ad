"""What the graph formats that declare their vertices and edges share."""

import sys
from array import array
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import listing, plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import is_number, number
from tallyscope.engine.formats.reading import Reading
from tallyscope.engine.instances.graph import Graph, check_graph_size, weights_unless_all_one

_FIELD_NAMES = ("field", "bias", "h")
_MOST_UNUSED = 4
Attributes = Mapping[str, object]  # by names in lower case


class Declared:
    """A graph as its file is read. Vertices are known by keys, and named by labels if those are distinct."""

    def __init__(self, directed: bool | None, values_weigh: bool = False):
        """`values_weigh` is for formats whose edges may call their weight “value”."""
        self.directed = directed
        self._values_weigh = values_weigh
        self._values_are_numbers: set[bool] = set()
        self._unused: set[str] = set()  # attributes of edges that hold numbers
        self._fields: dict[str, dict[str, str]] = {}  # by attribute, then by vertex
        self.notes: list[str] = []
        self._labels: dict[str, str] = {}
        self._positions: dict[str, tuple[float, float]] = {}
        self._ends: list[str] = []  # two for each edge
        self._weights = array("d")
        self._arcs: list[bool] = []

    def add_vertex(self, key: str | None, label: str | None = None, line: int | None = None) -> None:
        """Declares a vertex. Its id must be new."""
        if not key:
            raise InputError("a vertex has no id", line=line)
        if key in self._labels:
            raise InputError(f"two vertices have the id {key!r}", line=line)
        self._labels[key] = label or key

    def mention(self, key: str, label: str | None = None) -> None:
        """For formats in which a vertex may come up any number of times."""
        self._labels[key] = label or self._labels.get(key, key)
        check_graph_size(len(self._labels))

    def describe(self, key: str, attributes: Attributes) -> None:
        """Of a vertex's attributes, only its field can change an answer. Beside w, h is a height."""
        for name in _FIELD_NAMES:
            if (text := _text_of(attributes, name)) and not (name == "h" and "w" in attributes):
                self._fields.setdefault(name, {})[key] = text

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
        attributes: Attributes,
        directed: bool | None = None,
        line: int | None = None,
    ) -> None:
        """Declares an edge between two ids, with the weight that its attributes give."""
        if not tail or not head:
            raise InputError("an edge lacks one of its ends", line=line)
        self._ends += sys.intern(tail), sys.intern(head)
        self._weights.append(self._weight(attributes, line) if attributes else 1.0)
        self._arcs.append(bool(self.directed if directed is None else directed))

    def _weight(self, attributes: Attributes, line: int | None) -> float:
        if weight := _text_of(attributes, "weight"):
            return number(weight, line)
        if self._values_weigh and (value := _text_of(attributes, "value")):
            self._values_are_numbers.add(is_number(value))
            if len(self._values_are_numbers) > 1:
                raise InputError(
                    "some edges' values are numbers, which are weights, and some are text", line=line
                )
            if is_number(value):
                return number(value, line)
        if len(self._unused) < _MOST_UNUSED:
            others = attributes.keys() - self._unused - {"id", "key", "source", "target"}
            self._unused.update(name for name in others if is_number(_text_of(attributes, name)))
        return 1.0

    def _field_of_each(self, keys: tuple[str, ...]) -> Array | None:
        """An attribute that holds only text, such as a field of study, is no field."""
        names = [name for name, texts in self._fields.items() if any(map(is_number, texts.values()))]
        if len(names) > 1:
            raise InputError(
                f"vertices have both “{names[0]}” and “{names[1]}”; keep the one that is the field"
            )
        if not names:
            return None
        self.notes.append(f"Each vertex's “{names[0]}” is read as its field.")
        try:
            return np.array([number(self._fields[names[0]].get(key, 0)) for key in keys])
        except InputError as error:
            raise InputError(f"a vertex's “{names[0]}” is its field, but {error.cause}") from None

    def reading(self) -> Reading:
        """Edges that are declared twice are parallel, whichever way they are turned."""
        edges = zip(self._ends[::2], self._ends[1::2], strict=True)
        graph = Graph.of(edges, self._labels, weights=weights_unless_all_one(np.array(self._weights)))
        graph = replace(graph, directed=False, fields=self._field_of_each(graph.vertices))
        if self._unused and graph.weights is None:
            unused = listing([f"“{name[:30]}”" for name in sorted(self._unused)])
            self.notes.append(f"Edges have numbers under {unused}; only “weight” is read as a weight.")
        if not any(self._arcs) and graph.lists_every_edge_both_ways():
            self.notes.append(
                "Every edge is listed both ways, which in this format makes two parallel edges."
            )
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


def _text_of(attributes: Attributes, name: str) -> str:
    value = attributes.get(name)
    return "" if value is None else str(value).strip()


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


def vertices_to_write(graph: Graph) -> Iterator[tuple[int, str, dict[str, float]]]:
    """Each vertex's number and name, and its x, y and field where the graph has them."""
    columns = {} if graph.positions is None else dict(zip("xy", graph.positions.T.tolist(), strict=True))
    if graph.fields is not None:
        columns["field"] = graph.fields.tolist()
    for vertex, name in enumerate(graph.vertices):
        yield vertex, name, {title: column[vertex] for title, column in columns.items()}
