"""The buttons of the tabs on show, repeated in the menus."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QMenu, QPushButton, QWidget

from tallyscope.gui.app.panel import FEATURES, Feature, Slot
from tallyscope.gui.editors.chips import ConditionChips
from tallyscope.gui.editors.editor import Editor
from tallyscope.gui.widgets.controls import add_choice, live_menu, menu_text

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window


@FEATURES.add
class TabMenus(Feature):
    """Lists each visible button in a menu, so that the keyboard can reach it."""

    name = "tab-menus"
    rank = 42

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.editor = live_menu("This &editor", self._fill_editor, window)
        self.others = live_menu("&This view", self._fill_others, window)
        window.menus["Edit"].addMenu(self.editor)
        window.menus["Run"].addMenu(self.others)

    def _fill_editor(self, menu: QMenu) -> None:
        if (panel := self.window.cards[Slot.INSTANCE].panel) and panel.isEnabled():
            if isinstance(panel, Editor):
                panel.fill_menu(menu)
            menu.addSeparator()
            offered = (*self.window.menus["Edit"].actions(), *menu.actions())
            _repeat(menu, _buttons(panel), {words_of(action) for action in offered})
        _never_empty(menu)

    def _fill_others(self, menu: QMenu) -> None:
        window = self.window
        parts: dict[str, QWidget] = {window.answers.exact.heading.text(): window.answers.exact}
        for card in window.cards.values():
            if card.panel and card.slot is not Slot.INSTANCE:
                parts[card.panel.title_for(self.session.frame)] = card.panel
        for title, part in parts.items():
            if buttons := _buttons(part):
                menu.addSeparator()
                menu.addAction(menu_text(title)).setEnabled(False)
                _repeat(menu, buttons)
        _never_empty(menu)


def words_of(control: QAction | QAbstractButton) -> str:
    """A control's text, without its shortcut or marks."""
    return control.text().partition("\t")[0].replace("&", "").strip(" ▾…")


def _buttons(part: QWidget) -> list[QAbstractButton]:
    """Edit ▸ Condition on… stands for the chips."""
    found = part.findChildren(QAbstractButton)
    shown = (each for each in found if each.isVisibleTo(part) and each.window() is part.window())
    return [each for each in shown if words_of(each) and not isinstance(each.parent(), ConditionChips)]


def _repeat(menu: QMenu, buttons: list[QAbstractButton], offered: Collection[str] = ()) -> None:
    for control in (each for each in buttons if words_of(each) not in offered):
        if isinstance(control, QPushButton) and control.menu():
            menu.addMenu(control.menu())
        else:
            checked = control.isChecked() if control.isCheckable() else None
            add_choice(menu, words_of(control), control.click, control.accessibleDescription(), checked)
        menu.actions()[-1].setEnabled(control.isEnabled())


def _never_empty(menu: QMenu) -> None:
    if not any(action.text() for action in menu.actions()):
        menu.addAction("It has no buttons").setEnabled(False)
