"""Curves with bands and labelled rules, on pyqtgraph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
import PySide6.QtWidgets  # noqa: F401  (pyqtgraph takes whichever binding is imported first)
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPolygonF

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Mark, Notice, Rule
from tallyscope.engine.plotting.ticks import Ticks, fitting_ticks
from tallyscope.gui.widgets.batches import draw_segments
from tallyscope.gui.widgets.controls import CENTRE, draw_text
from tallyscope.gui.widgets.theme import theme


class _Marks(pg.GraphicsObject):
    """Paints every mark in pixels, which is quicker than an item for each and keeps text upright."""

    def __init__(self) -> None:
        super().__init__()
        self.marks: Sequence[Mark] = ()
        self.axes = Axis("", 0, 1), Axis("", 0, 1)
        self.grid: tuple[Ticks, Ticks] = [], []
        self.area = QRectF()
        self._labelled: list[QRectF] = []  # where rules have their labels so far

    def boundingRect(self) -> QRectF:
        return self.area

    def _pixels(self, x: Any, y: Any) -> Array:
        across, up = self.axes
        shares = (
            (np.asarray(x, float) - across.low) / (across.high - across.low),
            (up.high - np.asarray(y, float)) / (up.high - up.low),
        )
        return np.clip(np.column_stack(np.broadcast_arrays(*shares)), -20, 21) * (
            self.area.width(),
            self.area.height(),
        )

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setClipRect(self.area)
        painter.setPen(theme.tint("faint", 0.6))
        width, height = self.area.width(), self.area.height()
        xs, ys = (
            self._pixels([at for at, _ in self.grid[0]], 0)[:, 0],
            self._pixels(0, [at for at, _ in self.grid[1]])[:, 1],
        )
        draw_segments(painter, np.array([(x, 0, x, height) for x in xs] + [(0, y, width, y) for y in ys]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._labelled = []
        for mark in self.marks:
            if isinstance(mark, Band):
                self._paint_band(painter, mark)
            elif isinstance(mark, Curve):
                self._paint_curve(painter, mark)
            elif isinstance(mark, Notice):
                draw_text(painter, self.area, mark.label, size=14)
            else:
                self._paint_rule(painter, mark)

    def _paint_band(self, painter: QPainter, band: Band) -> None:
        known = np.isfinite(band.x) & ~np.isnan(band.low) & ~np.isnan(band.high)
        outline = np.concatenate(
            [
                self._pixels(band.x[known], band.low[known]),
                self._pixels(band.x[known], band.high[known])[::-1],
            ]
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(band.colour, band.opacity))
        painter.drawPolygon(_polygon(np.clip(outline, -2, (self.area.width() + 2, self.area.height() + 2))))

    def _paint_curve(self, painter: QPainter, curve: Curve) -> None:
        known = np.isfinite(curve.x) & np.isfinite(curve.y)
        points = self._pixels(curve.x[known], curve.y[known])
        dots = curve.dots or len(points) == 1
        painter.setPen(theme.pen(curve.colour, 6 if dots else 1.9, curve.dashed))
        if dots:
            painter.drawPoints(_polygon(points))
        elif curve.dashed:
            painter.drawPolyline(_polygon(points))
        else:  # separate segments: stroking one long jagged path is a hundred times slower
            draw_segments(painter, np.hstack([points[:-1], points[1:]]))

    def _paint_rule(self, painter: QPainter, rule: Rule) -> None:
        x, y = self._pixels(rule.at, rule.at)[0].tolist()
        width, height, line = self.area.width(), self.area.height(), theme.px(16)
        if not (0 <= x <= width if rule.vertical else -1 <= y <= height + 1):
            return
        painter.setPen(theme.pen(rule.colour, 1.0 if rule.vertical else 1.4, dashed=True))
        wide = min(width, QFontMetrics(theme.font(12)).horizontalAdvance(rule.label) + 6)
        if rule.vertical:
            painter.drawLine(QPointF(x, 0), QPointF(x, height))
            corner = x - wide - 2 if x > max(width / 3, wide + 2) else x + 2, height - line
        else:
            painter.drawLine(QPointF(0, y), QPointF(width, y))
            above = y > line + 2 and (y > height - line - 2 or not self._crowded_above(rule.at))
            corner = width - wide, y - line - 2 if above else y + 2
        box = QRectF(min(corner[0], width - wide), min(corner[1], height - line), wide, line)
        for other in self._labelled:
            if box.intersects(other):
                box.moveRight(other.left())
        if rule.label and self.area.contains(box):
            self._labelled.append(box)
            painter.fillRect(box, theme.colour("card", 0.7))
            draw_text(painter, box, rule.label, CENTRE, rule.colour)

    def _crowded_above(self, level: float) -> bool:
        """Whether the curves run mostly just above this level where its label goes."""
        across, up = self.axes
        late, near, lean = across.high - (across.high - across.low) / 3, (up.high - up.low) / 6, 0.0
        for curve in (mark for mark in self.marks if isinstance(mark, Curve)):
            gaps = curve.y[curve.x > late] - level
            lean += gaps[np.abs(gaps) < near].sum()
        return lean > 0


def _polygon(points: Array) -> QPolygonF:
    polygon = pg.functions.create_qpolygonf(len(points))
    if len(points):
        pg.functions.ndarray_from_qpolygonf(polygon)[:] = points
    return polygon


class Chart(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.setFrameShape(self.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.hideButtons()
        self._layer = _Marks()
        self._layer.setParentItem(self.plotItem.vb)
        self._arranged: tuple[object, ...] = ()
        self.plotItem.vb.sigResized.connect(self._arrange)
        theme.changed.connect(self._arrange)

    @property
    def marks(self) -> Sequence[Mark]:
        return self._layer.marks

    @property
    def axes(self) -> tuple[Axis, Axis]:
        return self._layer.axes

    def display(self, across: Axis, up: Axis, marks: Sequence[Mark]) -> None:
        self._layer.axes, self._layer.marks = (across, up), marks
        self._arrange()
        self._layer.update()

    def _arrange(self) -> None:
        area, (across, up) = self.plotItem.vb.rect(), self._layer.axes
        metrics = QFontMetrics(theme.font(12))
        ticks = (
            fitting_ticks(
                across.ticks,
                (across.low, across.high),
                area.width(),
                theme.px(48),
                lambda text: metrics.horizontalAdvance(text) + 6,
            ),
            fitting_ticks(up.ticks, (up.low, up.high), area.height(), theme.px(34), lambda _: theme.px(13)),
        )
        subject = area, across.low, across.high, up.low, up.high, up.title, ticks, theme.palette, theme.scale
        if subject == self._arranged:
            return
        restyled, self._arranged = subject[-2:] != self._arranged[-2:], subject
        self._layer.prepareGeometryChange()
        self._layer.area, self._layer.grid = area, ticks
        left, bottom = self.plotItem.getAxis("left"), self.plotItem.getAxis("bottom")
        for axis, marks in ((bottom, ticks[0]), (left, ticks[1])):
            axis.setTicks([marks])
            if restyled:
                axis.setPen(pg.mkPen(None))
                axis.setTextPen(theme.colour("muted"))
                axis.setStyle(
                    tickFont=theme.font(12),
                    tickLength=0,
                    tickAlpha=0,
                    tickTextOffset=6,
                    hideOverlappingLabels=False,
                )
        if restyled:
            self.setBackground(theme.colour("card"))
            bottom.setHeight(theme.px(16) + 7)
        overhang = max(
            (
                metrics.horizontalAdvance(text) / 2
                - (across.high - at) / (across.high - across.low) * area.width()
                for at, text in ticks[0][-1:]
            ),
            default=0,
        )
        self.plotItem.layout.setContentsMargins(
            0, theme.px(7), max(theme.px(14), 10 * (overhang // 10) + 12), 0
        )
        widest = max((metrics.horizontalAdvance(text) for _, text in ticks[1]), default=0)
        left.setWidth(max(theme.px(36), 10 * (widest // 10) + 18))
        self.plotItem.vb.setRange(xRange=(across.low, across.high), yRange=(up.low, up.high), padding=0)
