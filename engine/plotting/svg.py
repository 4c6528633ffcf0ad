"""Plots as SVG, which needs no window to draw."""

import math
from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Figure, Histogram, Rule, label_runs
from tallyscope.engine.plotting.ticks import percent_ticks

_LEFT, _TOP, _HEIGHT, _BASE = 58, 10, 170, 180
_WIDE, _NARROW, _LINE, _LETTER = 880, 420, 15, 6.2
_MOST_LABELS, _LONGEST_LABEL = 40, 24
_COLOURS = {"accent": "#2f6fd3", "bad": "#c5352b", "muted": "#586377", "ink": "#1b2330", "faint": "#eceef1"}


def figure_svg(figure: Figure) -> str:
    """Its curves, bands and level rules."""
    across, up = figure.across, figure.up

    def pixels(x: Array, y: Array) -> Array:
        lefts = _LEFT + (x - across.low) / (across.high - across.low) * (_NARROW - _LEFT)
        places = np.column_stack([lefts, _level(up, y)])
        return places[np.isfinite(places).all(axis=1)]

    parts = [_text((_NARROW + _LEFT) / 2, _BASE + 34, across.title)]
    for at, text in across.ticks(across.low, across.high, 6):
        parts.append(_text(pixels(np.array([at]), np.array([up.low]))[0, 0], _BASE + 16, text))
    for mark in figure.marks:
        if isinstance(mark, Band):
            outline = np.vstack([pixels(mark.x, mark.low), pixels(mark.x, mark.high)[::-1]])
            parts.append(_points(outline, f'fill="{_COLOURS[mark.colour]}" opacity="{mark.opacity}"'))
        elif isinstance(mark, Curve):
            parts.append(_line(pixels(mark.x, mark.y), mark.colour, 2, mark.dashed))
        elif isinstance(mark, Rule):
            ends = pixels(np.array([across.low, across.high]), np.full(2, mark.at))
            parts.append(_line(ends, mark.colour, dashed=True))
    return _svg(_NARROW, 40, up, parts)


def histogram_svg(histogram: Histogram, labels: Sequence[tuple[str, ...]], noise: Array | None) -> str:
    """Its first series, with rows of words under each bar, and `noise` either side of each chance."""
    series, chances = histogram.series[0], histogram.chances
    tops = series.shares if chances is None else np.maximum(series.shares, chances)
    up, pitch = (
        Axis("share of samples", 0, 1.1 * tops.max() or 1, percent_ticks),
        (_WIDE - _LEFT) / len(labels),
    )
    parts, below = _labels(labels, pitch)
    for bar, (label, share) in enumerate(zip(labels, series.shares.tolist(), strict=True)):
        left, wide = _LEFT + pitch * (bar + 0.12), pitch * 0.76
        tip = f"{', '.join(label)}: {share:.3%}" + (
            "" if chances is None else f", against {chances[bar]:.3%}"
        )
        parts.append(
            _box("bad" if series.flagged[bar] else "accent", left, wide, _level(up, [0, share]), tip)
        )
        if chances is not None and noise is not None:
            band, y = _level(up, chances[bar] + noise[bar] * np.array([-1, 1])), _level(up, chances[bar])
            parts.append(_box("muted", left, wide, band, tip, opacity=0.22))
            parts.append(_line(np.array([[left - 0.08 * pitch, y], [left + 0.84 * pitch, y]]), "ink", 1.5))
        if series.flagged[bar]:
            parts.append(_text(left + wide / 2, float(_level(up, tops[bar])) - 4, "▼", colour="bad"))
    return _svg(_WIDE, below, up, parts)


def _labels(labels: Sequence[tuple[str, ...]], pitch: float) -> tuple[list[str], int]:
    """With the height that they take."""
    rows, longest = len(labels[0]), min(_LONGEST_LABEL, max(len(label[0]) for label in labels))
    if rows > 1 or longest * _LETTER < pitch or len(labels) <= 2:
        return list(_rows(labels, pitch)), 12 + _LINE * rows
    bars = range(0, len(labels), math.ceil(len(labels) / _MOST_LABELS))
    texts = {bar: _shortened(labels[bar][0], _LONGEST_LABEL) for bar in bars}
    parts = [
        _text(_LEFT + pitch * (bar + 0.5) + 4, _BASE + 8, text, "end", -70) for bar, text in texts.items()
    ]
    return parts, 16 + round(1.15 * _LETTER * longest)


def _rows(labels: Sequence[tuple[str, ...]], pitch: float) -> Iterator[str]:
    for row, first, size, text in label_runs(labels):
        left, y = _LEFT + pitch * first, _BASE + _LINE * (row + 1)
        yield _line(np.array([[left + 3, y - 11], [left + pitch * size - 3, y - 11]]), "faint")
        yield _text(left + pitch * size / 2, y, _shortened(text, int(pitch * size / _LETTER / 1.15)))


def _shortened(text: str, most: int) -> str:
    """Its end is kept, since a value stands there."""
    return text if len(text) <= max(most, 6) else f"{text[: max(0, most - 6)]}…{text[-5:]}"


def _level(up: Axis, values: Array | Sequence[float]) -> Array:
    return _TOP + _HEIGHT * (up.high - np.clip(values, up.low, up.high)) / (up.high - up.low)


def _text(x: float, y: float, text: str, anchor: str = "middle", turn: int = 0, colour: str = "muted") -> str:
    place = f"translate({x:.1f} {y:.1f}) rotate({turn})"
    return f'<text fill="{_COLOURS[colour]}" text-anchor="{anchor}" transform="{place}">{escape(text)}</text>'


def _points(points: Array, look: str) -> str:
    return f'<polyline {look} points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())}"/>'


def _line(points: Array, colour: str, width: float = 1, dashed: bool = False) -> str:
    dashes = ' stroke-dasharray="5 4"' if dashed else ""
    return _points(points, f'fill="none" stroke="{_COLOURS[colour]}" stroke-width="{width}"{dashes}')


def _box(colour: str, left: float, width: float, ends: Array, tip: str, opacity: float = 1) -> str:
    place = f'x="{left:.1f}" y="{ends[1]:.1f}" width="{width:.1f}" height="{ends[0] - ends[1]:.1f}"'
    return f'<rect fill="{_COLOURS[colour]}" opacity="{opacity}" {place}><title>{escape(tip)}</title></rect>'


def _svg(width: int, below: int, up: Axis, parts: list[str]) -> str:
    grid = [_text(11, _TOP + _HEIGHT / 2, up.title, turn=-90)]
    for at, text in up.ticks(up.low, up.high, 5):
        y = float(_level(up, [at])[0])
        grid += [_line(np.array([[_LEFT, y], [width, y]]), "faint"), _text(_LEFT - 6, y + 4, text, "end")]
    body = "".join(grid + parts)
    return f'<svg viewBox="0 0 {width + 10} {_BASE + below}" font-size="11" role="img">{body}</svg>'
