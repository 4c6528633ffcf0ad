"""The formula as text, with the latest sample shown on it."""

import re
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QWidget

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.formats.formulas.dimacs import dimacs_text
from tallyscope.engine.formats.formulas.typed import formula_text, read_formula
from tallyscope.engine.formats.reading import Reading
from tallyscope.engine.instances.formula import Formula
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.app.tasks import Task
from tallyscope.gui.editors.chips import ConditionChips
from tallyscope.gui.editors.formula_marks import FormulaMarks
from tallyscope.gui.editors.generate import generate_button
from tallyscope.gui.editors.text_panel import PREVIEW_LINES, TextPanel
from tallyscope.gui.editors.typed_text import TypedText
from tallyscope.gui.pictures.picture import ROLE_COLOURS, Shown
from tallyscope.gui.widgets.controls import RIGHT, draw_text, label, row
from tallyscope.gui.widgets.theme import theme

_EXAMPLE = "(a & !b) | (b & c)"
_MOST_TYPED = 30_000  # variables and literals; past this, DIMACS is much quicker to read back
_MOST_MARKED_AT_ONCE = 2_000  # characters


class _MarkedText(TypedText):
    marks: FormulaMarks | None = None  # of `settled`
    shown = Shown()
    numbers: Array = np.zeros(0, np.int64)  # of the variables that a state holds
    _viewed: tuple[object, ...] = ()
    _underlines: tuple[Array, list[QRectF]]

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.marks and not (self.waiting or self.error):
            with QPainter(self.viewport()) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                for clause, role in self.shown.clauses.items():
                    if clause in self.marks.clauses:
                        self._paint_clause(painter, *self.marks.clauses[clause], role)
                if self.shown.state is not None and len(self.numbers):
                    self._paint_true_literals(painter, self.marks, self.shown.state)
        super().paintEvent(event)

    def _ends(self, start: int, stop: int) -> tuple[QRectF, QRectF]:
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        first = self.cursorRect(cursor)
        cursor.setPosition(stop)
        return QRectF(first), QRectF(self.cursorRect(cursor))

    def _paint_clause(self, painter: QPainter, start: int, stop: int, role: str) -> None:
        first, last = self._ends(start, stop)
        colour, block = ROLE_COLOURS.get(role, "bad"), self.document().findBlock(start)
        box, words = first.united(last).adjusted(-2, 0, 2, 0), block.text()
        around = words[: start - block.position()] + words[stop - block.position() :]
        alone = not re.search(r"[^\W0]", re.sub(r"\\[a-z]+|\b(and|or)\b", "", around))
        if alone or first.top() != last.top():
            box.setLeft(2)
            box.setRight(self.viewport().width() - 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.tint(colour, 0.14))
        painter.drawRoundedRect(box, 4, 4)
        if alone and box.right() - last.right() > theme.px(56):
            box.setTop(last.top())  # the room is on the clause's last line
            draw_text(painter, box.adjusted(0, 0, -4, 0), role, RIGHT, colour, 10.5, bold=True)

    def _paint_true_literals(self, painter: QPainter, marks: FormulaMarks, state: Array) -> None:
        literals, underlines = self._underlines_in_view(marks)
        places = np.minimum(np.searchsorted(self.numbers, np.abs(literals)), len(self.numbers) - 1)
        holds = (self.numbers[places] == np.abs(literals)) & (state[places] == (literals > 0))
        colour = theme.colour(self.shown.colour)
        for index in np.flatnonzero(holds).tolist():
            painter.fillRect(underlines[index], colour)

    def _underlines_in_view(self, marks: FormulaMarks) -> tuple[Array, list[QRectF]]:
        """Kept from one sample to the next, since asking Qt where a literal stands is slow."""
        subject = marks, self.viewport().size(), self.verticalScrollBar().value(), self.font()
        if subject != self._viewed:
            corners = QPoint(0, 0), self.viewport().rect().bottomRight()
            places = [self.cursorForPosition(each).position() for each in corners]
            low, high = np.searchsorted(marks.stops, places)
            seen = slice(low, high + 1)
            ends = map(self._ends, marks.starts[seen].tolist(), marks.stops[seen].tolist())
            self._viewed, self._underlines = subject, (marks.literals[seen], [_under(*each) for each in ends])
        return self._underlines


def _under(first: QRectF, last: QRectF) -> QRectF:
    """Empty for a literal that is broken over two lines."""
    width, height = last.left() - first.left() if first.top() == last.top() else 0, theme.px(2)
    return QRectF(first.left(), first.bottom() - height, width, height)


