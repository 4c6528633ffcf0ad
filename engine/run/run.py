"""One sampler on one problem, advanced in short pieces."""

import math

import numpy as np

from tallyscope.engine.base.budget import Budget
from tallyscope.engine.base.errors import NoSolutions
from tallyscope.engine.base.randomness import Stream
from tallyscope.engine.estimators.estimator import METHODS, Context, Estimator, methods_for
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.judge import Judge
from tallyscope.engine.run.replicas import FollowedReplica, StationarityTest
from tallyscope.engine.run.snapshot import POINT, Point, Snapshot
from tallyscope.engine.run.tally import Tally
from tallyscope.engine.run.truth import Truth
from tallyscope.engine.run.verdict import ChainEvidence, reach_verdict
from tallyscope.engine.run.views import Views
from tallyscope.engine.run.watchers import WATCHERS, Watcher
from tallyscope.engine.samplers.chain import Chain
from tallyscope.engine.samplers.feed import Feed
from tallyscope.engine.samplers.sampler import SAMPLERS, Trial, default_sampler
from tallyscope.engine.stats.distance import noise_floor, total_variation
from tallyscope.engine.stats.intervals import chance_interval, histogram_mean

# Children of the seed's stream. `sample` and `count` use the first, so they match the window.
TRIALS, ESTIMATOR, EXACT_STARTS, FOLLOWED = range(4)
_CHECKPOINT_RATIO = 1.08


def next_checkpoint(trials: int) -> int:
    """Verdicts, stopping rules and plot points fall on these fixed numbers of trials."""
    return max(trials + 1, int(trials * _CHECKPOINT_RATIO))


