"""The matrix whose determinant is the count, beside the picture of the instance."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from tallyscope.engine.core.capabilities import HasMatrix
from tallyscope.engine.core.counts import listing, number
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.pictures.matrix_drawing import MatrixDrawing
from tallyscope.gui.pictures.picture import Shown
from tallyscope.gui.plots.results import Results
from tallyscope.gui.widgets.controls import CENTRE, column, draw_text
from tallyscope.gui.widgets.live_text import LiveText, plot_caption
from tallyscope.gui.widgets.pixels import KeptPainting
from tallyscope.gui.widgets.steering import SteeredCanvas, stepped
from tallyscope.gui.widgets.theme import theme


class MatrixCanvas(SteeredCanvas):
    """Pointing at an entry shows its edge or items on the instance, and a click or Enter conditions on it."""

    def __init__(self, session: Session):
        super().__init__("The matrix")
        self._session, self._layer, self._message = session, KeptPainting(), ""
        self.drawing: MatrixDrawing | None = None
        self._pointed: tuple[int, int] | None = None

    def display(self, drawing: MatrixDrawing | None, message: str = "") -> None:
        """Shows a matrix, or a message in its place."""
        self.drawing, self._message, self._pointed = drawing, message, None
        self.update()

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if self.drawing is None:
            draw_text(painter, rect, self._message, size=13)
            return
        self._layer.paint(painter, rect, self.drawing, partial(self.drawing.paint, rect=rect))
        self.drawing.paint_state(painter, rect, self._session.shown)
        if self._pointed:
            painter.fillRect(self.drawing.grid(rect).rect(*self._pointed[::-1]), theme.colour("ink", 0.12))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self.drawing.entry_at(QRectF(self.rect()), event.position()) if self.drawing else None)

    def steer(self, across: int, down: int, shifted: bool) -> None:
        if self.drawing and self.drawing.block == 1 and self.drawing.entries.size:
            (row, place), (rows, places) = self._pointed or (None, None), self.drawing.entries.shape
            self._point_at((stepped(row, down, rows), stepped(place, across, places)))

    def point_away(self) -> None:
        self._point_at(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.mouseMoveEvent(event)
            self._condition()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._condition()
        else:
            super().keyPressEvent(event)

    def _condition(self) -> None:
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
            caption = f"{where}: {number(drawing.entries[entry], 6)}{names and ', from '}{names}."
            self._session.point_at(Shown(self._session.shown.state, variables, caption=caption))
        self.update()


@PANELS.add
class MatrixPanel(Panel):
    """The tab with the Laplacian, Kasteleyn matrix or kernel."""

    name = "matrix"
    slot = Slot.MAIN
    rank = 42
    title = "Matrix"
    help = "The matrix whose determinant gives Z. Point at an entry to find it on the instance."

    def __init__(self, session: Session):
        super().__init__(session)
        self.canvas, self._sentence = MatrixCanvas(session), plot_caption()
        self.results: Results[MatrixDrawing | None] = Results(self)
        self.determinant = LiveText(20, "ink", bold=True, align=CENTRE)
        self.setLayout(column(self.canvas, self.determinant, self._sentence, spacing=3))

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return isinstance(frame.problem, HasMatrix)

    def refresh(self, frame: Frame) -> None:
        problem = frame.problem
        assert problem and isinstance(problem, HasMatrix)
        found = self.results.follow(problem, lambda _: [_drawing_of(problem)])
        drawing = found[0] if found else None
        if drawing is None or drawing is not self.canvas.drawing:
            self.canvas.display(
                drawing, "No determinant counts this instance." if found else self.results.error
            )
        self.canvas.update()
        value = drawing.matrix.determinant if drawing and not frame.hidden else None
        self.determinant.setVisible(value is not None)
        self.determinant.set_text("" if value is None else f"det = {number(value, 6)}")
        if drawing is None:
            self._sentence.set_text("")
            return
        blocks = (
            f" A square stands for {drawing.block} × {drawing.block} entries." if drawing.block > 1 else ""
        )
        pins = " Conditions are not shown." if problem.pins else ""
        self._sentence.set_text(f"{drawing.matrix.title}. {drawing.matrix.sentence}{blocks}{pins}")

    def legend(self) -> Sequence[tuple[str, str, str]]:
        if (drawing := self.canvas.drawing) is None:
            return ()
        if drawing.block > 1:
            return (("box", "accent", "not 0"),)
        outlined = (
            [("line", "ink", "in the sample")]
            if drawing.matrix.principal or drawing.matrix.variables is not None
            else []
        )
        return [("box", "accent", "positive"), ("box", "bad", "negative"), *outlined]

    def table(self) -> Iterable[Sequence[object]] | None:
        return _entries(self.canvas.drawing) if self.canvas.drawing else None


def _entries(drawing: MatrixDrawing) -> Iterable[Sequence[object]]:
    yield "row", "column", "entry"
    matrix, width = drawing.matrix, len(drawing.column_labels)
    places, which = np.unique(matrix.rows * width + matrix.columns, return_inverse=True)
    for place, total in zip(places.tolist(), np.bincount(which, matrix.values).tolist(), strict=True):
        yield matrix.labels[place // width], drawing.column_labels[place % width], total


def _drawing_of(problem: HasMatrix) -> MatrixDrawing | None:
    matrix = problem.shown_matrix()
    return None if matrix is None else MatrixDrawing(matrix)
