"""Graphs out, as edge lists and edge tables."""

import re
from dataclasses import replace

import numpy as np

from tallyscope.engine.formats.cells import csv_text, plain_number, quoted
from tallyscope.engine.formats.plain.edge_headings import could_head_a_column
from tallyscope.engine.formats.plain.layouts import choose_layout
from tallyscope.engine.formats.reading import fitting
from tallyscope.engine.formats.rows import MAX_HEADING_ROWS
from tallyscope.engine.instances.graph import Graph

# Each is too long to pass for an edge in a program that has no comments.
_STATEMENTS = {
    None: "# edges: one on each line",
    False: "# undirected: one edge on each line",
    True: "# directed: one arc on each line",
}


def bare_edges_text(graph: Graph, in_order: bool = False) -> str:
    """Nothing but edges, which networkx and igraph both read, wherever those give the graph again.

    The vertices then go by first appearance, unless `in_order` forbids that to change their order.
    """
    if in_order and not _edges_declare_vertices(graph):
        return edge_list_text(graph)
    if graph.directed or len(np.unique(graph.ends)) < len(graph.vertices):
        return edge_list_text(graph)
    text = ncol_text(graph)
    again = fitting(choose_layout, text, Graph, False)
    if len(again) == 1 and again[0].format == "edges":
        read = again[0].instance
        if set(read.vertices) == set(graph.vertices) and len(read.ends) == len(graph.ends):
            return text
    return edge_list_text(graph)


def ncol_text(graph: Graph) -> str:
    """Two names a line, and any weight."""
    if graph.directed is False and graph.lists_every_edge_both_ways():
        graph = replace(graph, ends=np.sort(graph.ends))  # or parallel edges would be read as one
    names = [name if re.fullmatch(r"\w[^\s,;|\"#]*", name) else quoted(name) for name in graph.vertices]
    return "".join(f"{line}\n" for line in _edge_lines(graph, names, " "))


def edge_list_text(graph: Graph, links: bool = False) -> str:
    """With the direction and the order of vertices. With `links`, edges are written "a -- b" or "a -> b"."""
    names = [name if re.fullmatch(r"\w[\w.]*", name) else quoted(name) for name in graph.vertices]
    link = {None: " ", False: " -- ", True: " -> "}[graph.directed if links else None]
    lines = _edge_lines(graph, names, link)
    if not _edges_declare_vertices(graph) or any(
        map(could_head_a_column, graph.vertices[: 2 * MAX_HEADING_ROWS])
    ):
        lines = names + lines
    return "\n".join([_STATEMENTS[graph.directed], *lines]) + "\n"


def _edge_lines(graph: Graph, names: list[str], link: str) -> list[str]:
    lines = [f"{names[tail]}{link}{names[head]}" for tail, head in graph.ends.tolist()]
    if graph.weights is None:
        return lines
    return [
        f"{line} {plain_number(weight)}" for line, weight in zip(lines, graph.weights.tolist(), strict=True)
    ]


def edge_table_text(graph: Graph) -> str:
    """With the columns that Gephi reads. A row with no target declares a vertex."""
    kind = [] if graph.directed is None else ["Directed" if graph.directed else "Undirected"]
    rows: list[list[object]] = [
        [graph.vertices[tail], graph.vertices[head], *kind] for tail, head in graph.ends.tolist()
    ]
    header: list[object] = ["Source", "Target", *["Type"] * len(kind)]
    if graph.weights is not None:
        header.append("Weight")
        rows = [[*row, weight] for row, weight in zip(rows, graph.weights.tolist(), strict=True)]
    if not _edges_declare_vertices(graph):
        rows[:0] = ([name, *[""] * (len(header) - 1)] for name in graph.vertices)
    return csv_text([header, *rows])


def _edges_declare_vertices(graph: Graph) -> bool:
    return list(dict.fromkeys(graph.ends.ravel().tolist())) == list(range(len(graph.vertices)))
