"""Refusing an edge list that is too large, before the time goes into splitting it."""

import re
from itertools import islice

from tallyscope.engine.formats.edge_headings import under_header
from tallyscope.engine.formats.rows import MAX_HEADING_ROWS
from tallyscope.engine.formats.splitting import data_lines, split_table
from tallyscope.engine.problems.graph import MAX_EDGES, check_graph_size

_NO_EDGE = re.compile(r'\n(?=[#%/]|[ \t,;]*+(?:"[^"\n]*+"|[^\s,;|>–-]*+)(?:[ \t,;]*+(?:\n|\Z)))')


def refuse_oversize(text: str) -> None:
    """It never refuses a list within the limits, but may pass one that is only a little past them."""
    if len(text) <= MAX_EDGES or (lines := text.count("\n")) < MAX_EDGES:
        return
    rows = [row for _, row in islice(data_lines(text), 2 * MAX_HEADING_ROWS)]
    if not rows:
        return
    top = split_table("\n".join(rows))
    body = under_header(top)
    headings = len(top) - len(body.table) if body else int(str(MAX_EDGES) in rows[0])
    check_graph_size(0, lines + 1 - len(_NO_EDGE.findall(f"\n{text}")) - headings)
