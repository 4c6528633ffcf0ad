"""The main plots: samples against the exact distribution, by state, by variable and by statistic."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QToolTip

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.cells import TreeCells
from tallyscope.engine.core.counts import percent
from tallyscope.engine.plotting.marks import Series
from tallyscope.engine.run.plots.histograms import BarLayout, bar_layout
from tallyscope.engine.run.series import series_names
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.verdict.finding import capitalised
from tallyscope.engine.verdict.views import CELLS, FAULT, MARGINALS, QUANTITY, STATISTIC
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.pictures.picture import Shown, partial_state
from tallyscope.gui.plots.bar_labels import BarLabels, RowLabels, StateLabels, TextLabels, cell_state
from tallyscope.gui.plots.bars import BarChart, Bars
from tallyscope.gui.widgets.controls import column
from tallyscope.gui.widgets.live_text import plot_caption
from tallyscope.gui.widgets.theme import theme

_MOST_QUANTITIES = 12  # that get a tab


class HistogramPanel(Panel):
    """One view of the snapshots as bars."""

    slot = Slot.MAIN
    view: ClassVar[str]
    bar_layout: BarLayout
    flag_meaning: ClassVar[str] = "Too far off to be chance."

    def __init__(self, session: Session):
        super().__init__(session)
        self.chart, self.caption = BarChart(), plot_caption()
        self.setLayout(column(self.chart, self.caption, spacing=2))
        self.chart.hovered.connect(self._point)
        session.ticked.connect(self.chart.glide.tick)
        self._subject: tuple[object, ...] = ()
        self._frame: Frame | None = None
        self._labels: BarLabels = TextLabels([])
        self.firsts = np.empty(0, np.int64)  # each bar's first event

    @classmethod
    def view_in(cls, frame: Frame) -> str:
        """The name of the view that it shows."""
        return cls.view

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        name = cls.view_in(frame)
        return any(name in each.views for each in frame.snapshots) and not (
            frame.truth and frame.truth.count.is_zero
        )

    def labels(self, frame: Frame) -> BarLabels:
        """What stands under the bars."""
        labels = self.bar_layout.labels()
        return (
            RowLabels(labels)
            if len(labels[0]) > 1 or len(labels) == 2
            else TextLabels([x for (x,) in labels])
        )

    def pictured(self, snapshot: Snapshot, event: int) -> tuple[Array | None, tuple[int, ...]]:
        """The state and the variables to show on the instance while this event's bar is pointed at."""
        return None, ()

    def current(self, snapshot: Snapshot) -> int | None:
        """The bar of the latest sample, if that is marked."""
        return None

    def arrived(self, series: Series) -> Series:
        """The first sampler's, without any sample that is still on its way."""
        return series

    def refresh(self, frame: Frame) -> None:
        if not self.applies(frame):  # a view can go before the tabs are next chosen
            return
        snapshot, self._frame = frame.snapshot, frame
        layout = self.bar_layout = bar_layout(frame.snapshots, self.view_in(frame), frame.hidden)
        self.firsts, caption = layout.firsts, layout.caption
        subject = (
            snapshot.problem,
            snapshot.truth,
            self.firsts.tobytes(),
            layout.lasts.tobytes(),
            layout.view.labels,
            caption,
        )
        if subject != self._subject:
            self._subject, self._labels = subject, self.labels(frame) if len(self.firsts) else TextLabels([])
            self.caption.set_text(caption)
        (first, *others), chances = layout.histogram()
        current = self.current(snapshot) if self._is_followable else None
        bars = Bars([self.arrived(first), *others], chances, self._labels, current)
        self.chart.display(bars, glide=self.session.pace.running)

    @property
    def _is_followable(self) -> bool:
        """A highlight that jumps about many times a second would only flicker."""
        return not self.session.pace.running or self.session.pace.rate < 30

    def _point(self, bar: int | None) -> None:
        frame, bars = self._frame, self.chart.bars
        if bar is None or bars is None or frame is None or frame.problem is not self.session.frame.problem:
            self.session.point_at(None)
            QToolTip.hideText()
            return
        layout, series = self.bar_layout, bars.series[0]
        name, source = layout.span_name(layout.firsts[bar], layout.lasts[bar]), layout.view.source
        state, variables = self.pictured(layout.snapshot, self.firsts[bar])
        if state is not None:
            self.session.point_at(
                Shown(state, variables, caption="Showing the selected bar", alarm=bool(series.flagged[bar]))
            )
        lines = [
            name,
            f"sampled {percent(series.shares[bar])}: {int(series.counts[bar]):,} of {series.samples:,}",
        ]
        if bars.chances is not None:
            chance = percent(bars.chances[bar])
            lines.append(f"about {chance} in {source}" if source else f"exactly {chance}")
        lines += [self.flag_meaning] if series.flagged[bar] else []
        self.chart.describe(self.chart.bar_rect(bar).center().toPoint(), "\n".join(lines))

    def legend(self) -> Sequence[tuple[str, str, str]]:
        bars, snapshots = self.chart.bars, self._frame.snapshots if self._frame else ()
        entries = [
            ("box", theme.series(index), name if snapshots[1:] else "sampled")
            for index, name in enumerate(series_names(snapshots))
        ]
        if bars and len(bars.series) == 1 and bars.series[0].flagged.any():
            entries.append(("box", "bad", "off"))
        if bars and bars.chances is not None:
            entries += [("line", "ink", self._chances_title), ("box", "faint", "sampling noise")]
        return entries

    @property
    def _chances_title(self) -> str:
        return "simulated" if self.bar_layout.view.source else "exact"

    def table(self) -> Iterable[Sequence[object]]:
        """Every event, whether or not it has a bar of its own."""
        assert self._frame
        layout, runs = self.bar_layout, self.bar_layout.counts()
        events = layout.seen() if self._frame.hidden else np.arange(len(layout.view.counts))
        names = (layout.span_name(event, event + 1) for event in events.tolist())
        chances = [""] * len(events) if layout.view.chances is None else layout.view.chances.tolist()
        titles = zip(series_names(self._frame.snapshots), runs, strict=True)
        yield [
            "event",
            f"{self._chances_title} chance",
            *(f"{name}: count of {run[1]}" for name, run in titles),
        ]
        yield from zip(names, chances, *(counts[events].tolist() for counts, _ in runs), strict=True)


