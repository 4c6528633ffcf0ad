"""GML. It is read here because networkx refuses vertices without labels, and parallel edges."""

import html
import re
import sys
from collections.abc import Iterator
from typing import Any

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.graphs.declared import Declared, edges_to_write, vertices_to_write
from tallyscope.engine.formats.reading import FORMATS, SEPARATORS, Ceiling, Format, Reading, only_the_first
from tallyscope.engine.instances.graph import MAX_VERTICES, Graph

_OPENING = re.compile(r"^[ \t]*graph\s*+\[", re.IGNORECASE | re.MULTILINE)
_TOKEN = re.compile(r'"[^"]*"|#.*|[^\s[\]"]+|[][\n"]')
_ENTITY = re.compile(r"&(#[0-9]{1,7}|#x[0-9a-fA-F]{1,6}|\w{1,30});")
_LISTS = Ceiling(2_000_000, "lists in brackets", "[")
_NODES = Ceiling(MAX_VERTICES, "vertices", ("node [", "node[", "node\n"))
_ONCE = {"id", "source", "target", "weight", "value", "directed"}
_DIRECTED = {"0": False, "false": False, "1": True, "true": True}
Record = dict[str, Any]  # by key in lower case: text, or another record


def read_gml(text: str) -> Reading:
    """The first graph. An edge's weight may be called its value."""
    opening = _OPENING.search(text)
    graph, graphs, edges = Declared(False, values_weigh=True), 0, []
    for path, record, line in _records(text, opening.start() if opening else 0):  # above it are only remarks
        if path == ["graph"]:
            graph.directed = graph.directed if graphs else _is_directed(record, False, line)
            graphs += 1
        elif path == ["graph", "node"] and not graphs:
            graph.add_vertex(_text(record, "id"), _text(record, "label") or _text(record, "name"), line)
            graph.describe(record["id"], record)
            drawn = record["graphics"] if isinstance(record.get("graphics"), dict) else record
            graph.place(record["id"], drawn.get("x"), drawn.get("y"))
        elif path == ["graph", "edge"] and not graphs:
            edges.append((record, line))  # “directed” may come after them
    if not graphs:
        raise InputError("there is no “graph [”")
    graph.notes += only_the_first(graphs)
    for record, line in edges:
        directed = _is_directed(record, bool(graph.directed), line)
        graph.add_edge(_text(record, "source"), _text(record, "target"), record, directed, line)
    return graph.reading()


def _text(record: Record, key: str) -> str | None:
    return record[key] if isinstance(record.get(key), str) else None


def _is_directed(record: Record, default: bool, line: int) -> bool:
    word = str(record.pop("directed", default)).lower()
    if word not in _DIRECTED:
        raise InputError("“directed” must be 0 or 1", line=line)
    return _DIRECTED[word]


def _records(text: str, start: int) -> Iterator[tuple[list[str], Record, int]]:
    """Each list of the two outer levels as it closes, with the keys that lead to it and its first line."""
    opened: list[tuple[str, Record, int]] = [("", {}, 0)]
    key, line = "", text.count("\n", 0, start) + 1
    for found in _TOKEN.finditer(text, start):
        token = found[0]
        line += token.count("\n")
        if token[0] in "\n#":
            continue
        if token == '"':
            raise InputError("this quotation mark is never closed", line=line)
        if key and token != "]":
            record = opened[-1][1]
            if key in _ONCE and key in record:
                raise InputError(f"“{key}” is given twice", line=line)
            record[key] = {} if token == "[" else _unescaped(token.strip('"'))
            if token == "[":
                opened.append((key, record[key], line))
            key = ""
        elif token == "]" and not key and len(opened) > 1:
            if len(opened) <= 3:
                yield [each[0] for each in opened[1:]], *opened[-1][1:]
            opened.pop()
        elif token[0].isalpha() or token[0] == "_":
            key = sys.intern(token.lower())
        else:
            raise InputError(
                f"expected {f'a value of {key}' if key else 'a key'}, not {token[:30]!r}", line=line
            )
    if len(opened) > 1:
        raise InputError("it ends before every [ is closed", line=line)


def _unescaped(text: str) -> str:
    """Only an entity with its semicolon counts, so that a name such as R&copy stays."""
    return _ENTITY.sub(lambda found: html.unescape(found[0]), text) if "&" in text else text


def _real(value: float) -> str:
    """A real number must have a point."""
    return re.sub(r"^(-?\d)e", r"\1.0e", str(float(value)))


def gml_text(graph: Graph) -> str:
    """A graph as GML, in ASCII."""
    lines = ["graph [", f"  directed {int(bool(graph.directed))}", "  multigraph 1"]
    for vertex, name, data in vertices_to_write(graph):
        # igraph knows only the entities that have names, and networkx only ASCII.
        label = (
            name.replace("&", "&amp;").replace('"', "&quot;").encode("ascii", "xmlcharrefreplace").decode()
        )
        drawn = " graphics [ x {x:f} y {y:f} ]".format(**data) if "x" in data else ""
        field = f" field {_real(data['field'])}" if "field" in data else ""
        lines.append(f'  node [ id {vertex} label "{label}"{field}{drawn} ]')
    for tail, head, weight in edges_to_write(graph):
        weighted = "" if weight is None else f" weight {_real(weight)}"
        lines.append(f"  edge [ source {tail} target {head}{weighted} ]")
    return "\n".join([*lines, "]\n"])


def _recognises(text: str) -> bool:
    return bool(_OPENING.search(text) and re.search(r"\bnode\s*+\[\s*+(id|label)\s", text, re.IGNORECASE))


FORMATS.add(
    Format(
        "gml",
        "GML",
        31,
        (".gml",),
        _recognises,
        read_gml,
        write={Graph: gml_text},
        ceilings=(_LISTS, _NODES, SEPARATORS),
    )
)
