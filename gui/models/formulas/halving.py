"""Hashing's last few XORs, each leaving about half of the solutions before it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from tallyscope.engine.core.counts import format_log, plural, superscript
from tallyscope.engine.models.formulas.hashing import Halving, Hashing
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.pictures.picture import Shown
from tallyscope.gui.widgets.controls import column, draw_text
from tallyscope.gui.widgets.live_text import plot_caption
from tallyscope.gui.widgets.steering import SteeredCanvas, stepped
from tallyscope.gui.widgets.theme import theme

_FEWEST_PLACES = 144  # so that the dots keep their size from one trial to the next


class HalvingBoxes(SteeredCanvas):
    """A box for each number of XORs. A solution has the same place in every box."""

    def __init__(self, session: Session):
        super().__init__("Solutions left by each XOR")
        self._session = session
        self.halving: Halving | None = None
        self._pointed: int | None = None

    def _box(self, stage: int) -> QRectF:
        assert self.halving
        gap, line = theme.px(10), theme.px(24)
        step = (self.width() + gap) / (self.halving.shown + 1)
        return QRectF(stage * step, line, step - gap, self.height() - 2 * line).adjusted(1, 0, -1, 0)

    def _dots(self, stage: int) -> tuple[list[QPointF], float]:
        """Each solution's centre in this box, and the distance between neighbours."""
        assert self.halving
        box, size = self._box(stage).adjusted(4, 4, -4, -4), len(self.halving.states)
        places = max(size, _FEWEST_PLACES if self.halving.earlier else 1)
        columns = min(places, math.ceil(math.sqrt(places * max(box.width(), 1) / max(box.height(), 1))))
        pitch = min(box.width() / columns, box.height() / math.ceil(places / columns), theme.px(40))
        corner = box.center() - QPointF(columns - 1, math.ceil(size / columns) - 1) * pitch / 2
        return [corner + QPointF(dot % columns, dot // columns) * pitch for dot in range(size)], pitch

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        halving = self.halving
        if halving is None:
            return
        for stage in range(halving.shown + 1):
            box, (centres, pitch), line = self._box(stage), self._dots(stage), theme.px(24)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.tint("faint", 0.35))
            painter.drawRoundedRect(box, 6, 6)
            for dot in np.flatnonzero(halving.passed >= stage).tolist():
                painter.setBrush(theme.colour("current" if dot == halving.chosen else "accent"))
                painter.drawEllipse(centres[dot], 0.34 * pitch, 0.34 * pitch)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(theme.pen("muted", 1))
            for dot in np.flatnonzero(halving.passed == stage - 1).tolist():
                painter.drawEllipse(centres[dot], 0.22 * pitch, 0.22 * pitch)
            for ringed, colour in ((halving.chosen, "current"), (self._pointed, "ink")):
                if ringed is not None and ringed < len(centres):
                    painter.setPen(theme.pen(colour, 2))
                    painter.drawEllipse(centres[ringed], 0.5 * pitch, 0.5 * pitch)
            xors, left = halving.earlier + stage, np.count_nonzero(halving.passed >= stage)
            draw_text(painter, QRectF(box.left(), 0, box.width(), line), plural(xors, "XOR"))
            below = QRectF(box.left(), box.bottom(), box.width(), line)
            draw_text(painter, below, f"{left:,} left", colour="ink", size=13)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.halving:
            centres, pitch = self._dots(int(event.position().x() / self.width() * (self.halving.shown + 1)))
            near = (
                dot
                for dot, at in enumerate(centres)
                if (at - event.position()).manhattanLength() < 0.6 * pitch
            )
            self._point(next(near, None))

    def steer(self, across: int, down: int, shifted: bool) -> None:
        if self.halving and len(self.halving.states):
            self._point(stepped(self._pointed, across, len(self.halving.states)))

    def point_away(self) -> None:
        self._point(None)

    def show_halving(self, halving: Halving | None) -> None:
        """Whatever was pointed at belonged to the last trial."""
        self.halving = halving
        if self._pointed is not None:
            self.point_away()
        self.update()

    def _point(self, dot: int | None) -> None:
        self._pointed, shown = dot, None
        if self.halving and dot is not None:
            shown = Shown(self.halving.states[dot], caption="Showing the selected solution")
        self._session.point_at(shown)
        self.update()


@PANELS.add
class HalvingPanel(Panel):
    """The tab that follows one trial of hashing."""

    name = "halving"
    slot = Slot.MAIN
    rank = 45
    title = "Halving"
    help = "Each dot is a solution. A random XOR keeps it with chance ½, so m of them leave about 1 in 2^m."

    def __init__(self, session: Session):
        super().__init__(session)
        self.boxes, self.caption = HalvingBoxes(session), plot_caption()
        self.setLayout(column(self.boxes, self.caption, spacing=2))

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return frame.snapshot.sampler is Hashing

    def refresh(self, frame: Frame) -> None:
        trial = frame.snapshot.trial
        halving = trial.details if trial and isinstance(trial.details, Halving) else None
        if halving is not self.boxes.halving:
            self.boxes.show_halving(halving)
        self.caption.set_text(_caption(halving) if halving else "Run or step to see the solutions halved")

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return [("dots", "accent", "kept"), ("dots", "current", "accepted")]

    def table(self) -> Iterable[Sequence[object]]:
        yield ["assignment", "XORs passed"]
        if halving := self.boxes.halving:
            for state, passed in zip(halving.states.tolist(), halving.passed.tolist(), strict=True):
                yield [" ".join(map(str, state)), halving.earlier + passed]


def _caption(halving: Halving) -> str:
    xors, left = halving.earlier + halving.shown, int(np.count_nonzero(halving.passed == halving.shown))
    guess = format_log(math.log(left) + xors * math.log(2), 3) if left else "0"
    return f"this trial's guess at the count: {left} × 2{superscript(xors)} = {guess} · ○ cut by that XOR"
