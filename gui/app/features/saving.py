"""Saving, recent files, and the question before unsaved work is lost."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from tallyscope.engine.core.files import stamp_of
from tallyscope.engine.run.examples import RESOURCES
from tallyscope.engine.run.saving import SUFFIX, save_experiment
from tallyscope.gui.app.document import is_shipped
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.widgets.controls import add_choice, live_menu
from tallyscope.gui.widgets.file_dialog import choose_destination

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_MOST_RECENT = 10
_CHANGED = "Another window or program has changed {} since you opened it. Save yours under another name?"
Answer = QMessageBox.StandardButton


@FEATURES.add
class Saving(Feature):
    """Writes the document in the background, and guards against losing it."""

    name = "saving"
    rank = 12

    def __init__(self, window: "Window"):
        super().__init__(window)
        self._writing: Task | None = None
        self._still_open = False  # whether what is being written is the open experiment
        window.menus["File"].addMenu(live_menu("Open &recent", self._fill_recent, window))
        window.menus["File"].addSeparator()
        window.add_action("File", "&Save", self.save, QKeySequence.StandardKey.Save)
        window.add_action("File", "Save &as…", self.save_as, "Ctrl+Shift+S")
        window.file_opened.connect(_remember)
        self.session.document.opened.connect(self._forget_document)

    def save(self) -> None:
        """Writes to the document's own file, or asks for one if it has none or that has changed."""
        self.finish()
        self.window.notice.hide()  # it may still say "Saved"
        document = self.session.document
        if (path := document.own_path) is None:
            self.save_as()
        elif stamp_of(path) in (None, document.stamps.get(path)):
            self._save_to(path)
        elif ask(self.window, "Changed elsewhere", _CHANGED.format(path.name), Answer.Save) == Answer.Save:
            self.save_as(f"{path.stem}-mine")

    def save_quietly(self) -> None:
        """Save over the user's own file with no word, unless something else has changed it."""
        self.finish()
        document = self.session.document
        if (path := document.own_path) and stamp_of(path) in (None, document.stamps.get(path)):
            self._save_to(path, quiet=True)

    def save_as(self, stem: str = "") -> None:
        """Asks for a file, and writes to it."""
        document = self.session.document
        kinds = {SUFFIX: "Tallyscope experiment"}
        path = choose_destination(self.window, "Save as", stem or suggested_stem(self.window), kinds)
        if path is None:
            return
        self.finish()
        document.settling.emit()
        changes: dict[str, Any] = {} if document.title_is_own else {"title": path.stem}
        # An example's caption is not true of an instance that was redrawn, and may give the answer away.
        is_example = document.path and document.path.resolve().is_relative_to(RESOURCES / "examples")
        if not document.caption_is_own and (document.instance_modified or is_example):
            changes["caption"] = ""
        self._save_to(path, **changes)

    def _save_to(self, path: Path, quiet: bool = False, **changes: Any) -> None:
        """In the background. Edits that are made meanwhile stay unsaved."""
        self.session.document.settling.emit()
        document, saved = self.session.document, self.session.experiment
        written = replace(saved, view=self.window.view_state(), **changes)

        def write(_: object) -> object:
            save_experiment(written, path)
            return stamp_of(path)

        def done(stamp: object) -> None:
            document.stamps[path] = stamp
            self.window.saved.emit(path, written)
            if self._still_open:
                untouched = document.experiment is saved
                if changes:
                    document.edit(**changes)
                document.mark_saved(path, document.experiment if untouched else saved)
            if not quiet:
                _remember(path)
                remark = f", with the error in {saved.unfinished} still to mend" if saved.unfinished else ""
                self.session.tell(f"Saved {path.name}{remark}.")

        self._still_open = True
        self._writing = self.session.background(
            write,
            done,
            lambda reason: self.session.complain(f"Not saved. {reason}"),
        )
        if not quiet:
            self.window.tell_if_slow(self._writing, f"Saving {path.name}…")

    def finish(self) -> None:
        """Wait for any save that has begun."""
        if self._writing:
            self._writing.finish()

    def _forget_document(self) -> None:
        self._still_open = False

    def close(self) -> None:
        self.finish()

    def may_discard(self) -> bool:
        self.finish()
        if not self.session.document.has_unsaved_work:
            return True
        title = self.session.experiment.title or "Untitled"
        text = f"Save the changes to “{title[:80]}”?"
        answer = ask(self.window, "Unsaved work", text, Answer.Save | Answer.Discard)
        if answer == Answer.Save:
            self.save()
            self.finish()
        return answer == Answer.Discard or not self.session.document.has_unsaved_work

    def _fill_recent(self, menu: QMenu) -> None:
        paths = _recent()
        names = [path.name for path in paths]
        for path in paths:
            text = path.name if names.count(path.name) == 1 else f"{path.name} – {path.parent.name}"
            add_choice(menu, text, partial(self.window.open_path, path), str(path))
        menu.addSeparator()
        add_choice(menu, "Clear this list", lambda: QSettings().remove("recent"))
        menu.actions()[-1].setEnabled(bool(paths))


def ask(
    window: "Window",
    title: str,
    text: str,
    answers: Answer,
    default: Answer = Answer.Save,
    cancel: bool = True,
) -> int:
    """One of the answers, or Cancel if that is offered."""
    answers = answers | Answer.Cancel if cancel else answers
    question = QMessageBox(QMessageBox.Icon.NoIcon, title, text, answers, window)
    question.setTextFormat(Qt.TextFormat.PlainText)
    question.setDefaultButton(default)
    answer = question.exec()
    question.deleteLater()
    return answer


def suggested_stem(window: "Window") -> str:
    """A name for files that are made from the open experiment."""
    document = window.session.document
    if document.path and not is_shipped(document.path):
        return document.path.stem
    return file_stem(document.experiment.title)


def file_stem(title: str) -> str:
    """A title as a file's name."""
    return re.sub(r"\W+", "-", title.lower())[:60].strip("-") or "untitled"


def _recent() -> list[Path]:
    names: Any = QSettings().value("recent", [], list)
    return [Path(name) for name in names]


def _remember(path: Path) -> None:
    if not is_shipped(path):
        paths = list(dict.fromkeys([path.resolve(), *_recent()]))
        QSettings().setValue("recent", [str(each) for each in paths[:_MOST_RECENT]])
