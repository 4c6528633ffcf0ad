"""Round numbers for axes."""

import math
from collections.abc import Callable

import numpy as np

from tallyscope.engine.core.counts import superscript

Ticks = list[tuple[float, str]]


def short_number(number: float) -> str:
    """1,200 as 1.2k."""
    number = float(f"{number:.12g}")
    size = abs(number)
    if size and not 1e-4 <= size < 1e15:
        return _scientific(number)
    for unit, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size >= unit:
            return f"{number / unit:.7g}{suffix}"
    return f"{number:.7g}".replace("-", "−")


def _scientific(number: float) -> str:
    mantissa, power = f"{number:.2e}".split("e")
    return f"{float(mantissa):g}×10{superscript(int(power))}".removeprefix("1×")


def round_values(low: float, high: float, most: int) -> list[float]:
    """At most about `most` multiples of 1, 2 or 5 times a power of ten."""
    if not high > low:
        return [low]
    rough = (high - low) / max(1, most)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = unit * next(factor for factor in (1, 2, 5, 10) if unit * factor >= rough * 0.999)
    return (np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * step + 0.0).tolist()


def linear_ticks(low: float, high: float, most: int) -> Ticks:
    """Round values, labelled as short numbers."""
    return [(value, short_number(value)) for value in round_values(low, high, most)]


def whole_ticks(low: float, high: float, most: int) -> Ticks:
    """For an axis that holds only whole numbers."""
    return [(value, text) for value, text in linear_ticks(low, high, most) if value == round(value)]


def percent_ticks(low: float, high: float, most: int) -> Ticks:
    """Round shares, labelled as percentages."""
    return [(value, f"{100 * value:.6g}%") for value in round_values(low, high, most)]


def power_ticks(low: float, high: float, most: int) -> Ticks:
    """For an axis that holds log10 of its values."""
    if high - low < 1.2 and abs(high) < 300:
        return [
            (math.log10(value), short_number(value))
            for value in round_values(10**low, 10**high, most)
            if value > 0
        ]
    powers = [
        round(value)
        for value in round_values(low, high, min(most, math.ceil(high - low)))
        if value == round(value)
    ]
    return [
        (power, short_number(10.0**power) if abs(power) < 300 else f"10{superscript(power)}")
        for power in powers
    ]


def percent_power_ticks(low: float, high: float, most: int) -> Ticks:
    """Ticks for a logarithmic axis of shares, labelled as percentages."""
    return [(log, _percent(100 * 10.0 ** min(log, 300))) for log, _ in power_ticks(low, high, most)]


def _percent(number: float) -> str:
    if number >= 1e6:
        return f"{_scientific(number)}%"
    return f"{number:,.0f}%" if number >= 1e3 else f"{short_number(number)}%"


def no_ticks(low: float, high: float, most: int) -> Ticks:
    """For an axis whose values mean nothing."""
    return []


def fitting_ticks(
    make: Callable[[float, float, int], Ticks],
    span: tuple[float, float],
    length: float,
    usual_gap: float,
    extent: Callable[[str], float],
) -> Ticks:
    """For an axis so many pixels long: at least two if there is room, and none whose labels touch."""
    most = max(2, int(length / usual_gap))
    ticks = next((found for more in range(4) if len(found := make(*span, most + more)) > 1), None)
    kept: Ticks = []
    for at, text in ticks or make(*span, most):
        if (
            not kept
            or (at - kept[-1][0]) / (span[1] - span[0]) * length >= (extent(text) + extent(kept[-1][1])) / 2
        ):
            kept.append((at, text))
    return kept
