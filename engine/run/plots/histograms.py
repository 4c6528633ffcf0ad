"""A view of the samples as bars: which events each holds, and what it is called."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.cells import TreeCells
from tallyscope.engine.core.counts import plural
from tallyscope.engine.plotting.marks import Histogram, Series
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.verdict.finding import name_cell
from tallyscope.engine.verdict.views import CELLS, FAULT, MARGINALS, STATISTIC

_MOST_BARS, _MOST_STATISTIC_BARS, _MOST_VALUES_NAMED = 256, 100, 24


class BarLayout(ABC):
    """Bar i adds up the view's events firsts[i] to lasts[i] − 1. The first run that has the view leads."""

    def __init__(self, snapshots: Sequence[Snapshot], name: str, hidden: bool):
        self._snapshots, self._name, self._hidden = snapshots, name, hidden
        self.snapshot = next(each for each in snapshots if name in each.views)
        self.problem, self.view = self.snapshot.problem, self.snapshot.views[name]
        self.firsts, self.lasts = self._spans()

    def _spans(self) -> tuple[Array, Array]:
        """Every event if they fit; otherwise the flagged ones, and an even spread of the rest."""
        size = len(self.view.counts)
        chosen = np.arange(size)
        if size > _MOST_BARS:
            flagged = np.flatnonzero(self.snapshot.flags.get(self._name, ()))[: _MOST_BARS // 4]
            chosen = np.union1d(flagged, np.linspace(0, size - 1, _MOST_BARS - len(flagged)).astype(np.int64))
        return chosen, chosen + 1

    @abstractmethod
    def span_name(self, first: int, last: int) -> str:
        """What these events are, in full."""

    @abstractmethod
    def _meaning(self) -> str: ...

    @property
    def caption(self) -> str:
        """What the bars are, and where their lines come from if those are not exact."""
        return f"share of samples {self._meaning()}" + (
            f" · lines: simulated, from {self.view.source}" if self.view.source else ""
        )

    def labels(self) -> list[tuple[str, ...]]:
        """The rows of words under each bar."""
        return [
            (self.span_name(*span),) for span in zip(self.firsts.tolist(), self.lasts.tolist(), strict=True)
        ]

    def counts(self) -> list[tuple[Array, int]]:
        """Each run's count of every event, and its samples. A run that has other bars has none."""
        views = (each.views.get(self._name) for each in self._snapshots)
        lacking = np.zeros_like(self.view.counts), 0
        return [
            (view.counts, view.samples) if view and view.labels == self.view.labels else lacking
            for view in views
        ]

    def seen(self) -> Array:
        """The events that some sample has fallen in."""
        return np.flatnonzero(sum(counts for counts, _ in self.counts()))

    def histogram(self) -> Histogram:
        """A series for each run."""
        chances, series = self.view.chances, []
        for each, (counts, samples) in zip(self._snapshots, self.counts(), strict=True):
            flags = None if chances is None else each.flags.get(self._name)
            flagged = np.zeros(len(self.firsts), bool) if flags is None else self._summed(flags) > 0
            series.append(Series(self._summed(counts), samples, flagged))
        return Histogram(series, None if chances is None else self._summed(chances))

    def _summed(self, values: Array) -> Array:
        if (self.lasts - self.firsts == 1).all():
            return values[self.firsts]
        return np.add.reduceat(values[: self.lasts[-1]], self.firsts, dtype=np.float64)


class _States(BarLayout):
    def _spans(self) -> tuple[Array, Array]:
        """While the answer is hidden, a bar for each solution would give away how many there are."""
        return (self.seen(), self.seen() + 1) if self._hidden else super()._spans()

    def span_name(self, first: int, last: int) -> str:
        cells, problem = self.snapshot.cells, self.problem
        assert cells
        if not isinstance(cells, TreeCells):
            return name_cell(problem, cells, first).partition(" with ")[2]
        if cells.states is None or len(problem.variables) > _MOST_VALUES_NAMED:
            return problem.describe_values(cells.fixed[first])
        return problem.describe_values(dict(enumerate(cells.states[first].tolist())))

    def labels(self) -> list[tuple[str, ...]]:
        cells = self.snapshot.cells
        if not cells or cells.states is None:
            return super().labels()
        names = (name_cell(self.problem, cells, cell).removeprefix("the ") for cell in self.firsts.tolist())
        return [(name.removeprefix(f"{self.problem.noun} ").removeprefix("with "),) for name in names]

    def _meaning(self) -> str:
        noun, cells = self.problem.noun, self.snapshot.cells
        if not cells or cells.states is None:
            return f"· each bar is every {noun} that has the values shown under it"
        return f"· each bar is one {noun}{' seen so far' if self._hidden else ''}, shown under it"


class _Marginals(BarLayout):
    def span_name(self, first: int, last: int) -> str:
        return self.problem.describe_values(dict([self.view.events[first].tolist()]))

    def labels(self) -> list[tuple[str, ...]]:
        if self.problem.width > 2:
            return super().labels()
        return [(self.problem.variables[variable],) for variable in self.view.events[self.firsts, 0].tolist()]

    def _meaning(self) -> str:
        problem, events = self.problem, len(self.view.counts)
        value = f"is {problem.second_label}" if problem.width == 2 else "has each value"
        shown = f" · {len(self.firsts)} of {plural(events, 'marginal')}" if events > len(self.firsts) else ""
        return f"in which each variable {value}{shown}"


class _Statistic(BarLayout):
    def _spans(self) -> tuple[Array, Array]:
        view = self.view
        weights = view.counts / max(1, view.samples) + (0 if view.chances is None else view.chances)
        matter = np.flatnonzero(weights > 1e-4 * weights.max())
        first, last = (matter[0], matter[-1] + 1) if len(matter) else (0, len(weights))
        width = -(-(last - first) // _MOST_STATISTIC_BARS)
        firsts = np.arange(max(0, first // width - 1) * width, min(len(weights), last + width), width)
        return firsts, np.minimum(firsts + width, len(weights))

    def span_name(self, first: int, last: int) -> str:
        low, high = self.view.events[[first, last - 1]].tolist()
        return f"{low:,}" if low == high else f"{low:,}–{high:,}"

    def _meaning(self) -> str:
        is_unknown = self.view.chances is None and not self._hidden
        return f"against {self.problem.statistic.name}" + (
            " · its exact distribution is out of reach" if is_unknown else ""
        )


class _Labelled(BarLayout):
    def span_name(self, first: int, last: int) -> str:
        return ", ".join(self.view.labels[first])

    def labels(self) -> list[tuple[str, ...]]:
        return list(self.view.labels)

    def _meaning(self) -> str:
        later = " · only samples drawn after these bars were chosen" if self._name == FAULT else ""
        return f"by {self.view.title}{later}"


def bar_layout(snapshots: Sequence[Snapshot], name: str, hidden: bool = False) -> BarLayout:
    """For the view of this name, which some run must have."""
    kinds: dict[str, type[BarLayout]] = {CELLS: _States, MARGINALS: _Marginals, STATISTIC: _Statistic}
    return kinds.get(name, _Labelled)(snapshots, name, hidden)
