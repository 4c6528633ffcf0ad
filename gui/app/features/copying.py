"""A right-click on any card copies its plot, as a picture or as numbers."""

from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMenu

from tallyscope.engine.formats.samples.writing import csv_rows
from tallyscope.gui.app.card_images import card_picture
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.app.tabs import TabCard
from tallyscope.gui.widgets.controls import add_choice, live_menu

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_MOST_ROWS = 5000


@FEATURES.add
class Copying(Feature):
    """An editor with a menu of its own finds the same command among its card's actions."""

    name = "copying"
    rank = 43

    def __init__(self, window: "Window"):
        super().__init__(window)
        for card in window.cards.values():
            card.addAction("Copy the picture").triggered.connect(partial(self._copy_picture, card))
            card.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            card.customContextMenuRequested.connect(partial(self._offer, card))
        window.menus["Edit"].addMenu(live_menu("Copy the &picture of", self._fill_cards, window))

    def _fill_cards(self, menu: QMenu) -> None:
        for card in self.window.cards.values():
            if card.panel and card.isVisible():
                add_choice(menu, card.panel.title_for(self.session.frame), partial(self._copy_picture, card))

    def _offer(self, card: TabCard, point: QPoint) -> None:
        if card.panel:
            menu = QMenu(card)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addActions(card.actions())
            if card.panel.table() is not None:
                add_choice(menu, "Copy the data", partial(self._copy_data, card))
            menu.popup(card.mapToGlobal(point))

    def _copy_picture(self, card: TabCard, *_: object) -> None:
        if card.panel:
            QApplication.clipboard().setImage(QImage.fromData(card_picture(card, ".png")()))
            self.session.tell("Copied the picture.")

    def _copy_data(self, card: TabCard) -> None:
        rows = list(islice((card.panel and card.panel.table()) or (), _MOST_ROWS + 1))
        if len(rows) > _MOST_ROWS:
            self.session.complain(f"This plot has over {_MOST_ROWS:,} rows. Use File ▸ Export ▸ Data of.")
        else:
            QApplication.clipboard().setText(csv_rows(rows).decode())
            self.session.tell("Copied the data, as CSV.")
