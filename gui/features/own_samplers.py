"""The user's own samplers: choosing one, asking before code runs, and running it again when it changes."""

from contextlib import suppress
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu, QPlainTextEdit

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.base.files import replacing
from tallyscope.engine.diagnosis.choices import (
    allowed,
    code_choice,
    command_choice,
    names_code,
    samples_choice,
    subject_of,
)
from tallyscope.engine.diagnosis.template import sampler_template
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.samplers.external.source import NeedsPermission
from tallyscope.gui.panel import FEATURES, Feature, Slot
from tallyscope.gui.session import FLAT_OUT
from tallyscope.gui.widgets import Card, Popup, add_choice, button, column, label, row

if TYPE_CHECKING:
    from tallyscope.gui.window import Window

_MILLISECONDS_BETWEEN_LOOKS = 250
_HEAD_BYTES = 4096
_SAMPLE_SUFFIXES = (".samples", ".valid", ".out")


class _Stamp(NamedTuple):
    inode: int = 0
    size: int = 0
    changed: int = 0
    head: bytes = b""

    @classmethod
    def of(cls, path: Path) -> "_Stamp":
        with suppress(OSError, ValueError):
            if path.is_file():
                with path.open("rb") as file:
                    status = path.stat()
                    return cls(status.st_ino, status.st_size, status.st_mtime_ns, file.read(_HEAD_BYTES))
        return cls()

    def only_grew_from(self, old: "_Stamp") -> bool:
        return self.inode == old.inode and self.size > old.size and self.head.startswith(old.head)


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
        text = "\n".join(" ".join(each.split()) for each in code)
        if text != self.code.toPlainText():
            self.code.setPlainText(text)
            self.code.setFixedHeight(
                14 + self.code.fontMetrics().lineSpacing() * min(5, len(code) + len(text) // 120)
            )
        self.setVisible(bool(code))


@FEATURES.add
class OwnSamplers(Feature):
    name = "own-samplers"
    rank = 40

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.question = _Question()
        self._before: Snapshot | None = None
        self._stamps: dict[Path, _Stamp] = {}
        self._subject: str | None = None
        self._asked: list[Choice] = []
        self._failed = False
        self.question.allow.clicked.connect(self._allow)
        self.question.refuse.clicked.connect(self._refuse)
        window.strips.addWidget(self.question)
        window.toolbar.sampler_extras.append(self._fill)
        window.openers.append(self._open)
        self._timer = QTimer(window, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._timer.timeout.connect(self._look_at_files)
        self._timer.start()
        self.session.document.changed.connect(self._follow_document)
        self.session.frame_changed.connect(self._follow_frame)
        self._follow_document()

    def close(self) -> None:
        self._timer.stop()

    @property
    def before(self) -> Snapshot | None:
        """The result before the file was last saved, while the problem is still the same."""
        return self._before if self._before and self._before.problem is self.session.frame.problem else None

    # Choosing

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
        session = self.session
        if choice == session.experiment.samplers[0]:
            session.restart()
        else:
            session.choose_sampler(choice)
        session.set_speed(FLAT_OUT)
        session.set_running(True)

    def _folder(self) -> Path:
        return Path(str(QSettings().value("folder", "")))

    def new_sampler(self) -> None:
        frame = self.session.frame
        if frame.problem is None:
            return self.session.complain("A sampler needs a problem to be written for.")
        name = QFileDialog.getSaveFileName(
            self.window, "New sampler", str(self._folder() / "my_sampler.py"), "Python (*.py)"
        )[0]
        if not name:
            return None
        try:
            with replacing(Path(name)) as file:
                file.write(sampler_template(frame.problem, frame.truth).encode())
        except InputError as error:
            return self.session.complain(str(error))
        self.use(code_choice(name))
        return self.session.tell(f"Wrote {name}. Change it in any editor: each save runs it again.")

    def choose_code(self) -> None:
        if name := QFileDialog.getOpenFileName(
            self.window, "Run a sampler", str(self._folder()), "Python (*.py)"
        )[0]:
            self.use(code_choice(name))

    def choose_samples(self, chain: bool) -> None:
        if name := QFileDialog.getOpenFileName(self.window, "Check samples", str(self._folder()))[0]:
            self.use(samples_choice(name, chain))

    def choose_command(self) -> None:
        current = self.session.experiment.samplers[0]
        line = QLineEdit((current.name == "command" and subject_of(current)) or "")
        line.setPlaceholderText("./sampler {file} --samples {n} --seed {seed}")
        line.setAccessibleName("Command")
        line.setMinimumWidth(430)

        def run() -> None:
            if line.text().strip():
                self.use(command_choice(line.text()))
                popup.close()

        line.returnPressed.connect(run)
        note = label("It runs without a shell, once for each batch, and prints one sample a line.", "note")
        popup = Popup(self.window.toolbar.sampler, column(row(line, button("Run", run, "primary")), note))
        line.setFocus()

    def _open(self, path: Path) -> bool:
        """A Python file that is merely opened or dropped is not yet allowed to run."""
        if names_code(path):
            self.use(Choice("code", {"file": str(path.absolute())}))
        elif path.suffix.lower() in _SAMPLE_SUFFIXES:
            self.use(samples_choice(path))
        else:
            return False
        return True

    # Asking

    def _allow(self) -> None:
        for choice in self._asked:
            allowed(choice)
        self.session.restart()
        self.session.set_running(True)

    def _refuse(self) -> None:
        kept = (Choice() if choice in self._asked else choice for choice in self.session.experiment.samplers)
        self.session.document.edit(samplers=tuple(kept))

    def _follow_frame(self) -> None:
        frame, card = self.session.frame, self.window.cards[Slot.TRIAL]
        runs = zip(frame.experiment.samplers, frame.snapshots, strict=False)
        self._asked = [choice for choice, snapshot in runs if isinstance(snapshot.failure, NeedsPermission)]
        self.question.ask([subject_of(choice) or "" for choice in self._asked])
        failed = bool(frame.snapshots and frame.snapshot.failure and not self._asked)
        if frame.snapshots and failed != self._failed:
            self._failed = failed
            card.select("output" if failed else "findings")

    # Following changes

    def _follow_document(self) -> None:
        choices, card = self.session.experiment.samplers, self.window.cards[Slot.TRIAL]
        paths = [
            Path(subject) for each in choices if each.name != "command" and (subject := subject_of(each))
        ]
        self._stamps = {path: self._stamps.get(path) or _Stamp.of(path) for path in paths}
        if (subject := subject_of(choices[0])) != self._subject:
            self._subject, self._before = subject, None
        if subject and not card.wanted:
            card.select("findings")

    def _look_at_files(self) -> None:
        session, stale = self.session, False
        for choice, snapshot in zip_longest(session.frame.experiment.samplers, session.frame.snapshots):
            path = Path(subject_of(choice) or "")
            if (
                path in self._stamps
                and (stamp := _Stamp.of(path)) != (old := self._stamps[path])
                and stamp.inode
            ):
                self._stamps[path] = stamp
                stale |= not (snapshot and snapshot.follows_file and stamp.only_grew_from(old))
        if not stale:
            return
        latest = session.frame.snapshot if session.frame.snapshots and session.is_current else None
        if latest and latest.samples:
            self._before = latest
            if not self.window.cards[Slot.RIGHT].wanted:
                self.window.cards[Slot.RIGHT].select("before-and-after")
        session.restart()
        if not session.pace.running and self.before:
            session.step(self.before.trials)
