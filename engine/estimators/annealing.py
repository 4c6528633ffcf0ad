"""The partition function as a product of ratios between neighbouring rungs of a ladder of distributions.

The interval is approximate, since it assumes that the chains have mixed. The passes needed grow as 1/ε².
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.counts import percent
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.estimator import METHODS, Estimate, Estimator
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.sampler import Kind, Sampler
from tallyscope.engine.estimators.bracket import Bracket
from tallyscope.engine.estimators.doubts import HiddenModes, finding, low_end_only
from tallyscope.engine.estimators.ladder import COOLED, PILOT_PASSES, REPLICAS, WARMED, Ladder
from tallyscope.engine.estimators.paths import PATHS
from tallyscope.engine.estimators.product import Product
from tallyscope.engine.samplers.opposed_starts import settled_steps

_PASSES_UNTOLD = 24  # before the first estimate
_WORK_ON_CREDIT = 0.3  # so that a small problem has an estimate within its first trials
_LOOKS = 20  # the interval is widened as if for so many looks, since a run stops when it is narrow
_FURTHEST_UNDER = math.log(2)
_WORK_SHARED_EQUALLY, _LATER_SHARE = 4.0, 0.25  # of annealing's own work, that the bounds also get
_WORK_TO_MIX = 0.5
_NO_INTERVAL = "annealing has no interval yet"
_ALL = slice(None)


@METHODS.add
class Annealing(Estimator):
    """The interval comes from the spread between a ladder's replicas. A trial is one replica's pass over it.

    That spread says nothing of a mode that all replicas miss. So half begin from the pilot, which came from
    the easy model, and half from the heaviest modes found. The interval is given only while the halves agree
    with each other and with the bounds, and the cold rungs are not frozen. Otherwise the bounds are.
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
        self._ladder, self._bracket = Ladder(self._path, self.context), Bracket(self.context)
        self._hidden = HiddenModes(self.context, self.name)
        self._trials = self._borrowed = self._spent = 0.0
        self._work = self._all_work()

    def advance_to(self, trials: int) -> None:
        credit = _WORK_ON_CREDIT * min(1, trials / REPLICAS)
        while self._ladder.passes < _PASSES_UNTOLD and self._borrowed < credit:
            self._step()
            self._borrowed = self._spent
        while self._trials + REPLICAS <= trials:
            self._trials += REPLICAS * self._step()

    def _step(self) -> float:
        share = next(self._work)
        self._spent += share * self._ladder.move_work * max(PILOT_PASSES, len(self._ladder.rungs))
        self._bracket.work_until(min(self._spent, _WORK_SHARED_EQUALLY + _LATER_SHARE * self._spent))
        return share

    def _all_work(self) -> Iterator[float]:
        """Yields the share of a pass that it has just made, or has left to the bounds."""
        ladder, bracket, stream = self._ladder, self._bracket, self.context.stream.child(2)
        yield from ladder.build()
        while not bracket.searched:
            yield 1.0
        heavy = bracket.heavy_states(stream, REPLICAS // 2)
        if heavy is None and (heavy := self._path.heavy_states(stream, REPLICAS // 2)) is not None:
            bracket.include(heavy)
        yield from ladder.warm(heavy, stream)
        for number in count():
            if found := self._settled_in_doubt():  # only the bounds can still give an interval
                while bracket.may_close_on(found.log):
                    yield 1.0
            yield from ladder.run_epoch(number)

    def _ratios(self, replicas: slice) -> tuple[Array, Array, float] | None:
        """Each log ratio, each replica's pull on it, and how many standard deviations make the interval."""
        from scipy.special import stdtrit

        if self._ladder.passes < _PASSES_UNTOLD or (ratios := self._ladder.ratios(replicas)) is None:
            return None
        size = ratios[1].shape[1]
        return *ratios, -float(stdtrit(size - 1, self.context.delta / (2 * _LOOKS))) / math.sqrt(size)

    def _count(self, replicas: slice) -> tuple[float, float] | None:
        """The log count from these replicas, and its radius."""
        if (ratios := self._ratios(replicas)) is None:
            return None
        logs, pulls, scale = ratios
        log = float(self._path.log_first + logs.sum())
        return log, scale * float(pulls.sum(axis=0).std(ddof=1)) + 1e-12 * (1 + abs(log))  # over rounding

    def _own_estimate(self) -> Estimate | str:
        """The interval from the replicas' spread, or why the replicas themselves speak against it."""
        both, cooled, warmed = map(self._count, (_ALL, COOLED, WARMED))
        if not (both and cooled and warmed):
            return _NO_INTERVAL
        if (gap := abs(cooled[0] - warmed[0])) > math.hypot(cooled[1], warmed[1]):
            return "annealing's hot and cold starts disagree"
        # Both halves can stick at one jump between phases, and agree on a ratio that no sample measured.
        if self._ladder.has_gap:
            return "annealing's ladder has a gap"
        # The halves err in opposite directions while they settle, which their pooled spread hardly shows.
        log, radius, trials = both[0], math.hypot(both[1], gap), self._ladder.passes * REPLICAS
        return Estimate(log, log - radius, log + radius, 1 - self.context.delta, False, trials)

    def _doubt(self, found: Estimate) -> str:
        """Why it may be too low, however long it runs."""
        return self._path.doubt or ("" if self._bracket.exact else self._hidden.doubt(found))

    def _settled_in_doubt(self) -> Estimate | None:
        if isinstance(found := self._own_estimate(), str):
            return None
        return found if found.is_within(self.context.epsilon) and self._doubt(found) else None

    def _may_be_frozen(self) -> bool:
        """In a glass all replicas can rest in light valleys, until states from the easy end replace them."""
        return not (self._ladder.is_renewed or self._bracket.exact or self._coldest_chain_mixes)

    @cached_property
    def _coldest_chain_mixes(self) -> bool:
        chain, budget = self._ladder.rungs[-1].chain, self.context.budget
        if chain is None or self._hidden.modes.mix_rapidly:
            return True
        with suppress(OutOfReach):
            settled_steps(chain, self.context.stream.child(3), _WORK_TO_MIX)
            return True
        budget.check()
        return False

    def estimate(self) -> Estimate | None:
        bracket, trials, found = self._bracket, self._ladder.passes * REPLICAS, self._own_estimate()
        if isinstance(found, str):
            # On a small problem the bounds meet at once, and would leave annealing nothing to show.
            return None if bracket.exact and found == _NO_INTERVAL else bracket.estimate(trials, found)
        sure = bracket.estimate(trials)
        if not bracket.exact and sure.high - sure.low < found.high - found.low:
            return sure
        # A wide interval can reach the floor although every replica has left the heavy mode.
        if not bracket.exact and found.log < sure.low - _FURTHEST_UNDER:
            return bracket.estimate(trials, "annealing finds too little")
        if self._may_be_frozen():
            return bracket.estimate(trials, finding(found, "its cold end may be frozen"))
        if doubt := self._doubt(found):
            return bracket.vetted(low_end_only(found, sure.high, doubt)) if math.isnan(sure.log) else sure
        return bracket.vetted(found)

    def exhausted(self) -> str | None:
        if (found := self._settled_in_doubt()) is None or self._bracket.may_close_on(found.log):
            return None
        return "it may have counted only some of the states" if self._path.doubt else self._hidden.advice

    def details(self) -> Product | None:
        if (ratios := self._ratios(_ALL)) is None:
            return None
        logs, pulls, scale = ratios
        radii = scale * pulls.std(axis=1, ddof=1)
        labels = tuple(percent(rung.share) for rung in self._ladder.rungs[1:])
        axis = f"stage, as a share of the {self._path.name}"
        return Product(axis, labels, logs, logs - radii, logs + radii, self._path.log_first)
