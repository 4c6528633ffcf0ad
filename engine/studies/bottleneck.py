"""Why a local chain is slow: the cut of its states that probability crosses least."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import LocalChain
from tallyscope.engine.core.counts import number, percent, plural
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.instances.connectivity import components
from tallyscope.engine.run.experiment import Choice
from tallyscope.engine.studies.cuts import Flows, slowest_modes
from tallyscope.engine.studies.mixing import explore, gap_text, given_start
from tallyscope.engine.studies.sampled import ALPHA, GROUPS, SAMPLES, Source, chance_intervals, promise
from tallyscope.engine.studies.study import Result, Setting, registered
from tallyscope.engine.studies.transitions import Transitions, distances_from

MOST_DRAWN = 512
_WORK_FOR_STATES = 5.0
_SETTLED, _MOST_DOUBLINGS = 0.005, 30
_ROUNDING = 1e-10  # of each exact chance of the statistic
_LEAST_SIDE = 1e-6


@dataclass(frozen=True, eq=False)
class StateGraph(Result):
    """A small chain's states, the first being its start, and their law after each of `steps`."""

    states: Array
    chances: Array
    ends: Array
    flows: Array
    beyond: Array  # which states lie across the cut from the start
    places: Array  # states × 2: an order along the slowest mode, part by part, and one along the next
    steps: Array
    laws: Array

    def __str__(self) -> str:
        return f"{plural(len(self.states), 'state')}, with {plural(len(self.ends), 'move')} between them."


@dataclass(frozen=True, eq=False)
class Bottleneck(Result):
    """`chances` has rows of values, lows and highs for the statistic's `values`.

    profile[k] is the conductance of the cut just above values[k]. Without a matrix it is an upper bound.
    """

    statistic: str
    values: Array
    chances: Array
    profile: Array
    basis: str  # "matrix", "exact" for the exact distribution alone, or the promise of sampled intervals
    conductance: float  # of the worst cut found
    side: float = math.nan  # the mass on the start's side of that cut
    gap: float | None = None  # 1 − λ₂
    graph: StateGraph | None = None

    @property
    def threshold(self) -> int | None:
        """The value of the statistic just below its narrowest cut."""
        cut = _narrowest(self.profile)
        return None if cut is None else int(self.values[cut])

    def __str__(self) -> str:
        phi, low, high = (
            number(each, 3) for each in (self.conductance, self.conductance**2 / 2, 2 * self.conductance)
        )
        if self.conductance == 0 and self.side < 1:
            return f"It never mixes: {percent(1 - self.side)} of the mass cannot be reached, so the gap is 0."
        if self.basis == "matrix" and math.isnan(self.conductance):
            return "There is only one state, so there is no cut."
        if self.basis == "matrix":
            bounds = f"Φ²/2 = {low} ≤ exact gap {gap_text(self.gap)} ≤ 2Φ = {high}"
            return f"The worst cut found has conductance Φ = {phi}. Cheeger's bounds: {bounds}."
        if self.threshold is None or 2 * self.conductance >= 1:
            return f"No bottleneck shows along {self.statistic}, though there may be one elsewhere."
        trust = "" if self.basis == "exact" else f" ({self.basis})"
        return (
            f"The cut between {self.threshold:,} and {self.threshold + 1:,} {self.statistic} has conductance "
            f"at most {phi}, so the gap is at most {high}{trust}."
        )


