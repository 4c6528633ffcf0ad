"""Graphviz's DOT language."""

import re
import string
import sys
from collections import ChainMap
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise, product

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.graphs.declared import Declared
from tallyscope.engine.formats.graphs.dot_writing import HTML_NAME, dot_text
from tallyscope.engine.formats.reading import FORMATS, Ceiling, Format, Reading, skipped_titles
from tallyscope.engine.instances.graph import MAX_EDGES, Graph, check_graph_size

_MAX_NESTING = 100
_EDGES = Ceiling(MAX_EDGES, "edges", ("--", "->"))
_SUBGRAPHS = Ceiling(100_000, "subgraphs", ("subgraph", "Subgraph", "SubGraph", "SUBGRAPH"))
_USED = {"weight", "key", "label", "dir", "pos", "field", "bias", "h"}  # the others only say how to draw
_OPENING = re.compile(
    r'^[ \t]*(strict\s++)?(di)?graph\b\s*+("[^"\n]*"|\w++)?\s*+\{', re.IGNORECASE | re.MULTILINE
)
_TOKEN = re.compile(
    r"(?:\s|(?://|#)[^\n]*|/\*.*?(?:\*/|\Z))*+"
    rf'("(?:[^"\\]|\\.)*+"|{HTML_NAME}|--|->|-?[0-9]*+\.[0-9]++(?:[eE][-+]?[0-9]++)?|-?[0-9]++[eE][-+][0-9]++|'
    r"-?[\w\x80-\U0010ffff]+\.?|.|\Z)",
    re.DOTALL,
)
_PLAIN_VERTEX = re.compile(r'(?:[;{\n]|--|->)[ \t]*+"?(\w++)"?(?=[ \t]*+[;\n[-])')
_CHARACTERS_AT_ONCE = 4_000_000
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
    """The graph that DOT text describes."""
    _check_vertices(text)
    opening = _OPENING.search(text)
    above = text[: opening.start()] if opening else ""
    titled = bool(above.strip()) and not re.search(r"[#/{]", above)
    reading = _Reader(text, len(above) * titled).reading()
    return replace(reading, notes=skipped_titles([1] * titled) + reading.notes)


def _check_vertices(text: str) -> None:
    """Counting the names that plainly are vertices is many times quicker than parsing up to the limit."""
    names: set[str] = set()
    for start in range(0, len(text), _CHARACTERS_AT_ONCE):
        names.update(_PLAIN_VERTEX.findall(text, start, start + _CHARACTERS_AT_ONCE + 1000))  # no name is cut
        names -= _NOT_NAMES
        check_graph_size(len(names))


@dataclass
class _Subgraph:
    """Its defaults fall back on those of the graph around it, and are still there if it is opened again."""

    edge: ChainMap[str, str] = field(default_factory=ChainMap)
    node: ChainMap[str, str] = field(default_factory=ChainMap)
    members: dict[str, None] = field(default_factory=dict)
    named: dict[str, "_Subgraph"] = field(default_factory=dict)

    def inner(self, name: str | None) -> "_Subgraph":
        fresh = _Subgraph(self.edge.new_child(), self.node.new_child())
        return fresh if name is None else self.named.setdefault(name, fresh)


