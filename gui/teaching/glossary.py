"""Help: what each term and plot means, and the keys."""

import html
from collections.abc import Iterable
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QLineEdit

from tallyscope.engine.run.examples import RESOURCES
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.teaching.caption import RichText
from tallyscope.gui.widgets.controls import column, row
from tallyscope.gui.widgets.sheet import Sheet

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

Entries = Iterable[tuple[str, str]]


@FEATURES.add
class Glossary(Feature):
    """A sheet of terms and keys that can be searched."""

    name = "glossary"
    rank = 70

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.sheet: Sheet | None = None
        window.add_action("Help", "&Terms and keys", self.open, "F1")

    def open(self) -> None:
        """Shows the sheet, ready for a search."""
        if self.sheet is None:
            self.search, self.terms, self.keys = QLineEdit(placeholderText="Search"), RichText(), RichText()
            for widget, name in ((self.search, "Search"), (self.terms, "Terms"), (self.keys, "Keys")):
                widget.setAccessibleName(name)
            self.search.textChanged.connect(self._show)
            pages = row(self.terms, self.keys, spacing=24)
            pages.setStretch(0, 68)
            pages.setStretch(1, 32)
            self.sheet = Sheet(self.window, "Terms and keys", column(self.search, pages))
        self._show()
        self.sheet.open()
        self.search.setFocus()

    def _show(self) -> None:
        import tomllib

        terms = tomllib.loads((RESOURCES / "terms.toml").read_text("utf-8"))
        found = self._section("On screen now", self._on_screen()) + self._section("Terms", terms.items())
        self.terms.display(found or "No term matches.")
        self.keys.display(self._section("Keys", self._keys()))

    def _on_screen(self) -> Entries:
        frame = self.session.frame
        chosen = [frame.problem, *(part for each in frame.snapshots for part in (each.sampler, each.method))]
        entries = [(each.title, each.summary) for each in chosen if each]
        entries += [(each.label, each.help) for owner in chosen if owner for each in owner.parameters]
        for card in self.window.cards.values():
            entries += [(kind.title_for(frame), kind.help) for kind in card.available()]
        return dict.fromkeys(entries)

    def _keys(self) -> Entries:
        for action in self.window.actions():
            if not action.shortcut().isEmpty():
                yield action.shortcut().toString(QKeySequence.SequenceFormat.NativeText), action.iconText()

    def _section(self, title: str, entries: Entries) -> str:
        wanted = self.search.text().strip().casefold()
        lines = [
            f"<tr><td width='27%'><b>{html.escape(name)}</b></td><td>{html.escape(meaning)}</td></tr>"
            for name, meaning in entries
            if wanted in f"{name} {meaning}".casefold()
        ]
        return (
            f"<h3>{title}</h3><table width='100%' cellpadding='3'>{''.join(lines)}</table>" if lines else ""
        )
