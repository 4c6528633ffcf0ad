"""What stands above the edges of an edge list: a header that names its columns, or titles."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.errors import unknown_name
from tallyscope.engine.formats.cells import is_number
from tallyscope.engine.formats.plain.edge_rows import DIRECTIONS, Columns, Edge, as_edge
from tallyscope.engine.formats.reading import skipped_titles
from tallyscope.engine.formats.rows import Row, Table

NO_WEIGHTS = "unweighted"
_THING = "(node|vertex|id|name|label)*"
_TAIL = re.compile(f"{_THING}(source|src|from|start|tail|origin|parent|u){_THING}|(node|vertex|id|v)[1a]")
_HEAD = re.compile(
    f"{_THING}(target|dst|dest|to|end|head|destination|child|v){_THING}|(node|vertex|id|v)[2b]"
)
_WEIGHT = re.compile(r"(edge)?weights?")
_AMOUNT = re.compile(r"w|j|coupling|value|cost|length|distance|capacity|count|strength")
_NO_AMOUNT = re.compile(r"|(edge|row)?(id|index|key|label|name)|unnamed\d+|year|date|timestamp|timeset")
_TYPE = re.compile("type|directed")
_PUNCTUATION = re.compile(r"[\W_]")
_MOST_DOUBTFUL_ROWS = 3  # more in a run are data, though the first may be a header
_SAMPLED_ROWS = 1000


class Body(NamedTuple):
    """The rows that hold edges."""

    table: Table
    columns: Columns | None = None
    notes: tuple[str, ...] = ()
    doubtful: tuple[str, ...] = ()  # columns that could hold the weights, if it is not plain that one does


def could_head_a_column(name: str) -> bool:
    """Whether a name is a usual heading for the edges' first ends, such as "source"."""
    return bool(_TAIL.fullmatch(_key(name)))


def says_edges(table: Table) -> bool:
    """Whether its first comment, such as "# edges" or "# directed", says that every row is data."""
    return any(re.match(r"# (edges|(un)?directed)($|:)", comment) for comment in table.comments[:1])


def under_header(table: Table, weights: str = "") -> Body | None:
    """The rows under a header that names the source and target columns. `weights` may name a third."""
    for place, row in enumerate(table.top):
        if ends := _ends(row, table, place):
            body = table[place + 1 :]
            repeated = body.column(ends[0]) == row.cells[ends[0]]
            repeated[repeated] = [other.text == row.text for other in body[repeated]]
            headed = _headed(body[~repeated], row.cells, *ends, weights)
            return headed._replace(notes=(*skipped_titles(table.lines[:place].tolist()), *headed.notes))
    return None


def below(table: Table, titles: int) -> Body:
    """All but the first rows."""
    return Body(table[titles:], None, skipped_titles(table.lines[:titles].tolist()))


def count_titles(table: Table) -> tuple[int, int]:
    """How many rows at the top cannot be edges, and how many could be titles, those included."""
    certain = possible = 0
    if not says_edges(table) and as_edge(table.last, table):
        for place, row in enumerate(table.top[: len(table) - 1]):
            edge = as_edge(row, table)
            if _is_mistyped(row, table) if edge is None else not _is_out_of_place(edge, table[place:]):
                break
            possible = place + 1
            if edge is None or row.cells[-1].endswith(":"):
                certain = possible
    return certain, possible if possible <= certain + _MOST_DOUBTFUL_ROWS else certain + 1


def without_notes(table: Table) -> Table:
    """Without any last columns that hold only text, and no vertex's name."""
    width = int(table.widths.max())
    if table.separator == " " or width < 3 or len(table) < 2:
        return table
    kept = width
    while kept > 2 and not any(map(_looks_measured, table.column(kept - 1))):
        kept -= 1
    if kept == width:
        return table
    names = {*table.column(0).tolist(), *table.column(1).tolist()} - {""}
    if any(names.intersection(table.column(place).tolist()) for place in range(kept, width)):
        return table
    note = f"The text after column {kept} was not used."
    return replace(table, widths=np.minimum(table.widths, kept), notes=(*table.notes, note))


def _looks_measured(cell: str) -> bool:
    return is_number(cell) or cell.startswith("{") or cell.lower() in DIRECTIONS


def _key(cell: str) -> str:
    return _PUNCTUATION.sub("", cell.lower())


