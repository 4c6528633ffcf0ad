"""Conditioning on any variable of any model, by typing part of its name."""

from collections.abc import Iterator
from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from tallyscope.engine.core.problem import Problem
from tallyscope.gui.app.session import Session
from tallyscope.gui.widgets.controls import Popup, column

_MOST_LISTED = 200


class VariableFinder(Popup):
    """A search field above the variables that match it."""

    def __init__(self, session: Session, problem: Problem, anchor: QWidget):
        search, found = QLineEdit(placeholderText="A variable, or variable = value"), QListWidget()
        search.setAccessibleName("Find a variable")
        found.setAccessibleName("Conditions")
        super().__init__(anchor, column(search, found))
        self._session, self._problem, self.search, self.found = session, problem, search, found
        self._listed: list[tuple[int, int]] = []
        search.textChanged.connect(self._fill)
        found.itemClicked.connect(self._choose)
        self._fill("")
        search.setFocus()

    def _fill(self, text: str) -> None:
        problem = self._problem
        self._listed = list(islice(_matches(problem, text), _MOST_LISTED))
        self.found.clear()
        for variable, value in self._listed:
            held = problem.pins.get(variable) == value
            self.found.addItem(("Release " if held else "") + problem.describe_values({variable: value}))
        self.found.setCurrentRow(0)

    def _choose(self) -> None:
        problem = self._problem
        if self._listed and self._session.frame.problem is problem:
            variable, value = self._listed[self.found.currentRow()]
            held = problem.pins.get(variable) == value
            self._session.set_pin(problem.variables[variable], None if held else value)
        self.close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.found.keyPressEvent(event)
        else:
            super().keyPressEvent(event)


def find_variable(session: Session, anchor: QWidget) -> None:
    """Opens the finder, if there is a problem."""
    if problem := session.frame.problem:
        VariableFinder(session, problem, anchor)


def _matches(problem: Problem, text: str) -> Iterator[tuple[int, int]]:
    """A name that is typed in full comes first, and of two values, 1."""
    name, _, label = (_as_typed(part.strip()) for part in text.partition("="))
    named = [(place, each) for place, each in enumerate(map(_as_typed, problem.variables)) if name in each]
    for variable, _ in sorted(named, key=lambda pair: pair[1] != name)[:_MOST_LISTED]:
        values = problem.values[: problem.sizes[variable]].tolist()
        for value in reversed(values) if problem.width == 2 else values:
            if (
                not label
                or label == str(value)
                or _as_typed(problem.value_label(variable, value)).startswith(label)
            ):
                yield variable, value


def _as_typed(text: str) -> str:
    return text.lower().replace("–", "-").replace("−", "-")
