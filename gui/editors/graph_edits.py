"""Edits of a graph that has positions. Each returns a new graph."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import chain, count
from string import ascii_lowercase

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import MODELS
from tallyscope.engine.instances.graph import Graph, check_graph_size, weights_unless_all_one
from tallyscope.engine.run.experiment import Experiment

EMPTY = Graph((), np.zeros((0, 2), np.int32), directed=False, positions=np.zeros((0, 2)))


def as_drawn(experiment: Experiment) -> Graph:
    """With directions settled. A file that lists each edge both ways would otherwise double at an edit."""
    graph = experiment.instance
    if graph.directed is not None:
        return graph
    asked = (each for each in MODELS[experiment.model].parameters if each.name == "directed")
    try:
        return graph.read_as(any(each.parse(experiment.settings.get(each.name)) for each in asked))[0]
    except InputError:
        return graph.read_as(False)[0]


def next_name(graph: Graph) -> str:
    """A number among numbered vertices, and otherwise the first free letter."""
    taken = set(graph.vertices)
    if taken and all(name.isdecimal() and len(name) < 10 for name in taken):
        return str(max(map(int, taken)) + 1)
    names = chain(ascii_lowercase, (f"v{number}" for number in count(len(taken) + 1)))
    return next(name for name in names if name not in taken)


def with_vertex(graph: Graph, position: Array) -> Graph:
    """The graph with a new vertex at this position."""
    assert graph.positions is not None
    check_graph_size(len(graph.vertices) + 1)
    positions = np.vstack([graph.positions, position])
    fields = None if graph.fields is None else np.append(graph.fields, 0.0)
    return replace(graph, vertices=(*graph.vertices, next_name(graph)), positions=positions, fields=fields)


def with_edge(graph: Graph, tail: int, head: int) -> Graph:
    """The graph with a new edge of weight 1."""
    check_graph_size(len(graph.vertices), len(graph.ends) + 1)
    weights = None if graph.weights is None else np.append(graph.weights, 1.0)
    return replace(graph, ends=np.vstack([graph.ends, [tail, head]]).astype(np.int32), weights=weights)


def without(graph: Graph, vertices: Collection[int], edges: Collection[int]) -> Graph:
    """The graph without these vertices, their edges and these other edges."""
    rest = graph.keeping(np.delete(np.arange(len(graph.ends)), list(edges)))
    return rest.on_vertices(np.delete(np.arange(len(graph.vertices)), list(vertices)))


def in_order_of(graph: Graph, earlier: Graph) -> Graph:
    """With the vertices that both have in their earlier order and fields, and new ones after them."""
    places = {name: place for place, name in enumerate(earlier.vertices)}
    before = np.array([places.get(name, len(places)) for name in graph.vertices], np.int64)
    fields = graph.fields if earlier.fields is None else np.append(earlier.fields, 0.0)[before]
    return replace(graph, fields=fields, offset=earlier.offset).on_vertices(np.argsort(before, kind="stable"))


def renamed(graph: Graph, vertex: int, text: str) -> Graph:
    """The graph with a vertex's name changed. The name must be new."""
    name = " ".join(text.split())
    if not name:
        raise InputError("a vertex needs a name")
    if name != graph.vertices[vertex] and name in graph.vertices:
        raise InputError(f"there is already a vertex {name}")
    return replace(graph, vertices=(*graph.vertices[:vertex], name, *graph.vertices[vertex + 1 :]))


def weight_text(graph: Graph, edge: int) -> str:
    """An edge's weight, as it is offered for editing."""
    return "1" if graph.weights is None else f"{graph.weights[edge]:.12g}"


def field_text(graph: Graph, vertex: int) -> str:
    """A vertex's field, as it is offered for editing."""
    return "0" if graph.fields is None else f"{graph.fields[vertex]:.12g}"


def _typed_number(text: str, what: str) -> float:
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"a {what} is a number, such as 2 or 0.5")
    return number


def with_field(graph: Graph, vertex: int, text: str) -> Graph:
    """The graph with a vertex's field as typed."""
    fields = np.zeros(len(graph.vertices)) if graph.fields is None else graph.fields.copy()
    fields[vertex] = _typed_number(text, "field")
    return replace(graph, fields=fields if fields.any() else None)


def reweighted(graph: Graph, edge: int, text: str) -> Graph:
    """The graph with an edge's weight as typed."""
    weights = np.ones(len(graph.ends)) if graph.weights is None else graph.weights.astype(np.float64)
    weights[edge] = _typed_number(text, "weight")
    return replace(graph, weights=weights_unless_all_one(weights))


def turned(graph: Graph, edge: int) -> Graph:
    """The graph with one arc reversed."""
    ends = graph.ends.copy()
    ends[edge] = graph.ends[edge, ::-1]
    return replace(graph, ends=ends)
