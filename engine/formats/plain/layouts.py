"""Plain text has no signature, so each layout that it could have is tried, and those that fit are offered."""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.cells import is_number
from tallyscope.engine.formats.graphs import metis
from tallyscope.engine.formats.plain.adjacency_lists import NETWORKX_HEADER, choose_lists, has_marked_lists
from tallyscope.engine.formats.plain.edge_counts import KONECT, SNAP_COUNTS, counts_at_top
from tallyscope.engine.formats.plain.edge_headings import count_titles, under_header, without_notes
from tallyscope.engine.formats.plain.edge_list import (
    headed_edges,
    read_counted_edges,
    read_edges,
    read_titled_edges,
    split_edges,
)
from tallyscope.engine.formats.plain.edge_pairs import begins_with_pairs, read_pairs
from tallyscope.engine.formats.plain.framing import bare_matrix, without_a_closing_line
from tallyscope.engine.formats.plain.grids import Grid, grid_of, names_elsewhere
from tallyscope.engine.formats.plain.numbers import plain_edges, plain_grid
from tallyscope.engine.formats.plain.oversize import refuse_oversize
from tallyscope.engine.formats.plain.preferences import read_preferences
from tallyscope.engine.formats.plain.tables import (
    as_graph,
    as_points,
    column_order,
    coordinate_header,
    grid_as,
    points_in,
    read_matrix,
    read_points,
)
from tallyscope.engine.formats.reading import Ambiguous, Reading, fitting, one_of
from tallyscope.engine.formats.rows import MAX_HEADING_ROWS, Table
from tallyscope.engine.formats.splitting import data_lines
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.points import Points

_FRACTION = re.compile(r"[.,][0-9]")
_TWO_NAMES = re.compile(
    r"(\(.*?\)[\s,;]+\(.*?\)|[^\s,;()\[{]+[\s,;]+[^\s,;()=]+)([\s,;]+(\{.*\}|[-+]?[\d.]+([eE][-+]?\d+)?))?"
)
_PYTHON_NAMES = re.compile(r"\([^()]*, [^()]*\)[ \t]\([^()]*\)($|\s[^(]*$)|\S+ \S+ \{")
_TWO_ENTRIES = re.compile(r"(\([^()]*\)|[^\s,;()\[{]+)([\s,;]+[-+]?[\d.]+(e-\d+)?(?![\w-])){2}")
_HYPHENED = re.compile(r"[\w.]++(?:[-–][\w.]++)++")
_THREE_NUMBERS = re.compile(r"\d[ \t]++\d++[ \t]++\d")
_FOUR_NUMBERS = re.compile(r"\d(?:[ \t]++[\d.]++){3}")
_SAMPLED_LINES = 100
_STATED = re.compile(r"\s*# (edges|(un)?directed)($|:)", re.MULTILINE)


def choose_layout(text: str, wanted: type | None = None, grids: bool = True) -> Reading:
    """Without `grids`, as for an ending that means edges, it is no matrix and holds no points."""
    if grids and wanted in (Matrix, Points):
        return (read_matrix if wanted is Matrix else read_points)(bare_matrix(text, any_shape=True))
    refuse_oversize(text)
    reading = _any_layout(bare_matrix(text) if grids else text, wanted, grids)
    listed = reading.format == "edges" and not _STATED.match(text)
    return without_a_closing_line(reading, text) if listed else reading


def _any_layout(text: str, wanted: type | None, grids: bool) -> Reading:
    if reading := plain_edges(text) or _marked_layout(text, wanted):
        return reading
    lists = fitting(metis.read_metis, text, True) if metis.has_a_line_for_each_vertex(text) else []
    if lists and _THREE_NUMBERS.search(text):
        return lists[0]
    stated = _STATED.match(text) or KONECT.match(text) or SNAP_COUNTS.search(text, 0, 2000)
    if grids and not stated and (grid := plain_grid(text)) and _is_measured(grid, wanted):
        return grid_as(grid, wanted)
    table = split_edges(text)
    if body := under_header(table):
        return headed_edges(table, body)
    if stated:
        return read_edges(table)
    if grids and wanted is None and coordinate_header(table) is not None:
        return points_in(table)
    if _could_list_neighbours(table):
        lists += fitting(choose_lists, text)
    try:
        reading = _grid_or_edges(table, wanted) if grids else _edges(table)
    except Ambiguous as error:
        return one_of([*error.readings, *lists])
    except InputError:
        if not lists:
            raise
        return one_of(lists)
    return one_of([reading, *lists])


