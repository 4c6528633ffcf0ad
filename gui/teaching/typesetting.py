"""Captions: Markdown with TeX between dollar signs, turned into rich text that refers to nothing outside."""

import html
import re
import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

LONGEST_CAPTION = 5000
_LONGEST_FORMULA = 400
_LARGEST_FORMULA = 100  # in ems
_EM = 100
_TAIL = re.compile(r"(-[A-Za-z]+|[,.;:!?)])+")
_typesetting = threading.Lock()  # ziamath keeps state in its modules


@dataclass(frozen=True)
class Typeset:
    """A formula as SVG. Its lengths are in ems, and `ascent` is the part above the baseline."""

    svg: str
    width: float
    height: float
    ascent: float


@dataclass(frozen=True)
class CaptionText:
    """HTML in which <formula>k</formula> stands for formulas[k]. Quoted blocks are the things to try."""

    explanation: str
    invitation: str
    formulas: tuple[Typeset, ...]


@lru_cache(512)
def typeset(tex: str, inline: bool) -> Typeset | None:
    """None if it is not TeX that can be set."""
    import ziamath
    from ziamath.tex import tex2mml

    if len(tex) > _LONGEST_FORMULA:
        return None
    with _typesetting:
        ziamath.config.svg2 = False  # Qt reads SVG Tiny
        try:
            formula = ziamath.Math(_as_in_tex(tex2mml(tex, inline)), size=_EM)
            _, top, width, height = (float(each) / _EM for each in formula.svgxml().get("viewBox").split())
            svg = formula.svg()
        except Exception:  # its parser raises errors of many kinds on bad TeX
            return None
    fits = all(0 < length < _LARGEST_FORMULA for length in (width, 10 * height, 10 * abs(top) + 1))
    return Typeset(svg, width, height, -top) if fits else None


def _as_in_tex(mathml: str) -> str:
    """ziamath would stretch ∑ and ∏ to the height of their neighbours, and leave no space around ∧ and ∨."""
    mathml = re.sub(r"<mo>(?=&#x022(11|0F);)", '<mo stretchy="false">', mathml)
    return re.sub(r"<m[oi]>(&#x0222[78];)</m[oi]>", r'<mo lspace="0.22em" rspace="0.22em">\1</mo>', mathml)


@lru_cache(256)
def caption_text(caption: str) -> CaptionText:
    """It takes some milliseconds a formula, so call it first in the background."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    formulas: list[Typeset] = []

    def formula(_: object, tokens: Any, index: int, *rest: object) -> str:
        token = tokens[index]
        # Qt may break a line after any picture, so what must stay beside a formula is set with it.
        following = (
            tokens[index + 1] if index + 1 < len(tokens) and tokens[index + 1].type == "text" else None
        )
        tail = _TAIL.match(following.content) if following else None
        tex = token.content.strip() + (f"\\text{{{tail[0]}}}" if tail else "")
        made = typeset(tex, token.type == "math_inline")
        if made and following and tail:
            following.content = following.content[tail.end() :]
        shown = (
            f"<formula>{len(formulas)}</formula>" if made else f"<code>${html.escape(token.content)}$</code>"
        )
        formulas.extend([made] if made else [])
        return f"<p align='center'>{shown}</p>" if token.block else shown

    markdown = MarkdownIt("commonmark", {"html": False}).disable(["image", "link", "autolink", "reference"])
    markdown.use(
        dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True
    )
    for kind in ("math_inline", "math_inline_double", "math_block"):
        markdown.add_render_rule(kind, formula)
    parts: tuple[list[Any], list[Any]] = [], []
    depth = 0
    for token in markdown.parse(caption[:LONGEST_CAPTION] + ("…" if len(caption) > LONGEST_CAPTION else "")):
        if token.type.startswith("blockquote"):
            depth += token.nesting
        else:
            parts[depth > 0].append(token)
    explanation, invitation = (markdown.renderer.render(part, markdown.options, {}) for part in parts)
    return CaptionText(explanation, invitation, tuple(formulas))
