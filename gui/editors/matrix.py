"""Typing and pasting a matrix."""

import math
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QCheckBox, QHeaderView, QSpinBox, QTableView

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import number
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.instances.matrix import MAX_MATRIX_ROWS, Matrix
from tallyscope.engine.instances.points import Points
from tallyscope.gui.app.document import Document
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.editors.cells import Index, TypedCells
from tallyscope.gui.editors.editor import Editor
from tallyscope.gui.widgets.controls import CENTRE, column, label, row, show_text, tip
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.theme import theme

Role = Qt.ItemDataRole


class MatrixModel(QAbstractTableModel):
    """A matrix's entries and names, for a table view."""

    def __init__(self) -> None:
        super().__init__()
        self.matrix = Matrix(np.empty((0, 0)))

    def display(self, matrix: Matrix) -> None:
        """Shows this matrix, and keeps the selection if its shape is the same."""
        if matrix.entries.shape == self.matrix.entries.shape and matrix.names == self.matrix.names:
            self.matrix = matrix  # a reset would lose the cursor
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, self.columnCount() - 1))
        else:
            self.beginResetModel()
            self.matrix = matrix
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return self.matrix.entries.shape[0]

    def columnCount(self, parent: Index | None = None) -> int:
        return self.matrix.entries.shape[1]

    def flags(self, index: Index) -> Qt.ItemFlag:
        """Every entry can be edited."""
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        names = self.matrix.names if orientation == Qt.Orientation.Vertical else None
        return (names[section][:12] if names else str(section)) if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        """An entry: rounded to be read, and in full to be edited."""
        value = float(self.matrix.entries[index.row(), index.column()])
        if role == Role.DisplayRole:
            return number(value, 3)
        if role in (Role.EditRole, Role.ToolTipRole):
            return repr(value).removesuffix(".0")
        if role == Role.ForegroundRole:
            return theme.colour("ink" if value else "muted")
        return CENTRE if role == Role.TextAlignmentRole else None


