"""Adding Tallyscope to the desktop's menu, and removing it."""

from typing import TYPE_CHECKING

from tallyscope.engine.core.errors import InputError
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.desktop.systems import this_desktop

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window


@FEATURES.add
class MenuEntry(Feature):
    """One item of the Help menu, which does whichever applies."""

    name = "menu-entry"
    rank = 80

    def __init__(self, window: "Window"):
        super().__init__(window)
        self._desktop = this_desktop()
        self.action = window.add_action("Help", "", self._toggle)
        window.menus["Help"].aboutToShow.connect(self._show_state)
        self._show_state()

    def _show_state(self) -> None:
        self._is_added = self._desktop.entry.exists()
        self.action.setText(f"{'&Remove from' if self._is_added else 'A&dd to'} {self._desktop.menu}")

    def _toggle(self) -> None:
        try:
            self.session.tell(self._desktop.remove() if self._is_added else self._desktop.add())
        except (InputError, OSError) as error:
            self.session.complain(f"Tallyscope could not change {self._desktop.menu}: {error}")
        self._show_state()
