"""A small chain's own graph: a disc for each state, with the cut between two sides."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QToolTip

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import percent
from tallyscope.engine.studies.bottleneck import StateGraph
from tallyscope.gui.app.session import Session
from tallyscope.gui.pictures.picture import Picture, Shown
from tallyscope.gui.widgets.batches import draw_segments
from tallyscope.gui.widgets.controls import Canvas, draw_text, tip
from tallyscope.gui.widgets.pixels import KeptPainting
from tallyscope.gui.widgets.theme import theme

_MOST_LAYERS_A_SIDE = 7
_LEAST_PICTURED, _LARGEST = 10, 62  # radii, in pixels
_ROOM_ACROSS, _ROOM_DOWN = 1.35, 1.15  # that a disc takes, in diameters
_HEADING, _HEADING_WIDTH, _CUT_WIDTH = 24, 150, 28


@dataclass(frozen=True, eq=False)
class Discs:
    """Where the states go, in pixels."""

    centres: Array
    radii: Array
    cut: float

    @classmethod
    def fitted(cls, graph: StateGraph, rect: QRectF) -> "Discs":
        """Columns follow the slowest mode. Area follows mass, down to a least size that can be seen."""
        shares = np.sqrt(graph.chances / graph.chances.max()).clip(min(0.45, 1.6 / len(graph.chances) ** 0.5))
        layers, gap = _layers(graph), theme.px(_CUT_WIDTH)
        largest = min(theme.px(_LARGEST), rect.height() / 2 / _ROOM_DOWN)
        while True:
            radii, columns = largest * shares, []
            for layer in layers:
                parts = min(len(layer), 1 + int(2 * _ROOM_DOWN * radii[layer].sum() / rect.height()))
                columns += [layer[part::parts] for part in range(parts)]
            widths = np.array([2 * _ROOM_ACROSS * radii[each].max() for each in columns])
            beyond = graph.beyond[[each[0] for each in columns]].astype(int)
            sides = np.bincount(beyond, widths).clip(min(theme.px(_HEADING_WIDTH), rect.width() / 3))
            if sides.sum() <= rect.width() - gap or largest < 1:
                break
            largest *= 0.95
        sides *= (rect.width() - gap) / sides.sum()
        widths += ((sides - np.bincount(beyond, widths)) / np.bincount(beyond))[beyond]
        centres = np.empty((len(radii), 2))
        across = rect.left() + widths.cumsum() - widths / 2 + gap * beyond
        for x, states in zip(across, columns, strict=True):
            heights = 2 * radii[states] + (rect.height() - 2 * radii[states].sum()) / len(states)
            centres[states, 0], centres[states, 1] = x, rect.top() + heights.cumsum() - heights / 2
        return cls(centres, radii, rect.left() + sides[0] + gap / 2)

    def box(self, state: int, share: float = 1.0) -> QRectF:
        """The square around a state's disc, or around so much of its width."""
        (x, y), radius = self.centres[state].tolist(), share * float(self.radii[state])
        return QRectF(x - radius, y - radius, 2 * radius, 2 * radius)


def _layers(graph: StateGraph) -> list[Array]:
    """Groups of states from left to right, each from top to bottom."""
    layers = []
    for side in filter(len, (np.flatnonzero(~graph.beyond), np.flatnonzero(graph.beyond))):
        along = graph.places[side, 0].round(6)
        if len(levels := np.unique(along)) <= _MOST_LAYERS_A_SIDE and len(levels) ** 1.5 < len(side):
            layers += [side[along == level] for level in levels]
        else:
            layers += np.array_split(side[along.argsort()], min(_MOST_LAYERS_A_SIDE, round(len(side) ** 0.5)))
    return [layer[graph.places[layer, 1].argsort()] for layer in layers]


