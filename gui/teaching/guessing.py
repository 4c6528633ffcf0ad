"""Hiding everything exact until the class has guessed."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QSizePolicy

from tallyscope.engine.core.errors import InputError
from tallyscope.engine.studies.guess import judge_guesses, read_guesses
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.widgets.controls import Card, button, column, row, set_role
from tallyscope.gui.widgets.live_text import LiveText

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_INVITATION = "The class's guess at the answer"


@FEATURES.add
class Guessing(Feature):
    """Takes the class's guesses, and sets them beside the answer."""

    name = "guessing"
    rank = 40

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.heading, self.guess = (
            LiveText(),
            QLineEdit(placeholderText="one or more: 20 45 2^6", maxLength=2000),
        )
        self.guess.setAccessibleName(_INVITATION)
        self.guess.returnPressed.connect(self.reveal)
        self.reveal_button = button("Reveal", self.reveal, "primary", "Show the exact answer (H).")
        self.card = Card(column(self.heading, row(self.guess, self.reveal_button), None))
        self.card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        window.answers.row.addWidget(self.card, 41)
        self.action = window.add_action("View", "&Hide the answer", self._toggle, "H")
        self.action.setCheckable(True)
        self._waiting: list[float] = []  # guesses at a count that is still being computed
        self._by_view = False
        self.session.document.opened.connect(self._follow_view)
        self.session.frame_changed.connect(self._judge)
        window.view_extras.append(self._view)
        self._follow_view()

    def _view(self) -> dict[str, object]:
        hidden, paced = self.session.hide_answer, self.session.experiment.view.keys() & {"speed", "trials"}
        pause = {"trials": 0} if hidden and not paced else {}  # or the estimate would give it away
        return {"hide_answer": hidden or None, "guess": self.guess.text() or None, **pause}

    def _follow_view(self) -> None:
        """Hiding by hand outlasts opening, so that a lecturer can hide first."""
        view = self.session.experiment.view
        by_hand = self.session.hide_answer and not self._by_view
        self._by_view = view.get("hide_answer") is True
        self.set_hidden(self._by_view or by_hand)
        if self._by_view and isinstance(guess := view.get("guess"), str):
            self.guess.setText(guess)

    def _toggle(self) -> None:
        if self.session.hide_answer:
            self.reveal()
        else:
            self._by_view = False
            self.set_hidden(True)

    def set_hidden(self, hidden: bool) -> None:
        """Hides the answer and asks for guesses, or shows it."""
        self._waiting = []
        self.session.hide_answer = hidden
        self.action.setChecked(hidden)
        self.guess.clear()
        self.guess.clearFocus()
        set_role(self.guess, "")
        self.heading.set_text(_INVITATION, "muted")
        if self.card.isHidden() == hidden:
            self.window.setFocus()
            self.window.notice.hide()  # it may hold the last guess's verdict
            self.card.setVisible(hidden)

    def reveal(self) -> None:
        """Shows the answer, unless the guesses cannot be read."""
        try:
            guesses = read_guesses(self.guess.text())
        except InputError as error:
            set_role(self.guess, "wrong")
            self.heading.set_text(str(error), "bad")
            self.action.setChecked(True)
            return
        self.set_hidden(False)
        self._waiting = guesses
        self._judge()

    def _judge(self) -> None:
        truth = self.session.frame.truth
        if self._waiting and truth and self.session.is_current:
            self.session.tell(judge_guesses(self._waiting, truth.count))
            self._waiting = []
