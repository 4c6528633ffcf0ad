"""One sampler on one problem, advanced in short pieces."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.errors import NoSolutions, OutOfReach
from tallyscope.engine.core.estimator import METHODS, Context, Estimator, methods_for
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Sampler, Trial, default_samplers
from tallyscope.engine.core.trial_blocks import TrialBlocks
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.history import History
from tallyscope.engine.run.snapshot import Point, Snapshot
from tallyscope.engine.run.watchers import WATCHERS, Watcher
from tallyscope.engine.samplers.external.source import (
    External,
    NeedsPermission,
    SampleReader,
    SamplerFailed,
    Source,
    is_under_test,
    tell_sample,
)
from tallyscope.engine.verdict.conclusions import diagnose
from tallyscope.engine.verdict.examination import Examination
from tallyscope.engine.verdict.verdict import failure_verdict

# Children of the seed's stream. `sample` and `count` use the first, so they match the window.
TRIALS, ESTIMATOR, EXAMINATION, FOLLOWED = range(4)
_MOST_TAKEN = 1 << 15


@dataclass(frozen=True)
class RunLimits:
    """How a check's run differs from one that is watched."""

    most_samples: float = math.inf
    watched: bool = True  # it has a running count and watchers, and waits for a file to grow


_WATCHED = RunLimits()


