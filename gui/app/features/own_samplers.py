"""Choosing a sampler of the user's own: a Python file, a command or a file of samples."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QMenu

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.files import replacing
from tallyscope.engine.run.debugging.choices import (
    code_choice,
    command_choice,
    names_code,
    samples_choice,
    subject_of,
)
from tallyscope.engine.run.debugging.template import sampler_template
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.run.opening import holds_a_distribution
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.app.session import FLAT_OUT
from tallyscope.gui.widgets.controls import Popup, add_choice, button, column, label, row
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.file_dialog import choose_destination, choose_source

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_SAMPLE_SUFFIXES = (".samples", ".valid", ".out")


@FEATURES.add
class OwnSamplers(Feature):
    """Offers the user's own samplers in the Sampler menu."""

    name = "own-samplers"
    rank = 40

    def __init__(self, window: "Window"):
        super().__init__(window)
        window.toolbar.sampler_extras.append(self._fill)
        window.openers.append(self._open)

    def _fill(self, menu: QMenu) -> None:
        menu.addSeparator()
        menu.addAction("Your own").setEnabled(False)
        for text, act, help in (
            (
                "New sampler…",
                self.new_sampler,
                "Write a working Python file for this problem, for you to change.",
            ),
            (
                "Python file…",
                self.choose_code,
                "It defines sample, sample_batch or step, and reruns when you save it.",
            ),
            ("Command…", self.choose_command, "Any program that prints samples."),
            ("File of samples…", partial(self.choose_samples, False), "It is followed as it grows."),
            (
                "File of one chain’s states…",
                partial(self.choose_samples, True),
                "It is judged by batch means.",
            ),
        ):
            add_choice(menu, text, act, help)

    def use(self, choice: Choice) -> None:
        """Runs this sampler flat out, from the start."""
        session = self.session
        if choice == session.experiment.samplers[0]:
            session.restart()
        else:
            session.choose_sampler(choice)
        session.set_speed(FLAT_OUT)
        session.set_running(True)

    def new_sampler(self) -> None:
        """Writes a working sampler for the open problem, and runs it."""
        frame = self.session.frame
        if frame.problem is None:
            self.session.complain("A sampler needs a problem to be written for.")
        elif path := choose_destination(self.window, "New sampler", "my_sampler", {".py": "Python"}):
            try:
                with replacing(path) as file:
                    file.write(sampler_template(frame.problem, frame.truth).encode())
            except InputError as error:
                self.session.complain(str(error))
                return
            self.use(code_choice(path))
            self.session.tell(f"Wrote {path}. Change it in any editor: each save runs it again.")

    def choose_code(self) -> None:
        """Asks for a Python file, and runs it."""
        if path := choose_source(self.window, "Run a sampler", "Python (*.py)"):
            self.use(code_choice(path))

    def choose_samples(self, chain: bool) -> None:
        """Asks for a file of samples, and checks it."""
        if path := choose_source(self.window, "Check samples"):
            self.use(samples_choice(path, chain))

    def choose_command(self) -> None:
        """Asks for a command, and runs it."""
        current, drafts = self.session.experiment.samplers[0], Drafts(self.session.document, "view")
        settled = (current.name == "command" and subject_of(current)) or ""
        line = QLineEdit(drafts.texts().get("command", settled))
        line.textEdited.connect(lambda text: drafts.keep("command", None if text in (settled, "") else text))
        line.setPlaceholderText("./sampler {file} --samples {n} --seed {seed}")
        line.setAccessibleName("Command")
        line.setMinimumWidth(430)

        def run() -> None:
            if line.text().strip():
                with drafts.accepting("command"):
                    self.use(command_choice(line.text()))
                popup.close()

        line.returnPressed.connect(run)
        note = label("It runs without a shell, once for each batch, and prints one sample a line.", "note")
        popup = Popup(self.window.toolbar.sampler, column(row(line, button("Run", run, "primary")), note))
        line.setFocus()

    def _open(self, path: Path) -> bool:
        """A Python file that is merely opened or dropped is not yet allowed to run."""
        if names_code(path) and not holds_a_distribution(path):
            self.use(Choice("code", {"file": str(path.absolute())}))
        elif path.suffix.lower() in _SAMPLE_SUFFIXES:
            self.use(samples_choice(path))
        else:
            return False
        return True
