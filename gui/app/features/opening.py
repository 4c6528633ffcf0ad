"""Opening a file or an example."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from tallyscope.engine.core.problem import MODELS
from tallyscope.engine.run.examples import examples
from tallyscope.engine.run.saving import read_experiment
from tallyscope.gui.app.panel import FEATURES, Feature
from tallyscope.gui.widgets.controls import add_choice, live_menu
from tallyscope.gui.widgets.file_dialog import choose_source

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window


_TOPICS = {  # by the example that each begins with
    "four-clauses": "Formulas",
    "small-ising": "Spin systems",
    "spanning-trees": "Trees and determinants",
    "dominoes": "Matchings and permanents",
    "icosian-game": "Hamiltonian cycles and paths",
    "stable-matchings": "Stable matchings",
    "langevin-bias": "Densities",
    "sampling-from-counting": "Counting and sampling",
    "mixing": "Markov chains",
    "minimum-tree": "Samplers with a bug",
}


@FEATURES.add
class Opening(Feature):
    """Offers files and examples in the File and Instance menus."""

    name = "opening"
    rank = 10

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.example_extras: list[Callable[[QMenu], None]] = []
        window.add_action("File", "&Open…", self.choose_file, QKeySequence.StandardKey.Open)
        window.menus["File"].addMenu(live_menu("&Examples", self._fill_examples, window))
        window.toolbar.instance_extras.append(self._offer)
        window.toolbar.model_extras.append(self._offer_other_models)

    def _offer(self, menu: QMenu) -> None:
        help = "A formula, graph or saved experiment. You can also drop one on the window."
        add_choice(menu, "Open a file…", self.choose_file, help)
        menu.addMenu(live_menu("Examples", self._fill_examples, menu))
        menu.addSeparator()

    def choose_file(self) -> None:
        """Asks for a file, and opens it."""
        if path := choose_source(self.window, "Open"):
            self.window.open_path(path)

    def _fill_examples(self, menu: QMenu) -> None:
        for extra in self.example_extras:
            extra(menu)
        topic = menu
        for example in examples():
            if example.name in _TOPICS:
                topic = menu.addMenu(_TOPICS[example.name])
                topic.setToolTipsVisible(True)
            add_choice(topic, example.title, partial(self.window.open_path, example.path), example.summary)

    def _offer_other_models(self, menu: QMenu) -> None:
        menu.addSeparator()
        menu.addMenu(live_menu("Others, by example", self._fill_other_models, menu))

    def _fill_other_models(self, menu: QMenu) -> None:
        """Those that do not take the open instance, each with its first example."""
        firsts: dict[str, Path] = {}
        for example in examples():
            firsts.setdefault(read_experiment(example.path).model, example.path)
        for name, path in firsts.items():
            if not (model := MODELS[name]).takes(self.session.experiment.instance):
                add_choice(menu, model.title, partial(self.window.open_path, path), model.summary)