class Run:
    """Its results depend on the experiment and the number of trials alone.

    A user's sampler that fails does not raise: the run halts, and its snapshots hold the failure.
    """

    def __init__(
        self,
        experiment: Experiment,
        problem: Problem,
        truth: ExactSummary | None,
        budget: Budget,
        which: int = 0,
        threads: int = 1,
        limits: RunLimits = _WATCHED,
    ):
        """Runs experiment.samplers[which] on `problem`, which must be the experiment's."""
        self.experiment, self.problem, self.truth = experiment, problem, truth
        self.trials = 0
        self.halted: str | None = None
        self.failure: SamplerFailed | None = None
        self.examination = Examination(problem, truth)
        self.tally, self.bias_test = self.examination.tally, self.examination.bias_test
        self._limits, self._budget = limits, budget
        self._history = History(problem, truth, self.examination, experiment.delta)
        self._concluded_at = 0
        self._published: tuple[object, ...] = ()
        self._sampler: Sampler | None = None
        self._blocks: TrialBlocks | None = None
        self._reader: SampleReader | None = None
        self._estimator: Estimator | None = None
        self._told: tuple[int, Trial | None] = 0, None
        self._caution: str | None = None
        self._rejects = False
        self._watchers: list[Watcher] = []
        choice = experiment.samplers[which]
        kinds = [SAMPLERS[choice.name]] if choice.name else default_samplers(problem, truth is not None)
        self._options = dict(choice.options)
        try:
            with self._surviving_failure():
                sampler = self._first_to_start(kinds)
                self._start(sampler, experiment.method_for(which), Stream(experiment.seed), threads)
        except NoSolutions:
            self._halt("No solutions, so nothing to sample")
        except BaseException:
            self.close()
            raise

    def _first_to_start(self, kinds: Iterable[type[Sampler]]) -> Sampler:
        reference, failures = self.truth.reference if self.truth else None, list[OutOfReach]()
        for kind in kinds:
            self.sampler_type, self.label = kind, kind.label(self._options)
            try:
                return kind(self.problem, self._options, reference, self._budget)
            except OutOfReach as failure:
                self._budget.check()
                failures.append(failure)
        if len(failures) == 1:
            raise failures[0]
        raise OutOfReach(f"no sampler can start: {', and '.join(map(str, failures))}")

    def _start(self, sampler: Sampler, counting: Choice, stream: Stream, threads: int) -> None:
        experiment, problem, budget = self.experiment, self.problem, self._budget
        reference = self.truth.reference if self.truth else None
        self._sampler, self.sampler_type = sampler, type(sampler)
        self._options, self._caution = self._options | sampler.options, sampler.caution(problem, reference)
        if isinstance(sampler, Source):
            sampler.instance_title, sampler.wanted = experiment.title, self._limits.most_samples
            self._reader = SampleReader(sampler, stream.child(TRIALS), follow=self._limits.watched)
        else:
            self._blocks = TrialBlocks(
                sampler, stream.child(TRIALS), 1 if isinstance(sampler, External) else threads
            )
        self.examination.begin(
            sampler, stream.child(EXAMINATION), is_under_test(type(sampler)) or not self._limits.watched
        )
        if not self._limits.watched:
            return
        watchers = (watcher.for_run(experiment, sampler, self.truth) for watcher in WATCHERS)
        self._watchers = [watcher for watcher in watchers if watcher]
        natural = (
            method
            for method in methods_for(problem)
            if method.accompanies(sampler) and not is_under_test(type(sampler))
        )
        if method := METHODS[counting.name] if counting.name else next(natural, None):
            accuracy, own = (experiment.epsilon, experiment.delta), stream.child(ESTIMATOR)
            context = Context(
                problem, reference, own, budget, *accuracy, threads, self._blocks, unasked=not counting.name
            )
            self._estimator = method(context, counting.options)

    @contextmanager
    def _surviving_failure(self) -> Iterator[None]:
        try:
            yield
        except SamplerFailed as failure:
            self.failure = failure
            self._halt(
                "Waiting for permission" if isinstance(failure, NeedsPermission) else "The sampler failed"
            )

    def advance(self, most: float = math.inf) -> int:
        """Make up to `most` trials, but no more than a few milliseconds' worth. Returns how many.

        That may be none while a user's sampler is busy, or a file has yet to grow.
        """
        first = self.trials
        if not self.halted:
            with self._surviving_failure():
                self._advance(int(min(most, self._history.checkpoint - first)))
        return self.trials - first

    def _advance(self, most: int) -> None:
        trials = self._tally_packed(most) or self._examine(most)
        if not trials:
            return
        self.trials += trials
        if self._estimator:
            self._estimator.advance_to(self.trials)
        if self.examination.stationarity:
            self.examination.stationarity.advance_to(self.trials, self._limits.most_samples)
        if self.trials == self._history.checkpoint:
            self._reach_checkpoint()

    def _tally_packed(self, most: int) -> int:
        """On a large formula, unpacking a block would cost more than drawing it."""
        if not self._blocks or self._watchers or self.examination.needs_states:
            return 0
        size = self._blocks.sampler.block_size
        if self.trials % size or size > min(most, self._limits.most_samples - self.tally.samples):
            return 0
        packed = self._blocks.block(self.trials // size).packed
        return size if packed and self.tally.add_packed(*packed) else 0

    def _examine(self, most: int) -> int:
        samples, trials = self._take(most) if self._reader else self._draw(most)
        if trials:
            possible = self.examination.add(samples)
            for watcher in self._watchers:
                watcher.add(possible, trials)
        return trials

    def _draw(self, most: int) -> tuple[Array, int]:
        assert self._blocks
        number, start = divmod(self.trials, self._blocks.sampler.block_size)
        block, stop = self._blocks.block(number), min(start + most, self._blocks.sampler.block_size)
        samples, room = block.samples_between(start, stop), self._limits.most_samples - self.tally.samples
        self._rejects = block.accepted is not None
        if len(samples) > room:
            samples = samples[: int(room)]
            kept = (
                np.arange(stop - start)
                if block.accepted is None
                else np.flatnonzero(block.accepted[start:stop])
            )
            stop = start + int(kept[len(samples)])
        return samples, stop - start

    def _take(self, most: int) -> tuple[Array, int]:
        assert self._reader
        self._budget.check()
        samples = self._reader.take(
            int(min(most, _MOST_TAKEN, self._limits.most_samples - self.tally.samples))
        )
        if not len(samples) and (self._reader.ended or self.caught_up):
            self.conclude()
        if self._reader.ended:
            self._halt("No more samples")
        return samples, len(samples)

    def rehearse(self) -> int:
        """A block of trials that nothing examines, to time the sampler and method. It spoils the run."""
        if not self._blocks:
            return self.advance()
        size = self._blocks.sampler.block_size
        with self._surviving_failure():
            block = self._blocks.block(self.trials // size)
            self.trials += size
            if self._estimator:
                self._estimator.advance_to(self.trials)
            else:
                _ = block.samples
        return size

    def advance_to(self, trials: int) -> None:
        """It stops short if the run halts, or a file holds no more for now."""
        while self.trials < trials and not self.halted:
            if not self.advance(trials - self.trials) and (not self._reader or self.caught_up):
                return

    @property
    def caught_up(self) -> bool:
        """Whether a user's source has no more samples to give for now."""
        return bool(self._sampler and self._sampler.caught_up)

    def conclude(self) -> None:
        """Weigh the samples since the last checkpoint too, because no more are coming."""
        if self.trials > self._concluded_at:
            self._concluded_at = self.trials
            with self._surviving_failure():
                self.examination.conclude()

    def close(self) -> None:
        """End any child process. The run's snapshots stay good, but it can go no further."""
        self._halt("Closed")

    def _halt(self, reason: str) -> None:
        self.halted = self.halted or reason
        if isinstance(self._sampler, External):
            self._blocks = None
            self._sampler.close()

    def _reach_checkpoint(self) -> None:
        self.examination.weigh()
        for watcher in self._watchers:
            watcher.reach_checkpoint()
        point = self._point()
        self._history.record(point)
        if self.experiment.stop_at_epsilon and point.estimate_error <= self.experiment.epsilon:
            self.halted = f"Stopped at ε = {self.experiment.epsilon:g}"

    def _point(self) -> Point:
        return self._history.point(
            self.trials, self._estimator.estimate() if self._estimator else None, self._rejects
        )

    def explain(self) -> None:
        """Have snapshots tell the latest trial.

        It reruns a block, so ask only as often as people can read.
        """
        if self.trials <= self._told[0]:
            return
        with self._surviving_failure():
            if self._blocks and isinstance(self._sampler, Chain):  # whose block is dear, and has no trace
                number, index = divmod(self.trials - 1, self._sampler.block_size)
                end = self._blocks.block(number).samples[index].copy()
                self._told = self.trials, tell_sample(self.problem, end, self.trials)
            elif self._blocks:
                self._told = self.trials, self._blocks.explain(self.trials - 1)
            elif self._reader and self._reader.latest is not None:
                self._told = self.trials, tell_sample(self.problem, self._reader.latest, self.trials)

    @property
    def _output(self) -> str:
        return self._sampler.output if self._sampler else ""

    @property
    def _news(self) -> tuple[object, ...]:
        return self.trials, self.halted, self._concluded_at, self._output

    @property
    def has_news(self) -> bool:
        """Whether the last snapshot is out of date, which it can be without a new trial."""
        return self._news != self._published

    def snapshot(self) -> Snapshot:
        """The run as it stands, safe to hand to another thread."""
        self._published = self._news
        now, trial, cells = self._point(), self._told[1], self.truth.cells if self.truth else None
        sampler, estimator = self._sampler, self._estimator
        views = self.examination.shown_views()
        diagnosis = diagnose(self.examination, views)
        verdict = failure_verdict(self.failure) if self.failure else diagnosis.verdict
        in_a_cell = trial and cells and self.problem.log_weight(trial.state)[0] > -np.inf
        return Snapshot(
            self.problem,
            self.truth,
            self.sampler_type,
            self._options,
            type(estimator) if estimator else None,
            self.trials,
            self.tally.samples,
            views,
            self.examination.flags(views),
            verdict,
            estimator.estimate() if estimator else None,
            now,
            self._history.ending_at(now),
            cells=cells,
            trial=trial,
            trial_cell=int(cells.locate(trial.state[None])[0]) if trial and cells and in_a_cell else None,
            landmarks=estimator.landmarks() if estimator else {},
            details=estimator.details() if estimator else None,
            watched={watcher.name: watcher.summary() for watcher in self._watchers},
            least_acceptance=sampler.least_acceptance if sampler else None,
            caution=self._caution,
            halted=self.halted,
            label=self.label,
            findings=diagnosis.findings,
            checks=diagnosis.checks,
            impossible=self.tally.impossible,
            output=self._output,
            failure=self.failure,
            follows_file=bool(sampler and sampler.can_grow and not self.halted),
            block_size=0 if sampler is None or isinstance(sampler, External) else sampler.block_size,
            exact_starts=stationarity.tally.samples if (stationarity := self.examination.stationarity) else 0,
        )
