"""Node-link JSON, as networkx and D3 write it."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.graphs.declared import Declared, edges_to_write, vertices_to_write
from tallyscope.engine.formats.reading import FORMATS, Ceiling, Format, Reading
from tallyscope.engine.instances.graph import MAX_EDGES, MAX_VERTICES, Graph, check_graph_size

_OPENING = re.compile(r'\s*+\{.*?"(nodes|links|edges)"\s*+:\s*+\[', re.DOTALL)
_NODES, _COMMA = re.compile(r'"nodes"\s*+:\s*+\[\s*+'), re.compile(r"\s*+,\s*+")
_CEILINGS = (
    Ceiling(MAX_EDGES, "edges", ('"source"',)),
    Ceiling(MAX_VERTICES + MAX_EDGES + 100, "objects and lists", "{["),
    Ceiling(20_000_000, "commas", ","),
)
Record = dict[str, Any]


def read_node_link(text: str) -> Reading:
    """Edges keep their order, which networkx's reader forgets."""
    _refuse_too_many_nodes(text)
    document = _document(text)
    nodes, links = _records(document["nodes"]), _records(document.get("links", document.get("edges")))
    check_graph_size(len(nodes), len(links))
    graph = Declared(_flag(document, "directed", False), values_weigh=True)
    keys = [_name(node.get("id", node.get("name", place))) for place, node in enumerate(nodes)]
    for key, node in zip(keys, nodes, strict=True):
        graph.add_vertex(key, _name(node.get("label", node.get("name"))))
        graph.describe(key, node)
        graph.place(key, node.get("x"), node.get("y"))
    key_of, multigraph = _finder(keys, links, graph.notes), _flag(document, "multigraph", True)
    edges: dict[object, Record] = {}
    for place, link in enumerate(links):
        link["source"], link["target"] = ends = key_of(link["source"]), key_of(link["target"])
        pair = ends if graph.directed else (min(ends), max(ends))
        same = (pair, _name(link["key"])) if "key" in link else place
        edges.setdefault(same if multigraph else pair, link).update(link)
    for link in edges.values():
        source, target = link.pop("source"), link.pop("target")
        graph.add_edge(source, target, link, _flag(link, "directed", bool(graph.directed)))
    return graph.reading()


def _refuse_too_many_nodes(text: str) -> None:
    """Decodes only as many as are allowed, since the edges may take ten times as long."""
    found = _NODES.search(text) if len(text) > 4 * MAX_VERTICES else None
    if not found or text.count("{", found.end()) <= MAX_VERTICES:
        return
    decode, nodes = json.JSONDecoder().raw_decode, 0
    with suppress(ValueError, RecursionError):  # which reading it whole will explain
        while found and nodes <= MAX_VERTICES:
            found, nodes = _COMMA.match(text, decode(text, found.end())[1]), nodes + 1
    check_graph_size(nodes)


def _document(text: str) -> Record:
    try:
        document = json.loads(text, parse_float=str)  # so that 1e-400 does not become 0
    except json.JSONDecodeError as error:
        raise InputError(f"it is not valid JSON: {error.msg}", line=error.lineno) from None
    except (RecursionError, ValueError):
        raise InputError("its JSON is nested too deep, or has too long a number") from None
    if (
        not isinstance(document, dict)
        or "nodes" not in document
        or ("links" in document) == ("edges" in document)
    ):
        raise InputError("JSON is read as a graph, which needs “nodes”, and either “links” or “edges”")
    return document


def _records(items: object) -> list[Record]:
    """With keys in lower case, and with the attributes that some programs keep a level down."""
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError('vertices and edges must be lists of objects, such as {"id": "a"}')
    for place, item in enumerate(items):
        for inner in ("data", "attributes", "metadata"):
            item |= item[inner] if isinstance(item.get(inner), dict) else {}
        items[place] = (
            item if "".join(item).islower() else {key.lower(): value for key, value in item.items()}
        )
    return items


def _flag(record: Record, key: str, default: bool) -> bool:
    if record.get(key, default) not in (True, False):
        raise InputError(f"“{key}” must be true or false")
    return bool(record.get(key, default))


def _name(value: object) -> str:
    """networkx writes a tuple as a list, and D3 may write an edge's whole vertex."""
    value = value.get("id", value.get("name")) if isinstance(value, dict) else value
    text = "" if value is None else str(tuple(value) if isinstance(value, list) else value)
    return sys.intern(text.encode(errors="replace").decode())


def _finder(keys: list[str], links: list[Record], notes: list[str]) -> Callable[[Any], str]:
    """An edge gives its ends by id or, in older files, by their places in the list."""
    ends, known = [link.get(end) for link in links for end in ("source", "target")], set(keys)
    stray = next((end for end in map(_name, ends) if end not in known), None)
    if stray is None:
        return _name
    if not all(type(end) is int and 0 <= end < len(keys) for end in ends):
        raise InputError(
            f"no vertex has the id {stray[:30]!r}" if stray else "an edge lacks its source or target"
        )
    notes.append("Edges give their ends by place in the list of vertices, counting from 0.")
    return keys.__getitem__


def node_link_text(graph: Graph) -> str:
    """As networkx's `node_link_graph` reads it."""
    names = graph.vertices
    nodes = [{"id": name, **data} for _, name, data in vertices_to_write(graph)]
    edges = [
        {"source": names[tail], "target": names[head]} | ({} if weight is None else {"weight": weight})
        for tail, head, weight in edges_to_write(graph)
    ]
    document = {
        "directed": bool(graph.directed),
        "multigraph": True,
        "graph": {},
        "nodes": nodes,
        "edges": edges,
    }
    return json.dumps(document) + "\n"


FORMATS.add(
    Format(
        "node-link",
        "node-link JSON",
        6,
        (".json",),
        _OPENING.match,
        read_node_link,
        write={Graph: node_link_text},
        ceilings=_CEILINGS,
    )
)
