"""The latest trial, told step by step."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from tallyscope.engine.core.sampler import Kind, Trial
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.plots.state_view import StateView
from tallyscope.gui.widgets.controls import WRAPPED, Canvas, column, draw_text, unbroken
from tallyscope.gui.widgets.theme import theme


class Sentences(Canvas):
    """Numbered sentences, in the largest type that fits."""

    def __init__(self) -> None:
        super().__init__()
        self.trial: Trial | None = None
        self.invitation = ""

    def display(self, trial: Trial | None, invitation: str) -> None:
        if trial is not self.trial or invitation != self.invitation:
            self.trial, self.invitation = trial, invitation
            self.setAccessibleName(" ".join(trial.sentences) if trial else invitation)
            self.update()

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if self.trial is None:
            painter.setFont(theme.font(13))
            painter.setPen(theme.colour("muted"))
            painter.drawText(rect.adjusted(0, 6, 0, 0), WRAPPED, self.invitation)
            return
        sentences, indent = list(map(unbroken, self.trial.sentences)), theme.px(30)
        room = rect.adjusted(indent, 4, 0, 0)
        for size in (14, 13, 12, 11, 10, 9, 8):
            fonts = [
                theme.font(size, bold=number == len(sentences)) for number in range(1, len(sentences) + 1)
            ]
            heights = [
                QFontMetricsF(font).boundingRect(room, WRAPPED, text).height()
                for font, text in zip(fonts, sentences, strict=True)
            ]
            if sum(heights) + 6 * len(heights) <= room.height():
                break
        top, gap = room.top(), min(theme.px(16), (room.height() - sum(heights)) / len(heights))
        outcome = {True: "good", False: "bad", None: "accent"}[self.trial.accepted]
        for number, (text, font, height) in enumerate(zip(sentences, fonts, heights, strict=True), 1):
            last, radius = number == len(sentences), theme.px(0.72 * size)
            centre = QPointF(rect.left() + radius + 1, top + theme.px(0.62 * size))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(outcome if last else "faint"))
            painter.drawEllipse(centre, radius, radius)
            badge = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
            draw_text(painter, badge, str(number), colour="card" if last else "ink", size=size - 2, bold=True)
            painter.setFont(font)
            painter.setPen(theme.colour("ink"))
            painter.drawText(QRectF(room.left(), top, room.width(), height), WRAPPED, text)
            top += height + gap


@PANELS.add
class TrialPanel(Panel):
    name = "trial"
    slot = Slot.TRIAL
    rank = 20
    title = "This trial"
    help = "The latest move of the real algorithm, and why it went that way."

    def __init__(self, session: Session):
        super().__init__(session)
        self.view, self.sentences = StateView(session), Sentences()
        box = column(self.view, self.sentences)
        box.setStretch(0, 57)
        box.setStretch(1, 43)
        self.setLayout(box)

    @classmethod
    def title_for(cls, frame: Frame) -> str:
        return "One replica" if frame.snapshot.sampler.kind is Kind.CHAIN else cls.title

    def refresh(self, frame: Frame) -> None:
        snapshot = frame.snapshot
        self.view.setVisible(bool(frame.picture and frame.picture.belongs_in_trial))
        self.view.refresh()
        invitation = (
            f"{snapshot.halted}."
            if snapshot.halted
            else f"{snapshot.sampler.summary}\n\nPress Step to see one trial."
        )
        if self.view.isVisible() and (caption := self.session.shown.caption):
            self.sentences.display(None, f"{caption.rstrip('.')}, in place of the latest trial.")
        else:
            self.sentences.display(snapshot.trial, invitation)
