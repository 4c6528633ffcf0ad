"""Ising and QUBO energies, as dimod writes them in its COO format, or under qbsolv's header.

A line "u v bias" is a term of the energy E, and "u u bias" a linear one. The graph's couplings, fields
and offset are those of −E over spins, so that the Ising model weighs a state exp(−βE).
"""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.hashed_words import count_distinct, hashed_words
from tallyscope.engine.formats.pieces import pieces
from tallyscope.engine.formats.reading import (
    FORMATS,
    TABLE,
    Ambiguous,
    Format,
    Reading,
    by_suffix_alone,
)
from tallyscope.engine.formats.rows import Table
from tallyscope.engine.instances.graph import MAX_VERTICES, Graph, check_graph_size, weights_unless_all_one

_VARTYPE = re.compile(
    r"^[ \t\"]*#.*?vartype[ \t]*[:=][ \t]*(?:vartype\.)?(\w*)", re.IGNORECASE | re.MULTILINE
)
_QBSOLV = re.compile(r"^[ \t]*p[ \t]+qubo\b", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(r"[\s\"]*(#|c\b|p\s+qubo\b)", re.IGNORECASE)
_NAMES = {"SPIN": "dimod-spin", "BINARY": "dimod-binary"}
_KINDS = {"SPIN": "an Ising energy over −1 and +1", "BINARY": "a QUBO energy over 0 and 1"}


def _stated_vartype(text: str) -> str | None:
    # Either header has a p, and rows of numbers, which are slow to search, have none.
    text = "\n".join(piece for piece in pieces(text) if "p" in piece.lower())
    stated = {word.upper() for word in _VARTYPE.findall(text)} | (
        {"BINARY"} if _QBSOLV.search(text) else set()
    )
    if len(stated) > 1 or stated - set(_NAMES):
        raise InputError(f"its vartype must be SPIN or BINARY, not {' and '.join(sorted(stated))[:60]!r}")
    return next(iter(stated), None)


def _words(row: str) -> list[str]:
    return [] if _COMMENT.match(row) else re.findall(r"[^\s;]+" if ";" in row else r"[^\s,]+", row)


def read_energy(text: str, vartype: str) -> Reading:
    """Variables go in the order of their numbers, and repeated terms add up."""
    if text.count("\n") > MAX_VERTICES // 2:
        _refuse_oversize(text)
    if (stated := _stated_vartype(text)) not in (None, vartype):
        raise InputError(f"its header says {stated}, not {vartype}")
    table = Table.of(text, " ", "#cCpP,;", _words)
    if not len(table):
        raise InputError("it has no terms")
    table.refuse(table.widths != 3, "expected two variables' numbers and a bias")
    pairs = np.column_stack([table.whole_numbers(table.column(side)) for side in (0, 1)])
    labels, ends = np.unique(pairs, return_inverse=True)
    ends, gains = ends.reshape(-1, 2).astype(np.int32), 0.0 - table.numbers(table.column(2))
    linear, size = ends[:, 0] == ends[:, 1], len(labels)
    fields = np.bincount(ends[linear, 0], gains[linear], size).astype(np.float64)
    ends, couplings, offset = ends[~linear], gains[~linear], 0.0
    check_graph_size(size, len(ends))
    notes = ["A state weighs exp(−βE), so each coupling and field has the opposite sign to its term of E."]
    if vartype == "BINARY":  # x = (1 + s) / 2
        couplings, offset = couplings / 4, float(fields.sum() / 2 + couplings.sum() / 4)
        fields = fields / 2 + np.bincount(ends.ravel(), couplings.repeat(2), size)
        notes = [
            "A state weighs exp(−βE). The drawing has the same energy in spins, with − for 0 and + for 1."
        ]
    names, weights = tuple(map(str, labels.tolist())), weights_unless_all_one(couplings)
    graph = Graph(names, ends, weights, False, None, fields if fields.any() else None, offset)
    return Reading(graph, tuple(notes), _KINDS[vartype], _NAMES[vartype], model="ising")


def _refuse_oversize(text: str) -> None:
    rows = hashed_words(text, b"#cCpP")
    firsts = rows.starts[:-1][rows.lengths > 1]
    tails, heads = rows.items[firsts], rows.items[firsts + 1]
    check_graph_size(count_distinct(np.append(tails, heads)), int(np.count_nonzero(tails != heads)))


def _read_as_stated(text: str) -> Reading:
    if vartype := _stated_vartype(text):
        return read_energy(text, vartype)
    raise Ambiguous([read_energy(text, each) for each in _NAMES])


def energy_text(graph: Graph) -> str:
    """Vertices keep their names if those are rising numbers. A loop is a constant, which has no line."""
    graph = graph.read_as(directed=False)[0]
    numbers = [int(name) for name in graph.vertices if re.fullmatch(r"[0-9]{1,18}", name)]
    if len(numbers) < len(graph.vertices) or numbers != sorted(set(numbers)):
        numbers = list(range(len(graph.vertices)))
    fields = np.zeros(len(numbers)) if graph.fields is None else graph.fields
    couplings = np.ones(len(graph.ends)) if graph.weights is None else graph.weights
    terms = [
        *((vertex, vertex, field) for vertex, field in enumerate(fields)),
        *((u, v, weight) for (u, v), weight in zip(graph.ends.tolist(), couplings, strict=True) if u != v),
    ]
    # dimod skips a line whose number has an exponent.
    lines = (
        f"{numbers[u]} {numbers[v]} {np.format_float_positional(0.0 - gain, trim='-')}\n"
        for u, v, gain in terms
    )
    return "# vartype=SPIN\n" + "".join(lines)


_DIMOD = Format(
    "dimod",
    "a dimod energy",
    15,
    (".coo", ".qubo"),
    lambda text: _VARTYPE.search(text) or _QBSOLV.search(text),
    _read_as_stated,
    write={Graph: energy_text},
    loses="names, directions, loops and any constant in the energy",
    ceilings=TABLE,
)
FORMATS.add(_DIMOD)
for _vartype, _name in _NAMES.items():
    _read = partial(read_energy, vartype=_vartype)
    FORMATS.add(
        replace(
            _DIMOD,
            name=_name,
            title=_KINDS[_vartype],
            suffixes=(),
            recognises=by_suffix_alone,
            read=_read,
            write={},
        )
    )
