"""The matrix whose determinant is the count, beside the picture of the instance."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPixmap

from tallyscope.engine.base.counts import listing
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.problems.shown_matrix import HasMatrix
from tallyscope.gui.frame import Frame
from tallyscope.gui.live_text import LiveText
from tallyscope.gui.panel import PANELS, Panel, Slot
from tallyscope.gui.session import Session
from tallyscope.gui.tasks import Task
from tallyscope.gui.views.matrix_drawing import MatrixDrawing
from tallyscope.gui.views.picture import Shown
from tallyscope.gui.widgets import Canvas, column, draw_text


class MatrixCanvas(Canvas):
    """Pointing at an entry shows its edge or items on the instance, and a click conditions on it."""

    def __init__(self, session: Session):
        super().__init__()
        self._session, self._layer, self._message = session, QPixmap(), ""
        self.drawing: MatrixDrawing | None = None
        self._pointed: tuple[int, int] | None = None
        self.setMouseTracking(True)
        self.setAccessibleName("The matrix")

    def display(self, drawing: MatrixDrawing | None, message: str = "") -> None:
        self.drawing, self._message, self._pointed = drawing, message, None
        self.restyle()

    def restyle(self) -> None:
        self._layer = QPixmap()
        self.update()

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if self.drawing is None:
            draw_text(painter, rect, self._message, size=13)
            return
        if self._layer.size() != (size := self.size() * self.devicePixelRatio()):
            self._layer = QPixmap(size)
            self._layer.setDevicePixelRatio(self.devicePixelRatio())
            self._layer.fill(Qt.GlobalColor.transparent)
            with QPainter(self._layer) as layer:
                self.drawing.paint(layer, rect)
        painter.drawPixmap(0, 0, self._layer)
        self.drawing.paint_state(painter, rect, self._session.shown)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self.drawing.entry_at(QRectF(self.rect()), event.position()) if self.drawing else None)

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self.drawing and self._pointed and (variables := self.drawing.variables_at(*self._pointed)):
            self._session.toggle_pin(variables[0])

    def _point_at(self, entry: tuple[int, int] | None) -> None:
        if entry == self._pointed:
            return
        self._pointed, drawing, problem = entry, self.drawing, self._session.frame.problem
        self._session.point_at(None)
        if entry and drawing and problem:
            variables, (row, place) = drawing.variables_at(*entry), entry
            where = f"Row {drawing.matrix.labels[row]}, column {drawing.column_labels[place]}"
            names = "" if drawing.matrix.principal else listing([problem.variables[v] for v in variables])
            caption = f"{where}: {drawing.entries[entry]:.6g}{names and ', from '}{names}."
            self._session.point_at(Shown(self._session.shown.state, variables, caption=caption))
        self.update()


@PANELS.add
class MatrixPanel(Panel):
    name = "matrix"
    slot = Slot.MAIN
    rank = 42
    title = "Matrix"
    help = "The matrix whose determinant gives the count. Point at an entry to find it on the instance."

    def __init__(self, session: Session):
        super().__init__(session)
        self.canvas, self._sentence = MatrixCanvas(session), LiveText()
        self._problem: Problem | None = None
        self._task: Task | None = None
        self.setLayout(column(self.canvas, self._sentence, spacing=3))

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return isinstance(frame.problem, HasMatrix)

    def refresh(self, frame: Frame) -> None:
        problem = frame.problem
        if problem is not self._problem and isinstance(problem, HasMatrix):
            if self._task:
                self._task.cancel()
            self._problem, self.busy = frame.problem, True
            self.canvas.display(None)
            self._task = self.session.background(lambda _: _drawing_of(problem), self._arrive)
        self.canvas.update()

    def _arrive(self, drawing: MatrixDrawing | None) -> None:
        self.busy = False
        self.canvas.display(drawing, "No determinant counts this instance.")
        if drawing is None:
            self._sentence.set_text("")
            return
        blocks = f" A square stands for {drawing.block} × {drawing.block} entries." * (drawing.block > 1)
        pins = " Conditions are not shown." * bool(self._problem and self._problem.pins)
        self._sentence.set_text(f"{drawing.matrix.title}. {drawing.matrix.sentence}{blocks}{pins}")

    def legend(self) -> Sequence[tuple[str, str, str]]:
        if (drawing := self.canvas.drawing) is None:
            return ()
        if drawing.block > 1:
            return (("box", "accent", "not 0"),)
        outlined = [("line", "ink", "in the sample")] * (
            drawing.matrix.principal or drawing.matrix.variables is not None
        )
        return [("box", "accent", "positive"), ("box", "bad", "negative"), *outlined]

    def table(self) -> Iterable[Sequence[object]] | None:
        if (drawing := self.canvas.drawing) is None:
            return None
        matrix, totals = drawing.matrix, dict[tuple[int, int], float]()
        for row, place, value in zip(
            *(x.tolist() for x in (matrix.rows, matrix.columns, matrix.values)), strict=True
        ):
            totals[row, place] = totals.get((row, place), 0) + value
        entries = ((matrix.labels[i], drawing.column_labels[j], x) for (i, j), x in sorted(totals.items()))
        return [("row", "column", "entry"), *entries]


def _drawing_of(problem: HasMatrix) -> MatrixDrawing | None:
    matrix = problem.shown_matrix()
    return None if matrix is None else MatrixDrawing(matrix)
