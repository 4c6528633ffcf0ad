"""A matching between two sides, with each partner marked in the preference lists."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.models.stable_matchings.stable_matchings import StableMatchings
from tallyscope.gui.pictures.picture import PICTURES, Picture, Shown
from tallyscope.gui.pictures.plane import paint_dots
from tallyscope.gui.widgets.batches import draw_segments
from tallyscope.gui.widgets.controls import CENTRE, LEFT, RIGHT, draw_text
from tallyscope.gui.widgets.theme import theme

_MOST_IN_A_THUMBNAIL, _MOST_ROWS = 10, 100


@PICTURES.add
class MarriagePicture(Picture):
    """From the left: the first side's lists and names, the couples, then the second side's."""

    name = "marriages"
    rank = 60
    title = "Matching"
    has_own_tab = False
    belongs_in_trial = True
    problem: StableMatchings

    def __init__(self, problem: StableMatchings):
        super().__init__(problem)
        self._rows = max(len(problem.instance.first), len(problem.instance.second))

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, StableMatchings)

    def _table(self, rect: QRectF) -> QRectF:
        """Where the rows go, under the headings."""
        heading = theme.px(18)
        height = min(rect.height() - heading, theme.px(30) * self._rows)
        return QRectF(rect.left(), rect.center().y() - (height - heading) / 2, rect.width(), height)

    def variable_at(self, rect: QRectF, point: QPointF) -> int | None:
        table = self._table(rect)
        person = int((point.y() - table.top()) * self._rows // max(1, table.height()))
        return (
            person if point.x() < table.center().x() and 0 <= person < len(self.problem.variables) else None
        )

    def paint(self, painter: QPainter, rect: QRectF, shown: Shown) -> None:
        problem, people, table = self.problem, self.problem.instance, self._table(rect)
        state = np.full(len(people.first), UNKNOWN) if shown.state is None else shown.state
        couples, line = _couples(state), table.height() / self._rows
        legible = line >= theme.px(11)
        lists, names = 0.3 * table.width(), 0.125 * table.width() * legible + 4
        for person in (*problem.pins, *shown.variables):
            band = QRectF(table.left(), table.top() + person * line, lists + names, line)
            painter.fillRect(band, theme.tint("accent" if person in problem.pins else shown.colour, 0.25))
        left, right = (
            table.adjusted(0, 0, lists - table.width(), 0),
            table.adjusted(table.width() - lists, 0, 0, 0),
        )
        self._paint_lists(painter, left, people.first_lists, people.second, couples, shown.colour)
        self._paint_lists(painter, right, people.second_lists, people.first, couples[:, ::-1], shown.colour)
        for side, start, align in (
            (people.first, left.right(), RIGHT),
            (people.second, right.left() - names, LEFT),
        ):
            for person, name in enumerate(side if legible else ()):
                box = QRectF(start + 3, table.top() + person * line, names - 6, line)
                draw_text(painter, box, name, align, "ink", min(12, 0.8 * line / theme.scale), bold=True)
        middle = table.adjusted(lists + names + 2, 0, -lists - names - 2, 0)
        self._paint_couples(painter, middle, couples, "ink")
        whole = problem.in_range(state[None])[0]
        if whole and (fault := problem.fault(state)):
            self._paint_couples(painter, middle, np.array([fault]), "bad", dashed=True)

    def _paint_lists(
        self,
        painter: QPainter,
        rect: QRectF,
        lists: Rows,
        names: tuple[str, ...],
        couples: Array,
        colour: str,
    ) -> None:
        line, step = rect.height() / self._rows, rect.width() / max(1, lists.lengths.max())
        heading = QRectF(rect.left(), rect.top() - theme.px(18), rect.width(), theme.px(16))
        draw_text(painter, heading, "best → worst", size=11)
        partners, gap = dict(couples.tolist()), min(2.0, line / 4)
        plain, marked = theme.tint("faint", 0.6), theme.colour(colour)
        painter.setFont(theme.font(10))
        for person in range(0, lists.size, 1 + lists.size // _MOST_ROWS):
            choices, top = lists.row(person).tolist(), rect.top() + person * line + gap / 2
            painter.fillRect(QRectF(rect.left(), top, len(choices) * step, line - gap), plain)
            chosen = choices.index(partners[person]) if partners.get(person) in choices else None
            if chosen is not None:
                painter.fillRect(
                    QRectF(rect.left() + chosen * step, top, max(step, 2), max(line - gap, 2)), marked
                )
            for place, other in enumerate(choices if min(line, step) >= theme.px(14) else ()):
                painter.setPen(theme.colour("card" if place == chosen else "muted"))
                cell = QRectF(rect.left() + place * step, top, step, line - gap)
                painter.drawText(cell, CENTRE, names[other][: int(step / theme.px(7))])

    def _ends(self, rect: QRectF, couples: Array) -> Array:
        heights = rect.top() + (couples + 0.5) * rect.height() / self._rows
        sides = np.tile([rect.left(), rect.right()], (len(couples), 1))
        return np.stack([sides, heights], axis=-1)

    def _paint_couples(
        self, painter: QPainter, rect: QRectF, couples: Array, colour: str, dashed: bool = False
    ) -> None:
        roomy = rect.height() >= 9 * self._rows
        painter.setPen(theme.pen(colour, 1.6 if roomy or dashed else 0.7, dashed))
        draw_segments(painter, self._ends(rect, couples).reshape(-1, 4))

    def thumbnail_height(self, width: float, partial: bool) -> float:
        return theme.px(52) if self._rows <= _MOST_IN_A_THUMBNAIL and width >= 20 else 0

    def paint_thumbnail(self, painter: QPainter, rect: QRectF, state: Array) -> None:
        inset = max(3.0, (rect.width() - theme.px(34)) / 2)
        rect, couples = rect.adjusted(inset, 0, -inset, 0), _couples(state)
        self._paint_couples(painter, rect, couples, "ink")
        everyone = self._ends(rect, np.tile(np.arange(self._rows)[:, None], 2))
        people = self.problem.instance
        dots = np.concatenate([everyone[: len(people.first), 0], everyone[: len(people.second), 1]])
        paint_dots(painter, dots, theme.colour("ink"), 4)


def _couples(state: Array) -> Array:
    matched = np.flatnonzero(state >= 0)
    return np.column_stack([matched, state[matched]]).astype(np.int64)
