"""Matchings of two sides in which no two people would both rather have each other."""

from functools import cached_property
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.problem import MODELS, Problem, Statistic
from tallyscope.engine.instances.preferences import Preferences
from tallyscope.engine.models.stable_matchings.rotations import (
    UNMATCHED,
    Rotations,
    Side,
    deferred_acceptance,
    places_in,
)

MOST_A_SIDE = 1000


@MODELS.add
class StableMatchings(Problem):
    """The stable matchings of a marriage problem, all of one weight."""

    name = "stable-matchings"
    title = "Stable matchings"
    summary = "Ways to pair two sides so that no two people would both rather have each other."
    rank = 10
    instance_type = Preferences
    instance: Preferences
    noun = "matching"
    weighted = False
    log_ceiling = 0.0

    def __init__(self, instance: Preferences, **settings: Any):
        super().__init__(instance, **settings)
        people, others = len(instance.first), len(instance.second)
        if not 1 <= min(people, others) <= max(people, others) <= MOST_A_SIDE:
            raise InputError(
                f"each side needs from 1 to {MOST_A_SIDE:,} people, not {people:,} and {others:,}"
            )
        self.variables, self.sizes = instance.first, np.full(people, others + 1)
        self._first = Side.of(instance.first_lists, instance.second_lists)
        self._second = Side.of(instance.second_lists, instance.first_lists)
        self.places = places_in(instance.first_lists, others)
        self._other_places = places_in(instance.second_lists, people)
        self._choices = np.argsort(self.places, axis=1, kind="stable").astype(np.int32)
        self._mutual = self._first.places < others
        self.statistic = self._sum_of_ranks()
        listed = len(instance.first_lists.items) + len(instance.second_lists.items)
        if listed > 2 * self._mutual.sum():
            self.notes = ("Two people can be matched only if each lists the other.",)

    def _sum_of_ranks(self) -> Statistic:
        """Clipped to what stable matchings reach, which keeps the histogram narrow."""
        ranks = (self.places + 1) % self.width
        extremes = (
            deferred_acceptance(self._first, self._second)[0],
            deferred_acceptance(self._second, self._first)[1],
        )
        best, worst = (ranks[np.arange(len(ranks)), partners][:, None] for partners in extremes)
        return Statistic.summing("first side's total rank", np.clip(ranks, best, worst))

    @cached_property
    def values(self) -> Array:
        return np.append(np.arange(self.width - 1), UNMATCHED)

    @cached_property
    def rotations(self) -> Rotations:
        """The rotations, whose closed sets are the stable matchings."""
        return Rotations(self._first, self._second)

    def value_label(self, variable: int, value: int) -> str:
        return "nobody" if value == UNMATCHED else self.instance.second[value]

    def describe(self) -> str:
        return f"{len(self.instance.first):,} and {len(self.instance.second):,} people"

    def unpinned_site_logs(self) -> Array:
        return np.where(self._mutual | (self.values == UNMATCHED), 0.0, -np.inf)

    def _faults(self, states: Array) -> Array:
        faults = np.full((len(states), 2), -1, np.int32)
        suitors = np.empty(self.width, np.int32)
        states = np.ascontiguousarray(states, np.int32)
        _find_faults(self.places, self._other_places, self._choices, states, suitors, faults)
        return faults

    def weigh(self, states: Array) -> Array:
        return np.where(self._faults(states)[:, 0] < 0, 0.0, -np.inf)

    def fault(self, state: Array) -> tuple[int, int] | None:
        """A pair that is matched but cannot be, or else one that would rather be matched."""
        person, other = self._faults(state[None])[0].tolist()
        return None if person < 0 else (person, other)

    def broken_constraint(self, state: Array) -> str:
        person, other = self._faults(state[None])[0].tolist()
        name, other_name = self.variables[person], self.instance.second[other]
        if state[person] != other:
            return f"{name} and {other_name} would both rather have each other"
        if self._mutual[person, other]:
            return f"{self.variables[int(np.argmax(state == other))]} and {name} both have {other_name}"
        if self.places[person, other] == self.width - 1:
            return f"{name} does not list {other_name}"
        return f"{other_name} does not list {name}"

    def find_state(self, budget: Budget) -> Array | None:
        """The best for the first side, of those that obey the pins."""
        rotations, done = self.rotations, 0
        for person, partner in self.pins.items():
            done |= rotations.needed_for(person, partner)
        state = np.array([[rotations.partner_after(p, done) for p in range(len(self.variables))]], self.dtype)
        return state[0] if self.obeys_pins(state)[0] else None


@kernel
def _find_faults(
    places: Array, other_places: Array, choices: Array, states: Array, suitors: Array, faults: Array
) -> None:
    # suitors[q] is the place of q's partner in q's list: anybody above it would be welcome.
    people, others = len(places), len(other_places)
    for sample in range(len(states)):
        for other in range(others):
            suitors[other] = people
        for person in range(people):
            other = states[sample, person]
            if other >= 0:
                place = other_places[other, person]
                if suitors[other] < people or place == people or places[person, other] == others:
                    faults[sample, 0], faults[sample, 1] = person, other
                    break
                suitors[other] = place
        for person in range(people):
            if faults[sample, 0] >= 0:
                break
            for other in choices[person]:
                if other == states[sample, person] or places[person, other] == others:
                    break
                if other_places[other, person] < suitors[other]:
                    faults[sample, 0], faults[sample, 1] = person, other
                    break
