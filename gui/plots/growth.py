"""The poll on which counting problems are #P-complete, and then exact counting timed as they grow."""

from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QSizePolicy

from tallyscope.engine.plotting.marks import Axis, Curve, Mark, Rule
from tallyscope.engine.plotting.ticks import power_ticks
from tallyscope.engine.studies.growth import FAMILIES, SIZES, Family, Timing, timings
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.plots.results import Results
from tallyscope.gui.widgets.chart import Chart
from tallyscope.gui.widgets.controls import button, column, label, row, tip
from tallyscope.gui.widgets.live_text import LiveText, plot_caption
from tallyscope.gui.widgets.theme import theme

STALL_SECONDS = 1.0  # seconds for one count


@PANELS.add
class GrowthPanel(Panel):
    """The tab that times the families, and holds the poll."""

    name = "growth"
    slot = Slot.MAIN
    rank = 90
    title = "Cost of exact counting"
    help = "Six counting problems, timed on this computer as they grow. Hide the answer to hold a poll first."
    optional = True
    live = False

    def __init__(self, session: Session):
        super().__init__(session)
        self.results: Results[Timing] = Results(self)
        self.chart, self.caption = Chart(), plot_caption()
        self.votes = [QCheckBox(family.title) for family in FAMILIES]
        self.keys = [LiveText(14, bold=True) for _ in FAMILIES]
        self.outcomes = [LiveText(13, spare_lines=1) for _ in FAMILIES]
        self.start = button(
            "Time them", self._start, "link", "Count ever larger instances, for some seconds in all."
        )
        self._starts, self._hidden = 0, session.hide_answer
        poll = QGridLayout()
        poll.setVerticalSpacing(0)
        poll.setHorizontalSpacing(10)
        poll.setColumnStretch(2, 1)
        poll.setColumnMinimumWidth(0, 30)
        for line, (family, vote, outcome) in enumerate(zip(FAMILIES, self.votes, self.outcomes, strict=True)):
            vote.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            vote.setToolTip(tip(f"Timed on: {family.instances}."))
            vote.clicked.connect(self.invalidate)
            vote.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
            vote.setMaximumHeight(theme.px(46))
            poll.addWidget(self.keys[line], line, 0)
            poll.addWidget(vote, line, 1)
            poll.addWidget(outcome, line, 2)
        question = row(label("Tick those that are #P-complete", "heading"), None, self.start)
        ballot = column(None, question, poll, None, spacing=2)
        ballot.setStretch(2, 100)
        box = row(ballot, column(self.chart, self.caption, spacing=0), spacing=16)
        box.setStretch(0, 55)
        box.setStretch(1, 45)
        self.setLayout(box)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        """Not where it would be the only tab, and so cover the reason why nothing is plotted."""
        return not (frame.truth and frame.truth.count.is_zero)

    def _start(self) -> None:
        self._starts += 1
        self.invalidate()

    def refresh(self, frame: Frame) -> None:
        hidden, seed = frame.hidden, frame.experiment.seed
        self._starts += self._hidden and not hidden
        self._hidden = hidden
        timed = bool(self._starts) and not hidden
        found = self.results.follow(
            (self._starts, timed, seed), lambda budget: timings(seed, STALL_SECONDS, budget) if timed else ()
        )
        self.start.setVisible(not hidden)
        marks: list[Mark] = [Rule("gives up", np.log10(STALL_SECONDS), colour="muted")]
        voted = any(vote.isChecked() for vote in self.votes)
        for index, family in enumerate(FAMILIES):
            own, colour = [each for each in found if each.family is family], theme.series(index)
            vote = self.votes[index].isChecked() if voted else None
            self.outcomes[index].set_text("" if hidden else _outcome(family, own, vote), "ink")
            sizes, logs = np.array([each.size for each in own]), np.log10([each.seconds for each in own])
            marks += [
                Curve(family.title, sizes, logs, colour, dashed=not family.is_hard),
                Curve("", sizes[-1:], logs[-1:], colour, dots=True),
            ]
            self.keys[index].set_text("━━" if family.is_hard or hidden else "╍╍", colour)
        self.chart.display(Axis("size n", 0, 1.02 * SIZES[-1]), Axis("seconds", -4, 0.6, power_ticks), marks)
        self.caption.set_text(
            "seconds for one exact count against size n" + (" · timing…" if timed and self.busy else "")
        )

    def table(self) -> Iterable[Sequence[object]]:
        yield ["problem", "size", "seconds", "count"]
        for each in list(self.results.items):
            outcome = (each.seconds, str(each.count)) if each.count else ("", "gave up")
            yield [each.family.title, each.size, *outcome]


def _outcome(family: Family, own: Sequence[Timing], vote: bool | None) -> str:
    text = "#P-complete" if family.is_hard else "polynomial time"
    if vote is not None:
        text = f"{'✓' if vote == family.is_hard else '✗'} {text}"
    if own:
        text += f" · {'reached' if own[-1].count else 'gave up at'} n = {own[-1].size}"
    return text
