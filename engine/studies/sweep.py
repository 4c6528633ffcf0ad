"""One quantity against a parameter of the model, or against the size of a generated family."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import Count, listing, number, plural
from tallyscope.engine.core.errors import InputError, NoSolutions, OutOfReach, unknown_name
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.studies.quantities import QUANTITIES, Quantity, varied
from tallyscope.engine.studies.sampled import SAMPLES, promise
from tallyscope.engine.studies.study import Result, Setting, registered

SIZE, OWN = "size", "none"
_WORK_FOR_EXACT = 0.4  # at each point
_MOST_CURVES = 7
_USUAL_SIZES = 3, 10
_SIZE = Parameter("each size", int, 4, "", 0, 1e6)


@dataclass(frozen=True, eq=False)
class Sweep(Result):
    """Tables are curves × points, with NaN for what is not known. A curve is one size of the family."""

    quantity: str
    title: str  # of the quantity, as plotted
    against: str
    label: str  # of the parameter
    family: str | None
    sizes: tuple[int, ...]  # none, if there is one curve on the open instance or x is the size
    x: Array
    exact: Array
    sampled: Array
    low: Array
    high: Array
    guaranteed: Array
    sources: tuple[str, ...]  # the samplers or methods
    doubts: tuple[tuple[str, ...], ...]  # why a point lacks its sample, or has no value at all
    done: int

    @property
    def values(self) -> Array:
        """Exact where possible, and otherwise sampled."""
        return np.where(np.isnan(self.exact), self.sampled, self.exact)

    def __str__(self) -> str:
        if self.done < self.exact.size:
            return f"{self.done} of {plural(self.exact.size, 'point')}."
        sentences = [self._shape()]
        if len(kinds := set(self.guaranteed[~np.isnan(self.low)].tolist())):
            kind = promise(all(kinds))
            sentences.append(f"Intervals: {kind}. Sampled by: {', '.join(self.sources)}.")
        if doubts := [doubt for curve in self.doubts for doubt in curve if doubt]:
            sentences.append(f"{plural(len(doubts), 'point')} left out: {doubts[0]}.")
        return " ".join(filter(None, sentences))

    def _shape(self) -> str:
        """Where each curve peaks, or else the ends of the last."""
        known = [(self.x[np.isfinite(row)], row[np.isfinite(row)]) for row in self.values]
        if not all(len(x) for x, _ in known):
            return ""
        name = self.title[0].upper() + self.title[1:] if self.quantity != "ln Z" else self.title
        if all(y.max() > 1.1 * max(y[0], y[-1]) > 0 for _, y in known):
            peaks = listing([number(x[y.argmax()]) for x, y in known], _MOST_CURVES)
            sizes = f", at size {listing(list(map(str, self.sizes)), _MOST_CURVES)}" if self.sizes else ""
            return f"{name} is highest at {self.label} = {peaks}{sizes}."
        x, y = known[-1]
        about = "about " if np.isnan(self.exact[-1, np.isin(self.x, x[[0, -1]])]).any() else ""
        size = f", at size {self.sizes[-1]}" if self.sizes else ""
        if np.allclose(y, y[0], atol=0):
            return f"{name} is {about}{number(y[0])} at every point shown{size}."
        ends = (f"{about}{number(y[end])} at {self.label} = {number(x[end])}" for end in (0, -1))
        return "{} goes from {} to {}{}.".format(name, *ends, size)


def parameters_of(problem: Problem) -> dict[str, Parameter]:
    """Those that can be swept, by name."""
    return {each.name: each for each in problem.parameters if each.type in (int, float)}


def families_of(problem: Problem) -> list[str]:
    """The generators of its kind of instance."""
    return [each.name for each in GENERATORS if each.parameters and isinstance(problem.instance, each.gives)]


def axes_of(problem: Problem) -> list[str]:
    """Whatever it can be swept against."""
    return list(dict.fromkeys([*parameters_of(problem), *([SIZE] if families_of(problem) else [])]))


def axis_of(problem: Problem, against: str | None, family: str) -> tuple[str, str | None]:
    """The parameter to sweep, and the family if one is used, with the defaults filled in."""
    families, names = families_of(problem), axes_of(problem)
    against = against or names[0]
    if against not in names:
        raise unknown_name("parameter", against, names)
    if family not in (OWN, *families):
        raise unknown_name("family", family, [OWN, *families])
    if family != OWN or against in parameters_of(problem):
        return against, None if family == OWN else family
    return against, "grid" if "grid" in families else families[0]


def _points(parameter: Parameter | None, low: float | None, high: float | None, points: int) -> Array:
    """With no parameter, sizes."""
    first, last = _usual_span(parameter) if parameter else _USUAL_SIZES
    parameter = parameter or _SIZE
    low, high = (
        parameter.parse(usual if end is None else end) for end, usual in ((low, first), (high, last))
    )
    if not low < high:
        raise InputError(f"low must be less than high, and they are {low:g} and {high:g}")
    x = np.array([float(f"{each:.10g}") for each in np.linspace(low, high, points).round(14)])
    return np.unique(x.round().astype(np.int64)) if parameter.type is int else x + 0.0


def _usual_span(parameter: Parameter) -> tuple[float, float]:
    usual = abs(parameter.default or 1)
    if parameter.slider or parameter.high - parameter.low <= 20 * usual:
        return parameter.slider or (parameter.low, parameter.high)
    low, high = (1, max(8, 2 * usual)) if parameter.type is int else (usual / 10, 4 * usual)
    return max(parameter.low, low), min(parameter.high, high)


def _problem_at(problem: Problem, family: str | None, size: int, settings: dict[str, Any]) -> Problem:
    if family is None:
        return varied(problem, **settings)
    return type(problem)(GENERATORS[family].of_size(size), **{**problem.settings, **settings})


def _measure(setting: Setting, quantity: Quantity, samples: int | None) -> tuple[list[float], str, str]:
    """The exact value and the sampled interval's four fields; then its source; then any doubt."""
    numbers, source, doubt = [math.nan] * 5, "", ""
    with suppress(OutOfReach):
        reference = find_reference(setting.problem, setting.budget.limited(_WORK_FOR_EXACT))
        setting = replace(setting, truth=ExactSummary(reference, Count(reference.log_count)))
        setting.required_truth()
    try:
        numbers[0] = quantity.exact(setting) if quantity.exact else math.nan
    except OutOfReach as failure:
        doubt = "" if quantity.sampled else str(failure)
    try:
        if quantity.sampled:
            interval, source = quantity.sampled(setting, samples)
            numbers[1:] = interval
    except OutOfReach as failure:
        doubt = str(failure)
    setting.budget.check()
    return numbers, source, doubt


