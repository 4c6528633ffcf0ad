"""Writing a scene's caption, and saving the scene into a lesson's folder."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog, QLineEdit, QPlainTextEdit

from tallyscope.engine.run.examples import RESOURCES
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.lessons import add_scene
from tallyscope.gui.features.enlarging import EVERYTHING, Enlarging
from tallyscope.gui.features.others import feature_of
from tallyscope.gui.lessons.caption import Caption
from tallyscope.gui.lessons.player import Player
from tallyscope.gui.panel import FEATURES, Feature
from tallyscope.gui.theme import theme
from tallyscope.gui.widgets import Card, button, column, label, row

if TYPE_CHECKING:
    from tallyscope.gui.window import Window

_HINT = "Markdown, with $TeX$ for mathematics. Begin a line with > for something to try."
_MILLISECONDS_TO_PREVIEW = 350


@FEATURES.add
class Writing(Feature):
    name = "writing"
    rank = 61

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.folder: Path | None = None
        self.title, self.text = QLineEdit(placeholderText="Title"), QPlainTextEdit(placeholderText=_HINT)
        self.title.setAccessibleName("Title")
        self.text.setAccessibleName("Caption")
        self.text.setTabChangesFocus(True)
        self.preview = Caption()
        self.save_button = button(
            "Save as a scene…", self.save_scene, help="Add it to a folder, as it looks now."
        )
        top = row(
            label("Caption", "heading"), self.title, self.save_button, button("Done", self.close_editor)
        )
        self.card = Card(column(top, self.text, self.preview))
        self.card.hide()
        window.strips.addWidget(self.card)
        menu = window.menus["Lesson"]
        menu.addSeparator()
        window.add_action(menu, "&Write the caption", self.open_editor)
        window.add_action(menu, "&Save as a scene…", self.save_scene)
        self._pause = QTimer(self.card, singleShot=True, interval=_MILLISECONDS_TO_PREVIEW)
        self._pause.timeout.connect(self._commit)
        self.title.textEdited.connect(lambda: self._pause.start())
        self.text.textChanged.connect(self._pause.start)
        self.session.document.opened.connect(self._opened)
        self.session.document.changed.connect(self._show)

    def open_editor(self) -> None:
        self.text.setFixedHeight(theme.px(66))
        self.card.show()
        self._show()
        self.text.setFocus()

    def close_editor(self) -> None:
        self._commit()
        self.window.setFocus()
        self.card.hide()

    def _opened(self) -> None:
        self._pause.stop()
        self.card.hide()

    def _commit(self) -> None:
        self._pause.stop()
        experiment, title, caption = self.session.experiment, self.title.text(), self.text.toPlainText()
        if not self.card.isHidden() and (title, caption) != (experiment.title, experiment.caption):
            self.session.document.edit("caption", title=title, caption=caption)

    def _show(self) -> None:
        experiment = self.session.experiment
        if self.card.isHidden() or self._pause.isActive():
            return
        if self.title.text() != experiment.title:
            self.title.setText(experiment.title)
        if self.text.toPlainText() != experiment.caption:
            self.text.setPlainText(experiment.caption)
            self._pause.stop()
        self.preview.display("" if feature_of(self.window, Player).lesson else experiment.caption)

    def scene(self) -> Experiment:
        """The experiment with its tabs, its cards and its pace, so that it opens as it looks now."""
        session, visible = self.session, feature_of(self.window, Enlarging).visible
        looks = {
            "speed": session.speed if session.pace.running else None,
            "trials": None
            if session.pace.running or not session.frame.snapshots
            else session.frame.snapshot.trials,
            "cards": visible if len(visible) < len(EVERYTHING) else None,
            "hide_answer": session.hide_answer or None,
        }
        view = self.window.view_state()
        if session.hide_answer:  # the tabs that it has put away
            view["tabs"] |= {
                slot.value: card.wanted for slot, card in self.window.cards.items() if card.wanted
            }
        view = {key: value for key, value in (view | looks).items() if value is not None}
        return replace(session.experiment, view=view)

    def save_scene(self) -> None:
        self._commit()
        scene, lesson = self.scene(), feature_of(self.window, Player).lesson
        own = lesson.path if lesson and not lesson.path.is_relative_to(RESOURCES.resolve()) else ""
        name = QFileDialog.getExistingDirectory(self.window, "The lesson's folder", str(self.folder or own))
        if name:
            folder = self.folder = Path(name)
            self.session.background(
                lambda _: add_scene(scene, folder),
                lambda path: self.session.tell(
                    f"Saved {path.name}. Open the folder {folder.name} to play it."
                ),
            )
