"""The theme and the window's place, which are remembered."""

from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, QSize

from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_ROOM_FOR_A_FRAME = QSize(8, 48)


@FEATURES.add
class Appearance(Feature):
    """Switches between light and dark, and restores the window's last place."""

    name = "appearance"
    rank = 90

    def __init__(self, window: "Window"):
        super().__init__(window)
        settings = QSettings()
        self.dark = window.add_action("View", "&Dark theme", self._toggle_dark, "Ctrl+Shift+D")
        self.dark.setCheckable(True)
        if settings.value("dark", False, bool) and not theme.is_dark:
            theme.apply(dark=True)
        self.dark.setChecked(theme.is_dark)
        if not window.restoreGeometry(settings.value("geometry", QByteArray(), QByteArray)):  # type: ignore[arg-type]
            window.resize(window.size().boundedTo(window.screen().availableSize() - _ROOM_FOR_A_FRAME))
        window.menus["File"].addSeparator()
        window.add_action("File", "&Quit", window.close, "Ctrl+Q")
        about = "an oscilloscope for samplers. Point at any tab or control to see what it means."
        window.add_action(
            "Help", "&About", lambda: self.session.tell(f"Tallyscope {version('tallyscope')}: {about}")
        )

    def _toggle_dark(self) -> None:
        theme.apply(dark=not theme.is_dark)
        QSettings().setValue("dark", theme.is_dark)

    def close(self) -> None:
        if not self.window.isFullScreen():
            QSettings().setValue("geometry", self.window.saveGeometry())
