"""Refusing an edge list that is too large, before the time goes into splitting all of it."""

import re
from itertools import islice

from tallyscope.engine.formats.plain.edge_headings import under_header
from tallyscope.engine.formats.rows import MAX_HEADING_ROWS
from tallyscope.engine.formats.splitting import data_lines, split_table
from tallyscope.engine.instances.graph import MAX_EDGES, MAX_VERTICES, check_graph_size

_NO_EDGE = re.compile(r'\n(?=[#%/]|[ \t,;]*+(?:"[^"\n]*+"|[^\s,;|>–-]*+)(?:[ \t,;]*+(?:\n|\Z)))')
_FIRST_LINES = re.compile(rf"(?:.*+\n){{0,{MAX_VERTICES * 6 // 10}}}+")


def refuse_oversize(text: str) -> None:
    """By its number of edges, and by the vertices in its first lines. Any other excess shows in reading."""
    if len(text) < 4 * MAX_VERTICES or (lines := text.count("\n")) < MAX_VERTICES:
        return
    rows = [row for _, row in islice(data_lines(text), 2 * MAX_HEADING_ROWS)]
    if not rows:
        return
    top = split_table("\n".join(rows))
    body = under_header(top)
    if lines >= MAX_EDGES:
        headings = len(top) - len(body.table) if body else int(str(MAX_EDGES) in rows[0])
        check_graph_size(0, lines + 1 - len(_NO_EDGE.findall(f"\n{text}")) - headings)
    if not top.last.cells[0].isdecimal() and (first := _FIRST_LINES.match(text)):  # numbers are read quickly
        table = split_table(first[0])[MAX_HEADING_ROWS:]
        ends = body.columns[:2] if body and body.columns else (0, 1)
        check_graph_size(len({name for end in ends for name in table.column(end).tolist()}) - 1)
