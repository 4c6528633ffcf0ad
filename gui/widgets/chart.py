"""Curves with bands and labelled rules, between two numbered axes."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QResizeEvent

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Mark, Notice, Rule
from tallyscope.gui.widgets.axes import Plot
from tallyscope.gui.widgets.batches import draw_segments, polygon
from tallyscope.gui.widgets.controls import CENTRE, Canvas, draw_text
from tallyscope.gui.widgets.glide import Glide
from tallyscope.gui.widgets.pixels import KeptPainting, is_on_screen
from tallyscope.gui.widgets.theme import theme

_LINE, _DOT = 1.9, 6


class Chart(Canvas):
    """While a run moves only the ends of its curves, only the strip that holds them is painted again."""

    def __init__(self) -> None:
        super().__init__()
        self.marks: Sequence[Mark] = ()
        self.axes = Axis("", 0, 1), Axis("", 0, 1)
        self._backdrop, self._overlay = KeptPainting(), KeptPainting()
        self._damaged = QRect()  # what the paint in hand must cover
        self._growth = QRectF()  # the strip that the last change fell in
        self._front = 0.0  # how far across the curves had come before it
        self.glide = Glide(self._repaint_growth)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.restyle()

    def display(self, across: Axis, up: Axis, marks: Sequence[Mark], glide: bool = False) -> None:
        """Show these marks in place of the last. With `glide`, curves that have grown are drawn out."""
        changed = _changed_span(self.marks, marks) if (across, up) == self.axes else None
        self.axes, self.marks = (across, up), marks
        if changed is None:
            self.restyle()
        elif changed[0] <= changed[1]:
            if self.glide.progress < 1:
                self._repaint_growth()
            area, rim = self.plot.area, _rim()
            left, right = self.plot.x(np.array(changed)).tolist()
            self._front = max(left, self._growth.right() - rim)
            self._growth = QRectF(left - rim, area.top(), right - left + 2 * rim, area.height())
            self.glide.begin(glide)
            self._repaint_growth()

    def draw_out(self) -> None:
        """Draw all the curves afresh, from left to right."""
        self._growth, self._front = QRectF(self.plot.area), self.plot.area.left()
        self.glide.begin(wanted=True)
        self._repaint_growth()

    def _repaint_growth(self) -> None:
        self.update(self._growth.toAlignedRect())

    def restyle(self) -> None:
        self.glide.progress = 1.0
        self._growth = QRectF()
        self.plot = Plot.fitted(self.size(), *self.axes)
        self._rules = _placed_rules(self.plot, self.marks)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.restyle()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._damaged = event.rect()
        super().paintEvent(event)

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        plot = self.plot
        self._backdrop.paint(painter, rect, plot, partial(plot.paint_axes, rect=rect))
        drawn = QRectF(plot.area)
        if (progress := self.glide.progress) < 1 and is_on_screen(painter):
            drawn.setRight(self._front + progress * (self._growth.right() - self._front))
        painter.setClipRect(drawn & plot.area)
        edge = plot.value_at(self._damaged.left() - _rim())
        for mark in self.marks:
            if isinstance(mark, Band):
                _paint_band(painter, plot, mark, edge)
            elif isinstance(mark, Curve):
                _paint_curve(painter, plot, mark, edge)
            elif isinstance(mark, Notice):
                draw_text(painter, plot.area, mark.label, size=14)
        painter.setClipRect(plot.area)
        if self._rules:
            self._overlay.paint(painter, rect, self._rules, self._paint_rules)

    def _paint_rules(self, painter: QPainter) -> None:
        for rule, start, end, label in self._rules:
            painter.setPen(theme.pen(rule.colour, 1.0 if rule.vertical else 1.4, dashed=True))
            painter.drawLine(start, end)
            if not label.isEmpty():
                painter.fillRect(label, theme.colour("card", 0.7))
                draw_text(painter, label, rule.label, CENTRE, rule.colour)


def _rim() -> float:
    """How many pixels the thickest mark reaches beyond its points."""
    return theme.pen("ink", _DOT).widthF() / 2 + 1


def _changed_span(old: Sequence[Mark], new: Sequence[Mark]) -> tuple[float, float] | None:
    """Between which x the marks differ, or None unless they have only grown or moved their last points."""
    if len(old) != len(new):
        return None
    moved: list[float] = []
    for before, after in zip(old, new, strict=True):
        if not (isinstance(before, Curve | Band) and isinstance(after, type(before))):
            if before != after:
                return None
            continue
        kept, same = len(before.x) - 1, True
        for was, now in zip(vars(before).values(), vars(after).values(), strict=True):
            if not isinstance(now, np.ndarray):
                if was != now:
                    return None
            elif kept < 1 or was[:kept].tobytes() != now[:kept].tobytes():
                return None
            elif not math.isfinite(now[kept - 1]) and np.isfinite(now[:kept]).any():
                return None  # a new point would be joined to one further back
            else:
                same = same and was[kept:].tobytes() == now[kept:].tobytes()
        moved += [] if same else [float(before.x[-1]), *after.x[kept - 1 :].tolist()]
    return (min(moved, default=1), max(moved, default=0)) if all(map(math.isfinite, moved)) else None


def _needed(x: Array, known: Array, edge: float) -> Array:
    """Which of the known points to paint: those before them are joined to the left of the edge."""
    points = known.nonzero()[0]
    return points[max(0, int((x[points] >= edge).argmax()) - 1) :] if len(points) else points


def _paint_band(painter: QPainter, plot: Plot, band: Band, edge: float) -> None:
    there = _needed(band.x, np.isfinite(band.x) & ~(np.isnan(band.low) | np.isnan(band.high)), edge)
    if band.whiskers:
        x = plot.x(band.x[there])
        painter.setPen(theme.pen(band.colour, _LINE))
        draw_segments(painter, np.column_stack([x, plot.y(band.low[there]), x, plot.y(band.high[there])]))
        return
    back = there[::-1]
    x = plot.x(np.concatenate([band.x[there], band.x[back]]))
    y = plot.y(np.concatenate([band.low[there], band.high[back]]))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(band.colour, band.opacity))
    painter.drawPolygon(polygon(x, np.minimum(np.maximum(y, plot.area.top() - 2), plot.area.bottom() + 2)))


def _paint_curve(painter: QPainter, plot: Plot, curve: Curve, edge: float) -> None:
    known = np.isfinite(curve.x) & np.isfinite(curve.y)
    points = _needed(curve.x, known, -math.inf if curve.dashed else edge)  # dashes count from the start
    x, y = plot.x(curve.x[points]), plot.y(curve.y[points])
    dots = curve.dots or (len(x) > 0 and curve.x[known.argmax()] == curve.x[points[-1]] and y[0] == y[-1])
    painter.setPen(theme.pen(curve.colour, _DOT if dots else _LINE, curve.dashed))
    if dots:
        painter.drawPoints(polygon(x, y))
    elif curve.dashed:
        painter.drawPolyline(polygon(x, y))
    else:  # separate segments: stroking one long jagged path is a hundred times slower
        draw_segments(painter, np.array([x[:-1], y[:-1], x[1:], y[1:]]).T)


def _placed_rules(plot: Plot, marks: Sequence[Mark]) -> list[tuple[Rule, QPointF, QPointF, QRectF]]:
    """Each rule that is in view, with its ends and its label's box, which is empty if there is no room."""
    placed: list[tuple[Rule, QPointF, QPointF, QRectF]] = []
    area, line = plot.area, theme.px(16)
    left, top, right, bottom = area.left(), area.top(), area.right(), area.bottom()
    for rule in (mark for mark in marks if isinstance(mark, Rule)):
        x, y = float(plot.x(rule.at)), float(plot.y(rule.at))
        if not (left <= x <= right if rule.vertical else top - 1 <= y <= bottom + 1):
            continue
        wide = min(area.width(), QFontMetrics(theme.font(12)).horizontalAdvance(rule.label) + 6)
        if rule.vertical:
            start, end = QPointF(x, top), QPointF(x, bottom)
            corner = x - wide - 2 if x - left > max(area.width() / 3, wide + 2) else x + 2, bottom - line
        else:
            start, end = QPointF(left, y), QPointF(right, y)
            above = y > top + line + 2 and (y > bottom - line - 2 or not _crowded_above(plot, marks, rule.at))
            corner = right - wide, y - line - 2 if above else y + 2
        box = QRectF(min(corner[0], right - wide), min(corner[1], bottom - line), wide, line)
        for *_, other in placed:
            if box.intersects(other):
                box.moveRight(other.left())
        placed.append((rule, start, end, box if rule.label and area.contains(box) else QRectF()))
    return placed


def _crowded_above(plot: Plot, marks: Sequence[Mark], level: float) -> bool:
    """Whether the curves run mostly just above this level where its label goes."""
    across, up = plot.across, plot.up
    late, near, lean = across.high - (across.high - across.low) / 3, (up.high - up.low) / 6, 0.0
    for curve in (mark for mark in marks if isinstance(mark, Curve)):
        gaps = curve.y[curve.x > late] - level
        lean += gaps[np.abs(gaps) < near].sum()
    return lean > 0
