"""Refusing an edge list that is too large, before the time goes into splitting all of it.

Names are told apart by a hash that leaves out punctuation, so any error is in counting too few.
"""

import re
from itertools import islice

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.formats.cells import is_number
from tallyscope.engine.formats.pieces import bytes_in, pieces
from tallyscope.engine.formats.plain.adjacency_lists import has_marked_lists
from tallyscope.engine.formats.plain.edge_headings import Body, count_titles, under_header
from tallyscope.engine.formats.plain.tables import coordinate_header
from tallyscope.engine.formats.rows import MAX_HEADING_ROWS, Table
from tallyscope.engine.formats.splitting import data_lines, split_table
from tallyscope.engine.instances.graph import MAX_EDGES, MAX_VERTICES, check_graph_size

_NO_EDGE = re.compile(r'\n(?=[#%/]|[ \t,;]*+(?:"[^"\n]*+"|[^\s,;|>–-]*+)(?:[ \t,;]*+(?:\n|\Z)))')
_BRACKETED = re.compile(r"[(\[{][^(\[{]*[)\]}]\W*")
_LINKED = re.compile(r"[\w.]+(?:--?|->)[\w.]+")
_NAME, _MARK, _QUOTE, _GAP, _SEPARATOR, _COMMENT, _LINE_END = range(7)  # what a byte is
_MARKS = b" \t,;:'/()[]{}->\xc2\xa0\xe2"  # the last three are in no-break spaces, dashes and arrows
_SLASH = ord("/")


def refuse_oversize(text: str) -> None:
    """By its numbers of edges and of vertices."""
    if len(text) < 4 * MAX_VERTICES or (lines := text.count("\n")) < MAX_VERTICES // 2:
        return
    numbered = list(islice(data_lines(text), 2 * MAX_HEADING_ROWS))
    if not numbered:
        return
    top = split_table("\n".join(row for _, row in numbered))
    body = under_header(top)
    headings = len(top) - len(body.table) if body else int(str(MAX_EDGES) in numbered[0][1])
    if lines >= MAX_EDGES:
        edgeless = sum(len(_NO_EDGE.findall(f"\n{piece}")) for piece in pieces(text))
        check_graph_size(0, lines + 1 - edgeless - headings)
    if (kinds := _kinds_of_bytes(text, top, body)) is None:
        return
    titles = headings if body else max(headings, count_titles(top)[1])
    tail, head = body.columns[:2] if body and body.columns else (0, 1)
    slots, names = np.zeros(1 << (2 * MAX_VERTICES).bit_length(), np.int64), 0
    for piece in pieces(text, numbered[titles - 1][0] if titles else 0):
        names = _count_names(bytes_in(f"{piece}\n"), kinds, tail, head, slots, names)
        check_graph_size(names)


def _kinds_of_bytes(text: str, top: Table, body: Body | None) -> Array | None:
    """None if the rows may not be edges, or are numbers alone, which are read quickly anyway."""
    cells, row = top.last.cells, top.last.text
    measured = any(is_number(cell) and not cell.isdecimal() for cell in cells[:2])
    if body is None and (measured or has_marked_lists(text) or coordinate_header(top) is not None):
        return None
    if all(map(is_number, cells)) and (body is None or len(cells) <= 3):
        return None
    kinds = np.full(256, _NAME, np.uint8)
    for some, kind in ((_MARKS, _MARK), (b"#%", _COMMENT), (b'"', _QUOTE), (b"\n", _LINE_END)):
        kinds[list(some)] = kind
    if _LINKED.fullmatch(row):
        kinds[ord("-")] = _GAP
    elif _BRACKETED.fullmatch(row):
        kinds[ord(",")] = _GAP
    elif top.separator == " ":
        kinds[list(b" \t")] = _GAP
    else:
        kinds[ord(top.separator)] = _SEPARATOR
    return kinds


@kernel
def _count_names(data: Array, kinds: Array, tail: int, head: int, slots: Array, names: int) -> int:
    """Adds the hashes of each line's two ends to the slots, and gives how many they then hold."""
    field = code = first = second = 0
    quoted = marked = comment = False
    for place in range(len(data)):
        byte = data[place]
        kind = kinds[byte]
        if kind == _NAME or (kind == _COMMENT and (code != 0 or quoted)):
            code = (code * 1_000_003 + byte) & (2**43 - 1)
        elif kind == _COMMENT or (byte == _SLASH and code == 0 and data[place + 1] == _SLASH):
            comment = True
        elif kind == _QUOTE:
            quoted = not quoted
        elif kind == _MARK or (quoted and kind != _LINE_END):
            marked = True
        else:
            if not comment:
                first, second = code if field == tail else first, code if field == head else second
                field += int(code != 0 or kind == _SEPARATOR)
            code = 0
            if kind == _LINE_END:
                if (first != 0 and second != 0) or (field == 1 and not marked):  # a lone a-b may be an edge
                    names += _add(first, slots) + _add(second, slots)
                field = first = second = 0
                quoted = marked = comment = False
    return names


@kernel
def _add(code: int, slots: Array) -> int:
    """1 if it is new. A code of 0 is no name."""
    slot = ((code ^ code >> 21) & (2**31 - 1)) * 2_654_435_761 >> 20 & (len(slots) - 1)
    while code != 0 and slots[slot] != code:
        if slots[slot] == 0:
            slots[slot] = code
            return 1
        slot = (slot + 1) & (len(slots) - 1)
    return 0
