"""How a Markov chain moves: its trace, its autocorrelation, and its approach to the target."""

from collections.abc import Iterable, Sequence

import numpy as np

from tallyscope.engine.core.cells import TreeCells
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.counts import plural
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Mark, Rule, Series
from tallyscope.engine.studies.mixing import Mixing
from tallyscope.engine.studies.trace import Trace
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.plots.bar_labels import BarLabels, StateLabels, TextLabels, cell_state
from tallyscope.gui.plots.bars import BarChart, Bars
from tallyscope.gui.plots.convergence import log10, stepped_range
from tallyscope.gui.plots.study_panel import StudyPanel
from tallyscope.gui.plots.timeline import Timeline
from tallyscope.gui.widgets.controls import column
from tallyscope.gui.widgets.theme import theme

_MOST_POINTS = 400


class ChainPanel(StudyPanel):
    """A study of the sampler, which applies only to a Markov chain."""

    of_the_sampler = True

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return issubclass(frame.snapshot.sampler, Chain) and not (frame.truth and frame.truth.count.is_zero)

    def subject(self, frame: Frame) -> object:
        """With the run from before the user's file was last saved, so that saving it repeats the study."""
        return super().subject(frame), self.window().features["following"].before  # type: ignore[attr-defined]


@PANELS.add
class TracePlot(ChainPanel):
    """The traces of the study `trace`."""

    name = study = "trace"
    rank = 40
    title = "Trace"
    help = "Four runs of the chain from scattered starts; once it has mixed, they cannot be told apart."

    def draw(self, result: Trace, frame: Frame) -> None:
        values, sweeps = result.values, result.values.shape[1]
        up = Axis(result.quantity, *stepped_range([values.min(), values.max()], 1, (0, 1)))
        shown = np.arange(0, sweeps, result.thin * -(-sweeps // (result.thin * _MOST_POINTS)))
        discarded = np.array([0, result.burn_in])
        marks: list[Mark] = [Band("burn-in", discarded, np.full(2, up.low), np.full(2, up.high), "muted")]
        marks += [Curve(f"run {k + 1}", shown, run[shown], theme.series(k)) for k, run in enumerate(values)][
            ::-1
        ]
        if result.exact_mean is not None:
            marks.append(Rule("exact mean", result.exact_mean))
        note = f"grey: burn-in · a sweep is {plural(result.steps_a_sweep, 'step')}"
        self.display(Axis("sweeps", 0, sweeps), up, marks, note)

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return super().legend()[::-1]


@PANELS.add
class AutocorrelationPlot(ChainPanel):
    """The autocorrelation of the study `trace`."""

    name = "autocorrelation"
    study = "trace"
    slot = Slot.RIGHT
    concludes = False
    rank = 40
    title = "Autocorrelation"
    help = "How alike the trace's values are so many sweeps apart, after its burn-in and thinning."

    def draw(self, result: Trace, frame: Frame) -> None:
        correlations, marks = result.autocorrelation, []
        note = "it never changed"
        if len(correlations):
            correlations = correlations[: max(10, round(4 * result.kept / result.effective_size))][
                : max(4, len(correlations) // 2)
            ]
            marks = [Curve("", result.thin * np.arange(len(correlations)), correlations)]
            note = f"effective size {result.effective_size:,.0f} of {result.kept:,}"
        across = Axis("lag in sweeps", 0, result.thin * max(1, len(correlations) - 1))
        self.display(across, Axis("correlation", min(-0.1, correlations.min(initial=0)), 1.05), marks, note)


@PANELS.add
class MixingPlot(ChainPanel):
    """The distances of the study `mixing`."""

    name = study = "mixing"
    rank = 41
    title = "Mixing"
    help = "How far the chain is from its target after so many steps from one start."

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        truth = frame.snapshot.truth
        return super().applies(frame) and bool(truth and truth.cells)

    def draw(self, result: Mixing, frame: Frame) -> None:
        assert result.distances is not None and result.floor
        x, marks = log10(result.steps), list[Mark]()
        low, _, high = (np.full(len(x), end) for end in result.floor)
        marks.append(Band("a perfect sampler", x, low, high, "muted", 0.25))
        whole, coarse = result.exact_distances, result.exact_cell_distances
        if whole is not None and coarse is not None:
            if np.allclose(whole, coarse):
                marks.append(Curve("exact", x, whole, "ink"))
            else:
                marks += [
                    Curve("exact", x, whole, "ink"),
                    Curve("over the bars", x, coarse, "current", dashed=True),
                ]
        marks.append(Curve("copies of the chain", x, result.distances, dots=True))
        if result.spectrum and result.spectrum.mixing_time and np.isfinite(result.spectrum.mixing_time):
            marks.append(Rule("mixing time", float(log10(result.spectrum.mixing_time)), vertical=True))
        note = f"grey: {result.replicas:,} perfect samples"
        self.display(
            Axis.of_counts("steps", result.steps[-1]), Axis("total variation", -0.02, 1.02), marks, note
        )


@PANELS.add
class ReplicaHistogram(ChainPanel):
    """The histograms of the study `mixing`, one moment at a time."""

    name = "replicas"
    study = "mixing"
    rank = 42
    optional = True
    concludes = False
    title = "Many copies"
    help = "Where many copies of the chain stand, so many steps from one start. The slider lets time pass."

    def __init__(self, session: Session):
        super().__init__(session)
        self.bars, self.timeline = BarChart(), Timeline()
        self.chart.hide()
        parts = column(self.bars, self.timeline, spacing=2)
        self.chart_side.layout().insertLayout(0, parts, 1)  # type: ignore[union-attr]
        self._result: Mixing | None = None
        self._labels: BarLabels = TextLabels([])
        self._axis = ""
        self.timeline.moved.connect(self._show_moment)

    def draw(self, result: Mixing, frame: Frame) -> None:
        problem, truth = frame.snapshot.problem, frame.snapshot.truth
        cells = truth.cells if truth else None
        if isinstance(cells, TreeCells) and frame.picture:
            states = [cell_state(problem, cells, cell) for cell in range(len(cells.masses))]
            self._labels = StateLabels(frame.picture, np.array(states))
        else:
            names = 1 + np.arange(result.counts.shape[1]) if result.bins is None else result.bins
            self._labels = TextLabels([f"{name:,}" for name in names.tolist()])
        self._result, self._axis = result, "in each bar" if cells else f"against {problem.statistic.name}"
        self.timeline.reset(len(result.steps), len(result.steps) // 3)

    def _show_moment(self) -> None:
        if result := self._result:
            moment = self.timeline.moment
            series = Series(result.counts[moment], result.replicas, np.zeros(result.counts.shape[1], bool))
            self.bars.display(Bars([series], result.chances, self._labels))
            steps = plural(int(result.steps[moment]), "step")
            self.caption.set_text(f"share of {result.replicas:,} copies {self._axis}, after {steps}")

    def legend(self) -> Sequence[tuple[str, str, str]]:
        exact = self.bars.bars is not None and self.bars.bars.chances is not None
        return [("box", "accent", "copies of the chain"), *([("line", "ink", "exact")] if exact else [])]

    def table(self) -> Iterable[Sequence[object]]:
        if result := self._result:
            yield ["steps", *(f"copies in bar {bar + 1}" for bar in range(result.counts.shape[1]))]
            yield from np.column_stack([result.steps, result.counts]).tolist()
