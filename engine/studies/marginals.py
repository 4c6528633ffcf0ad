"""Each variable's chance of one value, or how far the pins have moved it, and how that decays."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.candidates import unpinned
from tallyscope.engine.core.counts import number, percent
from tallyscope.engine.core.errors import NeedsReference, OutOfReach
from tallyscope.engine.core.estimator import EXACT_ALLOWANCE
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.instances.graph_problem import GraphProblem
from tallyscope.engine.studies.sampled import ALPHA, GROUPS, SAMPLES, Source, chance_intervals, promise
from tallyscope.engine.studies.study import Result, Setting, registered


@dataclass(frozen=True, eq=False)
class Marginals(Result):
    """A value for each variable, between `low` and `high`. All three are the same if it is exact."""

    event: str  # completes "the chance of"
    is_change: bool
    values: Array
    low: Array
    high: Array
    basis: str  # "exact", or the intervals' promise and source
    pinned: Array
    distances: Array | None  # on a graph, from the nearest pin; −1 if there is no path

    @property
    def decay(self) -> Array:
        """The largest size of a value at distance 1, 2, … from the pins: rows of values, lows and highs."""
        distances = np.zeros(len(self.values), int) if self.distances is None else self.distances.clip(0)
        sizes = np.abs(self.values), np.maximum(self.low, -self.high), np.maximum(self.high, -self.low)
        largest = np.zeros((1 + distances.max(), 3))
        np.maximum.at(largest, distances, np.column_stack(sizes))
        return largest[1:].T

    def __str__(self) -> str:
        free = self.values[~self.pinned]
        if self.is_change and not self.pinned.any():
            return "Nothing is pinned, so nothing has changed. Pin a variable to see how far it is felt."
        if not len(free):
            return "Every variable is pinned."
        widest = float(np.maximum(self.high - self.values, self.values - self.low).max())
        trust = "Exact." if self.basis == "exact" else f"All are within {_points(widest, 2)} ({self.basis})."
        if not self.is_change:
            least, most = percent(free.min()), percent(free.max())
            span = f"{least} everywhere" if least == most else f"from {least} to {most}"
            return f"The chance of “{self.event}” is {span}. {trust}"
        moved = f"Pinning moves the chance of “{self.event}” by up to {_points(np.abs(free).max())}"
        if len(decay := self.decay[0]) < 2:
            return f"{moved}. {trust}"
        return f"{moved}, and by {_points(decay[-1])} at a distance of {len(decay):,} edges. {trust}"


def _points(change: float, figures: int = 3) -> str:
    return f"{number(100 * round(change, 12), figures)} points"


def on_vertices(problem: Problem) -> bool:
    """Whether its variables are the vertices of a graph."""
    return isinstance(problem, GraphProblem) and problem.variables == problem.shape.vertices


def _distances_from_pins(problem: Problem) -> Array | None:
    """An edge that touches a pinned edge is at distance 1."""
    from scipy.sparse import coo_array, csgraph

    if not (isinstance(problem, GraphProblem) and problem.pins):
        return None
    ends, size, pins = problem.shape.ends, len(problem.shape.vertices), list(problem.pins)
    if not on_vertices(problem) and len(problem.variables) != len(ends):
        return None
    links = coo_array((np.ones(len(ends)), tuple(ends.T)), (size, size)).tocsr()
    sources = pins if on_vertices(problem) else np.unique(ends[pins])
    steps = csgraph.dijkstra(links, False, sources, unweighted=True, min_only=True)
    steps = steps if on_vertices(problem) else 1 + steps[ends].min(axis=1)
    steps[pins] = 0
    return np.where(np.isfinite(steps), steps, -1).astype(np.int64)


def _value_shown(problem: Problem, given: str | None) -> tuple[int, str]:
    """By default the second of two values, or else the one last pinned; and its name."""
    widest = int(problem.sizes.argmax())
    variable, value = list(problem.pins.items())[-1] if problem.pins else (widest, 0)
    if given:
        variable, value = widest, problem.parse_value(widest, given)
    elif problem.width == 2:
        return 1, problem.second_label
    return value, problem.value_label(variable, value)


def _unpinned(setting: Setting) -> Setting:
    problem, truth = unpinned(setting.problem), None
    with suppress(OutOfReach):
        if setting.truth:
            reference = find_reference(problem, setting.budget.limited(EXACT_ALLOWANCE))
            truth = ExactSummary(reference, reference.count, marginals=reference.marginals())
    return replace(setting, problem=problem, truth=truth, stream=setting.stream.child(2))


def _sampled(source: Source, value: int, samples: int | None, alpha: float) -> Iterator[tuple[Array, int]]:
    """Rows of chances, lows and highs, with the samples so far."""
    hits, drawn = np.zeros((GROUPS, len(source.sampler.problem.variables)), np.int64), 0
    for batch in source.batches(samples):
        hits, drawn = hits + (batch == value).reshape(-1, *hits.shape).sum(axis=0), drawn + len(batch)
        yield chance_intervals(hits, drawn, source.guaranteed, alpha), drawn


def _why_not(problem: Problem) -> str | None:
    return None if problem.discrete and problem.variables else "it needs variables that have a few values"


@registered(
    "marginals",
    "Marginals on the instance",
    Parameter(
        "shade", str, "chance", "The chance, or how far the pins change it.", choices=("chance", "change")
    ),
    Parameter("value", str, None, "The value whose chance is shown."),
    Parameter(
        "source", str, "best", "The best is exact where it can be.", choices=("best", "exact", "sampled")
    ),
    SAMPLES,
    why_not=_why_not,
)
def marginals(
    setting: Setting, shade: str, value: str | None, source: str, samples: int | None
) -> Iterator[Marginals]:
    """Each variable's chance of a value, or how far the pins change it, by distance from them."""
    problem, is_change = setting.problem, shade == "change"
    if setting.truth:
        setting.required_truth()
    shown, event = _value_shown(problem, value)
    pinned, distances = (
        np.isin(np.arange(len(problem.sizes)), list(problem.pins)),
        _distances_from_pins(problem),
    )

    def result(rows: Array, basis: str) -> Marginals:
        return Marginals(event, is_change, rows[0], rows[1], rows[2], basis, pinned, distances)

    if is_change and not problem.pins:
        yield result(np.zeros((3, len(pinned))), "exact")
        return
    settings = [setting, _unpinned(setting)] if is_change else [setting]
    tables = [each.truth.marginals for each in settings if each.truth and each.truth.marginals is not None]
    if source != "sampled" and len(tables) == len(settings):
        yield result(np.tile((tables[0] - tables[1] if is_change else tables[0])[:, shown], (3, 1)), "exact")
        return
    if source == "exact":
        raise NeedsReference("the exact marginals are out of reach")
    # The eye picks out the extremes, so the intervals must hold for all variables at once.
    alpha = ALPHA / len(settings) / len(pinned)
    sources = [Source.of(each) for each in settings]
    names = " and ".join(dict.fromkeys(each.sampler.name for each in sources))
    for found in zip(*(_sampled(each, shown, samples, alpha) for each in sources), strict=False):
        rows = found[0][0] - found[1][0][[0, 2, 1]] if is_change else found[0][0]
        trust = promise(all(each.guaranteed for each in sources))
        yield result(rows, f"{trust}, from {found[0][1]:,} samples by {names}")
