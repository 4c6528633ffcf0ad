"""Writing and showing an experiment's caption, such as a question for homework."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit

from tallyscope.gui.app.panel import FEATURES, Feature, feature_of
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.editors.typed_text import TypedText
from tallyscope.gui.teaching.caption import Caption
from tallyscope.gui.teaching.player import Player
from tallyscope.gui.teaching.typesetting import caption_text
from tallyscope.gui.widgets.controls import Card, button, column, label, row
from tallyscope.gui.widgets.glyphs import Glyph
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_HINT = "Markdown, with $TeX$ for mathematics. Begin a line with > for something to try."


@FEATURES.add
class Writing(Feature):
    """Edits the title and caption, and shows them above the cards."""

    name = "writing"
    rank = 64

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.title = QLineEdit(placeholderText="Title")
        self.title.setAccessibleName("Title")
        self.text = TypedText(self.session, "Caption", "caption", caption_text, self._accept)
        self.text.setPlaceholderText(_HINT)
        self.caption = Caption()
        self._put_away = False
        self._typesetting: Task | None = None
        self._wanted = ""  # the caption that is on show, or soon will be
        top = row(label("Caption", "heading"), self.title, button("Done", self.close_editor))
        self.card = Card(column(top, self.text, self.text.message))
        away = button("", self._put_caption_away, "link", "Put the caption away.")
        Glyph(away, "close")
        away.setAccessibleName("Put the caption away")
        shown = row(self.caption, button("Edit", self.open_editor, "link", "Write the caption."), away)
        shown.setStretch(0, 1)
        self.caption_card = Card(shown)
        for card in (self.card, self.caption_card):
            card.hide()
            window.strips.addWidget(card)
        menu = window.menus["Lesson"]
        menu.addSeparator()
        window.add_action(menu, "Write the c&aption", self.open_editor)
        self.title.textEdited.connect(self._retitle)
        self.session.document.opened.connect(self._opened)
        self.session.document.changed.connect(self._follow_document)
        window.rearranged.connect(self._show_caption)

    def open_editor(self) -> None:
        """Shows the fields, ready for typing."""
        self.text.setFixedHeight(theme.px(66))
        self._put_away = False
        self.card.show()
        self._follow_document()
        self.text.setFocus()

    def close_editor(self) -> None:
        """Takes what was typed, and puts the fields away."""
        self.text.settle()
        self.window.setFocus()
        self.card.hide()
        self._show_caption()

    def _opened(self) -> None:
        self._put_away = False
        self.card.hide()

    def _put_caption_away(self) -> None:
        self._put_away = True
        self._show_caption()

    def _retitle(self, title: str) -> None:
        self.session.document.retitle(title)
        self.title.setModified(False)  # which leaves undoing to the document

    def _accept(self, _: object) -> None:
        with self.text.accepting():
            self.session.document.edit(caption=self.text.settled)

    def _follow_document(self) -> None:
        experiment = self.session.experiment
        if self.title.text() != experiment.title:
            self.title.setText(experiment.title)
        if self.text.settled != experiment.caption:
            self.text.display(experiment.caption)
        self.session.soon(self._show_caption)

    def _show_caption(self) -> None:
        """The user's own, or any while it is being written. A lesson shows its captions itself."""
        shown = not (self._put_away or feature_of(self.window, Player).lesson) and (
            self.session.document.caption_is_own or not self.card.isHidden()
        )
        if (caption := self.session.experiment.caption if shown else "") == self._wanted:
            return
        self._wanted = caption
        if self._typesetting:
            self._typesetting.cancel()

        def show(_: object) -> None:
            self.caption_card.setVisible(bool(caption))
            self.caption.display(caption)

        self._typesetting = self.session.background(lambda _: caption_text(caption), show)