class Run:
    """Its results depend on the experiment and the number of trials alone."""

    def __init__(
        self,
        experiment: Experiment,
        problem: Problem,
        truth: Truth | None,
        budget: Budget,
        which: int = 0,
        threads: int = 1,
    ):
        """Runs experiment.samplers[which] on `problem`, which must be the experiment's."""
        self.experiment, self.problem, self.truth = experiment, problem, truth
        self.trials = 0
        self.halted: str | None = None
        self.tally, self.judge = Tally(problem, truth.cells if truth else None), Judge()
        self._views = Views(problem, truth)
        self._checkpoint, self._history = 1, np.empty(0, POINT)
        self._feed: Feed | None = None
        self._estimator: Estimator | None = None
        self._stationarity: StationarityTest | None = None
        self._followed: FollowedReplica | None = None
        self._told: tuple[int, Trial | None] = 0, None
        self._caution: str | None = None
        self._rejects = False
        self._watchers: list[Watcher] = []
        choice = experiment.samplers[which]
        self.sampler_type = (
            SAMPLERS[choice.name] if choice.name else default_sampler(problem, truth is not None)
        )
        self._options = dict(choice.options)
        try:
            self._start(Stream(experiment.seed), budget, threads)
        except NoSolutions:
            self._feed, self.halted = None, "No solutions, so nothing to sample"

    def _start(self, stream: Stream, budget: Budget, threads: int) -> None:
        experiment, problem = self.experiment, self.problem
        reference = self.truth.reference if self.truth else None
        sampler = self.sampler_type(problem, self._options, reference, budget)
        self._options, self._caution = sampler.options, sampler.caution(problem, reference)
        self._feed = Feed(sampler, stream.child(TRIALS), threads)
        if isinstance(sampler, Chain):
            self._followed = FollowedReplica(sampler, stream.child(FOLLOWED))
            if self.truth and self.truth.reference.can_draw:
                self._stationarity = StationarityTest(sampler, self.truth, stream.child(EXACT_STARTS))
        watchers = (watcher.for_run(experiment, sampler, self.truth) for watcher in WATCHERS)
        self._watchers = [watcher for watcher in watchers if watcher]
        natural = (method for method in methods_for(problem) if method.accompanies(sampler))
        if method := METHODS[experiment.method.name] if experiment.method.name else next(natural, None):
            accuracy = experiment.epsilon, experiment.delta
            context = Context(
                problem, reference, stream.child(ESTIMATOR), budget, *accuracy, threads, self._feed
            )
            self._estimator = method(context, experiment.method.options)

    def advance(self, most: float = math.inf) -> int:
        """Make up to `most` trials, but no more than a few milliseconds' worth. Returns how many."""
        if self.halted or self._feed is None:
            return 0
        first, size = self.trials, self._feed.sampler.block_size
        last = int(min(first + most, self._checkpoint, (first // size + 1) * size))
        for block, start, stop in self._feed.spans(first, last):
            samples = block.samples_between(start, stop)
            self.tally.add(samples)
            for watcher in self._watchers:
                watcher.add(samples, stop - start)
            self._rejects = block.accepted is not None
        self.trials = last
        for companion in (self._estimator, self._stationarity):
            if companion:
                companion.advance_to(last)
        if last == self._checkpoint:
            self._reach_checkpoint()
        return last - first

    def advance_to(self, trials: int) -> None:
        while self.trials < trials and self.advance(trials - self.trials):
            pass

    def close(self) -> None:
        """End any child process. The run's snapshots stay good, but it can go no further."""
        self.halted = self.halted or "Closed"

    def _reach_checkpoint(self) -> None:
        self.judge.weigh(self._views.of(self.tally))
        if self._stationarity:
            self._stationarity.judge.weigh(self._views.of(self._stationarity.tally))
        for watcher in self._watchers:
            watcher.reach_checkpoint()
        point = self._point()
        self._history = np.append(self._history, np.array([point], POINT))
        self._checkpoint = next_checkpoint(self._checkpoint)
        if self.experiment.stop_at_epsilon and point.estimate_error <= self.experiment.epsilon:
            self.halted = f"Stopped at ε = {self.experiment.epsilon:g}"

    def _point(self) -> Point:
        tally, statistic, delta = self.tally, self.problem.statistic, self.experiment.delta
        known: dict[str, float] = {}
        if estimate := self._estimator and self._estimator.estimate():
            known.update(estimate=estimate.log, estimate_low=estimate.low, estimate_high=estimate.high)
            known.update(estimate_error=estimate.relative_error)
        if tally.samples > tally.impossible:
            ends = statistic.low + np.array(histogram_mean(tally.statistic_counts, delta))
            known.update(zip(("mean", "mean_low", "mean_high"), ends.tolist(), strict=True))
        if self._rejects:
            low, high = chance_interval(float(tally.samples), float(self.trials), delta)
            known.update(acceptance=tally.samples / self.trials, acceptance_low=low, acceptance_high=high)
        if self.truth and self.truth.cells and tally.samples:
            masses = self.truth.cells.masses
            known.update(distance=total_variation(tally.cell_counts, masses, tally.samples))
            known.update(
                zip(
                    ("floor_low", "floor", "floor_high"),
                    noise_floor(masses, float(tally.samples)),
                    strict=True,
                )
            )
        if self.judge.flags:
            known.update(evidence=self.judge.log_evidence)
        return Point(self.trials, tally.samples, **known)

    def explain(self, sweeps: float = 0) -> None:
        """Have snapshots tell the latest trial, or a chain's followed replica after so many more sweeps.

        It reruns a block, so ask only as often as people can read.
        """
        if self._feed and self.trials > self._told[0]:
            trial = self._followed.move_on(sweeps) if self._followed else self._feed.explain(self.trials - 1)
            self._told = self.trials, trial

    def snapshot(self) -> Snapshot:
        now, trial, cells = self._point(), self._told[1], self.truth.cells if self.truth else None
        sampler, estimator = self._feed.sampler if self._feed else None, self._estimator
        chain = None
        if isinstance(sampler, Chain):
            chain = ChainEvidence(sampler.steps, self._stationarity.judge if self._stationarity else None)
        in_a_cell = trial and cells and self.problem.log_weight(trial.state)[0] > -np.inf
        return Snapshot(
            self.problem,
            self.truth,
            self.sampler_type,
            self._options,
            type(estimator) if estimator else None,
            self.trials,
            self.tally.samples,
            self._views.of(self.tally),
            dict(self.judge.flags),
            reach_verdict(self.problem, self.truth, self.tally, self.judge, chain),
            estimator.estimate() if estimator else None,
            now,
            np.append(self._history[self._history["trials"] < self.trials], np.array([now], POINT)),
            trial=trial,
            trial_cell=int(cells.locate(trial.state[None])[0]) if trial and cells and in_a_cell else None,
            landmarks=estimator.landmarks() if estimator else {},
            details=estimator.details() if estimator else None,
            watched={watcher.name: watcher.summary() for watcher in self._watchers},
            least_acceptance=sampler.least_acceptance if sampler else None,
            caution=self._caution,
            halted=self.halted,
        )
