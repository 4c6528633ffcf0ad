"""The partition function as a product of ratios between neighbouring rungs of a ladder of distributions.

The rungs are sampled by parallel tempering, and each ratio is Bennett's acceptance ratio. The interval is
approximate, since it assumes that the chains have mixed. A pass costs a few sweeps for every replica on
every rung, and the passes needed grow as 1/ε².
"""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.budget import require_memory
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.counts import format_log, percent
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.estimator import METHODS, Estimate, Estimator
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Kind, Sampler
from tallyscope.engine.estimators.bracket import Bracket
from tallyscope.engine.estimators.paths import PATHS
from tallyscope.engine.estimators.product import Product

_REPLICAS = 32
_SWEEPS_A_PASS = 2
_PILOT_PASSES = 6
_LEAST_OVERLAP = 0.5  # the effective share of a rung's samples, once weighted to stand for the next
_PASSES_UNTOLD = 24  # before the first estimate
_WORK_ON_CREDIT = 0.3  # so that a small problem has an estimate within its first trials
_WORK_AT_ONCE, _FEWEST_RUNGS_AT_ONCE = 0.04, 8
_LEAST_WORK_FOR_THREADS = 1e-3  # a move; shorter ones spend longer waiting for the GIL than working
_LOOKS = 20  # the interval is widened as if for so many looks, since a run stops when it is narrow
_LEAST_MEETING = 0.005  # the product of a ratio's two means, which is 1/4 between equal rungs
_FURTHEST_UNDER = math.log(2)
_COOLED, _WARMED = slice(_REPLICAS // 2), slice(_REPLICAS // 2, None)
_WORK_SHARED_EQUALLY, _LATER_SHARE = 4.0, 0.25  # of annealing's own work, that the bounds also get


@dataclass
class _Rung:
    share: float
    couplings: Array
    chain: Chain | None
    states: Array
    features: Array
    log_guess: float  # the pilot's ratio of this rung's count to that of the one before


def _log_ratios(features: Array, before: Array, after: Array) -> Array:
    """log μ_after(x) − log μ_before(x). A coupling may be infinite where its feature is 0."""
    with np.errstate(invalid="ignore"):
        return (features * np.where(features != 0, after - before, 0.0)).sum(axis=-1)


@METHODS.add
class Annealing(Estimator):
    """A pilot places the rungs. Then independent replicas of the whole ladder run parallel tempering.

    Each ratio is Bennett's, from the samples on both sides of it. The first part of the run is always
    discarded, and the interval comes from the spread between replicas. A trial is one replica's pass
    over the ladder.

    That spread says nothing of a mode that all replicas miss. So half begin from the pilot, which came from
    the easy model, and half from the heaviest modes found. The interval is given only while the halves agree
    with each other and with the bounds; otherwise the bounds are.
    """

    name = "annealing"
    title = "Annealing"
    summary = "Multiplies ratios of counts along a schedule from an easy model, each from a Markov chain."
    rank = 30

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if any(path.fits(problem) for path in PATHS) else "it needs a spin system or matchings"

    @classmethod
    def accompanies(cls, sampler: Sampler) -> bool:
        return sampler.kind is Kind.CHAIN

    def prepare(self) -> None:
        kind = next(path for path in PATHS if path.fits(self.problem))
        self._path = kind(self.problem, self.context.budget)
        chain = self._path.chain
        # Small problems take more sweeps a pass, where the sweeps cost less than the call.
        sweeps = np.clip(1e-4 / (_REPLICAS * chain.sweep * chain.step_work), _SWEEPS_A_PASS, 16)
        self._steps = int(sweeps * chain.sweep)
        self._rungs: list[_Rung] = []
        self._epochs: list[Array] = []  # sums of [upwards, downwards] × ratios × replicas
        self._passes, self._passes_kept, self._trials = 0, 0, 0.0
        self._borrowed, self._move_work = 0.0, 2e-4 + _REPLICAS * self._steps * chain.step_work
        self._bracket, self._spent = Bracket(self.context), 0.0
        self._work = self._all_work()

    def advance_to(self, trials: int) -> None:
        while self._passes < _PASSES_UNTOLD and self._borrowed < _WORK_ON_CREDIT * min(1, trials / _REPLICAS):
            self._step()
            self._borrowed = self._spent
        while self._trials + _REPLICAS <= trials:
            self._trials += _REPLICAS * self._step()

    def _step(self) -> float:
        share = next(self._work)
        self._spent += share * self._move_work * max(_PILOT_PASSES, len(self._rungs))
        self._bracket.work_until(min(self._spent, _WORK_SHARED_EQUALLY + _LATER_SHARE * self._spent))
        return share

    def _all_work(self) -> Iterator[float]:
        """Yields the share of a pass that it has just made. Placing a rung counts as a pass."""
        yield from self._build_ladder()
        while not self._bracket.searched:
            yield 1.0
        yield from self._warm_from_heavy_states()
        for number in count():
            # Epochs grow by a quarter, so keeping the last 7 discards about the first fifth.
            self._epochs = [*self._epochs[-6:], np.zeros((2, len(self._rungs) - 1, _REPLICAS))]
            self._passes_kept = sum(math.ceil(1.25**old) for old in range(max(0, number - 6), number))
            for _ in range(math.ceil(1.25**number)):
                yield from self._make_pass(self.context.stream.child(1, self._passes))

    def _move(self, rung: _Rung, stream: Stream) -> None:
        self.context.budget.check()
        if rung.chain:
            rung.states = rung.chain.walk(rung.states, self._steps, stream)
            rung.features = self._path.features(rung.states)

    def _move_together(self, rungs: list[_Rung], stream: Stream) -> None:
        couplings = np.repeat([rung.couplings for rung in rungs], _REPLICAS, axis=0)
        states = np.vstack([rung.states for rung in rungs])
        states = self._path.walk_together(couplings, states, self._steps, stream)
        parts = (np.split(each, len(rungs)) for each in (states, self._path.features(states)))
        for rung, own_states, features in zip(rungs, *parts, strict=True):
            rung.states, rung.features = own_states, features

    def _build_ladder(self) -> Iterator[float]:
        path, share, log_guess = self._path, 0.0, 0.0
        states = np.tile(path.chain.start, (_REPLICAS, 1))
        for number in count():
            require_memory((number + 1) * 3 * states.nbytes)
            stream = self.context.stream.child(0, number)
            rung = _Rung(
                share, path.couplings(share), path.chain_at(share), states, path.features(states), log_guess
            )
            self._rungs.append(rung)
            pilots = []
            for turn in range(_PILOT_PASSES):
                self._move(rung, stream.child(turn))
                pilots.append((rung.states, rung.features))
            if share == 1:
                return
            states, features = map(np.concatenate, zip(*pilots[2:], strict=True))
            share = self._next_share(rung, features)
            logs = _log_ratios(features, rung.couplings, path.couplings(share))
            log_guess = float(log_sum(logs)) - math.log(len(logs))
            chances = np.exp(logs - logs.max())
            states = states[stream.generator().choice(len(logs), _REPLICAS, p=chances / chances.sum())]
            yield 1.0

    def _warm_from_heavy_states(self) -> Iterator[float]:
        stream = self.context.stream.child(2)
        heavy = self._bracket.heavy_states(stream, _REPLICAS // 2)
        if heavy is None and (heavy := self._path.heavy_states(stream, _REPLICAS // 2)) is not None:
            self._bracket.include(heavy)
        states = self._rungs[-1].states[_WARMED] if heavy is None else heavy
        for number, rung in enumerate(reversed(self._rungs)):
            if rung.chain:
                rung.states[_WARMED] = states = rung.chain.walk(states, self._steps, stream.child(number))
                yield 1 / len(self._rungs)

    def _next_share(self, rung: _Rung, features: Array) -> float:
        def overlaps(share: float) -> bool:
            logs = _log_ratios(features, rung.couplings, self._path.couplings(share))
            if logs.max() == -np.inf:
                return False
            weights = np.exp(logs - logs.max())
            return bool(weights.sum() ** 2 >= _LEAST_OVERLAP * len(logs) * (weights @ weights))

        # Samples say nothing of states that they never reach, so no step more than quadruples the share.
        near, far = rung.share, min(1.0, 4 * rung.share or self._path.first_step)
        if overlaps(far):
            return far
        for _ in range(40):
            middle = (near + far) / 2
            near, far = (middle, far) if overlaps(middle) else (near, middle)
        if near == rung.share:
            raise OutOfReach("annealing found no state that breaks no constraint")
        return near

    def _make_pass(self, stream: Stream) -> Iterator[float]:
        """A long ladder moves a few rungs at a time, so that a watched run does not stall."""
        size, threads = len(self._rungs), self.context.threads
        at_once = max(_FEWEST_RUNGS_AT_ONCE, int(_WORK_AT_ONCE / self._move_work))
        for first in range(0, size, at_once):
            rungs = self._rungs[first : first + at_once]
            streams = [stream.child(first + number) for number in range(len(rungs))]
            if self._path.in_one_batch:
                self._move_together([rung for rung in rungs if rung.chain], streams[0])
            elif threads > 1 and self._move_work > _LEAST_WORK_FOR_THREADS:
                with ThreadPoolExecutor(threads) as pool:
                    list(pool.map(self._move, rungs, streams))
            else:
                list(map(self._move, rungs, streams))
            if first + at_once >= size:
                self._weigh_and_swap(stream)
                self._passes, self._passes_kept = self._passes + 1, self._passes_kept + 1
            yield len(rungs) / size

    def _weigh_and_swap(self, stream: Stream) -> None:
        rungs = self._rungs
        features, couplings = (
            np.array([getattr(rung, part) for rung in rungs]) for part in ("features", "couplings")
        )
        before, after = couplings[:-1, None], couplings[1:, None]
        lower, upper = _log_ratios(features[:-1], before, after), _log_ratios(features[1:], before, after)
        guesses = self._guesses[:, None]
        self._epochs[-1] += np.exp(-np.logaddexp(0, [guesses - lower, upper - guesses]))
        swaps = stream.generator().standard_exponential(lower.shape) > upper - lower
        for number, (first, second) in enumerate(pairwise(rungs)):
            if number % 2 == self._passes % 2:
                chosen = swaps[number]
                first.states[chosen], second.states[chosen] = second.states[chosen], first.states[chosen]

    @property
    def _guesses(self) -> Array:
        return np.array([rung.log_guess for rung in self._rungs[1:]])

    def _ratios(self, replicas: slice = slice(None)) -> tuple[Array, Array, float] | None:
        """Each log ratio, each replica's pull on it, and how many standard errors make the interval."""
        from scipy.special import stdtrit

        if self._passes < _PASSES_UNTOLD:
            return None
        sums = np.sum(self._epochs, axis=0)[:, :, replicas]
        means = sums.mean(axis=2, keepdims=True)
        if not means.all():
            return None
        logs = self._guesses + np.log(means[0, :, 0] / means[1, :, 0])
        errors = -float(stdtrit(sums.shape[2] - 1, self.context.delta / (2 * _LOOKS)))
        return logs, sums[0] / means[0] - sums[1] / means[1], errors / math.sqrt(sums.shape[2])

    def _count(self, replicas: slice) -> tuple[float, float] | None:
        """The log count from these replicas, and its radius."""
        if (ratios := self._ratios(replicas)) is None:
            return None
        logs, pulls, scale = ratios
        log = float(self._path.log_first + logs.sum())
        return log, scale * float(pulls.sum(axis=0).std(ddof=1)) + 1e-12 * (1 + abs(log))  # over rounding

    def estimate(self) -> Estimate | None:
        bracket, trials = self._bracket, self._passes * _REPLICAS
        both, cooled, warmed = map(self._count, (slice(None), _COOLED, _WARMED))
        if not (both and cooled and warmed):
            # On a small problem the bounds meet at once, and would leave annealing nothing to show.
            return None if bracket.exact else bracket.estimate(trials, "annealing has no interval yet")
        (log, radius), gap = both, abs(cooled[0] - warmed[0])
        if gap > math.hypot(cooled[1], warmed[1]):
            return bracket.estimate(trials, "annealing's hot and cold starts disagree")
        # Both halves can stick at one jump between phases, and agree on a ratio that no sample measured.
        sums = np.sum(self._epochs, axis=0).mean(axis=2)
        if (sums.prod(axis=0) < _LEAST_MEETING * self._passes_kept**2).any():
            return bracket.estimate(trials, "annealing's ladder has a gap")
        if doubt := self._path.doubt:
            low, confidence = log - radius, 1 - self.context.delta
            doubt = f"annealing finds about {format_log(log, 3)}, but {doubt}"
            return bracket.vetted(Estimate(math.nan, low, math.inf, confidence, False, trials, doubt=doubt))
        sure = bracket.estimate(trials)
        if not bracket.exact and sure.high - sure.low < 2 * radius:
            return sure
        # A wide interval can reach the floor although every replica has left the heavy mode.
        if not bracket.exact and log < sure.low - _FURTHEST_UNDER:
            return bracket.estimate(trials, "annealing finds too little")
        return bracket.vetted(
            Estimate(log, log - radius, log + radius, 1 - self.context.delta, False, trials)
        )

    def exhausted(self) -> str | None:
        found = self._count(slice(None)) if self._path.doubt else None
        return (
            "it may have counted only some of the states"
            if found and found[1] < self.context.epsilon
            else None
        )

    def details(self) -> Product | None:
        if (ratios := self._ratios()) is None:
            return None
        logs, pulls, scale = ratios
        radii = scale * pulls.std(axis=1, ddof=1)
        labels = tuple(percent(rung.share) for rung in self._rungs[1:])
        axis = f"stage, as a share of the {self._path.name}"
        return Product(axis, labels, logs, logs - radii, logs + radii, self._path.log_first)
