"""An accepted sample travels from the instance to its bar, and a rejected one bounces back."""

import math
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPixmap

from tallyscope.engine.core.sampler import Trial
from tallyscope.gui.app.panel import FEATURES, Feature, Slot
from tallyscope.gui.pictures.picture import Picture
from tallyscope.gui.pictures.proposals import VERDICT_COLOURS, eased, paint_verdict
from tallyscope.gui.plots.histograms import CellHistogram
from tallyscope.gui.widgets.controls import Canvas, draw_text
from tallyscope.gui.widgets.pixels import painted_pixels
from tallyscope.gui.widgets.theme import theme

if TYPE_CHECKING:
    from tallyscope.gui.app.window import Window

_SIDE, _ARC, _BOUNCE = 84, 70, 60  # pixels


class Token(Canvas):
    """A small copy of a sample, which floats above the cards."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._subject: tuple[Picture, Trial] | None = None
        self._pixels: QPixmap | None = None
        self._scale = self._opacity = 1.0

    def display(self, picture: Picture, trial: Trial, centre: QPointF, scale: float, opacity: float) -> None:
        """At this point of the window."""
        if self._subject != (picture, trial):
            self._subject, self._pixels = (picture, trial), None
        self._scale, self._opacity, side = scale, opacity, theme.px(_SIDE)
        self.setGeometry(round(centre.x() - side / 2), round(centre.y() - side / 2), side, side)
        self.show()
        self.raise_()
        self.update()

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        self._pixels = self._pixels or painted_pixels(painter, rect, self._paint_sample)
        inset = rect.width() * (1 - self._scale) / 2
        painter.setOpacity(self._opacity)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawPixmap(rect.adjusted(inset, inset, -inset, -inset), self._pixels, self._pixels.rect())

    def _paint_sample(self, painter: QPainter) -> None:
        assert self._subject
        (picture, trial), margin = self._subject, theme.px(8)
        box = QRectF(self.rect()).adjusted(margin, margin, -margin, -margin)
        painter.setPen(theme.pen(VERDICT_COLOURS[False if trial.accepted is False else None], 2))
        painter.setBrush(theme.colour("card"))
        painter.drawRoundedRect(box, 8, 8)
        inner = box.adjusted(5, 5, -5, -5)
        if picture.belongs_in_trial:  # a table, which needs more room
            draw_text(
                painter, inner, picture.problem.state_text(trial.state), colour="ink", size=15, bold=True
            )
        else:
            picture.paint_thumbnail(painter, inner, trial.state)
        if trial.accepted is not None:
            paint_verdict(painter, box.topRight() + QPointF(-2, 2), margin, trial.accepted)


@FEATURES.add
class Travelling(Feature):
    """It goes while the stage rests on a finished trial, if the instance and the bars are both on show."""

    name = "travelling"

    def __init__(self, window: "Window"):
        super().__init__(window)
        self.token = Token()
        self.token.setParent(window)
        self.token.hide()
        self.session.pointed.connect(self._move)

    def _move(self) -> None:
        stage, cards, picture = self.session.stage, self.window.cards, self.session.frame.picture
        playback, source, bars = stage.playback, cards[Slot.INSTANCE].panel, cards[Slot.MAIN].panel
        if not (
            stage.travels
            and picture
            and playback
            and 0 < playback.rested < 1
            and source
            and source.isVisible()
            and isinstance(bars, CellHistogram)
            and bars.isVisible()
        ):
            return self.token.hide()
        start, share = QPointF(source.mapTo(self.window, source.rect().center())), eased(playback.rested)
        hump = math.sin(math.pi * share)
        if playback.trial.accepted is False:
            place, scale, opacity = start + QPointF(theme.px(_BOUNCE) * hump, 0), 1.0, 1 - share**4
        elif stage.cell is not None and (top := bars.top_of(stage.cell)):
            end = top + QPointF(bars.chart.mapTo(self.window, QPoint()))
            place = start + (end - start) * share - QPointF(0, theme.px(_ARC) * hump)
            scale, opacity = 1 - 0.75 * share**3, 1.0
        else:
            return self.token.hide()
        return self.token.display(
            picture, playback.trial, place, scale, opacity * min(1, 8 * playback.rested)
        )