def choose_metis(text: str, wanted: type | None) -> Reading:
    """Edge lists are saved as .graph too."""
    if metis.HEADER.match(text) and _FOUR_NUMBERS.search(text):
        return metis.read_metis(text)
    found = fitting(metis.read_metis, text) if metis.has_a_line_for_each_vertex(text) else []
    return found[0] if found else choose_layout(text, wanted)


def _marked_layout(text: str, wanted: type | None) -> Reading | None:
    """One that brackets, hyphens, colons or networkx's header give away."""
    if NETWORKX_HEADER.match(text):
        return choose_lists(text)
    if begins_with_pairs(text) and not _STATED.match(text):
        return _pairs_or_names(text)
    if _STATED.match(text) or not has_marked_lists(text):
        return None
    if wanted is None and (preferences := fitting(read_preferences, text)):
        return one_of(preferences, fitting(choose_lists, text))
    return choose_lists(text)


def _pairs_or_names(text: str) -> Reading | None:
    """A pair could be the name of a vertex too. None if they name the rows of a table."""
    rows = [row[:300] for _, row in islice(data_lines(text), _SAMPLED_LINES)]
    pairs = fitting(read_pairs, text)
    if all(map(_TWO_NAMES.fullmatch, rows)):
        rivals = fitting(lambda: read_edges(split_edges(text)))
        names = [name for row in rows for name in re.split(r"[\s,;]+", row)[:2]]
        met_again = all("-" in name[1:] for name in names) and len(set(names)) < len(names)
        if rivals and (met_again or all(map(_PYTHON_NAMES.match, rows))):
            return one_of(rivals, pairs)
    elif _repeats_a_hyphened_word(text):  # which as a pair would be an edge that is given twice
        rivals = fitting(choose_lists, text)
    elif not pairs and len(rows) > 1 and _TWO_ENTRIES.match(rows[1]):
        return None
    else:
        rivals = fitting(choose_lists, text) if pairs and _lists_pairs(text) else []
    return one_of(pairs + rivals) if pairs or rivals else read_pairs(text)


def _repeats_a_hyphened_word(text: str) -> bool:
    """Whether every word has a hyphen, and one is on several lines, as in any connected adjacency list."""
    seen: set[str] = set()
    repeats = False
    for _, row in data_lines(text):
        words = set(re.findall(r"[^\s,;]+", row))
        if not all(map(_HYPHENED.fullmatch, words)):
            return False
        if not repeats:
            repeats = not seen.isdisjoint(words)
            seen |= words
    return repeats


def _lists_pairs(text: str) -> bool:
    try:
        return _could_list_neighbours(split_edges(text))
    except InputError:
        return False


def _could_list_neighbours(table: Table) -> bool:
    """Whether each row has its own vertex, and some row has several others and none twice."""
    if table.widths.max() < 3 or len(owners := set(table.column(0).tolist())) < len(table):
        return False
    if not all(name in owners or name.isdecimal() for name in table.last.cells):
        return False
    if any(len(set(row.cells)) < len(row.cells) for row in table):
        return False
    listed = set(table.one_by_one().column(0).tolist())
    if listed == owners:
        return True
    ragged = len(set(table.widths[table.widths > 1].tolist())) > 1
    if not ragged or not all(name.isdecimal() and len(name) < 10 for name in listed):
        return False
    numbers = table.column(0).astype(int)
    return bool((np.diff(numbers) > 0).all()) and max(map(int, listed)) - numbers[0] < len(listed)


def _is_measured(grid: Grid, wanted: type | None) -> bool:
    """Whether it can be neither edges nor lists of neighbours, which hold names and not measurements."""
    width, firsts = grid.entries.shape[1], grid.entries[:, 0]
    if width > 4:
        return grid.is_square or len(np.unique(firsts)) < len(firsts) or bool((firsts % 1).any())
    return width == 2 and wanted is None and bool((grid.entries % 1).any())


