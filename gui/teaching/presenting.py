"""The size of type and lines: as large as there is room for in full screen, and smaller in a small window."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QWidget

from tallyscope.gui.app.features.enlarging import Enlarging
from tallyscope.gui.app.panel import FEATURES, Feature, feature_of
from tallyscope.gui.widgets.controls import button
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_LEAST_ROOM = QSize(1024, 576)  # that a presented window needs at a scale of 1
_LARGEST_SCALE = 2.0
_LEAST_ORDINARY_WINDOW = QSize(1100, 600)
_COMPACT_SCALE = 0.85


def scale_for(screen: QSize) -> float:
    """How much larger everything can be on a screen of this size."""
    room = min(screen.width() / _LEAST_ROOM.width(), screen.height() / _LEAST_ROOM.height())
    return min(_LARGEST_SCALE, max(0.9, room))


@FEATURES.add
class Presenting(Feature):
    """Full screen with larger type, and a curtain to blank it."""

    name = "presenting"
    rank = 55

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.is_on = False
        self._state = window.windowState()
        self.button = button(
            "Present", self.toggle, help="Full screen, with large type and thick lines (F5)."
        )
        window.toolbar.closing.addWidget(self.button)
        self.curtain = QWidget(window, visible=False)
        self.curtain.setStyleSheet("background: black")
        self._present = window.add_action("View", "&Present", self.toggle, "F5", "Shift+F5", "F11")
        self._present.setCheckable(True)
        self._blank = window.add_action("View", "&Blank the screen", self._toggle_curtain, "B", ".")
        self._back = window.add_action("View", "Bac&k from enlarging or presenting", self._go_back, "Esc")
        self._scale = 1.0
        window.rearranged.connect(self._enable)
        window.rearranged.connect(self._rescale)
        self.session.document.opened.connect(self.curtain.hide)

    @property
    def _enlarging(self) -> Enlarging:
        return feature_of(self.window, Enlarging)

    def _enable(self) -> None:
        """So that the editors have these keys at other times."""
        self._blank.setEnabled(self.is_on)
        self._back.setEnabled(self.is_on or self._enlarging.enlarged is not None)

    def toggle(self) -> None:
        """Begins or ends presenting."""
        window, self.is_on = self.window, not self.is_on
        self._present.setChecked(self.is_on)
        self.button.setText("Leave" if self.is_on else "Present")
        if self.is_on:
            self._state = window.windowState()
        window.menuBar().setVisible(not self.is_on)
        self.curtain.hide()
        window.setWindowState(Qt.WindowState.WindowFullScreen if self.is_on else self._state)
        self._enable()
        self._rescale()
        window.note_rearranging()

    def _rescale(self) -> None:
        """The window may be resized, or moved to a projector, at any time."""
        size = self.window.size()
        if self.is_on:
            scale = scale_for(self.window.screen().size())
        else:
            scale = 1.0 if size.expandedTo(_LEAST_ORDINARY_WINDOW) == size else _COMPACT_SCALE
        if scale != self._scale and self.window.isVisible():
            self._scale = scale
            theme.apply(scale=scale)

    def _toggle_curtain(self) -> None:
        self.curtain.setGeometry(self.window.rect())
        self.curtain.setVisible(self.curtain.isHidden())
        self.curtain.raise_()

    def _go_back(self) -> None:
        if self.curtain.isVisible():
            self.curtain.hide()
        elif self._enlarging.enlarged:
            self._enlarging.toggle(self._enlarging.enlarged)
        elif self.is_on:
            self.toggle()
