"""Signs on buttons that are painted, because some systems' fonts lack them or show them as emoji."""

from PySide6.QtCore import QObject, QPointF, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QAbstractButton

from tallyscope.gui.widgets.theme import theme

_SIDE, _SHARPNESS = 12, 4
# The pen's width, and each stroke's x, y, x, y… in a square of that side.
_GLYPHS: dict[str, tuple[float, list[tuple[float, ...]]]] = {
    "enlarge": (1.2, [(2, 10, 10, 2), (6, 2, 10, 2, 10, 6), (2, 6, 2, 10, 6, 10)]),
    "shrink": (1.2, [(1, 11, 5, 7), (1.5, 7, 5, 7, 5, 10.5), (11, 1, 7, 5), (7, 1.5, 7, 5, 10.5, 5)]),
    "close": (1.2, [(2, 2, 10, 10), (2, 10, 10, 2)]),
    "run": (3.0, [(2.5, 3, 7.5, 6, 2.5, 9, 2.5, 3), (3, 6, 6, 6)]),
    "pause": (2.6, [(2.5, 2.5, 2.5, 9.5), (7.5, 2.5, 7.5, 9.5)]),
}
_COLOURS = {"primary": "card", "link": "accent"}  # by the button's role, as its text would be


class Glyph(QObject):
    """A button's icon, which follows the theme."""

    def __init__(self, button: QAbstractButton, name: str):
        super().__init__(button)
        self._button = button
        self.show(name)
        theme.changed.connect(self._paint)

    def show(self, name: str) -> None:
        """Changes the sign."""
        self._name = name
        self._paint()

    def _paint(self) -> None:
        (width, strokes), side = _GLYPHS[self._name], theme.px(_SIDE)
        picture = QPixmap(side * _SHARPNESS, side * _SHARPNESS)
        picture.fill(Qt.GlobalColor.transparent)
        colour = theme.colour(_COLOURS.get(self._button.property("role"), "muted"))
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setWindow(0, 0, _SIDE, _SIDE)
            painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
            for stroke in strokes:
                painter.drawPolyline(list(map(QPointF, stroke[::2], stroke[1::2])))
        self._button.setIcon(QIcon(picture))
        self._button.setIconSize(QSize(side, side))
