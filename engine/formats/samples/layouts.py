"""Recognising how a file of samples is laid out, from its first lines."""

import csv
import re
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from tallyscope.engine.core.counts import listing, plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.formats.cells import from_cell, is_number
from tallyscope.engine.formats.samples.columns import (
    Columns,
    named_columns,
    names_counts,
    places_named,
    unnamed_columns,
)
from tallyscope.engine.formats.samples.edges import EdgeLists
from tallyscope.engine.formats.samples.values import table_values
from tallyscope.engine.instances.edge_problem import EdgeSet
from tallyscope.engine.instances.formula import Formula

COMMENT = re.compile(r"#|`|([cs]|vp)(\s|$)|sep=.$|[,;\s]*$")
_MOST_TITLES = 10
_SEPARATORS = ",;\t| "


@dataclass(frozen=True)
class Layout:
    """How each line holds its sample."""

    title: str
    literals: bool = False
    digits: bool = False  # one character a variable
    before: int = 0  # numbers before the state
    after: int = 0
    copies_at: int | None = None  # which number says how often the state was drawn
    may_be_partial: bool = False
    header_lines: int = 0
    columns: Columns | None = None
    separator: str | None = None  # of a table that has a header or labels
    has_words: bool = False
    edges: EdgeLists | None = None
    blank_is_sample: bool = False  # the empty set of edges


TABLE = Layout("a row of values for each sample")
DIGITS = Layout("a string of digits for each sample", digits=True)
LITERALS = Layout("signed literals, as UniGen and CMSGen write", literals=True)
SPUR = Layout("SPUR's output", digits=True, before=1, copies_at=0, may_be_partial=True)
QUICKSAMPLER = Layout("QuickSampler's unchecked samples", digits=True, before=1)
_MARKED = {
    r"\d+:\s*[01]+": QUICKSAMPLER,
    r"(-?\d+\s+)*0:\s*\d+": Layout("QuickSampler's valid samples", literals=True, after=1, copies_at=-1),
    r"v\s*(-?\d+\s+)*0:\s*\d+": Layout("UniGen 2's output", literals=True, after=1, copies_at=-1),
    r"\d+\s*:\s*(-?[1-9]\d*\s+)+0": Layout("ApproxMC 3's samples", literals=True, before=1, copies_at=0),
    r"\d+,\s+-?[1-9]\d*(\s+-?\d+)*": Layout("KUS's output", literals=True, before=1, may_be_partial=True),
    r"\d+,([01*]{2,}|\*)": SPUR,
}


def recognise(text: bytes, problem: Problem) -> Layout | None:
    """The layout of a file that begins with these whole lines, or None if they hold no sample yet."""
    lines = [line.strip(" \r") for line in text.decode(errors="replace").split("\n", 10_000)[:10_000]]
    marks = [number for number, line in enumerate(lines, 1) if line.startswith("#START_SAMPLES")]
    if isinstance(problem.instance, Formula) and (marks or lines[0].startswith("#START_HEADER")):
        return replace(SPUR, header_lines=marks[0]) if marks else None
    edges = EdgeLists(problem) if isinstance(problem, EdgeSet) else None
    titles: list[tuple[int, str]] = []  # which may stand above a header only
    filled = [at for at, line in enumerate(lines) if not _is_blank(line)]
    for number, line in enumerate(lines, 1):
        below = bisect_left(filled, number)
        row = lines[filled[below]] if below < len(filled) else ""
        if found := _header(line, row, problem):
            try:
                return replace(_under_header(*found, row, problem), header_lines=number) if row else None
            except InputError as error:
                raise InputError(error.cause, line=number) from None
        if counted := _counted_digits(line, row, problem):
            return replace(counted, header_lines=number)
        if _is_blank(line):
            continue
        layout = _labelled(line, problem) or (edges and _edge_list(line.strip(), edges, problem))
        if layout and not titles:
            return replace(layout, header_lines=0 if layout.blank_is_sample else number - 1)
        if COMMENT.match(line):
            continue
        if re.search(r"[^\W\deE]", re.sub(r"(?i)true|false|^v", "", line)) and len(titles) < _MOST_TITLES:
            titles.append((number, line))
        elif titles:
            break
        else:
            return replace(_layout_of(line.strip(), problem), header_lines=number - 1)
    for number, line in titles:
        names = listing(list(problem.variables))
        raise InputError(f"{line[:60]!r} is neither a sample nor a header that names {names}", line=number)
    return None


def cells_of(line: str, separator: str) -> list[str]:
    """A row's cells, less any brackets around it. With no separator, each character is one."""
    line = line[1:-1] if line[:1] + line[-1:] == "[]" else line
    if not separator:
        return list(line.strip())
    try:
        text = line.strip() if separator == " " else line
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def _is_blank(line: str) -> bool:
    return line.startswith(("#", "`")) or not line.strip(",;\t ")


def _header(line: str, row: str, problem: Problem) -> tuple[list[str], str] | None:
    """The line's cells and their separator, if it is a header. `row` is the line below."""
    size, formula = len(problem.variables), isinstance(problem.instance, Formula)
    for separator in _SEPARATORS:
        if line.count(separator) < size - 1 or (size == 1 and separator not in line and separator != " "):
            continue
        text = line.removeprefix("# ").rstrip(separator + "\t")
        cells = [from_cell(cell.strip()) for cell in cells_of(text, separator)]
        if separator != " " and cells[size:] == ["0"]:  # as pandas names the sizes of groups
            names, values = (each.rpartition(separator)[0] for each in (text, row))
            if found := _header(names, values, problem):
                return [*found[0], "count"], separator
        numbered = cells == [str(place) for place in range(size)]
        places = places_named(cells, problem)
        if cells == list(problem.variables):
            return cells, separator
        if places is None and not numbered:
            continue
        named = [cells[place] for place in places] if places else cells
        if (
            formula
            and separator == " "
            and not all(re.match(r"[^\W\d]", cell) for cell in named[-1:] + named[:2])
        ):
            continue  # literals
        if all(map(is_number, cells)):
            if _numbers_are_names(cells, cells_of(row, separator), problem):
                return cells, separator
        elif not _labelled(line, problem):
            return cells, separator
    return None


