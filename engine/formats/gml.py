"""GML. It is read here because networkx refuses vertices without labels, and parallel edges."""

import html
import re
from typing import Any

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.declared import Declared, edges_to_write, vertices_to_write
from tallyscope.engine.formats.reading import FORMATS, SEPARATORS, Ceiling, Format, Reading, only_the_first
from tallyscope.engine.problems.graph import MAX_VERTICES, Graph

_OPENING = re.compile(r"^[ \t]*graph\s*+\[", re.IGNORECASE | re.MULTILINE)
_TOKEN = re.compile(r'"[^"]*"|#.*|[^\s[\]"]+|[][\n"]')
_LISTS = Ceiling(2_000_000, "lists in brackets", "[")
_NODES = Ceiling(MAX_VERTICES, "vertices", ("node [", "node[", "node\n"))
Record = list[tuple[str, Any, int]]  # keys with their values and lines


def read_gml(text: str) -> Reading:
    opening = _OPENING.search(text)
    start = opening.start() if opening else 0  # above it there are only remarks
    graphs = [value for key, value, _ in _records(text, start) if key == "graph" and isinstance(value, list)]
    if not graphs:
        raise InputError("there is no “graph [”")
    graph = Declared(_fields(graphs[0]).get("directed", "0") not in ("0", "false"))
    graph.notes += only_the_first(len(graphs))
    for kind, record, line in graphs[0]:
        fields = _fields(record)
        if kind == "node":
            graph.add_vertex(fields.get("id"), fields.get("label") or fields.get("name"), line)
            drawn = next((_fields(value) for key, value, _ in record if key == "graphics"), fields)
            graph.place(fields["id"], drawn.get("x"), drawn.get("y"))
        elif kind == "edge":
            weight = fields.get("weight") or fields.get("value")
            graph.add_edge(fields.get("source"), fields.get("target"), weight, line=line)
    return graph.reading()


def _fields(record: Record | str) -> dict[str, str]:
    return (
        {} if isinstance(record, str) else {key: value for key, value, _ in record if isinstance(value, str)}
    )


def _records(text: str, start: int) -> Record:
    opened: list[Record] = [[]]
    key, line = "", text.count("\n", 0, start) + 1
    for token in _TOKEN.findall(text, start):
        line += token.count("\n")
        if token[0] in "\n#":
            continue
        if token == '"':
            raise InputError("this quotation mark is never closed", line=line)
        if key and token != "]":
            value: Any = [] if token == "[" else html.unescape(token.strip('"'))
            opened[-1].append((key, value, line))
            opened += [value] * (token == "[")
            key = ""
        elif token == "]" and not key and len(opened) > 1:
            opened.pop()
        elif token[0].isalpha() or token[0] == "_":
            key = token.lower()
        else:
            raise InputError(
                f"expected {f'a value of {key}' if key else 'a key'}, not {token[:30]!r}", line=line
            )
    if len(opened) > 1:
        raise InputError("it ends before every [ is closed", line=line)
    return opened[0]


def gml_text(graph: Graph) -> str:
    lines = ["graph [", f"  directed {int(bool(graph.directed))}", "  multigraph 1"]
    for vertex, name, position in vertices_to_write(graph):
        label = html.escape(name).encode("ascii", "xmlcharrefreplace").decode()
        drawn = " graphics [ x {:f} y {:f} ]".format(*position) if position else ""
        lines.append(f'  node [ id {vertex} label "{label}"{drawn} ]')
    for tail, head, weight in edges_to_write(graph):
        # A real number must have a point.
        weighted = "" if weight is None else re.sub(r"^( weight -?\d)e", r"\1.0e", f" weight {weight}")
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
