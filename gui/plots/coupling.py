"""Two copies of a chain side by side, and the chance that such a pair has not yet met."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.problem import UNKNOWN
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Mark, Rule
from tallyscope.engine.studies.coupling import Coupling
from tallyscope.engine.studies.sampled import promise
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.pictures.picture import Picture, Shown
from tallyscope.gui.plots.chains import ChainPanel
from tallyscope.gui.plots.convergence import log10
from tallyscope.gui.plots.timeline import Timeline
from tallyscope.gui.widgets.controls import Canvas, column, draw_text
from tallyscope.gui.widgets.pixels import painted_pixels
from tallyscope.gui.widgets.theme import theme

_MOST_RINGED = 150
_FADED = 0.2  # the opacity of what the copies agree on


class PairView(Canvas):
    """Where the two states agree they are faded, until they agree everywhere."""

    def __init__(self) -> None:
        super().__init__()
        self.pair: Array = np.empty((2, 0))
        self._picture: Picture | None = None
        self._titles, self._status = ("", ""), ""

    def display(self, picture: Picture | None, pair: Array, titles: tuple[str, str], steps: int) -> None:
        """Show this pair, which stands so after so many steps."""
        self._picture, self.pair, self._titles = picture, pair, titles
        differing = int((pair[0] != pair[1]).sum())
        outcome = f"{differing:,} of {pair.shape[1]:,} differ" if differing else "they have met"
        self._status = f"After {plural(steps, 'step')}, {outcome}"
        self.setAccessibleName(self._status)
        self.update()

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        line, differs = theme.px(22), self.pair[0] != self.pair[1]
        side = min(rect.width() / 2, rect.height() - 2 * line)
        top = rect.center().y() - side / 2
        status = QRectF(rect.left(), top + side, rect.width(), line)
        draw_text(
            painter, status, self._status, colour="bad" if differs.any() else "good", size=14, bold=True
        )
        painter.fillRect(QRectF(rect.center().x() - 1, top - line, 2, side + line), theme.colour("border"))
        for copy, (state, title) in enumerate(zip(self.pair, self._titles, strict=True)):
            box = QRectF(rect.left() + copy * rect.width() / 2, top, rect.width() / 2, side)
            draw_text(painter, QRectF(box.left(), top - line, box.width(), line), title, size=13)
            if self._picture:
                gap = theme.px(14)
                _paint_copy(
                    painter, QRectF(box.adjusted(gap, 2, -gap, -2).toRect()), self._picture, state, differs
                )


def _paint_copy(painter: QPainter, box: QRectF, picture: Picture, state: Array, differs: Array) -> None:
    if not differs.any():
        picture.paint(painter, box, Shown(state))
        return
    ringed = tuple(np.flatnonzero(differs).tolist()) if differs.sum() <= _MOST_RINGED else ()
    picture.paint(painter, box, Shown(np.where(differs, state, UNKNOWN), ringed, alarm=True))
    # The whole state fades as one layer, so that its edges do not show through its vertices.
    painter.setOpacity(_FADED)
    painter.drawPixmap(
        box.topLeft(), painted_pixels(painter, box, lambda onto: picture.paint(onto, box, Shown(state)))
    )
    painter.setOpacity(1.0)


@PANELS.add
class CouplingPlot(ChainPanel):
    """The tab for the study `coupling`."""

    name = study = "coupling"
    rank = 43
    optional = True
    title = "Coupling"
    help = "Two copies of the chain share their random numbers; how soon they meet bounds the mixing time."

    def __init__(self, session: Session):
        super().__init__(session)
        self.copies, self.timeline = PairView(), Timeline()
        self.put_beside_chart(column(self.copies, self.timeline, spacing=2), 3, 2)
        self._result: Coupling | None = None
        self._picture: Picture | None = None
        self.timeline.moved.connect(self._show_moment)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return super().applies(frame) and frame.snapshot.problem.discrete

    def draw(self, result: Coupling, frame: Frame) -> None:
        earlier, self._result, self._picture = self._result, result, frame.picture
        if earlier is None or earlier.film is not result.film:
            # It opens where most disagreements have healed, or else at the end.
            differing = (result.film[:, 0] != result.film[:, 1]).sum(axis=1)
            healed = differing <= max(1, differing[0] // 5)
            self.timeline.reset(len(healed), len(healed) - 1 if differing[-1] else int(healed.argmax()))
        self._show_moment()

    def _show_moment(self) -> None:
        if not (result := self._result):
            return
        moment, x = self.timeline.moment, log10(result.steps)
        titles = "from the start", "from an exact sample" if result.from_exact else "from another start"
        self.copies.display(
            self._picture, result.film[moment], titles, steps := int(result.film_steps[moment])
        )
        marks: list[Mark] = [Band("not met", x, result.low, result.high), Curve("not met", x, result.apart)]
        if (exact := result.exact_distances) is not None:
            marks.append(Curve("exact distance to the target", x[: len(exact)], exact, "ink"))
        marks.append(Rule("", float(log10(max(1, steps))), vertical=True, colour="muted"))
        last = result.horizon if result.apart[-1] else max(result.steps[-1], result.film_steps[-1])
        across = Axis.of_counts("steps", last)
        across = replace(across, low=across.low + float(x[1])) if len(x) > 1 else across
        self.display(across, Axis("chance", -0.02, 1.02), marks, f"band: {promise(True)}")
