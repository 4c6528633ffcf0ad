"""The lecture's approximation schemes for #DNF, measured against their bounds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of, log_sum
from tallyscope.engine.core.counts import format_log, percent, plural
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.estimator import DELTA, EPSILON
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Block, Sampler
from tallyscope.engine.estimators.acceptance import lecture_budget
from tallyscope.engine.models.formulas.fixed_budget import log_median_failure, runs_for
from tallyscope.engine.models.formulas.karp_luby import KarpLuby
from tallyscope.engine.models.formulas.karp_luby_cutoff import log_failure_bound
from tallyscope.engine.samplers.rejection import Rejection
from tallyscope.engine.studies.study import Result, Setting, registered
from tallyscope.engine.verdict.distance import noise_floor, total_variation

_MOST_WORK = 20.0
_BLOCK_WORK = 2e-3
_LONGEST_MEDIAN = 41


def _blocks(sampler: Sampler, stream: Stream, trials: float) -> Iterator[Block]:
    """Without end, unless so many trials would take too long."""
    sampler.budget.limited(_MOST_WORK).spend(_BLOCK_WORK * trials / sampler.block_size)
    for number in count():
        sampler.budget.check()
        yield sampler.draw(stream.child(number))


def _accepted_by(sampler: Sampler, stream: Stream, ends: Array) -> Array:
    """How many are accepted by each of these rising numbers of trials."""
    totals, done, before = np.zeros(len(ends), np.int64), 0, 0
    for block in _blocks(sampler, stream, ends[-1]):
        running = before + np.cumsum(block.accepted)  # type: ignore[arg-type]
        inside = slice(*np.searchsorted(ends, [done, done + len(running)], side="right"))
        totals[inside] = running[ends[inside] - done - 1]
        done, before = done + len(running), running[-1]
        if done >= ends[-1]:
            break
    return totals


def _karp_luby(setting: Setting) -> tuple[KarpLuby, float]:
    """With its exact chance of acceptance."""
    truth, sampler = setting.required_truth(), KarpLuby(setting.problem, {}, None, setting.budget)
    return sampler, min(1.0, math.exp(truth.count.log - (sampler.log_scale or 0.0)))


@dataclass(frozen=True, eq=False)
class Fpaus(Result):
    """By the number of rounds t. The distance is over the cells, with failure as one more outcome."""

    clauses: int
    attempts: int
    rounds: Array
    failure_rates: Array
    distances: Array
    exact_failure: Array
    bounds: Array
    floor: float  # the distance that so many perfect samples would show

    def __str__(self) -> str:
        needed = int(self.rounds[np.argmax(self.exact_failure <= 0.01)])
        return (
            f"Failure falls below 1% by {plural(needed, 'round')}. The bound (1 − 1/m)ᵗ, with "
            f"m = {self.clauses:,}, promises that by m ln 100 = {self.clauses * math.log(100):,.0f}."
        )


@registered(
    "fpaus",
    "FPAUS",
    Parameter("attempts", int, 100_000, "How many samples to ask for.", 100, 1e7),
    why_not=KarpLuby.why_not,
)
def fpaus(setting: Setting, attempts: int) -> Fpaus:
    """Karp–Luby cut off after t rounds: its failure rate and total variation against (1 − 1/m)ᵗ."""
    (sampler, acceptance), cells = _karp_luby(setting), setting.required_truth().cells
    if cells is None:
        raise OutOfReach("the exact reference offers no cells to compare")
    # An attempt is the rounds up to an acceptance. Cut off at t, it fails if it took more.
    places, landed, found = [np.array([-1])], [], 0
    for number, block in enumerate(_blocks(sampler, setting.stream, attempts / acceptance)):
        places.append(number * sampler.block_size + np.flatnonzero(block.accepted))  # type: ignore[arg-type]
        landed.append(cells.locate(block.samples))
        if (found := found + len(landed[-1])) >= attempts:
            break
    taken, where = np.diff(np.concatenate(places))[:attempts], np.concatenate(landed)[:attempts]
    rounds = np.unique(np.linspace(1, math.ceil(9 / acceptance), 30).astype(np.int64))
    counts = [np.bincount(where[taken <= most], minlength=len(cells.masses)) for most in rounds]
    clauses = len(sampler.cube_logs)
    return Fpaus(
        clauses,
        attempts,
        rounds,
        1 - np.sum(counts, axis=1) / attempts,
        np.array([total_variation(each, cells.masses, attempts) for each in counts]),
        (1 - acceptance) ** rounds,
        np.exp(log_failure_bound(1 / clauses, rounds)),
        noise_floor(cells.masses, float(attempts))[1],
    )


@dataclass(frozen=True, eq=False)
class MedianTrick(Result):
    """By the number of runs in the median. Runs are cut short, to miss up to a third of the time."""

    epsilon: float
    delta: float
    trials: int
    lecture_trials: int
    lecture_failure: float
    runs_needed: int
    repeats: int
    runs: Array
    failure_rates: Array
    exact_failure: Array
    bounds: Array

    def __str__(self) -> str:
        return (
            f"A run of {plural(self.trials, 'trial')} misses by more than {percent(self.epsilon)} with "
            f"chance {percent(self.exact_failure[0])}; at t = 3m/ε² = {self.lecture_trials:,} that is "
            f"{percent(self.lecture_failure)}. From a chance of 1/3, the median of "
            f"{plural(self.runs_needed, 'run')} reaches δ = {self.delta:g}."
        )


@registered(
    "median-trick",
    "Median trick",
    replace(EPSILON, low=1e-3, help="The relative error that counts as a miss."),
    replace(DELTA, low=1e-12, help="The chance of a miss to get down to."),
    Parameter("repeats", int, 2000, "How many medians to measure each point from.", 10, 1e5),
    why_not=KarpLuby.why_not,
)
def median_trick(setting: Setting, epsilon: float, delta: float, repeats: int) -> MedianTrick:
    """How the median of several runs, each right with chance 2/3, becomes right with chance 1 − δ."""
    from scipy.special import bdtr, bdtrc

    sampler, acceptance = _karp_luby(setting)

    def window(trials: Array | int) -> tuple[Array, Array]:
        mean = np.multiply(trials, acceptance)
        return np.ceil(mean * (1 - epsilon) - 1e-9), np.minimum(trials, np.floor(mean * (1 + epsilon) + 1e-9))

    def failure(trials: Array) -> Array:
        low, high = window(trials)
        return np.where(low > high, 1, bdtr(low - 1, trials, acceptance) + bdtrc(high, trials, acceptance))

    lecture = math.ceil(lecture_budget(sampler, epsilon) - 1e-9)
    lengths = np.unique(np.geomspace(1, lecture, 400).round().astype(np.int64))
    failures = failure(lengths)
    enough = np.flatnonzero(failures > 1 / 3).max(initial=-1) + 1
    trials, runs = int(lengths[enough]), np.arange(1, _LONGEST_MEDIAN + 1, 2)
    ends = trials * np.arange(1, repeats * _LONGEST_MEDIAN + 1)
    accepted = np.diff(_accepted_by(sampler, setting.stream, ends), prepend=0).reshape(repeats, -1)
    medians, (low, high) = np.array([np.median(accepted[:, :size], axis=1) for size in runs]), window(trials)
    sides = bdtr(low - 1, trials, acceptance), bdtrc(high, trials, acceptance)
    return MedianTrick(
        epsilon,
        delta,
        trials,
        lecture,
        float(failures[-1]),
        runs_for(delta),
        repeats,
        runs,
        ((medians < low) | (medians > high)).mean(axis=1),
        np.array([sum(math.exp(log_median_failure(size, side)) for side in sides) for size in runs.tolist()]),
        np.exp([log_median_failure(size) for size in runs.tolist()]),
    )


@dataclass(frozen=True, eq=False)
class Negation(Result):
    """Root-mean-square relative errors by the number of trials. Counts are natural logarithms."""

    log_all: float
    log_dnf: float
    log_cnf: float
    trials: Array
    cnf_errors: Array
    subtracted_errors: Array
    karp_luby_errors: Array

    def __str__(self) -> str:
        whole, cnf, dnf = (
            f"{math.exp(log):,.9g}" if abs(log) < 20 else format_log(log)
            for log in (self.log_all, self.log_cnf, self.log_dnf)
        )
        return (
            f"#DNF = {whole} − {cnf} = {dnf}. The subtraction keeps the absolute error, so it multiplies "
            f"the relative error by #CNF/#DNF = {format_log(self.log_cnf - self.log_dnf, 3)}."
        )


@registered(
    "negation",
    "Negation",
    Parameter("trials", int, 100_000, "The longest run.", 10, 1e8),
    why_not=KarpLuby.why_not,
)
def negation(setting: Setting, trials: int) -> Negation:
    """#DNF = 2^n − #CNF: a good estimate of the negation's count can be a useless one of the formula's."""
    problem, (karp_luby, acceptance), repeats = setting.problem, _karp_luby(setting), 24
    log_all, log_dnf = float(log_sum(problem.site_logs()).sum()), setting.required_truth().count.log
    share = min(1.0, math.exp(log_dnf - log_all))
    share = 1.0 if share > 1 - 1e-12 else share
    lengths = np.unique(np.geomspace(10, trials, 25).round().astype(np.int64))
    ends = (trials * np.arange(repeats)[:, None] + lengths).ravel()

    def rates(sampler: Sampler, stream: Stream) -> Array:
        totals = _accepted_by(sampler, stream, ends).reshape(repeats, -1)
        return (totals - np.append(0, totals[:-1, -1])[:, None]) / lengths

    def error(misses: Array, unit: float) -> Array:
        return np.sqrt((misses**2).mean(axis=0)) / unit if unit else np.full(len(lengths), np.nan)

    # A uniform assignment satisfies the negation exactly when rejection sampling rejects it.
    hits = rates(Rejection(problem, {}, None, setting.budget), setting.stream.child(0))
    return Negation(
        log_all,
        log_dnf,
        log_all + math.log1p(-share) if share < 1 else -math.inf,
        lengths,
        error(hits - share, 1 - share),
        error(np.exp(log_of(hits) + log_all - log_dnf) - 1, 1),
        error(rates(karp_luby, setting.stream.child(1)) - acceptance, acceptance),
    )
