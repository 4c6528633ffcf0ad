"""The formula as a grid of clauses by variables, drawn by clicking."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPointF, QRectF, Qt
from PySide6.QtGui import QCursor, QFontMetrics, QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QStyle, QStyledItemDelegate, QTableView, QWidget

from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.instances.formula import Formula
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.editors import formula_edits as edits
from tallyscope.gui.editors.editor import Editor, as_sentence, table_style
from tallyscope.gui.editors.inline_field import InlineField
from tallyscope.gui.editors.revising import revise
from tallyscope.gui.widgets.controls import (
    CENTRE,
    add_choice,
    button,
    column,
    draw_text,
    menu_button,
    menu_text,
    row,
)
from tallyscope.gui.widgets.drafts import Drafts
from tallyscope.gui.widgets.live_text import LiveText
from tallyscope.gui.widgets.theme import theme

_BLANK = Formula.of("cnf", 0, [])
_FORMS = {"cnf": "CNF: every row needs one true literal", "dnf": "DNF: some row needs all its literals true"}


class _Cells(QAbstractTableModel):
    formula = _BLANK

    def display(self, formula: Formula) -> None:
        self.beginResetModel()
        self.formula = formula
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return self.formula.clauses.size

    def columnCount(self, parent: Any = None) -> int:
        return self.formula.size

    def signs(self, index: Any) -> tuple[bool, bool]:
        """Whether the clause has the variable, and whether it has its negation."""
        literals, number = self.formula.clauses.row(index.row()), index.column() + 1
        return number in literals, -number in literals

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        positive, negated = self.signs(index)
        return ("absent", "positive", "negated", "both")[positive + 2 * negated]

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return (
            self.formula.name(section + 1) if orientation is Qt.Orientation.Horizontal else f"C{section + 1}"
        )


class _CellPainter(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        cells: _Cells = index.model()
        (positive, negated), box = cells.signs(index), QRectF(option.rect).adjusted(1.5, 1.5, -1.5, -1.5)
        pointed = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(theme.pen("accent" if pointed else "ink" if positive or negated else "faint"))
        painter.setBrush(theme.colour("ink" if positive else "card" if negated else "field"))
        painter.drawRoundedRect(box, 4, 4)
        if positive or negated:
            sign, name = (
                "±" if positive and negated else ("¬" if negated else ""),
                cells.formula.name(index.column() + 1),
            )
            fits = QFontMetrics(theme.font(11.5)).horizontalAdvance(f"¬{name}") <= box.width() - 2
            draw_text(
                painter,
                box,
                sign + name if fits else sign or "+",
                colour="card" if positive else "ink",
                size=11.5,
            )
        painter.restore()


class _Table(QTableView):
    """Enter and Space do what a click does."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space) and self.currentIndex().isValid():
            self.pressed.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and index.isValid():
            self.pressed.emit(index)

    mouseDoubleClickEvent = mousePressEvent  # two quick clicks are two clicks


