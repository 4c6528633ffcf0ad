"""Graphs whose vertices go by number: DIMACS .col, PACE .gr, Pajek and Matrix Market."""

import re
from collections.abc import Iterator

import numpy as np

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import (
    is_number,
    number,
    plain_number,
    skipped_titles,
    whole_number,
    words_of,
)
from tallyscope.engine.formats.declared import Declared, edges_to_write, vertices_to_write
from tallyscope.engine.formats.reading import FORMATS, LINES, ROWS, SEPARATORS, Format, Reading
from tallyscope.engine.problems.graph import Graph, check_graph_size
from tallyscope.engine.problems.instances import MAX_MATRIX_ROWS, Matrix

_FLAGS = re.IGNORECASE | re.MULTILINE
_DIMACS_HEADER = re.compile(
    r"^[ \t]*p[ \t,;]+(?![cd]nf|wcnf)([a-z]{2,8})[ \t,;]+\d+[ \t,;]+\d+[ \t,;]*$", _FLAGS
)
_PAJEK_HEADER = re.compile(r"^[ \t]*\*vertices\b", _FLAGS)
_MARKET_HEADER = re.compile(r"^[ \t]*%%?MatrixMarket\b(.*)", _FLAGS)
_PAJEK_SECTIONS = {"edges": False, "edgeslist": False, "arcs": True, "arcslist": True, "matrix": True}


def _rows(
    text: str, header: re.Pattern[str], example: str, comments: str
) -> tuple[Iterator[tuple[int, list[str]]], tuple[str, ...]]:
    """The words of each line from the header on, and notes on the titles above it."""
    found = header.search(text)
    if not found:
        raise InputError(f"there is no header line such as “{example}”")
    lines, first = text.split("\n"), text.count("\n", 0, found.start())
    comment = re.compile(rf"[\s,;]*$|\s*({comments})", re.IGNORECASE)
    titles = [line for line, row in enumerate(lines[:first], 1) if not comment.match(row)]
    for line in titles:
        if re.fullmatch(r"\s*[ea]?[\s\d,;]+", lines[line - 1]):
            raise InputError("the header must come before this line", line=line)

    def words(row: str) -> list[str]:
        return words_of(row.rstrip(",;") if '"' in row else row.replace(",", " ").replace(";", " "))

    rows = ((line, words(row)) for line, row in enumerate(lines[first:], first + 1) if not comment.match(row))
    return ((line, row) for line, row in rows if row), skipped_titles(titles)


def _add_edge(graph: Declared, words: list[str], line: int, directed: bool | None = None) -> None:
    if not 2 <= len(words) <= 3:
        raise InputError("expected two vertices and perhaps a weight", line=line)
    graph.add_edge(
        graph.numbered(words[0], line), graph.numbered(words[1], line), "".join(words[2:]), directed, line
    )


def read_dimacs_graph(text: str) -> Reading:
    rows, titles = _rows(text, _DIMACS_HEADER, "p edge 3 2", r"c(?![a-z])|[#%]")
    line, header = next(rows)
    vertices, edges = (whole_number(word, line) for word in header[2:])
    check_graph_size(vertices, min(edges, text.count("\n")))
    graph = Declared(None)
    graph.number_vertices(vertices)
    ignored = False
    for line, words in rows:
        mark = words[0].lower()
        if mark in ("n", "v", "d", "x"):
            ignored = True
        elif mark == "p":
            raise InputError("there is a second header", line=line)
        else:
            _add_edge(graph, words[mark in ("e", "a") :], line, True if mark == "a" else None)
    graph.notes += [
        *titles,
        *["Lines that describe vertices, such as their weights, were ignored."] * ignored,
    ]
    graph.compare(vertices, edges)
    return graph.reading()


def _dimacs_graph_text(graph: Graph, problem: str, mark: str) -> str:
    edges = [f"{mark}{tail + 1} {head + 1}\n" for tail, head, _ in edges_to_write(graph)]
    return f"p {problem} {len(graph.vertices)} {len(edges)}\n" + "".join(edges)