@PANELS.add
class FormulaText(TextPanel):
    """The tab in which a formula is typed."""

    name = "formula"
    rank = 10
    title = "Formula"
    help = (
        "Type or paste a formula, LaTeX or DIMACS. Literals that the latest sample makes true are underlined."
    )
    instance_type = Formula
    editor_type = _MarkedText
    editor: _MarkedText

    def __init__(self, session: Session):
        super().__init__(session)
        self.chips, self.generate = ConditionChips(session), generate_button(session, "link")
        self.editor.setPlaceholderText(f"Such as {_EXAMPLE}")
        self._heading = QWidget()
        self._heading.setLayout(row(label("Condition on", "note"), None, self.generate))
        self.box.addWidget(self._heading)
        self.box.addWidget(self.chips)
        self._marked: tuple[object, ...] = ()
        self._marking: Task | None = None

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._show_tools()

    def _show_tools(self) -> None:
        self.chips.setVisible(editing := self.offers("editing"))
        self._heading.setVisible(editing and self.height() >= theme.px(130))  # the clauses come first

    def length(self, formula: Formula) -> int:
        parts = formula.size + len(formula.clauses.items) + formula.clauses.size + sum(map(len, formula.xors))
        return parts // 2 if formula.text is None else len(formula.text) // 8

    def write(self, formula: Formula) -> str:
        if formula.text is not None:
            return formula.text
        if formula.size + len(formula.clauses.items) > _MOST_TYPED:
            return dimacs_text(formula)
        return _joints_in_front(formula_text(formula).rstrip())

    def preview(self, formula: Formula) -> str:
        if formula.text is not None:
            return formula.text[: 40 * PREVIEW_LINES]
        starts = formula.clauses.starts[: PREVIEW_LINES + 1]
        starts = starts[starts <= 20 * PREVIEW_LINES]
        head = replace(formula, clauses=Rows(starts, formula.clauses.items[: starts[-1]]))
        joint = " ∧\n" if formula.form == "cnf" else " ∨\n"
        return _joints_in_front(joint.join([*map(head.clause_text, range(head.clauses.size)), "…"]))

    def read(self, text: str) -> Reading:
        if not text.strip():
            raise InputError(f"type a formula, such as {_EXAMPLE}")
        before = self.instance
        reading = read_formula(text, before.form)
        lost = [part for part in _extras(before) if part not in _extras(reading.instance)]
        if before.text is not None or (lost == ["XORs"] and "⊕" in text):
            lost = []  # they were there to see, and so was their going
        warning = f"This text has no {' or '.join(lost)}, as the last one had. Undo brings that back."
        return replace(reading, notes=((warning,) if lost else ()) + reading.notes)

    def refresh(self, frame: Frame) -> None:
        super().refresh(frame)
        if self.instance is None:  # the frame still shows a formula, but something else has been opened
            return
        self._show_tools()
        self.chips.refresh()
        editor, problem = self.editor, frame.problem
        if (subject := (self.instance, editor.settled)) != self._marked:
            self._marked = subject
            self._find_marks(*subject)
        current = problem and problem.instance is self.instance
        shown = self.session.shown if current else Shown()
        if problem and isinstance(problem.instance, Formula):
            editor.numbers = problem.instance.shown_numbers
        if shown.state is not editor.shown.state or shown.clauses != editor.shown.clauses:
            editor.shown = shown
            editor.viewport().update()

    def _find_marks(self, formula: Formula, text: str) -> None:
        if self._marking:
            self._marking.cancel()
        self._set_marks(FormulaMarks.of(formula, text) if len(text) < _MOST_MARKED_AT_ONCE else None)
        if self.editor.marks is None:
            self._marking = self.session.background(lambda _: FormulaMarks.of(formula, text), self._set_marks)

    def _set_marks(self, marks: FormulaMarks | None) -> None:
        self.editor.marks = marks
        self.editor.viewport().update()


def _joints_in_front(text: str) -> str:
    """Each ∧ or ∨ between clauses begins its line, so that the clauses stand in a column."""
    moved, joints = re.subn(r" ([∧∨])\n", r"\n\1 ", text)
    return re.sub(r"^\(", "  (", moved, count=1, flags=re.M) if joints else text


def _extras(formula: Formula) -> list[str]:
    projected = formula.shown is not None and not formula.gates
    extras = {
        "weights": formula.weights,
        "multiplier": formula.multiplier != 1,
        "projection": projected,
        "XORs": formula.xors,
    }
    return [name for name, present in extras.items() if present]
