"""GraphML and GEXF. They are read here because networkx forgets the order of edges."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import number
from tallyscope.engine.formats.graphs.declared import Declared, edges_to_write, vertices_to_write
from tallyscope.engine.formats.reading import FORMATS, Ceiling, Format, Reading, only_the_first
from tallyscope.engine.instances.graph import MAX_VERTICES, Graph

_TAGS = Ceiling(5_000_000, "tags", "<")
_ATTRIBUTES = Ceiling(15_000_000, "attributes", "=")
_NODES = Ceiling(MAX_VERTICES, "vertices", ("<node ",))
_CHARACTERS_AT_ONCE = 4_000_000
_DIRECTED = dict.fromkeys(("true", "1", "directed", "mutual"), True) | dict.fromkeys(
    ("false", "0", "undirected"), False
)


def _graph_in(text: str) -> tuple[Element, Element, list[str]]:
    """The root and its first graph, with namespaces dropped from tags."""
    if "<!ENTITY" in text:
        raise InputError("XML that defines entities is not read")
    parser, first = ElementTree.XMLParser(), len(text) - len(text.lstrip())
    try:
        for start in range(first, len(text), _CHARACTERS_AT_ONCE):
            parser.feed(text[start : start + _CHARACTERS_AT_ONCE])
        root: Element = parser.close()
    except ElementTree.ParseError as error:
        line = error.position[0] + text.count("\n", 0, first)
        raise InputError(f"it is not well-formed XML: {str(error).partition(':')[0]}", line=line) from None
    for element in root.iter():
        element.tag = sys.intern(element.tag.rpartition("}")[2])
    graphs = root.findall("graph")
    if not graphs:
        raise InputError("it has no <graph> element")
    return root, graphs[0], list(only_the_first(len(graphs)))


def _is_directed(element: Element, attribute: str, default: bool) -> bool:
    word = element.get(attribute, "").strip().lower()
    if word and word not in _DIRECTED:
        raise InputError(f"{attribute}={word[:30]!r} says neither directed nor undirected")
    return _DIRECTED.get(word, default)


class _Attributes:
    """The attributes that a file declares for its vertices or for its edges."""

    def __init__(self, declarations: Iterable[Element], title: str):
        self._titles: dict[str, str] = {}
        self._defaults: dict[str, str] = {}
        for each in declarations:
            name = self._titles[each.get("id", "")] = (each.get(title) or each.get("id", "")).strip().lower()
            if default := each.findtext("default", "").strip():
                self._defaults[name] = default

    def of(self, values: Iterable[tuple[str, str | None]]) -> dict[str, str]:
        """Values by title, from an element's own values by id."""
        own: dict[str, str] = {}
        for key, value in values:
            name = self._titles.get(key, key.lower())
            if not value or value.isspace():
                continue
            if (
                own.setdefault(name, value) != value
                and name == "weight"
                and number(own[name]) != number(value)
            ):
                raise InputError(f"an edge has two weights, {own[name][:30]} and {value[:30]}")
        return self._defaults | own


def read_graphml(text: str) -> Reading:
    """Nested graphs are flattened, and each gives its own edges their direction."""
    root, top, notes = _graph_in(text)
    if top.find(".//hyperedge") is not None:
        raise InputError("hyperedges are not supported")
    if top.find(".//locator") is not None:
        raise InputError("a <locator> puts part of the graph in another file, which is not read")
    declared = {
        tag: _Attributes(
            (key for key in root.findall("key") if key.get("for", "all") in (tag, "all")), "attr.name"
        )
        for tag in ("node", "edge")
    }

    def data(element: Element) -> dict[str, str]:
        own = [(each.get("key", ""), each.text) for each in element.findall("data")]
        return declared[element.tag].of([*own, ("weight", element.get("weight"))])

    graph = Declared(_is_directed(top, "edgedefault", False))
    graph.notes = notes
    for node in top.iter("node"):
        key, fields, drawn = node.get("id", ""), data(node), node.find("data/*/Geometry")  # as yEd draws it
        graph.add_vertex(key, fields.get("label") or fields.get("name") or node.findtext("data/*/NodeLabel"))
        graph.describe(key, fields)
        place = fields if drawn is None else drawn.attrib
        graph.place(key, place.get("x"), place.get("y"))
    nested = {
        edge: _is_directed(inner, "edgedefault", bool(graph.directed))
        for inner in top.iterfind(".//graph")
        for edge in inner.findall("edge")
    }
    for edge in top.iter("edge"):
        directed = _is_directed(edge, "directed", nested.get(edge, bool(graph.directed)))
        graph.add_edge(edge.get("source"), edge.get("target"), data(edge), directed)
        edge.attrib.clear()  # to make room for the graph
    return graph.reading()


