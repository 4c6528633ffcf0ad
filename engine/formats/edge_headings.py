"""Telling the titles and header of an edge list from its edges."""

import re
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import is_number
from tallyscope.engine.formats.edge_rows import Columns, Edge, as_edge
from tallyscope.engine.formats.reading import skipped_titles
from tallyscope.engine.formats.rows import Row, Table

NO_TITLE_BELOW = {None: "# edges", False: "# undirected", True: "# directed"}
_THING = "(node|vertex|id|name|label)*"
_TAIL = re.compile(f"{_THING}(source|src|from|start|tail|origin|parent|u){_THING}|(node|vertex|id|v)[1a]")
_HEAD = re.compile(
    f"{_THING}(target|dst|dest|to|end|head|destination|child|v){_THING}|(node|vertex|id|v)[2b]"
)
_WEIGHT = re.compile(r"(edge)?weights?|w|value|cost|length|distance|capacity|count|strength")
_TYPE = re.compile("type")
_PUNCTUATION = re.compile(r"[\W_]")
_WORDS = {"word", "capitalised"}
_SAMPLED_ROWS = 100


class Body(NamedTuple):
    table: Table
    columns: Columns | None
    notes: tuple[str, ...]


def could_head_a_column(name: str) -> bool:
    return bool(_TAIL.fullmatch(_key(name)))


def under_header(table: Table) -> Body | None:
    """The rows under a header that names the source and target columns, if there is one."""
    for place, row in enumerate(table.top):
        if columns := _columns(row, table, place):
            weighted = "" if columns.weight is None else f", with weights in “{row.cells[columns.weight]}”"
            said = f"Edges go from “{row.cells[columns.tail]}” to “{row.cells[columns.head]}”{weighted}."
            body = table[place + 1 :]
            repeated = body.column(columns.tail) == row.cells[columns.tail]
            repeated[repeated] = [other.text == row.text for other in body[repeated]]
            return Body(body[~repeated], columns, (*skipped_titles(table.lines[:place].tolist()), said))
    return None


def under_titles(table: Table) -> Body:
    start = 0
    if not set(table.comments[:1]) & set(NO_TITLE_BELOW.values()) and as_edge(table.last, table):
        while start < min(len(table.top), len(table) - 1) and _is_title(table[start:]):
            start += 1
    notes = tuple(f"Line {row.line} was skipped as a title or header." for row in table.top[:start])
    return Body(table[start:], None, notes)


def _key(cell: str) -> str:
    return _PUNCTUATION.sub("", cell.lower())


def _columns(row: Row, table: Table, place: int) -> Columns | None:
    if any(map(is_number, row.cells)) or not any(map(could_head_a_column, row.cells)):
        return None
    keys = list(map(_key, row.cells))
    tail, head, weight, kind = (
        next((column for column, key in enumerate(keys) if pattern.fullmatch(key)), None)
        for pattern in (_TAIL, _HEAD, _WEIGHT, _TYPE)
    )
    if tail is None or head is None:
        return None
    if table.separator == " " and len(keys) > len(table.last.cells) > 1:
        return None  # a sentence, such as "Roads from here to there"
    if (keys[tail], keys[head]) != ("source", "target") or table.separator == " ":
        uses = (other for end in (tail, head) for other in table.having(row.cells[end]))
        if len(table) == 1 or any(other.cells != row.cells for other in uses):
            return None  # they are vertices, such as u and v
    if len(keys) == 2 and keys[0] in ("u", "v1") and place:
        return None
    if weight is None and (tail, head, len(keys)) == (0, 1, 3):
        below = table[place + 1 :]
        weight = 2 if all(map(is_number, below[below.widths > 2].column(2))) else None
    return Columns(tail, head, weight, kind)


def _is_title(table: Table) -> bool:
    """Whether the first row is. One that could as well be part of the graph is refused."""
    row, edge = table.top[0], as_edge(table.top[0], table)
    if edge is None:
        mistyped = len(row.cells) > 1 and all(len(table.having(cell)) > 1 for cell in row.cells[:2])
        return not mistyped and not all(map(is_number, row.cells))
    names = [name for name in edge[:2] if name]
    once = [name for name in names if not is_number(name) and len(table.having(name)) == 1]
    if edge.directed is not None or not once:
        return False
    others = _edges_below(table)
    joined = [other for other in others if other.head]
    used = [name for other in others for name in other[:2] if name]
    own, usual = set(map(_style, once)), set(map(_style, used))
    if not joined:
        return False
    if usual == {"number"} and len(once) == len(names):
        return True
    if own == {"letters"} or (not own & _WORDS and (len(names) == 2 or own <= usual)):
        return False
    unlike = len(usual) == 1 and bool(own & _WORDS - usual)
    weighted = edge.weight and all(other.weight for other in joined)
    if weighted or usual == {"number"} or any(len(table.having(name)) > 1 for name in names):
        if not unlike:
            return False
    elif _stands_apart(table, edge, joined) or (
        unlike and len(joined) > 1 and (len(names) == 2 or "capitalised" in own)
    ):
        return True
    elif len(names) == 2 and own <= usual and len(set(used)) == len(used):
        return False  # one pair of a matching
    raise InputError(
        f"“{' '.join(row.cells)[:40]}” could be a title or part of the graph; if it is a title, begin it "
        f"with #, and if not, put the line “{NO_TITLE_BELOW[None]}” above it",
        line=row.line,
    )


def _edges_below(table: Table) -> list[Edge]:
    """Some from all through the file, but not from the next rows if those could be titles too."""

    def is_strange(row: Row) -> bool:
        names = [cell for cell in row.cells[:2] if _style(cell) in _WORDS]
        return not as_edge(row, table) or (
            bool(names) and all(len(table.having(name)) == 1 for name in names)
        )

    strange = len(list(takewhile(is_strange, table.top[1:])))
    below = table[1 if strange == len(table.top) - 1 else 1 + strange :]
    sampled = below[np.unique(np.linspace(0, len(below) - 1, _SAMPLED_ROWS).astype(int))]
    return [edge for row in sampled if (edge := as_edge(row, table))]


def _stands_apart(table: Table, edge: Edge, others: list[Edge]) -> bool:
    """Whether the first row is laid out as a title is, and as the edges are not."""
    row, following = table.top[:2]
    if row.cells[-1].endswith(":"):
        return True
    if not edge.head:
        padded = table.separator != " " and " " in edge.tail and not any(" " in each.tail for each in others)
        return padded or following.line > row.line + 1 or not as_edge(following, table)
    layouts = {(bool(each.weight), each.directed) for each in others}
    return len(others) > 1 and len(layouts) == 1 and (bool(edge.weight), None) not in layouts


def _style(name: str) -> str:
    if is_number(name):
        return "number"
    if len(name) == 1 or (len(name) == 2 and name.isascii() and name.isalpha()):
        return "letters"
    if any(map(str.isdigit, name)) or not any(map(str.isalpha, name)):
        return "code"
    return "capitalised" if name[0].isupper() else "word"
