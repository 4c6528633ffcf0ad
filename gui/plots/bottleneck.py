"""The cut that a chain crosses least: on the graph of its states, or along the statistic."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from tallyscope.engine.core.chain import LocalChain
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Rule
from tallyscope.engine.plotting.ticks import percent_ticks, power_ticks, whole_ticks
from tallyscope.engine.studies.bottleneck import Bottleneck
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.plots.chains import ChainPanel
from tallyscope.gui.plots.convergence import log10
from tallyscope.gui.plots.state_graph import StateGraphView
from tallyscope.gui.plots.timeline import Timeline
from tallyscope.gui.widgets.chart import Chart
from tallyscope.gui.widgets.controls import column
from tallyscope.gui.widgets.live_text import plot_caption

_FIRST_SHOWN = 0.15  # the share of the far side's mass that has arrived


@PANELS.add
class BottleneckPlot(ChainPanel):
    """The tab for the study `bottleneck`."""

    name = study = "bottleneck"
    rank = 44
    optional = True
    needs_answer = True
    title = "Bottleneck"
    help = "The cut of the states that the chain crosses least, which decides how slowly it mixes."

    def __init__(self, session: Session):
        super().__init__(session)
        self.states, self.timeline = StateGraphView(session), Timeline()
        self.humps, self.left_caption = Chart(), plot_caption()
        self.put_beside_chart(
            column(self.states, self.humps, self.timeline, self.left_caption, spacing=0), 1, 1
        )
        self._result: Bottleneck | None = None
        self.timeline.moved.connect(self._show_moment)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return super().applies(frame) and issubclass(frame.snapshot.sampler, LocalChain)

    def parameters(self, frame: Frame) -> Sequence[Parameter]:
        is_sampled = self._result and self._result.basis not in ("matrix", "exact")
        return [each for each in super().parameters(frame) if each.name != "samples" or is_sampled]

    def draw(self, result: Bottleneck, frame: Frame) -> None:
        earlier, self._result, graph = self._result, result, result.graph
        shown: dict[QWidget, bool] = {self.states: bool(graph), self.timeline: bool(graph)}
        for part, visible in (shown | {self.humps: not graph, self.chart_side: not graph}).items():
            part.setVisible(visible)
        if graph and result is not earlier:
            arrived = graph.laws[:, graph.beyond].sum(axis=1) >= _FIRST_SHOWN * (1 - result.side)
            self.timeline.reset(
                len(graph.steps), int(arrived.argmax()) if arrived.any() else len(arrived) - 1
            )
        elif not graph:
            self._draw_along_statistic(result)

    def _show_moment(self) -> None:
        if self._result and (graph := self._result.graph):
            self.states.display(graph, self.session.frame.picture, self.timeline.moment)
            steps = plural(int(graph.steps[self.timeline.moment]), "step")
            self.left_caption.set_text(
                f"{plural(len(graph.states), 'state')}, after {steps} · larger discs have more mass"
            )

    def _draw_along_statistic(self, result: Bottleneck) -> None:
        x, (chances, low, high) = result.values.astype(float), result.chances
        across = Axis(result.statistic, x[0] - 0.5, x[-1] + 0.5, whole_ticks)
        cut: list[Rule] = []
        if result.threshold is not None:
            cut = [Rule("narrowest cut", result.threshold + 0.5, vertical=True, colour="bad")]
        is_exact = result.basis in ("matrix", "exact")
        area = Band("", x, 0 * x, chances) if is_exact else Band("", x, low, high)
        up = Axis("chance", 0, 1.08 * float(np.nanmax(high, initial=1e-3)), percent_ticks)
        self.humps.display(
            across, up, [area, Curve("", x, chances), *(replace(each, label="") for each in cut)]
        )
        self.left_caption.set_text(
            f"chance against {result.statistic} · {'exact' if is_exact else 'sampled'}"
        )
        profile = log10(result.profile)
        title = "conductance" if result.basis == "matrix" else "upper bound on conductance"
        known = profile[np.isfinite(profile)]
        up = Axis(title, np.floor(known.min(initial=-1) - 0.1), 0.02, power_ticks)
        self.display(across, up, [Curve("", x[:-1] + 0.5, profile, "ink"), *cut])

    def legend(self) -> Sequence[tuple[str, str, str]]:
        if not (self._result and self._result.graph):
            return ()
        cut = "worst cut found" if self._result.conductance else "beyond this, never reached"
        return [("box", "accent", "probability that has arrived"), ("dashes", "bad", cut)]

    def table(self) -> Iterable[Sequence[object]]:
        if result := self._result:
            title = "conductance" if result.basis == "matrix" else "upper bound on conductance"
            yield [result.statistic, "chance", "low", "high", f"{title} of the cut just above"]
            rows = np.column_stack([result.values, *result.chances, np.append(result.profile, np.nan)])
            yield from (["" if each != each else each for each in row] for row in rows.tolist())
