"""The menu items for making and editing an instance."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtGui import QKeySequence

from tallyscope.engine.core.problem import models_for
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.points import Points
from tallyscope.engine.instances.random_instances import random_preferences
from tallyscope.engine.run.experiment import Experiment
from tallyscope.gui.app.panel import FEATURES, Feature, Panel, Slot
from tallyscope.gui.editors.event import EventPlot
from tallyscope.gui.editors.formula_text import FormulaText
from tallyscope.gui.editors.generate import fill_generators
from tallyscope.gui.editors.graph_edits import EMPTY
from tallyscope.gui.editors.matrix import MatrixEditor
from tallyscope.gui.widgets.controls import live_menu

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

Keys = QKeySequence.StandardKey
_FIRST_FORMULA = Formula.of(
    "dnf", 3, [[1, -2], [2, 3]], names={1: "a", 2: "b", 3: "c"}, text="(a & !b) | (b & c)"
)
_FIRST_POINTS = [[0.0, 0.0], [2.0, 0.0], [1.0, 1.5]]


@FEATURES.add
class Editing(Feature):
    name = "editing"
    rank = 12

    def __init__(self, window: "Window"):
        super().__init__(window)
        file, edit = window.menus["File"], window.menus["Edit"]
        new = [
            window.add_action(file, "&New formula", self.new_formula, Keys.New),
            window.add_action(file, "New &graph", lambda: self._begin(EMPTY), "Ctrl+Shift+N"),
            window.add_action(file, "New &matrix", lambda: self._begin(Matrix(1 + np.eye(4)), MatrixEditor)),
            window.add_action(file, "New &points", lambda: self._begin(Points(np.array(_FIRST_POINTS)))),
            window.add_action(file, "New pre&ference lists", lambda: self._begin(random_preferences(4, 18))),
            file.addSeparator(),
        ]
        file.insertActions(file.actions()[0], new)
        edit.addSeparator()
        anchor = window.cards[Slot.INSTANCE].strip
        edit.addMenu(live_menu("&Generate", partial(fill_generators, self.session, anchor), window))
        self._event = window.add_action(edit, "&Watch an event…", self.watch_event)
        edit.aboutToShow.connect(self._enable)

    def new_formula(self) -> None:
        if self._begin(_FIRST_FORMULA):
            self.session.frame_changed.connect(self._offer_to_type)

    def _offer_to_type(self) -> None:
        """The tabs follow the frame, which comes a moment after the experiment."""
        if self.session.is_current:
            self.session.frame_changed.disconnect(self._offer_to_type)
            if panel := self._show(FormulaText):
                panel.editor.setFocus()
                panel.editor.selectAll()

    def _begin(self, instance: object, editor: type[Panel] | None = None) -> bool:
        if not models_for(instance):
            self.session.complain("No installed model takes that kind of instance.")
            return False
        if not self.window.may_discard():
            return False
        view = {"tabs": {editor.slot.value: editor.name}} if editor else {}
        self.session.document.open(Experiment(instance, models_for(instance)[0].name, view=view))
        self.session.warm_up()
        return True

    def _show(self, kind: type[Panel]) -> Any:
        card = self.window.cards[kind.slot]
        card.select(kind.name)
        return card.panel if isinstance(card.panel, kind) else None

    def watch_event(self) -> None:
        if panel := self._show(EventPlot):
            panel.field.setFocus()

    def _enable(self) -> None:
        self._event.setEnabled(EventPlot in self.window.cards[EventPlot.slot].available())
