"""A card's legend: in its corner if there is room, and otherwise in rows of its own."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from tallyscope.gui.widgets.controls import LEFT, Canvas, draw_text
from tallyscope.gui.widgets.theme import theme

Entry = tuple[str, str, str]  # a mark, its colour, and what it means
_MARK, _INSET, _GAP, _LINE = 14, 5, 12, 16


class LegendRows(Canvas):
    """Entries flow into as many rows as they need, set against the right edge."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: Sequence[Entry] = ()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def rows(self, entries: Sequence[Entry], room: int) -> list[list[tuple[Entry, int]]]:
        """Each entry with its width, which includes the gap before it."""
        metrics, rows = QFontMetrics(theme.font(12)), list[list[tuple[Entry, int]]]()
        for entry in entries:
            width = theme.px(_GAP + _MARK + _INSET) + metrics.horizontalAdvance(entry[2]) + 2
            if not rows or sum(taken for _, taken in rows[-1]) + width > room:
                rows.append([])
            rows[-1].append((entry, width))
        return rows

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        rows = self.rows(self.entries, self.width())
        for number, entries in enumerate(rows):
            left, line = (
                max(-theme.px(_GAP), rect.width() - sum(width for _, width in entries)),
                rect.height() / len(rows),
            )
            for (mark, colour, text), width in entries:
                box = QRectF(left + theme.px(_GAP), number * line, width - theme.px(_GAP), line) & rect
                _paint_mark(
                    painter, QPointF(box.left() + theme.px(_MARK) / 2, box.center().y()), mark, colour
                )
                draw_text(painter, box.adjusted(theme.px(_MARK + _INSET), 0, 0, 0), text, LEFT)
                left += width


def _paint_mark(painter: QPainter, centre: QPointF, mark: str, colour: str) -> None:
    shapes: dict[str, list[tuple[float, ...]]] = {
        "box": [(-6, -6, 12, 12)],
        "line": [(-7, -1.25, 14, 2.5)],
        "dashes": [(-7, -1, 5.5, 2), (1.5, -1, 5.5, 2)],
        "dots": [(-3, -3, 6, 6)],
    }
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(colour))
    radius = theme.px(3 if mark == "dots" else 2)
    for shape in shapes[mark]:
        painter.drawRoundedRect(
            QRectF(*(theme.scale * each for each in shape)).translated(centre), radius, radius
        )


class _Overflow(LegendRows):
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.restyle()

    def restyle(self) -> None:
        self.setFixedHeight(len(self.rows(self.entries, self.width())) * theme.px(_LINE))
        self.setVisible(bool(self.entries))
        self.update()


class Legend(LegendRows):
    """It goes in the card's header, and `overflow` under that. No entry is ever left out."""

    def __init__(self) -> None:
        super().__init__()
        self.overflow = _Overflow()
        self.overflow.hide()
        self._all: Sequence[Entry] = ()

    def display(self, entries: Sequence[Entry]) -> None:
        """Shows these entries."""
        if entries != self._all:
            self._all = entries
            self.restyle()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.restyle()

    def restyle(self) -> None:
        fits = sum(width for row in self.rows(self._all, self.width()) for _, width in row) <= self.width()
        self.entries, self.overflow.entries = (self._all, ()) if fits else ((), self._all)
        self.overflow.restyle()
        self.update()
