"""A density's samples against its exact masses, cell by cell."""

from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF
from PySide6.QtGui import QHelpEvent, QPainter
from PySide6.QtWidgets import QToolTip

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import percent
from tallyscope.engine.models.density.gaussians import GridCells
from tallyscope.engine.run.series import series_names
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.verdict.residuals import residuals
from tallyscope.engine.verdict.views import CELLS
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.models.density.maps import DensityPanel, paint_frames, side_by_side
from tallyscope.gui.pictures.plane import Plane, shaded
from tallyscope.gui.widgets.batches import draw_segments
from tallyscope.gui.widgets.controls import Canvas, column, tip
from tallyscope.gui.widgets.live_text import plot_caption
from tallyscope.gui.widgets.pixels import KeptPainting
from tallyscope.gui.widgets.theme import theme

_FULL_COLOUR = 4  # a difference of this many times the sampling noise


class CellMaps(Canvas):
    """Each sampler's histogram, the exact one, and the first sampler's difference from it."""

    def __init__(self) -> None:
        super().__init__()
        self.snapshots: Sequence[Snapshot] = ()
        self.cells: GridCells | None = None
        self.with_answer = True
        self._frames = KeptPainting()

    def _planes(self, cells: GridCells) -> list[Plane]:
        bounds = cells.edges[:, [0, -1]].T
        return side_by_side(bounds, QRectF(self.rect()), len(self.snapshots) + 2 * self.with_answer)

    def paint(self, painter: QPainter, rect: QRectF) -> None:
        if (cells := self.cells) is None:
            return
        planes, views = self._planes(cells), [each.views[CELLS] for each in self.snapshots]
        areas = np.outer(*np.diff(cells.edges)[::-1]).ravel()
        heights = [view.counts / max(1, view.samples) for view in views]
        scaled_to = cells.masses if self.with_answer else heights[0]
        darkest = areas * ((scaled_to / areas).max() or 1) * 1.1
        for index, shares in enumerate(heights):
            _paint_cells(painter, planes[index], cells, shares / darkest, theme.series(index))
        titles = series_names(self.snapshots) if views[1:] else ["Sampled"]
        if self.with_answer:
            _paint_cells(painter, planes[-2], cells, cells.masses / darkest, "accent")
            self._paint_difference(painter, planes[-1], cells)
            titles += ["Exact", f"{titles[0]} − exact"]
        self._frames.paint(painter, rect, (cells, titles), lambda onto: paint_frames(onto, planes, titles))

    def _paint_difference(self, painter: QPainter, plane: Plane, cells: GridCells) -> None:
        snapshot = self.snapshots[0]
        if not snapshot.samples:
            return
        excess = (
            residuals(snapshot.views[CELLS].counts, snapshot.views[CELLS].samples, cells.masses)
            / _FULL_COLOUR
        )
        _paint_cells(painter, plane, cells, 0.8 * np.minimum(excess, 1), "bad")
        _paint_cells(painter, plane, cells, 0.8 * np.minimum(-excess, 1), "accent")
        middles = (cells.edges[:, 1:] + cells.edges[:, :-1]) / 2
        centres = plane.pixels(np.stack(np.meshgrid(*middles), axis=-1).reshape(-1, 2))
        flagged, arm = snapshot.flags.get(CELLS, np.zeros(len(excess), bool)), 2.5 * theme.scale
        painter.setPen(theme.pen("ink"))
        draw_segments(painter, np.tile(centres[flagged], 2) + np.array([-arm, 0, arm, 0]))
        draw_segments(painter, np.tile(centres[flagged & (excess > 0)], 2) + np.array([0, -arm, 0, arm]))

    def help_at(self, point: QPointF) -> str:
        """The sampled and exact shares of the square under a point."""
        cells = self.cells
        plane = cells and next((each for each in self._planes(cells) if each.rect.contains(point)), None)
        if not cells or not plane:
            return ""
        cell, view = int(cells.locate(plane.place(point)[None])[0]), self.snapshots[0].views[CELLS]
        count = int(view.counts[cell])
        sampled = f"sampled {percent(count / max(1, view.samples))}: {count:,} of {view.samples:,}"
        exact = [f"exactly {percent(cells.masses[cell])}"] if self.with_answer else []
        return "\n".join([cells.describe(cell), sampled, *exact])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), tip(self.help_at(event.pos().toPointF())), self)
            return True
        return super().event(event)


def _paint_cells(painter: QPainter, plane: Plane, cells: GridCells, strengths: Array, colour: str) -> None:
    corners = plane.pixels(cells.edges.T).round()
    widths, heights = np.abs(np.diff(corners, axis=0)).astype(int).T
    if widths.any() and heights.any():
        image = shaded(strengths.reshape(len(heights), -1), colour, widths, heights)
        painter.drawImage(QPointF(corners[0, 0], corners[-1, 1]), image)


@PANELS.add
class PlaneHistogram(DensityPanel):
    """The tab with the histogram of a density's samples."""

    name = "histogram-2d"
    rank = 10
    title = "Histogram"
    help = "How often each square of the plane was sampled, against its exact mass."

    def __init__(self, session: Session):
        super().__init__(session)
        self.maps, caption = CellMaps(), plot_caption()
        self.maps.setAccessibleName(self.title)
        caption.set_text(
            "share of samples for each unit of area · + and − mark squares too far off to be chance"
        )
        self.setLayout(column(self.maps, caption, spacing=2))

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return super().applies(frame) and CELLS in frame.snapshot.views

    def refresh(self, frame: Frame) -> None:
        assert isinstance(frame.snapshot.cells, GridCells)
        self.maps.snapshots, self.maps.cells = frame.snapshots, frame.snapshot.cells
        self.maps.with_answer = not frame.hidden
        self.maps.update()

    def legend(self) -> Sequence[tuple[str, str, str]]:
        return [("box", "bad", "+ too many"), ("box", "accent", "− too few")] if self.maps.with_answer else []

    def table(self) -> Iterable[Sequence[object]]:
        cells, snapshots = self.maps.cells, self.maps.snapshots
        assert cells
        header = [
            f"{name}: count of {each.samples}"
            for name, each in zip(series_names(snapshots), snapshots, strict=True)
        ]
        names = map(cells.describe, range(len(cells.masses)))
        counts = (each.views[CELLS].counts.tolist() for each in snapshots)
        exact = cells.masses.tolist() if self.maps.with_answer else [""] * len(cells.masses)
        return [["cell", "exact chance", *header], *zip(names, exact, *counts, strict=True)]
