"""Answering the window's dialogs, as told or at random. What is written at random goes into one folder."""

import re
from contextlib import contextmanager
from unittest.mock import patch

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from support.window import click

Answer = QMessageBox.StandardButton


def answer(*replies):
    """Give the next dialogs these replies: a button to click, a path to choose, or None to cancel."""

    def reply():
        dialog = QApplication.activeModalWidget()
        if dialog is None:
            return QTimer.singleShot(5, reply)
        if isinstance(dialog, QMessageBox):
            click(dialog.button(replies[0]))
        elif replies[0] is None:
            dialog.reject()
        else:
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(replies[0]))
            dialog.accept()
        return answer(*replies[1:])

    if replies:
        QTimer.singleShot(0, reply)


@contextmanager
def answering_at_random(dice, folder, files):
    def destination(kinds):
        stem = dice.choice(["a", "b", "<b> 変数", "no such folder/a"])
        return str(folder / f"{stem}{dice.choice(re.findall(r'[*]([.][^ )]+)', kinds))}")

    def existing(_parent, _caption, _start="", kinds="*"):
        written = sorted(folder.glob("*.py" if "*.py" in kinds else "*"))
        choices = written if "*.py" in kinds else written + files[:5]
        return str(dice.choice([*choices, ""])), ""

    def reply(question):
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
        patch.object(QMessageBox, "exec", reply),
    ):
        yield


@contextmanager
def saving_to(path):
    """Agree to save the experiment whenever that is offered, and choose this path."""

    def reply(question):
        is_offered = question.standardButtons() & Answer.Save and "recording" not in question.text()
        return Answer.Save if is_offered else Answer.Discard

    with (
        patch.multiple(QFileDialog, exec=lambda _: True, selectedFiles=lambda _: [str(path)]),
        patch.object(QMessageBox, "exec", reply),
    ):
        yield
