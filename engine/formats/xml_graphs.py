"""GraphML and GEXF. They are read here because networkx forgets the order of edges."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.declared import Declared, edges_to_write, vertices_to_write
from tallyscope.engine.formats.reading import FORMATS, Ceiling, Format, Reading, only_the_first
from tallyscope.engine.problems.graph import MAX_VERTICES, Graph

_TAGS = Ceiling(5_000_000, "tags", "<")
_NODES = Ceiling(MAX_VERTICES, "vertices", ("<node ",))
_DIRECTED = {
    "true": True,
    "1": True,
    "directed": True,
    "false": False,
    "0": False,
    "undirected": False,
    "mutual": False,
}


def _graph_in(text: str) -> tuple[Element, Element, list[str]]:
    """The root and its first graph, with namespaces dropped from tags."""
    if "<!ENTITY" in text:
        raise InputError("XML that defines entities is not read")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        line = error.position[0] + text.count("\n", 0, len(text) - len(text.lstrip()))
        raise InputError(f"it is not well-formed XML: {str(error).partition(':')[0]}", line=line) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    graphs = root.findall("graph")
    if not graphs:
        raise InputError("it has no <graph> element")
    return root, graphs[0], list(only_the_first(len(graphs)))


def read_graphml(text: str) -> Reading:
    root, top, notes = _graph_in(text)
    if top.find(".//hyperedge") is not None:
        raise InputError("hyperedges are not supported")
    keys = root.findall("key")
    titles = {key.get("id"): key.get("attr.name", "").lower() for key in keys}
    defaults = {
        tag: {
            titles[key.get("id")]: key.findtext("default")
            for key in keys
            if key.get("for", "all") in (tag, "all")
        }
        for tag in ("node", "edge")
    }

    def data(element: Element) -> dict[str, str | None]:
        own = {
            titles.get(each.get("key"), each.get("key", "")): each.text for each in element.findall("data")
        }
        return defaults[element.tag] | own

    graph = Declared(top.get("edgedefault", "").lower() == "directed")
    graph.notes = notes
    for node in top.iter("node"):
        key, fields, drawn = node.get("id", ""), data(node), node.find("data/*/Geometry")  # as yEd draws it
        graph.add_vertex(key, fields.get("label") or fields.get("name") or node.findtext("data/*/NodeLabel"))
        place = fields if drawn is None else drawn.attrib
        graph.place(key, place.get("x"), place.get("y"))
    for edge in top.iter("edge"):
        directed = _DIRECTED.get(edge.get("directed", "").lower())
        graph.add_edge(edge.get("source"), edge.get("target"), data(edge).get("weight"), directed)
    return graph.reading()


def read_gexf(text: str) -> Reading:
    _, top, notes = _graph_in(text)
    graph = Declared(top.get("defaultedgetype", "").lower() == "directed")
    graph.notes = notes
    for node in top.iter("node"):
        graph.add_vertex(node.get("id"), node.get("label"))
        for position in node.findall("position"):
            graph.place(node.attrib["id"], position.get("x"), position.get("y"), upwards=True)
    for edge in top.iter("edge"):
        directed = _DIRECTED.get(edge.get("type", "").lower())
        graph.add_edge(edge.get("source"), edge.get("target"), edge.get("weight"), directed)
    return graph.reading()


def graphml_text(graph: Graph) -> str:
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for name, owner in _graphml_keys(graph):
        SubElement(root, "key", {"id": name, "for": owner, "attr.name": name, "attr.type": "double"})
    top = SubElement(root, "graph", edgedefault="directed" if graph.directed else "undirected")
    for _, name, position in vertices_to_write(graph):
        node = SubElement(top, "node", id=name)
        for axis, value in zip("xy", position or (), strict=False):
            SubElement(node, "data", key=axis).text = str(value)
    for tail, head, weight in edges_to_write(graph):
        edge = SubElement(top, "edge", source=graph.vertices[tail], target=graph.vertices[head])
        if weight is not None:
            SubElement(edge, "data", key="weight").text = str(weight)
    return _text_of(root)


def _graphml_keys(graph: Graph) -> Iterator[tuple[str, str]]:
    if graph.positions is not None:
        yield from (("x", "node"), ("y", "node"))
    if graph.weights is not None:
        yield "weight", "edge"


def gexf_text(graph: Graph) -> str:
    space = "http://www.gexf.net/1.2draft"
    root = Element("gexf", {"xmlns": space, "xmlns:viz": f"{space}/viz", "version": "1.2"})
    top = SubElement(root, "graph", defaultedgetype="directed" if graph.directed else "undirected")
    nodes, edges = SubElement(top, "nodes"), SubElement(top, "edges")
    for vertex, name, position in vertices_to_write(graph):
        node = SubElement(nodes, "node", id=str(vertex), label=name)
        if position:
            SubElement(node, "viz:position", x=str(position[0]), y=str(-position[1]), z="0")
    for place, (tail, head, weight) in enumerate(edges_to_write(graph)):
        edge = SubElement(edges, "edge", id=str(place), source=str(tail), target=str(head))
        if weight is not None:
            edge.set("weight", str(weight))
    return _text_of(root)


def _text_of(root: Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


for _name, _title, _read, _write in (
    ("graphml", "GraphML", read_graphml, graphml_text),
    ("gexf", "GEXF", read_gexf, gexf_text),
):
    _opening = re.compile(rf"\s*+(?=<).{{0,5000}}?<(\w+:)?{_name}[\s>]", re.DOTALL)
    FORMATS.add(
        Format(
            _name,
            _title,
            5,
            (f".{_name}", ".xml"),
            _opening.match,
            _read,
            write={Graph: _write},
            ceilings=(_TAGS, _NODES),
        )
    )
