"""The histogram, with the event that attains the total variation distance picked out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tallyscope.engine.core.counts import plural
from tallyscope.engine.studies.worst_event import worst_event
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.plots.histograms import CellHistogram
from tallyscope.gui.widgets.controls import CENTRE
from tallyscope.gui.widgets.live_text import LiveText


@PANELS.add
class WorstEventPanel(CellHistogram):
    """The histogram, with the bars of the worst event marked."""

    name = "worst-event"
    rank = 60
    needs_answer = True
    title = "Worst event"
    help = (
        "B is every bar above its exact line. No event's chance is further off, and that gap is the distance."
    )
    optional = True
    flag_meaning = "It is in B."

    def __init__(self, session: Session):
        super().__init__(session)
        self.headline = LiveText(14, "ink", bold=True, align=CENTRE, spare_lines=1)
        self.layout().insertWidget(0, self.headline)  # type: ignore[union-attr]

    @classmethod
    def title_for(cls, frame: Frame) -> str:
        return cls.title

    def refresh(self, frame: Frame) -> None:
        super().refresh(frame)
        bars, cells = self.chart.bars, frame.snapshot.views[self.view]
        assert bars
        if not cells.samples:
            self.headline.set_text("No samples yet", "muted")
            return
        event = worst_event(cells)
        self.chart.display(
            replace(bars, series=[replace(bars.series[0], flagged=event.members)], current=None)
        )
        self.headline.set_text(
            f"B = the {plural(int(event.members.sum()), 'bar')} above the line: "
            f"sampled {event.sampled:.3f} − exact {event.exact:.3f} = distance {event.gap:.3f}",
            "ink",
        )

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return [("box", "bad", "in B"), ("box", "accent", "not in B"), ("line", "ink", "exact")]

    def table(self) -> Iterable[Sequence[object]]:
        members = worst_event(self.session.frame.snapshot.views[self.view]).members.astype(int).tolist()
        return [[*line, member] for line, member in zip(super().table(), ["in B", *members], strict=True)]
