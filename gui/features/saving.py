"""Saving, recent files, and the question before unsaved work is lost."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from tallyscope.engine.base.errors import InputError
from tallyscope.engine.run.examples import RESOURCES
from tallyscope.engine.run.saving import SUFFIX, save_experiment
from tallyscope.gui.file_dialog import choose_destination
from tallyscope.gui.panel import FEATURES, Feature
from tallyscope.gui.widgets import add_choice, live_menu

if TYPE_CHECKING:
    from tallyscope.gui.window import Window

_MOST_RECENT = 10
Answer = QMessageBox.StandardButton


@FEATURES.add
class Saving(Feature):
    name = "saving"
    rank = 12

    def __init__(self, window: "Window"):
        super().__init__(window)
        window.menus["File"].addMenu(live_menu("Open &recent", self._fill_recent, window))
        window.menus["File"].addSeparator()
        window.add_action("File", "&Save", self.save, QKeySequence.StandardKey.Save)
        window.add_action("File", "Save &as…", self.save_as, "Ctrl+Shift+S")
        window.file_opened.connect(_remember)

    def save(self) -> bool:
        """Says whether the experiment is now safe."""
        path = self.session.document.path
        return self._save_to(path) if path and is_users_experiment(path) else self.save_as()

    def save_as(self) -> bool:
        document = self.session.document
        kinds = {SUFFIX: "Tallyscope experiment"}
        path = choose_destination(self.window, "Save as", suggested_stem(self.window), kinds)
        if path is None:
            return False
        own = document.path is not None and is_users_experiment(document.path)
        if own and document.path and document.experiment.title != document.path.stem:
            return self._save_to(path)
        # An example's caption is no longer true of an instance that was redrawn.
        stale = {"caption": ""} if document.instance_modified and not own else {}
        return self._save_to(path, title=path.stem, **stale)

    def _save_to(self, path: Path, **changes: Any) -> bool:
        document = self.session.document
        try:
            save_experiment(replace(document.experiment, view=self.window.view_state(), **changes), path)
        except InputError as error:
            self.session.complain(f"Not saved. {error}")
            return False
        if changes:
            document.edit(**changes)
        document.mark_saved(path)
        _remember(path)
        self.session.tell(f"Saved {path.name}.")
        return True

    def may_discard(self) -> bool:
        if not has_unsaved_work(self.window):
            return True
        title = self.session.experiment.title or "Untitled"
        answers = Answer.Save | Answer.Discard | Answer.Cancel
        question = QMessageBox(
            QMessageBox.Icon.NoIcon,
            "Unsaved work",
            f"Save the changes to “{title[:80]}”?",
            answers,
            self.window,
        )
        question.setTextFormat(Qt.TextFormat.PlainText)
        question.setDefaultButton(Answer.Save)
        answer = question.exec()
        question.deleteLater()
        return self.save() if answer == Answer.Save else answer == Answer.Discard

    def _fill_recent(self, menu: QMenu) -> None:
        paths = _recent()
        names = [path.name for path in paths]
        for path in paths:
            text = path.name if names.count(path.name) == 1 else f"{path.name} – {path.parent.name}"
            add_choice(menu, text, partial(self.window.open_path, path), str(path))
        menu.addSeparator()
        add_choice(menu, "Clear this list", lambda: QSettings().remove("recent"))
        menu.actions()[-1].setEnabled(bool(paths))


def is_users_experiment(path: Path) -> bool:
    """Whether Save may write over it: never an imported file, or one that came with the product."""
    return path.suffix.lower() == SUFFIX and not _is_shipped(path)


def has_unsaved_work(window: "Window") -> bool:
    """Drawing or typing, or any change to the user's own file. Playing with an example is not work."""
    document = window.session.document
    own = document.path is not None and is_users_experiment(document.path)
    return document.instance_modified or (own and document.modified)


def suggested_stem(window: "Window") -> str:
    document = window.session.document
    if document.path and not _is_shipped(document.path):
        return document.path.stem
    return re.sub(r"\W+", "-", document.experiment.title.lower())[:60].strip("-") or "untitled"


def _is_shipped(path: Path) -> bool:
    return path.resolve().is_relative_to(RESOURCES.resolve())


def _recent() -> list[Path]:
    names: Any = QSettings().value("recent", [], list)
    return [Path(name) for name in names]


def _remember(path: Path) -> None:
    if not _is_shipped(path):
        paths = list(dict.fromkeys([path.resolve(), *_recent()]))
        QSettings().setValue("recent", [str(each) for each in paths[:_MOST_RECENT]])
