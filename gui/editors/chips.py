"""A chip for each variable, to condition on it. Those that do not fit are found by name."""

from functools import partial

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from tallyscope.gui.app.session import Session
from tallyscope.gui.editors.variable_finder import find_variable
from tallyscope.gui.plots.state_view import pin_menu, variable_help
from tallyscope.gui.widgets.controls import button, menu_text, tip
from tallyscope.gui.widgets.theme import theme

_MOST_CHIPS = 12
_GAP = 3


class ConditionChips(QWidget):
    """A row of variables that a click pins or releases."""

    def __init__(self, session: Session):
        super().__init__()
        self._session = session
        self._subject: tuple[object, ...] = ()
        self._variables: list[int] = []  # of the chips on show
        self.chips = [self._chip(place) for place in range(_MOST_CHIPS)]
        self.more: QPushButton = button(
            "", lambda: find_variable(session, self.more), "chip", "Find any variable by name."
        )
        self.more.setParent(self)
        self.more.setAccessibleName("More variables")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setStyleSheet("QPushButton[role='chip'] { padding: 0; }")

    def _chip(self, place: int) -> QPushButton:
        chip = button("", partial(self._toggle, place), "chip")
        chip.setParent(self)
        chip.setCheckable(True)
        chip.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        chip.customContextMenuRequested.connect(partial(self._choose_value, place))
        return chip

    def _toggle(self, place: int) -> None:
        self._session.toggle_pin(self._variables[place])
        self._subject = ()

    def _choose_value(self, place: int, point: QPoint) -> None:
        if self._session.frame.problem:
            pin_menu(self._session, self._variables[place], self).popup(self.chips[place].mapToGlobal(point))

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(23))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        """Lays out as many chips as fit."""
        frame = self._session.frame
        subject = frame.problem, frame.truth, self.size(), theme.scale
        if subject == self._subject:
            return
        self._subject, problem = subject, frame.problem
        self.updateGeometry()
        names, pins = (problem.variables, problem.pins) if problem else ((), {})
        metrics = QFontMetrics(theme.font(12))

        def text(variable: int) -> str:
            name = metrics.elidedText(names[variable], Qt.TextElideMode.ElideRight, theme.px(80))
            return f"{name} = {pins[variable]}" if variable in pins else name

        def width(words: str) -> int:
            return max(theme.px(30), metrics.horizontalAdvance(words) + theme.px(14)) + _GAP

        def needed(chosen: list[int]) -> int:
            rest = len(names) - len(chosen)
            return sum(width(text(each)) for each in chosen) + width(f"+{rest:,} ▾") * bool(rest) - _GAP

        chosen = list(dict.fromkeys([*pins, *range(min(len(names), _MOST_CHIPS))]))[:_MOST_CHIPS]
        while chosen and needed(chosen) > self.width():
            chosen.pop()
        self._variables = sorted(chosen)
        left, spare = 0, min(theme.px(16), (self.width() - needed(chosen)) // max(1, len(chosen)))
        for chip, variable in zip(self.chips, self._variables, strict=False):
            chip.setText(menu_text(text(variable)))
            chip.setChecked(variable in pins)
            chip.setToolTip(tip(variable_help(self._session, variable)))
            chip.setAccessibleName(f"Condition on {names[variable]}")
            chip.setGeometry(left, 0, width(text(variable)) + spare - _GAP, self.height())
            left += chip.width() + _GAP
        for place, chip in enumerate(self.chips):
            chip.setVisible(place < len(chosen))
        self.more.setText(f"+{len(names) - len(chosen):,} ▾")
        self.more.setGeometry(left, 0, width(self.more.text()) - _GAP, self.height())
        self.more.setVisible(len(names) > len(chosen))
