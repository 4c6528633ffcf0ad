"""The distribution's code, with the line that failed."""

import re
from pathlib import Path

from PySide6.QtGui import QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy, QTextEdit

from tallyscope.engine.instances.distribution import Distribution
from tallyscope.engine.samplers.external.distributions import allow_instance, awaits_permission
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.models.custom.files import on_disk, write_allowed
from tallyscope.gui.widgets.controls import button, column, label, row
from tallyscope.gui.widgets.theme import theme


@PANELS.add
class CodePanel(Panel):
    """It only shows the code, which users change in their own editors."""

    name = "code"
    slot = Slot.INSTANCE
    rank = 30
    title = "Code"
    help = "The Python that defines this distribution. Each save of its file runs it again."
    live = False

    def __init__(self, session: Session):
        super().__init__(session)
        self._shown: tuple[object, ...] = ()
        self.code = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.code.setAccessibleName("The distribution’s code")
        self.note = label(role="note", wrap=True)
        self.run = button("Run it", self._run, "link", "It can do anything that you can.")
        self.reset = button("Reset parameters", lambda: session.document.edit(settings={}), "link")
        self.copy = button("Edit a copy…", self._copy, "link", "Write it to a file, for you to change.")
        actions = row(self.note, self.run, self.reset, self.copy)
        actions.setStretch(0, 1)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setLayout(column(self.code, actions))

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return isinstance(frame.experiment.instance, Distribution)

    def _run(self) -> None:
        allow_instance(self.session.experiment.instance)
        self.session.restart()

    def _copy(self) -> None:
        distribution = self.session.experiment.instance
        if written := write_allowed(self, self.session, Path(distribution.file).stem, distribution.source):
            self.session.document.edit(instance=written)

    def refresh(self, frame: Frame) -> None:
        distribution = frame.experiment.instance
        if (subject := (distribution, frame.error, theme.palette, theme.scale)) == self._shown:
            return
        self._shown, name = subject, Path(distribution.file).name
        self.code.setFont(theme.font(11, fixed=True))
        if self.code.toPlainText() != distribution.source:
            self.code.setPlainText(distribution.source)
        place = re.match(rf"{re.escape(name)}, line (\d+):", frame.error)
        self.code.setExtraSelections([self._marked(int(place[1]))] if place else [])
        waiting, followed = awaits_permission(distribution), on_disk(distribution.file) == distribution
        self.note.setText("" if frame.error else f"Save {name} to rerun it." if followed else "")
        self.run.setVisible(waiting)
        self.reset.setVisible(bool(frame.error and frame.experiment.settings) and not waiting)
        self.copy.setVisible(not followed and not waiting)

    def _marked(self, line: int) -> QTextEdit.ExtraSelection:
        mark = QTextEdit.ExtraSelection()
        mark.cursor = QTextCursor(self.code.document().findBlockByNumber(line - 1))
        mark.format.setBackground(theme.tint("bad", 0.2))
        mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        self.code.setTextCursor(mark.cursor)
        self.code.centerCursor()
        return mark
