"""A report's plots, as SVG that needs no window to draw."""

import math
from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of
from tallyscope.engine.core.counts import LN_10, superscript
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.verdict.distance import noise_radius
from tallyscope.engine.verdict.finding import name_cell, name_values
from tallyscope.engine.verdict.views import CELLS, MARGINALS, STATISTIC, View

_LEFT, _TOP, _HEIGHT = 58, 10, 170
_MOST_BARS, _MOST_LABELS = 256, 40
_MOST_EVIDENCE = 6  # powers of ten
_LOOKS = {
    "text": 'fill="#586377"',
    "bar": 'fill="#2f6fd3"',
    "off": 'fill="#c5352b"',
    "noise": 'fill="#586377" opacity="0.22"',
    "grid": 'stroke="#eceef1"',
    "exact": 'stroke="#1b2330" stroke-width="1.5"',
    "curve": 'fill="none" stroke="#2f6fd3" stroke-width="2"',
    "rule": 'stroke="#c5352b" stroke-dasharray="5 4"',
}


def plots(snapshot: Snapshot) -> Iterator[tuple[str, str, bool]]:
    """Each plot's caption, its SVG, and whether it needs the full width."""
    problem, cells = snapshot.problem, snapshot.truth.cells if snapshot.truth else None
    for name, view in snapshot.views.items():
        events = _chosen(view, snapshot.flags.get(name))
        if name == CELLS and cells:
            what = problem.noun if cells.states is not None else "region"
            names = (name_cell(problem, cells, cell) for cell in events.tolist())
            labels = [text.removeprefix("the ").partition(" ")[2].removeprefix("with ") for text in names]
        elif name == MARGINALS:
            what, labels = (
                "variable and value",
                [name_values(problem, dict([row])) for row in view.events[events].tolist()],
            )
        elif name == STATISTIC:
            what, labels = f"value of {problem.statistic.name}", list(map(str, view.events[events].tolist()))
        else:
            continue
        if view.samples and len(events) > 1:
            key = " Lines are exact, grey is sampling noise, and ▼ marks what is too far off to be chance."
            caption = f"Share of samples for each {what}.{key * (view.chances is not None)}"
            yield caption, _bars(view, events, labels, snapshot.flags.get(name)), True
    history = snapshot.history[snapshot.history["samples"] > 0]
    x = np.log10(history["samples"])
    if np.isfinite(history["evidence"]).any():
        y = np.clip(history["evidence"] / LN_10, -2, _MOST_EVIDENCE)
        caption = "Evidence of bias. At most 1% of a sound sampler's runs ever reach the dashed line."
        yield caption, _curve(x, y, (-2, _MOST_EVIDENCE), "evidence", rule=2), False
    if np.isfinite(history["distance"]).any():
        y, low, high = (
            np.maximum(log_of(history[key]) / LN_10, -9) for key in ("distance", "floor_low", "floor_high")
        )
        bottom = math.floor(min(max(y[-1], high[-1] - 1), high[-1], -0.5) - 0.3)
        caption = "Distance to exact. Grey is what a perfect sampler would show."
        yield caption, _curve(x, y, (bottom, 0), "total variation", band=(low, high)), False


