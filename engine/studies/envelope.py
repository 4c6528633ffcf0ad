"""Rejection sampling's picture: Cμ under ν."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from itertools import product

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.samplers.rejection import Darts, Rejection

_MOST_STATES, _DRAWS, _SLICE_POINTS = 256, 96, 240


class Extent(Enum):
    """Which states the picture shows: all, some draws, or a line through a density."""

    EVERY_STATE = auto()
    DRAWS = auto()  # from ν, each in units of its own ν(x)
    SLICE = auto()  # along the first coordinate of a continuous problem


@dataclass(frozen=True, eq=False)
class Envelope:
    """For each state shown, its chance of being proposed, and of being proposed and accepted."""

    extent: Extent
    states: Array
    proposed: Array  # ν
    accepted: Array  # Cμ
    log_constant: float  # ln C

    def places(self, darts: Darts) -> Array:
        """The bar on which each dart falls. If only some draws have bars, one with nearly its chance."""
        if self.extent is Extent.EVERY_STATE:
            return (darts.states[:, None] == self.states).all(axis=2).argmax(axis=1)
        chances = -np.minimum(self.accepted, 1).round(9)
        first, last = (np.searchsorted(chances, -darts.chances.round(9), side) for side in ("left", "right"))
        among_equals = first + (darts.heights * 1e6).astype(np.int64) % np.maximum(1, last - first)
        # Between two bars, it takes the one that leaves it on its own side of Cμ.
        return (among_equals - (darts.accepted & (first == last))).clip(0, len(chances) - 1)


def envelope_of(sampler: Rejection, seed: int) -> Envelope:
    """The picture for a rejection sampler."""
    problem, nu = sampler.problem, sampler.nu
    if not problem.discrete:
        extent, states = Extent.SLICE, _slice(sampler)
    elif np.log(problem.sizes).sum() < math.log(_MOST_STATES + 0.5):
        every = product(*(problem.values[:size].tolist() for size in problem.sizes))
        states = np.array(list(every), problem.dtype)
        extent, states = Extent.EVERY_STATE, states[nu.log_density(states) > -np.inf]
    else:
        extent, states = Extent.DRAWS, nu.draw(Stream(seed), _DRAWS)
    spans = sampler.budget.spans(len(states), nu.trial_work)
    logs = np.concatenate([sampler.log_chances(states[first:last]) for first, last in spans])
    if extent is Extent.DRAWS:
        order = np.argsort(-logs, kind="stable")
        states, logs = states[order], logs[order]
    proposed = np.ones(len(states)) if extent is Extent.DRAWS else np.exp(nu.log_density(states))
    accepted = proposed * np.exp(logs)
    return Envelope(extent, states, proposed, accepted, -sampler.log_scale)


def _slice(sampler: Rejection) -> Array:
    """Through a state of the problem, and as wide as ν reaches."""
    reach = sampler.nu.draw(Stream(0), 512)[:, 0]
    states = np.tile(sampler.some_state(), (_SLICE_POINTS, 1))
    states[:, 0] = np.linspace(reach.min(), reach.max(), _SLICE_POINTS)
    return states
