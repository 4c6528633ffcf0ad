"""Edge lists and edge tables: two names a line, and perhaps a weight. A lone name is a vertex."""

import re
import unicodedata
from collections import Counter
from itertools import dropwhile
from typing import NamedTuple

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.formats.cells import (
    MAX_HEADING_ROWS,
    Row,
    Table,
    csv_text,
    is_number,
    plain_number,
    quoted,
    skipped_titles,
    split_table,
)
from tallyscope.engine.formats.reading import FORMATS, ROWS, SEPARATORS, Format, Reading, by_suffix_alone
from tallyscope.engine.formats.sample_writing import from_cell
from tallyscope.engine.problems.graph import Graph, weights_unless_all_one

_THING = "(node|vertex|id|name|label)*"
_TAIL = re.compile(f"{_THING}(source|src|from|start|tail|origin|parent|u){_THING}|(node|vertex|id|v)[1a]")
_HEAD = re.compile(
    f"{_THING}(target|dst|dest|to|end|head|destination|child|v){_THING}|(node|vertex|id|v)[2b]"
)
_WEIGHT = re.compile(r"(edge)?weights?|w|value|cost|length|distance|capacity|count|strength")
_LINKS = {"->": True, "→": True, "--": False, "-": False, "–": False, "—": False}
_TIGHT_LINK = re.compile(r"(.+?)\s*(->|→|--|–| - )\s*(.+)")
_DIRECTIONS = {"directed": True, "undirected": False, "% asym": True, "% sym": False}
_ATTRIBUTE_WEIGHT = re.compile(r"""["']?weight["']?:\s*(?:np\.\w+\()?([^\s,})]+)""")


class _Columns(NamedTuple):
    tail: int = 0
    head: int = 1
    weight: int | None = 2
    direction: int | None = None


def read_edge_list(text: str) -> Reading:
    return edges_in(split_table(text))


def edges_in(table: Table) -> Reading:
    rows, columns, notes = _body(table)
    if not rows:
        raise InputError("it has a header but no edges")
    vertices: dict[str, None] = {}
    edges, weights = [], []
    directions = {_stated_direction(comment) for comment in table.comments} - {None}
    for row in rows:
        tail, head, weight, direction = (
            _named_fields(row, table, columns) if columns else _plain_fields(row, table)
        )
        if not tail:
            raise InputError("the first vertex is missing", line=row.line)
        vertices[tail] = None
        if head:
            vertices[head] = None
            edges.append((tail, head))
            weights.append(table.number(weight, row.line) if weight else 1.0)
            if direction is not None:
                directions.add(direction)
        elif weight:
            raise InputError("the second vertex is missing", line=row.line)
        if len(directions) > 1:
            raise InputError("directed and undirected edges are mixed; use one kind", line=row.line)
    notes += table.notes + _near_twins(vertices)
    if not columns:
        notes += _doubts(rows[0], edges)
    graph = Graph.of(
        edges, vertices, weights=weights_unless_all_one(weights), directed=next(iter(directions), None)
    )
    return Reading(graph, notes, "an edge list")


def edge_list_text(graph: Graph, links: bool = False) -> str:
    """With `links`, edges are written "a -- b" or "a -> b", which people read more easily than programs."""
    names = [name if re.fullmatch(r"\w[\w.]*", name) else quoted(name) for name in graph.vertices]
    link = {None: " ", False: " -- ", True: " -> "}[graph.directed if links else None]
    lines = [f"{names[tail]}{link}{names[head]}" for tail, head in graph.ends.tolist()]
    if graph.weights is not None:
        lines = [
            f"{line} {plain_number(weight)}"
            for line, weight in zip(lines, graph.weights.tolist(), strict=True)
        ]
    in_order = _edges_declare_vertices(graph)
    if not in_order or any(_TAIL.fullmatch(_key(name)) for name in graph.vertices[: 2 * MAX_HEADING_ROWS]):
        lines = names + lines
    # Under a comment, nothing is taken for a title.
    comment = {None: "# edges", False: "# undirected", True: "# directed"}[graph.directed]
    return "\n".join([comment] * (link == " " or not in_order or lines[:1] == names[:1]) + lines) + "\n"


