"""A panel that holds one chart."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from tallyscope.engine.plotting.marks import Axis, Band, Curve, Mark
from tallyscope.gui.app.panel import Panel
from tallyscope.gui.app.session import Session
from tallyscope.gui.widgets.chart import Chart
from tallyscope.gui.widgets.controls import column
from tallyscope.gui.widgets.live_text import plot_caption


class ChartPanel(Panel):
    """A chart, with its axes named in the line beneath. A subclass's `refresh` calls `display`."""

    def __init__(self, session: Session):
        super().__init__(session)
        self.chart, self.caption = Chart(), plot_caption()
        self.box = column(self.chart, self.caption, spacing=0)
        self.setLayout(self.box)
        session.ticked.connect(self.chart.glide.tick)

    def display(self, across: Axis, up: Axis, marks: Sequence[Mark], note: str = "") -> None:
        """Shows these marks, with a caption that names the axes."""
        self.chart.display(across, up, marks, glide=self.live and self.session.pace.running)
        self.caption.set_text(" · ".join(filter(None, [f"{up.title} against {across.title}", note])))

    def legend(self) -> Sequence[tuple[str, str, str]]:
        curves = [mark for mark in self.chart.marks if isinstance(mark, Curve) and mark.label]
        return [curve.legend_entry for curve in curves] if len(curves) > 1 else ()

    def table(self) -> Iterable[Sequence[object]]:
        across, up = (
            ("log10 " if axis.ticks.__name__.endswith("power_ticks") else "") + axis.title
            for axis in self.chart.axes
        )
        columns: list[list[object]] = []
        for mark in self.chart.marks:
            if isinstance(mark, Curve | Band):
                parts = (
                    {up: mark.y}
                    if isinstance(mark, Curve)
                    else {f"{up}, low": mark.low, f"{up}, high": mark.high}
                )
                for title, values in {across: mark.x, **parts}.items():
                    cells = ["" if value != value else value for value in np.asarray(values).tolist()]
                    columns.append([f"{mark.label}: {title}" if mark.label else title, *cells])
        return zip_longest(*columns, fillvalue="")
