"""The latest trial, told step by step."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter
from PySide6.QtWidgets import QWidget

from tallyscope.engine.core.sampler import Kind, Trial
from tallyscope.engine.samplers.replica import Replica
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.plots.state_view import StateView
from tallyscope.gui.widgets.controls import WRAPPED, Canvas, button, column, draw_text, label, row, unbroken
from tallyscope.gui.widgets.theme import theme

_USUAL_TYPE, _TYPE_IN_A_SCENE = 14, 18


class Sentences(Canvas):
    """Numbered sentences, in the largest type that fits."""

    def __init__(self) -> None:
        super().__init__()
        self.trial: Trial | None = None
        self.invitation = ""
        self.largest_type = _USUAL_TYPE
        self._to_come: tuple[str, ...] = ()

    def display(self, trial: Trial | None, invitation: str, whole: Trial | None = None) -> None:
        """Room is kept for the rest of the `whole` trial, so that the type holds still."""
        if trial is not self.trial or invitation != self.invitation:
            self.trial, self.invitation = trial, invitation
            self._to_come = whole.sentences[len(trial.sentences) :] if trial and whole else ()
            self.setAccessibleName(" ".join(trial.sentences) if trial else invitation)
            self.update()

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if self.trial is None:
            painter.setFont(theme.font(13))
            painter.setPen(theme.colour("muted"))
            painter.drawText(rect.adjusted(0, 6, 0, 0), WRAPPED, self.invitation)
            return
        sentences, indent = (
            list(map(unbroken, self.trial.sentences + self._to_come)),
            theme.px(2.15 * self.largest_type),
        )
        room = rect.adjusted(indent, 4, 0, 0)
        for size in range(self.largest_type, 7, -1):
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
        told = list(zip(sentences, fonts, heights, strict=True))[: len(self.trial.sentences)]
        for number, (text, font, height) in enumerate(told, 1):
            last, radius = number == len(told), theme.px(0.72 * size)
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


class ReplicaControls(QWidget):
    """Where the replica on show starts from, and the brush that paints it."""

    def __init__(self, session: Session):
        super().__init__()
        self._stage = stage = session.stage
        chain = stage.chain
        self.random = button(
            "Random", lambda: chain.order(Replica.start_at_random), "chip", "Start it from random values."
        )
        self.ordered = button(
            "Ordered",
            lambda: chain.order(Replica.start_ordered),
            "chip",
            "Start it where the tallied copies do: for spins, all alike if they may be.",
        )
        self.exact = button("Exact", chain.start_exactly, "chip", "Start it from an exact sample.")
        self.brush = button(
            "Paint", self._take_brush, "chip", "Drag on the drawing to paint this copy of the chain."
        )
        self.brush.setCheckable(True)
        self.setLayout(
            row(label("Start", "note"), self.random, self.ordered, self.exact, None, self.brush, spacing=4)
        )

    def refresh(self, wanted: bool) -> None:
        """Only those that suit the replica are shown."""
        replica, picture = self._stage.chain.replica, self._stage.picture
        self.setVisible(wanted and replica is not None)
        self.random.setVisible(bool(replica and replica.chain.problem.discrete))
        has_spins = bool(picture and picture.takes_paint)
        self.ordered.setText("Ordered" if has_spins else "Usual")
        self.brush.setVisible(has_spins)
        self.brush.setChecked(self._stage.has_brush)

    def _take_brush(self) -> None:
        self._stage.has_brush = self.brush.isChecked()
        self._stage.chain.order(lambda replica: replica.hurry_on(0))  # so that there is a state to paint on


@PANELS.add
class TrialPanel(Panel):
    """The tab with the trial's sentences, and a chain's controls."""

    name = "trial"
    slot = Slot.TRIAL
    rank = 20
    title = "This trial"
    help = "The latest move of the real algorithm, and why it went that way."

    def __init__(self, session: Session):
        super().__init__(session)
        self.view, self.sentences = StateView(session), Sentences()
        self.replica = ReplicaControls(session)
        box = column(self.view, self.sentences, self.replica)
        box.setStretch(0, 57)
        box.setStretch(1, 43)
        self.setLayout(box)

    @classmethod
    def title_for(cls, frame: Frame) -> str:
        return "One chain" if frame.snapshot.sampler.kind is Kind.CHAIN else cls.title

    def refresh(self, frame: Frame) -> None:
        snapshot, stage = frame.snapshot, self.session.stage
        self.replica.refresh(self.offers("options"))
        self.view.setVisible(bool(frame.picture and frame.picture.belongs_in_trial))
        self.view.refresh()
        self.sentences.largest_type = _USUAL_TYPE if self.controls is None else _TYPE_IN_A_SCENE
        invitation = (
            f"{snapshot.halted}."
            if snapshot.halted
            else f"{snapshot.sampler.summary}\n\nPress Step to see it work."
        )
        if self.view.isVisible() and (caption := self.session.shown.caption):
            self.sentences.display(None, f"{caption.rstrip('.')}, in place of the latest trial.")
        else:
            self.sentences.display(stage.told, invitation, stage.playback.trial if stage.playback else None)
