"""A step that the user drags, and the ratio of densities along it: true, and as the score predicts."""

from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from tallyscope.engine.core.counts import LN_10, format_log
from tallyscope.engine.models.density.score_step import step_ratios
from tallyscope.engine.plotting.marks import Axis, Curve, Rule
from tallyscope.engine.plotting.ticks import power_ticks
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.models.density.density_picture import DensityPicture
from tallyscope.gui.models.density.maps import DensityPanel, paint_frames, side_by_side
from tallyscope.gui.pictures.plane import Plane, paint_arrows, paint_dots
from tallyscope.gui.widgets.chart import Chart
from tallyscope.gui.widgets.controls import CENTRE, column, draw_text, row
from tallyscope.gui.widgets.live_text import LiveText, plot_caption
from tallyscope.gui.widgets.steering import SteeredCanvas
from tallyscope.gui.widgets.theme import theme

_SHARES = np.linspace(0, 1.25, 101)
_WHOLE_STEP = 80  # the place of 1 among the shares


class StepMap(SteeredCanvas):
    """Dragging either end moves it. Dragging anywhere else draws a new step.

    The arrow keys move its end, and with Shift its start.
    """

    dragged = Signal()

    def __init__(self) -> None:
        super().__init__("The step")
        self.picture: DensityPicture | None = None
        self.ends = np.full((2, 2), np.nan)
        self._held = 1
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMouseTracking(False)

    def display(self, picture: DensityPicture) -> None:
        """Shows this density, and moves the step onto it if it lies outside."""
        self.picture, problem = picture, picture.problem
        if not ((picture.bounds[0] <= self.ends) & (self.ends <= picture.bounds[1])).all():
            outermost = problem.points[problem.points[:, 0].argmin()]
            self.ends = outermost + problem.bandwidth * np.array([[-1.6, -0.8], [0.2, -0.2]])
        self.update()

    @property
    def plane(self) -> Plane:
        """The part of the plane that is in view."""
        assert self.picture
        return side_by_side(self.picture.bounds, QRectF(self.rect()), 1)[0]

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if self.picture is None:
            return
        plane = self.plane
        self.picture.paint_density(painter, plane)
        self.picture.paint_score(painter, plane)
        pixels = plane.pixels(self.ends)
        paint_dots(painter, pixels, theme.colour("current", 0.35), 18)
        paint_dots(painter, pixels[:1], theme.colour("current"), 8)
        paint_arrows(painter, pixels[:1], pixels[1:], theme.pen("current", 2.4), barb=9)
        for text, (x, y), other in zip(("x", "x + Δx"), pixels.tolist(), pixels[::-1], strict=True):
            middle = y + theme.px(18) * (1 if y > other[1] else -1)
            draw_text(painter, QRectF(x - 50, middle - 10, 100, 20), text, colour="ink", size=13, bold=True)
        paint_frames(painter, [plane], ["Drag the step"])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.picture:
            held = self.plane.nearest(self.ends[::-1], event.position(), theme.px(12))
            self._held = 0 if held == 1 else 1
            self._move(slice(None) if held is None else self._held, event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._move(self._held, event.position())

    def steer(self, across: int, down: int, shifted: bool) -> None:
        if self.picture:
            end = 0 if shifted else 1
            self._move(end, QPointF(*self.plane.pixels(self.ends[end])) + QPointF(across, down) * 4)

    def _move(self, ends: int | slice, point: QPointF) -> None:
        if self.picture:
            self.ends[ends] = np.clip(self.plane.place(point), self.picture.bounds[0], self.picture.bounds[1])
            self.dragged.emit()
            self.update()


@PANELS.add
class ScoreStep(DensityPanel):
    """The tab with the step's map beside the chart of its ratios."""

    name = "score-step"
    rank = 14
    title = "One step"
    help = "The score predicts how μ changes over a short step, and fails over a long one."

    def __init__(self, session: Session):
        super().__init__(session)
        self.map, self.chart = StepMap(), Chart()
        self.answer, caption = LiveText(13, "ink", bold=True, align=CENTRE, spare_lines=1), plot_caption()
        caption.set_text("μ(x + tΔx) / μ(x) against the share t of the step")
        halves = row(self.map, column(self.answer, self.chart, caption, spacing=0))
        halves.setStretch(0, 9)
        halves.setStretch(1, 11)
        self.setLayout(halves)
        self.map.dragged.connect(self._compare)

    def refresh(self, frame: Frame) -> None:
        assert isinstance(frame.picture, DensityPicture)
        if frame.picture is not self.map.picture:
            self.map.display(frame.picture)
            self._compare()

    def invalidate(self) -> None:
        super().invalidate()
        self.map.picture = None

    def _compare(self) -> None:
        assert self.map.picture
        start, end = self.map.ends
        self._ratios = true, predicted = step_ratios(self.map.picture.problem, start, end - start, _SHARES)
        guess, truth = (format_log(logs[_WHOLE_STEP], 3) for logs in (predicted, true))
        self.answer.set_text(f"exp(∇log μ(x)·Δx) = {guess} · true ratio = {truth}")
        heights = np.array(self._ratios) / LN_10
        margin = 0.08 * np.ptp(heights) + 0.01
        marks = [
            Rule("x + Δx", 1, vertical=True, colour="muted"),
            Curve("true", _SHARES, heights[0], "ink"),
            Curve("predicted", _SHARES, heights[1], "current", dashed=True),
        ]
        up = Axis("ratio", heights.min() - margin, heights.max() + margin, power_ticks)
        self.chart.display(Axis("t", 0, _SHARES[-1]), up, marks)  # type: ignore[arg-type]

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return [("line", "ink", "true ratio"), ("dashes", "current", "from the score")]

    def table(self) -> Iterable[Sequence[object]]:
        rows = np.column_stack([_SHARES, *self._ratios]).tolist()
        return [("t", "ln true ratio", "ln predicted ratio"), *rows]
