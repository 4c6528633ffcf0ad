"""Answering the window's dialogs at random. Whatever is written goes into one folder."""

import re
from contextlib import contextmanager
from unittest.mock import patch

from PySide6.QtWidgets import QFileDialog, QMessageBox

Answer = QMessageBox.StandardButton


@contextmanager
def answering_at_random(dice, folder, files):
    def destination(kinds):
        stem = dice.choice(["a", "b", "<b> 変数", "no such folder/a"])
        return str(folder / f"{stem}{dice.choice(re.findall(r'[*]([.][^ )]+)', kinds))}")

    def existing(_parent, _caption, _start="", kinds="*"):
        written = sorted(folder.glob("*.py" if "*.py" in kinds else "*"))
        choices = written if "*.py" in kinds else written + files[:5]
        return str(dice.choice([*choices, ""])), ""

    def answer(question):
        offered = [Answer.Save, Answer.Cancel, *[Answer.Discard] * 5]
        return dice.choice([each for each in offered if question.standardButtons() & each])

    with (
        patch.multiple(
            QFileDialog,
            exec=lambda _: dice.random() < 0.9,
            selectedFiles=lambda dialog: [destination(" ".join(dialog.nameFilters()))],
            getOpenFileName=existing,
            getExistingDirectory=lambda *_: dice.choice([str(folder), ""]),
        ),
        patch.object(QMessageBox, "exec", answer),
    ):
        yield