def _numbers_are_names(cells: list[str], below: list[str], problem: Problem) -> bool:
    """Whether a row of numbers that could name the variables is no sample."""
    if not all(cell.isdecimal() for cell in cells):
        return False
    numbers = [float(cell) for cell in cells]
    if isinstance(problem.instance, Formula):
        is_table = all(re.fullmatch(r"(?i)-?[01](\.0*)?|true|false", cell.strip()) for cell in below)
        return max(numbers) > 1 and is_table
    in_order = numbers == sorted(numbers) and len(cells) > 2 and set(cells) == set(problem.variables)
    return in_order or max(numbers) > (problem.width if problem.width > 2 else 1)


def _under_header(header: list[str], separator: str, row: str, problem: Problem) -> Layout:
    cells = [cell.strip() for cell in cells_of(row.rstrip(separator), separator)]
    if len(cells) == len(header) + 1 and row.startswith('"'):  # R writes no name above its rows' names
        header = ["", *header]
    columns = named_columns(header, problem, lambda at: at >= len(cells) or not is_number(cells[at]))
    assert columns
    truths = ("true", "false") if isinstance(problem.instance, Formula) else ()
    has_words = not all(is_number(cell) or cell.lower() in truths for cell in cells)
    title = "a table with a header"
    return Layout(
        title, copies_at=columns.count_at, columns=columns, separator=separator, has_words=has_words
    )


def _counted_digits(line: str, row: str, problem: Problem) -> Layout | None:
    """The layout, if the line is a header such as “state,count” above a row such as “0110,52”."""
    header, size = re.fullmatch(r"[^,;\t]*([,;\t])([^,;\t]+)", line), len(problem.variables)
    if not header or not names_counts(header[2]) or not re.match(rf'"?\d{{{size}}}"?{header[1]}', row):
        return None
    columns = replace(unnamed_columns(problem, size), size=size + 1)
    title = "strings of digits with their counts"
    return Layout(title, digits=True, copies_at=size, columns=columns, separator=header[1], has_words=True)


def _labelled(line: str, problem: Problem) -> Layout | None:
    """The layout, if the line has a label or a number for each variable, and at least one label."""
    for separator in [] if isinstance(problem.instance, Formula) else [*_SEPARATORS, ""]:
        cells = cells_of(line, separator)
        if len(cells) != len(problem.variables) or all(is_number(cell.strip()) for cell in cells):
            continue
        with suppress(InputError):
            table_values([[cell] for cell in cells], problem)
            columns = unnamed_columns(problem, len(cells))
            return Layout(
                "a row of labels for each sample", columns=columns, separator=separator, has_words=True
            )
    return None


def _edge_list(line: str, edges: EdgeLists, problem: Problem) -> Layout | None:
    cells = re.split(r"[\s,;]+", line[1:-1].strip() if line[:1] + line[-1:] in ("[]", "()") else line)
    is_row = len(cells) > 2 or len(problem.variables) == len(cells)
    if (is_row and all(re.fullmatch(r"-?[01](\.0*)?", cell) for cell in cells)) or not edges.begins(line):
        return None
    may_be_empty = problem.log_weight(np.zeros(len(problem.variables), int))[0] > -np.inf
    bare = not re.match(r"\[|\w*\(?\{|\w*\(\)", line)
    return Layout("a list of edges for each sample", edges=edges, blank_is_sample=bool(may_be_empty and bare))


def _layout_of(line: str, problem: Problem) -> Layout:
    size = len(problem.variables)
    if re.fullmatch(r"[\"']?\d{2,}[\"']?", line) and size > 1:
        return replace(DIGITS, columns=unnamed_columns(problem, len(line.strip("\"'"))))
    words = re.findall(r"[^\s,;:\[\]()\"'v]+", line)
    if isinstance(problem.instance, Formula):
        for pattern, layout in _MARKED.items():
            if re.fullmatch(pattern, line) and not (size == 2 and re.fullmatch(r"[01],\s+-?1", line)):
                return _quicksampler(len(words[-1]), problem) if layout is QUICKSAMPLER else layout
        numbers = [float(word) for word in re.findall(r"\d+", line)]
        distinct = "." not in line and len(set(numbers)) == len(numbers)
        if distinct and (max(numbers, default=0) > 1 or (size == 1 and (len(numbers) > 1 or "-" in line))):
            return LITERALS
    return replace(TABLE, columns=unnamed_columns(problem, len(words)))


def _quicksampler(bits: int, problem: Problem) -> Layout:
    """Its bits follow the `c ind` lines or, if it saw none, the variables that occur in a clause."""
    formula = problem.instance
    used = np.unique(np.abs(formula.clauses.items)).tolist()
    orders = [formula.shown or (), range(1, formula.size + 1), used]
    order = next((each for each in orders if len(each) == bits), problem.instance.shown_numbers.tolist())
    place_of = {number: place for place, number in enumerate(order)}
    places = tuple(place_of.get(number, -1) for number in problem.instance.shown_numbers.tolist())
    omitted = places.count(-1)
    note = (
        f"QuickSampler leaves out {plural(omitted, 'variable')} that no clause uses, filled here at random."
    )
    columns = Columns(places, len(order), notes=(note,) if omitted else ())
    return replace(QUICKSAMPLER, columns=columns, may_be_partial=bool(omitted))
