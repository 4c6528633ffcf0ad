"""`check`: is a sampler wrong, where, and why."""

import math
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError, NoSolutions, OutOfReach
from tallyscope.engine.core.problem import Problem, require_problem
from tallyscope.engine.core.randomness import fresh_seed
from tallyscope.engine.core.trial_blocks import thread_count
from tallyscope.engine.exact.summary import ExactSummary, exact_summary
from tallyscope.engine.run.debugging.budgets import SetUpBudget, StallTimeout
from tallyscope.engine.run.debugging.choices import (
    code_choice,
    command_choice,
    names_code,
    samples_choice,
    subject_of,
)
from tallyscope.engine.run.debugging.result import CheckResult
from tallyscope.engine.run.experiment import Choice, Experiment, checked_seed
from tallyscope.engine.run.run import Run, RunLimits
from tallyscope.engine.samplers.external.code import CodeChain
from tallyscope.engine.samplers.external.source import External
from tallyscope.engine.verdict.verdict import Outcome, Verdict

DEFAULT_SAMPLES = 100_000
_WORK_FOR_TRUTH = 20.0
_CALLS_A_TEST = 1_000_000  # of a user's `step`, for each of its two tests, unless a number is asked for
_FEWEST_REPLICAS, _FEWEST_LONG_REPLICAS = 300, 30


def check(
    problem: Problem,
    sampler: Any = None,
    n: int | None = None,
    *,
    command: str | None = None,
    samples: Any = None,
    chain: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    **options: Any,
) -> CheckResult:
    """Test n samples: by default 100,000, or all that a file or array holds.

    `sampler` is a built-in sampler's name, a Python file, or a function like `sample`, `sample_batch` or
    `step`, which runs in this process. `samples` is a file, an array or a DataFrame; with `chain`, it or
    the command gives the successive states of one Markov chain. Other keywords are the sampler's options: a
    function takes them as keyword arguments, and `python` runs a file under another environment's Python.
    """
    require_problem(problem)
    is_data = (
        isinstance(sampler, list | Mapping) or hasattr(sampler, "__array__") or hasattr(sampler, "record")
    )
    if is_data and samples is None:
        sampler, samples = None, sampler
    if sum(given is not None for given in (sampler, command, samples)) > 1:
        raise InputError("give only one of a sampler, a command and samples")
    if chain and samples is None and command is None:
        raise InputError("chain describes samples or a command, and neither was given")
    if isinstance(samples, str | Path):
        choice = samples_choice(samples, chain)
    elif samples is not None:
        choice = Choice("samples", {"file": samples, "chain": chain})
    elif command is not None:
        choice = command_choice(command, chain)
    else:
        choice = sampler_choice(sampler, options)
    experiment = experiment_on(problem, replace(choice, options={**options, **choice.options}), seed)
    (result,) = examine(experiment, problem, n, threads, timeout)
    if result.error:
        raise result.error
    return replace(result, experiment=experiment)


def sampler_choice(sampler: Any, options: Mapping[str, Any]) -> Choice:
    """A built-in sampler's name, a Python file, a function, or None for the best."""
    if isinstance(sampler, str | Path):
        return code_choice(sampler, **options) if names_code(sampler) else Choice(str(sampler), options)
    return Choice(None, options) if sampler is None else Choice("code", {**options, "file": sampler})


def experiment_on(problem: Problem, choice: Choice, seed: int | None) -> Experiment:
    """One that runs this sampler on a problem that is already built."""
    return Experiment(
        problem.instance,
        problem.name,
        problem.settings,
        {problem.variables[variable]: value for variable, value in problem.pins.items()},
        (choice,),
        seed=fresh_seed() if seed is None else checked_seed(seed),
    )


def assert_no_fault(
    problem: Problem, sampler: Any = None, n: int | None = None, *, seed: int = 1, **rest: Any
) -> CheckResult:
    """`check` for a test: it fails, with the findings, unless the verdict is no-bias-found.

    The seed is fixed, so that a test that passes once always does.
    """
    __tracebackhide__ = True
    result = check(problem, sampler, n, seed=seed, **rest)
    if result.told.outcome is not Outcome.NO_BIAS_FOUND:
        raise AssertionError(str(result))
    return result


def check_number_of_samples(n: int | None) -> None:
    """Refuses fewer than one sample."""
    if n is not None and n < 1:
        raise InputError(f"the number of samples must be at least 1, not {n}")