@PANELS.add
class FaultHistogram(HistogramPanel):
    """The bars that the witness chose."""

    name = "fault"
    rank = 5
    title = "Where it differs"
    help = (
        "The few bars that best show this sampler's fault, counted on samples drawn after they were chosen."
    )
    view = FAULT

    @classmethod
    def leads(cls, frame: Frame) -> bool:
        return True

    def pictured(self, snapshot: Snapshot, event: int) -> tuple[Array | None, tuple[int, ...]]:
        values = dict(snapshot.views[self.view].events[event].tolist())
        return partial_state(snapshot.problem, values) if values else None, tuple(values)


@PANELS.add
class CellHistogram(HistogramPanel):
    """The reference's own bars, each with a picture of its states."""

    name = "histogram"
    rank = 10
    title = "States"
    help = "How often each state, or each group of states, was sampled, against its exact chance."
    view = CELLS

    def __init__(self, session: Session):
        super().__init__(session)
        self._awaited: int | None = None
        session.pointed.connect(self._follow_stage)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return isinstance(frame.snapshot.cells, TreeCells)

    @classmethod
    def title_for(cls, frame: Frame) -> str:
        return f"{capitalised(frame.snapshot.problem.noun)}s"

    def _cells(self, snapshot: Snapshot) -> TreeCells:
        assert isinstance(snapshot.cells, TreeCells)
        return snapshot.cells

    def pictured(self, snapshot: Snapshot, event: int) -> tuple[Array, tuple[int, ...]]:
        cells = self._cells(snapshot)
        return cell_state(snapshot.problem, cells, event), tuple(
            cells.fixed[event] if cells.states is None else ()
        )

    def labels(self, frame: Frame) -> BarLabels:
        assert frame.picture
        return StateLabels(
            frame.picture, np.array([self.pictured(frame.snapshot, bar)[0] for bar in self.firsts.tolist()])
        )

    def current(self, snapshot: Snapshot) -> int | None:
        stage = self.session.stage
        cell = snapshot.trial_cell if stage.chain.kind else stage.cell
        is_unfinished = stage.playback and stage.playback.has_moves_left and not stage.chain.kind
        return None if is_unfinished or stage.awaited_cell is not None else self._bar_of(cell)

    def arrived(self, series: Series) -> Series:
        self._awaited = self.session.stage.awaited_cell
        if (bar := self._bar_of(self._awaited)) is None or not series.counts[bar]:
            return series
        return Series(
            series.counts - (np.arange(len(self.firsts)) == bar), series.samples - 1, series.flagged
        )

    def top_of(self, cell: int) -> QPointF | None:
        """Where on the chart a sample of this cell lands."""
        return None if (bar := self._bar_of(cell)) is None else self.chart.bar_top(bar)

    def _bar_of(self, cell: int | None) -> int | None:
        return int(np.searchsorted(self.firsts, cell)) if cell is not None and cell in self.firsts else None

    def _follow_stage(self) -> None:
        if self.session.stage.awaited_cell != self._awaited:
            self.invalidate()

    def legend(self) -> Sequence[tuple[str, str, str]]:
        alone = self.chart.bars and len(self.chart.bars.series) == 1
        first, *rest = super().legend()
        return [first, *([("box", "current", "latest")] if alone and self._is_followable else []), *rest]


