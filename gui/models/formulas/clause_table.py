"""A formula as a table of clauses by variables, with an assignment beneath."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.models.formulas.boolean import BooleanProblem
from tallyscope.engine.plotting.ticks import short_number
from tallyscope.gui.pictures.picture import PICTURES, ROLE_COLOURS, Picture, Shown
from tallyscope.gui.widgets.batches import draw_rectangles
from tallyscope.gui.widgets.controls import LEFT, RIGHT, draw_text
from tallyscope.gui.widgets.pixels import stamp
from tallyscope.gui.widgets.theme import theme


@dataclass(frozen=True)
class _Table:
    """The part of the formula that fits, and where it goes."""

    clauses: list[int]
    variables: list[int]
    rect: QRectF
    left: float
    column: float
    line: float

    def cell(self, place: int, line: float) -> QRectF:
        side = min(self.column, self.line) - (4 if self.column > 20 else 1.5)
        height = min(self.line - 4, 1.5 * side)
        centre = QPointF(self.left + (place + 0.5) * self.column, self.band(line).center().y())
        return QRectF(centre.x() - side / 2, centre.y() - height / 2, side, height)

    def band(self, line: float) -> QRectF:
        return QRectF(
            self.rect.left(), self.rect.top() + theme.px(18) + line * self.line, self.rect.width(), self.line
        )


_Cells = dict[tuple[str, str | None], list[QRectF]]  # by digit and fill


@PICTURES.add
class ClauseTable(Picture):
    """A literal is filled where the assignment makes it true."""

    name = "clauses"
    rank = 50
    has_own_tab = False
    belongs_in_trial = True
    problem: BooleanProblem

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, BooleanProblem)

    def __init__(self, problem: BooleanProblem):
        super().__init__(problem)
        self._codes = problem.coded(problem.instance.clauses)
        self._painted: _Table | None = None

    def _table(self, rect: QRectF, shown: Shown) -> _Table:
        size = len(self.problem.variables)
        total = 0 if self.problem.instance.gates else self._codes.size
        name_width = theme.px(26 + 7 * max(1, len(str(total)) - 1))
        room, height = rect.width() - name_width - theme.px(42), rect.height() - theme.px(18)
        lines = max(0, min(total, int(height / theme.px(19) - 1.3)))
        clauses = sorted(islice(dict.fromkeys(chain(shown.clauses, range(min(total, lines)))), lines))
        needed = (
            code >> 1
            for clause in [*shown.clauses, *clauses]
            for code in self._codes.row(clause)[:40].tolist()
        )
        columns = max(1, min(size, int(room / theme.px(15))))
        wanted = (v for v in chain(shown.variables, needed, range(min(size, columns))) if v < size)
        variables = sorted(islice(dict.fromkeys(wanted), columns))
        line = min(theme.px(37), height / (lines + 1.3))
        return _Table(
            clauses, variables, rect, rect.left() + name_width, min(theme.px(64), room / columns), line
        )

    def paint(self, painter: QPainter, rect: QRectF, shown: Shown) -> None:
        self._painted = table = self._table(rect, shown)
        self._paint_names(painter, table, shown)
        cells: _Cells = defaultdict(list)
        for line, clause in enumerate(table.clauses):
            self._paint_clause(painter, table, line, clause, shown, cells)
        last = len(table.clauses) + 0.3
        painter.setPen(theme.pen("faint"))
        painter.drawLine(table.band(last - 0.15).topLeft(), table.band(last - 0.15).topRight())
        draw_text(painter, table.band(last).adjusted(5, 0, 0, 0), "x", LEFT, "ink", 13, bold=True)
        for place, variable in enumerate(table.variables):
            value = UNKNOWN if shown.state is None else int(shown.state[variable])
            cells[("", None) if value == UNKNOWN else (str(value), shown.colour)].append(
                table.cell(place, last)
            )
        for (digit, fill), boxes in cells.items():
            stamp(painter, boxes, ("digit", digit, fill), partial(_paint_digit, digit=digit, fill=fill))
        if table.clauses and len(table.clauses) < self._codes.size:
            corner = QRectF(rect.right() - theme.px(42), rect.top(), theme.px(42), theme.px(16))
            draw_text(
                painter,
                corner,
                f"{len(table.clauses)} of {short_number(float(f'{self._codes.size:.3g}'))}",
                RIGHT,
                size=10,
            )
        if hidden := len(self.problem.variables) - len(table.variables):
            corner = QRectF(rect.right() - theme.px(44), table.band(last).top(), theme.px(44), table.line)
            draw_text(painter, corner, f"+{hidden:,}", RIGHT, size=11)

    def _paint_names(self, painter: QPainter, table: _Table, shown: Shown) -> None:
        for place, variable in enumerate(table.variables):
            name, narrow = self.problem.variables[variable], table.column < theme.px(24)
            if narrow and name[:1] == "x" and name[1:].isdecimal():
                name = name[1:]
            stands_out = variable in shown.variables or variable in self.problem.pins
            colour = shown.colour if variable in shown.variables else "accent" if stands_out else "muted"
            box = QRectF(table.left + place * table.column, table.rect.top(), table.column, theme.px(16))
            size = max(6.5, min(12, 1.25 * table.column / theme.scale / max(1, min(len(name), 5))))
            draw_text(painter, box, name, colour=colour, size=size, bold=stands_out)

    def _paint_clause(
        self, painter: QPainter, table: _Table, line: int, clause: int, shown: Shown, cells: _Cells
    ) -> None:
        """Its digits are left in `cells`."""
        band, role = table.band(line), shown.clauses.get(clause)
        if role:
            colour = ROLE_COLOURS.get(role, "bad")
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.tint(colour, 0.14))
            painter.drawRoundedRect(band.adjusted(0, 0.5, 0, -0.5), 5, 5)
            draw_text(painter, band.adjusted(0, 0, -4, 0), role, RIGHT, colour, 10.5, bold=True)
        draw_text(
            painter,
            band.adjusted(5, 0, 0, 0),
            f"C{clause + 1}",
            LEFT,
            "ink",
            min(13, table.line * 0.6 / theme.scale),
            bool(role),
        )
        codes = set(self._codes.row(clause).tolist())
        first, absent = table.cell(0, line), []
        for place, variable in enumerate(table.variables):
            if wants := [value for value in (0, 1) if 2 * variable + value in codes]:
                fill = "ink" if _holds(shown.state, variable, wants) else None
                cells["±" if wants[1:] else str(wants[0]), fill].append(
                    first.translated(place * table.column, 0)
                )
            else:
                absent.append(place)
        x, y = first.center().x() - 1, first.center().y() - 1
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.tint("muted", 0.5))
        draw_rectangles(
            painter, np.array([(round(x + place * table.column), round(y), 2, 2) for place in absent])
        )

    def variable_at(self, rect: QRectF, point: QPointF) -> int | None:
        table = self._painted
        place = int((point.x() - table.left) // table.column) if table else -1
        return table.variables[place] if table and 0 <= place < len(table.variables) else None


def _holds(state: Array | None, variable: int, wants: list[int]) -> bool:
    return state is not None and state[variable] in wants


def _paint_digit(painter: QPainter, cell: QRectF, digit: str, fill: str | None) -> None:
    painter.setPen(Qt.PenStyle.NoPen if fill else theme.pen("border", 1.0))
    painter.setBrush(theme.colour(fill or "card"))
    painter.drawRoundedRect(cell, cell.width() / 5, cell.width() / 5)
    size = min(13, 0.9 * cell.width() / theme.scale, 0.75 * cell.height() / theme.scale)
    draw_text(painter, cell, digit, colour="card" if fill else "muted", size=size, bold=True)
