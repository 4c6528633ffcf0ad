"""A DPP's sample beside independent points."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from tallyscope.engine.core.counts import plural
from tallyscope.engine.models.dpp.dpp import Dpp
from tallyscope.engine.models.dpp.repulsion import Scatter, beside_independent
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.models.dpp.dpp_picture import ChosenPoints, paint_chosen
from tallyscope.gui.pictures.plane import Plane
from tallyscope.gui.widgets.batches import draw_segments
from tallyscope.gui.widgets.controls import Canvas, column, draw_text
from tallyscope.gui.widgets.theme import theme

_SIDES = ("DPP", "Independent")


class ScatterPair(Canvas):
    """Two sets of points side by side, with their close pairs marked."""

    def __init__(self) -> None:
        super().__init__()
        self.picture: ChosenPoints | None = None
        self.scatters: Sequence[Scatter] = ()
        self.setAccessibleName("A sample beside independent points")

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if not (self.picture and self.scatters):
            draw_text(painter, rect, "Run or step to draw a sample.", size=13)
            return
        bounds, heading, half = self.picture.bounds, theme.px(20), rect.width() / 2
        for side, (name, scatter) in enumerate(zip(_SIDES, self.scatters, strict=True)):
            counts = (
                f"{plural(len(scatter.items), 'point')}, {plural(len(scatter.close_pairs), 'close pair')}"
            )
            draw_text(
                painter, QRectF(side * half, 0, half, heading), f"{name}: {counts}", colour="ink", size=13
            )
            plane = Plane.fitted(
                bounds, QRectF(side * half + 6, heading + 2, half - 12, rect.height() - heading - 3)
            )
            pixels = plane.pixels(self.picture.positions)
            painter.setPen(theme.pen("border"))
            painter.setBrush(theme.colour("field"))
            painter.drawRoundedRect(plane.box(bounds), 6, 6)
            painter.setPen(theme.pen("current", 2.5))
            draw_segments(painter, pixels[scatter.close_pairs].reshape(-1, 4))
            paint_chosen(painter, pixels, scatter.items, "ink" if side else "accent", 7)


@PANELS.add
class Repulsion(Panel):
    """The tab that shows how a DPP's points keep apart."""

    name = "repulsion"
    slot = Slot.MAIN
    rank = 40
    needs_answer = True
    title = "Repulsion"
    help = "The latest sample beside as many points that ignore each other, and so fall into clumps."
    live = False

    def __init__(self, session: Session):
        super().__init__(session)
        self.canvas = ScatterPair()
        self.setLayout(column(self.canvas))

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return isinstance(frame.picture, ChosenPoints)

    def refresh(self, frame: Frame) -> None:
        problem, truth, trial = frame.problem, frame.truth, frame.snapshot.trial
        assert isinstance(problem, Dpp) and isinstance(frame.picture, ChosenPoints)
        self.canvas.picture, self.canvas.scatters = frame.picture, ()
        if truth and truth.marginals is not None and trial:
            self.canvas.scatters = beside_independent(problem, truth.marginals, trial.state)
        self.canvas.update()

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return (("line", "current", "close pair"),)

    def table(self) -> Iterable[Sequence[object]] | None:
        picture, sides = self.canvas.picture, zip(_SIDES, self.canvas.scatters, strict=False)
        if picture is None:
            return None
        rows = [
            (name, item, *picture.positions[item].tolist())
            for name, each in sides
            for item in each.items.tolist()
        ]
        return [("process", "point", "x", "y"), *rows]
