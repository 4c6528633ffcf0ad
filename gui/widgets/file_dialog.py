"""Asking for a file. Each dialog opens where the last one ended."""

import re
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget


def choose_source(parent: QWidget, caption: str, kinds: str = "") -> Path | None:
    """Asks for a file to read. None if the user cancels."""
    name = QFileDialog.getOpenFileName(parent, caption, str(QSettings().value("folder", "")), kinds)[0]
    return _remembered(Path(name)) if name else None


def choose_destination(parent: QWidget, caption: str, stem: str, kinds: Mapping[str, str]) -> Path | None:
    """`kinds` describes each suffix. The dialog adds the chosen one, so it warns before overwriting."""
    suffixes = {f"{title} (*{suffix})": suffix[1:] for suffix, title in kinds.items()}
    dialog = QFileDialog(parent, caption, str(QSettings().value("folder", "")))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(suffixes))
    dialog.setDefaultSuffix(next(iter(suffixes.values())))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    dialog.selectFile(f"{stem}.{dialog.defaultSuffix()}")
    path = None
    while path is None and dialog.exec():
        path = Path(dialog.selectedFiles()[0])
        if path.suffix.lower() not in kinds and re.fullmatch(r"\.[A-Za-z][A-Za-z0-9]{1,3}", path.suffix):
            text = f"This cannot be saved as {path.suffix}. It can be saved as {', '.join(kinds)}."
            QMessageBox(QMessageBox.Icon.NoIcon, caption, text, parent=dialog).exec()
            path = None
        elif path.suffix.lower() not in kinds:  # as in "beta 0.4"
            path = path.with_name(f"{path.name}.{dialog.defaultSuffix()}")
            if path.exists():
                dialog.selectFile(path.name)
                path = None
    dialog.deleteLater()
    return path and _remembered(path)


def _remembered(path: Path) -> Path:
    QSettings().setValue("folder", str(path.parent))
    return path
