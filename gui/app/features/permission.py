"""Asking before the code that an experiment names is run."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QPlainTextEdit

from tallyscope.engine.run.debugging.choices import allowed
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.samplers.external.distributions import allow_instance, awaits_permission
from tallyscope.engine.samplers.external.source import NeedsPermission
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.widgets.controls import Card, button, column, label, row

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_LINES_OF_COMMANDS, _LINES_OF_A_FILE = 5, 12


class _Question(Card):
    """Shows in full what an experiment would run."""

    def __init__(self) -> None:
        super().__init__()
        self.code = QPlainTextEdit(readOnly=True)
        self.code.setAccessibleName("The code that would run")
        self.allow, self.refuse = button("Run it", role="primary"), button("Don’t run it")
        warning = label(
            "This experiment runs the code below, which can do anything that you can. Do you trust it?",
            wrap=True,
        )
        top = row(warning, self.allow, self.refuse)
        top.setStretch(0, 1)
        self.fill(column(top, self.code))
        self.hide()

    def ask(self, code: list[str]) -> None:
        # Padding could otherwise push part of a command out of sight.
        self.ask_about("\n".join(" ".join(each.split()) for each in code), _LINES_OF_COMMANDS)

    def ask_about(self, text: str, most_lines: int) -> None:
        if text != self.code.toPlainText():
            self.code.setPlainText(text)
            self.code.setFixedHeight(
                14
                + self.code.fontMetrics().lineSpacing()
                * min(most_lines, text.count("\n") + 1 + len(text) // 120)
            )
        self.setVisible(bool(text))


@FEATURES.add
class Permission(Feature):
    """Shows the code, and runs it only if the user agrees."""

    name = "permission"
    rank = 40

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.question = _Question()
        self._asked: list[Choice] = []
        self._instance: object = None  # if it is what is asked about
        self._refused: object = None
        self.question.allow.clicked.connect(self._allow)
        self.question.refuse.clicked.connect(self._refuse)
        window.strips.addWidget(self.question)
        self.session.frame_changed.connect(self._follow_frame)

    def _allow(self) -> None:
        allow_instance(self._instance)
        for choice in self._asked:
            allowed(choice)
        self.session.restart()
        self.session.set_running(True)

    def _refuse(self) -> None:
        if self._instance:
            self._refused = self._instance
            self._follow_frame()
            return
        kept = (Choice() if choice in self._asked else choice for choice in self.session.experiment.samplers)
        self.session.document.edit(samplers=tuple(kept))

    def _follow_frame(self) -> None:
        frame, self._instance = self.session.frame, None
        if awaits_permission(instance := frame.experiment.instance) and instance is not self._refused:
            self._asked, self._instance = [], instance
            lines = filter(str.strip, instance.source.split("\n"))  # blank ones could hide the rest
            self.question.ask_about("\n".join(lines), _LINES_OF_A_FILE)
            return
        runs = zip(frame.experiment.samplers, frame.snapshots, strict=False)
        waiting = [(choice, run.failure) for choice, run in runs if isinstance(run.failure, NeedsPermission)]
        self._asked = [choice for choice, _ in waiting]
        self.question.ask([failure.code for _, failure in waiting])
