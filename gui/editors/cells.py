"""Typing numbers into the cells of a table."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QPersistentModelIndex, Signal
from PySide6.QtGui import QBrush, QPalette
from PySide6.QtWidgets import QLineEdit, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from tallyscope.engine.core.errors import InputError
from tallyscope.gui.editors.editor import as_sentence
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.theme import theme

Index = QModelIndex | QPersistentModelIndex


class TypedCells(QStyledItemDelegate):
    """What `read` refuses stays in its cell, in red. `put` gets a row, a column and the number."""

    explained = Signal(str)  # what is wrong with a cell, or nothing

    def __init__(
        self,
        table: QTableView,
        drafts: Drafts,
        read: Callable[[str], float],
        put: Callable[[int, int, float], None],
    ):
        super().__init__(table)
        self._table, self._drafts, self._read, self._put = table, drafts, read, put
        self._typed = dict(drafts.texts())  # by cell
        table.setItemDelegate(self)
        self.closeEditor.connect(self._closed)
        drafts.document.changed.connect(self._follow_document)
        drafts.document.settling.connect(self._hand_in_all)

    def error(self) -> str:
        """About the first cell that holds no number."""
        for cell, text in self._typed.items():
            try:
                self._read(text)
            except InputError as error:
                return as_sentence(f"{cell}: {error.cause}")
        return ""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if (text := self._typed.get(_cell(index))) is not None:
            option.text, option.backgroundBrush = text, QBrush(theme.tint("bad", 0.18))
            option.palette.setColor(QPalette.ColorRole.Text, theme.colour("bad"))

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        field = QLineEdit(parent, frame=False)
        field.textEdited.connect(partial(self._type, _cell(index)))
        return field

    def setEditorData(self, field: QWidget, index: Index) -> None:
        if (text := self._typed.get(_cell(index))) is None:
            super().setEditorData(field, index)
        elif isinstance(field, QLineEdit) and field.text() != text:
            field.setText(text)

    def setModelData(self, field: QWidget, model: QAbstractItemModel, index: Index) -> None:
        self._hand_in(index)

    def _type(self, cell: str, text: str) -> None:
        self._typed[cell] = text
        self._drafts.keep(cell, text)

    def _closed(self, field: QWidget, hint: QStyledItemDelegate.EndEditHint) -> None:
        if hint == QStyledItemDelegate.EndEditHint.RevertModelCache:
            self._drafts.keep(_cell(self._table.currentIndex()), None)

    def _hand_in(self, index: Index) -> None:
        if (text := self._typed.get(_cell(index))) is not None:
            try:
                number = self._read(text)
            except InputError:
                self.explained.emit(self.error())
                return
            with self._drafts.accepting(_cell(index)):
                self._put(index.row(), index.column(), number)

    def _hand_in_all(self) -> None:
        for cell in list(self._typed):
            if place := re.fullmatch(r"row (\d{1,9}), column (\d{1,9})", cell):
                self._hand_in(self._table.model().index(int(place[1]), int(place[2])))

    def _follow_document(self) -> None:
        if (typed := self._drafts.texts()) != self._typed:
            self._typed, current = dict(typed), self._table.currentIndex()
            if field := self._table.indexWidget(current):
                self.setEditorData(field, current)
            self._table.viewport().update()
            self.explained.emit(self.error())


def _cell(index: Index) -> str:
    return f"row {index.row()}, column {index.column()}"
