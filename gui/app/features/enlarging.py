"""Showing only some of the window's cards, or one alone."""

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QBoxLayout, QPushButton

from tallyscope.gui.app.panel import FEATURES, Feature, Slot
from tallyscope.gui.widgets.controls import button

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

ANSWERS = "answers"
EVERYTHING = (ANSWERS, *(slot.value for slot in Slot))
_NAMES = {
    Slot.INSTANCE: "the &instance",
    Slot.TRIAL: "the &trial",
    Slot.MAIN: "the &main plot",
    Slot.LEFT: "the &left plot",
    Slot.RIGHT: "the &right plot",
}


@FEATURES.add
class Enlarging(Feature):
    """`shown` is what the experiment's view asks for, and `enlarged` stands in for it for a while."""

    name = "enlarging"
    rank = 50

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.shown: Collection[str] = EVERYTHING
        self.enlarged: Slot | None = None
        self.buttons: dict[Slot, QPushButton] = {}
        menu = window.menus["View"].addMenu("&Enlarge")
        for number, (slot, name) in enumerate(_NAMES.items(), 1):
            window.add_action(menu, f"Enlarge {name}", partial(self.toggle, slot), f"Ctrl+{number}")
            keys = QKeySequence(f"Ctrl+{number}").toString(QKeySequence.SequenceFormat.NativeText)
            help = f"Enlarge this card, or put it back ({keys})."
            self.buttons[slot] = button("⤢", partial(self.toggle, slot), "tab", help)
            self.buttons[slot].setAccessibleName(f"Enlarge {name.replace('&', '')}")
            window.cards[slot].header.addSpacing(6)
            window.cards[slot].header.addWidget(self.buttons[slot])
        window.add_action("View", "Show e&very card", partial(self.show_only, EVERYTHING), "Ctrl+0")
        self.session.document.opened.connect(self._follow_view)
        self._follow_view()

    @property
    def visible(self) -> list[str]:
        return [self.enlarged.value] if self.enlarged else list(self.shown)

    def _follow_view(self) -> None:
        asked = self.session.experiment.view.get("cards")
        known = [part for part in EVERYTHING if isinstance(asked, list) and part in asked]
        self.show_only(known if set(known) - {ANSWERS} else EVERYTHING)

    def show_only(self, parts: Collection[str]) -> None:
        self.shown, self.enlarged = parts, None
        self._arrange()

    def toggle(self, slot: Slot) -> None:
        if self.visible != [slot]:
            self.enlarged = slot
        elif self.enlarged and list(self.shown) != [slot]:
            self.enlarged = None
        else:
            self.shown, self.enlarged = EVERYTHING, None
        self._arrange()

    def _arrange(self) -> None:
        window, parts = self.window, set(self.visible)
        for slot, card in window.cards.items():
            card.setVisible(slot in parts)
            self.buttons[slot].setText("⤡" if parts == {slot} else "⤢")
        window.sidebar.setVisible(bool(parts & {Slot.INSTANCE, Slot.TRIAL}))
        window.lower_cards.setVisible(bool(parts & {Slot.LEFT, Slot.RIGHT}))
        has_plots = bool(parts & {Slot.MAIN, Slot.LEFT, Slot.RIGHT})
        window.answers.setVisible(ANSWERS in parts and has_plots)
        stack, directions = window.sidebar.layout(), QBoxLayout.Direction
        assert isinstance(stack, QBoxLayout)
        stack.setDirection(directions.TopToBottom if has_plots else directions.LeftToRight)
        window.fit_sidebar()
