"""The menu items and buttons that every window has: opening, undoing, running and the theme."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFileDialog, QMenu

from tallyscope.engine.run.examples import examples
from tallyscope.gui.panel import FEATURES, Feature
from tallyscope.gui.session import FLAT_OUT
from tallyscope.gui.theme import theme
from tallyscope.gui.widgets import add_choice, button, live_menu, menu_button

if TYPE_CHECKING:
    from tallyscope.gui.window import Window

Keys = QKeySequence.StandardKey


@FEATURES.add
class Opening(Feature):
    name = "opening"
    rank = 10

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.example_extras: list[Callable[[QMenu], None]] = []
        self.open_button = button(
            "Open", self.choose_file, help="A formula, graph or saved experiment. You can also drop one here."
        )
        self.examples_button = menu_button("Examples", self._fill_examples)
        window.toolbar.opening.addWidget(self.open_button)
        window.toolbar.opening.addWidget(self.examples_button)
        window.add_action("File", "&Open…", self.choose_file, Keys.Open)
        window.menus["File"].addMenu(live_menu("&Examples", self._fill_examples, window))

    def choose_file(self) -> None:
        folder = str(QSettings().value("folder", ""))
        if name := QFileDialog.getOpenFileName(self.window, "Open", folder)[0]:
            QSettings().setValue("folder", str(Path(name).parent))
            self.window.open_path(Path(name))

    def _fill_examples(self, menu: QMenu) -> None:
        for extra in self.example_extras:
            extra(menu)
        for example in examples():
            add_choice(menu, example.title, partial(self.window.open_path, example.path), example.summary)


@FEATURES.add
class Controls(Feature):
    name = "controls"
    rank = 11

    def __init__(self, window: "Window"):
        super().__init__(window)
        session, document = self.session, self.session.document
        self._undo = window.add_action("Edit", "&Undo", document.undo, Keys.Undo)
        self._redo = window.add_action("Edit", "&Redo", document.redo, Keys.Redo)
        window.menus["Edit"].addSeparator()
        window.menus["Edit"].addMenu(live_menu("&Model", window.sidebar.fill_models, window))
        window.add_action("Edit", "Release all &conditions", window.sidebar.release.click)
        window.add_action("Run", "&Run or pause", session.toggle, "Space")
        window.add_action("Run", "&Step", session.step, "Right")
        window.add_action("Run", "&100 steps", lambda: session.step(100), "Shift+Right")
        window.add_action("Run", "R&eset", session.reset, "R")
        window.menus["Run"].addSeparator()
        window.add_action("Run", "&Faster", lambda: session.set_speed(min(FLAT_OUT, session.speed + 10)), "]")
        window.add_action("Run", "S&lower", lambda: session.set_speed(max(0, session.speed - 10)), "[")
        window.menus["Run"].addSeparator()
        window.menus["Run"].addMenu(live_menu("Sa&mpler", window.toolbar.fill_samplers, window))
        window.menus["Run"].addMenu(live_menu("&Counting method", window.answers.fill_methods, window))
        window.add_action("Run", "See&d…", window.toolbar.open_seed)
        window.menus["View"].addMenu(live_menu("&Show", self._fill_tabs, window))
        document.changed.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        self._undo.setEnabled(self.session.document.can_undo)
        self._redo.setEnabled(self.session.document.can_redo)

    def _fill_tabs(self, menu: QMenu) -> None:
        for card in self.window.cards.values():
            menu.addSeparator()
            for kind in card.available():
                select = partial(card.select, kind.name)
                add_choice(
                    menu, kind.title_for(self.session.frame), select, kind.help, type(card.panel) is kind
                )


@FEATURES.add
class Appearance(Feature):
    """Remembers the theme and the window's place."""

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
            window.resize(window.size().boundedTo(window.screen().availableSize()))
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
