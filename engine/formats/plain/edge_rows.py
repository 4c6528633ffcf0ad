"""The ends, weight and direction that each row of an edge list or edge table gives."""

import re
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import from_cell, is_number
from tallyscope.engine.formats.rows import Row, Table

DIRECTIONS = {"directed": True, "undirected": False}
_KINDS = DIRECTIONS | {"true": True, "false": False}
_LINKS = {"->": True, "→": True, "--": False, "-": False, "–": False, "—": False}
_TIGHT_LINK = re.compile(r"(->|→|--|–| - )")
_ATTRIBUTE_WEIGHT = re.compile(r"""(?<!\w)["']?weight["']?:\s*(?:np\.\w+\()?([^\s,})]+)""")


class Columns(NamedTuple):
    """Which column holds each part of an edge."""

    tail: int
    head: int
    weight: int | None
    direction: int | None


class Edge(NamedTuple):
    """A lone vertex has an empty head."""

    tail: str
    head: str
    weight: str = ""
    directed: bool | None = None


def headed_fields(table: Table, columns: Columns) -> list[Array]:
    """An array for each field of an Edge."""
    for row in table[table.widths == 1]:
        _require_separator(row, table)
    tails, heads, weights, kinds = map(table.column, columns)
    for names in (tails, heads):
        guarded = names.astype("U1") == "'"
        names[guarded] = list(map(from_cell, names[guarded]))
    if columns.head < columns.tail:  # a lone vertex stands in whichever column comes first
        lone = tails == ""
        tails[lone], heads[lone] = heads[lone], ""
    meanings = {kind: _KINDS.get(kind.lower()) for kind in set(kinds.tolist())}
    return [tails, heads, weights, np.fromiter(map(meanings.get, kinds.tolist()), object, len(kinds))]


def plain_fields(table: Table) -> list[Array]:
    """The same with no header. Only rows that are more than two names and a weight are taken one by one."""
    fields = [*map(table.column, range(3)), np.full(len(table), None)]
    odd = table.widths != 2
    if (threes := table.widths == 3).any():
        linked = np.fromiter(map(_LINKS.__contains__, fields[1].tolist()), bool, len(table))
        odd &= ~threes | linked | (fields[2].astype("U1") == "{")
    tails, heads, weights, directions = fields
    for place, row in zip(np.flatnonzero(odd).tolist(), table[odd], strict=True):
        tails[place], heads[place], weights[place], directions[place] = _edge_in(row, table)
    _part_at_hyphens(table, tails, heads, any(each is not None for each in directions[odd]))
    return fields


def _part_at_hyphens(table: Table, tails: Array, heads: Array, linked: bool) -> None:
    """A lone a-b is an edge among others with links, or if a and b are vertices and it is not one."""
    lone = np.flatnonzero(table.widths == 1)
    places = [place for place in lone.tolist() if not heads[place] and "-" in tails[place][1:-1]]
    names = {*tails[heads != ""].tolist(), *heads.tolist()} if places else set()
    for place, row in zip(places, table[np.array(places, int)], strict=True):
        if tails[place] in names or '"' in row.text:
            continue
        ends = tails[place].split("-")
        if len(ends) != 2 or not (linked or names.issuperset(ends)):
            cause = f"{tails[place][:40]!r} could be a name or an edge; quote it, or write the edge as a - b"
            raise InputError(cause, line=row.line)
        tails[place], heads[place] = ends


def as_edge(row: Row, table: Table) -> Edge | None:
    """None if the row could not be part of a list with no header."""
    try:
        edge = _edge_in(row, table)
    except InputError:
        return None
    return edge if not edge.weight or is_number(edge.weight) else None


def _edge_in(row: Row, table: Table) -> Edge:
    cells, directed = row.cells, None
    if len(cells) == 1:
        tight = [part.strip() for part in _TIGHT_LINK.split(cells[0], 1)]
        if len(tight) == 3 and all(tight) and '"' not in row.text:
            cells = tight
        else:
            _require_separator(row, table)
    if len(cells) > 2 and cells[1] in _LINKS and f'"{cells[1]}"' not in row.text:
        cells, directed = [cells[0], *cells[2:]], _LINKS[cells[1]]
    if len(cells) > 2 and cells[2].startswith("{"):  # networkx's attributes
        cells = cells[:2] + _ATTRIBUTE_WEIGHT.findall(" ".join(cells[2:]))[:1]
    if len(cells) > 1 and cells[1].startswith("{") and f'"{cells[1]}' not in row.text:
        raise InputError("the second vertex is missing", line=row.line)
    if len(cells) > 3:
        raise InputError(
            f"expected two vertices and perhaps a weight, not {len(cells)} fields; put names that have "
            "spaces in quotes, add a header that names the source and target columns, or, if these are a "
            "vertex and its neighbours, put a colon after the vertex",
            line=row.line,
        )
    tail, head, weight = [*cells, "", ""][:3]
    return Edge(tail, head, weight, directed)


def _require_separator(row: Row, table: Table) -> None:
    """Otherwise "a b" among lines like "c,d" would pass for one vertex."""
    if table.separator not in row.text and '"' not in row.text and re.search(r"[\s,;]", row.cells[0]):
        raise InputError(
            f"the other lines are separated by {table.separator!r}, but this is not", line=row.line
        )