@PANELS.add
class FormulaGrid(Editor):
    """The tab in which a formula is clicked together."""

    name = "grid"
    rank = 30
    instance_type = Formula
    title = "Grid"
    help = (
        "A row for each clause and a column for each variable. A click cycles positive, negated and absent."
    )

    def __init__(self, session: Session):
        super().__init__(session)
        self.cells, self.view, self.hint = _Cells(self), _Table(), LiveText(11, align=CENTRE)
        self.field = InlineField(self, Drafts(session.document, "instance/grid"))
        self._formula, self._complaint = _BLANK, ""
        self.add_clause = button("+ Clause", self._add_clause, "chip")
        self.add_variable = button("+ Variable", self._add_variable, "chip")
        self.form = menu_button("Form", self._fill_forms, "chip", "How the rows and their cells are joined.")
        self._set_up_view()
        self.setLayout(
            column(
                self.view,
                self.hint,
                row(self.add_clause, self.add_variable, None, self.form, spacing=4),
                spacing=3,
            )
        )
        theme.changed.connect(self._restyle)
        self.field.changed.connect(self._show_hint)
        self._restyle()

    def _set_up_view(self) -> None:
        view = self.view
        view.setModel(self.cells)
        view.setItemDelegate(_CellPainter(view))
        view.setAccessibleName("Clauses by variables")
        view.setShowGrid(False)
        view.setCornerWidget(QWidget(autoFillBackground=True))
        view.setMouseTracking(True)
        view.setCornerButtonEnabled(False)
        view.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        view.setSelectionMode(view.SelectionMode.NoSelection)
        view.pressed.connect(self._cycle)
        for header, fill in (
            (view.horizontalHeader(), self.fill_variable),
            (view.verticalHeader(), self.fill_clause),
        ):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setMinimumSectionSize(1)
            header.setTextElideMode(Qt.TextElideMode.ElideRight)
            header.sectionClicked.connect(partial(self._pop_up, fill))

    def refresh(self, frame: Frame) -> None:
        if isinstance(formula := self.session.experiment.instance, Formula):
            if formula is not self._formula:
                self._display(formula)
            self.field.follow({"name": (self._rename, range(1, self.cells.formula.size + 1))})
            self._show_hint()

    def _display(self, formula: Formula) -> None:
        view = self.view
        self._formula, self._complaint = formula, ""
        self.field.dismiss()
        shown, before = _BLANK if formula.gates else formula, self.cells.formula
        if (shown.size, shown.clauses.size) == (before.size, before.clauses.size):
            self.cells.formula = shown
            view.horizontalHeader().viewport().update()
            view.viewport().update()
        else:
            self.cells.display(shown)
        for control in (self.add_clause, self.add_variable, self.form):
            control.setEnabled(not formula.gates)
        self.form.setText(f"{formula.form.upper()} ▾")
        self._size_cells()
        self._show_hint()

    def _restyle(self) -> None:
        self.view.setStyleSheet(table_style())
        self._size_cells()

    def _size_cells(self) -> None:
        formula = self.cells.formula
        longest = max(
            (len(formula.name(number)) for number in range(1, min(formula.size, 200) + 1)), default=1
        )
        self.view.horizontalHeader().setDefaultSectionSize(theme.px(min(72, max(32, 20 + 7 * longest))))
        room = self.view.viewport().height() // max(1, formula.clauses.size)
        self.view.verticalHeader().setDefaultSectionSize(min(theme.px(28), max(theme.px(18), room)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_cells()

    def _show_hint(self) -> None:
        formula = self._formula
        if problem := self.field.error or self._complaint:
            self.hint.set_text(problem, "bad")
        elif formula.gates:
            self.hint.set_text("Only a CNF or a DNF has a grid", "muted")
        elif formula.xors:
            self.hint.set_text(f"The text also has {plural(len(formula.xors), 'XOR')}", "muted")
        else:
            self.hint.set_text("Click a cell: x, ¬x, absent · a heading: remove", "muted")

    @property
    def _size(self) -> int:
        return self._formula.size + len(self._formula.clauses.items)

    def _apply(self, edit: Callable[..., Formula], *arguments: Any) -> None:
        if self._formula is self.session.experiment.instance:
            try:
                revise(self.session, edit(self._formula, *arguments), size=self._size)
            except InputError as error:
                self._complaint = as_sentence(error.cause)
                self._show_hint()
        self.refresh(self.session.frame)

    def _cycle(self, index: QModelIndex) -> None:
        self._apply(edits.cycled, index.row(), index.column() + 1)

    def _add_clause(self) -> None:
        end = self._formula.clauses.size
        self._apply(edits.spliced, end, end, [[]])
        self.view.scrollToBottom()

    def _add_variable(self) -> None:
        self._apply(edits.with_variable)
        self.view.scrollTo(self.cells.index(max(0, self.view.rowAt(0)), self._formula.size - 1))

    def _fill_forms(self, menu: QMenu) -> None:
        for form, text in _FORMS.items():
            current = form == self._formula.form
            add_choice(
                menu,
                text,
                self.update if current else partial(self._apply, edits.in_other_form),
                checked=current,
            )

    def _pop_up(self, fill: Callable[[QMenu, int], None], section: int) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fill(menu, section)
        menu.popup(QCursor.pos())

    def fill_menu(self, menu: QMenu) -> None:
        """For the row and column of the cell that the keys have reached, or else for the first."""
        formula, index = self.cells.formula, self.view.currentIndex()
        clause, place = max(0, index.row()), max(0, index.column())
        if formula.clauses.size:
            self.fill_clause(menu.addMenu(f"Clause C{clause + 1}"), clause)
        if formula.size:
            self.fill_variable(menu.addMenu(menu_text(f"Variable {formula.name(place + 1)}")), place)

    def fill_clause(self, menu: QMenu, clause: int) -> None:
        """Lists what can be done to a clause."""
        copy = self._formula.clauses.row(clause).tolist()
        add_choice(menu, "Remove", partial(self._apply, edits.spliced, clause, clause + 1, []))
        add_choice(menu, "Duplicate", partial(self._apply, edits.spliced, clause, clause, [copy]))
        if clause:
            above = self._formula.clauses.row(clause - 1).tolist()
            add_choice(
                menu, "Move up", partial(self._apply, edits.spliced, clause - 1, clause + 1, [copy, above])
            )

    def fill_variable(self, menu: QMenu, place: int) -> None:
        """Lists what can be done to a variable."""
        add_choice(menu, "Remove", partial(self._apply, edits.without_variable, place + 1))
        add_choice(menu, "Rename…", partial(self._rename, place + 1))

    def _rename(self, number: int) -> None:
        def accept(text: str) -> None:
            revise(self.session, edits.renamed(self._formula, number, text), size=self._size, relabelled=True)

        left = self.view.verticalHeader().width() + self.view.columnViewportPosition(number - 1)
        self.field.ask(QPointF(left + theme.px(16), 0), "Name", number, self._formula.name(number), accept)
        self.field.raise_()
