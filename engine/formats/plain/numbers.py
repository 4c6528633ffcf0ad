"""The quick way to read a long table that holds nothing but numbers: numpy's own parser.

Each function gives None where the table needs a closer look, so both ways give one result.
"""

import io
import re
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.formats.plain.edge_counts import as_its_comments_state
from tallyscope.engine.formats.plain.edge_headings import under_header
from tallyscope.engine.formats.plain.edge_list import direction, split_edges
from tallyscope.engine.formats.plain.grids import Grid
from tallyscope.engine.formats.reading import Reading
from tallyscope.engine.instances.graph import Graph, check_graph_size, weights_unless_all_one

LEAST_CHARACTERS = 20_000
_BYTES_IN_CACHE = 1 << 16
_TINY = re.compile(r"-(?<=[eE]-)0*[1-9]\d\d")  # an exponent that could underflow
_TOP = re.compile(
    r"(?:[#%](?: .*+)?\n|\n)*+(?P<header>[a-zA-Z\"].*+\n)?(?P<first>[-+.\d ][-+.\deE \t,;]*+)\n"
)


def plain_grid(text: str) -> Grid | None:
    """Rows of numbers with no names, or points under the header x, y."""
    top = _TOP.match(text) if len(text) >= LEAST_CHARACTERS else None
    if not top or (top["header"] and re.findall(r"\w+", top["header"].lower()) != ["x", "y"]):
        return None
    entries = _loaded(text, top, np.float64)
    if entries is None or not np.isfinite(entries).all() or (top["header"] and entries.shape[1] != 2):
        return None
    if len(entries) == entries.shape[1] + 1 and (np.diff(entries[0]) == 1).all():
        return None  # a header of numbers
    return Grid(entries)


def plain_edges(text: str) -> Reading | None:
    """Two whole numbers a line, and perhaps a weight."""
    top = _TOP.match(text) if len(text) >= LEAST_CHARACTERS else None
    if not top or (width := len(re.findall(r"[^\s,;]+", top["first"]))) not in (2, 3):
        return None
    sample = split_edges(text[: top.end()] + top["first"])
    body = under_header(sample)
    if top["header"] and not (body and body.columns == (0, 1, 2 if width == 3 else None, None)):
        return None
    rows = _loaded(text, top, [("ends", np.int64, 2), ("weight", np.float64, width - 2)])
    if rows is None:
        return None
    names, weights = rows["ends"].reshape(-1, 2), rows["weight"].ravel()
    check_graph_size(0, len(names) - (not body))
    if not _are_plainly_edges(names, width, bool(body)) or not np.isfinite(weights).all():
        return None
    if _has_padded_numbers(f"\n{text[top.start('first') :]}".encode()):
        return None
    check_graph_size(0, len(names))
    vertices, ends = _numbered(names.ravel())
    graph = Graph(vertices, ends, weights_unless_all_one(weights), direction(sample, np.empty(0, object)))
    reading = Reading(graph, body.notes if body else (), "an edge list", "edges")
    return as_its_comments_state(reading, "\n".join(sample.comments))


def _loaded(text: str, top: re.Match[str], kind: Any) -> Array | None:
    separator = next((mark for mark in ";," if mark in top["first"]), None)
    if separator is None and "\t" in top["first"] and ("\t\t" in text or "\n\t" in text):
        return None  # empty cells
    if "-" in text and _TINY.search(text):
        return None
    try:
        lines = io.BytesIO(text[top.start("first") :].encode())
        return np.loadtxt(lines, kind, None, separator, ndmin=2)
    except ValueError:
        return None


def _are_plainly_edges(names: Array, width: int, headed: bool) -> bool:
    """Whether the first row cannot be counts, and the rows cannot be lists of neighbours."""
    if len(names) < 2 or names.min() < 0:
        return False
    if headed:
        return True
    first, rest = names[0], names[1:]
    could_count = first.max() >= rest.max() or len(rest) in first
    return not could_count and (width == 2 or not np.diff(np.sort(names[:100_000, 0])).all())


def _has_padded_numbers(body: bytes) -> bool:
    """Such as 007 or +7, which are other names than 7."""
    for start in range(0, len(body), _BYTES_IN_CACHE):
        codes = np.frombuffer(body[start : start + _BYTES_IN_CACHE + 2], np.uint8)
        apart = (codes[:-2] <= ord(" ")) | (codes[:-2] == ord(",")) | (codes[:-2] == ord(";"))
        padded = (codes[1:-1] == ord("0")) & (codes[2:] - ord("0") < 10) | (codes[1:-1] == ord("+"))
        if (apart & padded).any():
            return True
    return False


def _numbered(names: Array) -> tuple[tuple[str, ...], Array]:
    """The names in order of first appearance, and the edges by their places."""
    distinct = None
    if names.max() > 4 * len(names):
        distinct, names = np.unique(names, return_inverse=True)
    firsts = np.full(names.max() + 1, len(names), np.int32)
    np.minimum.at(firsts, names, np.arange(len(names), dtype=np.int32))
    order = names[np.sort(firsts[firsts < len(names)])]
    check_graph_size(len(order))
    firsts[order] = np.arange(len(order))
    shown = order if distinct is None else distinct[order]
    return tuple(map(str, shown.tolist())), firsts[names].reshape(-1, 2)