def _grid_or_edges(table: Table, wanted: type | None) -> Reading:
    last = table.last.cells
    numbers = sum(map(is_number, last))
    cornered = any(not row.cells[0] and len(row.cells) > 2 for row in table.top[:3])
    if cornered or names_elsewhere(table) or (len(last) > 4 and numbers >= len(last) - 2):
        return grid_as(grid_of(table), wanted)
    if wanted is None and numbers == len(last) and _begins_with_fractions(table):
        if len(last) <= 2:
            return one_of([points_in(table)], fitting(read_edges, table))
        if len(last) == len(table):
            return grid_as(grid_of(table), wanted)
    short = len(table) <= table.widths.max() + MAX_HEADING_ROWS
    grid = _grid_if_any(table) if short or (numbers >= 2 and not is_number(last[0])) else None
    if grid is None or grid.entries.shape[1] < 2:
        return _edges(table)
    if grid.row_names and grid.column_names:
        sided = grid.entries.shape[1] == 2 and not column_order(grid)
        return one_of([as_graph(grid), *fitting(_edges, table)]) if sided else grid_as(grid, wanted)
    if not grid.is_square or (grid.row_names and len(grid.entries) == 2):
        reading = _edges(table)
        return one_of([reading], fitting(as_points, grid) if wanted is None else ())
    return (
        _small_square(table, grid, wanted)
        if len(grid.entries) <= 3 and not grid.row_names
        else grid_as(grid, wanted)
    )


def _small_square(table: Table, grid: Grid, wanted: type | None) -> Reading:
    """Three weighted edges also make a square of numbers."""
    entries, edges = grid.entries, fitting(_edges, table)
    hollow, symmetric = not entries.diagonal().any(), np.array_equal(entries, entries.T)
    matrix = grid_as(grid, wanted)
    if not edges or np.isin(entries, (0, 1)).all() or (hollow and symmetric):
        return one_of([matrix], edges)
    if grid.column_names and len(entries) == 2:
        return one_of(edges, [matrix])
    if wanted is not Graph or (len(entries) == 3 and (hollow or symmetric)):
        return one_of([matrix, *edges])
    return one_of(edges, [matrix])


def _grid_if_any(table: Table) -> Grid | None:
    try:
        return grid_of(table)
    except InputError:
        if table.widths.max() > 3 and sum(map(is_number, table.last.cells)) >= 3 and len(table) <= 5:
            raise
        return None


def _begins_with_fractions(table: Table) -> bool:
    below = table[
        next(place for place, row in enumerate([*table.top, table.last]) if is_number(row.cells[0])) :
    ]
    return bool(_FRACTION.search(" ".join([*below.column(0).tolist(), *below.column(1).tolist()])))


def _edges(table: Table) -> Reading:
    """With or without a first line of counts, or a title."""
    table = without_notes(table)
    certain, possible = count_titles(table)
    plain = partial(read_edges, table)
    if possible > certain:
        titled = read_titled_edges(table)
        words = [name for row in table.top[certain:possible] for name in row.cells[:2]]
        if all(map(is_number, titled.instance.vertices)) and not any(map(is_number, words)):
            return one_of([titled], fitting(plain))  # words above numbers
        return one_of([plain(), titled])
    return _counted_or_not(table, certain, plain)


def _counted_or_not(table: Table, titles: int, plain: Callable[[], Reading]) -> Reading:
    rows, counts = counts_at_top(table[titles:])
    body = table[titles + rows :]
    if not rows or not len(body):
        return plain()
    edges = int((body.widths > 1).sum())
    agrees = counts[-1] in (edges, edges / 2, 2 * edges) or (counts[0] == edges and edges > counts[-1] + 1)
    apart = bool((body.widths != table.widths[titles]).all())
    stray = len(counts) == 2 and counts[1] > counts[0] + 1 and not len(body.having(str(counts[1])))
    counted = fitting(read_counted_edges, table) if agrees or apart or stray else []
    if counted and not (agrees or apart) and not len(body.having(str(counts[0] - 1))):
        counted = []
    if counted and agrees and apart and len(counts) == 2:
        return one_of(counted, fitting(plain))
    return one_of([*counted, *fitting(plain)]) if counted else plain()
