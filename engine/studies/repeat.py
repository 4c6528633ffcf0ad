"""The whole experiment many times over, to see whether its intervals keep their promise."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array, log_of
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.estimator import Context, Estimator
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.trial_blocks import TrialBlocks
from tallyscope.engine.estimators.acceptance import lecture_budget
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.history import next_checkpoint
from tallyscope.engine.run.snapshot import Snapshot

REPEATS = 200
MOST_TRIALS = 1_000_000  # of one repeat
FIRST_LOOK = 30  # trials; the textbooks' own rule for when their interval may be used
_USUAL_TRIALS, _QUICK_TRIALS = 2000, 10_000
_STREAM = 200  # a child of the seed's stream that no run uses
_NORMAL_QUANTILE, _TEXTBOOK_CHANCE = 1.959964, 0.05
_ROUNDING = 1e-9


class Interval(NamedTuple):
    """One repeat's interval when it first missed, or else at its end. Logarithms are of estimate ÷ truth."""

    log: float
    low: float
    high: float
    trials: int

    @property
    def missed(self) -> bool:
        """Whether the true count lies outside it."""
        return self.low > _ROUNDING or self.high < -_ROUNDING


class Repeater:
    """Repeats the run that a snapshot shows, each time from a stream of its own."""

    def __init__(self, experiment: Experiment, snapshot: Snapshot, budget: Budget):
        assert snapshot.truth and snapshot.method
        self._experiment, self._method, self._budget = experiment, snapshot.method, budget
        self._reference, self._truth = snapshot.truth.reference, snapshot.truth.count.log
        self._sampler = snapshot.sampler(snapshot.problem, snapshot.options, self._reference, budget)
        self.trials = _trials_each(snapshot)

    def intervals(self, promise: "Promise") -> Iterator[Interval]:
        """One interval for each repeat, from independent streams."""
        for repeat in range(REPEATS):
            self._budget.check()
            yield promise.interval(self, Stream(self._experiment.seed).child(_STREAM, repeat))

    def _estimator(self, stream: Stream) -> Estimator:
        experiment, blocks = (
            self._experiment,
            TrialBlocks(self._sampler, stream.child(0), wants_samples=False),
        )
        accuracy = experiment.epsilon, experiment.delta
        context = Context(
            self._sampler.problem, self._reference, stream.child(1), self._budget, *accuracy, 1, blocks
        )
        return self._method(context, experiment.method.options)

    def own(self, stream: Stream) -> Interval:
        """The method's interval, looked at wherever the running estimate has a point."""
        estimator, trials, latest = self._estimator(stream), 0, Interval(math.nan, -math.inf, math.inf, 0)
        while trials < self.trials and not latest.missed:
            trials = min(self.trials, next_checkpoint(trials))
            estimator.advance_to(trials)
            if found := estimator.estimate():
                truth = self._truth
                latest = Interval(found.log - truth, found.low - truth, found.high - truth, trials)
        return latest._replace(trials=trials)

    def chebyshev(self, stream: Stream) -> Interval:
        """One look, after t = 3m/ε² trials: is the estimate within a factor 1 ± ε?"""
        epsilon = self._experiment.epsilon
        trials = math.ceil(lecture_budget(self._sampler, epsilon) - _ROUNDING)
        spans = TrialBlocks(self._sampler, stream.child(0), wants_samples=False).spans(0, trials)
        hits = sum(block.accepted_before(stop) for block, _, stop in spans)
        log = float(self._ratio_logs(hits / trials))
        return Interval(log, log - math.log1p(epsilon), log - math.log1p(-epsilon), trials)

    def textbook(self, stream: Stream, first_look: int | None = None) -> Interval:
        """The share accepted ± 1.96 standard errors, looked at after every trial from `first_look` on."""
        spans = TrialBlocks(self._sampler, stream.child(0), wants_samples=False).spans(0, self.trials)
        hits = np.concatenate([np.asarray(block.accepted)[:stop] for block, _, stop in spans]).cumsum()
        looks = np.arange(min(first_look or self.trials, self.trials), self.trials + 1)
        shares = hits[looks - 1] / looks
        radii = _NORMAL_QUANTILE * np.sqrt(shares * (1 - shares) / looks)
        logs = self._ratio_logs(np.array([shares, np.maximum(shares - radii, 0), shares + radii]))
        missed = (logs[1] > _ROUNDING) | (logs[2] < -_ROUNDING)
        look = int(missed.argmax()) if missed.any() else -1
        log, low, high = logs[:, look].tolist()
        return Interval(log, low, high, int(looks[look]))

    def _ratio_logs(self, shares: Array | float) -> Array:
        assert self._sampler.log_scale is not None
        return log_of(shares) + self._sampler.log_scale - self._truth


@dataclass(frozen=True)
class Promise:
    """A kind of interval, with the chance that it claims of missing."""

    name: str
    title: str
    help: str
    interval: Callable[[Repeater, Stream], Interval]
    chance: Callable[[Experiment], float]  # of a miss, as promised
    fits: Callable[[Snapshot], bool]


def _counts_acceptances(snapshot: Snapshot) -> bool:
    return getattr(snapshot.method, "sampler_type", None) is snapshot.sampler


def _trials_each(snapshot: Snapshot) -> int:
    return min(MOST_TRIALS, math.ceil(max(snapshot.landmarks.values(), default=_USUAL_TRIALS) - _ROUNDING))


def is_quick(snapshot: Snapshot) -> bool:
    """Whether all the repeats take only a second or two."""
    return _counts_acceptances(snapshot) and _trials_each(snapshot) <= _QUICK_TRIALS


PROMISES = (
    Promise(
        "own",
        "This method",
        "The interval of the running estimate, watched from the first trial to the last.",
        Repeater.own,
        lambda experiment: experiment.delta,
        lambda snapshot: True,
    ),
    Promise(
        "chebyshev",
        "Chebyshev",
        "One look after 3m/ε² trials. It misses if the estimate is not within a factor 1 ± ε.",
        Repeater.chebyshev,
        lambda experiment: 1 / 3,
        lambda snapshot: _counts_acceptances(snapshot) and snapshot.least_acceptance is not None,
    ),
    Promise(
        "textbook",
        "Textbook, one look",
        "The estimate ± 1.96 standard errors, looked at once, at the end.",
        Repeater.textbook,
        lambda experiment: _TEXTBOOK_CHANCE,
        _counts_acceptances,
    ),
    Promise(
        "watched",
        "Textbook, watched",
        f"The estimate ± 1.96 standard errors, looked at after every trial from the {FIRST_LOOK}th on.",
        lambda repeater, stream: repeater.textbook(stream, FIRST_LOOK),
        lambda experiment: _TEXTBOOK_CHANCE,
        _counts_acceptances,
    ),
)


def is_broken(misses: int, repeats: int, chance: float) -> bool:
    """Whether a kept promise would give this many misses less than once in a thousand."""
    from scipy.special import bdtrc

    return bool(bdtrc(misses - 1, repeats, chance) < 1e-3)