def _narrowest(profile: Array) -> int | None:
    """The middle one of the cuts that are about the narrowest, as all are across a valley with no samples."""
    cuts = np.flatnonzero(profile <= 1.02 * np.nanmin(profile, initial=np.inf))
    return int(cuts[(len(cuts) - 1) // 2]) if len(cuts) else None


def _whole_matrix(setting: Setting, chain: LocalChain, start: Array) -> tuple[Transitions, Array]:
    """Where the states are few, it includes those that the start cannot reach."""
    truth, budget = setting.required_truth(), setting.budget.limited(_WORK_FOR_STATES)
    moves, chances = explore(setting, chain, start)
    if moves.drift(chances) > 1e-9:
        raise InputError("the chain has the wrong stationary distribution, so its cuts mean nothing")
    with suppress(OutOfReach):
        if chances.sum() < 1 - 1e-9 and (states := truth.reference.states(MOST_DRAWN, budget)) is not None:
            moves = Transitions.explore(
                chain, np.vstack([start, states[(states != start).any(axis=1)]]), budget
            )
            chances = np.exp(setting.problem.log_weight(moves.states) - truth.count.log)
    if not chances.min() > 0:
        raise OutOfReach("some states are too unlikely to weigh")
    return moves, chances


def _spreading(setting: Setting, moves: Transitions, limit: Array) -> tuple[Array, Array]:
    """Steps and laws from the first state until they settle, four to each doubling of the steps."""
    power, steps, laws = moves.matrix.toarray(), [0], [np.eye(1, len(limit))[0]]
    for doubling in range(_MOST_DOUBLINGS):
        for _ in range(4 if doubling else 8):
            steps.append(steps[-1] + 2**doubling)
            laws.append(laws[-1] @ power)
        if distances_from(limit, laws[-1][None])[0] < _SETTLED:
            break
        setting.budget.check()
        power = power @ power
        power[power < 1e-100] = 0  # subnormal numbers are slow
        power /= power.sum(axis=1, keepdims=True)
    return np.array(steps), np.array(laws)


def _by_matrix(setting: Setting, chain: LocalChain, start: Array) -> Bottleneck:
    moves, chances = _whole_matrix(setting, chain, start)
    statistic, flows = setting.problem.statistic, Flows.of(moves.matrix, chances)
    levels = setting.problem.measure(moves.states)[1] - statistic.low
    values = np.arange(statistic.low, statistic.high + 1)
    islands, parts = components(len(chances), flows.ends)
    places, reached, gap = np.zeros((len(chances), 2)), parts == parts[0], 0.0
    for part in range(islands):
        own = np.flatnonzero(parts == part)
        gap, modes = slowest_modes(moves.matrix[own][:, own], chances[own], setting.budget)
        modes *= np.where(modes[:, :1] > 0, -1, 1) / np.maximum(
            np.abs(modes).max(axis=1, keepdims=True), 1e-300
        )
        places[own] = modes.T + np.array([3 * part, 0])
    beyond, conductance = ~reached, math.nan
    if islands > 1 or chances.sum() < 1 - 1e-9:
        conductance = gap = 0.0
    elif len(chances) > 1:
        beyond = flows.worst_cut(levels, places[:, 0].round(9), places[:, 0])
        beyond, conductance = beyond != beyond[0], flows.conductance(beyond)
    masses: Array = np.bincount(levels, chances, len(values))
    profile, graph = flows.profile(levels, len(values)), None
    if chances.sum() < 1 - 1e-9:  # the states that were reached are all that is known
        known = setting.required_truth().statistic
        masses, profile = masses * np.nan if known is None else known, profile * np.nan
    elif len(chances) <= MOST_DRAWN:
        spreading = _spreading(setting, moves, chances * reached / chances[reached].sum())
        graph = StateGraph(moves.states, chances, flows.ends, flows.amounts, beyond, places, *spreading)
    side = float(chances[~beyond].sum())
    return Bottleneck(
        statistic.name, values, np.tile(masses, (3, 1)), profile, "matrix", conductance, side, gap, graph
    )


def _longest_jump(setting: Setting, chain: LocalChain) -> int:
    """The most that one update can change the statistic."""
    statistic = setting.problem.statistic
    if statistic.terms is None:
        raise OutOfReach("it has too many states for a matrix, and its statistic is not a sum over variables")
    return max(1, int(np.sort(np.ptp(statistic.terms, axis=1))[-chain.most_changed :].sum()))


def _near_cuts(amounts: Array, jump: int) -> Array:
    """For each cut of the last axis: what is a jump below it, a jump above, all below, and all above."""
    size, zero = amounts.shape[-1], np.zeros_like(amounts[..., :1])
    sums, cuts = np.concatenate([zero, amounts.cumsum(axis=-1)], axis=-1), np.arange(1, size)
    at, first, last = (sums[..., np.clip(cuts + shift, 0, size)] for shift in (0, -jump, jump))
    return np.stack([at - first, last - at, at, sums[..., -1:] - at], axis=-2)


def _by_mass(setting: Setting, chances: Array, most: Array, least: Array, basis: str) -> Bottleneck:
    """Whatever crosses a cut must stand within one jump of it, which bounds the flow by a mass."""
    statistic, lighter = setting.problem.statistic, least[2:].min(axis=0)
    profile = np.minimum(1, most[:2].min(axis=0) / np.where(lighter > _LEAST_SIDE, lighter, np.nan))
    narrowest = 1.0 if (cut := _narrowest(profile)) is None else float(profile[cut])
    return Bottleneck(
        statistic.name, np.arange(statistic.low, statistic.high + 1), chances, profile, basis, narrowest
    )


def _by_sampling(setting: Setting, jump: int, samples: int | None) -> Iterator[Bottleneck]:
    """The chain itself would stay on one side, so the samples come from whichever sampler can be trusted."""
    source, statistic = Source.of(replace(setting, sampler=Choice())), setting.problem.statistic
    hits = np.zeros((GROUPS, statistic.high - statistic.low + 1), np.int64)
    for batch in source.batches(samples):
        np.add.at(
            hits, (np.arange(len(batch)) % GROUPS, setting.problem.measure(batch)[1] - statistic.low), 1
        )
        near, drawn = _near_cuts(hits, jump).reshape(GROUPS, -1), int(hits.sum())
        # The narrowest cut is chosen by the samples, so its bound must hold for all cuts at once.
        _, least, most = chance_intervals(near, drawn, source.guaranteed, ALPHA / max(1, near.shape[1]))
        chances = chance_intervals(hits, drawn, source.guaranteed)
        basis = f"{promise(source.guaranteed)}, from {drawn:,} samples by {source.sampler.name}"
        yield _by_mass(setting, chances, most.reshape(4, -1), least.reshape(4, -1), basis)


@registered(
    "bottleneck",
    "Bottleneck",
    Parameter(
        "start", str, "usual", "Where the probability begins: usual, or a state's values such as 0110."
    ),
    SAMPLES,
)
def bottleneck(setting: Setting, start: str, samples: int | None) -> Iterator[Bottleneck]:
    """The cut that a local chain crosses least, with its conductance and Cheeger's bounds on the gap."""
    chain, truth = setting.chain(LocalChain), setting.truth
    if not isinstance(chain, LocalChain):
        raise InputError(f"this study needs a local chain, and {chain.name} is not one")
    if start == "worst":
        raise InputError("start must be usual or a state's values")
    with suppress(OutOfReach):
        yield _by_matrix(setting, chain, given_start(setting, chain, start))
        return
    setting.budget.check()
    jump = _longest_jump(setting, chain)
    if truth and truth.statistic is not None:
        near = _near_cuts(truth.statistic, jump)
        yield _by_mass(setting, np.tile(truth.statistic, (3, 1)), near + jump * _ROUNDING, near, "exact")
    else:
        yield from _by_sampling(setting, jump, samples)
