"""What programs and exercises put round a table: brackets, a line with its size, or a closing line."""

import re

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.reading import Reading
from tallyscope.engine.instances.graph import Graph

_ROW = r"[-+.\deE,\s]++"
_NESTED = re.compile(  # as Python, numpy, Mathematica and MATLAB print a matrix
    rf"\s*+(?:\w++ *= *)?(?:[\w.]++\()?"
    rf"(?:[\[{{]\s*+(?P<lists>(?:[\[{{]{_ROW}[\]}}][,\s]*+)++)[\]}}]|\[(?P<rows>{_ROW}(?:;{_ROW})*+);?\])"
    r"[);\s]*+"
)
_SIZE = re.compile(r"\s*+(\d{1,9})(?:[ \t,;x×]++(\d{1,9}))?[ \t,;]*+\n")
_CLOSING = re.compile(r"(?i)(-1|0)(?:[\s,;]+\1)*|(end|eof|stop|total|sum)[\s,;:.\d]*")
_LONGEST_END = 1_000_000  # characters, with any blank lines
_SEPARATOR = re.compile(r"[\s,;]+")


def bare_matrix(text: str, any_shape: bool = False) -> str:
    """The rows alone, if the text is a matrix in brackets or under its size. Otherwise the text.

    Unless `any_shape`, a narrow one that is not square stays as it is, since it may be a list of edges.
    """
    shape = None
    if nested := _NESTED.fullmatch(text):
        lists = nested["lists"]
        found = re.findall(rf"[\[{{]({_ROW})", lists) if lists else re.split("[;\n]", nested["rows"])
        rows = [" ".join(row.replace(",", " ").split()) for row in found if row.strip()]
        body = "\n".join(rows)
    elif (size := _SIZE.match(text)) and text.count("\n") < 2 * int(size[1]) + 3:
        shape, body = (int(size[1]), int(size[2] or size[1])), "\n" * size[0].count("\n") + text[size.end() :]
        rows = [row for row in body.split("\n") if row.strip()]
    else:
        return text
    widths = {len(_SEPARATOR.split(row.strip(" \t,;"))) for row in (*rows[:2], *rows[-1:])}
    if len(widths) != 1 or (shape and (shape != (len(rows), *widths) or shape[1] < 3)):
        return text
    return body if any_shape or min(widths) > 3 or min(widths) == len(rows) > 2 else text


def without_a_closing_line(reading: Reading, text: str) -> Reading:
    """Refuses an edge list whose last line, such as "0 0" or "END", would add a vertex that no other has."""
    graph, last = reading.instance, text[-_LONGEST_END:].rstrip().rpartition("\n")[2]
    found = _CLOSING.fullmatch(last.strip())
    if not (found and isinstance(graph, Graph)):
        return reading
    name, above = found[1] or found[2], text[: max(0, text.rfind(last) - 1)]
    if name in graph.vertices and not re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.])", above):
        cause = f"{last.strip()[:30]!r} could close the list or be part of the graph"
        raise InputError(f"{cause}; delete it, or use --format edges", line=above.count("\n") + 2)
    return reading
