"""Which values go together too often or too rarely, as a triangle of squares."""

from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRectF, Signal
from PySide6.QtGui import QFontMetrics, QImage, QMouseEvent, QPainter
from PySide6.QtWidgets import QToolTip

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import percent, plural
from tallyscope.engine.core.sampler import Kind
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.verdict.finding import name_values
from tallyscope.engine.verdict.residuals import residuals
from tallyscope.engine.verdict.views import PAIRS
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.pictures.picture import Shown, partial_state
from tallyscope.gui.widgets.controls import CENTRE, RIGHT, column, draw_text
from tallyscope.gui.widgets.live_text import plot_caption
from tallyscope.gui.widgets.steering import SteeredCanvas, stepped
from tallyscope.gui.widgets.theme import theme

_SHADES = 8
_DARKEST = 4.0  # times the sampling noise
_MOST_MARKED = 200


class _Triangle(SteeredCanvas):
    """events[row, column] is a pair's number, or −1."""

    hovered = Signal(int)

    def __init__(self) -> None:
        super().__init__("Pairs of values")
        self.events: Array = np.full((1, 1), -1)
        self.names: list[str] = []
        self.errors: Array = np.zeros(0)  # in units of the sampling noise
        self.gaps: Array = np.zeros(0)
        self.flagged: Array = np.zeros(0, bool)
        self._pointed: tuple[int, int] | None = None  # a row and a column

    def _label_width(self) -> float:
        metrics = QFontMetrics(theme.font(12))
        return min(theme.px(110), metrics.horizontalAdvance(max(self.names, key=len, default="")) + 10)

    def _area(self) -> QRectF:
        left = self._label_width()
        width = min(self.width() - left, theme.px(130) * len(self.events))
        return QRectF(left + (self.width() - left - width) / 2, 2, width, self.height() - theme.px(22))

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if not len(self.errors):
            return
        area, size = self._area(), len(self.events)
        across, down = area.width() / size, area.height() / size
        shades = np.clip(np.trunc(self.errors * _SHADES / _DARKEST), -_SHADES, _SHADES).astype(np.int64)
        colours = [
            theme.tint("bad" if shade > 0 else "accent", 0.08 * abs(shade))
            if abs(shade) > 1
            else theme.tint("faint", 0.6)
            for shade in range(-_SHADES, _SHADES + 1)
        ]
        lookup = np.array([colour.rgba() for colour in (*colours, theme.colour("card"))], np.uint32)
        pixels = np.ascontiguousarray(lookup[np.append(shades + _SHADES, -1)[self.events]])
        painter.drawImage(area, QImage(pixels.data, size, size, QImage.Format.Format_RGB32).copy())
        painter.setPen(theme.pen("card", 1.5))
        for k in range(1, size if down > 8 else 0):
            painter.drawLine(
                area.topLeft() + QPointF(k * across, 0), area.bottomLeft() + QPointF(k * across, 0)
            )
            painter.drawLine(area.topLeft() + QPointF(0, k * down), area.topRight() + QPointF(0, k * down))
        roomy = across > theme.px(58) and down > theme.px(15)
        marked = (self.events >= 0) & (roomy | self.flagged[self.events] & (min(across, down) >= theme.px(7)))
        for row, place in np.argwhere(marked)[:_MOST_MARKED].tolist():
            event = self.events[row, place]
            sign = "▲" if self.gaps[event] > 0 else "▼"
            text = (
                f"{sign * bool(self.flagged[event])} {self.gaps[event]:+.2%}".replace("-", "−")
                if roomy
                else sign
            )
            box = QRectF(area.left() + (place + 0.5) * across - 40, area.top() + row * down, 80, down)
            draw_text(
                painter, box, text, CENTRE, "ink" if self.flagged[event] else "muted", 12 if roomy else 9
            )
        label = self._label_width()
        for k in range(0, size, int(np.ceil(theme.px(14) / down))):
            draw_text(
                painter,
                QRectF(area.left() - label, area.top() + k * down, label - 6, down),
                self.names[k + 1],
                RIGHT,
            )
        every = int(np.ceil(label / across))
        for k in range(0, size, every):
            middle, room = area.left() + (k + 0.5) * across, every * across
            draw_text(
                painter, QRectF(middle - room / 2, area.bottom() + 2, room, theme.px(16)), self.names[k]
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        area, size = self._area(), len(self.events)
        at = event.position() - area.topLeft()
        row, place = int(at.y() * size // area.height()), int(at.x() * size // area.width())
        self._point((row, place) if 0 <= row < size and 0 <= place < size else None)

    def steer(self, across: int, down: int, shifted: bool) -> None:
        row, place = self._pointed or (None, None)
        row = stepped(row, down, len(self.events))
        self._point((row, stepped(place, across, row + 1)))

    def point_away(self) -> None:
        self._point(None)

    def _point(self, square: tuple[int, int] | None) -> None:
        self._pointed = square
        self.hovered.emit(int(self.events[square]) if square else -1)

    def pointed_centre(self) -> QPoint:
        area, (row, place), size = self._area(), self._pointed or (0, 0), len(self.events)
        return (
            area.topLeft() + QPointF((place + 0.5) * area.width(), (row + 0.5) * area.height()) / size
        ).toPoint()


@PANELS.add
class PairsPanel(Panel):
    """The tab with the pairs' residuals."""

    name = "pairs"
    slot = Slot.MAIN
    rank = 35
    title = "Pairs"
    help = "How often two values came together, less their exact chance. It shows faults that marginals miss."

    def __init__(self, session: Session):
        super().__init__(session)
        self.triangle, self.caption = _Triangle(), plot_caption()
        self.triangle.hovered.connect(self._point)
        self.setLayout(column(self.triangle, self.caption, spacing=2))
        self._snapshot: Snapshot | None = None

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        snapshot = frame.snapshot
        return PAIRS in snapshot.views and (
            snapshot.is_under_test or snapshot.sampler.kind is Kind.APPROXIMATE
        )

    def refresh(self, frame: Frame) -> None:
        snapshot, triangle = frame.snapshot, self.triangle
        view, problem, pairs = (
            snapshot.views[PAIRS],
            snapshot.problem,
            snapshot.truth and snapshot.truth.pairs,
        )
        assert pairs and view.chances is not None
        if not self._snapshot or self._snapshot.truth is not snapshot.truth:
            triangle.events = np.full((len(pairs.slots) - 1,) * 2, -1)
            triangle.events[pairs.second - 1, pairs.first] = np.arange(len(pairs.first))
            triangle.names = [
                problem.variables[v] if problem.width == 2 else problem.describe_values({v: x})
                for v, x in pairs.slots.tolist()
            ]
        self._snapshot = snapshot
        triangle.gaps = (view.counts / max(1, view.samples) - view.chances) * bool(view.samples)
        triangle.errors = residuals(view.counts, view.samples, view.chances)
        triangle.flagged = snapshot.flags.get(PAIRS, np.zeros(len(view.counts), bool))
        triangle.update()
        both = f"are both {problem.second_label}" if problem.width == 2 else "both hold"
        first = (
            f" · from the first {plural(view.samples, 'sample')}"
            if view.samples < snapshot.samples - snapshot.impossible
            else ""
        )
        self.caption.set_text(
            f"sampled − exact share in which row and column {both} · ▲▼ too far off to be chance{first}"
        )

    def _values(self, event: int) -> dict[int, int]:
        assert self._snapshot
        return dict(self._snapshot.views[PAIRS].events[event].reshape(2, 2).tolist())

    def _point(self, event: int) -> None:
        snapshot = self._snapshot
        if event < 0 or not snapshot or snapshot.problem is not self.session.frame.problem:
            self.session.point_at(None)
            QToolTip.hideText()
            return
        values, view, off = self._values(event), snapshot.views[PAIRS], bool(self.triangle.flagged[event])
        state = partial_state(snapshot.problem, values)
        self.session.point_at(Shown(state, tuple(values), caption="Showing the selected pair", alarm=off))
        lines = [
            name_values(snapshot.problem, values),
            f"sampled {percent(view.counts[event] / max(1, view.samples))}",
        ]
        if view.chances is not None:
            lines.append(f"exactly {percent(view.chances[event])}")
        self.triangle.describe(self.triangle.pointed_centre(), "\n".join(lines))

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return [
            ("box", "bad", "too often"),
            ("box", "accent", "too rarely"),
            ("box", "faint", "sampling noise"),
        ]

    def table(self) -> Iterable[Sequence[object]]:
        assert self._snapshot
        view, problem = self._snapshot.views[PAIRS], self._snapshot.problem
        yield "event", "exact chance", f"count of {view.samples}"
        for values, chance, count in zip(view.events, np.asarray(view.chances), view.counts, strict=True):
            yield problem.describe_values(dict(values.reshape(2, 2).tolist())), float(chance), int(count)
