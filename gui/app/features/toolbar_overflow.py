"""On a narrow window, or in large type, the toolbar gives up what the menus also offer."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLayout, QWidget

from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_LEAST_WIDTH = 860


@FEATURES.add
class ToolbarOverflow(Feature):
    name = "crowding"
    rank = 99  # after every feature that adds to the toolbar

    def __init__(self, window: "Window"):
        super().__init__(window)
        toolbar = window.toolbar
        toolbar.setMinimumWidth(_LEAST_WIDTH)
        items = (toolbar.opening.itemAt(place) for place in range(toolbar.opening.count()))
        self._spare: list[list[QWidget]] = [  # the first to go come first
            list(toolbar.findChildren(QLabel, options=Qt.FindChildOption.FindDirectChildrenOnly)),
            [toolbar.seed],
            *([widget] for item in items if item and (widget := item.widget())),
        ]
        self._fitted: tuple[object, ...] = ()
        self.session.ticked.connect(self._fit)

    def _fit(self) -> None:
        toolbar = self.window.toolbar
        if (
            subject := (toolbar.width(), theme.scale, len(toolbar.seed.text()), toolbar.sampler.text())
        ) == self._fitted:
            return
        self._fitted = subject
        for group in self._spare:
            for widget in group:
                widget.show()
        for group in self._spare:
            for layout in toolbar.findChildren(QLayout):
                layout.invalidate()
            if toolbar.minimumSizeHint().width() > toolbar.width():
                for widget in group:
                    widget.hide()
