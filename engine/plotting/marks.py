"""What a chart can show. Logarithmic axes hold log10 of their values."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.plotting.ticks import Ticks, linear_ticks, power_ticks


@dataclass(frozen=True)
class Axis:
    """An axis's title, its range and how it is ticked."""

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
        """The style, colour and label of its key."""
        return "dots" if self.dots else "dashes" if self.dashed else "line", self.colour, self.label


@dataclass(frozen=True, eq=False)
class Band:
    """The area between two curves, or a whisker at each point."""

    label: str
    x: Array
    low: Array
    high: Array
    colour: str = "accent"
    opacity: float = 0.17
    whiskers: bool = False  # a bar at each point, with nothing between them


@dataclass(frozen=True)
class Rule:
    """A labelled line across the chart."""

    label: str
    at: float
    vertical: bool = False
    colour: str = "ink"


@dataclass(frozen=True)
class Notice:
    """Words in the middle of a chart that has nothing else to show."""

    label: str


Mark = Curve | Band | Rule | Notice


class Figure(NamedTuple):
    """Marks on two axes, and a note on how to read them."""

    across: Axis
    up: Axis
    marks: Sequence[Mark]
    note: str = ""


@dataclass(frozen=True, eq=False)
class Series:
    """How many of one sampler's samples fell in each bar."""

    counts: Array
    samples: int
    flagged: Array  # the bars that are certainly off

    @property
    def shares(self) -> Array:
        """Each bar's share of the samples."""
        return self.counts / max(1, self.samples)


class Histogram(NamedTuple):
    """Bars, and the chance that each should show, if that is known."""

    series: Sequence[Series]
    chances: Array | None


def label_runs(labels: Sequence[tuple[str, ...]]) -> Iterator[tuple[int, int, int, str]]:
    """(row, first bar, bars, words): neighbours share their words while they agree in all rows so far."""
    for row in range(len(labels[0])):
        first = 0
        for words, run in groupby(label[: row + 1] for label in labels):
            size = len(list(run))
            yield row, first, size, words[-1]
            first += size
