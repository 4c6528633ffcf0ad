"""A graph, as plain data."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.instance import INSTANCES, Instance, without_parts

MAX_VERTICES = 1_000_000
MAX_EDGES = 5_000_000


def check_graph_size(vertices: int, edges: int = 0) -> None:
    """Refuses a graph past the limit on vertices or on edges."""
    if vertices > MAX_VERTICES or edges > MAX_EDGES:
        raise InputError(f"a graph may have at most {MAX_VERTICES:,} vertices and {MAX_EDGES:,} edges")


@INSTANCES.add
@dataclass(frozen=True, eq=False)
class Graph(Instance):
    """Vertices with distinct names, and edges in their given order. Loops and parallel edges are kept."""

    kind = "graph"

    vertices: tuple[str, ...]
    ends: Array  # edges × 2, positions in `vertices`
    weights: Array | None = None
    directed: bool | None = None  # None if the source does not say, as in an edge list
    positions: Array | None = None  # vertices × 2, with y downwards
    fields: Array | None = None  # one for each vertex: its pull on a spin, in the units of the weights
    offset: float = 0.0  # the constant that goes with the weights and fields, as when a QUBO becomes spins

    @classmethod
    def of(cls, edges: Iterable[tuple[Any, Any]], vertices: Iterable[Any] = (), **rest: Any) -> "Graph":
        """From pairs of names. Vertices that are not declared go by first appearance."""
        places = {str(name): place for place, name in enumerate(vertices)}
        ends = [places.setdefault(str(name), len(places)) for edge in edges for name in edge]
        check_graph_size(len(places), len(ends) // 2)
        return cls(tuple(places), np.array(ends, np.int32).reshape(-1, 2), **rest)

    @classmethod
    def of_adjacency(cls, entries: Array, names: Iterable[str] | None = None) -> "Graph":
        """An edge for each entry that is not zero, with that weight. A symmetric matrix is undirected."""
        directed = not np.array_equal(entries, entries.T)
        ends = np.argwhere(entries if directed else np.triu(entries)).astype(np.int32)
        check_graph_size(len(entries), len(ends))
        vertices = tuple(names or map(str, range(1, len(entries) + 1)))
        return cls(vertices, ends, weights_unless_all_one(entries[ends[:, 0], ends[:, 1]]), directed)

    def edge_name(self, edge: int) -> str:
        """An edge by its ends, as in "a–b" or "a→b"."""
        tail, head = self.ends[edge]
        return f"{self.vertices[tail]}{'→' if self.directed else '–'}{self.vertices[head]}"

    def keeping(self, edges: Array) -> "Graph":
        """The same vertices, with only these edges."""
        weights = None if self.weights is None else self.weights[edges]
        return replace(self, ends=self.ends[edges], weights=weights)

    def on_vertices(self, kept: Array) -> "Graph":
        """These vertices, in this order, and the edges among them."""
        places = np.full(len(self.vertices), -1, np.int32)
        places[kept] = np.arange(len(kept))
        among = self.keeping(np.flatnonzero((places[self.ends] >= 0).all(axis=1)))
        return replace(
            among,
            vertices=tuple(self.vertices[vertex] for vertex in kept.tolist()),
            ends=places[among.ends],
            positions=None if self.positions is None else self.positions[kept],
            fields=None if self.fields is None else self.fields[kept],
        )

    def neighbours(self) -> Rows:
        """Each vertex's neighbours, once for each edge, ignoring directions and loops."""
        ends = self.ends[self.ends[:, 0] != self.ends[:, 1]]
        return Rows.grouping(ends.ravel(), ends[:, ::-1].ravel(), len(self.vertices))

    def lists_every_edge_both_ways(self) -> bool:
        """Whether each edge has a reverse of the same weight. Loops alone do not count."""
        tails, heads = self.ends.astype(np.int64).T
        if tails.sum() != heads.sum():
            return False
        weights = np.zeros(len(tails)) if self.weights is None else self.weights
        forward, backward = tails * len(self.vertices) + heads, heads * len(self.vertices) + tails
        there, back = np.lexsort((weights, forward)), np.lexsort((weights, backward))
        mirrored = (forward[there] == backward[back]).all() and (weights[there] == weights[back]).all()
        return bool(mirrored and (tails != heads).any())

    def read_as(self, directed: bool) -> tuple["Graph", tuple[str, ...]]:
        """The graph with or without directions, and notes on what that changed."""
        graph = replace(self, directed=directed)
        if directed:
            return graph, ("Each edge is read as an arc from its first vertex.",) if not self.directed else ()
        if self.directed:
            return graph, ("Directions are ignored.",)
        if self.directed is None and self.lists_every_edge_both_ways():
            return graph.each_edge_once(), (
                "Every edge is listed both ways, so each pair is read as one edge.",
            )
        return graph, ()

    def each_edge_once(self) -> "Graph":
        """Of a graph that lists every edge both ways, the way that comes first."""
        first_way: dict[frozenset[int], list[int]] = {}
        ends = self.ends.tolist()
        return self.keeping(np.array([first_way.setdefault(frozenset(edge), edge) == edge for edge in ends]))

    def to_networkx(self) -> Any:
        """The simplest kind of networkx graph that holds it."""
        import networkx as nx

        pairs = self.ends if self.directed else np.sort(self.ends, axis=1)
        parallel = len(np.unique(pairs, axis=0)) < len(pairs)
        kinds = (nx.DiGraph, nx.MultiDiGraph) if self.directed else (nx.Graph, nx.MultiGraph)
        graph = kinds[parallel]()
        graph.add_nodes_from(self.vertices)
        if self.fields is not None:
            nx.set_node_attributes(
                graph, dict(zip(self.vertices, self.fields.tolist(), strict=True)), "field"
            )
        for edge, (tail, head) in enumerate(self.ends.tolist()):
            data = {} if self.weights is None else {"weight": float(self.weights[edge])}
            graph.add_edge(self.vertices[tail], self.vertices[head], **data)
        return graph

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "Graph":
        from tallyscope.engine.instances._saved import SavedGraph

        return SavedGraph.model_validate(saved).instance()

    def smaller(self) -> Iterator["Graph"]:
        for kept in without_parts(len(self.vertices)):
            yield self.on_vertices(kept)
        for kept in without_parts(len(self.ends)):
            yield self.keeping(kept)
        for tail, head in self.ends.tolist():  # contractions, which keep cycles
            if tail != head:
                ends = np.where(self.ends == head, tail, self.ends)
                firsts = np.sort(
                    np.unique(ends if self.directed else np.sort(ends, axis=1), axis=0, return_index=True)[1]
                )
                merged = replace(self, ends=ends).keeping(firsts[ends[firsts, 0] != ends[firsts, 1]])
                yield merged.on_vertices(np.delete(np.arange(len(self.vertices)), head))


def distinct_pairs(ends: Array) -> tuple[Array, Array]:
    """The pairs of vertices that edges join, the lower first, and which of them each edge is."""
    tails, heads = ends.astype(np.int64).T
    keys, pair_of = np.unique(np.minimum(tails, heads) << 32 | np.maximum(tails, heads), return_inverse=True)
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF]), pair_of


def weights_unless_all_one(weights: Array | list[float]) -> Array | None:
    """The weights as an array, or None if they say nothing."""
    array = np.asarray(weights, np.float64)
    return None if (array == 1).all() else array


def edge_names(graph: Graph) -> tuple[str, ...]:
    """A name for each edge, with numbers to tell parallel edges apart."""
    joint, vertices = "→" if graph.directed else "–", graph.vertices
    names = [
        f"{vertices[tail]}{joint}{vertices[head]}" for tail, head in zip(*graph.ends.T.tolist(), strict=True)
    ]
    seen = Counter[str]()
    for edge, plain in enumerate(names if len(set(names)) < len(names) else ()):
        while names[edge] in seen:
            seen[plain] += 1
            names[edge] = f"{plain}#{seen[plain]}"
        seen[names[edge]] = 1
    return tuple(names)