def edge_table_text(graph: Graph) -> str:
    """With the columns that Gephi reads. A row with no target declares a vertex."""
    kind = [] if graph.directed is None else ["Directed" if graph.directed else "Undirected"]
    rows: list[list[object]] = [
        [graph.vertices[tail], graph.vertices[head], *kind] for tail, head in graph.ends.tolist()
    ]
    header: list[object] = ["Source", "Target", *["Type"] * len(kind)]
    if graph.weights is not None:
        header.append("Weight")
        rows = [[*row, weight] for row, weight in zip(rows, graph.weights.tolist(), strict=True)]
    if not _edges_declare_vertices(graph):
        rows[:0] = ([name, *[""] * (len(header) - 1)] for name in graph.vertices)
    return csv_text([header, *rows])


def _edges_declare_vertices(graph: Graph) -> bool:
    return list(dict.fromkeys(graph.ends.ravel().tolist())) == list(range(len(graph.vertices)))


def has_edge_header(table: Table) -> bool:
    return any(_header(row, table) for row in table.rows[:MAX_HEADING_ROWS])


def _stated_direction(comment: str) -> bool | None:
    """From "# directed", or the first line of a KONECT file."""
    return _DIRECTIONS.get(comment.lower().lstrip("# "), _DIRECTIONS.get(" ".join(comment.split()[:2])))


