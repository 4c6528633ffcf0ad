"""A state of the user's distribution, in their own names and labels."""

import math

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.models.custom.custom import Custom
from tallyscope.gui.pictures.picture import PICTURES, Picture, Shown
from tallyscope.gui.widgets.controls import draw_text
from tallyscope.gui.widgets.theme import theme

_MOST_NAMED = 30
_LARGEST_TILE = 56
_ASPECT = 1.6  # a tile's width over its height


@PICTURES.add
class ValuesPicture(Picture):
    """A tile for each variable, with its name above its value."""

    name, rank = "values", 10

    @classmethod
    def fits(cls, problem: Problem) -> bool:
        return isinstance(problem, Custom) and len(problem.variables) <= _MOST_NAMED

    def _tiles(self, rect: QRectF) -> list[QRectF]:
        size = len(self.problem.variables)

        def height_with(columns: int) -> float:
            fitting = min(rect.width() / columns / _ASPECT, rect.height() / math.ceil(size / columns))
            return min(fitting, theme.px(_LARGEST_TILE))

        columns = max(range(1, size + 1), key=height_with)
        height = height_with(columns)
        width = min(rect.width() / columns, 2 * height)
        left = rect.center().x() - width * columns / 2
        top = rect.center().y() - height * math.ceil(size / columns) / 2
        places = (divmod(variable, columns) for variable in range(size))
        return [
            QRectF(left + x * width, top + y * height, width, height).adjusted(2, 2, -2, -2)
            for y, x in places
        ]

    def paint(self, painter: QPainter, rect: QRectF, shown: Shown) -> None:
        problem = self.problem
        for variable, tile in enumerate(self._tiles(rect)):
            value = problem.pins.get(variable, UNKNOWN) if shown.state is None else int(shown.state[variable])
            fill = theme.colour("faint") if value == UNKNOWN else theme.value_colour(value, problem.width)
            fill.setAlphaF(0.25)
            marked = (
                shown.colour if variable in shown.variables else "ink" if variable in problem.pins else ""
            )
            painter.setPen(theme.pen(marked, 2) if marked else theme.pen("border"))
            painter.setBrush(fill)
            painter.drawRoundedRect(tile, 4, 4)
            upper = tile.adjusted(2, 1, -2, -tile.height() / 2)
            draw_text(painter, upper, problem.variables[variable], size=11)
            if value != UNKNOWN:
                lower = upper.translated(0, tile.height() / 2 - 2)
                draw_text(painter, lower, problem.value_label(variable, value), colour="ink", bold=True)

    def variable_at(self, rect: QRectF, point: QPointF) -> int | None:
        return next(
            (variable for variable, tile in enumerate(self._tiles(rect)) if tile.contains(point)), None
        )
