"""Choosing among the ways in which a file can be read."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QMenu

from tallyscope.engine.core.problem import MODELS
from tallyscope.engine.formats.previews import preview
from tallyscope.engine.formats.reading import Reading
from tallyscope.engine.run.opening import readings_of
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.widgets.controls import (
    Card,
    add_choice,
    button,
    column,
    label,
    menu_button,
    menu_text,
    row,
)

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_MOST_SHOWN = 8


@FEATURES.add
class Readings(Feature):
    """Asks about a file that fits several, and offers "Read as" while one that has a choice is open."""

    name = "readings"
    rank = 11

    def __init__(self, window: "Window"):
        super().__init__(window)
        self._offered: dict[Path, Sequence[Reading]] = {}  # for the open file, and one being asked about
        self.question, self._asking, self._choices = Card(), label(wrap=True), QGridLayout()
        self._choices.setColumnStretch(1, 1)
        self._choices.setHorizontalSpacing(12)
        heading = row(self._asking, button("Cancel", self.question.hide, "link"))
        heading.setStretch(0, 1)
        self.question.fill(column(heading, self._choices))
        self.read_as = menu_button("Read as", self._fill_menu, "link", "This file can be read in other ways.")
        window.strips.addWidget(self.question)
        window.sidebar.reading.addWidget(self.read_as, alignment=Qt.AlignmentFlag.AlignTop)
        self._put_away()
        self.session.document.opened.connect(self._put_away)
        window.file_opened.connect(self._look_for_readings)
        window.file_is_ambiguous.connect(self.ask)

    def ask(self, path: Path, readings: Sequence[Reading], how: dict[str, Any]) -> None:
        """Each reading is a button, beside its size and first edges. `how` is passed on to open it."""
        self._offered = {**self._only(self.session.document.path), path: readings}
        self._asking.setText(f"How should {path.name} be read?")
        while item := self._choices.takeAt(0):
            if old := item.widget():
                old.hide()
                old.deleteLater()
        for place, reading in enumerate(readings[:_MOST_SHOWN]):
            choose = partial(self.window.open_path, path, **how | {"format": reading.format})
            self._choices.addWidget(button(menu_text(_title(reading)), choose), place, 0)
            self._choices.addWidget(label(preview(reading.instance), "note", wrap=True), place, 1)
        self.question.show()

    def _only(self, path: Path | None) -> dict[Path, Sequence[Reading]]:
        return {each: readings for each, readings in self._offered.items() if each == path}

    def _put_away(self) -> None:
        self.question.hide()
        self.read_as.hide()

    def _look_for_readings(self, path: Path) -> None:
        def offer(readings: Sequence[Reading]) -> None:
            if readings and self.session.document.path == path:
                self._offered[path] = readings
                self.read_as.setVisible(len(readings) > 1)

        self._offered = self._only(path)
        offer(self._offered.get(path, ()))
        self.session.background(lambda _: readings_of(path), offer, lambda _: None)

    def _fill_menu(self, menu: QMenu) -> None:
        document, experiment = self.session.document, self.session.experiment
        for path, readings in self._only(document.path).items():
            for reading in readings:
                kept = {"model": experiment.model, "settings": experiment.settings}
                how = kept if MODELS[experiment.model].takes(reading.instance) else {}
                choose = partial(self.window.open_path, path, format=reading.format, **how)
                current = f"Read as {reading.kind}." in document.notes
                add_choice(menu, f"{_title(reading)}  ({preview(reading.instance)})", choose, checked=current)


def _title(reading: Reading) -> str:
    kind = reading.kind.removeprefix("an ").removeprefix("a ")
    return kind[:1].upper() + kind[1:]
