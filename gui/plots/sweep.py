"""A quantity against a parameter or a size. Each point opens its own experiment."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent
from PySide6.QtWidgets import QToolTip

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import number
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.plotting.marks import Axis, Band, Curve, Mark, Rule
from tallyscope.engine.plotting.ticks import linear_ticks, power_ticks
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.studies.quantities import QUANTITIES
from tallyscope.engine.studies.sampled import promise
from tallyscope.engine.studies.study import STUDIES
from tallyscope.engine.studies.sweep import OWN, Sweep, axes_of, axis_of, families_of, parameters_of
from tallyscope.gui.app.frame import Frame
from tallyscope.gui.app.panel import PANELS
from tallyscope.gui.app.session import Session
from tallyscope.gui.plots.convergence import log10, stepped_range
from tallyscope.gui.plots.study_panel import StudyPanel
from tallyscope.gui.widgets.controls import tip
from tallyscope.gui.widgets.theme import theme

_REACH = 24  # pixels from a point, within which it is pointed at


@PANELS.add
class SweepPlot(StudyPanel):
    """The tab for the study `sweep`."""

    name = study = "sweep"
    rank = 45
    optional = True
    needs_answer = True
    title = "Sweep"
    help = "A quantity against a parameter or a size, exactly and by sampling. Click a point to open it."

    def __init__(self, session: Session):
        super().__init__(session)
        self._result: Sweep | None = None
        self._heights = np.empty((0, 0))
        self._marked: object = None
        self.chart.installEventFilter(self)

    @classmethod
    def applies(cls, frame: Frame) -> bool:
        return not STUDIES[cls.study].why_not(frame.snapshot.problem)

    def kept_settings(self, name: str) -> dict[str, Any]:
        """Without those that were meant for another model."""
        kept, problem = super().kept_settings(name), self.session.frame.problem
        if problem is None or not (axes := axes_of(problem)):
            return kept
        if kept.get("against", axes[0]) not in axes:
            kept = {key: kept[key] for key in kept if key not in ("against", "low", "high")}
        family = kept["family"] if kept.get("family") in families_of(problem) else OWN
        against, family = axis_of(problem, kept.get("against"), family)
        return {**kept, "against": against, "family": family or OWN}

    def keep_setting(self, name: str, key: str, value: object) -> None:
        """One parameter's range would not suit another."""
        kept = {**self.kept_settings(name), key: value} | (
            {"low": None, "high": None} if key == "against" else {}
        )
        self.session.document.edit(key, view={**self.session.experiment.view, name: kept})

    def _axis(self, frame: Frame) -> tuple[str, str | None]:
        kept = self.kept_settings(self.study)
        return axis_of(frame.snapshot.problem, kept.get("against"), kept.get("family", OWN))

    def parameters(self, frame: Frame) -> Sequence[Parameter]:
        problem, (against, family) = frame.snapshot.problem, self._axis(frame)
        by_size = against not in parameters_of(problem)
        choices = {
            "quantity": tuple(name for name, each in QUANTITIES.items() if not each.why_not(problem)),
            "against": tuple(axes_of(problem)),
            "family": (*(() if by_size else (OWN,)), *families_of(problem)),
        }
        idle = {"sizes": by_size or not family, "family": not families_of(problem)}
        offered = (each for each in super().parameters(frame) if not idle.get(each.name))
        return [replace(each, choices=choices.get(each.name, ())) for each in offered]

    @classmethod
    def sampler(cls, frame: Frame) -> Choice:
        return frame.experiment.samplers[0]

    def subject(self, frame: Frame) -> object:
        """Not what is swept, so that the plot stays while its points are opened."""
        problem, (against, family) = frame.snapshot.problem, self._axis(frame)
        own = None if family else (id(problem.instance), problem.instance, dict(problem.pins))
        return type(problem), {**problem.settings, against: None}, own

    def refresh(self, frame: Frame) -> None:
        super().refresh(frame)
        if self._result and self.figure.isVisible() and frame.snapshot.problem is not self._marked:
            self.draw(self._result, frame)

    def draw(self, result: Sweep, frame: Frame) -> None:
        self._result, self._marked = result, frame.snapshot.problem
        x, is_cost = result.x.astype(float), QUANTITIES[result.quantity].is_cost
        exact, sampled, low, high = (
            log10(table) if is_cost else table
            for table in (result.exact, result.sampled, result.low, result.high)
        )
        shown = np.concatenate([exact, low, high]).ravel().tolist()
        up = Axis(result.title, *stepped_range(shown, 1e-3, (0, 1)), power_ticks if is_cost else linear_ticks)
        floor, marks = up.low + 0.02 * (up.high - up.low), list[Mark]()
        for curve, name in enumerate([f"size {size}" for size in result.sizes] or ["sampled"]):
            colour = theme.series(curve)
            marks += [
                Curve(
                    "",
                    x,
                    np.where(np.isnan(exact[curve]), sampled[curve], np.nan),
                    theme.tint(colour, 0.4).name(),
                ),
                Curve("exact", x, exact[curve], colour if result.sizes else "ink"),
                Band(name, x, low[curve], high[curve], colour, whiskers=True),
                Curve(name, x, sampled[curve], colour, dots=True),
            ]
            if np.isnan(low[curve]).all():
                marks.append(Curve("", x, exact[curve], colour if result.sizes else "ink", dots=True))
        doubted = np.array(result.doubts).astype(bool).any(axis=0)
        marks.append(Curve("left out", x[doubted], np.full(doubted.sum(), floor), "bad", dots=True))
        now = frame.snapshot.problem.settings.get(result.against)
        if isinstance(now, int | float):
            marks.insert(0, Rule(f"{result.label} = {number(now)}", now, vertical=True, colour="muted"))
        heights = np.where(np.isnan(sampled), exact, sampled)
        self._heights = np.where(np.isfinite(heights), heights, floor)
        margin = 0.02 * (x[-1] - x[0])
        note = f"family: {result.family} · " if result.family else ""
        self.display(
            Axis(result.label, x[0] - margin, x[-1] + margin), up, marks, f"{note}click a point to open it"
        )

    def legend(self) -> Sequence[tuple[str, str, str]]:
        drawn = [each for each in self.chart.marks if isinstance(each, Curve) and np.isfinite(each.y).any()]
        exact = [("line", "ink", "exact")] if any(each.label == "exact" for each in drawn) else []
        sizes = self._result.sizes if self._result else ()
        named = [("dots", theme.series(curve), f"size {size}") for curve, size in enumerate(sizes)]
        return [
            *exact,
            *dict.fromkeys([*named, *(each.legend_entry for each in drawn if each.dots and each.label)]),
        ]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (point := self._point_at(event.pos().toPointF())):
            QToolTip.showText(event.globalPos(), tip(self._help(*point)), self)
            return True
        if not (isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonPress):
            return False
        if event.button() == Qt.MouseButton.LeftButton and (point := self._point_at(event.position())):
            self._open(*point)
        return False

    def _point_at(self, at: QPointF) -> tuple[Sweep, int, int] | None:
        if result := self._result:
            plot = self.chart.plot
            gaps: Array = np.hypot(plot.x(result.x) - at.x(), plot.y(self._heights) - at.y())
            if gaps.min() <= theme.px(_REACH):
                return result, *divmod(int(gaps.argmin()), len(result.x))
        return None

    def _help(self, result: Sweep, curve: int, point: int) -> str:
        exact, sampled, low, high = (
            each[curve, point] for each in (result.exact, result.sampled, result.low, result.high)
        )
        size = f", size {result.sizes[curve]}" if result.sizes else ""
        lines = [f"{result.label} = {number(result.x[point], 6)}{size}", result.doubts[curve][point]]
        if not np.isnan(exact):
            lines.append(f"exact: {number(exact, 5)}")
        if not np.isnan(low):
            trust = promise(bool(result.guaranteed[curve, point]))
            lines.append(f"sampled: {number(sampled)}, from {number(low)} to {number(high)} ({trust})")
        return "\n".join(filter(None, [*lines, "Click to open it."]))

    def _open(self, result: Sweep, curve: int, point: int) -> None:
        value, document = result.x[point].item(), self.session.document
        by_size = result.family and not result.sizes
        settings = {**document.experiment.settings, **({} if by_size else {result.against: value})}
        if result.family is None:
            document.edit(settings=settings)
            return
        generator, size = GENERATORS[result.family], value if by_size else result.sizes[curve]
        self.session.background(
            lambda _: generator.of_size(size),
            lambda instance: document.edit(instance=instance, settings=settings, pins={}, event=""),
        )

    def table(self) -> Iterable[Sequence[object]]:
        if result := self._result:
            yield [
                "family's size",
                result.against,
                f"exact {result.title}",
                "sampled",
                "low",
                "high",
                "interval",
                "note",
            ]
            for curve, point in np.ndindex(result.exact.shape):
                tables = result.exact, result.sampled, result.low, result.high
                numbers = [
                    "" if np.isnan(each[curve, point]) else float(each[curve, point]) for each in tables
                ]
                trust = "" if numbers[2] == "" else promise(bool(result.guaranteed[curve, point]))
                size = result.sizes[curve] if result.sizes else ""
                yield [size, result.x[point].item(), *numbers, trust, result.doubts[curve][point]]
