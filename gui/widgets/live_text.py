"""Text that changes many times a second, and that makes itself fit."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from tallyscope.gui.widgets.controls import CENTRE, LEFT, WRAPPED, Canvas, draw_text, tip, unbroken
from tallyscope.gui.widgets.theme import theme

_LINE = 1.24  # times the size of the type
_SMALL, _SMALLEST = 0.9, 0.78  # of the size asked for
_SMALLEST_HEADLINE = 11


class LiveText(Canvas):
    """Unlike a label, it makes the window lay out again only to take or give back a spare line.

    Text that is too long shrinks a little, then takes spare lines, then shrinks more, and only then is cut.
    """

    def __init__(
        self,
        size: float = 12,
        colour: str = "muted",
        bold: bool = False,
        lines: int = 1,
        align: Qt.AlignmentFlag = LEFT,
        spare_lines: int = 0,
    ):
        super().__init__()
        self._size, self._colour, self._bold, self._align = size, colour, bold, align
        self._lines = self._least_lines = lines
        self._spare_lines = spare_lines
        self._text = ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_lines(self, lines: int) -> None:
        """Keeps room for so many lines."""
        self._lines = self._least_lines = lines
        self.restyle()

    def text(self) -> str:
        """The whole text, even if less is shown."""
        return self._text

    def set_text(self, text: str, colour: str | None = None) -> None:
        """Shows this text, and repaints only if it is new."""
        if (text, colour or self._colour) != (self._text, self._colour):
            self._text, self._colour = text, colour or self._colour
            self.setAccessibleName(text)
            self.setToolTip(tip(text))
            self._choose_lines()
            self.update()

    def restyle(self) -> None:
        self._choose_lines()
        self.updateGeometry()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._choose_lines()

    def sizeHint(self) -> QSize:
        return QSize(40, self._height(self._lines))

    def _height(self, lines: int) -> int:
        return theme.px(_LINE * self._size * lines + 1)

    def _fits(self, size: float, lines: int) -> bool:
        metrics = QFontMetricsF(theme.font(size, self._bold))
        if metrics.horizontalAdvance(self._text) <= self.width() or lines == 1:
            return metrics.horizontalAdvance(self._text) <= self.width()
        needed = metrics.boundingRect(QRectF(self.rect()), WRAPPED, unbroken(self._text))
        return needed.width() <= self.width() and needed.height() <= self._height(lines) + 2

    def _choose_lines(self) -> None:
        """A line is given back only with room to spare, so that changing digits do not shake the layout."""
        most = self._least_lines + self._spare_lines
        lines = next(
            (
                lines
                for lines in range(self._least_lines, most)
                if self._fits(self._size * (1 if lines < self._lines else _SMALL), lines)
            ),
            most,
        )
        if lines != self._lines:
            self._lines = lines
            self.updateGeometry()

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        size, smallest = self._size, min(_SMALLEST_HEADLINE, _SMALLEST * self._size)
        while not (fits := self._fits(size, self._lines)) and size > smallest:
            size = max(smallest, size - 1 / theme.scale)
        if self._lines == 1:
            draw_text(painter, rect, self._text, self._align, self._colour, size, self._bold, shrinks=False)
            return
        painter.setFont(theme.font(size, self._bold))
        painter.setPen(theme.colour(self._colour))
        room = int(rect.width() * (self._lines - 0.15))
        text = (
            self._text
            if fits
            else painter.fontMetrics().elidedText(self._text, Qt.TextElideMode.ElideRight, room)
        )
        painter.drawText(
            rect, WRAPPED | int(self._align & Qt.AlignmentFlag.AlignHorizontal_Mask), unbroken(text)
        )


def plot_caption() -> LiveText:
    """The line under a plot, which names its axes."""
    return LiveText(align=CENTRE, spare_lines=1)
