"""Signs on buttons that are painted, because some systems' fonts lack them or show them as emoji."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QAbstractButton

from tallyscope.gui.widgets.controls import Canvas, column
from tallyscope.gui.widgets.theme import theme

_SIDE, _GAP = 12, " " * 4
# The pen's width, and each stroke's x, y, x, y… in a square of that side.
_GLYPHS: dict[str, tuple[float, list[tuple[float, ...]]]] = {
    "enlarge": (1.2, [(2, 10, 10, 2), (6, 2, 10, 2, 10, 6), (2, 6, 2, 10, 6, 10)]),
    "shrink": (1.2, [(1, 11, 5, 7), (1.5, 7, 5, 7, 5, 10.5), (11, 1, 7, 5), (7, 1.5, 7, 5, 10.5, 5)]),
    "close": (1.2, [(2, 2, 10, 10), (2, 10, 10, 2)]),
    "run": (3.0, [(2.5, 3, 7.5, 6, 2.5, 9, 2.5, 3), (3, 6, 6, 6)]),
    "pause": (2.6, [(2.5, 2.5, 2.5, 9.5), (7.5, 2.5, 7.5, 9.5)]),
}
_COLOURS = {"primary": "card", "link": "accent"}  # by the button's role, as its text would be


class Glyph(Canvas):
    """It lies over its button, in a gap before the text. Unlike an icon, it stays a drawing in exports."""

    def __init__(self, button: QAbstractButton, name: str):
        super().__init__()
        self._button = button
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        button.setLayout(column(self))
        self.display(name)

    def display(self, name: str, text: str = "") -> None:
        """Changes the sign, and the button's text."""
        self._name = name
        self._button.setText(f"{_GAP} {text}" if text else _GAP)
        self.update()

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        (width, strokes), side = _GLYPHS[self._name], theme.px(_SIDE)
        metrics = self._button.fontMetrics()
        beside = metrics.horizontalAdvance(self._button.text()) - metrics.horizontalAdvance(_GAP)
        painter.translate(rect.center() - QPointF(beside + side, side) / 2)
        painter.scale(side / _SIDE, side / _SIDE)
        colour = theme.colour(_COLOURS.get(self._button.property("role"), "muted"))
        painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        for stroke in strokes:
            painter.drawPolyline(list(map(QPointF, stroke[::2], stroke[1::2])))
