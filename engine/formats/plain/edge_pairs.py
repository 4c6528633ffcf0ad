"""Edges as people type them: (1,2), {a, b}, [(1, 2), (2, 3)] or a-b, any number a line."""

import re
from itertools import islice

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import number
from tallyscope.engine.formats.reading import Reading, skipped_titles
from tallyscope.engine.formats.rows import MAX_HEADING_ROWS
from tallyscope.engine.formats.splitting import data_lines
from tallyscope.engine.instances.graph import Graph, check_graph_size, weights_unless_all_one

_NAME = r"""\s*+("[^"]++"|'[^']++'|[^\s,;(){}\[\]"':][^,;(){}\[\]]*+)\s*+"""
_WEIGHT = r"([-+]?[\d.]++(?:[eE][-+]?\d++)?+)"
_PAIR = re.compile(
    rf"[(\[{{]{_NAME},{_NAME}(?:,\s*+(?:{_WEIGHT}|\{{'weight': {_WEIGHT}\}}|\{{\}})\s*+)?[)\]}}]"
    rf"(?:[\s:=,]*+{_WEIGHT}(?![\w-]))?"
    rf"|(?<![\w.–-])(?![\d.]++[eEdD]-\d)([\w.]++)(?:--?|–)([\w.]++)(?![-–])(?:[\s:=,]++{_WEIGHT}(?![\w–-]))?"
)
_PAIR_OF_PAIRS = re.compile(r"\(\([^()]*+\), *\([^()]*+\)(?:\)|, *[^( ])")
_LEAD = re.compile(r"\w++\s*+[=:]")  # as in E = {…}
_VERTICES = re.compile(r"(?i)(?:v|vertices|nodes)\s*+[=:]\s*+[\[{(]?([^\]})]++)[\]})]?[,;]?")
_REMARK = re.compile(r"\s#\s.*")
_SAMPLED_CHARACTERS = 2000
_BETWEEN = " \t,;()[]{}"


def begins_with_pairs(text: str) -> bool:
    """Whether a line of pairs comes before any line that could be an edge of another kind."""
    for _, row in islice(data_lines(text), MAX_HEADING_ROWS):
        found, rest = _pairs_in(row[:_SAMPLED_CHARACTERS])
        if found and (not rest or (len(row) > _SAMPLED_CHARACTERS and len(rest) < len(found))):
            return True
        if (
            not (row.endswith(":") or "=" in row or _VERTICES.fullmatch(row) or len(row.split()) != 2)
            or found
        ):
            return False
        if re.search(r"[,;\t|]", row) and not _VERTICES.fullmatch(row):
            return False
    return False


def read_pairs(text: str) -> Reading:
    """A line `V = {…}`, or a name alone below the first pair, declares vertices."""
    vertices: list[str] = []
    edges: list[tuple[str, str]] = []
    weights: list[float] = []
    titles = []
    for line, row in data_lines(text):
        if listed := _VERTICES.fullmatch(row):
            vertices += map(_bare, listed[1].split("," if "," in listed[1] else None))
            continue
        if _PAIR_OF_PAIRS.search(row):
            raise InputError("a pair of pairs could be one edge or two; write each edge on a line", line=line)
        found, rest = _pairs_in(row)
        for tail, head, inner, attribute, outer, first, second, after in found:
            edges.append((first or _bare(tail), second or _bare(head)))
            weights.append(number(inner or attribute or outer or after or 1, line))
        check_graph_size(0, len(edges))
        if rest and not edges and (rest.endswith(":") or (" " in rest and not re.search(r"\d", rest))):
            titles.append(line)
        elif rest and edges and not found and re.fullmatch(r"[\w.]+", row):
            vertices.append(row)
        elif rest:
            raise InputError(f"expected pairs such as (a, b) or a-b, not {rest[:30]!r}", line=line)
    if not edges:
        raise InputError("it holds no pairs such as (a, b) or a-b")
    graph = Graph.of(edges, dict.fromkeys(vertices), weights=weights_unless_all_one(weights))
    return Reading(graph, skipped_titles(titles), "pairs of vertices", "pairs")


def _pairs_in(row: str) -> tuple[list[tuple[str, ...]], str]:
    """The fields of each pair, and whatever else the row holds."""
    row = _REMARK.sub("", row)
    if lead := _LEAD.match(row):
        row = row[lead.end() :]
    return _PAIR.findall(row), _PAIR.sub("", row).strip(_BETWEEN)


def _bare(name: str) -> str:
    name = name.strip()
    return name[1:-1] if name[:1] in ("'", '"') else name