def read_gexf(text: str) -> Reading:
    """A mutual edge is an arc each way, unless the graph is undirected."""
    _, top, notes = _graph_in(text)
    declared = {
        tag: _Attributes(top.iterfind(f"attributes[@class='{tag}']/attribute"), "title")
        for tag in ("node", "edge")
    }

    def data(element: Element) -> dict[str, str]:
        values = element.findall("attvalues/attvalue")
        own = [(each.get("for") or each.get("id", ""), each.get("value")) for each in values]
        return declared[element.tag].of([*own, ("weight", element.get("weight"))])

    graph = Declared(_is_directed(top, "defaultedgetype", False))
    graph.notes = notes
    if top.get("mode") == "dynamic":
        graph.notes.append("Times are ignored, so every vertex and edge is present.")
    for node in top.iter("node"):
        graph.add_vertex(node.get("id"), node.get("label"))
        graph.describe(node.attrib["id"], data(node))
        for position in node.findall("position"):
            graph.place(node.attrib["id"], position.get("x"), position.get("y"), upwards=True)
    for edge in top.iter("edge"):
        tail, head = edge.get("source"), edge.get("target")
        mutual = edge.get("type", top.get("defaultedgetype", "")).strip().lower() == "mutual"
        directed = bool(graph.directed) if mutual else _is_directed(edge, "type", bool(graph.directed))
        graph.add_edge(tail, head, data(edge), directed)
        if mutual and directed and tail != head:
            graph.add_edge(head, tail, data(edge), directed)
        edge.attrib.clear()
    return graph.reading()


def graphml_text(graph: Graph) -> str:
    """networkx names a vertex by its id, and igraph by its name, so both are given."""
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for name, owner, kind in _graphml_keys(graph):
        SubElement(root, "key", {"id": name, "for": owner, "attr.name": name, "attr.type": kind})
    top = SubElement(root, "graph", edgedefault="directed" if graph.directed else "undirected")
    for _, name, data in vertices_to_write(graph):
        node = SubElement(top, "node", id=name)
        for key, value in {"name": name, **data}.items():
            SubElement(node, "data", key=key).text = str(value)
    for tail, head, weight in edges_to_write(graph):
        edge = SubElement(top, "edge", source=graph.vertices[tail], target=graph.vertices[head])
        if weight is not None:
            SubElement(edge, "data", key="weight").text = str(weight)
    return _text_of(root)


def _graphml_keys(graph: Graph) -> Iterator[tuple[str, str, str]]:
    yield "name", "node", "string"
    for _, _, data in islice(vertices_to_write(graph), 1):
        yield from ((key, "node", "double") for key in data)
    if graph.weights is not None:
        yield "weight", "edge", "double"


def gexf_text(graph: Graph) -> str:
    """In version 1.2, which both Gephi and networkx read."""
    space = "http://www.gexf.net/1.2draft"
    root = Element("gexf", {"xmlns": space, "xmlns:viz": f"{space}/viz", "version": "1.2"})
    top = SubElement(root, "graph", defaultedgetype="directed" if graph.directed else "undirected")
    if graph.fields is not None:
        declared = SubElement(top, "attributes", {"class": "node"})
        SubElement(declared, "attribute", id="field", title="field", type="double")
    nodes, edges = SubElement(top, "nodes"), SubElement(top, "edges")
    for _, name, data in vertices_to_write(graph):
        node = SubElement(nodes, "node", id=name, label=name)
        if "field" in data:
            SubElement(
                SubElement(node, "attvalues"), "attvalue", {"for": "field", "value": str(data["field"])}
            )
        if "x" in data:
            SubElement(node, "viz:position", x=str(data["x"]), y=str(-data["y"]), z="0")
    for place, (tail, head, weight) in enumerate(edges_to_write(graph)):
        edge = SubElement(
            edges, "edge", id=str(place), source=graph.vertices[tail], target=graph.vertices[head]
        )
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
            ceilings=(_TAGS, _ATTRIBUTES, _NODES),
        )
    )