@registered(
    "sweep",
    "Sweep",
    Parameter("quantity", str, "mean", "What to plot.", choices=tuple(QUANTITIES), symbol="plot"),
    Parameter("against", str, None, "A parameter of the model, or the family's size."),
    Parameter("low", float, None, "The first value of the parameter.", symbol="from"),
    Parameter("high", float, None, "The last value of the parameter.", symbol="to"),
    Parameter("points", int, 21, "How many values to take.", 2, 200),
    Parameter("family", str, OWN, "Generated instances to use in place of the open one."),
    Parameter("sizes", str, "4, 8", "The family's sizes, each of which gets a curve."),
    SAMPLES,
    why_not=lambda problem: None if axes_of(problem) else "it has nothing to vary",
)
def sweep(
    setting: Setting,
    quantity: str,
    against: str | None,
    low: float | None,
    high: float | None,
    points: int,
    family: str,
    sizes: str,
    samples: int | None,
) -> Iterator[Sweep]:
    """A quantity against a parameter or a family's size, exactly and by sampling."""
    problem, measured = setting.problem, QUANTITIES[quantity]
    if reason := measured.why_not(problem):
        raise InputError(f"{quantity} does not fit this problem: {reason}")
    against, generator = axis_of(problem, against, family)
    parameter = parameters_of(problem).get(against)
    x = _points(parameter, low, high, points)
    curves = tuple(map(_SIZE.parse, sizes.replace(",", " ").split())) if generator and parameter else ()
    if generator and parameter and not 0 < len(curves) <= _MOST_CURVES:
        raise InputError(f"sizes must list from 1 to {_MOST_CURVES} whole numbers")
    shared = len(curves) > 1 and not measured.is_cost
    title = (measured.title or quantity).format(problem.statistic.name) + (" per variable" if shared else "")
    table, sources = np.full((5, len(curves) or 1, len(x)), np.nan), dict[str, None]()
    doubts = [[""] * len(x) for _ in table[0]]

    def so_far(done: int) -> Sweep:
        heading = quantity, title, against, parameter.label if parameter else SIZE, generator, curves, x
        exact, sampled, lows, highs, guaranteed = table.copy()
        rest = guaranteed == 1, tuple(filter(None, sources)), tuple(map(tuple, doubts)), done
        return Sweep(*heading, exact, sampled, lows, highs, *rest)

    yield so_far(0)
    for done, (curve, point) in enumerate(np.ndindex(table.shape[1:]), 1):
        value = x[point].item()
        try:
            size, settings = (curves[curve] if curves else 0, {against: value}) if parameter else (value, {})
            there = _problem_at(problem, generator, size, settings)
            own = replace(setting, problem=there, truth=None, stream=setting.stream.child(curve, point))
            table[:, curve, point], source, doubts[curve][point] = _measure(own, measured, samples)
            table[:4, curve, point] /= max(1, len(there.variables)) if shared else 1
            sources[source] = None
        except (InputError, OutOfReach) as failure:
            setting.budget.check()
            doubts[curve][point] = (
                "there are no solutions" if isinstance(failure, NoSolutions) else str(failure)
            )
        yield so_far(done)