def _key(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _header(row: Row, table: Table) -> _Columns | None:
    keys = list(map(_key, row.cells))

    def column(pattern: re.Pattern[str] | str) -> int | None:
        return next((place for place, key in enumerate(keys) if re.fullmatch(pattern, key)), None)

    tail, head = column(_TAIL), column(_HEAD)
    if tail is None or head is None or any(map(is_number, row.cells)):
        return None
    if table.separator == " " and any(len(row.cells) > len(other.cells) > 1 for other in table.rows[-1:]):
        return None  # a sentence, such as "Roads from here to there"
    ends = {row.cells[tail], row.cells[head]}
    usual = (keys[tail], keys[head]) == ("source", "target") and table.separator != " "
    if not usual and any(ends.intersection(other.cells) for other in table.rows if other.cells != row.cells):
        return None  # they are vertices, such as u and v
    if (len(table.rows) == 1 and not usual) or (
        len(keys) == 2 and keys[0] in ("u", "v1") and row is not table.rows[0]
    ):
        return None
    weight = column(_WEIGHT)
    if weight is None and (tail, head, len(keys)) == (0, 1, 3):
        weight = (
            2
            if all(
                map(
                    is_number,
                    (cell for other in table.rows if other.line > row.line for cell in other.cells[2:3]),
                )
            )
            else None
        )
    return _Columns(tail, head, weight, column("type"))


def _body(table: Table) -> tuple[list[Row], _Columns | None, tuple[str, ...]]:
    """The rows under any titles and header."""
    rows = table.rows
    for place, row in enumerate(rows[:MAX_HEADING_ROWS]):
        if columns := _header(row, table):
            weighted = "" if columns.weight is None else f", with weights in “{row.cells[columns.weight]}”"
            said = f"Edges go from “{row.cells[columns.tail]}” to “{row.cells[columns.head]}”{weighted}."
            body = [other for other in rows[place + 1 :] if other.text != row.text]
            return body, columns, (*skipped_titles(title.line for title in rows[:place]), said)
    start = next(
        (place for place in range(min(len(rows), MAX_HEADING_ROWS)) if not _is_heading(place, table)), 0
    )
    notes = tuple(f"Line {row.line} was skipped as a title or header." for row in rows[:start])
    return rows[start:], None, notes


def _is_heading(place: int, table: Table) -> bool:
    row, last = table.rows[place], table.rows[-1]
    if row is last or set(table.comments[:1]) & {"# edges", "# directed", "# undirected"}:
        return False
    if not _is_edge(last, table):
        return False
    if not _is_edge(row, table):
        return not all(map(is_number, row.cells))
    if _LINKS.keys() & row.cells[1:2]:
        return False
    below = dropwhile(lambda other: not any(map(is_number, other.cells[:2])), table.rows[place:])
    numbered = is_number(last.cells[0]) and all(all(map(is_number, other.cells[:2])) for other in below)
    return numbered and not any(map(is_number, row.cells[:2]))


def _is_edge(row: Row, table: Table) -> bool:
    try:
        weight = _plain_fields(row, table)[2]
    except InputError:
        return False
    return not weight or is_number(weight)


def _require_separator(row: Row, table: Table) -> None:
    """Otherwise "a b" among lines like "c,d" would pass for one vertex."""
    lone = len(row.cells) == 1 and table.separator not in row.text and '"' not in row.text
    if lone and re.search(r"[\s,;]", row.cells[0]):
        raise InputError(
            f"the other lines are separated by {table.separator!r}, but this is not", line=row.line
        )


def _named_fields(row: Row, table: Table, columns: _Columns) -> tuple[str, str, str, bool | None]:
    _require_separator(row, table)
    tail, head, weight, kind = (
        row.cells[place] if place is not None and place < len(row.cells) else "" for place in columns
    )
    return from_cell(tail), from_cell(head), weight, _DIRECTIONS.get(kind.lower())


def _plain_fields(row: Row, table: Table) -> tuple[str, str, str, bool | None]:
    cells, direction = row.cells, None
    if len(cells) == 2:
        return cells[0], cells[1], "", None
    if len(cells) == 1 and '"' not in row.text and (tight := _TIGHT_LINK.fullmatch(cells[0])):
        cells = [tight[1], tight[2].strip(), tight[3]]
    else:
        _require_separator(row, table)
    if len(cells) > 2 and cells[1] in _LINKS and f'"{cells[1]}"' not in row.text:
        cells, direction = [cells[0], *cells[2:]], _LINKS[cells[1]]
    if len(cells) > 2 and cells[2].startswith("{"):  # networkx's attributes
        cells = cells[:2] + _ATTRIBUTE_WEIGHT.findall(" ".join(cells[2:]))[:1]
    if len(cells) > 3 and not any(comment.startswith(("% sym", "% asym")) for comment in table.comments[:1]):
        raise InputError(
            f"expected two vertices and perhaps a weight, not {len(cells)} fields; put names that have "
            "spaces in quotes, or add a header that names the source and target columns",
            line=row.line,
        )
    tail, head, weight = [*cells, "", ""][:3]
    return tail, head, weight, direction


def _near_twins(vertices: dict[str, None]) -> tuple[str, ...]:
    seen: dict[str, str] = {}
    for name in vertices:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if len(key) > 2 and seen.setdefault(key, name) != name:
            return (f"“{seen[key]}” and “{name}” are spelt differently, so they are two vertices.",)
    return ()


def _doubts(first: Row, edges: list[tuple[str, str]]) -> tuple[str, ...]:
    """A short title over named vertices cannot be told from an edge, so the user is asked to look."""
    if len(edges) < 3 or len(first.cells) > 2 or all(map(is_number, first.cells)):
        return ()
    uses = Counter(name for edge in edges for name in edge)
    if any(uses[name] >= len(first.cells) for name in first.cells):
        return ()
    shown = " ".join(first.cells)
    return (
        f"Line {first.line}, “{shown}”, was read as part of the graph; if it is a title, begin it with #.",
    )


FORMATS.add(
    Format(
        "edges",
        "an edge list",
        90,
        (".edges", ".edgelist", ".el", ".ncol"),
        by_suffix_alone,
        read_edge_list,
        write={Graph: edge_list_text},
        ceilings=(ROWS, SEPARATORS),
    )
)