@PANELS.add
class MarginalHistogram(HistogramPanel):
    """A bar for each variable's value."""

    name = "marginals"
    rank = 20
    title = "Marginals"
    help = "How often each variable took each value, against its exact marginal."
    view = MARGINALS

    def pictured(self, snapshot: Snapshot, event: int) -> tuple[Array, tuple[int, ...]]:
        variable, value = snapshot.views[self.view].events[event].tolist()
        return partial_state(snapshot.problem, {variable: value}), (variable,)


@PANELS.add
class StatisticHistogram(HistogramPanel):
    """A bar for each value of the problem's statistic."""

    name = "statistic"
    rank = 30
    title = "Statistic"
    help = "The distribution of one number that sums up each sample."
    view = STATISTIC

    @classmethod
    def title_for(cls, frame: Frame) -> str:
        return capitalised(frame.snapshot.problem.statistic.name)

    @classmethod
    def leads(cls, frame: Frame) -> bool:
        """For many weighted states, groups of them would mean less to a reader than this does."""
        snapshot = frame.snapshot
        is_grouped = isinstance(snapshot.cells, TreeCells) and snapshot.cells.states is None
        return snapshot.problem.weighted and is_grouped and snapshot.views[cls.view].chances is not None


class QuantityHistogram(HistogramPanel):
    """The energy, or one of a problem's further statistics: whichever has this `place` among those."""

    rank = 31
    title = "Quantity"
    help = "The distribution of a number that sums up each sample."
    place: ClassVar[int]

    @classmethod
    def view_in(cls, frame: Frame) -> str:
        names = dict.fromkeys(
            name for each in frame.snapshots for name in each.views if name.startswith(QUANTITY)
        )
        return next(islice(names, cls.place, None), "")

    @classmethod
    def title_for(cls, frame: Frame) -> str:
        return capitalised(cls.view_in(frame).removeprefix(QUANTITY))

    @classmethod
    def leads(cls, frame: Frame) -> bool:
        cells = frame.snapshot.cells
        return frame.snapshot.problem.weighted and isinstance(cells, TreeCells) and cells.states is None


for _place in range(_MOST_QUANTITIES):
    _names = {"name": f"quantity-{_place + 1:02}", "place": _place}
    PANELS.add(type(QuantityHistogram.__name__, (QuantityHistogram,), _names))
