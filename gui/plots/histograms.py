"""The main plots: samples against the exact distribution, by state, by variable and by statistic."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QToolTip

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.cells import TreeCells
from tallyscope.engine.core.counts import percent, plural
from tallyscope.engine.run.series import series_names
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.verdict.finding import capitalised
from tallyscope.engine.verdict.views import CELLS, MARGINALS, STATISTIC
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Panel, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.pictures.picture import Shown, partial_state
from tallyscope.gui.plots.bar_labels import BarLabels, StateLabels, TextLabels, cell_state
from tallyscope.gui.plots.bars import BarChart, Bars, Series
from tallyscope.gui.widgets.controls import column
from tallyscope.gui.widgets.live_text import plot_caption
from tallyscope.gui.widgets.theme import theme

_MOST_BARS = 256
_MOST_STATISTIC_BARS = 100


class HistogramPanel(Panel):
    """One view of the snapshots as bars. Bar i adds up the view's events firsts[i] to lasts[i] − 1."""

    slot = Slot.MAIN
    view: ClassVar[str]
    flag_meaning: ClassVar[str] = "Too far off to be chance."

    def __init__(self, session: Session):
        super().__init__(session)
        self.chart, self.caption = BarChart(), plot_caption()
        self.setLayout(column(self.chart, self.caption, spacing=2))
        self.chart.hovered.connect(self._point)
        self._subject: tuple[object, ...] = ()
        self._frame: Frame | None = None
        self._labels: BarLabels = TextLabels([])
        self.firsts = self.lasts = np.empty(0, np.int64)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return cls.view in frame.snapshot.views and not (frame.truth and frame.truth.count.is_zero)

    def spans(self, frame: Frame) -> tuple[Array, Array]:
        """Every event if they fit; otherwise the flagged ones, and an even spread of the rest."""
        size = len(frame.snapshot.views[self.view].counts)
        chosen = np.arange(size)
        if size > _MOST_BARS:
            flags = frame.snapshot.flags.get(self.view, ())
            flagged = np.flatnonzero(flags)[: _MOST_BARS // 4]
            chosen = np.union1d(flagged, np.linspace(0, size - 1, _MOST_BARS - len(flagged)).astype(np.int64))
        return chosen, chosen + 1

    def span_name(self, snapshot: Snapshot, first: int, last: int) -> str:
        raise NotImplementedError

    def seen(self, frame: Frame) -> Array:
        """The events that some sample has fallen in."""
        return np.flatnonzero(sum(each.views[self.view].counts for each in frame.snapshots))

    def explanation(self, snapshot: Snapshot) -> str:
        raise NotImplementedError

    def labels(self, frame: Frame) -> BarLabels:
        return TextLabels(
            [
                self.span_name(frame.snapshot, *span)
                for span in zip(self.firsts.tolist(), self.lasts.tolist(), strict=True)
            ]
        )

    def pictured(self, snapshot: Snapshot, event: int) -> tuple[Array | None, tuple[int, ...]]:
        """The state and the variables to show on the instance while this event's bar is pointed at."""
        return None, ()

    def current(self, snapshot: Snapshot) -> int | None:
        return None

    def arrived(self, series: Series) -> Series:
        """The first sampler's, without any sample that is still on its way."""
        return series

    def refresh(self, frame: Frame) -> None:
        snapshot, self._frame = frame.snapshot, frame
        self.firsts, self.lasts = self.spans(frame)
        subject = (
            snapshot.problem,
            snapshot.truth,
            self.firsts.tobytes(),
            self.lasts.tobytes(),
        )
        if subject != self._subject:
            self._subject, self._labels = subject, self.labels(frame) if len(self.firsts) else TextLabels([])
            self.caption.set_text(self.explanation(snapshot))
        chances = snapshot.views[self.view].chances
        series = []
        for each in frame.snapshots:
            view, flags = each.views[self.view], each.flags.get(self.view)
            flagged = (
                np.zeros(len(self.firsts), bool)
                if flags is None or chances is None
                else self._summed(flags) > 0
            )
            series.append(Series(self._summed(view.counts), view.samples, flagged))
        series[0] = self.arrived(series[0])
        current = self.current(snapshot) if self._is_followable else None
        self.chart.display(
            Bars(series, None if chances is None else self._summed(chances), self._labels, current)
        )

    @property
    def _is_followable(self) -> bool:
        """A highlight that jumps about many times a second would only flicker."""
        return not self.session.pace.running or self.session.pace.rate < 30

    def _summed(self, values: Array) -> Array:
        if (self.lasts - self.firsts == 1).all():
            return values[self.firsts]
        return np.add.reduceat(values[: self.lasts[-1]], self.firsts, dtype=np.float64)

    def _point(self, bar: int | None) -> None:
        frame, bars = self._frame, self.chart.bars
        if bar is None or bars is None or frame is None or frame.problem is not self.session.frame.problem:
            self.session.point_at(None)
            QToolTip.hideText()
            return
        series, name = bars.series[0], self.span_name(frame.snapshot, self.firsts[bar], self.lasts[bar])
        state, variables = self.pictured(frame.snapshot, self.firsts[bar])
        if state is not None:
            self.session.point_at(
                Shown(state, variables, caption="Showing the selected bar", alarm=bool(series.flagged[bar]))
            )
        lines = [
            name,
            f"sampled {percent(series.shares[bar])}: {int(series.counts[bar]):,} of {series.samples:,}",
        ]
        lines += [] if bars.chances is None else [f"exactly {percent(bars.chances[bar])}"]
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
            entries += [("line", "ink", "exact"), ("box", "faint", "sampling noise")]
        return entries

    def table(self) -> Iterable[Sequence[object]]:
        """Every event, whether or not it has a bar of its own."""
        assert self._frame
        snapshots, hidden = self._frame.snapshots, self._frame.hidden
        views = [each.views[self.view] for each in snapshots]
        events = self.seen(self._frame) if hidden else np.arange(len(views[0].counts))
        names = (self.span_name(snapshots[0], event, event + 1) for event in events.tolist())
        exact = [""] * len(events) if views[0].chances is None else views[0].chances.tolist()
        yield [
            "event",
            "exact chance",
            *(
                f"{name}: count of {view.samples}"
                for name, view in zip(series_names(snapshots), views, strict=True)
            ),
        ]
        yield from zip(names, exact, *(view.counts[events].tolist() for view in views), strict=True)


@PANELS.add
class CellHistogram(HistogramPanel):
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

    def spans(self, frame: Frame) -> tuple[Array, Array]:
        """A bar for each solution would give away how many there are."""
        cells = self.seen(frame) if frame.hidden else np.arange(len(self._cells(frame.snapshot).masses))
        return cells, cells + 1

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

    def span_name(self, snapshot: Snapshot, first: int, last: int) -> str:
        cells, problem = self._cells(snapshot), snapshot.problem
        whole = cells.states is not None and len(problem.variables) <= 24
        return problem.describe_values(
            dict(enumerate(self.pictured(snapshot, first)[0].tolist())) if whole else cells.fixed[first]
        )

    def explanation(self, snapshot: Snapshot) -> str:
        noun = snapshot.problem.noun
        if self._cells(snapshot).states is None:
            return f"share of samples · each bar is every {noun} that has the values shown under it"
        seen = "" if snapshot.truth else " seen so far"
        return f"share of samples · each bar is one {noun}{seen}, pictured under it"

    def current(self, snapshot: Snapshot) -> int | None:
        return self._bar_of(snapshot.trial_cell) if self.session.stage.awaited_cell is None else None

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
    name = "marginals"
    rank = 20
    title = "Marginals"
    help = "How often each variable took each value, against its exact marginal."
    view = MARGINALS

    def _values(self, snapshot: Snapshot, event: int) -> dict[int, int]:
        variable, value = snapshot.views[self.view].events[event].tolist()
        return {variable: value}

    def span_name(self, snapshot: Snapshot, first: int, last: int) -> str:
        return snapshot.problem.describe_values(self._values(snapshot, first))

    def labels(self, frame: Frame) -> BarLabels:
        problem = frame.snapshot.problem
        if problem.width > 2:
            return super().labels(frame)
        return TextLabels(
            [problem.variables[v] for v in frame.snapshot.views[self.view].events[self.firsts, 0].tolist()]
        )

    def pictured(self, snapshot: Snapshot, event: int) -> tuple[Array, tuple[int, ...]]:
        values = self._values(snapshot, event)
        return partial_state(snapshot.problem, values), tuple(values)

    def explanation(self, snapshot: Snapshot) -> str:
        problem, events = snapshot.problem, len(snapshot.views[self.view].counts)
        value = f"is {problem.second_label}" if problem.width == 2 else "has each value"
        shown = f" · {len(self.firsts)} of {plural(events, 'marginal')}" if events > len(self.firsts) else ""
        return f"share of samples in which each variable {value}{shown}"


@PANELS.add
class StatisticHistogram(HistogramPanel):
    name = "statistic"
    rank = 30
    title = "Statistic"
    help = "The distribution of one number that sums up each sample."
    view = STATISTIC

    @classmethod
    def title_for(cls, frame: Frame) -> str:
        return capitalised(frame.snapshot.problem.statistic.name)

    def spans(self, frame: Frame) -> tuple[Array, Array]:
        view = frame.snapshot.views[self.view]
        weights = view.counts / max(1, view.samples)
        if view.chances is not None:
            weights = weights + view.chances
        matter = np.flatnonzero(weights > 1e-4 * weights.max())
        first, last = (matter[0], matter[-1] + 1) if len(matter) else (0, len(weights))
        width = -(-(last - first) // _MOST_STATISTIC_BARS)
        firsts = np.arange(max(0, first // width - 1) * width, min(len(weights), last + width), width)
        return firsts, np.minimum(firsts + width, len(weights))

    def span_name(self, snapshot: Snapshot, first: int, last: int) -> str:
        low, high = snapshot.views[self.view].events[[first, last - 1]].tolist()
        return f"{low:,}" if low == high else f"{low:,}–{high:,}"

    def explanation(self, snapshot: Snapshot) -> str:
        unknown = (
            " · its exact distribution is out of reach"
            if snapshot.views[self.view].chances is None and not self.session.frame.hidden
            else ""
        )
        return f"share of samples against {snapshot.problem.statistic.name}{unknown}"
