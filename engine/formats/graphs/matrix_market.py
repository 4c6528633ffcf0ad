"""Matrix Market files, through SciPy, as matrices or as graphs."""

import io
import re
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import plain_number, whole_number
from tallyscope.engine.formats.graphs.numbered_graphs import Numbered
from tallyscope.engine.formats.reading import FORMATS, LINES, SEPARATORS, Format, Reading, skipped_titles
from tallyscope.engine.instances.graph import Graph, check_graph_size
from tallyscope.engine.instances.matrix import MAX_MATRIX_ROWS, Matrix

_HEADER = re.compile(r"^[ \t]*%%?MatrixMarket\b(.*)", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(r"[#%].*")
_SIZES = re.compile(r"[^\s,;].*")
_FILLED = re.compile(r"\n(?= *+\S)")
_KINDS = {"matrix", "coordinate", "array", "real", "double", "integer", "unsigned-integer", "pattern"}
_KINDS |= {"general", "symmetric", "skew-symmetric", "hermitian"}
_PLAIN = str.maketrans(",;\tDd", "   ee")  # SciPy knows no other separator, and no Fortran exponent
_REAL = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_TINY = re.compile(r"[eEdD]-0*+(3[2-9][0-9]|[4-9][0-9]{2}|[0-9]{4})")
_PAIR = r"[0-9]{1,18}+ ++[0-9]{1,18}+"


class _Market:
    """A file's entries, with rows and columns counted from 1.

    SciPy passes over whatever follows a number, so each line is checked first. It is given a header that
    is true of the body.
    """

    def __init__(self, text: str):
        header = _HEADER.search(text)
        if not header:
            raise InputError(
                "there is no header line such as “%%MatrixMarket matrix coordinate real general”"
            )
        kinds = set(re.findall(r"[a-z-]+", header[1].lower()))
        if "matrix" not in kinds or "complex" in kinds:
            raise InputError("only Matrix Market files of real matrices can be read")
        if unknown := kinds - _KINDS:
            raise InputError(f"the header's word “{min(unknown)[:30]}” is not known")
        above = _COMMENT.sub("", text[: header.start()]).split("\n")
        self._notes = skipped_titles(line for line, row in enumerate(above, 1) if row.strip(",; \t"))
        self._mirror = -1 if "skew-symmetric" in kinds else int(bool(kinds & {"symmetric", "hermitian"}))
        rest = _COMMENT.sub("", text[header.end() :])
        found = _SIZES.search(rest)
        self._line = len(above) + rest.count("\n", 0, found.start() if found else 0)
        sizes = found[0].translate(_PLAIN).split() if found else []
        if not found or len(sizes) != (2 if "array" in kinds else 3):
            cause = "expected the numbers of rows, columns and, unless it is an array, entries"
            raise InputError(cause, line=self._line)
        self.height, self.width, *promised = (whole_number(word, self._line) for word in sizes)
        check_graph_size(max(self.height, self.width))
        if self._mirror and self.height != self.width:
            raise InputError("a symmetric matrix must be square", line=self._line)
        self._body = rest[found.end() :] + "\n"
        self._rows, self._columns, self._values = self._sparse() if promised else self._dense()
        if not np.isfinite(self._values).all() or (not self._values.all() and _TINY.search(self._body)):
            raise InputError("an entry is too large or too small for a number to hold")
        if promised and promised[0] != len(self._values):
            self._notes += (f"The header says {promised[0]:,} entries; all {len(self._values):,} were read.",)

    def _sparse(self) -> tuple[Array, Array, Array]:
        body = self._body.translate(_PLAIN)
        entries = len(_FILLED.findall(body))
        if max(self.height, self.width) > MAX_MATRIX_ROWS:  # so it can only be a graph
            check_graph_size(0, entries)
        valued = not re.match(rf"\s*+{_PAIR} *+\n", body)
        entry, wanted = (
            (f"{_PAIR} ++{_REAL}", " and a value") if valued else (_PAIR, ", as in the first entry")
        )
        self._check(body, rf"(?:\s*+{entry} *+\n)*+\s*+", f"expected a row and a column{wanted}")
        layout = f"coordinate {'real' if valued else 'pattern'} general"
        read = self._read(f"{layout}\n{self.height} {self.width} {entries}", body)
        return read.row + 1, read.col + 1, read.data

    def _dense(self) -> tuple[Array, Array, Array]:
        self._check_size()
        body, held = self._body.translate(_PLAIN), np.ones((self.width, self.height), bool)
        self._check(body, rf"(?:\s*+{_REAL}\s)*+\s*+", "expected numbers")
        columns, rows = np.nonzero(np.triu(held, self._mirror < 0) if self._mirror else held)
        body = body.replace(" ", "\n")
        if (values := len(_FILLED.findall(body))) != len(rows):
            raise InputError(f"the header calls for {len(rows):,} values, but there are {values:,}")
        return (
            rows + 1,
            columns + 1,
            self._read(f"array real general\n{values} 1", body).ravel() if values else np.empty(0),
        )

    def _check(self, body: str, sound: str, expected: str) -> None:
        end = found.end() if (found := re.match(sound, body)) else 0
        if end < len(body):
            row = self._body.split("\n", skipped := body.count("\n", 0, end) + 1)[skipped - 1]
            raise InputError(f"{expected}, not {row.strip()[:30]!r}", line=self._line + skipped - 1)

    def _read(self, header: str, body: str) -> Any:
        from scipy.io import mmread

        content = f"%%MatrixMarket matrix {header}{body}".encode().replace(b"+", b"")
        try:
            return mmread(io.BytesIO(content), spmatrix=False)
        except (ValueError, OverflowError) as error:
            line = re.match(r"Line (\d+)", str(error))
            outside = f"this entry is outside the header's {self.height} × {self.width} matrix"
            raise InputError(
                outside if "coordinate" in header else str(error), line=line and self._line + int(line[1]) - 2
            ) from None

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
    """A graph if the matrix is square, and otherwise the matrix."""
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
