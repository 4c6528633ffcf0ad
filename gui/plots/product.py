"""The telescoping product, with each factor's estimate as it stands."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from tallyscope.engine.core.counts import format_log
from tallyscope.engine.estimators.annealing import Annealing
from tallyscope.engine.estimators.product import Product
from tallyscope.engine.estimators.reductions.self_reduction import SelfReduction
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Mark
from tallyscope.engine.plotting.ticks import Ticks, no_ticks, percent_ticks
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS, Slot
from tallyscope.gui.app.session import Session
from tallyscope.gui.plots.chart import ChartPanel
from tallyscope.gui.plots.convergence import stepped_range
from tallyscope.gui.widgets.controls import CENTRE
from tallyscope.gui.widgets.live_text import LiveText

_MOST_BOXES = 40
_MOST_WRITTEN = 6


@PANELS.add
class ProductPlot(ChartPanel):
    """The factors of self-reduction or annealing."""

    name = "product"
    slot = Slot.LEFT
    rank = 40
    title = "Product"
    help = (
        "The count as a telescoping product: each dot is one factor's estimate, in its own interval. "
        "The running estimate may pool the same trials differently, and so differ a little."
    )

    def __init__(self, session: Session):
        super().__init__(session)
        self.equation = LiveText(13, "ink", align=CENTRE, spare_lines=1)
        self.box.insertWidget(0, self.equation)
        self._product: Product | None = None

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return frame.snapshot.method in (SelfReduction, Annealing)

    def refresh(self, frame: Frame) -> None:
        details = frame.snapshot.details
        self._product = product = details if isinstance(details, Product) else None
        if product is None:
            self.equation.set_text("The first trials choose the factors…", "muted")
            self.display(Axis("factor", 0, 1, no_ticks), Axis("estimate", 0, 1, no_ticks), [])
            return
        scale = np.exp if product.chances else np.asarray
        x, lows, highs = np.arange(len(product.logs)), scale(product.lows), scale(product.highs)
        marks: list[Mark] = [Band("", x, lows, highs)]
        if len(x) <= _MOST_BOXES:
            marks = [
                Band("", k + np.array([-0.2, 0.2]), lows[[k, k]], highs[[k, k]], opacity=0.25) for k in x
            ]
            if product.exact is not None:
                exact = scale(product.exact)
                marks += [Curve("", k + np.array([-0.33, 0.33]), exact[[k, k]], "ink") for k in x]
        marks.append(Curve("", x, scale(product.logs), dots=True))

        def ticks(low: float, high: float, most: int) -> Ticks:
            stride = math.ceil(len(x) * max(1, max(map(len, product.labels)) / 6.5) / max(1, most))
            return [(k, product.labels[k]) for k in range(stride // 2, len(x), stride)]

        up = Axis("chance", 0, 1.06, percent_ticks)
        if not product.chances:
            up = Axis("ln of each ratio", *stepped_range([0, *lows.tolist(), *highs.tolist()], 0.1, (0, 1)))
        self.display(Axis(product.axis, -0.5, len(x) - 0.5, ticks), up, marks)
        self.equation.set_text(_equation(product), "ink")

    def legend(self) -> Sequence[tuple[str, str, str]]:
        exact = any(isinstance(mark, Curve) and mark.colour == "ink" for mark in self.chart.marks)
        return [("line", "ink", "exact")] if exact else []

    def table(self) -> Iterable[Sequence[object]]:
        yield ["factor", "ln estimate", "ln low", "ln high"]
        if product := self._product:
            yield from zip(
                product.labels, *np.array([product.logs, product.lows, product.highs]).tolist(), strict=True
            )


def _equation(product: Product) -> str:
    factors = [format_log(log, 3 - product.chances) for log in product.logs.tolist()]
    if len(factors) > (_MOST_WRITTEN if product.chances else 2):
        factors = [*factors[: 1 + 2 * product.chances], "…", factors[-1]]
    first, chain = format_log(product.log_first, 3) if product.log_first else "1", " × ".join(factors)
    expression = f"{first} / ({chain})" if product.chances else f"{first} × {chain}"
    return f"The dots give {expression} ≈ {format_log(product.log_count, 3)}"
