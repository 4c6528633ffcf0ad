"""How to draw a graph, shown in place of the plots until there is something to count."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from tallyscope.engine.instances.graph import Graph
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.widgets.controls import Canvas, column, draw_text
from tallyscope.gui.widgets.theme import theme

_STEPS = (
    ("Add vertices", "Click in the Drawing, on the left."),
    ("Join them", "Drag from one vertex to another."),
    ("Choose what to count", "It is choice 2, at the top."),
)
_CORNERS = (0, -0.8), (-0.9, 0.7), (0.9, 0.7)


class _Steps(Canvas):
    """A triangle three times: bare, half joined, and coloured."""

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        width, line = min(rect.width() / 3, theme.px(270)), theme.px(22)
        size = min(width / 5, (rect.height() - 2 * line) / 3)
        for step, (title, detail) in enumerate(_STEPS):
            centre = rect.center() + QPointF((step - 1) * width, -line)
            self._paint_triangle(
                painter, [centre + QPointF(*corner) * size for corner in _CORNERS], size / 4, step
            )
            text = QRectF(centre.x() - width / 2, centre.y() + 1.3 * size, width, line)
            draw_text(painter, text, title, colour="ink", size=15, bold=True)
            draw_text(painter, text.translated(0, line), detail, size=13)

    def _paint_triangle(self, painter: QPainter, points: list[QPointF], radius: float, step: int) -> None:
        for edge in range((0, 2, 3)[step]):
            dragged = step == edge == 1
            painter.setPen(theme.pen("accent" if dragged else "muted", 1.8, dashed=dragged))
            painter.drawLine(points[edge], points[(edge + 1) % 3])
        for vertex, point in enumerate(points):
            painter.setPen(Qt.PenStyle.NoPen if step == 2 else theme.pen("ink", 1.4))
            painter.setBrush(theme.value_colour(vertex, 3) if step == 2 else theme.colour("card"))
            painter.drawEllipse(point, radius, radius)


@PANELS.add
class FirstSteps(Panel):
    """For a graph with no edges, unless its model finds something to count in bare vertices."""

    name = "first-steps"
    slot = Slot.MAIN
    rank = 0
    title = "How to draw"
    help = "The three steps from an empty drawing to a count."
    live = False

    def __init__(self, session: Session):
        super().__init__(session)
        self.setLayout(column(_Steps()))

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        graph = frame.experiment.instance
        if not isinstance(graph, Graph) or len(graph.ends):
            return False
        return len(graph.vertices) < 2 or bool(frame.truth and frame.truth.count.is_zero)

    def refresh(self, frame: Frame) -> None:
        """It never changes."""
