"""How a problem's states are drawn: large on the instance, and small under the bars."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.moves import Move
from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.core.registry import Registry
from tallyscope.gui.widgets.theme import theme


@dataclass(frozen=True, eq=False)
class Shown:
    """A state, whole or partial, and the places on the instance to draw attention to."""

    state: Array | None = None
    variables: tuple[int, ...] = ()
    clauses: Mapping[int, str] = field(default_factory=dict)
    caption: str = ""
    alarm: bool = False  # it shows a fault
    details: object = None  # the trial's
    trail: Sequence[Array] = ()  # where a chain's point has lately been
    move: Move | None = None  # that is being played
    phase: float = 1.0  # the share of that move which is done
    pace: float = 1.0  # moves a second
    dissolve: float = 0.0  # seconds in which what was shown before fades away

    @property
    def subject(self) -> tuple[object, ...]:
        """Equal for two that look the same, as long as both are kept alive."""
        return id(self.state), self.variables, self.caption, self.move, self.phase

    @property
    def colour(self) -> str:
        """The colour of its marks: for a fault, a selection or the latest trial."""
        return "bad" if self.alarm else "accent" if self.caption else "current"


def partial_state(problem: Problem, values: Mapping[int, int]) -> Array:
    """A state with these values, and UNKNOWN elsewhere."""
    state = np.full(len(problem.variables), UNKNOWN, problem.dtype)
    state[list(values)] = list(values.values())
    return state


@dataclass(frozen=True)
class Grid:
    """Equal square cells, centred in a rectangle."""

    left: float
    top: float
    cell: float

    @classmethod
    def fitted(cls, rect: QRectF, columns: int, rows: int, largest: float = 1e9) -> "Grid":
        """The largest such grid that fits, centred in a rectangle."""
        cell = min(rect.width() / max(columns, 1), rect.height() / max(rows, 1), largest)
        return cls(rect.center().x() - cell * columns / 2, rect.center().y() - cell * rows / 2, cell)

    def rect(self, column: float, row: float, columns: float = 1, rows: float = 1) -> QRectF:
        """The rectangle of one or more squares."""
        return QRectF(
            self.left + column * self.cell, self.top + row * self.cell, columns * self.cell, rows * self.cell
        )

    def cell_at(self, point: QPointF) -> tuple[int, int]:
        """The column and row under a pixel, which may lie outside."""
        return int((point.x() - self.left) // self.cell), int((point.y() - self.top) // self.cell)


class Picture:
    """Made in a worker thread, so the constructor may take time but must not touch Qt.

    This one suits any discrete problem: a square for each variable, coloured by its value.
    """

    name: ClassVar[str] = "squares"
    rank: ClassVar[int] = 100  # of those that fit, the lowest is used
    title: ClassVar[str] = "State"
    has_own_tab: ClassVar[bool] = True  # not if an editor, or the trial, shows it
    belongs_in_trial: ClassVar[bool] = False  # shown beside the trial's sentences
    takes_paint: ClassVar[bool] = False  # its editor can paint a chain's replica

    def __init__(self, problem: Problem):
        self.problem = problem
        self.critical_values: dict[str, float] = {}  # by parameter, to mark on its slider

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        """Whether it can draw this problem."""
        return True

    def paint(self, painter: QPainter, rect: QRectF, shown: Shown) -> None:
        if shown.state is not None and self.problem.discrete:
            grid, columns, rows = self._squares(rect)
            padded = np.append(shown.state, np.full(columns * rows - len(shown.state), UNKNOWN))
            paint_values(
                painter, grid.rect(0, 0, columns, rows), padded.reshape(rows, columns), self.problem.width
            )

    def variable_at(self, rect: QRectF, point: QPointF) -> int | None:
        """The variable under a pixel, if there is one."""
        grid, columns, _ = self._squares(rect)
        column, row = grid.cell_at(point)
        variable = row * columns + column
        return variable if 0 <= column < columns and 0 <= variable < len(self.problem.variables) else None

    def thumbnail_height(self, width: float, partial: bool) -> float:
        """The height of a legible thumbnail this wide, or 0 to label the bar with a column of squares."""
        return 0

    def paint_thumbnail(self, painter: QPainter, rect: QRectF, state: Array) -> None:
        """Paints a state small, as under a bar."""
        self.paint(painter, rect, Shown(state))

    def _squares(self, rect: QRectF) -> tuple[Grid, int, int]:
        columns = max(1, int(np.ceil(np.sqrt(len(self.problem.variables)))))
        rows = max(1, -(-len(self.problem.variables) // columns))
        return Grid.fitted(rect, columns, rows, 48), columns, rows


def value_colours(width: int) -> list[QColor]:
    """Indexed by a variable's value, which may be UNKNOWN or −1."""
    colours = [theme.value_colour(value, width) for value in range(width)]
    return [*colours, theme.colour("card"), theme.colour("faint")]


def paint_values(painter: QPainter, rect: QRectF, values: Array, width: int) -> None:
    """A table of values as one image, for when there are too many to draw singly."""
    paint_colours(painter, rect, values, value_colours(width))


def paint_colours(painter: QPainter, rect: QRectF, choices: Array, colours: Sequence[QColor]) -> None:
    """The same for a table of places in a list of colours."""
    pixels = np.array([colour.rgba() for colour in colours], np.uint32).take(choices)
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.drawImage(rect, image.copy())


PICTURES: Registry[type[Picture]] = Registry("picture", "tallyscope.gui.pictures", "tallyscope.gui.models")
PICTURES.add(Picture)


def picture_for(problem: Problem) -> Picture:
    """The first picture, by rank, that can draw a problem."""
    return next(kind for kind in PICTURES if kind.fits(problem))(problem)


ROLE_COLOURS = {"drawn": "current", "holds": "good"}
