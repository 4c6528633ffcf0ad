"""Samples that a study can trust, and intervals for what they show.

Samples come in independent groups. A chain gives each group one long run, and only after opposed
starts have agreed, so the spread between the groups allows for the correlation within them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import Chain, LocalChain
from tallyscope.engine.core.errors import NeedsReference, OutOfReach
from tallyscope.engine.core.intervals import chance_interval, histogram_mean
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Kind, Sampler, samplers_for
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.samplers.hidden_modes import Modes
from tallyscope.engine.samplers.opposed_starts import settled_steps
from tallyscope.engine.studies.study import Setting

GROUPS = 16
ALPHA = 0.05  # the chance that any one interval misses
SAMPLES = Parameter("samples", int, None, "How many to draw; by default, a moment's worth.", 2 * GROUPS, 1e7)
_USUAL_WORK, _WORK_TO_MIX = 0.3, 1.5
_FEWEST, _MOST = 512, 8192
_VALUES_A_BATCH = 2_000_000
_MOST_EMPTY_BLOCKS = 200
_UNSEEN = 3  # an outcome that n samples all miss may still have a chance of this over n


class Interval(NamedTuple):
    """An estimate between its two ends."""

    value: float
    low: float
    high: float
    guaranteed: bool = False


def promise(guaranteed: bool) -> str:
    """What an interval may be trusted for."""
    return f"{1 - ALPHA:.0%}, {'guaranteed' if guaranteed else 'approximate'}"


def built_in(choice: Choice) -> Choice:
    """No choice in place of the user's own sampler or file, which may serve only the open problem."""
    return Choice() if choice.name and not SAMPLERS[choice.name].offered else choice


@dataclass(frozen=True)
class Source:
    """A sampler that is ready for a problem: if it is a chain, its steps are enough as far as can be told."""

    sampler: Sampler
    stream: Stream

    @classmethod
    def of(cls, setting: Setting) -> "Source":
        """The chosen sampler, or else the first that works. Raises OutOfReach if none can be trusted."""
        problem, chosen = setting.problem, built_in(setting.sampler)
        reference = setting.truth.reference if setting.truth and setting.truth.reference.can_draw else None
        failure: OutOfReach = NeedsReference("no sampler can run without the exact reference")
        for kind in _candidates(setting, reference is not None):
            try:
                if caution := kind.caution(problem, reference):
                    raise OutOfReach(f"{kind.name} cannot be trusted: {caution}")
                options = chosen.options if kind.name == chosen.name else {}
                sampler = kind(problem, options, reference, setting.budget)
                if isinstance(sampler, Chain):
                    sampler.set_steps(settled_steps(sampler, setting.stream.child(0), _WORK_TO_MIX))
                return cls(sampler, setting.stream.child(1))
            except OutOfReach as reason:
                setting.budget.check()
                failure = reason
        raise failure

    @property
    def guaranteed(self) -> bool:
        """Whether the samples are exact and independent."""
        return self.sampler.kind is Kind.EXACT

    def batches(self, samples: int | None) -> Iterator[Array]:
        """About so many samples in all. In each batch, row k belongs to group k mod GROUPS."""
        sampler, rows = self.sampler, []
        work = sampler.step_work * sampler.sweep if isinstance(sampler, Chain) else self._draw_work
        rounds = math.ceil((samples or np.clip(_USUAL_WORK / work, _FEWEST, _MOST)) / GROUPS)
        for number, states in enumerate(self._runs(sampler) if isinstance(sampler, Chain) else self._draws()):
            rows.append(states)
            if number + 1 == rounds or len(rows) * states.size > _VALUES_A_BATCH:
                yield np.concatenate(rows)
                rows = []
            if number + 1 == rounds:
                return

    @property
    def _draw_work(self) -> float:
        return 2e-3 / self.sampler.block_size

    def _runs(self, chain: Chain) -> Iterator[Array]:
        states = chain.walk(np.tile(chain.start, (GROUPS, 1)), chain.steps, self.stream)
        for number in count():
            yield states
            states = chain.walk(states, chain.sweep, self.stream.child(1, number))

    def _draws(self) -> Iterator[Array]:
        waiting, empty = np.empty((0, len(self.sampler.problem.variables)), self.sampler.problem.dtype), 0
        for number in count():
            self.sampler.budget.check()
            waiting, empty = (
                np.concatenate([waiting, self.sampler.draw(self.stream.child(number)).samples]),
                empty + 1,
            )
            while len(waiting) >= GROUPS:
                yield waiting[:GROUPS]
                waiting, empty = waiting[GROUPS:], 0
            if empty > _MOST_EMPTY_BLOCKS:
                raise OutOfReach(f"{self.sampler.name} accepts too few of its trials")


def _candidates(setting: Setting, has_reference: bool) -> list[type[Sampler]]:
    """With no choice: the reference, then chains that move many variables at once, then local ones."""
    name = built_in(setting.sampler).name
    if name and (has_reference or not SAMPLERS[name].needs_reference):
        return [SAMPLERS[name]]
    usable = [each for each in samplers_for(setting.problem) if has_reference or not each.needs_reference]
    exact = [each for each in usable if each.kind is Kind.EXACT]
    chains = [each for each in usable if each.kind is Kind.CHAIN]
    chains.sort(key=lambda each: issubclass(each, LocalChain))
    if exact and (has_reference or not chains or setting.problem.is_opaque):
        return exact[:1]
    if Modes(setting.problem, setting.budget).may_hide:
        raise OutOfReach("a chain could miss a hidden mode here; choose one to assume that there is none")
    return chains


def group_radius(means: Array, unseen: float, alpha: float = ALPHA) -> Array:
    """Half of Student's interval, from each group's own mean, widened for what no sample showed."""
    from scipy.special import stdtrit

    error = means.std(axis=0, ddof=1) / math.sqrt(len(means))
    return np.asarray(np.hypot(-stdtrit(len(means) - 1, alpha / 2) * error, _UNSEEN * unseen))


def mean_interval(values: Array, bounds: tuple[int, int] | None = None) -> Interval:
    """It is guaranteed for independent whole numbers between known `bounds`."""
    if bounds:
        mean, low, high = histogram_mean(np.bincount(values - bounds[0], minlength=np.ptp(bounds) + 1), ALPHA)
        return Interval(bounds[0] + mean, bounds[0] + low, bounds[0] + high, True)
    mean = float(values.mean())
    if not np.ptp(values) > 1e-12 * abs(mean):
        raise OutOfReach("the samples were too much alike to give an interval")
    radius = float(group_radius(values.reshape(-1, GROUPS).mean(axis=0), np.ptp(values) / len(values)))
    return Interval(mean, mean - radius, mean + radius)


def variance_interval(values: Array) -> Interval:
    """Always approximate. It reaches further up, since samples that miss a tail also hide their own error."""
    variance, low, high, _ = mean_interval((values - values.mean()) ** 2)
    return Interval(variance, max(0.0, low), high + 2 * (high - variance) ** 2 / variance)


def chance_intervals(hits: Array, samples: int, guaranteed: bool, alpha: float = ALPHA) -> Array:
    """Rows of values, lows and highs, from groups × events of hits among so many samples in all."""
    totals = hits.sum(axis=0)
    if guaranteed:
        distinct, places = np.unique(totals, return_inverse=True)
        ends = [chance_interval(float(each), float(samples), alpha) for each in distinct.tolist()]
        return np.vstack([totals / samples, np.array(ends)[places].T])
    radius = group_radius(hits * (len(hits) / samples), 1 / samples, alpha)
    return np.clip(totals / samples + np.outer([0, -1, 1], radius), 0, 1)
