"""Showing only some of the window's cards, or one alone."""

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QBoxLayout, QPushButton

from tallyscope.gui.app.panel import FEATURES, Feature, Panel, Slot
from tallyscope.gui.widgets.controls import button
from tallyscope.gui.widgets.glyphs import Glyph

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

ANSWERS = "answers"
EVERYTHING = (ANSWERS, *(slot.value for slot in Slot))
LOWER_PLOTS = "lower_plots"  # the setting that remembers whether the two lower cards are wanted
_LOWER = {Slot.LEFT.value, Slot.RIGHT.value}
_NAMES = {
    Slot.INSTANCE: "the &instance",
    Slot.TRIAL: "the &trial",
    Slot.MAIN: "the &main plot",
    Slot.LEFT: "the &left plot",
    Slot.RIGHT: "the &right plot",
}


def usual_cards() -> list[str]:
    """Those shown where a view names none."""
    lower = QSettings().value(LOWER_PLOTS, False, bool)
    return [part for part in EVERYTHING if lower or part not in _LOWER]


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
        self._glyphs: dict[Slot, Glyph] = {}
        menu = window.menus["View"].addMenu("&Enlarge")
        for number, (slot, name) in enumerate(_NAMES.items(), 1):
            window.add_action(menu, f"Enlarge {name}", partial(self.toggle, slot), f"Ctrl+{number}")
            keys = QKeySequence(f"Ctrl+{number}").toString(QKeySequence.SequenceFormat.NativeText)
            help = f"Enlarge this card, or put it back ({keys})."
            self.buttons[slot] = button("", partial(self.toggle, slot), "tab", help)
            self._glyphs[slot] = Glyph(self.buttons[slot], "enlarge")
            self.buttons[slot].setAccessibleName(f"Enlarge {name.replace('&', '')}")
            window.cards[slot].header.addSpacing(6)
            window.cards[slot].header.addWidget(self.buttons[slot])
        self.more = button(
            "More plots: the running estimate, the distance to exact and others ▾",
            partial(self.show_lower, True),
            "drawer",
            "Show two more cards, from now on.",
        )
        self.fewer = button("", partial(self.show_lower, False), "tab", "Put the two lower cards away.")
        Glyph(self.fewer, "close")
        self.fewer.setAccessibleName("Fewer plots")
        window.cards[Slot.RIGHT].header.addSpacing(6)
        window.cards[Slot.RIGHT].header.addWidget(self.fewer)
        window.plots.addWidget(self.more)
        self._lower = window.add_action(
            "View", "&More plots", lambda: self.show_lower(self._lower.isChecked())
        )
        self._lower.setCheckable(True)
        window.add_action("View", "Show e&very card", partial(self.show_only, EVERYTHING), "Ctrl+0")
        self.session.document.opened.connect(self._follow_view)
        window.view_extras.append(self._view)
        self._follow_view()

    @property
    def visible(self) -> list[str]:
        """The parts that are on screen now."""
        return [self.enlarged.value] if self.enlarged else list(self.shown)

    def _view(self) -> dict[str, object]:
        """An experiment that names its cards is saved with those now on screen."""
        return {"cards": self.visible} if "cards" in self.session.experiment.view else {}

    def _follow_view(self) -> None:
        view = self.session.experiment.view
        asked, tabs = view.get("cards"), view.get("tabs")
        known = [part for part in EVERYTHING if isinstance(asked, list) and part in asked]
        if set(known) - {ANSWERS}:
            self.show_only(known)
        else:
            self.show_only(EVERYTHING if isinstance(tabs, dict) and _LOWER & tabs.keys() else usual_cards())

    def show_lower(self, wanted: bool) -> None:
        """Show the two lower cards or put them away, and remember that."""
        QSettings().setValue(LOWER_PLOTS, wanted)
        others = [part for part in self.shown if part not in _LOWER]
        if wanted:
            self.show_only([*others, *sorted(_LOWER)])
        else:
            for slot in _LOWER:  # or a file saved now would name their tabs, and so bring them back
                self.window.cards[Slot(slot)].wanted = ""
            self.show_only(others if set(others) - {ANSWERS} else usual_cards())

    def show_tab(self, kind: type[Panel]) -> None:
        """Choose a tab, and bring its card into sight."""
        if kind.slot not in self.visible:
            wanted = {*self.shown, *(_LOWER if kind.slot in _LOWER else [kind.slot])}
            self.show_only([part for part in EVERYTHING if part in wanted])
        self.window.cards[kind.slot].select(kind.name)

    def show_only(self, parts: Collection[str]) -> None:
        """Shows these parts, with none enlarged."""
        self.shown, self.enlarged = parts, None
        self._arrange()

    def toggle(self, slot: Slot) -> None:
        """Gives one card the whole window, or brings the others back."""
        if self.visible != [slot]:
            self.enlarged = slot
        elif self.enlarged and list(self.shown) != [slot]:
            self.enlarged = None
        else:
            self.shown, self.enlarged = usual_cards(), None
        self._arrange()

    def _arrange(self) -> None:
        window, parts = self.window, set(self.visible)
        for slot, card in window.cards.items():
            card.setVisible(slot in parts)
            self._glyphs[slot].display("shrink" if parts == {slot} else "enlarge")
        window.sidebar.setVisible(bool(parts & {Slot.INSTANCE, Slot.TRIAL}))
        window.lower_cards.setVisible(bool(parts & {Slot.LEFT, Slot.RIGHT}))
        self.more.setVisible(
            parts == set(EVERYTHING) - _LOWER and "cards" not in self.session.experiment.view
        )
        self.fewer.setVisible(parts == set(EVERYTHING))
        self._lower.setChecked(bool(parts & _LOWER))
        has_plots = bool(parts & {Slot.MAIN, Slot.LEFT, Slot.RIGHT})
        window.answers.setVisible(ANSWERS in parts and has_plots)
        stack, directions = window.sidebar.layout(), QBoxLayout.Direction
        assert isinstance(stack, QBoxLayout)
        stack.setDirection(directions.TopToBottom if has_plots else directions.LeftToRight)
        window.fit_sidebar()
