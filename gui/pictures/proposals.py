"""A value that is proposed for a vertex: it hovers, and then drops in or bounces off."""

import math

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from tallyscope.engine.core.moves import Proposed
from tallyscope.gui.widgets.theme import theme

VERDICT_COLOURS = {None: "current", True: "good", False: "bad"}
_IMPACT = 0.45  # of the move


def eased(phase: float) -> float:
    """From 0 to 1, gently at both ends. The phase may lie beyond them."""
    return (1 - math.cos(math.pi * min(1.0, max(0.0, phase)))) / 2


def paint_verdict(painter: QPainter, centre: QPointF, size: float, accepted: bool) -> None:
    """A tick or a cross, so that colour is not the only sign."""
    painter.setPen(theme.pen("card", 1.2))
    painter.setBrush(theme.colour(VERDICT_COLOURS[accepted]))
    painter.drawEllipse(centre, size, size)
    painter.setPen(theme.pen("card", 1.8))
    strokes = ((-5, 0, -1, 4), (-1, 4, 5, -4)) if accepted else ((-4, -4, 4, 4), (-4, 4, 4, -4))
    for x, y, next_x, next_y in strokes:
        painter.drawLine(centre + QPointF(x, y) * (size / 10), centre + QPointF(next_x, next_y) * (size / 10))


def paint_proposal(
    painter: QPainter, centre: QPointF, radius: float, move: Proposed, phase: float, width: int
) -> None:
    """On the vertex at `centre`, of a model whose variables have so many values."""
    variable, token = move.variables[0], max(0.75 * radius, theme.px(6))
    reach = radius + token + theme.px(9)
    away = QPointF(0.6 * reach, -0.8 * reach if centre.y() > reach + token else 0.8 * reach)
    ring = radius + 3 + (1 - eased(2 * phase)) * theme.px(16) * (move.accepted is None)
    is_decided = has_landed(move, phase)
    painter.setPen(theme.pen(VERDICT_COLOURS[move.accepted if is_decided else None], 2.2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(centre, ring, ring)
    if move.candidate is None:
        return
    falling, after = eased(phase / _IMPACT), eased((phase - _IMPACT) / (1 - _IMPACT))
    if move.accepted is None:
        height, size = 1.0, token * eased(2 * phase - 0.6)
    elif move.accepted:
        height, size = 1 - falling, token + (radius - token) * falling
    else:
        height, size = 1 - 0.55 * falling + 0.55 * after, token
    if not (move.accepted and is_decided):
        painter.setPen(theme.pen(VERDICT_COLOURS[False if is_decided else None], 1.6))
        painter.setBrush(theme.value_colour(int(move.candidate[variable]), width))
        painter.drawEllipse(centre + away * height, size, size)
    if is_decided and not move.accepted:
        paint_verdict(painter, centre + away * height + QPointF(token, 0), theme.px(6) * after, False)


def has_landed(move: Proposed, phase: float) -> bool:
    """Whether the vertex shows the move's outcome yet."""
    return move.accepted is not None and phase >= _IMPACT
