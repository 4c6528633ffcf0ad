"""Shrinking: cut the instance down while the sampler still shows its fault."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace

import numpy as np

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.run.debugging.checking import examine_one, optional_truth
from tallyscope.engine.run.debugging.choices import subject_of
from tallyscope.engine.run.debugging.result import CheckResult
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.run import RunLimits
from tallyscope.engine.samplers.external.host import Host

SECONDS = 60.0
_SECONDS_A_TRY = 10.0
_WORK_FOR_TRUTH = 3.0
_FEWEST_SAMPLES, _MOST_SAMPLES = 5000, 2_000_000
_MARGIN = 4  # a smaller instance may take this many times the samples that the first did


@dataclass(frozen=True)
class Shrunk:
    """The smallest experiment found that still shows the fault, with its check."""

    experiment: Experiment
    result: CheckResult  # on the smaller instance
    summary: str


def why_not_shrink(experiment: Experiment) -> str | None:
    """Why an experiment cannot be shrunk, or None if it can."""
    choice = experiment.samplers[0]
    if choice.name == "samples":
        return "a file of samples cannot be drawn again for a smaller instance"
    if choice.name == "command" and "{file}" not in (subject_of(choice) or ""):
        return "the command has no {file}, so it cannot be given a smaller instance"
    return None if experiment.instance.can_shrink else "this kind of instance cannot be cut down"


def shrink(
    experiment: Experiment,
    budget: Budget,
    samples: int = _MOST_SAMPLES,
    seconds: float = SECONDS,
    progress: Callable[[str], object] = lambda _: None,
) -> Shrunk:
    """The smallest instance found that gives the first sampler the same verdict as this one does."""
    if reason := why_not_shrink(experiment):
        raise InputError(reason)
    experiment, limit = replace(experiment, samplers=experiment.samplers[:1]), Budget(seconds, parent=budget)
    with closing(_Tester(experiment)) as tester:
        best = tester.test(experiment, samples, limit)
        if best.error or not best.told.is_fault:
            raise best.error or InputError("no fault showed, so there is nothing to shrink")
        before, tries, ending = experiment.problem().describe(), 0, "No smaller cut shows it."
        wanted = min(_MOST_SAMPLES, max(_FEWEST_SAMPLES, _MARGIN * best.samples))
        try:
            cuts = experiment.instance.smaller()
            while (instance := next(cuts, None)) is not None:
                limit.check()
                tries += 1
                if found := tester.still_shows(
                    best.verdict, replace(experiment, instance=instance), wanted, limit
                ):
                    (experiment, best), cuts = found, instance.smaller()
                    progress(experiment.problem().describe())
            limit.check()
        except OutOfReach:
            ending = f"The search stopped after {seconds:g} s."
    after = experiment.problem().describe()
    if after == before:
        return Shrunk(experiment, best, f"None of {tries:,} smaller instances showed the fault.")
    return Shrunk(experiment, best, f"Shrunk from {before} to {after}, which still shows the fault. {ending}")


class _Tester:
    """A Python file keeps one child process for all its tries, since starting one is the slow part."""

    def __init__(self, experiment: Experiment):
        choice = experiment.samplers[0]
        self._path = subject_of(choice) if choice.name == "code" else None
        self._host: Host | None = None

    def close(self) -> None:
        if self._host:
            self._host.child.close()
        self._host = None

    def test(self, experiment: Experiment, samples: int, budget: Budget) -> CheckResult:
        problem, choice = experiment.problem(), experiment.samplers[0]
        truth = optional_truth(problem, _WORK_FOR_TRUTH)
        if truth and truth.count.is_zero:
            raise InputError("the problem has no solutions")
        if self._path:
            self._host = self._host or Host(self._path)
            choice = replace(choice, options={**choice.options, "host": self._host})
        terms = RunLimits(samples, watched=False)
        result = examine_one(
            replace(experiment, samplers=(choice,)), problem, truth, budget, terms, until_fault=True
        )
        if result.error or result.verdict == "undecided":  # it may have crashed, or be hanging
            self.close()
        return result

    def still_shows(
        self, verdict: str, experiment: Experiment, samples: int, budget: Budget
    ) -> tuple[Experiment, CheckResult] | None:
        """It must show with a second seed too, since among many tries one may be a false alarm."""
        with suppress(InputError, OutOfReach):
            names = replace(experiment, pins={}).problem().variables
            experiment = replace(
                experiment, pins={name: x for name, x in experiment.pins.items() if name in names}
            )
            results = []
            for seed in (experiment.seed, int(np.random.default_rng(experiment.seed).integers(2**62))):
                results.append(
                    self.test(replace(experiment, seed=seed), samples, Budget(_SECONDS_A_TRY, parent=budget))
                )
                if results[-1].verdict != verdict:
                    return None
            return experiment, results[0]
        return None
