"""Graphs out, in Graphviz's DOT language."""

import re
from collections.abc import Iterator

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import plain_number
from tallyscope.engine.formats.graphs.declared import edges_to_write, vertices_to_write
from tallyscope.engine.instances.graph import Graph

HTML_NAME = r"<(?:[^<>]|<[^<>]*+>)*+>"
_POINTS_A_UNIT = 72


def dot_text(graph: Graph) -> str:
    """Graphviz reads it back with the same names, and draws them as they are."""
    return "\n".join(_dot_lines(graph)) + "\n"


def _dot_lines(graph: Graph) -> Iterator[str]:
    names = list(map(_written, graph.vertices))
    yield "digraph {" if graph.directed else "graph {"
    for vertex, name, data in vertices_to_write(graph):
        attributes = []
        if "x" in data:
            attributes.append(f'pos="{data["x"] * _POINTS_A_UNIT:g},{0 - data["y"] * _POINTS_A_UNIT:g}"')
        if "field" in data:
            attributes.append(f'field="{plain_number(data["field"])}"')
        if "\\" in name or "&" in name:  # which begin escapes in a label
            attributes.append("label=" + _written(name.replace("\\", "\\\\").replace("&", "&amp;")))
        yield f"  {names[vertex]} [{', '.join(attributes)}];" if attributes else f"  {names[vertex]};"
    for tail, head, weight in edges_to_write(graph):
        weighted = "" if weight is None else f' [weight="{plain_number(weight)}"]'
        yield f"  {names[tail]} {'->' if graph.directed else '--'} {names[head]}{weighted};"
    yield "}"


def _written(name: str) -> str:
    """A lone backslash cannot stand before a quotation mark, but can between < and >."""
    if not re.search(r'\\("|\n|\Z)', name.replace("\\\\", "")):
        return '"{}"'.format(name.replace('"', '\\"'))
    if not re.fullmatch(HTML_NAME, f"<{name}>"):
        raise InputError(f"DOT has no way to write the name {name}")
    return f"<{name}>"
