"""Asking where to write a file."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget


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
        if path.suffix.lower() not in kinds:  # as in "beta 0.4"
            path = path.with_name(f"{path.name}.{dialog.defaultSuffix()}")
            if path.exists():
                dialog.selectFile(path.name)
                path = None
    dialog.deleteLater()
    if path:
        QSettings().setValue("folder", str(path.parent))
    return path
