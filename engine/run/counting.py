"""`count`: the exact answer, or an estimate to a given ε and δ."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any

from tallyscope.engine.base.budget import Budget
from tallyscope.engine.base.counts import Count, to_log10
from tallyscope.engine.base.errors import NoSolutions, OutOfReach, unknown_name
from tallyscope.engine.base.parameters import resolve
from tallyscope.engine.base.randomness import Stream, fresh_seed
from tallyscope.engine.estimators.estimator import (
    DELTA,
    EPSILON,
    EXACT_ALLOWANCE,
    METHODS,
    Context,
    Estimate,
    methods_for,
    two_sided_accuracy,
)
from tallyscope.engine.exact.reference import Reference, find_reference
from tallyscope.engine.problems.problem import Problem, require_problem
from tallyscope.engine.run.experiment import Choice, checked_seed
from tallyscope.engine.run.history import next_checkpoint
from tallyscope.engine.run.run import TRIALS
from tallyscope.engine.samplers.feed import thread_count

PATIENCE = 30.0  # seconds with nothing to show, after which a job that has no timeout gives up
_FIRST_LOOK = 30.0  # trials
_LEAST_EXACT_WORK = 0.03  # nominal seconds; a shorter attempt would end before its search began


@dataclass(frozen=True)
class CountResult:
    """The fields of `count --json`. Logarithms are None for zero, and for an end that is unbounded."""

    model: str
    method: str
    exact: bool
    count: str | None
    log10: float | None
    low_log10: float | None = None
    high_log10: float | None = None
    guaranteed: bool | None = None
    trials: int | None = None
    seed: int | None = None
    text: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self.text

    def as_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)[: 5 if self.exact else -1]}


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
    progress: Callable[[Estimate], None] | None = None,
    one_sided: bool = False,
) -> CountResult:
    method, options = choice.name or "auto", choice.options
    epsilon, delta = EPSILON.parse(epsilon), DELTA.parse(delta)
    stream = Stream(fresh_seed() if seed is None else checked_seed(seed), (TRIALS,))
    if one_sided:
        epsilon = two_sided_accuracy(epsilon)
    if method not in (known := ["auto", "exact", *(each.name for each in METHODS)]):
        raise unknown_name("method", method, known)
    with Budget(timeout) as budget:
        context = Context(problem, None, stream, budget, epsilon, delta, thread_count(threads))
        try:
            if method in ("auto", "exact"):
                resolve((), options, method)
                fallback, work = _plan(problem, epsilon, delta) if method == "auto" else (None, math.inf)
                try:
                    if work >= _LEAST_EXACT_WORK:
                        reference = find_reference(problem, budget.limited(work))
                        return _exact_result(problem, reference.count, reference.method)
                except OutOfReach:
                    if fallback is None:
                        raise
                method = fallback or method
            estimate = _estimate(context, method, options, math.inf if timeout else PATIENCE, progress)
        except NoSolutions:
            return _exact_result(problem, Count.of(0), "a search for a solution")
        log = estimate.low if one_sided else estimate.log
        return _estimated_result(context, method, replace(estimate, log=log))


def _plan(problem: Problem, epsilon: float, delta: float) -> tuple[str | None, float]:
    """The method that `auto` falls back on, and the nominal seconds that it first gives the exact answer."""
    forecasts = {method: method.forecast(problem, epsilon, delta) for method in methods_for(problem)}
    if not forecasts:
        return None, math.inf
    method = min(forecasts, key=forecasts.__getitem__)
    worth = forecasts[method] / 4 if math.isfinite(forecasts[method]) else 0.0
    return method.name, max(method.exact_allowance(problem), worth)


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
    progress: Callable[[Estimate], None] | None,
) -> Estimate:
    problem = context.problem
    if METHODS[method].wants_reference(problem, options):
        context = replace(context, reference=optional_reference(problem, context.budget))
    estimator = METHODS[method](context, options)
    trials, due, searched, deadline = 0, _FIRST_LOOK, False, time.monotonic() + patience
    try:
        while True:
            while (trials := next_checkpoint(trials)) < due:
                pass
            estimator.advance_to(trials)
            estimate = estimator.estimate()
            if estimate and estimate.is_within(context.epsilon):
                return replace(estimate, log=estimator.answer(estimate))
            if reason := estimator.exhausted():
                raise OutOfReach(reason)
            if estimate and progress:
                progress(estimate)
            # An interval narrows no faster than 1/trials, so the checkpoints before this cannot end the job.
            due = trials * min(3.0, (estimate.relative_error / context.epsilon) ** 0.9) if estimate else 0.0
            if estimate is None or estimate.log == -math.inf:
                if trials > 10_000 and not searched:
                    searched = True
                    require_solutions(problem, context.budget)
                if time.monotonic() > deadline:
                    lack = "nothing was accepted" if estimate else "there was no estimate"
                    raise OutOfReach(f"{lack} in {patience:g} s; a timeout allows longer")
    except OutOfReach as failure:
        reached = estimator.estimate()
        raise OutOfReach(str(failure), reached and _estimated_result(context, method, reached)) from None


def _exact_result(problem: Problem, total: Count, how: str) -> CountResult:
    text = f"{total.digits or total}\nexact, by {how}"
    return CountResult(problem.name, "exact", True, total.digits, to_log10(total.log), text=text)


def _estimated_result(context: Context, method: str, estimate: Estimate) -> CountResult:
    log, low, high = map(to_log10, (estimate.log, estimate.low, estimate.high))
    text = f"{estimate.value_text}\n{estimate.interval_text} · {method}, {estimate.trials:,} trials"
    rest = estimate.guaranteed, estimate.trials, context.stream.seed, text
    return CountResult(context.problem.name, method, False, None, log, low, high, *rest)
