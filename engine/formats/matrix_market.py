"""Matrix Market files, as matrices or as graphs."""

import re

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import plain_number, whole_number
from tallyscope.engine.formats.numbered_graphs import Numbered, from_header_on
from tallyscope.engine.formats.reading import FORMATS, LINES, SEPARATORS, Format, Reading
from tallyscope.engine.formats.rows import Table
from tallyscope.engine.problems.graph import Graph, check_graph_size
from tallyscope.engine.problems.instances import MAX_MATRIX_ROWS, Matrix

_HEADER = re.compile(r"^[ \t]*%%?MatrixMarket\b(.*)", re.IGNORECASE | re.MULTILINE)


class _Market:
    """A file's entries, with rows and columns counted from 1."""

    def __init__(self, text: str):
        table = from_header_on(text, _HEADER, "%%MatrixMarket matrix coordinate real general", "[#%]")
        kinds = set(re.findall(r"[a-z-]+", table.top[0].text.lower()))
        if "matrix" not in kinds or "complex" in kinds:
            raise InputError("only Matrix Market files of real matrices can be read")
        self._notes = table.notes
        self._mirror = -1 if "skew-symmetric" in kinds else int(bool(kinds & {"symmetric", "hermitian"}))
        line, sizes, _ = table.top[:2][-1]
        if len(table) < 2 or len(sizes) != (2 if "array" in kinds else 3):
            raise InputError(
                "expected the numbers of rows, columns and, unless it is an array, entries", line=line
            )
        self.height, self.width, *promised = (whole_number(word, line) for word in sizes)
        check_graph_size(max(self.height, self.width))
        if self._mirror and self.height != self.width:
            raise InputError("a symmetric matrix must be square", line=line)
        self._rows, self._columns, self._values = (self._sparse if promised else self._dense)(table[2:])
        if promised and promised[0] != len(self._values):
            self._notes += (f"The header says {promised[0]:,} entries; all {len(self._values):,} were read.",)

    def _sparse(self, table: Table) -> tuple[Array, Array, Array]:
        table.refuse((table.widths < 2) | (table.widths > 3), "expected a row, a column and perhaps a value")
        if max(self.height, self.width) > MAX_MATRIX_ROWS:  # so it can only be a graph
            check_graph_size(0, len(table))
        rows, columns = (table.whole_numbers(table.column(place)) for place in (0, 1))
        outside = (rows < 1) | (rows > self.height) | (columns < 1) | (columns > self.width)
        table.refuse(outside, f"this entry is outside the header's {self.height} × {self.width} matrix")
        return rows, columns, table.numbers(table.column(2), empty=1.0)

    def _dense(self, table: Table) -> tuple[Array, Array, Array]:
        self._check_size()
        held, cells = np.ones((self.width, self.height), bool), table.one_by_one()
        columns, rows = np.nonzero(np.triu(held, self._mirror < 0) if self._mirror else held)
        if len(cells) != len(rows):
            raise InputError(f"the header calls for {len(rows):,} values, but there are {len(cells):,}")
        return rows + 1, columns + 1, cells.numbers(cells.column(0))

    def _check_size(self) -> None:
        if not 0 < min(self.height, self.width) <= max(self.height, self.width) <= MAX_MATRIX_ROWS:
            raise InputError(f"a matrix must have from 1 to {MAX_MATRIX_ROWS:,} rows and columns")

    def matrix(self) -> Reading:
        self._check_size()
        entries = np.zeros((self.height, self.width))
        with np.errstate(over="ignore", invalid="ignore"):
            np.add.at(entries, (self._rows - 1, self._columns - 1), self._values)
            if self._mirror:
                entries += self._mirror * (entries - np.diag(entries.diagonal())).T
        if not np.isfinite(entries).all():
            raise InputError("repeated entries add up to more than a number can hold")
        return Reading(Matrix(entries), self._notes)

    def graph(self) -> Reading:
        if self.height != self.width:
            raise InputError(f"an adjacency matrix must be square, not {self.height} × {self.width}")
        tails, heads, weights = (
            each[self._values != 0] for each in (self._rows, self._columns, self._values)
        )
        check_graph_size(0, len(tails))
        listed = Graph(("",) * (self.height + 1), np.column_stack([tails, heads]), weights)
        directed = not (self._mirror or (tails == heads).all() or listed.lists_every_edge_both_ways())
        graph = Numbered(directed, self.height, self._notes)
        graph.add_edges(tails, heads, weights, directed)
        return graph.reading()


def read_market(text: str) -> Reading:
    market = _Market(text)
    return market.graph() if market.height == market.width else market.matrix()


def _market_text(matrix: Matrix) -> str:
    values = "\n".join(map(plain_number, matrix.entries.T.ravel().tolist()))
    return "%%MatrixMarket matrix array real general\n{} {}\n{}\n".format(*matrix.entries.shape, values)


FORMATS.add(
    Format(
        "mtx",
        "Matrix Market",
        23,
        (".mtx", ".mm"),
        _HEADER.search,
        read_market,
        {Graph: lambda text: _Market(text).graph(), Matrix: lambda text: _Market(text).matrix()},
        {Matrix: _market_text},
        loses="names",
        ceilings=(LINES._replace(most=10_000_000), SEPARATORS),
    )
)