def read_pajek(text: str) -> Reading:
    rows, titles = _rows(text, _PAJEK_HEADER, "*Vertices 3", r"[#%]|\*network")
    line, header = next(rows)
    vertices = whole_number("".join(header[1:2]), line)
    graph, section, matrix_row = Declared(False), "vertices", 0
    graph.number_vertices(vertices)
    graph.notes += titles
    for line, words in rows:
        if words[0].startswith("*"):
            section, matrix_row = words[0][1:].lower(), 0
            if section not in _PAJEK_SECTIONS:
                graph.notes.append(f"Only the first network was read, up to line {line}.")
                break
            if section == "matrix" and len(header) > 2:
                raise InputError("a two-mode matrix is not supported; save the network as edges", line=line)
        elif section == "vertices":
            key = graph.numbered(words[0], line)
            graph.mention(key, "".join(words[1:2]).replace("&quot;", '"').replace("&amp;", "&"))
            if len(words) > 3:
                graph.place(key, words[2], words[3])
        elif section == "matrix":
            matrix_row += 1
            if len(words) != vertices or matrix_row > vertices:
                raise InputError(f"the matrix must have {vertices} rows of {vertices} entries", line=line)
            for column, word in enumerate(words, 1):
                if number(word, line):
                    graph.add_edge(str(matrix_row), str(column), word, True, line)
        elif section.endswith("list"):
            for head in words[1:]:
                _add_edge(graph, [words[0], head], line, _PAJEK_SECTIONS[section])
        else:  # a weight may be followed by how to draw the edge
            styled = len(words) > 3 and not is_number(words[2])
            _add_edge(graph, words[: 2 if styled else 3], line, _PAJEK_SECTIONS[section])
    graph.compare(vertices)
    return graph.reading()


def pajek_text(graph: Graph) -> str:
    lines = [f"*Vertices {len(graph.vertices)}"]
    drawn = np.zeros((1, 2)) if graph.positions is None or not graph.vertices else graph.positions
    corner, span = drawn.min(axis=0), np.ptp(drawn, axis=0).max() or 1.0
    for vertex, name, position in vertices_to_write(graph):
        # Pajek draws in the unit square, and has no other way to write a quotation mark.
        place = " {:.6f} {:.6f}".format(*(position - corner) / span) if position else ""
        lines.append('{} "{}"{}'.format(vertex + 1, name.replace("&", "&amp;").replace('"', "&quot;"), place))
    lines.append("*Arcs" if graph.directed else "*Edges")
    for tail, head, weight in edges_to_write(graph):
        lines.append(f"{tail + 1} {head + 1}" + ("" if weight is None else f" {plain_number(weight)}"))
    return "\n".join(lines) + "\n"


