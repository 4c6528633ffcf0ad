"""On a narrow window, or in large type, the toolbar gives up what the menus also offer."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLayout, QWidget

from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_LEAST_WIDTH = 860


@FEATURES.add
class ToolbarOverflow(Feature):
    """The three choices and the speed always stay."""

    name = "crowding"
    rank = 99  # after every feature that adds to the toolbar

    def __init__(self, window: "Window"):
        super().__init__(window)
        toolbar = window.toolbar
        toolbar.setMinimumWidth(_LEAST_WIDTH)
        self._spare = [*_widgets(toolbar.closing), *_widgets(toolbar.sampling), toolbar.reset]
        self._fitted: tuple[object, ...] = ()
        window.rearranged.connect(self._fit)
        self.session.figures_changed.connect(self._fit)  # which may name another sampler or seed

    def _fit(self) -> None:
        toolbar, presenting = self.window.toolbar, self.window.menuBar().isHidden()
        subject = toolbar.width(), theme.scale, presenting, [each.answer for each in toolbar.choosers]
        if subject == self._fitted:
            return
        self._fitted = subject
        for widget in self._spare:
            widget.show()
        # With no menu bar, the last button is the visible way back.
        way_back = _widgets(toolbar.closing)[-1:] if presenting else []
        for widget in (each for each in self._spare if each not in way_back):
            for layout in toolbar.findChildren(QLayout):
                layout.invalidate()
            if toolbar.minimumSizeHint().width() > toolbar.width():
                widget.hide()


def _widgets(layout: QLayout) -> list[QWidget]:
    items = (layout.itemAt(place) for place in range(layout.count()))
    return [widget for item in items if item and (widget := item.widget())]
