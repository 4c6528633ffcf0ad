"""Sampled frequencies against exact chances, with a label under each bar and a strip of residuals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.plotting.marks import Series
from tallyscope.engine.plotting.ticks import fitting_ticks, percent_ticks
from tallyscope.engine.verdict.distance import noise_radius
from tallyscope.engine.verdict.residuals import residuals
from tallyscope.gui.plots.bar_labels import BarLabels
from tallyscope.gui.widgets.batches import draw_rectangles
from tallyscope.gui.widgets.controls import RIGHT, draw_text
from tallyscope.gui.widgets.glide import Glide
from tallyscope.gui.widgets.pixels import KeptPainting, is_on_screen
from tallyscope.gui.widgets.steering import SteeredCanvas, stepped
from tallyscope.gui.widgets.theme import theme

_LEVELS = np.outer(10.0 ** np.arange(-6, 1), [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8]).ravel()
_LEAST_FOR_RESIDUALS = 205  # in height; a shorter chart has only its bars


@dataclass(frozen=True, eq=False)
class Bars:
    """All that a histogram shows. `current` is the bar of the latest sample."""

    series: Sequence[Series]
    chances: Array | None
    labels: BarLabels
    current: int | None = None  # where the latest trial fell


class BarChart(SteeredCanvas):
    """Paints a histogram, and says which bar is pointed at."""

    hovered = Signal(object)  # a bar's index, or None

    def __init__(self) -> None:
        super().__init__("Histogram")
        self.bars: Bars | None = None
        self.pointed: int | None = None
        self._top = 1.0
        self._backdrop, self._labelling = KeptPainting(), KeptPainting()
        self._left_behind: Sequence[Series] = ()  # what the bars are gliding from
        self.glide = Glide(self.update)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def display(self, bars: Bars, glide: bool = False) -> None:
        """With `glide`, the bars move smoothly to their new heights."""
        fresh = self.bars is None or self.bars.labels is not bars.labels
        before, after = ([each.samples for each in shown.series] for shown in (self.bars or bars, bars))
        if self.bars and (fresh or before != after):
            self._left_behind = self._on_the_way(self.bars).series
            self.glide.begin(glide and not fresh and len(before) == len(after) and min(before) > 0)
        self.bars = bars
        needed = max(float(series.shares.max(initial=0)) for series in bars.series)
        if bars.chances is not None:
            needed = max(needed, 1.25 * float(bars.chances.max(initial=0)))
        # The scale moves only when it must, so that the bars can be seen to settle.
        if fresh or not 0.7 * self._top <= needed <= self._top:
            self._top = float(_LEVELS[np.searchsorted(_LEVELS, min(1.0, 1.04 * needed or 1.0))])
        if fresh:
            self.pointed = None
        self.update()

    def _on_the_way(self, bars: Bars) -> Bars:
        if (progress := self.glide.progress) == 1:
            return bars
        between = [
            replace(new, counts=new.counts + (1 - progress) * (old.shares * new.samples - new.counts))
            for old, new in zip(self._left_behind, bars.series, strict=True)
        ]
        return replace(bars, series=between)

    def _areas(self, bars: Bars) -> tuple[QRectF, QRectF, QRectF]:
        """Of the bars, their labels and the residuals."""
        left, width = theme.px(50), self.width() - theme.px(50) - 2
        roomy = bars.chances is not None and self.height() >= theme.px(_LEAST_FOR_RESIDUALS)
        strip = roomy * min(theme.px(52), max(theme.px(27), 0.16 * self.height()))
        labels = bars.labels.height(
            width / max(1, len(bars.series[0].counts)), (0.3 if roomy else 0.26) * self.height()
        )
        height = self.height() - theme.px(9) - labels - strip - theme.px(16)
        return (
            QRectF(left, theme.px(9), width, height),
            QRectF(left, height + theme.px(19), width, labels),
            QRectF(left, self.height() - strip, width, strip),
        )

    def bar_rect(self, index: int) -> QRectF:
        """The strip of the chart that belongs to one bar."""
        assert self.bars
        area = self._areas(self.bars)[0]
        step = area.width() / len(self.bars.series[0].counts)
        return QRectF(area.left() + index * step, 0, step, self.height())

    def bar_top(self, index: int) -> QPointF:
        """The middle of the top of the first series' bar."""
        assert self.bars
        area, share = self._areas(self.bars)[0], float(self.bars.series[0].shares[index])
        return QPointF(self.bar_rect(index).center().x(), area.bottom() - area.height() * share / self._top)

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        bars = self.bars
        if bars is None or not len(bars.series[0].counts):
            painter.fillRect(rect, theme.colour("card"))
            return
        bars = self._on_the_way(bars) if is_on_screen(painter) else bars
        area, _, strip = self._areas(bars)
        subject = bars.labels, bars.chances is None, self._top
        self._backdrop.paint(painter, rect, subject, lambda onto: self._paint_backdrop(onto, rect, bars))
        if self.pointed is not None:
            painter.fillRect(self.bar_rect(self.pointed), theme.colour("accent", 0.1))
        size = len(bars.series[0].counts)
        step = area.width() / size
        lefts, scale = area.left() + step * np.arange(size), area.height() / self._top
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, step < 5)
        if bars.chances is not None and bars.series[0].samples:
            noise = noise_radius(bars.chances, bars.series[0].samples)
            fill_bars(
                painter,
                theme.colour("muted", 0.16),
                lefts,
                area.bottom() - scale * np.minimum(bars.chances + noise, self._top),
                step,
                scale * (np.minimum(bars.chances + noise, self._top) - np.maximum(bars.chances - noise, 0)),
            )
        body = min(0.72 * step, theme.px(70)) / len(bars.series)
        for index, series in enumerate(bars.series):
            starts = lefts + (step - body * len(bars.series)) / 2 + index * body
            for colour, chosen in self._colours(bars, index):
                heights = scale * series.shares[chosen]
                fill_bars(painter, colour, starts[chosen], area.bottom() - heights, body, heights)
        if bars.chances is not None:
            thickness, gap = theme.px(2), 1.0 if step > 6 else 0.0
            fill_bars(
                painter,
                theme.colour("ink"),
                lefts + gap,
                area.bottom() - scale * bars.chances - thickness / 2,
                step - 2 * gap,
                thickness,
            )
            if strip.height():
                self._paint_residuals(painter, strip, bars, bars.chances, lefts)

    def _colours(self, bars: Bars, index: int) -> list[tuple[QColor, Array]]:
        """Each colour that some of this series' bars have, and which those are."""
        flagged = bars.series[index].flagged
        if len(bars.series) > 1:
            return [(theme.tint(theme.series(index), 0.88), np.arange(len(flagged)))]
        current = np.arange(len(flagged)) == (-1 if bars.current is None else bars.current)
        groups = {"accent": ~(flagged | current), "current": current & ~flagged, "bad": flagged}
        return [(theme.tint(name, 0.88), chosen) for name, chosen in groups.items() if chosen.any()]

    def _paint_residuals(
        self, painter: QPainter, strip: QRectF, bars: Bars, chances: Array, lefts: Array
    ) -> None:
        """In units of each bar's own noise, so that one grey band serves them all."""
        gaps = [residuals(series.counts, series.samples, chances) for series in bars.series]
        reach = max(1.8, *(float(np.abs(gap).max()) for gap in gaps))
        unit, middle, step = strip.height() / 2 / reach, strip.center().y(), strip.width() / len(chances)
        painter.fillRect(
            QRectF(strip.left(), middle - unit, strip.width(), 2 * unit), theme.tint("muted", 0.16)
        )
        body = min(0.5 * step, theme.px(40)) / len(gaps) if step > 5 else 0.72 * step / len(gaps)
        for index, gap in enumerate(gaps):
            starts = lefts + (step - body * len(gaps)) / 2 + index * body
            for colour, chosen in self._colours(bars, index):
                fill_bars(
                    painter,
                    colour,
                    starts[chosen],
                    middle - unit * np.maximum(gap[chosen], 0),
                    body,
                    unit * np.abs(gap[chosen]),
                )
        painter.fillRect(QRectF(strip.left(), middle - 0.5, strip.width(), 1), theme.colour("muted"))

    def _paint_backdrop(self, painter: QPainter, rect: QRectF, bars: Bars) -> None:
        area, labels, strip = self._areas(bars)
        painter.fillRect(rect, theme.colour("card"))
        paint_levels(painter, area, self._top)
        # Kept apart, since the labels are dear and outlast many changes of scale.
        self._labelling.paint(painter, rect, (bars.labels, labels), partial(bars.labels.paint, rect=labels))
        if strip.height():
            for line, text in enumerate(("sampled", "− exact")):
                box = QRectF(0, strip.center().y() + (line - 1) * theme.px(13), area.left() - 5, theme.px(13))
                draw_text(painter, box, text, RIGHT, size=10.5)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.bars and (size := len(self.bars.series[0].counts)):
            area = self._areas(self.bars)[0]
            index = int((event.position().x() - area.left()) / area.width() * size // 1)
            self._point(index if 0 <= index < size else None)

    def steer(self, across: int, down: int, shifted: bool) -> None:
        if self.bars and (size := len(self.bars.series[0].counts)):
            self._point(stepped(self.pointed, across, size))

    def point_away(self) -> None:
        self._point(None)

    def _point(self, index: int | None) -> None:
        if index != self.pointed:
            self.pointed = index
            self.hovered.emit(index)
            self.update()


def paint_levels(painter: QPainter, area: QRectF, top: float) -> None:
    """Lines across the bars' area at round percentages, numbered on its left."""
    for value, text in fitting_ticks(
        percent_ticks, (0, top), area.height(), theme.px(36), lambda _: theme.px(13)
    ):
        y = round(area.bottom() - area.height() * value / top)
        painter.fillRect(QRectF(area.left(), y, area.width(), 1), theme.tint("faint", 0.7))
        draw_text(painter, QRectF(0, y - 10, area.left() - 7, 20), text, RIGHT)


def fill_bars(
    painter: QPainter, colour: QColor, lefts: Array, tops: Array, width: float, heights: Array | float
) -> None:
    """Paints many bars of one colour."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    boxes = np.empty((4, len(lefts)))
    boxes[0], boxes[1], boxes[2], boxes[3] = lefts, tops, width, heights
    draw_rectangles(painter, boxes.T)
