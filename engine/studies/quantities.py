"""What a sweep can plot: how each quantity is worked out exactly, and how it is sampled."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import LocalChain
from tallyscope.engine.core.clock import work_clock
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.estimator import Context, methods_for
from tallyscope.engine.core.intervals import chance_interval
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.core.sampler import SAMPLERS, Sampler, default_sampler
from tallyscope.engine.studies.mixing import SMALLEST_GAP, explore
from tallyscope.engine.studies.sampled import (
    ALPHA,
    GROUPS,
    Interval,
    Source,
    built_in,
    mean_interval,
    variance_interval,
)
from tallyscope.engine.studies.study import Setting
from tallyscope.engine.studies.transitions import MOST_FOR_MIXING_TIME, Transitions

_CLOSE_ENOUGH = 0.25  # a count's relative error, which is slight on a plot of its logarithm
_USUAL_TRIALS = 4096
_BLOCKS_FOR_A_RATE = 32
_WORK_FOR_MOMENTS = 1.0

Sampled = tuple[Interval, str]  # with the name of the sampler or method


@dataclass(frozen=True)
class Quantity:
    """Its functions take one point's setting, and raise OutOfReach if they have no answer there."""

    name: str
    exact: Callable[[Setting], float] | None
    sampled: Callable[[Setting, int | None], Sampled] | None
    why_not: Callable[[Problem], str | None] = lambda _: None
    title: str = ""  # for its axis, where {} stands for the statistic
    is_cost: bool = False  # it is drawn on a logarithmic axis, and not divided among the variables


def varied(problem: Problem, **settings: Any) -> Problem:
    """The same instance and pins, with some other settings."""
    changed = type(problem)(problem.instance, **{**problem.settings, **settings})
    return changed.pin_at(problem.pins) if problem.pins else changed


def _estimated_log_count(setting: Setting, trials: int | None) -> Sampled:
    problem = setting.problem
    methods = [each for each in methods_for(problem) if not each.wants_reference(problem, {})]
    if not methods:
        raise OutOfReach("no counting method fits")
    method = min(methods, key=lambda each: each.forecast(problem, _CLOSE_ENOUGH, ALPHA))
    context = Context(problem, None, setting.stream, setting.budget, _CLOSE_ENOUGH, ALPHA, unasked=True)
    estimator = method(context, {})
    for made in [trials] if trials else [_USUAL_TRIALS >> halvings for halvings in range(6, -1, -1)]:
        estimator.advance_to(made)
        if (estimate := estimator.estimate()) and estimate.is_within(_CLOSE_ENOUGH):
            break
    if estimate is None or not math.isfinite(estimate.high - estimate.low):
        raise OutOfReach(f"{method.name} gave no interval")
    return Interval(estimate.log, estimate.low, estimate.high, estimate.guaranteed), method.name


def _statistic_moment(order: int, setting: Setting) -> float:
    reference, statistic = setting.required_truth().reference, setting.problem.statistic
    if order == 1 and statistic.terms is not None and (marginals := reference.marginals()) is not None:
        return float((statistic.terms * marginals).sum())
    chances = reference.statistic_distribution(setting.budget)
    if chances is None:
        raise OutOfReach("the statistic's distribution is out of reach")
    values = np.arange(statistic.low, statistic.high + 1)
    return float(chances @ (values if order == 1 else (values - chances @ values) ** 2))


def _sampled_statistic(order: int, setting: Setting, samples: int | None) -> Sampled:
    problem, source = setting.problem, Source.of(setting)
    values = np.concatenate([problem.measure(batch)[1] for batch in source.batches(samples)])
    bounds = (problem.statistic.low, problem.statistic.high) if source.guaranteed else None
    return mean_interval(values, bounds) if order == 1 else variance_interval(values), source.sampler.name


def _why_no_energy(problem: Problem) -> str | None:
    fits = isinstance(problem.settings.get("beta"), float)
    return None if fits else "it needs a weight exp(−βE), with a real parameter named beta"


def _beta_of(problem: Problem) -> Parameter:
    return next(each for each in problem.parameters if each.name == "beta")


def _energy_of(problem: Problem) -> Callable[[Array], Array]:
    """E, where the weight is exp(−βE) times something that β leaves alone."""
    beta, parameter = problem.settings["beta"], _beta_of(problem)
    step = max(parameter.low - beta, parameter.high - beta, key=abs)
    step = math.copysign(min(1.0, abs(step)), step)
    near, far = (varied(problem, beta=beta + share * step) for share in (0.5, 1.0))

    def energy(states: Array) -> Array:
        own, end, halfway = (
            problem.log_weight(states),
            far.log_weight(states),
            near.log_weight(states[:GROUPS]),
        )
        if not np.allclose((own + end)[:GROUPS], 2 * halfway, 1e-9, 1e-9 * (1 + np.abs(end).max())):
            raise InputError("there is no energy, since the log weight is not linear in beta")
        return (own - end) / step

    return energy


def _energy_moment(order: int, setting: Setting) -> float:
    """The derivatives of ln Z in β are −E[E] and Var[E]. They are taken by finite differences."""
    problem, reference = setting.problem, setting.required_truth().reference
    states = reference.draw(setting.stream, GROUPS) if reference.can_draw else None
    energies = _energy_of(problem)(problem.find_state(setting.budget) if states is None else states)  # type: ignore[arg-type]
    # The step is small beside 1/spread, so that higher moments do not show, and no smaller, for rounding.
    step = 0.005 / (1 + energies.std() + np.abs(energies).max() / math.sqrt(max(1, len(problem.variables))))
    beta, parameter = problem.settings["beta"], _beta_of(problem)
    inwards = int(beta - step < parameter.low) - int(beta + step > parameter.high)
    offsets = [0, inwards, 2 * inwards, 3 * inwards] if inwards else [0, -1, 1]
    others = (varied(problem, beta=beta + offset * step) for offset in offsets[1:])
    logs = [find_reference(each, setting.budget.limited(_WORK_FOR_MOMENTS)).log_count for each in others]
    fitted = np.polyfit(offsets, [0, *(log - reference.log_count for log in logs)], len(logs))[::-1]
    return float(-fitted[1] / step if order == 1 else max(0.0, 2 * fitted[2] / step**2))