def examine(
    experiment: Experiment,
    problem: Problem,
    n: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    progress: Callable[[int, str], None] | None = None,
) -> list[CheckResult]:
    """A result for each of the experiment's samplers. Each has `timeout` to itself."""
    check_number_of_samples(n)
    threads = thread_count(threads)
    truth = optional_truth(problem, _WORK_FOR_TRUTH, timeout and timeout / 2)
    results = []
    for which, choice in enumerate(experiment.samplers):
        most = n or (math.inf if choice.name == "samples" else DEFAULT_SAMPLES)
        with Budget(timeout) if timeout else StallTimeout() as budget:
            limits = RunLimits(most, watched=False)
            results.append(
                examine_one(
                    experiment, problem, truth, budget, limits, which, threads, progress, thrifty=n is None
                )
            )
    return results


def optional_truth(problem: Problem, work: float, seconds: float | None = None) -> ExactSummary | None:
    """The exact summary, or None if it needs more work or time than this."""
    budget = SetUpBudget(seconds, work)
    try:
        return exact_summary(problem, budget)
    except OutOfReach:
        return None
    finally:
        budget.lifted = True


def examine_one(
    experiment: Experiment,
    problem: Problem,
    truth: ExactSummary | None,
    budget: Budget,
    limits: RunLimits,
    which: int = 0,
    threads: int = 1,
    progress: Callable[[int, str], None] | None = None,
    until_fault: bool = False,
    thrifty: bool = False,
) -> CheckResult:
    """With `thrifty`, a user's chain on a large problem gets fewer samples than the limits allow."""
    choice = experiment.samplers[which]
    name, cut_short = subject_of(choice) or choice.name or "", None
    try:
        run = Run(replace(experiment, stop_at_epsilon=False), problem, truth, budget, which, threads, limits)
    except InputError as error:
        return CheckResult(
            name, experiment.seed, Verdict(Outcome.UNDECIDED, "Not run", str(error)), error=error
        )
    except OutOfReach as reason:
        return CheckResult(name, experiment.seed, Verdict(Outcome.UNDECIDED, "Out of reach", f"{reason}."))
    with closing(run):
        try:
            _complete(run, budget, _plan(run, limits.most_samples, thrifty), progress, until_fault)
            run.conclude()
        except OutOfReach as reason:
            cut_short = str(reason)
    snapshot = run.snapshot()
    verdict = snapshot.verdict
    failure: InputError | None = run.failure
    if cut_short and not verdict.is_fault:
        detail = f"No fault so far, but {cut_short}."
        verdict = replace(verdict, outcome=Outcome.UNDECIDED, headline="Out of time", detail=detail)
    elif not snapshot.samples and not failure:
        failure = (
            NoSolutions() if truth and truth.count.is_zero else InputError("it holds no samples", file=name)
        )
    if not subject_of(choice):
        name = run.label if issubclass(run.sampler_type, External) else run.sampler_type.name
    return CheckResult(
        name, experiment.seed, verdict, snapshot.examined, replace(snapshot, verdict=verdict), failure
    )


def _plan(run: Run, wanted: float, thrifty: bool) -> float:
    """The samples that the run itself must draw. A user's chain gets most of its from exact starts."""
    if run.sampler_type is not CodeChain:
        return wanted
    stationarity, steps = run.examination.stationarity, cast(int, run.snapshot().options["steps"]) or 1
    fewest = min(_FEWEST_REPLICAS, max(_FEWEST_LONG_REPLICAS, 3 * _CALLS_A_TEST // steps))
    if thrifty:
        calls_a_sample = max(1, len(run.problem.variables)) if stationarity else steps
        wanted = min(wanted, max(fewest, _CALLS_A_TEST // calls_a_sample))
    if not stationarity:
        return wanted
    from_fixed_start = min(wanted, max(fewest, math.ceil(wanted / stationarity.replicas_a_trial)))
    stationarity.replicas_a_trial = math.ceil(wanted / from_fixed_start)
    return from_fixed_start


def _complete(
    run: Run, budget: Budget, wanted: float, progress: Callable[[int, str], None] | None, until_fault: bool
) -> None:
    while not run.halted and (before := run.tally.samples) < wanted:
        run.advance(wanted - before if run.examination.stationarity else math.inf)
        budget.check()
        if run.tally.samples > before and isinstance(budget, StallTimeout):
            budget.renew()
        if progress:
            progress(run.tally.samples, run.label)
        if until_fault and run.examination.has_convicted and not run.examination.reordered:
            return
