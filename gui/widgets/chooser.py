"""A numbered choice in the toolbar: its question in small type, above the present answer."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QStyle, QStyleOptionButton

from tallyscope.gui.widgets.controls import LEFT, draw_text, live_menu, tip
from tallyscope.gui.widgets.theme import theme

_HEIGHT, _LEAST_WIDTH, _USUAL_WIDTH, _MOST_WIDTH = 38, 128, 150, 290
_BEFORE, _AFTER = 35, 24  # the room for the number, and for the arrow
_SQUEEZE = 1.1  # by which text may shrink before it gives way


class Chooser(QPushButton):
    """A button whose menu is filled each time that it opens."""

    def __init__(self, number: int, question: str, fill: Callable[[QMenu], None]):
        super().__init__()
        self._number, self._question, self.answer = number, question, ""
        self._brief = ""
        self.setMenu(live_menu(question, fill, self))
        self.setAccessibleName(question)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        theme.changed.connect(self.updateGeometry)

    def display(self, answer: str, help: str = "", brief: str = "") -> None:
        """Show what is now chosen, or `brief` where there is no room for that."""
        self._brief = brief
        self.setToolTip(tip(f"{answer}\n{help}".strip()))
        if answer != self.answer:
            self.answer = answer
            self.setAccessibleName(f"{self._question}: {answer}")
            self.updateGeometry()
            self.update()

    def whole_width(self) -> int:
        """The least that shows all of the answer."""
        text = QFontMetrics(theme.font(13, bold=True)).horizontalAdvance(self.answer) + 2
        return max(text + theme.px(_BEFORE + _AFTER), self.minimumSizeHint().width())

    def sizeHint(self) -> QSize:
        whole = self.whole_width()
        width = 0 if self._brief and whole > theme.px(_MOST_WIDTH) else min(whole, theme.px(_MOST_WIDTH))
        return QSize(max(width, theme.px(_USUAL_WIDTH)), theme.px(_HEIGHT))

    def minimumSizeHint(self) -> QSize:
        question = QFontMetrics(theme.font(11)).horizontalAdvance(self._question) + theme.px(_BEFORE + _AFTER)
        return QSize(max(question, theme.px(_LEAST_WIDTH)), theme.px(_HEIGHT))

    def paintEvent(self, event: QPaintEvent) -> None:
        option, unit = QStyleOptionButton(), theme.scale
        self.initStyleOption(option)
        with QPainter(self) as painter:
            self.style().drawControl(QStyle.ControlElement.CE_PushButtonBevel, option, painter, self)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            middle = self.height() / 2
            badge = QRectF(8 * unit, middle - 10 * unit, 20 * unit, 20 * unit)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.tint("accent", 0.16))
            painter.drawEllipse(badge)
            draw_text(painter, badge, str(self._number), colour="accent", bold=True)
            line = QRectF(
                _BEFORE * unit, middle - 16 * unit, self.width() - (_BEFORE + _AFTER) * unit, 16 * unit
            )
            draw_text(painter, line, self._question, LEFT, size=11)
            cramped = self._brief and self.whole_width() > _SQUEEZE * self.width()
            answer = self._brief if cramped else self.answer
            draw_text(painter, line.translated(0, 15.5 * unit), answer, LEFT, "ink", 13, bold=True)
            point = QPointF(self.width() - 14 * unit, middle + 2 * unit)
            painter.setPen(theme.pen("muted", 1.4 / unit))
            painter.drawPolyline([point + QPointF(x, y) * unit for x, y in ((-4, -4), (0, 0), (4, -4))])
