"""The menu items for making and editing an instance."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtWidgets import QMenu

from tallyscope.engine.core.problem import models_for
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.points import Points
from tallyscope.engine.instances.random_instances import random_preferences
from tallyscope.engine.run.experiment import Experiment
from tallyscope.gui.app.features.enlarging import Enlarging
from tallyscope.gui.app.panel import FEATURES, Feature, Panel, feature_of
from tallyscope.gui.app.starters import STARTERS, Starter
from tallyscope.gui.editors.event import EventPlot
from tallyscope.gui.editors.formula_text import FormulaText
from tallyscope.gui.editors.generate import fill_generators
from tallyscope.gui.editors.graph_edits import EMPTY
from tallyscope.gui.editors.matrix import MatrixEditor
from tallyscope.gui.widgets.controls import add_choice, live_menu

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_FIRST_FORMULA = Formula.of(
    "dnf", 3, [[1, -2], [2, 3]], names={1: "a", 2: "b", 3: "c"}, text="(a & !b) | (b & c)"
)
_FIRST_POINTS = [[0.0, 0.0], [2.0, 0.0], [1.0, 1.5]]
_STARTERS = (
    Starter(
        "graph",
        "Draw a graph",
        10,
        "Click to add vertices, and drag to join them.",
        lambda: EMPTY,
        None,
        "Ctrl+Shift+N",
    ),
    Starter(
        "formula",
        "Type a formula",
        20,
        "In symbols, words or LaTeX.",
        lambda: _FIRST_FORMULA,
        FormulaText,
        "Ctrl+N",
    ),
    Starter(
        "matrix",
        "Type a matrix",
        30,
        "For a permanent or a point process.",
        lambda: Matrix(1 + np.eye(4)),
        MatrixEditor,
    ),
    Starter(
        "points",
        "Draw points",
        40,
        "For a density or a point process.",
        lambda: Points(np.array(_FIRST_POINTS)),
    ),
    Starter(
        "preferences", "Type preference lists", 50, "For stable matchings.", lambda: random_preferences(4, 18)
    ),
)
for _starter in _STARTERS:
    STARTERS.add(_starter)


@FEATURES.add
class Editing(Feature):
    """Begins new instances, and opens the tab in which each is edited."""

    name = "editing"
    rank = 12

    def __init__(self, window: "Window"):
        super().__init__(window)
        self._editor: type[Panel] | None = None  # which awaits its first frame
        file, edit = window.menus["File"], window.menus["Edit"]
        new = [
            window.add_action(file, each.title, partial(self.begin, each), *filter(None, [each.shortcut]))
            for each in STARTERS
        ]
        file.insertActions(file.actions()[0], [*new, file.addSeparator()])
        window.toolbar.instance_extras.append(self._offer)
        edit.addSeparator()
        edit.addMenu(live_menu("&Generate", self._fill_generators, window))
        self._event = window.add_action(edit, "&Watch an event…", self.watch_event)
        edit.aboutToShow.connect(self._enable)
        self.session.frame_changed.connect(self._offer_to_type)

    def _offer(self, menu: QMenu) -> None:
        for starter in STARTERS:
            add_choice(menu, starter.title, partial(self.begin, starter), starter.help)
        menu.addMenu(live_menu("Generate", self._fill_generators, menu))

    def _fill_generators(self, menu: QMenu) -> None:
        fill_generators(self.session, self.window.toolbar.instance, menu)

    def begin(self, starter: Starter) -> None:
        """Replace the open experiment with the starter's instance, ready to be edited."""
        instance, editor = starter.instance(), starter.editor
        if not models_for(instance):
            self.session.complain("No installed model takes that kind of instance.")
        elif self.window.may_discard():
            view = {"tabs": {editor.slot.value: editor.name}} if editor else {}
            self.session.document.open(Experiment(instance, models_for(instance)[0].name, view=view))
            self.session.run_gently()
            self._editor = editor

    def _offer_to_type(self) -> None:
        """The tabs follow the frame, which comes a moment after the experiment."""
        if self._editor and self.session.is_current:
            panel, self._editor = self._show(self._editor), None
            if isinstance(panel, FormulaText):
                panel.editor.setFocus()
                panel.editor.selectAll()
            elif panel and panel.focusProxy():
                panel.setFocus()

    def _show(self, kind: type[Panel]) -> Any:
        feature_of(self.window, Enlarging).show_tab(kind)
        panel = self.window.cards[kind.slot].panel
        return panel if isinstance(panel, kind) else None

    def watch_event(self) -> None:
        """Shows the Event tab, ready for typing."""
        if panel := self._show(EventPlot):
            panel.field.setFocus()

    def _enable(self) -> None:
        self._event.setEnabled(EventPlot in self.window.cards[EventPlot.slot].available())
