"""What the tabs that edit an instance share."""

from typing import ClassVar

from PySide6.QtWidgets import QMenu

from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import Panel, Slot
from tallyscope.gui.widgets.theme import theme

_TABLE_STYLE = """
QTableView, QHeaderView, QTableCornerButton::section {{ background: {card}; border: none; border-radius: 0; }}
QHeaderView::section {{ background: {card}; color: {muted}; border: none; padding: 0 3px; }}
QHeaderView::section:hover {{ color: {accent}; }}
"""


class Editor(Panel):
    """A tab of the instance's card, for one type of instance."""

    slot = Slot.INSTANCE
    live = False  # it is refreshed besides whenever another state is shown
    instance_type: ClassVar[type]

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return isinstance(frame.experiment.instance, cls.instance_type)

    def fill_menu(self, menu: QMenu) -> None:
        """Its part of the Edit menu, beyond its buttons, which are listed there anyway."""


def table_style() -> str:
    """The stylesheet of an editor's table, in the present palette."""
    return _TABLE_STYLE.format(**vars(theme.palette))


def as_sentence(phrase: str) -> str:
    """A phrase with a capital and a full stop."""
    return f"{phrase[:1].upper()}{phrase[1:]}{'' if phrase.endswith(('.', '?')) else '.'}"
