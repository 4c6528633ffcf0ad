"""`check`: is a sampler wrong, where, and why."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from tallyscope.engine.base.budget import Budget
from tallyscope.engine.base.counts import plural
from tallyscope.engine.base.errors import InputError, NoSolutions, OutOfReach
from tallyscope.engine.base.randomness import fresh_seed
from tallyscope.engine.diagnosis.choices import (
    code_choice,
    command_choice,
    names_code,
    samples_choice,
    subject_of,
)
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.run.experiment import Choice, Experiment, checked_seed
from tallyscope.engine.run.finding import Finding
from tallyscope.engine.run.run import Run, Terms
from tallyscope.engine.run.snapshot import Snapshot
from tallyscope.engine.run.truth import Truth, establish_truth
from tallyscope.engine.run.verdict import Outcome, Verdict
from tallyscope.engine.samplers.feed import thread_count

DEFAULT_SAMPLES = 100_000
PATIENCE = 60.0  # seconds without a sample, after which a check that has no timeout gives up
_WORK_FOR_TRUTH = 20.0
_FEWEST_REPLICAS = 300


@dataclass(frozen=True, eq=False)
class CheckResult:
    """The fields of `check --json`, and the snapshot that they come from."""

    sampler: str
    seed: int
    told: Verdict = field(repr=False)
    samples: int = 0
    snapshot: Snapshot | None = field(default=None, repr=False)
    error: InputError | None = None

    @property
    def verdict(self) -> str:
        return self.told.outcome.value

    @property
    def tv_upper(self) -> float | None:
        return self.told.tv_upper

    @property
    def findings(self) -> list[Finding]:
        return list(self.snapshot.findings) if self.snapshot else []

    @property
    def checks(self) -> list[str]:
        return list(self.snapshot.checks) if self.snapshot else []

    def as_json(self) -> dict[str, Any]:
        snapshot = self.snapshot
        return {
            "sampler": self.sampler,
            "verdict": self.verdict,
            "summary": f"{self.told.headline}. {self.told.detail}",
            "samples": self.samples,
            "impossible": snapshot.impossible if snapshot else 0,
            "tv_upper": self.tv_upper,
            "findings": [each.as_json(snapshot.problem) for each in snapshot.findings] if snapshot else [],
            "checks": self.checks,
            "seed": self.seed,
            "error": self.error and str(self.error),
        }

    def __str__(self) -> str:
        head = f"{self.told.headline}: {self.sampler}, {plural(self.samples, 'sample')}, seed {self.seed}"
        return "\n".join([head, self.told.detail, *(f"  - {each}" for each in self.findings), *self.checks])


class _Patience(Budget):
    """It runs out only after a long time with no progress."""

    def __init__(self) -> None:
        super().__init__()
        self.renew()

    def renew(self) -> None:
        self._given_up_at = time.monotonic() + PATIENCE

    def check(self) -> None:
        super().check()
        if time.monotonic() > self._given_up_at:
            raise OutOfReach(f"no sample came in {PATIENCE:g} s; a timeout allows longer")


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

    `sampler` is a built-in sampler's name, a Python file, or a function like `sample`, `sample_batch`
    or `step`, which runs in this process. `samples` is a file or an array; with `chain`, it holds the
    successive states of one Markov chain. Other keywords are the sampler's options.
    """
    if isinstance(sampler, np.ndarray | list) and samples is None:
        sampler, samples = None, sampler
    if sum(given is not None for given in (sampler, command, samples)) > 1:
        raise InputError("give only one of a sampler, a command and samples")
    if chain and samples is None:
        raise InputError("chain describes samples, and none were given")
    if isinstance(samples, str | Path):
        choice = samples_choice(samples, chain)
    elif samples is not None:
        choice = Choice("samples", {"file": np.asarray(samples), "chain": chain})
    elif command is not None:
        choice = command_choice(command)
    elif isinstance(sampler, str | Path):
        choice = code_choice(sampler) if names_code(sampler) else Choice(str(sampler))
    else:
        choice = Choice() if sampler is None else Choice("code", {"file": sampler})
    experiment = Experiment(
        problem.instance,
        problem.name,
        problem.settings,
        {problem.variables[variable]: value for variable, value in problem.pins.items()},
        (replace(choice, options={**options, **choice.options}),),
        seed=fresh_seed() if seed is None else checked_seed(seed),
    )
    (result,) = examine(experiment, problem, n, threads, timeout)
    if result.error:
        raise result.error
    return result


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


