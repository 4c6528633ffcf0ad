"""The menu items for making and editing an instance."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QWidget

from tallyscope.engine.problems.formula import Formula
from tallyscope.engine.problems.instances import Points
from tallyscope.engine.problems.problem import models_for
from tallyscope.engine.problems.random_instances import random_preferences
from tallyscope.engine.run.experiment import Experiment
from tallyscope.gui.editors.drawing import Drawing
from tallyscope.gui.editors.event import EventPlot
from tallyscope.gui.editors.formula_text import FormulaText
from tallyscope.gui.editors.generate import fill_generators
from tallyscope.gui.editors.graph_edits import EMPTY
from tallyscope.gui.panel import FEATURES, Feature, Panel, Slot
from tallyscope.gui.widgets import live_menu

if TYPE_CHECKING:
    from tallyscope.gui.window import Window

Keys = QKeySequence.StandardKey
_FIRST_FORMULA = Formula.of(
    "dnf", 3, [[1, -2], [2, 3]], names={1: "a", 2: "b", 3: "c"}, text="(a & !b) | (b & c)"
)


class _UndoInFields(QObject):
    """A field with nothing half-typed in it leaves the keys for undoing to the document."""

    def __init__(self, window: "Window"):
        super().__init__(window)
        self._window = window
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._watch)

    def _watch(self, _: QWidget | None, focused: QWidget | None) -> None:
        if isinstance(focused, QLineEdit) and focused.window() is self._window:
            focused.installEventFilter(self)

    def eventFilter(self, field: Any, event: QEvent) -> bool:
        return (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and (event.matches(Keys.Undo) or event.matches(Keys.Redo))
            and not field.isModified()
        )


@FEATURES.add
class Editing(Feature):
    name = "editing"
    rank = 12

    def __init__(self, window: "Window"):
        super().__init__(window)
        file, edit = window.menus["File"], window.menus["Edit"]
        new = [
            window.add_action(file, "&New formula", self.new_formula, Keys.New),
            window.add_action(file, "New &graph", self.new_graph, "Ctrl+Shift+N"),
            window.add_action(file, "New &points", lambda: self._begin(Points(np.empty((0, 2))))),
            window.add_action(file, "New pre&ference lists", lambda: self._begin(random_preferences(4, 1))),
        ]
        file.insertActions(file.actions()[0], new)
        edit.addSeparator()
        anchor = window.cards[Slot.INSTANCE].strip
        edit.addMenu(live_menu("&Generate", partial(fill_generators, self.session, anchor), window))
        self._graph = edit.addMenu(live_menu("&Drawing", self._fill_drawing, window))
        self._event = window.add_action(edit, "&Watch an event…", self.watch_event)
        edit.aboutToShow.connect(self._enable)
        _UndoInFields(window)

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

    def new_graph(self) -> None:
        self._begin(EMPTY)

    def _begin(self, instance: object) -> bool:
        if not self.window.may_discard():
            return False
        self.session.document.open(Experiment(instance, models_for(instance)[0].name))
        self.session.warm_up()
        return True

    def _show(self, kind: type[Panel]) -> Any:
        card = self.window.cards[kind.slot]
        card.select(kind.name)
        return card.panel if isinstance(card.panel, kind) else None

    def watch_event(self) -> None:
        if panel := self._show(EventPlot):
            panel.field.setFocus()

    def _fill_drawing(self, menu: QMenu) -> None:
        if Drawing.applies(self.session.frame):
            self._show(Drawing).canvas.fill_menu(menu)

    def _enable(self) -> None:
        self._graph.setEnabled(Drawing.applies(self.session.frame))
        self._event.setEnabled(EventPlot in self.window.cards[EventPlot.slot].available())