class _Reader:
    """By recursive descent, which is many times quicker than pydot and keeps the order of edges."""

    def __init__(self, text: str, start: int):
        self._text, self._tokens = text, _TOKEN.finditer(text, start)
        self._token = self._word = ""
        self._advance()
        self._strict = self._accept("strict")
        self._graph = Declared(self._word == "digraph")
        self._edges: dict[object, tuple[str, str, dict[str, str]]] = {}
        self._pairs = 0
        self._vertices: set[str] = set()

    def reading(self) -> Reading:
        self._expect("digraph" if self._graph.directed else "graph")
        if self._word != "{":
            self._name()
        self._block(_Subgraph(), 0)
        self._accept(";")
        if self._word in ("strict", "graph", "digraph"):
            self._graph.notes.append("Only the first of its graphs was read.")
        elif self._word:
            raise self._error()
        for tail, head, attributes in self._edges.values():
            self._graph.add_edge(tail, head, attributes)
        drawn = "forward" if self._graph.directed else "none"
        if any(attributes.get("dir", drawn) != drawn for *_, attributes in self._edges.values()):
            self._graph.notes.append("“dir” only draws arrowheads, so directions are those of -- and ->.")
        self._edges.clear()  # to make room for the graph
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
            return name[1:-1] if name[0] == "<" else name
        pieces = [name[1:-1]]
        while self._accept("+"):
            if len(self._token) < 2 or self._token[0] != '"':
                raise self._error()
            pieces.append(self._advance()[1:-1])
        name = "".join(pieces)
        # Only a quotation mark or a line's end is escaped. A pair of backslashes stays a pair.
        return re.sub(r'(\\\\)|\\(?:\n|("))', r"\1\2", name) if "\\" in name else name

    def _attributes(self) -> dict[str, str]:
        found = {}
        while self._accept("["):
            while not self._accept("]"):
                key = self._name().lower()
                value = self._name() if self._accept("=") else "true"
                if key in _USED:
                    found[sys.intern(key)] = value
                if self._word in (",", ";"):
                    self._advance()
        return found

    def _block(self, scope: _Subgraph, depth: int) -> None:
        if depth > _MAX_NESTING:
            raise InputError(f"subgraphs may be nested at most {_MAX_NESTING} deep")
        self._expect("{")
        while not self._accept("}"):
            if self._accept("edge"):
                scope.edge.update(self._attributes())
            elif self._accept("node"):
                scope.node.update(self._attributes())
            elif self._accept("graph"):
                self._attributes()
            elif not self._accept(";"):
                self._chain(scope, depth)

    def _chain(self, scope: _Subgraph, depth: int) -> None:
        listed = self._word not in ("subgraph", "{")
        groups = [self._group(scope, depth)]
        while self._word in ("--", "->"):
            if (self._word == "->") != self._graph.directed:
                raise self._error("a graph's edges are written --, and a digraph's ->")
            self._advance()
            groups.append(self._group(scope, depth))
        own = self._attributes()
        if len(groups) > 1:
            key = own.pop("key", None)
            for tails, heads in pairwise(groups):
                self._join(tails, heads, key, scope.edge, own)
        elif listed:
            for name in groups[0]:
                self._describe(name, own)

    def _describe(self, name: str, attributes: Mapping[str, str]) -> None:
        self._graph.describe(name, attributes)
        if "pos" in attributes:
            x, y, *_ = *attributes["pos"].rstrip("!").split(","), ""
            self._graph.place(name, x, y, upwards=True)

    def _group(self, scope: _Subgraph, depth: int) -> Collection[str]:
        """The vertices at one end of an edge. A setting, such as rankdir=LR, has none."""
        if self._accept("subgraph") or self._word == "{":
            inner = scope.inner(None if self._word == "{" else self._name())
            if self._word == "{":
                self._block(inner, depth + 1)
            scope.members |= inner.members
            return inner.members
        names: list[str] = []
        while not names or self._accept(","):
            names.append(name := sys.intern(self._name() or '""'))
            if self._accept("="):
                self._name()
                return []
            scope.members[name] = None
            if name not in self._vertices:
                self._vertices.add(name)
                self._graph.mention(name)
                if scope.node:
                    self._describe(name, scope.node)
            while self._accept(":"):  # a port
                self._name()
        return names

    def _join(
        self,
        tails: Collection[str],
        heads: Collection[str],
        key: str | None,
        defaults: ChainMap[str, str],
        own: dict[str, str],
    ) -> None:
        """Defaults reach only a new edge: one whose key, or in a strict graph whose pair, is not taken."""
        self._pairs += len(tails) * len(heads)
        check_graph_size(0, self._pairs)
        fresh = {**defaults, **own} if any(defaults.maps) else own
        for ends in product(tails, heads):
            pair = ends if self._graph.directed else (min(ends), max(ends))
            same = pair if self._strict else len(self._edges) if key is None else (*pair, key)
            before = self._edges.get(same)
            self._edges[same] = (*before[:2], before[2] | own) if before else (*ends, fresh)


FORMATS.add(
    Format(
        "dot",
        "DOT",
        30,
        (".dot", ".gv"),
        _OPENING.search,
        read_dot,
        write={Graph: dot_text},
        ceilings=(_EDGES, _SUBGRAPHS),
    )
)
