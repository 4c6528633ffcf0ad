"""The menu items for undoing, running and choosing a tab."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from tallyscope.gui.app.features.enlarging import Enlarging
from tallyscope.gui.app.panel import FEATURES, Feature, feature_of
from tallyscope.gui.app.session import FLAT_OUT
from tallyscope.gui.editors.variable_finder import find_variable
from tallyscope.gui.widgets.controls import add_choice, live_menu

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

Keys = QKeySequence.StandardKey


@FEATURES.add
class Controls(Feature):
    """Adds the menu items, and enables those that apply."""

    name = "controls"
    rank = 11

    def __init__(self, window: "Window"):
        super().__init__(window)
        session, document = self.session, self.session.document
        self._undo = window.add_action("Edit", "&Undo", document.undo, Keys.Undo)
        self._redo = window.add_action("Edit", "&Redo", document.redo, Keys.Redo)
        window.menus["Edit"].addSeparator()
        window.menus["Edit"].addMenu(live_menu("What to cou&nt", window.toolbar.fill_models, window))
        self._condition = window.add_action("Edit", "&Condition on…", self._find_variable, "Ctrl+K")
        self._release = window.add_action("Edit", "Re&lease all conditions", window.sidebar.release.click)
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
        window.status.insertPermanentWidget(1, window.toolbar.seed)
        window.menus["View"].addMenu(live_menu("&Show", self._fill_tabs, window))
        document.changed.connect(self._enable)
        session.frame_changed.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        self._undo.setEnabled(self.session.document.can_undo)
        self._redo.setEnabled(self.session.document.can_redo)
        self._release.setEnabled(bool(self.session.experiment.pins))
        self._condition.setEnabled(bool((problem := self.session.frame.problem) and problem.discrete))

    def _find_variable(self) -> None:
        find_variable(self.session, self.window.sidebar.instance.strip)

    def _fill_tabs(self, menu: QMenu) -> None:
        for card in self.window.cards.values():
            menu.addSeparator()
            for kind in card.available():
                select = partial(feature_of(self.window, Enlarging).show_tab, kind)
                add_choice(
                    menu, kind.title_for(self.session.frame), select, kind.help, type(card.panel) is kind
                )
