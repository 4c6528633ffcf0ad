"""Small widgets in the product's style. Text is always plain text."""

import html
from collections.abc import Callable

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QStyle,
    QWidget,
)

from tallyscope.gui.widgets.theme import theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
WRAPPED = int(Qt.AlignmentFlag.AlignTop) | int(Qt.TextFlag.TextWordWrap)
_SMALLEST_TYPE = 7
_HANDLE = 16  # a slider's, in pixels, as the stylesheet has it


def set_role(widget: QWidget, role: str) -> None:
    """Gives a widget one of the stylesheet's looks."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def tip(text: str) -> str:
    """A tooltip that wraps, and in which the user's text stays text."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def unbroken(text: str) -> str:
    """So that a line does not end in the middle of x = 1."""
    return text.replace(" = ", "\u00a0=\u00a0")


def menu_text(text: str) -> str:
    """For buttons and menus, where & would mark a shortcut."""
    return text.replace("&", "&&")


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label of plain text."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    if wrap:
        made.setMinimumWidth(1)  # or one long word would widen the window
    return made


def show_text(target: QLabel, text: str) -> None:
    """A label that takes no room while it has nothing to say."""
    target.setText(text)
    target.setVisible(bool(text))


def button(
    text: str, clicked: Callable[[], object] | None = None, role: str = "", help: str = ""
) -> QPushButton:
    """A button that a click does not give the focus."""
    made = QPushButton(text)
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click must not take Space away from Run
    made.setToolTip(tip(help))
    made.setAccessibleDescription(help)
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def menu_button(text: str, fill: Callable[[QMenu], None], role: str = "", help: str = "") -> QPushButton:
    """A button whose menu is filled each time that it opens."""
    made = button(f"{text} ▾", role=role, help=help)
    made.setAccessibleName(text)
    made.setMenu(live_menu(text, fill, made))
    return made


def live_menu(title: str, fill: Callable[[QMenu], None], parent: QWidget) -> QMenu:
    """A menu that is filled afresh each time that it opens."""
    menu = QMenu(title, parent, toolTipsVisible=True)

    def refill() -> None:
        for child in menu.findChildren(QMenu):
            child.deleteLater()
        menu.clear()
        fill(menu)

    menu.aboutToShow.connect(refill)
    # A button is not told that the pointer left it for its menu, and would stay lit.
    menu.aboutToHide.connect(lambda: parent.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
    return menu


def add_choice(
    menu: QMenu, text: str, chosen: Callable[[], object], help: str = "", checked: bool | None = None
) -> None:
    """Adds an item to a menu. It can be ticked unless `checked` is None."""
    action = menu.addAction(menu_text(text))
    action.triggered.connect(lambda: chosen())
    action.setMenuRole(action.MenuRole.NoRole)  # macOS would move "Preferences" to the application's menu
    action.setToolTip(tip(help))
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))


def _box(
    direction: QBoxLayout.Direction, parts: tuple[QWidget | QLayout | None, ...], spacing: int
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(spacing)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def row(*parts: QWidget | QLayout | None, spacing: int = 8) -> QBoxLayout:
    """None is a stretch."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing)


def column(*parts: QWidget | QLayout | None, spacing: int = 6) -> QBoxLayout:
    """Widgets and layouts from top to bottom."""
    return _box(QBoxLayout.Direction.TopToBottom, parts, spacing)


def draw_text(
    painter: QPainter,
    rect: QRectF,
    text: str,
    align: Qt.AlignmentFlag = CENTRE,
    colour: str = "muted",
    size: float = 12,
    bold: bool = False,
    shrinks: bool = True,
) -> None:
    """One line. If it does not fit it shrinks by up to a quarter, and is then cut short."""
    painter.setFont(theme.font(size, bold))
    if shrinks and (needed := painter.fontMetrics().horizontalAdvance(text)) > rect.width() + 1:
        pixels = int(theme.px(size) * max(0.75, rect.width() / max(1, needed)))
        painter.setFont(theme.font(max(min(size, _SMALLEST_TYPE), pixels / theme.scale), bold))
    painter.setPen(theme.colour(colour))
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(rect.width()) + 1)
    painter.drawText(
        rect, int(align) | int(Qt.TextFlag.TextDontClip) | int(Qt.TextFlag.TextSingleLine), shown
    )


class Slider(QSlider):
    """A horizontal slider from 0, whose handle goes where it is clicked."""

    def __init__(self, maximum: int):
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(maximum)
        self._mark: float | None = None
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def mark(self, share: float | None) -> None:
        """Put a notch so far along, or take it away."""
        self._mark = share
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._mark is not None:
            with QPainter(self) as painter:
                x = round(_HANDLE / 2 + self._mark * (self.width() - _HANDLE))
                painter.fillRect(x - 1, 0, 3, self.height(), theme.colour("current"))
        super().paintEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            along, span = round(event.position().x() - _HANDLE / 2), self.width() - _HANDLE
            self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), along, span))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)


class Card(QFrame):
    """A rounded panel, padded to suit the theme's scale."""

    def __init__(self, content: QLayout | None = None):
        super().__init__()
        self.setProperty("role", "card")
        theme.changed.connect(self._pad)
        if content:
            self.fill(content)

    def fill(self, content: QLayout) -> None:
        """Gives it its content."""
        self.setLayout(content)
        self._pad()

    def _pad(self) -> None:
        if content := self.layout():
            content.setContentsMargins(theme.gap(14), theme.gap(9), theme.gap(14), theme.gap(9))


def card_of(widget: QWidget) -> QWidget:
    """The card that holds the widget, or failing that its window."""
    parent = widget.parentWidget()
    return widget if isinstance(widget, Card) or parent is None else card_of(parent)


class Popup(Card):
    """A card that drops from a button, and goes when the user clicks elsewhere."""

    def __init__(self, anchor: QWidget, content: QLayout):
        super().__init__(content)
        self.setParent(anchor, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.adjustSize()
        corner, window = anchor.mapToGlobal(QPoint(0, anchor.height() + 4)), anchor.window().geometry()
        if corner.y() + self.height() > window.bottom() and corner.y() > window.center().y():
            corner.setY(corner.y() - anchor.height() - self.height() - 8)
        self.move(min(corner.x(), window.right() - self.width() - 8), corner.y())
        self.show()


class _Squeezable(QWidget):
    def heightForWidth(self, width: int) -> int:
        """A scroll area would otherwise scroll to give wrapped text its preferred height."""
        return self.minimumSizeHint().height()


def scrolling(content: QLayout) -> QScrollArea:
    """Ground that scrolls only when its content cannot be squeezed in, so the window never has to grow."""
    ground, area = _Squeezable(), QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    ground.setProperty("role", "ground")
    ground.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
    ground.setLayout(content)
    area.setWidget(ground)
    return area


class Canvas(QWidget):
    """A widget that paints itself in the theme's colours."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        theme.changed.connect(self.restyle)

    def restyle(self) -> None:
        """Called when the theme changes."""
        self.update()

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint(painter, QRectF(self.rect()))
