"""A chart's two numbered axes, and the pixels that lie between them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QFontMetrics, QPainter

from tallyscope.engine.plotting.marks import Axis
from tallyscope.engine.plotting.ticks import Ticks, fitting_ticks
from tallyscope.gui.widgets.controls import RIGHT, draw_text
from tallyscope.gui.widgets.theme import theme

_FURTHEST = 20  # times the plot's size, since Qt cannot draw to a point that is very far away


@dataclass(frozen=True)
class Plot:
    """Where the axes lie in a chart, and their ticks."""

    area: QRectF
    across: Axis
    up: Axis
    ticks: tuple[Ticks, Ticks]

    @classmethod
    def fitted(cls, size: QSize, across: Axis, up: Axis) -> "Plot":
        """Margins move in steps of ten pixels, so that changing labels seldom shift the plot."""
        width_of = QFontMetrics(theme.font(12)).horizontalAdvance
        height = max(1, size.height() - theme.px(7) - theme.px(16) - 7)
        levels = fitting_ticks(up.ticks, (up.low, up.high), height, theme.px(34), lambda _: theme.px(13))
        widest = max((width_of(text) for _, text in levels), default=0)
        left, span = max(theme.px(36), 10 * (widest // 10) + 18), (across.low, across.high)
        width = max(1, size.width() - left - theme.px(14))
        places = fitting_ticks(across.ticks, span, width, theme.px(48), lambda text: width_of(text) + 6)
        for at, text in places[-1:]:
            overhang = width_of(text) / 2 - (across.high - at) / (across.high - across.low) * width
            width = max(1, min(width, size.width() - left - 10 * int(overhang // 10) - 12))
        return cls(QRectF(left, theme.px(7), width, height), across, up, (places, levels))

    def x(self, values: Any) -> Any:
        """In the chart's pixels."""
        share = (values - self.across.low) / (self.across.high - self.across.low)
        return self.area.left() + self.area.width() * _within_reach(share)

    def y(self, values: Any) -> Any:
        """In the chart's pixels."""
        share = (self.up.high - values) / (self.up.high - self.up.low)
        return self.area.top() + self.area.height() * _within_reach(share)

    def value_at(self, x: float) -> float:
        """On the horizontal axis, at this pixel."""
        share = (x - self.area.left()) / self.area.width()
        return self.across.low + share * (self.across.high - self.across.low)

    def paint_axes(self, painter: QPainter, rect: QRectF) -> None:
        """The ground, the grid and its numbers."""
        area, grid, line = self.area, theme.tint("faint", 0.6), theme.px(16)
        painter.fillRect(rect, theme.colour("card"))
        for at, text in self.ticks[0]:
            x = math.floor(self.x(at))
            painter.fillRect(QRectF(x, area.top(), 1, area.height()), grid)
            draw_text(painter, QRectF(x - rect.width(), area.bottom() + 6, 2 * rect.width(), line), text)
        for at, text in self.ticks[1]:
            y = math.floor(self.y(at))
            painter.fillRect(QRectF(area.left(), y, area.width(), 1), grid)
            draw_text(painter, QRectF(0, y - line / 2, area.left() - 6, line), text, RIGHT)


def _within_reach(share: Any) -> Any:
    return np.minimum(np.maximum(share, -_FURTHEST), 1 + _FURTHEST)
