"""Adjacency lists: a vertex and then its neighbours on each line, as in "a b c" or "a: b, c"."""

import re
from itertools import islice

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import QUOTED
from tallyscope.engine.formats.hashed_words import count_distinct, hashed_words
from tallyscope.engine.formats.plain.edge_list import numbered
from tallyscope.engine.formats.reading import Reading, one_of
from tallyscope.engine.formats.splitting import data_lines
from tallyscope.engine.instances.graph import MAX_EDGES, MAX_VERTICES, Graph, check_graph_size

NETWORKX_HEADER = re.compile(r"#.*\n# GMT .*\n#")
_MARKED = re.compile(r"""\{?\s*+("[^"]++"|[^:"]+?)\s*+(?::(?!\S*:|//)|->|→)(.*)""")
_NAME = re.compile(r""""((?:[^"]|"")++)"|'([^']++)'|(\([^()]*+\)|[^\s,;\[\]{}]+)""")
_ATTRIBUTES = re.compile(r":|\s\{\}")
_SPACED_NAME = re.compile(r"(?m)^ *+[^\W\d]\w*+ ++\w[\w ]*+:")
_PAIR_FIRST = re.compile(r"\w++[\s,]++\w++\s*+:\s*+[-+]?[\d.]++")  # as in "a b: 2"
_TWO_WORDS = re.compile(r"[^\W\d] +[^\W\d]")
_REMARK = re.compile(r"\s#\s.*")
_SAMPLED_LINES = 20


def has_marked_lists(text: str) -> bool:
    """Whether a colon follows each line's first name, or an arrow that leads to several others."""
    rows = [row[:1000] for _, row in islice(data_lines(text), _SAMPLED_LINES) if row not in ("{", "}")]
    found = [_MARKED.fullmatch(row) for row in rows]
    if not found or not all(found):
        return False
    if all(re.match(r"[^:{]+:(\s|\[|$)|\{[^:]+:|\w+:\w+(,\w+)*$", row) for row in rows):
        return True
    return any(
        each and re.fullmatch(r"\s*\w[\w-]*(,\s*\w[\w-]*)+", each[2]) and ":" not in each[0] for each in found
    )


def choose_lists(text: str, _: type | None = None) -> Reading:
    """Undirected if each edge is listed once, or each from both ends. A mixture could be either."""
    arcs = read_successors(text)
    edges = _undirected(arcs.instance)
    if "->" in text or "→" in text:
        return one_of([arcs], [edges])
    graph = arcs.instance
    mixed = len(edges.instance.ends) < len(graph.ends) and not graph.lists_every_edge_both_ways()
    return one_of([edges, arcs]) if mixed else one_of([edges], [arcs])


def read_neighbours(text: str) -> Reading:
    """An edge that both of its ends list is one edge."""
    return _undirected(read_successors(text).instance)


def read_successors(text: str) -> Reading:
    """Each entry is an arc."""
    lines: dict[str, int] = {}
    degrees: list[int] = []
    heads: list[str] = []
    marked = has_marked_lists(text)
    if marked and text.lstrip().startswith("{"):  # as Python prints a dictionary
        text = re.sub(r"\], *(?=\S)", "]\n", text)
    spaced = bool(_SPACED_NAME.search(text, 0, 10**6)) if marked else False
    if len(text) > 4 * MAX_VERTICES and not spaced:
        _refuse_oversize(text)
    for line, row in data_lines(text):
        row = _REMARK.sub("", row)
        if row in ("{", "}"):
            continue
        found = _MARKED.fullmatch(row) if marked else None
        if (marked and (not found or _PAIR_FIRST.fullmatch(row))) or _ATTRIBUTES.search(
            QUOTED.sub("", found[2] if found else row)
        ):
            raise InputError("expected one vertex and its neighbours, with no weights", line=line)
        names = [found[1].strip("\"'"), *_names(found[2], spaced)] if found else _names(row, spaced)
        if not names or lines.setdefault(names[0], line) != line:
            cause = (
                f"{names[0]} already has a list, on line {lines[names[0]]}" if names else "it names no vertex"
            )
            raise InputError(cause, line=line)
        degrees.append(len(names) - 1)
        heads += names[1:]
        check_graph_size(len(lines), len(heads) // 2)
    vertices, places = numbered(np.array([*lines, *heads], object))
    if bracketed := [name for name in vertices[len(lines) :] if name.startswith("(")]:
        raise InputError(f"{bracketed[0]!r} has no list; weights cannot be given in an adjacency list")
    ends = np.column_stack([np.repeat(places[: len(lines)], degrees), places[len(lines) :]])
    return Reading(Graph(vertices, ends, None, True), (), "a directed adjacency list", "successor-list")


def _refuse_oversize(text: str) -> None:
    """By hashes, so any error is in counting too few. It is left to the reader if a name may have a space."""
    top = (row for _, row in islice(data_lines(text), _SAMPLED_LINES) if "," in row)
    if '"' in text or "(" in text or any(map(_TWO_WORDS.search, top)):
        return
    rows = hashed_words(text.replace("→", " "), b"#%/")
    check_graph_size(0, (len(rows.items) - rows.size) // 2)
    check_graph_size(count_distinct(rows.items))
    if len(rows.items) - rows.size > MAX_EDGES:
        tails, heads = (
            np.repeat(rows.items[rows.starts[:-1]], rows.lengths - 1),
            np.delete(rows.items, rows.starts[:-1]),
        )
        check_graph_size(0, count_distinct(np.minimum(tails, heads) * 2**20 ^ np.maximum(tails, heads)))


def listed_once(ends: Array) -> Array:
    """Which entries to keep, so that an edge that both of its ends list is kept at the earlier."""
    tails, heads = ends.astype(np.int64).T
    keys, own, counts = np.unique(tails << 32 | heads, return_inverse=True, return_counts=True)
    reverse = (keys & 0xFFFFFFFF) << 32 | keys >> 32
    places = np.searchsorted(keys, reverse).clip(max=len(keys) - 1)
    lead = (counts - np.where(keys[places] == reverse, counts[places], 0))[own]
    return (lead > 0) | ((lead == 0) & (tails <= heads))


def _undirected(arcs: Graph) -> Reading:
    graph = Graph(arcs.vertices, arcs.ends[listed_once(arcs.ends)])
    check_graph_size(0, len(graph.ends))
    return Reading(graph, (), "an adjacency list", "adjacency-list")


def _names(row: str, spaced: bool) -> list[str]:
    """Commas alone part names that have spaces."""
    if (spaced or ("," in row and _TWO_WORDS.search(row))) and not re.search(r'["(\[{]', row):
        return list(filter(None, map(str.strip, row.split(","))))
    return [bare or single or double.replace('""', '"') for double, single, bare in _NAME.findall(row)]
