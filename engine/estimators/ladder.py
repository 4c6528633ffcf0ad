"""Independent replicas of a ladder of distributions, sampled by parallel tempering.

Each ratio of neighbouring rungs' counts is Bennett's, from the samples on both sides of it. A pass costs a
few sweeps for every replica on every rung. Methods that work yield the share of a pass that they have made.
"""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count, pairwise

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.budget import require_memory
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.estimator import Context
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.estimators.paths import Path

REPLICAS = 32
COOLED, WARMED = slice(REPLICAS // 2), slice(REPLICAS // 2, None)
PILOT_PASSES = 6
_SWEEPS_A_PASS = 2
_LEAST_OVERLAP = 0.5  # the effective share of a rung's samples, once weighted to stand for the next
_WORK_AT_ONCE, _FEWEST_RUNGS_AT_ONCE = 0.04, 8
_LEAST_WORK_FOR_THREADS = 1e-3  # a move; shorter ones spend longer waiting for the GIL than working
_LEAST_MEETING = 0.005  # the product of a ratio's two means, which is 1/4 between equal rungs
_LEAST_RENEWED = 0.7  # of the states on the coldest quarter of the ladder
_RENEWALS = 4  # cold spin glasses can still be too low after three


@dataclass
class _Rung:
    share: float
    couplings: Array
    chain: Chain | None
    states: Array
    features: Array
    log_guess: float  # the pilot's ratio of this rung's count to that of the one before
    renewed: Array = field(default_factory=lambda: np.zeros(REPLICAS, bool))  # seen at rung 0


def _log_ratios(features: Array, before: Array, after: Array) -> Array:
    """log μ_after(x) − log μ_before(x). A coupling may be infinite where its feature is 0."""
    with np.errstate(invalid="ignore"):
        return (features * np.where(features != 0, after - before, 0.0)).sum(axis=-1)


class Ladder:
    """Neighbouring rungs swap states, so a state can wander to the easy end and come back another."""

    def __init__(self, path: Path, context: Context):
        self.path, self._context, chain = path, context, path.chain
        # Small problems take more sweeps a pass, where the sweeps cost less than the call.
        sweeps = np.clip(1e-4 / (REPLICAS * chain.sweep * chain.step_work), _SWEEPS_A_PASS, 16)
        self._steps = int(sweeps * chain.sweep)
        self.move_work = 2e-4 + REPLICAS * self._steps * chain.step_work
        self.rungs: list[_Rung] = []
        self._epochs: list[Array] = []  # sums of [upwards, downwards] × ratios × replicas
        self.passes = self._passes_kept = 0
        self._passes_to_renew = math.inf  # until most of the cold states had come from the easy end

    def build(self) -> Iterator[float]:
        """Places the rungs, each from a pilot on the one before."""
        path, share, log_guess = self.path, 0.0, 0.0
        states = np.tile(path.chain.start, (REPLICAS, 1))
        for number in count():
            require_memory((number + 1) * 3 * states.nbytes)
            stream = self._context.stream.child(0, number)
            rung = _Rung(
                share, path.couplings(share), path.chain_at(share), states, path.features(states), log_guess
            )
            self.rungs.append(rung)
            pilots = []
            for turn in range(PILOT_PASSES):
                self._move(rung, stream.child(turn))
                pilots.append((rung.states, rung.features))
            if share == 1:
                return
            states, features = map(np.concatenate, zip(*pilots[2:], strict=True))
            share = self._next_share(rung, features)
            logs = _log_ratios(features, rung.couplings, path.couplings(share))
            log_guess = float(log_sum(logs)) - math.log(len(logs))
            chances = np.exp(logs - logs.max())
            states = states[stream.generator().choice(len(logs), REPLICAS, p=chances / chances.sum())]
            yield 1.0

    def warm(self, heavy: Array | None, stream: Stream) -> Iterator[float]:
        """Starts half of the replicas afresh from these states, or their own coldest, down the ladder."""
        states = self.rungs[-1].states[WARMED] if heavy is None else heavy
        for number, rung in enumerate(reversed(self.rungs)):
            if rung.chain:
                rung.states[WARMED] = states = rung.chain.walk(states, self._steps, stream.child(number))
                yield 1 / len(self.rungs)

    def run_epoch(self, number: int) -> Iterator[float]:
        """Epochs grow by a quarter, so keeping the last 7 discards about the first fifth of the run."""
        self._epochs = [*self._epochs[-6:], np.zeros((2, len(self.rungs) - 1, REPLICAS))]
        self._passes_kept = sum(math.ceil(1.25**old) for old in range(max(0, number - 6), number))
        for _ in range(math.ceil(1.25**number)):
            yield from self._make_pass(self._context.stream.child(1, self.passes))

    def ratios(self, replicas: slice) -> tuple[Array, Array] | None:
        """Each log ratio from these replicas, and each one's pull on it. None while a ratio has no sample."""
        sums = np.sum(self._epochs, axis=0)[:, :, replicas]
        means = sums.mean(axis=2, keepdims=True)
        if not means.all():
            return None
        return self._guesses + np.log(means[0, :, 0] / means[1, :, 0]), sums[0] / means[0] - sums[1] / means[
            1
        ]

    @property
    def is_renewed(self) -> bool:
        """Whether it has run for several times as long as it took to replace its cold states."""
        return self.passes >= _RENEWALS * self._passes_to_renew

    @property
    def has_gap(self) -> bool:
        """Whether the samples of some two neighbours hardly overlap, as across a jump between phases."""
        sums = np.sum(self._epochs, axis=0).mean(axis=2)
        return bool((sums.prod(axis=0) < _LEAST_MEETING * self._passes_kept**2).any())

    @property
    def _guesses(self) -> Array:
        return np.array([rung.log_guess for rung in self.rungs[1:]])

    def _move(self, rung: _Rung, stream: Stream) -> None:
        self._context.budget.check()
        if rung.chain:
            rung.states = rung.chain.walk(rung.states, self._steps, stream)
            rung.features = self.path.features(rung.states)

    def _move_together(self, rungs: list[_Rung], stream: Stream) -> None:
        couplings = np.repeat([rung.couplings for rung in rungs], REPLICAS, axis=0)
        states = np.vstack([rung.states for rung in rungs])
        states = self.path.walk_together(couplings, states, self._steps, stream)
        parts = (np.split(each, len(rungs)) for each in (states, self.path.features(states)))
        for rung, own_states, features in zip(rungs, *parts, strict=True):
            rung.states, rung.features = own_states, features

    def _next_share(self, rung: _Rung, features: Array) -> float:
        def overlaps(share: float) -> bool:
            logs = _log_ratios(features, rung.couplings, self.path.couplings(share))
            if logs.max() == -np.inf:
                return False
            weights = np.exp(logs - logs.max())
            return bool(weights.sum() ** 2 >= _LEAST_OVERLAP * len(logs) * (weights @ weights))

        # Samples say nothing of states that they never reach, so no step more than quadruples the share.
        near, far = rung.share, min(1.0, 4 * rung.share or self.path.first_step)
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
        size, threads = len(self.rungs), self._context.threads
        at_once = max(_FEWEST_RUNGS_AT_ONCE, int(_WORK_AT_ONCE / self.move_work))
        for first in range(0, size, at_once):
            rungs = self.rungs[first : first + at_once]
            streams = [stream.child(first + number) for number in range(len(rungs))]
            if self.path.in_one_batch:
                self._move_together([rung for rung in rungs if rung.chain], streams[0])
            elif threads > 1 and self.move_work > _LEAST_WORK_FOR_THREADS:
                with ThreadPoolExecutor(threads) as pool:
                    list(pool.map(self._move, rungs, streams))
            else:
                list(map(self._move, rungs, streams))
            if first + at_once >= size:
                self._weigh_and_swap(stream)
                self.passes, self._passes_kept = self.passes + 1, self._passes_kept + 1
            yield len(rungs) / size

    def _weigh_and_swap(self, stream: Stream) -> None:
        rungs = self.rungs
        features, couplings = (
            np.array([getattr(rung, part) for rung in rungs]) for part in ("features", "couplings")
        )
        before, after = couplings[:-1, None], couplings[1:, None]
        lower, upper = _log_ratios(features[:-1], before, after), _log_ratios(features[1:], before, after)
        guesses = self._guesses[:, None]
        self._epochs[-1] += np.exp(-np.logaddexp(0, [guesses - lower, upper - guesses]))
        swaps = stream.generator().standard_exponential(lower.shape) > upper - lower
        for number, (first, second) in enumerate(pairwise(rungs)):
            if number % 2 == self.passes % 2:
                chosen = swaps[number]
                first.states[chosen], second.states[chosen] = second.states[chosen], first.states[chosen]
                first.renewed[chosen], second.renewed[chosen] = second.renewed[chosen], first.renewed[chosen]
        rungs[0].renewed[:] = True
        if np.mean([rung.renewed for rung in rungs[-len(rungs) // 4 :]]) >= _LEAST_RENEWED:
            self._passes_to_renew = min(self._passes_to_renew, self.passes)