def _ends(row: Row, table: Table, place: int) -> tuple[int, int] | None:
    if any(map(is_number, row.cells)) or not any(map(could_head_a_column, row.cells)):
        return None
    keys = list(map(_key, row.cells))
    tail, head = (
        next((column for column, key in enumerate(keys) if pattern.fullmatch(key)), None)
        for pattern in (_TAIL, _HEAD)
    )
    if tail is None or head is None:
        return None
    if "v3" in keys and ("v4" in keys or len(table) == place + 4):
        return None  # R's names for the columns of a matrix
    if table.separator == " " and len(keys) > len(table.last.cells) > 1:
        return None  # a sentence, such as "Roads from here to there"
    if (keys[tail], keys[head]) != ("source", "target") or table.separator == " ":
        uses = (other for end in (tail, head) for other in table.having(row.cells[end]))
        if len(table) == 1 or any(other.cells != row.cells for other in uses):
            return None  # they are vertices, such as u and v
    return None if len(keys) == 2 and keys[0] in ("u", "v1") and place else (tail, head)


def _headed(body: Table, header: list[str], tail: int, head: int, weights: str) -> Body:
    """Each other column holds the weights or the directions, or is named as unused."""
    width = max(len(header), int(body.widths.max(initial=0)))
    names = [*header, *(f"column {place + 1}" for place in range(len(header), width))]
    keys = {place: _key(name) for place, name in enumerate(names) if place not in (tail, head)}
    kind = next((place for place, key in keys.items() if _TYPE.fullmatch(key)), None)
    if kind is not None and keys[kind] == "directed" and set(body.column(kind).tolist()) <= {"0", "1"}:
        body.cells[body.starts + kind] = np.where(body.column(kind) == "1", "true", "false")
    amounts = [place for place, key in keys.items() if _WEIGHT.fullmatch(key)] or [
        place
        for place, key in keys.items()
        if place != kind and not _NO_AMOUNT.fullmatch(key) and any(map(is_number, body.column(place)))
    ]
    usual = [place for place in amounts if _AMOUNT.fullmatch(keys[place]) or _WEIGHT.fullmatch(keys[place])]
    if weights and weights != NO_WEIGHTS and weights not in names:
        raise unknown_name("column", weights, [*names, NO_WEIGHTS])
    if weights:
        amounts = usual = [names.index(weights)] if weights in names else []
    elif len(header) == width == 3:
        usual = amounts
    weight = usual[0] if len(usual) == 1 else None
    weighted = "" if weight is None else f", with weights in “{names[weight]}”"
    unused = [f"“{names[place]}”" for place in keys if place not in (weight, kind) and names[place]]
    notes = [f"Edges go from “{names[tail]}” to “{names[head]}”{weighted}."]
    if unused:
        notes.append(f"Not used: {', '.join(unused[:8])}{', …' if unused[8:] else '.'}")
    doubtful = tuple(names[place] for place in amounts) if weight is None else ()
    return Body(body, Columns(tail, head, weight, kind), tuple(notes), doubtful)


def _is_mistyped(row: Row, table: Table) -> bool:
    """Whether a row that cannot be an edge was meant as one, so that its fault must be reported."""
    known = [is_number(cell) or len(table.having(cell)) > 1 for cell in row.cells[:2]]
    if len(row.cells) != len(table.last.cells):
        return len(known) == 2 and all(known)
    return any(known) or is_number(row.cells[-1]) or row.cells[-1][:1].isdigit()


def _is_out_of_place(edge: Edge, table: Table) -> bool:
    """Whether the first row has a name that no other has, and is spelt unlike them or is joined to none."""
    names = [name for name in edge[:2] if name]
    strangers = [name for name in names if not is_number(name) and len(table.having(name)) == 1]
    if edge.directed is not None or not strangers:
        return False
    rows = np.unique(
        np.linspace(min(len(table) // 2, len(table.top)), len(table) - 1, _SAMPLED_ROWS).astype(int)
    )
    others = [other for row in table[rows] if (other := as_edge(row, table)) and other.head]
    used = [name for other in others for name in other[:2]]
    spellings, alone = set(map(_spelling, used)), len(strangers) == len(names)
    if not others or (edge.weight and all(other.weight for other in others) and not alone):
        return False
    if any(_spelling(name) not in spellings for name in strangers if alone or len(name) > 1):
        return True
    is_matching = bool(edge.head) and len(set(used)) == len(used)
    return alone and not edge.weight and not is_matching and _spelling(names[0]) in ("Word", "word")


def _spelling(name: str) -> str:
    if is_number(name):
        return "number"
    if any(map(str.isdigit, name)):
        return "code"
    return "letters" if len(name) <= 2 else "Word" if name[0].isupper() else "word"