class _Market:
    """A Matrix Market file's entries, with rows and columns counted from 1."""

    def __init__(self, text: str):
        rows, titles = _rows(text, _MARKET_HEADER, "%%MatrixMarket matrix coordinate real general", "[#%]")
        banner = _MARKET_HEADER.search(text)
        kinds = set(re.findall(r"[a-z-]+", banner[1].lower() if banner else ""))
        if "matrix" not in kinds or "complex" in kinds:
            raise InputError("only Matrix Market files of real matrices can be read")
        self.notes = list(titles)
        self.mirror = -1 if "skew-symmetric" in kinds else int(bool(kinds & {"symmetric", "hermitian"}))
        line, header = next(rows, (None, []))
        if len(header) != (2 if "array" in kinds else 3):
            raise InputError(
                "expected the numbers of rows, columns and, unless it is an array, entries", line=line
            )
        self.rows, self.columns, *promised = (whole_number(word, line) for word in header)
        check_graph_size(max(self.rows, self.columns))
        if self.mirror and self.rows != self.columns:
            raise InputError("a symmetric matrix must be square", line=line)
        self.entries = self._dense(rows) if "array" in kinds else [self._entry(*row) for row in rows]
        if promised and promised[0] != len(self.entries):
            self.notes.append(
                f"The header says {promised[0]:,} entries; all {len(self.entries):,} were read."
            )

    def _entry(self, line: int, words: list[str]) -> tuple[int, int, float]:
        if not 2 <= len(words) <= 3:
            raise InputError("expected a row, a column and perhaps a value", line=line)
        row, column = whole_number(words[0], line), whole_number(words[1], line)
        if not (1 <= row <= self.rows and 1 <= column <= self.columns):
            raise InputError(
                f"this entry is outside the header's {self.rows} × {self.columns} matrix", line=line
            )
        return row, column, number(words[2], line) if words[2:] else 1.0

    def _dense(self, rows: Iterator[tuple[int, list[str]]]) -> list[tuple[int, int, float]]:
        self._check_size()
        values = [number(word, line) for line, words in rows for word in words]
        held = np.ones((self.columns, self.rows), bool)
        places = np.argwhere(np.triu(held, self.mirror < 0) if self.mirror else held) + 1
        if len(values) != len(places):
            raise InputError(f"the header calls for {len(places):,} values, but there are {len(values):,}")
        return [(row, column, value) for (column, row), value in zip(places.tolist(), values, strict=True)]

    def _check_size(self) -> None:
        if not 0 < min(self.rows, self.columns) <= max(self.rows, self.columns) <= MAX_MATRIX_ROWS:
            raise InputError(f"a matrix must have from 1 to {MAX_MATRIX_ROWS:,} rows and columns")

    def matrix(self) -> Reading:
        self._check_size()
        entries = np.zeros((self.rows, self.columns))
        for row, column, value in self.entries:
            entries[row - 1, column - 1] += value
            if self.mirror and row != column:
                entries[column - 1, row - 1] += self.mirror * value
        return Reading(Matrix(entries), tuple(self.notes))

    def graph(self) -> Reading:
        if self.rows != self.columns:
            raise InputError(f"an adjacency matrix must be square, not {self.rows} × {self.columns}")
        graph = Declared(not self.mirror)
        graph.number_vertices(self.rows)
        graph.notes = self.notes
        if not self.mirror and set(self.entries) == {
            (column, row, value) for row, column, value in self.entries
        }:
            graph.directed = False
        for row, column, value in self.entries:
            if value:
                graph.add_edge(str(row), str(column), str(value))
        return graph.reading()


def read_market(text: str) -> Reading:
    market = _Market(text)
    return market.graph() if market.rows == market.columns else market.matrix()


def _market_text(matrix: Matrix) -> str:
    values = "\n".join(map(plain_number, matrix.entries.T.ravel().tolist()))
    return "%%MatrixMarket matrix array real general\n{} {}\n{}\n".format(*matrix.entries.shape, values)


FORMATS.add(
    Format(
        "col",
        "a DIMACS graph",
        20,
        (".col", ".clq", ".dimacs"),
        _DIMACS_HEADER.search,
        read_dimacs_graph,
        write={Graph: lambda graph: _dimacs_graph_text(graph, "edge", "e ")},
        ceilings=(ROWS, SEPARATORS),
        loses="names, weights and directions",
    )
)
FORMATS.add(
    Format(
        "gr",
        "a PACE graph",
        21,
        (".gr",),
        _DIMACS_HEADER.search,
        read_dimacs_graph,
        write={Graph: lambda graph: _dimacs_graph_text(graph, "tw", "")},
        ceilings=(ROWS, SEPARATORS),
        loses="names, weights and directions",
    )
)
FORMATS.add(
    Format(
        "pajek",
        "Pajek",
        22,
        (".net", ".paj"),
        _PAJEK_HEADER.search,
        read_pajek,
        write={Graph: pajek_text},
        ceilings=(ROWS, SEPARATORS),
    )
)
FORMATS.add(
    Format(
        "mtx",
        "Matrix Market",
        23,
        (".mtx", ".mm"),
        _MARKET_HEADER.search,
        read_market,
        {Graph: lambda text: _Market(text).graph(), Matrix: lambda text: _Market(text).matrix()},
        {Matrix: _market_text},
        loses="names",
        ceilings=(LINES._replace(most=10_000_000), SEPARATORS),
    )
)
