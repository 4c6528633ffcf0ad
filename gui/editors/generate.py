"""Replacing the instance with one of a family, from a form built on the family's parameters."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from tallyscope.engine.instances.generators import GENERATORS, Generator
from tallyscope.gui.app.session import Session
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.editors.editor import as_sentence
from tallyscope.gui.editors.revising import revise
from tallyscope.gui.widgets.controls import Popup, add_choice, button, column, label, menu_button, show_text
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.forms import ParameterForm
from tallyscope.gui.widgets.theme import theme

_last_values: dict[str, dict[str, Any]] = {}  # by generator, so that a form opens as it was left


class GeneratorForm(Popup):
    """Asks for a family's parameters, and makes the instance in the background."""

    def __init__(self, session: Session, generator: Generator, anchor: QWidget):
        form = ParameterForm(Drafts(session.document, f"view/generate/{generator.name}"))
        error, chosen = label(role="error", wrap=True), _last_values.setdefault(generator.name, {})
        go = button("Generate", role="primary", help="Replace the instance. Undo brings it back.")
        form.display(generator.parameters, chosen)
        form.setFixedWidth(theme.px(220))
        error.hide()
        super().__init__(anchor, column(label(generator.title, "heading"), form, error, go))
        self._session, self._generator = session, generator
        self.form, self.error, self.go = form, error, go
        self._making: Task | None = None
        go.clicked.connect(self._generate)
        form.edited.connect(error.hide)
        form.edited.connect(chosen.__setitem__)
        self.focusNextChild()

    def _generate(self) -> None:
        if not self.form.hand_in():
            return
        values = self.form.values()
        self.go.setEnabled(False)
        self._making = self._session.background(lambda _: self._generator(values), self._made, self._refused)

    def _made(self, instance: object) -> None:
        document = self._session.document
        title = document.experiment.title if document.title_is_own else self._generator.title
        caption = document.experiment.caption if document.caption_is_own else ""
        revise(self._session, instance, pins={}, event="", title=title, caption=caption)
        self.close()

    def _refused(self, reason: str) -> None:
        show_text(self.error, as_sentence(reason))
        self.go.setEnabled(True)
        self.adjustSize()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.go.click()
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._making:
            self._making.cancel()


def fill_generators(session: Session, anchor: QWidget, menu: QMenu) -> None:
    """Those that give the kind of instance now open come first."""
    for like in (True, False):
        menu.addSeparator()
        for generator in GENERATORS:
            if isinstance(session.experiment.instance, generator.gives) == like:
                add_choice(menu, f"{generator.title}…", partial(GeneratorForm, session, generator, anchor))


def generate_button(session: Session, role: str = "") -> QPushButton:
    """A button whose menu lists the families."""
    made: QPushButton = menu_button(
        "Generate",
        lambda menu: fill_generators(session, made, menu),
        role,
        "An instance from a family, such as a grid or a random CNF.",
    )
    return made
