"""Reaching and using every control from the keyboard."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QMoveEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QLineEdit,
    QSlider,
    QTableView,
    QWidget,
)

from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.widgets.controls import Canvas
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

Key, Keys = Qt.Key, QKeySequence.StandardKey
# These run and step the sampler, except while the focus is on a control that has a use for them.
_USERS_OF: dict[int, tuple[type, ...]] = {
    Key.Key_Space: (QAbstractButton, QComboBox, QTableView),
    Key.Key_Right: (QSlider, QTableView),
}
_RING_GAP = 3


def in_reading_order(parent: QWidget) -> Iterator[QWidget]:
    """The controls that Tab stops at. Qt's own order is that of their making, which tabs soon scramble."""
    children = parent.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    usable = (each for each in children if each.isVisible() and each.isEnabled() and not each.isWindow())
    rows: list[list[QWidget]] = []
    for child in sorted(usable, key=QWidget.y):
        if not rows or any(child.y() >= each.geometry().bottom() for each in rows[-1]):
            rows.append([])
        rows[-1].append(child)
    for child in (child for row in rows for child in sorted(row, key=QWidget.x)):
        if child.focusPolicy() & Qt.FocusPolicy.TabFocus and not child.focusProxy():
            yield child
        if not isinstance(child, QAbstractItemView):
            yield from in_reading_order(child)


class _Ring(Canvas):
    def __init__(self, window: QWidget):
        super().__init__()
        self.setParent(window)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def surround(self, control: QWidget) -> None:
        place = QRect(control.mapTo(self.window(), QPoint()), control.size())
        self.setGeometry(place.adjusted(-_RING_GAP, -_RING_GAP, _RING_GAP, _RING_GAP))

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        painter.setPen(theme.pen("accent", 2))
        painter.drawRoundedRect(rect.adjusted(1, 1, -1, -1), 7, 7)


class _Focus(QObject):
    """While no control has the focus, the window has it, and every key is a shortcut."""

    def __init__(self, window: "Window"):
        super().__init__(window)
        self._window, self.ring = window, _Ring(window)
        self._reached: QWidget | None = None  # by Tab
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow)
        window.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        window.installEventFilter(self)
        window.setFocus()

    def _follow(self, left: QWidget | None, focused: QWidget | None) -> None:
        self._window.session.soon(self.show_ring)
        if focused is None or focused.window() is not self._window:
            return
        focused.installEventFilter(self)
        if table := _table_edited_by(focused):
            focused.setAccessibleName(table.accessibleName())
        if (table or focused) is not self._reached:
            self._reached = None
            self.ring.hide()
            # Qt hands the focus on when its holder goes, and a button would then take Space from Run.
            orphaned = left is None or not (left.isVisible() and left.isEnabled())
            if orphaned and isinstance(focused, QAbstractButton | QSlider | QComboBox):
                self._window.setFocus()

    def show_ring(self) -> None:
        control, focused = self._reached, self._window.focusWidget()
        if control and focused and control.isAncestorOf(focused) and control.isVisible():
            self.ring.surround(control)
            self.ring.show()
        else:
            self.ring.hide()

    def _move(self, start: QWidget, forwards: bool) -> None:
        stops = list(in_reading_order(self._window))[:: 1 if forwards else -1]
        place = stops.index(start) if start in stops else -1
        self._reached = control = stops[(place + 1) % len(stops)]
        control.setFocus(Qt.FocusReason.TabFocusReason)
        self._window.desk.ensureWidgetVisible(control, 0, 0)
        holder = control.parentWidget()
        while holder:  # any of them may carry it elsewhere
            holder.installEventFilter(self)
            holder = holder.parentWidget()
        self.ring.raise_()
        self.show_ring()

    def eventFilter(self, control: Any, event: QEvent) -> bool:
        if self._reached and isinstance(event, QMoveEvent | QResizeEvent):
            self._window.session.soon(self.show_ring)
        if not isinstance(event, QKeyEvent) or control is not (self._window.focusWidget() or self._window):
            return False
        if event.type() == QEvent.Type.KeyPress:
            return self._press(control, event)
        if event.type() != QEvent.Type.ShortcutOverride:
            return False
        if isinstance(control, _USERS_OF.get(event.key(), ())):
            event.accept()
            return True
        # A field with nothing half-typed in it leaves the keys for undoing to the document.
        undoing = event.matches(Keys.Undo) or event.matches(Keys.Redo)
        return undoing and isinstance(control, QLineEdit) and not control.isModified()

    def _press(self, control: QWidget, event: QKeyEvent) -> bool:
        key, table = event.key(), _table_edited_by(control)
        typed_cell = table and isinstance(control, QLineEdit) and control.isModified()  # Tab goes to the next
        if key in (Key.Key_Tab, Key.Key_Backtab) and not typed_cell:
            self._move(
                table or control,
                key == Key.Key_Tab and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier,
            )
        elif key in (Key.Key_Return, Key.Key_Enter) and isinstance(control, QAbstractButton):
            control.click()
        elif key == Key.Key_Escape and control is self._reached:
            self._window.setFocus()
        else:
            return False
        return True


def _table_edited_by(control: QWidget) -> QTableView | None:
    table = (viewport := control.parent()) and viewport.parent()
    return table if isinstance(table, QTableView) and isinstance(control, QLineEdit) else None


@FEATURES.add
class Keyboard(Feature):
    """Gives the window its order of focus, and a ring round the control that has it."""

    name = "keyboard"

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.focus = _Focus(window)