class StateGraphView(Canvas):
    """A disc's colour is its probability now, as a share of its probability under the target."""

    def __init__(self, session: Session):
        super().__init__()
        self._session, self.moment = session, 0
        self._graph: StateGraph | None = None
        self._picture: Picture | None = None
        self._placed: tuple[object, Discs] | None = None
        self._moves, self._pictures = KeptPainting(), KeptPainting()
        self.setMouseTracking(True)
        self.setAccessibleName("The chain's states and moves")

    def display(self, graph: StateGraph, picture: Picture | None, moment: int) -> None:
        """Show the law at one of the graph's moments."""
        self._graph, self._picture, self.moment = graph, picture, moment
        self.update()

    def discs(self, graph: StateGraph) -> Discs:
        """As they lie at this size."""
        subject = graph, self.size(), theme.scale
        if self._placed is None or self._placed[0] != subject:
            self._placed = (
                subject,
                Discs.fitted(graph, QRectF(self.rect()).adjusted(0, theme.px(_HEADING), 0, 0)),
            )
        return self._placed[1]

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if not (graph := self._graph):
            return
        discs, law = self.discs(graph), graph.laws[self.moment]
        self._moves.paint(painter, rect, graph, lambda onto: _paint_moves(onto, rect, graph, discs))
        painter.setPen(QPen(theme.tint("muted", 0.7), 1))
        filled = np.rint(32 * np.minimum(1, law / graph.chances)).astype(int)
        for level in np.unique(filled).tolist():
            painter.setBrush(theme.tint("accent", level / 32))
            for state in np.flatnonzero(filled == level).tolist():
                painter.drawEllipse(discs.box(state))
        self._pictures.paint(painter, rect, graph, lambda onto: self._paint_pictures(onto, graph, discs))
        sides = (~graph.beyond, rect.left(), discs.cut), (graph.beyond, discs.cut, rect.right())
        for side, left, right in sides if graph.beyond.any() else ():
            now, target = (percent(round(min(1, each[side].sum()), 3)) for each in (law, graph.chances))
            heading = QRectF(left, 0, right - left, theme.px(_HEADING))
            draw_text(painter, heading, f"now {now} · target {target}", colour="ink", size=13, bold=True)

    def _paint_pictures(self, painter: QPainter, graph: StateGraph, discs: Discs) -> None:
        assert self._picture
        for state in np.flatnonzero(discs.radii >= _LEAST_PICTURED).tolist():
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("card"))
            painter.drawEllipse(discs.box(state, 0.8))
            self._picture.paint_thumbnail(painter, discs.box(state, 0.64), graph.states[state])

    def _state_at(self, point: QPointF) -> int | None:
        if not self._graph:
            return None
        discs = self.discs(self._graph)
        gaps = np.hypot(*(discs.centres - point.toTuple()).T) - discs.radii
        return int(gaps.argmin()) if gaps.min() <= 3 else None

    def _help(self, state: int) -> str:
        assert self._graph and self._picture
        graph, text = self._graph, self._picture.problem.state_text(self._graph.states[state])
        return (
            f"{text}: now {percent(graph.laws[self.moment, state])}, target {percent(graph.chances[state])}"
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        state, graph = self._state_at(event.position()), self._graph
        shown = Shown(graph.states[state], caption=self._help(state)) if graph and state is not None else None
        self._session.point_at(shown)

    def leaveEvent(self, event: QEvent) -> None:
        self._session.point_at(None)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (state := self._state_at(event.pos().toPointF())) is not None:
            QToolTip.showText(event.globalPos(), tip(self._help(state)), self)
            return True
        return super().event(event)


def _paint_moves(painter: QPainter, rect: QRectF, graph: StateGraph, discs: Discs) -> None:
    """Moves are darker where more flows, and those across the cut have their own colour."""
    segments, crossing = discs.centres[graph.ends].reshape(-1, 4), np.not_equal(*graph.beyond[graph.ends].T)
    weights = np.ceil(4 * np.sqrt(graph.flows / graph.flows.max(initial=0)))
    faintness = min(1.0, 14 / max(1, len(segments)) ** 0.5)
    for weight in range(1, 5):
        painter.setPen(QPen(theme.colour("muted", faintness * (0.15 + 0.15 * weight)), 1))
        draw_segments(painter, segments[(weights == weight) & ~crossing])
    painter.setPen(QPen(theme.colour("bad", min(0.9, 4 / max(1, crossing.sum()) ** 0.5)), 1))
    draw_segments(painter, segments[crossing])
    if graph.beyond.any():
        painter.setPen(theme.pen("bad", 2, dashed=True))
        painter.drawLine(QPointF(discs.cut, rect.top()), QPointF(discs.cut, rect.bottom()))
