"""`count`: the exact answer, or an estimate to a given ε and δ."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import Count, format_log, to_log10
from tallyscope.engine.core.errors import NoSolutions, OutOfReach, unknown_name
from tallyscope.engine.core.estimator import (
    DELTA,
    EPSILON,
    EXACT_ALLOWANCE,
    METHODS,
    Context,
    Estimate,
    methods_for,
    plain_ceiling,
    two_sided_accuracy,
)
from tallyscope.engine.core.notebook import html_table
from tallyscope.engine.core.parameters import resolve
from tallyscope.engine.core.problem import Problem, require_problem
from tallyscope.engine.core.randomness import Stream, fresh_seed
from tallyscope.engine.core.reference import Reference, find_reference
from tallyscope.engine.core.trial_blocks import thread_count
from tallyscope.engine.run.experiment import Choice, checked_seed
from tallyscope.engine.run.history import next_checkpoint
from tallyscope.engine.run.run import TRIALS

STALL_SECONDS = 30.0  # seconds with nothing to show, after which a job that has no timeout gives up
_LONGEST_FORECAST = 3600.0  # seconds; after STALL_SECONDS, a job that would need more gives up too
_REPORT_EVERY = 0.25  # seconds
_WORK_BEFORE_BOUNDS, _WORK_FOR_EARLY_BOUNDS = 2.0, 0.5  # nominal seconds
_LEAST_EXACT_WORK = 0.03  # nominal seconds; a shorter attempt would end before its search began


@dataclass(frozen=True)
class CountResult:
    """The fields of `count --json`. Logarithms are None for zero, and for an end that is unbounded."""

    model: str
    method: str
    exact: bool
    count: str | None
    log10: float | None
    floor_log10: float | None = None
    ceiling_log10: float | None = None
    low_log10: float | None = None
    high_log10: float | None = None
    guaranteed: bool | None = None
    trials: int | None = None
    seed: int | None = None
    text: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        rows = ((name, value) for name, value in self.as_json().items() if value is not None)
        return html_table(" · ".join(self.text.splitlines()), rows)

    def as_json(self) -> dict[str, Any]:
        """What `count --json` prints."""
        return {each.name: getattr(self, each.name) for each in fields(self)[: 7 if self.exact else -1]}


def count(
    problem: Problem,
    method: str = "auto",
    *,
    epsilon: float = EPSILON.default,
    delta: float = DELTA.default,
    seed: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    one_sided: bool = False,
    **options: Any,
) -> CountResult:
    """Count exactly, or to within a factor 1 ± epsilon except with chance delta.

    With `one_sided`, the answer is a Z with count in [Z, (1 + epsilon) Z]. Other keywords are the
    method's options. Raises OutOfReach if the time runs out; its `partial` is then the result with
    the interval that was reached, if there is one.
    """
    require_problem(problem)
    return count_with(
        problem, Choice(method, options), epsilon, delta, seed, threads, timeout, one_sided=one_sided
    )


def count_with(
    problem: Problem,
    choice: Choice,
    epsilon: float,
    delta: float,
    seed: int | None,
    threads: int | None,
    timeout: float | None,
    progress: Callable[[CountResult], None] = lambda _: None,
    one_sided: bool = False,
) -> CountResult:
    """`count`, which also tells `progress` what it has reached, a few times a second."""
    method, options = choice.name or "auto", choice.options
    epsilon, delta = EPSILON.parse(epsilon), DELTA.parse(delta)
    stream = Stream(fresh_seed() if seed is None else checked_seed(seed), (TRIALS,))
    if one_sided:
        epsilon = two_sided_accuracy(epsilon)
    if method not in (known := ["auto", "exact", *(each.name for each in METHODS)]):
        raise unknown_name("method", method, known)
    with Budget(timeout) as budget:
        budget.threads = thread_count(threads)
        unasked = method == "auto"
        context = Context(problem, None, stream, budget, epsilon, delta, budget.threads, unasked=unasked)
        floor, ceiling, reached = -math.inf, plain_ceiling(problem), None

        def reach(estimate: Estimate, by: str | None = None) -> CountResult:
            nonlocal floor, reached
            floor = max(floor, estimate.floor)
            estimate = replace(estimate, floor=floor, ceiling=min(ceiling, estimate.ceiling))
            progress(reached := _estimated_result(context, by or method, estimate))
            return reached

        def reach_bounds(work: float) -> None:
            if found := _last_resort(replace(context, budget=budget.limited(work))):
                reach(*found)

        if math.isfinite(ceiling):
            reach(Estimate(math.nan, -math.inf, ceiling, 1.0, guaranteed=True, trials=0))
        try:
            if method in ("auto", "exact"):
                resolve((), options, method)
                fallback, work = _plan(problem, epsilon, delta) if method == "auto" else (None, math.inf)
                try:
                    if work >= _LEAST_EXACT_WORK:
                        # A timeout or Ctrl-C may end a long search, so some bounds are found on the way.
                        early = partial(reach_bounds, _WORK_FOR_EARLY_BOUNDS) if fallback else None
                        reference = find_reference(problem, _Interrupted(budget, work, early))
                        return _exact_result(problem, reference.count, reference.method)
                except OutOfReach:
                    if fallback is None:
                        raise
                budget.check()
                method = fallback or method
            estimate = _estimate(context, method, options, math.inf if timeout else STALL_SECONDS, reach)
        except NoSolutions:
            return _exact_result(problem, Count.of(0), "a search for a solution")
        except OutOfReach as failure:
            has_own_floor = reached and reached.method == method and reached.low_log10 is not None
            if method not in ("auto", "exact") and not (has_own_floor or METHODS[method].is_last_resort):
                reach_bounds(math.inf)
            raise OutOfReach(str(failure), reached) from None
        return reach(replace(estimate, log=estimate.low) if one_sided else estimate)


class _Interrupted(Budget):
    """An allowance of work that makes way once for a short job, if it turns out to be long."""

    def __init__(self, parent: Budget, work: float, job: Callable[[], None] | None):
        super().__init__(work=work, parent=parent)
        self._job, self._work_before = job, _WORK_BEFORE_BOUNDS

    def spend(self, work: float) -> None:
        super().spend(work)
        self._work_before -= work
        if self._job and self._work_before < 0:
            job, self._job = self._job, None
            job()


def _last_resort(context: Context) -> tuple[Estimate, str] | None:
    """Bounds from a method that soon has some, and its name."""
    for method in methods_for(context.problem):
        if method.is_last_resort:
            estimates: list[Estimate] = []
            with suppress(OutOfReach):
                estimates.append(_estimate(context, method.name, {}, math.inf, estimates.append))
            return (estimates[-1], method.name) if estimates else None
    return None


def _plan(problem: Problem, epsilon: float, delta: float) -> tuple[str | None, float]:
    """The method that `auto` falls back on, and the nominal seconds that it first gives the exact answer."""
    forecasts = {method: method.forecast(problem, epsilon, delta) for method in methods_for(problem)}
    if not forecasts:
        return None, math.inf
    method = min(forecasts, key=forecasts.__getitem__)
    worth = forecasts[method] / 4 if math.isfinite(forecasts[method]) else 0.0
    return method.name, max(method.exact_allowance(problem, epsilon), worth)


def optional_reference(problem: Problem, budget: Budget) -> Reference | None:
    """The reference, if it comes in reasonable time."""
    with suppress(OutOfReach):
        return find_reference(problem, budget.limited(EXACT_ALLOWANCE))
    budget.check()  # the whole job's time running out is no reason to try another way
    return None


def require_solutions(problem: Problem, budget: Budget) -> None:
    """Raise NoSolutions if a search shows that there are none. An undecided search passes."""
    with suppress(OutOfReach):
        if problem.find_state(budget.limited(EXACT_ALLOWANCE)) is None:
            raise NoSolutions


def _estimate(
    context: Context,
    method: str,
    options: Mapping[str, Any],
    patience: float,
    progress: Callable[[Estimate], object],
) -> Estimate:
    problem = context.problem
    if METHODS[method].wants_reference(problem, options):
        context = replace(context, reference=optional_reference(problem, context.budget))
    estimator = METHODS[method](context, options)
    trials, due, searched = 0, float(estimator.first_look), False
    began = reported = time.monotonic()
    try:
        while True:
            trials = next_checkpoint(trials)
            if trials < due and time.monotonic() < began + _REPORT_EVERY:
                continue
            estimator.advance_to(trials)
            estimate, now = estimator.estimate(), time.monotonic()
            if trials >= due:  # only these may end the job with an answer, so that the clock cannot change it
                if estimate and estimate.is_within(context.epsilon):
                    return replace(estimate, log=estimator.answer(estimate))
                if reason := estimator.exhausted():
                    raise OutOfReach(reason)
                # An interval narrows no faster than 1/trials, so earlier checkpoints cannot end the job.
                due = trials * min(3.0, (estimate.relative_error / context.epsilon) ** 0.9) if estimate else 0
                if trials > 10_000 and not searched and (estimate is None or estimate.log == -math.inf):
                    searched = True
                    require_solutions(problem, context.budget)
            if estimate and now > reported + _REPORT_EVERY:
                progress(estimate)
                reported = now
            if now > began + patience and (reason := _why_hopeless(estimate, context.epsilon, now - began)):
                raise OutOfReach(f"{reason} after {now - began:.0f} s; a timeout allows longer")
    except OutOfReach:
        if estimate := estimator.estimate():
            progress(estimate)
        raise


def _why_hopeless(estimate: Estimate | None, epsilon: float, seconds: float) -> str | None:
    """Why a job that has run for so long shows no sign of ending."""
    if estimate is None:
        return "there was no estimate"
    if estimate.is_within(epsilon):
        return None
    if estimate.log == -math.inf:
        return "nothing was accepted"
    if estimate.doubt or estimate.high - estimate.low == math.inf:
        return "there were only bounds"
    needed = seconds * ((estimate.high - estimate.low) / (2 * math.atanh(epsilon))) ** 2
    return f"the interval looked {needed / 3600:,.1f} hours from ε" if needed > _LONGEST_FORECAST else None


def _exact_result(problem: Problem, total: Count, how: str) -> CountResult:
    digits, log = total.digits, to_log10(total.log)
    text = f"{digits or total}\nexact, by {how}"
    return CountResult(problem.name, "exact", True, digits, log, log, log, text=text)


def _estimated_result(context: Context, method: str, estimate: Estimate) -> CountResult:
    floor, ceiling = estimate.floor, estimate.ceiling
    how = f" · {method}, {estimate.trials:,} trials" if estimate.trials else ""
    lines = [estimate.value_text, estimate.interval_text + how]
    if estimate.guaranteed:
        floor, ceiling = max(floor, estimate.low), min(ceiling, estimate.high)
    if (floor, ceiling) != (estimate.low, estimate.high) and ceiling < math.inf:
        ends = (format_log(end, estimate.figures) for end in (estimate.floor, estimate.ceiling))
        lines.append("certainly from {} to {}".format(*ends))
    log, least, most, low, high = map(to_log10, (estimate.log, floor, ceiling, estimate.low, estimate.high))
    rest = low, high, estimate.guaranteed, estimate.trials, context.stream.seed, "\n".join(lines)
    return CountResult(context.problem.name, method, False, None, log, least, most, *rest)
