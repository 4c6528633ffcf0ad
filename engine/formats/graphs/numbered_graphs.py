"""What the formats whose vertices go by number share: DIMACS and PACE graphs, Pajek and Matrix Market."""

import re
from dataclasses import replace

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.graphs.declared import Declared
from tallyscope.engine.formats.reading import Ceiling, Reading, skipped_titles
from tallyscope.engine.formats.rows import Table
from tallyscope.engine.formats.splitting import words_of
from tallyscope.engine.instances.graph import MAX_EDGES, Graph, check_graph_size, weights_unless_all_one

EDGE_LINES = Ceiling(MAX_EDGES, "edges", [f"\n{start}" for start in (*"123456789", "e ", "a ")])


def from_header_on(text: str, header: re.Pattern[str], example: str, comments: str) -> Table:
    """The words of each line, with notes on the titles above the header. Comments begin with #, %, * or c."""
    found = header.search(text)
    if not found:
        raise InputError(f"there is no header line such as “{example}”")
    first = text.count("\n", 0, found.start())
    comment = re.compile(rf"\s*+({comments})", re.IGNORECASE)

    def words(row: str) -> list[str]:
        if comment.match(row) and not header.match(row):
            return []
        return words_of(row.rstrip(",;") if '"' in row else row.replace(",", " ").replace(";", " "))

    table = Table.of(text, " ", '"#%*cC,;', words)
    titles = table[table.lines <= first]
    for row in titles:
        if re.fullmatch(r"\s*+[ea]?[\s\d,;]+", row.text):
            raise InputError("the header must come before this line", line=row.line)
    return replace(table[len(titles) :], notes=skipped_titles(titles.lines.tolist()))


class Numbered(Declared):
    """Vertices from 1 up. A number past the header's adds to them, since the body is what counts."""

    def __init__(self, directed: bool | None, vertices: int, notes: tuple[str, ...]):
        super().__init__(directed)
        check_graph_size(vertices)
        self.notes += notes
        self._promised = self._size = vertices
        self._batches = [(np.empty((0, 2), np.int32), np.empty(0), np.empty(0, bool))]
        self._edge_count = 0

    def vertices_in(self, table: Table, column: int) -> Array:
        """A column of vertex numbers. The graph grows to hold the largest."""
        found = table.whole_numbers(table.column(column))
        table.refuse(found == 0, "vertices are numbered from 1, not 0")
        self._size = int(found.max(initial=self._size))
        check_graph_size(self._size)
        return found

    def add_rows(self, table: Table, arcs: Array | bool) -> None:
        """Adds an edge for each row of two vertices and perhaps a weight."""
        check_graph_size(0, self._edge_count + len(table))
        table.refuse((table.widths < 2) | (table.widths > 3), "expected two vertices and perhaps a weight")
        tails, heads = self.vertices_in(table, 0), self.vertices_in(table, 1)
        self.add_edges(tails, heads, table.numbers(table.column(2), empty=1.0), arcs)

    def add_edges(self, tails: Array, heads: Array, weights: Array, arcs: Array | bool) -> None:
        """Adds edges between vertices that are numbered from 1."""
        self._edge_count += len(tails)
        check_graph_size(0, self._edge_count)
        ends = np.column_stack([tails, heads]).astype(np.int32) - 1
        self._batches.append((ends, weights, np.broadcast_to(arcs, len(ends))))

    def reading(self, promised_edges: int | None = None) -> Reading:
        if self._promised != self._size:
            said = plural(self._promised, "vertex", "vertices")
            self.notes.append(f"The header says {said}; all {self._size:,} in use were read.")
        if promised_edges is not None and promised_edges != self._edge_count:
            said = plural(promised_edges, "edge")
            self.notes.append(f"The header says {said}; all {self._edge_count:,} in the file were read.")
        ends, weights, arcs = map(np.concatenate, zip(*self._batches, strict=True))
        keys = tuple(map(str, range(1, self._size + 1)))
        return self._finished(Graph(keys, ends, weights_unless_all_one(weights)), arcs)
