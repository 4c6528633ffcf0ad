"""Graphviz's DOT language."""

import re
import string
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import plain_number
from tallyscope.engine.formats.declared import Declared, edges_to_write, vertices_to_write
from tallyscope.engine.formats.reading import FORMATS, Ceiling, Format, Reading, skipped_titles
from tallyscope.engine.problems.graph import MAX_EDGES, Graph, check_graph_size

_MAX_NESTING = 100
_EDGES = Ceiling(MAX_EDGES, "edges", ("--", "->"))
_POINTS_A_UNIT = 72
_OPENING = re.compile(
    r'^[ \t]*(strict\s++)?(di)?graph\b\s*+("[^"\n]*"|\w++)?\s*+\{', re.IGNORECASE | re.MULTILINE
)
_TOKEN = re.compile(
    r"(?:\s|(?://|#)[^\n]*|/\*.*?(?:\*/|\Z))*+"
    r'("(?:[^"\\]|\\.)*+"|<(?:[^<>]|<[^<>]*+>)*+>|--|->|-?[0-9]*\.[0-9]+|-?[\w\x80-\U0010ffff]+\.?|.|\Z)',
    re.DOTALL,
)
_NOT_NAMES = {
    "",
    "--",
    "->",
    "strict",
    "graph",
    "digraph",
    "subgraph",
    "node",
    "edge",
    *string.punctuation,
} - {"_"}


def read_dot(text: str) -> Reading:
    opening = _OPENING.search(text)
    above = text[: opening.start()] if opening else ""
    titled = bool(above.strip()) and not re.search(r"[#/{]", above)
    reading = _Reader(text, len(above) * titled).reading()
    return replace(reading, notes=skipped_titles([1] * titled) + reading.notes)


class _Reader:
    """By recursive descent, which is many times quicker than pydot and keeps the order of edges."""

    def __init__(self, text: str, start: int):
        self._text, self._tokens = text, _TOKEN.finditer(text, start)
        self._token = self._word = ""
        self._advance()
        self._strict = self._accept("strict")
        self._graph = Declared(self._word == "digraph")
        self._edges: dict[object, tuple[str, str, str | None]] = {}
        self._pairs = 0
        self._subgraphs: dict[str, dict[str, None]] = {}

    def reading(self) -> Reading:
        self._expect("digraph" if self._graph.directed else "graph")
        if self._word != "{":
            self._name()
        self._block({}, 0)
        self._accept(";")
        if self._word in ("strict", "graph", "digraph"):
            self._graph.notes.append("Only the first of its graphs was read.")
        elif self._word:
            raise self._error()
        for edge in self._edges.values():
            self._graph.add_edge(*edge)
        return self._graph.reading()

    def _advance(self) -> str:
        """Returns the token that it leaves."""
        left, self._found = self._token, next(self._tokens)
        self._token = self._found[1]
        self._word = self._token.lower()
        return left

    def _accept(self, word: str) -> bool:
        return self._word == word and bool(self._advance())

    def _expect(self, word: str) -> None:
        if not self._accept(word):
            raise self._error()

    def _error(self, cause: str = "") -> InputError:
        cause = cause or (f"“{self._token[:30]}” is out of place" if self._token else "it ends too soon")
        return InputError(cause, line=self._text.count("\n", 0, self._found.start(1)) + 1)

    def _name(self) -> str:
        if self._word in _NOT_NAMES:
            raise self._error()
        name = self._advance()
        if name[0] != '"':
            return name
        pieces = [name[1:-1]]
        while self._accept("+"):
            if len(self._token) < 2 or self._token[0] != '"':
                raise self._error()
            pieces.append(self._advance()[1:-1])
        name = "".join(pieces)
        return re.sub(r'\\(?:\n|(["\\]))', r"\1", name) if "\\" in name else name

    def _attributes(self) -> dict[str, str]:
        found = {}
        while self._accept("["):
            while not self._accept("]"):
                key = self._name()
                found[key] = self._name() if self._accept("=") else "true"
                if self._word in (",", ";"):
                    self._advance()
        return found

    def _block(self, edge_defaults: dict[str, str], depth: int) -> dict[str, None]:
        """Returns the vertices that it mentions."""
        if depth > _MAX_NESTING:
            raise InputError(f"subgraphs may be nested at most {_MAX_NESTING} deep")
        self._expect("{")
        mentioned: dict[str, None] = {}
        while not self._accept("}"):
            if self._accept("edge"):
                edge_defaults = edge_defaults | self._attributes()
            elif self._accept("node") or self._accept("graph"):
                self._attributes()
            elif not self._accept(";"):
                mentioned.update(
                    (name, None) for group in self._chain(edge_defaults, depth) for name in group
                )
        return mentioned

    def _chain(self, edge_defaults: dict[str, str], depth: int) -> list[list[str]]:
        groups = [self._group(edge_defaults, depth)]
        while self._word in ("--", "->"):
            if (self._word == "->") != self._graph.directed:
                raise self._error("a graph's edges are written --, and a digraph's ->")
            self._advance()
            groups.append(self._group(edge_defaults, depth))
        own = self._attributes()
        for tails, heads in pairwise(groups):
            self._join(tails, heads, own.get("weight", edge_defaults.get("weight")))
        if len(groups) == 1 and "pos" in own:
            x, y, *_ = *own["pos"].rstrip("!").split(","), ""
            for name in groups[0]:
                self._graph.place(name, x, y, upwards=True)
        return groups

    def _group(self, edge_defaults: dict[str, str], depth: int) -> list[str]:
        """The vertices at one end of an edge. A setting, such as rankdir=LR, has none."""
        if self._accept("subgraph") or self._word == "{":
            members = {} if self._word == "{" else self._subgraphs.setdefault(self._name(), {})
            members.update(self._block(edge_defaults, depth + 1) if self._word == "{" else {})
            return list(members)
        names: list[str] = []
        while not names or self._accept(","):
            names.append(self._name() or '""')
            if self._accept("="):
                self._name()
                return []
            self._graph.mention(names[-1])
            while self._accept(":"):  # a port
                self._name()
        return names

    def _join(self, tails: list[str], heads: list[str], weight: str | None) -> None:
        self._pairs += len(tails) * len(heads)
        check_graph_size(0, self._pairs)
        for ends in product(tails, heads):
            pair = ends if self._graph.directed else frozenset(ends)
            key = pair if self._strict else len(self._edges)
            tail, head, before = self._edges.get(key, (*ends, None))
            self._edges[key] = tail, head, weight or before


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


FORMATS.add(
    Format(
        "dot",
        "DOT",
        30,
        (".dot", ".gv"),
        _OPENING.search,
        read_dot,
        write={Graph: dot_text},
        ceilings=(_EDGES,),
    )
)
