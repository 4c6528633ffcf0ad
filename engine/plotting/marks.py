"""What a chart can show. Logarithmic axes hold log10 of their values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.plotting.ticks import Ticks, linear_ticks, power_ticks


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Callable[[float, float, int], Ticks] = linear_ticks

    @classmethod
    def of_counts(cls, title: str, largest: float) -> "Axis":
        """A logarithmic axis from 1. It grows in steps, so that its labels hold still."""
        high = max(1.0, np.ceil(4 * np.log10(max(largest, 1)) + 0.1) / 4)
        return cls(title, -0.01 * high, high, power_ticks)


@dataclass(frozen=True, eq=False)
class Curve:
    """Points that are not finite are left out. With `dots`, they are not joined."""

    label: str
    x: Array
    y: Array
    colour: str = "accent"
    dashed: bool = False
    dots: bool = False

    @property
    def legend_entry(self) -> tuple[str, str, str]:
        return "dots" if self.dots else "dashes" if self.dashed else "line", self.colour, self.label


@dataclass(frozen=True, eq=False)
class Band:
    label: str
    x: Array
    low: Array
    high: Array
    colour: str = "accent"
    opacity: float = 0.17
    whiskers: bool = False  # a bar at each point, with nothing between them


@dataclass(frozen=True)
class Rule:
    label: str
    at: float
    vertical: bool = False
    colour: str = "ink"


@dataclass(frozen=True)
class Notice:
    """Words in the middle of a chart that has nothing else to show."""

    label: str


Mark = Curve | Band | Rule | Notice