def examine(
    experiment: Experiment,
    problem: Problem,
    n: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    instance_file: Path | None = None,
    progress: Callable[[int, str], None] | None = None,
) -> list[CheckResult]:
    """A result for each of the experiment's samplers. Each has `timeout` to itself."""
    if n is not None and n < 1:
        raise InputError(f"the number of samples must be at least 1, not {n}")
    threads = thread_count(threads)
    truth = optional_truth(problem, _WORK_FOR_TRUTH, timeout and timeout / 2)
    results = []
    for which, choice in enumerate(experiment.samplers):
        most = n or (math.inf if choice.name == "samples" else DEFAULT_SAMPLES)
        with Budget(timeout) if timeout else _Patience() as budget:
            terms = Terms(most, watched=False, instance_file=instance_file)
            results.append(examine_one(experiment, problem, truth, budget, terms, which, threads, progress))
    return results


class _Lifted(Budget):
    """A limit on finding the reference, which must not fall on its later use."""

    lifted = False

    def check(self) -> None:
        if not self.lifted:
            super().check()

    def spend(self, work: float) -> None:
        if not self.lifted:
            super().spend(work)


def optional_truth(problem: Problem, work: float, seconds: float | None = None) -> Truth | None:
    budget = _Lifted(seconds, work)
    try:
        return establish_truth(problem, budget)
    except OutOfReach:
        return None
    finally:
        budget.lifted = True


def examine_one(
    experiment: Experiment,
    problem: Problem,
    truth: Truth | None,
    budget: Budget,
    terms: Terms,
    which: int = 0,
    threads: int = 1,
    progress: Callable[[int, str], None] | None = None,
    until_fault: bool = False,
) -> CheckResult:
    choice = experiment.samplers[which]
    name, cut_short = subject_of(choice) or choice.name or "", None
    try:
        run = Run(replace(experiment, stop_at_epsilon=False), problem, truth, budget, which, threads, terms)
    except InputError as error:
        return CheckResult(
            name, experiment.seed, Verdict(Outcome.UNDECIDED, "Not run", str(error)), error=error
        )
    except OutOfReach as reason:
        return CheckResult(name, experiment.seed, Verdict(Outcome.UNDECIDED, "Out of reach", f"{reason}."))
    with closing(run):
        try:
            _complete(run, budget, terms.most_samples, progress, until_fault)
            run.conclude()
        except OutOfReach as reason:
            cut_short = str(reason)
    snapshot = run.snapshot()
    verdict = snapshot.verdict
    failure: InputError | None = run.failure
    if cut_short and not verdict.is_fault:
        verdict = Verdict(
            Outcome.UNDECIDED, "Out of time", f"No fault so far, but {cut_short}.", verdict.tv_upper
        )
    elif not snapshot.samples and not failure:
        failure = (
            NoSolutions() if truth and truth.count.is_zero else InputError("it holds no samples", file=name)
        )
    name = (
        name
        if subject_of(choice)
        else run.label
        if choice.name in ("code", "samples")
        else run.sampler_type.name
    )
    return CheckResult(
        name, experiment.seed, verdict, snapshot.examined, replace(snapshot, verdict=verdict), failure
    )


def _complete(
    run: Run, budget: Budget, wanted: float, progress: Callable[[int, str], None] | None, until_fault: bool
) -> None:
    if stationarity := run.examination.stationarity:
        wanted = min(wanted, max(_FEWEST_REPLICAS, math.ceil(wanted / stationarity.replicas_a_trial)))
    while not run.halted and (before := run.tally.samples) < wanted:
        run.advance(wanted - before if stationarity else math.inf)
        budget.check()
        if run.tally.samples > before and isinstance(budget, _Patience):
            budget.renew()
        if progress:
            progress(run.tally.samples, run.label)
        if until_fault and run.examination.has_convicted:
            return