def _chosen(view: View, flags: Array | None) -> Array:
    """The events that have any weight; if there are too many, the flagged ones and an even spread."""
    weights = view.counts / max(1, view.samples) + (0 if view.chances is None else view.chances)
    events = np.flatnonzero(weights > 1e-5 * weights.max(initial=0))
    if len(events) <= _MOST_BARS:
        return events
    flagged = np.flatnonzero(() if flags is None else flags)[: _MOST_BARS // 4]
    return np.union1d(flagged, events[np.linspace(0, len(events) - 1, _MOST_BARS - len(flagged)).astype(int)])


def _text(x: float, y: float, text: str, anchor: str = "middle", turn: int = 0, kind: str = "text") -> str:
    place = f"translate({x:.1f} {y:.1f}) rotate({turn})"
    return f'<text {_LOOKS[kind]} text-anchor="{anchor}" transform="{place}">{escape(text)}</text>'


def _line(kind: str, *points: tuple[float, float]) -> str:
    return f'<polyline {_LOOKS[kind]} points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}"/>'


def _box(kind: str, x: float, y: float, width: float, height: float, tip: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f"<rect {_LOOKS[kind]} {place}><title>{escape(tip)}</title></rect>"


def _svg(width: int, below: int, up: str, ticks: Sequence[tuple[float, str]], parts: list[str]) -> str:
    grid = [_line("grid", (_LEFT, y), (width, y)) + _text(_LEFT - 6, y + 4, text, "end") for y, text in ticks]
    body = "".join([*grid, _text(11, _TOP + _HEIGHT / 2, up, turn=-90), *parts])
    return f'<svg viewBox="0 0 {width + 10} {_TOP + _HEIGHT + below}" font-size="11" role="img">{body}</svg>'


def _bars(view: View, events: Array, labels: list[str], flags: Array | None) -> str:
    shares, chances = (
        view.counts[events] / view.samples,
        None if view.chances is None else view.chances[events],
    )
    top = 1.1 * max(shares.max(), 0 if chances is None else chances.max())
    unit = 10.0 ** math.floor(math.log10(top / 5))
    step = unit * next(factor for factor in (1, 2, 5, 10) if unit * factor >= top / 5)
    width, base = 880, _TOP + _HEIGHT
    pitch, scale, parts = (width - _LEFT) / len(events), _HEIGHT / top, []
    shown = [text if len(text) <= 24 else f"{text[:23]}…" for text in labels]
    turned = max(map(len, shown)) * 7 > pitch
    for bar, label in enumerate(labels):
        left, wide, off = _LEFT + pitch * (bar + 0.12), pitch * 0.76, flags is not None and flags[events[bar]]
        tip = f"{label}: {shares[bar]:.3%}" + ("" if chances is None else f", exactly {chances[bar]:.3%}")
        parts.append(
            _box("off" if off else "bar", left, base - scale * shares[bar], wide, scale * shares[bar], tip)
        )
        highest = shares[bar]
        if chances is not None:
            y, noise = base - scale * chances[bar], scale * float(noise_radius(chances[bar], view.samples))
            parts.append(_box("noise", left, y - noise, wide, 2 * noise, tip))
            parts.append(_line("exact", (left - 0.08 * pitch, y), (left + wide + 0.08 * pitch, y)))
            highest = max(highest, chances[bar])
        if off:
            parts.append(_text(left + wide / 2, base - scale * highest - 4, "▼", kind="off"))
        if bar % math.ceil(len(labels) / _MOST_LABELS) == 0:
            parts.append(
                _text(
                    left + wide / 2 + 4 * turned,
                    base + (8 if turned else 16),
                    shown[bar],
                    "end" if turned else "middle",
                    -70 * turned,
                )
            )
    ticks = [(base - scale * value, f"{100 * value:.4g}%") for value in np.arange(0, top, step)]
    return _svg(
        width, 16 + round(6.2 * max(map(len, shown))) if turned else 24, "share of samples", ticks, parts
    )


def _power(power: int) -> str:
    return f"{10.0**power:,g}" if abs(power) <= 3 else f"10{superscript(power)}"


def _curve(
    x: Array,
    y: Array,
    ends: tuple[int, int],
    up: str,
    rule: float | None = None,
    band: tuple[Array, Array] | None = None,
) -> str:
    width, (low, high), last = 420, ends, max(1.0, float(x[-1]))

    def pixels(across: Array, values: Array) -> list[tuple[float, float]]:
        shares = (high - np.clip(values, low, high)) / (high - low)
        places = np.column_stack([_LEFT + across / last * (width - _LEFT), _TOP + shares * _HEIGHT])
        return [(a, b) for a, b in places[np.isfinite(places).all(axis=1)].tolist()]

    parts = [_line("noise", *pixels(x, band[0]), *reversed(pixels(x, band[1])))] if band else []
    if rule is not None:
        parts.append(_line("rule", *pixels(np.array([0, last]), np.full(2, rule))))
    parts += [_line("curve", *pixels(x, y)), _text((width + _LEFT) / 2, _TOP + _HEIGHT + 34, "samples")]
    for power in range(math.floor(last) + 1):
        parts.append(_text(_LEFT + power / last * (width - _LEFT), _TOP + _HEIGHT + 16, _power(power)))
    powers = range(low, high + 1, math.ceil((high - low) / 5))
    return _svg(
        width,
        40,
        up,
        [(_TOP + (high - power) / (high - low) * _HEIGHT, _power(power)) for power in powers],
        parts,
    )