def _sampled_energy(order: int, setting: Setting, samples: int | None) -> Sampled:
    source = Source.of(setting)
    values = np.concatenate(list(map(_energy_of(setting.problem), source.batches(samples))))
    return mean_interval(values) if order == 1 else variance_interval(values), source.sampler.name


def _why_no_local_chain(problem: Problem) -> str | None:
    fits = any(issubclass(each, LocalChain) and not each.why_not(problem) for each in SAMPLERS)
    return None if fits else "it needs a local Markov chain"


def _matrix(setting: Setting) -> tuple[Transitions, Array]:
    setting.required_truth()
    chain = setting.chain(LocalChain)
    moves, chances = explore(setting, chain, chain.start)
    if moves.drift(chances) > 1e-9:
        raise OutOfReach("the chain has the wrong stationary distribution")
    if chances.sum() < 1 - 1e-9:
        raise OutOfReach("the chain cannot reach every state, so it never mixes")
    return moves, chances


def _gap(setting: Setting) -> float:
    moves, chances = _matrix(setting)
    if (gap := moves.spectral_gap(chances, setting.budget)) < SMALLEST_GAP:
        raise OutOfReach("the gap is under 10⁻⁹")
    return gap


def _mixing_time(setting: Setting) -> float:
    moves, chances = _matrix(setting)
    if len(chances) > MOST_FOR_MIXING_TIME:
        raise OutOfReach(f"it has more than {MOST_FOR_MIXING_TIME:,} states")
    if (steps := moves.worst_start(chances, setting.budget)[0]) == math.inf:
        raise OutOfReach("it takes over 16 million steps")
    return steps


def _chosen_sampler(setting: Setting) -> Sampler:
    problem, chosen = setting.problem, built_in(setting.sampler)
    reference = setting.truth.reference if setting.truth else None
    kind = SAMPLERS[chosen.name] if chosen.name else default_sampler(problem, reference is not None)
    return kind(problem, chosen.options, reference, setting.budget)


def _exact_trials(setting: Setting) -> float:
    if (log_scale := _chosen_sampler(setting).log_scale) is None:
        raise OutOfReach("the sampler's rate of acceptance has no formula")
    return math.exp(min(700.0, log_scale - setting.required_truth().reference.log_count))


def _sampled_trials(setting: Setting, trials: int | None) -> Sampled:
    sampler, hits = _chosen_sampler(setting), 0
    blocks = math.ceil(trials / sampler.block_size) if trials else _BLOCKS_FOR_A_RATE
    for number in range(blocks):
        setting.budget.check()
        if (block := sampler.draw(setting.stream.child(number))).accepted is None:
            raise OutOfReach(f"{sampler.name} rejects nothing, so its cost is in seconds")
        hits += block.accepted_before(sampler.block_size)
    if not hits:
        raise OutOfReach(f"{sampler.name} accepted nothing")
    low, high = chance_interval(float(hits), float(made := blocks * sampler.block_size), ALPHA)
    return Interval(made / hits, 1 / high, 1 / low, True), sampler.name


def _sampled_seconds(setting: Setting, _: int | None) -> Sampled:
    """Processor time, a block to each group. A chain pays for all the steps that it needs to mix."""
    sampler, seconds, samples = Source.of(setting).sampler, [], []
    for number in range(1 + GROUPS):
        setting.budget.check()
        began = work_clock()
        samples.append(len(sampler.draw(setting.stream.child(2, number)).samples))
        seconds.append(work_clock() - began)
    spent, made = np.array(seconds[1:]), np.array(samples[1:])  # the first block may have compiled a kernel
    if not (made.sum() and spent.sum()):
        raise OutOfReach(f"{sampler.name} could not be timed")
    cost = float(spent.sum() / made.sum())
    error = mean_interval(spent / cost / made.mean() - made / made.mean()).high  # of the cost's logarithm
    return Interval(cost, cost * math.exp(-error), cost * math.exp(error)), sampler.name


QUANTITIES = {
    each.name: each
    for each in (
        Quantity("ln Z", lambda setting: setting.required_truth().reference.log_count, _estimated_log_count),
        Quantity("mean", partial(_statistic_moment, 1), partial(_sampled_statistic, 1), title="mean of {}"),
        Quantity(
            "variance", partial(_statistic_moment, 2), partial(_sampled_statistic, 2), title="variance of {}"
        ),
        Quantity("energy", partial(_energy_moment, 1), partial(_sampled_energy, 1), _why_no_energy),
        Quantity("energy variance", partial(_energy_moment, 2), partial(_sampled_energy, 2), _why_no_energy),
        Quantity("spectral gap", _gap, None, _why_no_local_chain, is_cost=True),
        Quantity("mixing time", _mixing_time, None, _why_no_local_chain, is_cost=True),
        Quantity("trials per sample", _exact_trials, _sampled_trials, is_cost=True),
        Quantity("seconds per sample", None, _sampled_seconds, is_cost=True),
    )
}
