"""File ▸ Export: the instance, the samples, and any plot as a picture or as its data."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.files import replacing
from tallyscope.engine.formats.samples.writing import csv_rows, sample_lines
from tallyscope.engine.formats.writing import instance_exports, model_exports
from tallyscope.engine.run.debugging.inputs import check_not_an_input
from tallyscope.engine.run.sampling import sample_blocks
from tallyscope.engine.samplers.external.source import External
from tallyscope.gui.app.card_images import PICTURE_KINDS, card_picture, view_picture
from tallyscope.gui.app.features.saving import suggested_stem
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.app.tabs import TabCard
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.widgets.controls import add_choice, live_menu
from tallyscope.gui.widgets.file_dialog import choose_destination

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_MOST_SAMPLES, _MOST_VALUES = 1_000_000, 50_000_000
_ROWS_AT_ONCE = 5000
_CSV = {".csv": "CSV table"}


@FEATURES.add
class Exporting(Feature):
    """Asks where each export goes, and writes it in the background."""

    name = "exporting"
    rank = 14

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.menu = live_menu("E&xport", self.fill, window)
        window.menus["File"].addMenu(self.menu)

    def fill(self, menu: QMenu) -> None:
        """Lists what can be exported now."""
        frame = self.session.frame
        add_choice(menu, "Instance…", self._export_instance, "In a format that other programs read.")
        add_choice(
            menu, "Samples…", self._export_samples, "Those of a built-in sampler's run so far, as CSV."
        )
        built_in = bool(frame.snapshots) and not issubclass(frame.snapshot.sampler, External)
        menu.actions()[-1].setEnabled(built_in and frame.snapshot.samples > 0)
        menu.addSeparator()
        add_choice(menu, "Picture of the whole view…", self._export_view, "As PNG, SVG or PDF.")
        pictures, tables = menu.addMenu("Picture of"), menu.addMenu("Data of")
        for card in self.window.cards.values():
            if card.panel and card.isVisible():
                title = f"{card.panel.title_for(frame)}…"
                add_choice(pictures, title, partial(self._export_card, card))
                if card.panel.table() is not None:
                    add_choice(tables, title, partial(self._export_table, card))
        tables.setEnabled(not tables.isEmpty())

    def ask(self, what: str, kinds: dict[str, str]) -> Path | None:
        """For a file to export to."""
        stem = suggested_stem(self.window) + ("" if what == "instance" else f"-{what}")
        return choose_destination(self.window, "Export", stem, kinds)

    def write(
        self,
        path: Path,
        pieces: Callable[[Budget], Iterable[bytes]],
        remark: str = "",
        failed: Callable[[str], object] | None = None,
    ) -> Task:
        """In the background. `failed` is given the reason, in place of the banner."""
        experiment, source = self.session.experiment, self.session.document.path

        def write(budget: Budget) -> None:
            check_not_an_input(path, experiment, source)
            with budget.limited(math.inf) as own, replacing(path) as file:
                for piece in pieces(own):
                    own.check()
                    file.write(piece)

        self.session.tell(f"Exporting {path.name}…")
        return self.session.background(
            write,
            lambda _: self.session.tell(f"Exported {path.name}{remark}."),
            failed or (lambda reason: self.session.complain(f"Not exported: {reason}")),
        )

    def _export_instance(self) -> None:
        problem = self.session.frame.problem if self.session.is_current else None
        found = instance_exports(self.session.experiment.instance) + (
            model_exports(problem) if problem else []
        )
        if not found:
            self.session.complain("There is no file format for this kind of instance.")
            return
        offered = {export.suffix: export for export in found}
        titles = {
            suffix: each.title.removeprefix("an ").removeprefix("a ") for suffix, each in offered.items()
        }
        if path := self.ask(
            "instance", {suffix: text[0].upper() + text[1:] for suffix, text in titles.items()}
        ):
            export = offered[path.suffix.lower()]
            remark = f"; this format has no {export.loses}" if export.loses else ""
            self.write(path, lambda _: [export.text().encode()], remark)

    def _export_samples(self) -> None:
        """A run keeps only tallies, so its samples are drawn again from its seed."""
        snapshot, experiment = self.session.frame.snapshot, self.session.frame.experiment
        options, seed = experiment.samplers[0].options, experiment.seed
        problem, reference = snapshot.problem, snapshot.truth.reference if snapshot.truth else None
        n = min(snapshot.samples, _MOST_SAMPLES, _MOST_VALUES // max(1, len(problem.variables)))

        def lines(budget: Budget) -> Iterable[bytes]:
            sampler = snapshot.sampler(problem, options, reference, budget)
            return sample_lines(problem, sample_blocks(sampler, n, seed, 1, patient=True), as_csv=True)

        if path := self.ask("samples", _CSV):
            cut = f"the first {n:,} of {snapshot.samples:,} samples; `tallyscope sample` writes any number"
            self.write(path, lines, f", with {cut if n < snapshot.samples else plural(n, 'sample')}")

    def _export_view(self) -> None:
        if path := self.ask("view", PICTURE_KINDS):
            picture = view_picture(self.window, path.suffix.lower())
            self.write(path, lambda _: [picture()])

    def _export_card(self, card: TabCard) -> None:
        if card.panel and (path := self.ask(card.panel.name, PICTURE_KINDS)) and card.panel:
            picture = card_picture(card, path.suffix.lower())
            self.write(path, lambda _: [picture()])

    def _export_table(self, card: TabCard) -> None:
        if card.panel:
            rows = iter(card.panel.table() or ())
            first = list(islice(rows, _ROWS_AT_ONCE))  # before the run moves on
            if path := self.ask(card.panel.name, _CSV):
                self.write(path, lambda _: [csv_rows(chain(first, rows))])
