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
from tallyscope.engine.estimators.estimator import DELTA, EPSILON, METHODS, Context, Estimate, methods_for
from tallyscope.engine.exact.reference import Reference, find_reference
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.run.experiment import Choice, checked_seed
from tallyscope.engine.run.run import TRIALS, next_checkpoint
from tallyscope.engine.samplers.feed import thread_count

PATIENCE = 30.0  # seconds with nothing to show, after which a job that has no timeout gives up
# Nominal seconds that `auto` gives the exact answer, by whether a quick estimate is assured.
_WORK_BEFORE_FPRAS, _WORK_BEFORE_OTHERS = 0.05, 20.0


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
    **options: Any,
) -> CountResult:
    """Count exactly, or to within a factor 1 ± epsilon except with chance delta.

    Other keywords are the method's options. Raises OutOfReach if the time runs out; its `partial`
    is then the result with the interval that was reached, if there is one.
    """
    return count_with(problem, Choice(method, options), epsilon, delta, seed, threads, timeout)


def count_with(
    problem: Problem,
    choice: Choice,
    epsilon: float,
    delta: float,
    seed: int | None,
    threads: int | None,
    timeout: float | None,
    progress: Callable[[Estimate], None] | None = None,
) -> CountResult:
    method, options = choice.name or "auto", choice.options
    epsilon, delta = EPSILON.parse(epsilon), DELTA.parse(delta)
    stream = Stream(fresh_seed() if seed is None else checked_seed(seed), (TRIALS,))
    with Budget(timeout) as budget:
        if method in ("auto", "exact"):
            resolve((), options, method)
            fitting = methods_for(problem) if method == "auto" else []
            work = (
                math.inf
                if not fitting
                else _WORK_BEFORE_FPRAS
                if fitting[0].is_fpras
                else _WORK_BEFORE_OTHERS
            )
            try:
                reference = find_reference(problem, budget.limited(work))
                return _exact_result(problem, reference.count, reference.method)
            except OutOfReach:
                if not fitting:
                    raise
            method = fitting[0].name
        elif method not in (known := [each.name for each in METHODS]):
            raise unknown_name("method", method, ["auto", "exact", *known])
        context = Context(problem, None, stream, budget, epsilon, delta, thread_count(threads))
        try:
            return _estimate(context, method, options, math.inf if timeout else PATIENCE, progress)
        except NoSolutions:
            return _exact_result(problem, Count.of(0), "a search for a solution")


def optional_reference(problem: Problem, budget: Budget) -> Reference | None:
    """The reference, if it comes in reasonable time."""
    with suppress(OutOfReach):
        return find_reference(problem, budget.limited(_WORK_BEFORE_OTHERS))
    return None


def require_solutions(problem: Problem, budget: Budget) -> None:
    """Raise NoSolutions if a search shows that there are none. An undecided search passes."""
    with suppress(OutOfReach):
        if problem.find_state(budget.limited(_WORK_BEFORE_OTHERS)) is None:
            raise NoSolutions


def _estimate(
    context: Context,
    method: str,
    options: Mapping[str, Any],
    patience: float,
    progress: Callable[[Estimate], None] | None,
) -> CountResult:
    problem = context.problem
    if METHODS[method].wants_reference(problem, options):
        context = replace(context, reference=optional_reference(problem, context.budget))
    estimator = METHODS[method](context, options)
    trials, searched, deadline = 0, False, time.monotonic() + patience
    try:
        while True:
            trials = next_checkpoint(trials)
            estimator.advance_to(trials)
            estimate = estimator.estimate()
            if estimate and estimate.relative_error <= context.epsilon:
                return _estimated_result(context, method, replace(estimate, log=estimate.midpoint))
            if estimate and progress:
                progress(estimate)
            if estimate is None or estimate.log == -math.inf:
                if trials > 10_000 and not searched:
                    searched = True
                    require_solutions(problem, context.budget)
                if time.monotonic() > deadline:
                    raise OutOfReach(f"nothing was accepted in {patience:g} s; a timeout allows longer")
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
