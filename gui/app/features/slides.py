"""One card as a picture of a chosen size, with type that can be read on a slide."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QMenu

from tallyscope.engine.core.parameters import Parameter
from tallyscope.gui.app.card_images import PICTURE_KINDS, Encoder, card_picture, slide_scale
from tallyscope.gui.app.features.exporting import Exporting
from tallyscope.gui.app.panel import FEATURES, Feature, feature_of
from tallyscope.gui.app.tabs import TabCard
from tallyscope.gui.widgets.controls import Popup, add_choice, button, column, label, live_menu
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.forms import ParameterForm
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_UNLIMITED = 2**24 - 1  # Qt's largest size
_CHOICES = (
    Parameter("width", int, 1920, "In pixels.", 300, 5000),
    Parameter("height", int, 1080, "In pixels.", 200, 5000),
    Parameter("large", bool, True, "Type and lines large enough for a slide.", symbol="large type"),
)


@FEATURES.add
class Slides(Feature):
    """The choices last as long as the window."""

    name = "slides"
    rank = 44

    def __init__(self, window: "Window"):
        super().__init__(window)
        self._chosen = {each.name: each.default for each in _CHOICES}
        window.menus["File"].addMenu(live_menu("Picture for a s&lide", self._fill, window))
        for card in window.cards.values():
            card.addAction("Picture for a slide…").triggered.connect(partial(self._offer, card))

    def _fill(self, menu: QMenu) -> None:
        for card in self.window.cards.values():
            if card.panel and card.isVisible():
                add_choice(menu, f"{card.panel.title_for(self.session.frame)}…", partial(self._offer, card))

    def _offer(self, card: TabCard, *_: object) -> None:
        form = ParameterForm(Drafts(self.session.document, "view/slide"))
        form.display(_CHOICES, self._chosen)
        form.edited.connect(self._chosen.__setitem__)
        form.setMinimumWidth(theme.px(240))

        def go_on() -> None:
            if form.hand_in():
                popup.close()
                self.session.soon(partial(self.save, card))

        save = button("Save…", go_on, "primary")
        popup = Popup(card.strip, column(label("Picture for a slide", "heading"), form, save))

    def save(self, card: TabCard) -> None:
        """Asks for a file, and writes the card to it at the chosen size."""
        exporting = feature_of(self.window, Exporting)
        if card.panel and (path := exporting.ask(card.panel.name, PICTURE_KINDS)) and card.panel:
            picture = _resized_picture(card, path.suffix.lower(), **self._chosen)
            exporting.write(path, lambda _: [picture()])


def _resized_picture(card: TabCard, suffix: str, width: int, height: int, large: bool) -> Encoder:
    """The card takes this size for a moment, in which the screen is not painted."""
    usual, layout = theme.scale, card.window().layout()
    assert layout
    layout.setEnabled(False)  # or the large type would stretch the window
    theme.apply(scale=slide_scale(width, height, alone=True) if large else 1)
    card.setFixedSize(width, height)
    try:
        card.update_now()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        return card_picture(card, suffix, 1)
    finally:
        card.setMinimumSize(0, 0)
        card.setMaximumSize(_UNLIMITED, _UNLIMITED)
        theme.apply(scale=usual)
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        layout.setEnabled(True)
        layout.invalidate()
