"""Tables for a notebook to show."""

from collections.abc import Iterable, Sequence
from html import escape


def html_table(caption: str, rows: Iterable[Sequence[object]], header: Sequence[object] = ()) -> str:
    """Users' text stays text, even between dollar signs."""

    def line(tag: str, entries: Sequence[object]) -> str:
        cells = (f'<{tag} style="text-align: left">{escape(str(entry))}</{tag}>' for entry in entries)
        return f"<tr>{''.join(cells)}</tr>"

    lines = [*([line("th", header)] if header else []), *(line("td", row) for row in rows)]
    return without_mathematics(f"<p><b>{escape(caption)}</b></p><table>{''.join(lines)}</table>")


def without_mathematics(html: str) -> str:
    """So that a notebook does not typeset what lies between dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
