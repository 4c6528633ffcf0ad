"""The table φ of a Markov network on a graph, typed cell by cell."""

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QHeaderView, QTableWidget, QTableWidgetItem

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.parameters import resolve
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.models.spins.markov_network import MarkovNetwork, typed_table
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.editors.cells import TypedCells
from tallyscope.gui.editors.editor import Editor, as_sentence, table_style
from tallyscope.gui.widgets.controls import CENTRE, button, column, row
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.theme import theme

_MOST_VALUES = 16
_HINT = "Rows: the value at an edge's first end. Columns: at its second. 0 forbids a pair."


@PANELS.add
class PhiTable(Editor):
    """The tab in which φ and ψ are typed."""

    name = "phi"
    rank = 40
    title = "Table φ"
    help = (
        "An edge's weight for each pair of values at its ends, and in the last row a vertex's own weight ψ."
    )

    def __init__(self, session: Session):
        super().__init__(session)
        self.grid, self.hint = QTableWidget(), LiveText(11, lines=2)
        self.symmetric = QCheckBox("Symmetric")
        self.symmetric.setChecked(True)
        self.symmetric.setToolTip("Typing φ(a, b) also sets φ(b, a).")
        self.more = button("+ Value", lambda: self._resize(1), "chip")
        self.fewer = button("− Value", lambda: self._resize(-1), "chip")
        self._weights: Array = np.ones((1, 0))  # φ, and ψ beneath it
        self._subject: object = None
        self.grid.setAccessibleName("The table φ")
        self.grid.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.grid.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        self.grid.setCornerButtonEnabled(False)
        self._cells = TypedCells(self.grid, Drafts(session.document, "settings/phi"), _weight, self._put)
        self._cells.explained.connect(self._explain)
        self.setLayout(
            column(
                self.grid, self.hint, row(self.more, self.fewer, None, self.symmetric, spacing=4), spacing=3
            )
        )

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return frame.experiment.model == MarkovNetwork.name and isinstance(frame.experiment.instance, Graph)

    def refresh(self, frame: Frame) -> None:
        experiment = self.session.experiment
        if (
            subject := (experiment.settings, theme.palette)
        ) == self._subject or experiment.model != MarkovNetwork.name:
            return
        self._subject = subject
        self.grid.setStyleSheet(table_style())
        try:
            self._weights = _weights(resolve(MarkovNetwork.parameters, experiment.settings, "φ"))
            self._explain(self._cells.error())
        except InputError as error:
            self._weights = np.ones((1, 0))
            self.hint.set_text(as_sentence(error.cause), "bad")
        self._fill()

    def _fill(self) -> None:
        phi, names = self._weights[:-1], [str(value) for value in range(self._weights.shape[1])]
        self.more.setEnabled(0 < len(phi) < _MOST_VALUES)
        self.fewer.setEnabled(len(phi) > 1)
        if not np.array_equal(phi, phi.T):
            self.symmetric.setChecked(False)
        with QSignalBlocker(self.grid):
            self.grid.setRowCount(len(names) + 1)
            self.grid.setColumnCount(len(names))
            self.grid.setHorizontalHeaderLabels(names)
            self.grid.setVerticalHeaderLabels([*names, "ψ"])
            for (line, place), weight in np.ndenumerate(self._weights):
                item = self.grid.item(line, place)
                if item is None:
                    self.grid.setItem(line, place, item := QTableWidgetItem())
                item.setText(_text(np.array([[weight]])))
                item.setTextAlignment(CENTRE)

    def _explain(self, error: str) -> None:
        self.hint.set_text(error or _HINT, "bad" if error else "muted")

    def _put(self, line: int, place: int, weight: float) -> None:
        weights = self._weights.copy()
        weights[line, place] = weight
        if self.symmetric.isChecked() and line < weights.shape[1]:
            weights[place, line] = weight
        self._commit(weights)

    def _resize(self, change: int) -> None:
        size = self._weights.shape[1] + change
        kept, weights = min(size, size - change), np.ones((size + 1, size))
        weights[:kept, :kept], weights[-1, :kept] = self._weights[:kept, :kept], self._weights[-1, :kept]
        self._commit(weights)

    def _commit(self, weights: Array) -> None:
        experiment = self.session.experiment
        psi = "" if (weights[-1] == 1).all() else _text(weights[-1:])
        pins = {
            name: value
            for name, value in experiment.pins.items()
            if str(value) in map(str, range(weights.shape[1]))
        }
        self._subject = None
        self.session.document.edit(settings={"phi": _text(weights[:-1]), "psi": psi}, pins=pins)
        self.refresh(self.session.frame)


def _weight(text: str) -> float:
    if (typed := typed_table(text)).size != 1:
        raise InputError("each cell holds one number, such as 2 or 0.5")
    return float(typed.item())


def _weights(settings: dict[str, str]) -> Array:
    phi, psi = typed_table(settings["phi"]), typed_table(settings["psi"]).ravel()
    if phi.shape != (len(phi), len(phi)) or len(psi) not in (0, len(phi)):
        raise InputError("φ must be square, with one weight in ψ for each of its rows; mend them below")
    if len(phi) > _MOST_VALUES:
        raise InputError(f"this table holds at most {_MOST_VALUES} values; type a larger φ below")
    return np.vstack([phi, psi if len(psi) else np.ones(len(phi))])


def _text(table: Array) -> str:
    return "; ".join(" ".join(repr(weight).removesuffix(".0") for weight in line) for line in table.tolist())
