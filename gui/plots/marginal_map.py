"""The instance, shaded by each variable's marginal or by how far the pins have moved it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QToolTip

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import number
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Mark
from tallyscope.engine.plotting.ticks import percent_ticks, whole_ticks
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.studies.marginals import Marginals, on_vertices
from tallyscope.engine.studies.study import STUDIES
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.pictures.graph_drawing import GraphDrawing, Placement
from tallyscope.gui.pictures.graph_picture import EdgePicture, GraphPicture
from tallyscope.gui.pictures.picture import Picture
from tallyscope.gui.plots.study_panel import StudyPanel
from tallyscope.gui.widgets.controls import LEFT, RIGHT, Canvas, column, draw_text, tip
from tallyscope.gui.widgets.pixels import KeptPainting
from tallyscope.gui.widgets.theme import theme

_SHADES = 24  # each side of zero
_LEAST_NUMBERED = 10  # a disc's radius, in pixels
_KEY_HEIGHT, _KEY_WIDTH = 24, 150


def _shade(level: int) -> QColor:
    return theme.tint("accent" if level >= 0 else "current", abs(level) / _SHADES)


def _text(result: Marginals, value: float, figures: int = 3) -> str:
    return f"{'+' if result.is_change and value > 0 else ''}{number(100 * round(value, 12), figures)}"


class ShadedInstance(Canvas):
    """Variables that are no graph's vertices or edges are laid out in rows. Clicking one pins it."""

    def __init__(self, session: Session):
        super().__init__()
        self._session, self._kept = session, KeptPainting()
        self._result: Marginals | None = None
        self._names: tuple[str, ...] = ()
        self._on_edges, self._in_rows = False, False
        self.setAccessibleName("The instance, shaded by its marginals")

    def display(self, result: Marginals, picture: Picture) -> None:
        """Shade the problem of this picture."""
        problem, self._result, self._names = picture.problem, result, picture.problem.variables
        self._on_edges = not on_vertices(problem) and EdgePicture.fits(problem)
        self._in_rows = not (isinstance(picture, GraphPicture) and (self._on_edges or on_vertices(problem)))
        if isinstance(picture, GraphPicture) and not self._in_rows:
            self.drawing = picture.drawing
        else:
            places = np.divmod(np.arange(len(self._names)), math.ceil(math.sqrt(2 * len(self._names))))
            loose = Graph(self._names, np.empty((0, 2), np.int32))
            self.drawing, self._on_edges = GraphDrawing(loose, np.column_stack(places[::-1]) * 1.0), False
        self.update()

    @property
    def placement(self) -> Placement:
        """Where the vertices are, above the key."""
        room = QRectF(self.rect()).adjusted(4, 4, -4, -theme.px(_KEY_HEIGHT + 14 * self._in_rows))
        return self.drawing.fitted(room)

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if result := self._result:
            self._kept.paint(
                painter, rect, (result, self.drawing), lambda onto: self._paint(onto, rect, result)
            )

    def _paint(self, painter: QPainter, rect: QRectF, result: Marginals) -> None:
        # The scale never stretches a change that is only rounding or noise.
        largest = np.abs([result.low, result.high])[:, ~result.pinned].max(initial=0.01)
        scale = math.ceil(100 * largest - 1e-9) / 100 if result.is_change else 1.0
        levels = np.rint(_SHADES * (result.values / scale).clip(-1, 1)).astype(int)
        (self._paint_edges if self._on_edges else self._paint_vertices)(
            painter, self.placement, result, levels
        )
        first, width = -_SHADES if result.is_change else 0, theme.px(_KEY_WIDTH)
        key = QRectF(rect.center().x() - width / 2, rect.bottom() - theme.px(16), width, theme.px(12))
        for level in range(first, _SHADES + 1):
            painter.fillRect(
                key.adjusted(width * (level - first) / (_SHADES + 1 - first), 0, 0, 0), _shade(level)
            )
        unit = " points" if result.is_change else "%"
        for end, side, align in ((scale * first / _SHADES, -1, RIGHT), (scale, 1, LEFT)):
            draw_text(painter, key.translated(side * (width + 6), 0), _text(result, end) + unit, align)

    def _paint_edges(self, painter: QPainter, at: Placement, result: Marginals, levels: Array) -> None:
        drawing, thickest = self.drawing, max(1.5, 0.9 * at.radius)
        drawing.paint_edges(painter, at, np.flatnonzero(result.pinned), theme.colour("ink"), thickest + 4)
        drawing.paint_every_edge(painter, at, theme.colour("faint"), 1.0)
        for level in sorted(set(levels.tolist()) - {0}, key=abs):
            width = 1 + (thickest - 1) * abs(level) / _SHADES
            drawing.paint_edges(painter, at, np.flatnonzero(levels == level), _shade(level), width)
        if at.sparse:
            dots = Placement(at.points, min(at.radius, 0.8 * thickest, _LEAST_NUMBERED - 2))
            drawing.paint_vertices(painter, dots, [(np.arange(len(at.points)), theme.colour("card"))])

    def _paint_vertices(self, painter: QPainter, at: Placement, result: Marginals, levels: Array) -> None:
        drawing = self.drawing
        drawing.paint_every_edge(painter, at, theme.tint("muted", 0.45), min(1.6, 0.3 + at.radius / 6))
        if at.radius < _LEAST_NUMBERED - 1 or not at.sparse:
            groups = [
                (np.flatnonzero(levels == level), _shade(level)) for level in np.unique(levels).tolist()
            ]
            drawing.paint_vertices(painter, at, groups)
        else:
            for variable, (x, y) in enumerate(at.points.tolist()):
                box, level = (
                    QRectF(x - at.radius, y - at.radius, 2 * at.radius, 2 * at.radius),
                    levels[variable],
                )
                painter.setPen(QPen(theme.colour("muted"), 1))
                painter.setBrush(_shade(level))
                painter.drawEllipse(box)
                colour, size = "card" if abs(level) > 0.7 * _SHADES else "ink", 0.82 * at.radius / theme.scale
                draw_text(
                    painter, box, _text(result, round(result.values[variable], 2)), colour=colour, size=size
                )
                if self._in_rows:
                    below = box.adjusted(-at.radius / 2, box.height(), at.radius / 2, at.radius)
                    draw_text(painter, below, self._names[variable], size=size)
        drawing.paint_rings(painter, at, np.flatnonzero(result.pinned).tolist(), "ink")

    def _variable_at(self, point: QPointF) -> int | None:
        if not self._result:
            return None
        return (
            self.drawing.edge_at(self.placement, point) if self._on_edges else self.placement.vertex_at(point)
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        variable = self._variable_at(event.position())
        if variable is not None and event.button() == Qt.MouseButton.LeftButton:
            self._session.toggle_pin(variable)

    def event(self, event: QEvent) -> bool:
        variable = self._variable_at(event.pos().toPointF()) if isinstance(event, QHelpEvent) else None
        if variable is None or not (isinstance(event, QHelpEvent) and (result := self._result)):
            return super().event(event)
        value, low, high = (
            _text(result, each[variable]) for each in (result.values, result.low, result.high)
        )
        trust = "exactly" if result.basis == "exact" else f"from {low} to {high} ({result.basis})"
        text = f"{self._names[variable]}: {value}{' points' if result.is_change else '%'}, {trust}"
        action = "release" if result.pinned[variable] else "pin"
        QToolTip.showText(event.globalPos(), tip(f"{text}\nClick to {action} it."), self)
        return True


@PANELS.add
class MarginalMap(StudyPanel):
    """The tab for the study `marginals`."""

    name = "marginal-map"
    study = "marginals"
    rank = 46
    optional = True
    needs_answer = True
    title = "Marginal map"
    help = "The instance, shaded by each variable's marginal or by how far a pin has changed it."

    def __init__(self, session: Session):
        super().__init__(session)
        self.instance = ShadedInstance(session)
        self.put_beside_chart(column(self.instance), 4, 3)
        self._names: tuple[str, ...] = ()
        self._result: Marginals | None = None

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        is_empty = frame.truth and frame.truth.count.is_zero
        return not (is_empty or STUDIES[cls.study].why_not(frame.snapshot.problem))

    @classmethod
    def sampler(cls, frame: Frame) -> Choice:
        return frame.experiment.samplers[0]

    def draw(self, result: Marginals, frame: Frame) -> None:
        assert frame.picture
        self._result, self._names = result, frame.snapshot.problem.variables
        self.instance.display(result, frame.picture)
        sizes, low, high = result.decay
        self.chart_side.setVisible(result.is_change and len(sizes) > 0)
        x, top = 1.0 + np.arange(len(sizes)), float(high.max(initial=0.01))
        across = Axis("distance from a pin", 0.5, max(1, len(x)) + 0.5, whole_ticks)
        marks: list[Mark] = [
            Band("", x, low, high, whiskers=True),
            Curve("", x, sizes),
            Curve("", x, sizes, dots=True),
        ]
        self.display(across, Axis("largest change", -0.02 * top, 1.1 * top, percent_ticks), marks)

    def table(self) -> Iterable[Sequence[object]]:
        if result := self._result:
            title = f"{'change in the ' if result.is_change else ''}chance of {result.event} ({result.basis})"
            yield ["variable", title, "low", "high"]
            yield from zip(
                self._names, *np.array([result.values, result.low, result.high]).tolist(), strict=True
            )
