"""A problem's solutions, each beside the one satisfying assignment that its reduction gives it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.capabilities import encoding_of
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.models.formulas.parsimony import Pairing, pair_solutions
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.pictures.picture import Picture
from tallyscope.gui.plots.results import Results
from tallyscope.gui.widgets.controls import CENTRE, Canvas, column, draw_text
from tallyscope.gui.widgets.live_text import LiveText, plot_caption
from tallyscope.gui.widgets.theme import theme

_MOST_VARIABLES = 16
_SHAPE = 1.9  # of a pair: its width over its height


class Pairs(Canvas):
    """Each pair is a state's thumbnail, an arrow, and the bits of its assignment."""

    def __init__(self) -> None:
        super().__init__()
        self.pairing: Pairing | None = None
        self.picture: Picture | None = None

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        pairing, picture = self.pairing, self.picture
        if pairing is None or picture is None or not len(pairing.states):
            return
        size = len(pairing.states)

        def height_with(columns: int) -> float:
            return min(rect.width() / columns / _SHAPE, rect.height() / math.ceil(size / columns))

        columns = max(range(1, size + 1), key=height_with)
        width, line = rect.width() / columns, rect.height() / math.ceil(size / columns)
        height = min(height_with(columns), theme.px(130))
        for index, (state, bits) in enumerate(zip(pairing.states, pairing.assignments, strict=True)):
            box = QRectF(index % columns * width, index // columns * line, width, line).adjusted(3, 3, -3, -3)
            painter.setPen(theme.pen("border"))
            painter.setBrush(theme.colour("field"))
            painter.drawRoundedRect(box, 6, 6)
            side = 0.78 * height
            left, top = box.center().x() - 1.05 * side, box.center().y() - side / 2
            picture.paint_thumbnail(painter, QRectF(left, top, side, side), state)
            draw_text(
                painter, QRectF(left + side, top, 0.4 * side, side), "↔", size=0.24 * side / theme.scale
            )
            rows = _rows(bits, picture.problem)
            step = min(side / len(rows), 0.95 * side / max(map(len, rows)))
            for place, values in enumerate(rows):
                cell = QRectF(
                    left + 1.4 * side, box.center().y() + (place - len(rows) / 2) * step, 0.7 * side, step
                )
                draw_text(
                    painter, cell, "".join(map(str, values)), colour="ink", size=0.85 * step / theme.scale
                )


@PANELS.add
class ParsimonyPanel(Panel):
    """The tab that shows a parsimonious reduction."""

    name = "parsimony"
    slot = Slot.MAIN
    rank = 62
    needs_answer = True
    title = "Reduction to #SAT"
    help = (
        "The problem as a formula, solved on its own. Its satisfying assignments pair off with the solutions."
    )
    optional = True

    def __init__(self, session: Session):
        super().__init__(session)
        self.results: Results[Pairing] = Results(self)
        self.headline, self.pairs = LiveText(14, "ink", bold=True, align=CENTRE), Pairs()
        self.caption = plot_caption()
        self.clauses = LiveText(13, "ink", align=CENTRE, lines=2)
        self.setLayout(column(self.headline, self.clauses, self.pairs, self.caption, spacing=2))

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        problem = frame.snapshot.problem
        small = 0 < len(problem.variables) <= _MOST_VARIABLES and problem.width <= 8
        solved = frame.truth and not frame.truth.count.is_zero
        pictured = solved and frame.picture and frame.picture.thumbnail_height(theme.px(80), False)
        return bool(small and pictured and not problem.weighted and encoding_of(problem))

    def refresh(self, frame: Frame) -> None:
        problem = frame.snapshot.problem
        found = self.results.follow(problem, lambda budget: [pair_solutions(problem, budget)])
        pairing = found[0] if found else None
        if pairing is not self.pairs.pairing:
            self.pairs.pairing, self.pairs.picture = pairing, frame.picture
            self.pairs.update()
        if pairing is None or frame.truth is None:
            self.headline.set_text(self.results.error, "muted")
            self.clauses.set_text("")
            self.caption.set_text("")
            return
        counts = f"Solutions: {frame.truth.count} ↔ satisfying assignments: {pairing.count}"
        self.headline.set_text(counts, "ink")
        self.clauses.set_text(_abridged(pairing.formula.instance))
        shown = (
            [f"{plural(len(pairing.states), 'pair')} shown"]
            if pairing.count.integer != len(pairing.states)
            else []
        )
        self.caption.set_text(
            " · ".join([f"The formula: {pairing.formula.describe()}", _reading(problem), *shown])
        )

    def table(self) -> Iterable[Sequence[object]]:
        yield ["solution", "assignment"]
        if pairing := self.pairs.pairing:
            for pair in zip(pairing.states.tolist(), pairing.assignments.tolist(), strict=True):
                yield [" ".join(map(str, values)) for values in pair]


def _rows(bits: Array, problem: Problem) -> list[Array]:
    """A row for each variable, or a square if each has only one bit."""
    if len(bits) == len(problem.sizes):
        return np.array_split(bits, math.isqrt(len(bits)))
    return np.split(bits, np.cumsum(problem.sizes)[:-1])


def _reading(problem: Problem) -> str:
    return "a bit for each vertex" if problem.width == 2 else "a row for each vertex, with a 1 at its colour"


def _abridged(formula: Formula) -> str:
    """Its first clauses and its last."""
    clauses = [formula.clause_text(each).replace(" ", "\u00a0") for each in range(formula.clauses.size)]
    return " ∧ ".join(clauses if len(clauses) < 8 else [*clauses[:2], "…", *clauses[-2:]])
