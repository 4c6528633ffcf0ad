"""Rejection's trials as darts: a dot under Cμ is accepted, and a cross over it is not."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.moves import Proposed
from tallyscope.gui.pictures.picture import Shown
from tallyscope.gui.pictures.plane import paint_dots
from tallyscope.gui.pictures.proposals import paint_verdict
from tallyscope.gui.widgets.batches import draw_segments
from tallyscope.gui.widgets.theme import theme


def paint_landed(painter: QPainter, pixels: Array, accepted: Array) -> None:
    """Earlier darts, where they fell."""
    paint_dots(painter, pixels[accepted], theme.colour("card"), 6.5)
    paint_dots(painter, pixels[accepted], theme.colour("good"), 4.5)
    painter.setPen(theme.pen("bad"))
    missed = pixels[~accepted]
    for arm in theme.px(2.5) * np.array([[1, 1], [1, -1]]):
        draw_segments(painter, np.hstack([missed - arm, missed + arm]))


def paint_latest(painter: QPainter, place: QPointF, accepted: bool, shown: Shown) -> None:
    """It falls from the top while it is proposed, and is then judged."""
    if isinstance(shown.move, Proposed) and shown.move.accepted is None:
        tip = QPointF(place.x(), place.y() * min(1.0, 1.3 * shown.phase) ** 2)
        painter.setPen(theme.pen("ink", 1.6))
        painter.drawLine(tip, tail := tip - QPointF(0, theme.px(24)))
        for side in (-1, 1):
            painter.drawLine(tail + QPointF(0, theme.px(6)), tail + QPointF(side * theme.px(4), 0))
        paint_dots(painter, np.array([tip.toTuple()]), theme.colour("ink"), 6)
    else:
        paint_verdict(painter, place, theme.px(9) * min(1.0, 0.4 + 2 * shown.phase), accepted)
