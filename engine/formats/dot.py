"""Graphviz's DOT language."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, product
from typing import Any

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import plain_number, skipped_titles
from tallyscope.engine.formats.declared import Declared, edges_to_write, vertices_to_write
from tallyscope.engine.formats.reading import FORMATS, Format, Reading
from tallyscope.engine.problems.graph import Graph, check_graph_size

MAX_DOT_CHARACTERS = 10_000_000
_MAX_NESTING = 100
_POINTS_A_UNIT = 72
_OPENING = re.compile(
    r'^[ \t]*(strict\s++)?(di)?graph\b\s*+("[^"\n]*"|\w++)?\s*+\{', re.IGNORECASE | re.MULTILINE
)
_GRAMMAR = r"""
start: graph+
graph: [STRICT] KIND [name] block
block: "{" (_statement ";"?)* "}"
_statement: defaults | setting | chain
defaults: (KIND | PART) attributes
setting: name "=" name
chain: _end (LINK _end)* [attributes]
_end: vertices | subgraph
vertices: vertex ("," vertex)*
vertex: name (":" name)*
subgraph: [_SUBGRAPH] block | _SUBGRAPH name block
attributes: ("[" (attribute (";" | ",")?)* "]")+
attribute: name ["=" name]
name: WORD | HTML | QUOTED ("+" QUOTED)*

STRICT.2: /strict\b/i
KIND.2: /(di)?graph\b/i
PART.2: /(node|edge)\b/i
_SUBGRAPH.2: /subgraph\b/i
LINK.2: "--" | "->"
WORD: /-?(\.[0-9]+|[0-9]+\.[0-9]*)|-?[\w\u0080-\uffff]+/
QUOTED: /"([^"\\]|\\.)*+"/s
HTML: /<([^<>]|<[^<>]*+>)*+>/
%ignore /\s+|(\/\/|#)[^\n]*/
%ignore /\/\*.*?\*\//s
"""


def read_dot(text: str) -> Reading:
    from lark import UnexpectedInput

    if len(text) > MAX_DOT_CHARACTERS:
        raise InputError(f"a DOT file may have at most {MAX_DOT_CHARACTERS:,} characters")
    opening = _OPENING.search(text)
    above = text[: opening.start()] if opening else ""
    titled = above.strip() and not re.search(r"[#/{]", above)
    try:
        first, *others = (
            _parser().parse("\n" * above.count("\n") + text[len(above) :] if titled else text).children
        )
    except UnexpectedInput as error:
        found = getattr(error, "token", None) or getattr(error, "char", "")
        cause = f"“{found[:30]}” is out of place" if found else "it ends too soon"
        raise InputError(cause, line=error.line, column=error.column) from None
    strict, kind, _, block = first.children
    reader = _Reader(kind.lower() == "digraph", strict is not None)
    reader.block(block, {}, 0)
    reader.graph.notes += skipped_titles([1] if titled else [])
    reader.graph.notes += [f"Only the first of its {len(others) + 1} graphs was read."] * bool(others)
    return reader.reading()


class _Reader:
    def __init__(self, directed: bool, strict: bool):
        self.graph = Declared(directed)
        self._strict = strict
        self._edges: dict[object, tuple[str, str, str | None, int]] = {}
        self._pairs = 0
        self._subgraphs: dict[str, dict[str, None]] = {}

    def reading(self) -> Reading:
        for tail, head, weight, line in self._edges.values():
            self.graph.add_edge(tail, head, weight, line=line)
        return self.graph.reading()

    def block(self, block: Any, edge_defaults: dict[str, str], depth: int) -> dict[str, None]:
        """Returns the vertices that it mentions."""
        if depth > _MAX_NESTING:
            raise InputError(f"subgraphs may be nested at most {_MAX_NESTING} deep")
        mentioned: dict[str, None] = {}
        for statement in block.children:
            if statement.data == "defaults" and statement.children[0].lower() == "edge":
                edge_defaults = edge_defaults | _attributes(statement.children[1])
            elif statement.data == "chain":
                *parts, listed = statement.children
                groups = [self._group(part, edge_defaults, depth) for part in parts[::2]]
                mentioned.update((name, None) for group in groups for name in group)
                for link, (tails, heads) in zip(parts[1::2], pairwise(groups), strict=True):
                    self._join(link, tails, heads, (edge_defaults | _attributes(listed)).get("weight"))
                if len(parts) == 1 and "pos" in (own := _attributes(listed)):
                    for name in groups[0]:
                        x, y, *_ = *own["pos"].rstrip("!").split(","), ""
                        self.graph.place(name, x, y, upwards=True)
        return mentioned

    def _group(self, part: Any, edge_defaults: dict[str, str], depth: int) -> list[str]:
        if part.data == "subgraph":
            *name, block = part.children
            members = self._subgraphs.setdefault(_text(name[0]), {}) if name and name[0] else {}
            members.update(self.block(block, edge_defaults, depth + 1))
            return list(members)
        names = [_text(vertex.children[0]) or '""' for vertex in part.children]
        for each in names:
            self.graph.mention(each)
        return names

    def _join(self, link: Any, tails: list[str], heads: list[str], weight: str | None) -> None:
        if (link == "->") != self.graph.directed:
            raise InputError("a graph's edges are written --, and a digraph's ->", line=link.line)
        self._pairs += len(tails) * len(heads)
        check_graph_size(0, self._pairs)
        for ends in product(tails, heads):
            pair = ends if self.graph.directed else frozenset(ends)
            key = pair if self._strict else len(self._edges)
            tail, head, before, _ = self._edges.get(key, (*ends, None, 0))
            self._edges[key] = tail, head, weight or before, link.line


def _text(name: Any) -> str:
    if name.children[0].type != "QUOTED":
        return str(name.children[0])
    return re.sub(r'\\(?:\n|(["\\]))', r"\1", "".join(piece[1:-1] for piece in name.children))


def _attributes(listed: Any) -> dict[str, str]:
    pairs = (attribute.children for attribute in listed.children) if listed else ()
    return {_text(key): _text(value) for key, value in pairs if value}


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def dot_text(graph: Graph) -> str:
    return "\n".join(_dot_lines(graph)) + "\n"


def _dot_lines(graph: Graph) -> Iterator[str]:
    names = ['"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", name)) for name in graph.vertices]
    yield "digraph {" if graph.directed else "graph {"
    for vertex, _, position in vertices_to_write(graph):
        place = (
            f' [pos="{position[0] * _POINTS_A_UNIT:g},{0 - position[1] * _POINTS_A_UNIT:g}"]'
            if position
            else ""
        )
        yield f"  {names[vertex]}{place};"
    for tail, head, weight in edges_to_write(graph):
        weighted = "" if weight is None else f' [weight="{plain_number(weight)}"]'
        yield f"  {names[tail]} {'->' if graph.directed else '--'} {names[head]}{weighted};"
    yield "}"


FORMATS.add(Format("dot", "DOT", 30, (".dot", ".gv"), _OPENING.search, read_dot, write={Graph: dot_text}))