class MatrixTable(QTableView):
    """The view of the entries, with its keys."""

    def __init__(self, editor: "MatrixEditor"):
        super().__init__()
        self._editor = editor
        self.setAccessibleName("The matrix's entries")
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setMinimumHeight(1)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setMinimumSectionSize(1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (ranges := self.selectionModel().selection()):
            super().keyPressEvent(event)
            return
        span, entries = ranges.at(0), self._editor.entries
        block = entries[span.top() : span.bottom() + 1, span.left() : span.right() + 1]
        if event.matches(QKeySequence.StandardKey.Copy):
            QApplication.clipboard().setText("\n".join("\t".join(map(repr, line)) for line in block.tolist()))
        elif event.matches(QKeySequence.StandardKey.Paste):
            self._editor.paste(span.top(), span.left(), QApplication.clipboard().text())
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._editor.put(span.top(), span.left(), np.zeros_like(block))
        else:
            super().keyPressEvent(event)


class _Order(QSpinBox):
    """The matrix's size, which is not changed until the whole number has been typed."""

    _KEY = "instance/order"

    def __init__(self, document: Document):
        super().__init__(minimum=1, maximum=MAX_MATRIX_ROWS)
        self._document = document
        self.setKeyboardTracking(False)
        self.setAccessibleName("Order")
        self.lineEdit().textEdited.connect(partial(document.keep_draft, self._KEY))
        self.editingFinished.connect(self._hand_in)
        document.settling.connect(self._hand_in)

    def display(self, order: int) -> None:
        text = self._document.experiment.drafts.get(self._KEY, str(order))
        if (order, text) != (self.value(), self.text()):
            with QSignalBlocker(self):
                self.setValue(order)
                self.lineEdit().setText(text)

    def accepting(self) -> AbstractContextManager[None]:
        return self._document.accepting(self._KEY)

    def _hand_in(self) -> None:
        with self.accepting():
            self.interpretText()


@PANELS.add
class MatrixEditor(Editor):
    """The tab in which a matrix is typed."""

    name = "entries"
    rank = 30
    instance_type = Matrix
    title = "Entries"
    help = "Type a number or a fraction over an entry, or paste rows from a spreadsheet."

    def __init__(self, session: Session):
        super().__init__(session)
        self._model, self.grid = MatrixModel(), MatrixTable(self)
        self.grid.setModel(self._model)
        self._cells = TypedCells(
            self.grid, Drafts(session.document, "instance/entry"), _number, self._put_one
        )
        self.order = _Order(session.document)
        self.order.valueChanged.connect(self._resize)
        self.symmetric = QCheckBox("Keep symmetric")
        self.symmetric.setToolTip(tip("Changes each entry's mirror image with it, as a DPP's kernel needs."))
        self.error = label(role="error", wrap=True)
        self.error.hide()
        self.setLayout(column(self.grid, self.error, row(label("Order"), self.order, None, self.symmetric)))
        self._made: Matrix | None = None
        self._cells.explained.connect(self._explain)

    @property
    def entries(self) -> Array:
        """The entries on show."""
        return self._model.matrix.entries

    def refresh(self, frame: Frame) -> None:
        matrix = self.session.experiment.instance
        if isinstance(matrix, Matrix) and matrix is not self._model.matrix:
            self._model.display(matrix)
            if matrix is not self._made:
                self.symmetric.setChecked(np.array_equal(matrix.entries, matrix.entries.T))
            self._explain(self._cells.error())
        self.order.display(len(self.entries))
        room = (self.grid.viewport().width() - 1) // max(1, self.entries.shape[1])
        for header, size in (
            (self.grid.horizontalHeader(), min(theme.px(70), max(theme.px(42), room))),
            (self.grid.verticalHeader(), theme.px(23)),
        ):
            if header.defaultSectionSize() != size:  # setting it repaints every cell
                header.setDefaultSectionSize(size)

    def _explain(self, error: str) -> None:
        show_text(self.error, error)

    def _put_one(self, top: int, left: int, number: float) -> None:
        self.put(top, left, np.array([[number]]))

    def paste(self, top: int, left: int, text: str) -> None:
        """Puts a table of text in at this corner, or says why it cannot."""
        from tallyscope.engine.formats.plain.tables import read_matrix

        try:
            found = read_matrix(text).instance  # two columns alone are read as points
            block = found.positions if isinstance(found, Points) else found.entries
            if max(top + block.shape[0], left + block.shape[1]) > MAX_MATRIX_ROWS:
                raise InputError(f"the order would be more than {MAX_MATRIX_ROWS:,}")
            self.put(top, left, block)
        except InputError as error:
            show_text(self.error, f"Nothing was pasted: {error}.")

    def put(self, top: int, left: int, block: Array) -> None:
        """Write a block of entries, growing the matrix if it must."""
        rows, columns = slice(top, top + block.shape[0]), slice(left, left + block.shape[1])
        entries = self._resized(max(*self.entries.shape, rows.stop, columns.stop))
        if self.symmetric.isChecked():
            entries[columns, rows] = block.T
        entries[rows, columns] = block
        self._explain(self._cells.error())
        if not np.array_equal(entries, self.entries):
            self._commit(entries)

    def _resized(self, order: int) -> Array:
        """New rows are the identity's, which keeps a kernel valid and a permanent as it was."""
        entries, kept = np.eye(order), self.entries[:order, :order]
        entries[: kept.shape[0], : kept.shape[1]] = kept
        return entries

    def _resize(self, order: int) -> None:
        if order != len(self.entries):
            with self.order.accepting():
                self._commit(self._resized(order), "order")

    def _commit(self, entries: Array, gesture: str = "") -> None:
        names, order = self._model.matrix.names, len(entries)
        if names:
            spare = map(str, range(len(names), len(names) + 2 * order))
            names = tuple(dict.fromkeys([*names, *spare]))[:order]
        pins = self.session.experiment.pins if order >= len(self.entries) else {}
        self._made = Matrix(entries, names)
        self.session.document.edit(gesture, instance=self._made, pins=pins)
        self.refresh(self.session.frame)


def _number(text: str) -> float:
    above, slash, below = text.replace("−", "-").partition("/")
    try:
        value = float(above.strip() or 0) / (float(below) if slash else 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{text.strip()[:30]!r} is not a number")
    return value
