"""Glauber dynamics and Metropolis: pick a variable at random, and redraw it given the others.

Both are reversible, with μ stationary. Neither is promised to mix soon, or under hard constraints to
reach every state. An update reads only the tables or clauses that hold its variable.
"""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows, offsets
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import (
    MAY_BE_REDUCIBLE,
    HasCubes,
    HasSiteCaution,
    HasTwoSpins,
    factors_of,
)
from tallyscope.engine.core.chain import LocalChain
from tallyscope.engine.core.counts import listing, percent
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.moves import Moves, Proposed
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.sampler import SAMPLERS, Trial
from tallyscope.engine.instances.connectivity import components
from tallyscope.engine.samplers import single_site_kernels as kernels
from tallyscope.engine.samplers.by_weighing import FEWEST_REPLICAS, update_sites, update_work
from tallyscope.engine.samplers.local_fields import GAINS, LocalFields, local_fields, update_by_fields

Update = Callable[[Array, int, Array, Array], None]  # key, steps, states, trace
_NO_TRACE = np.empty(0, np.int64)
_MOST_STATES_TO_EXPLORE = 2000


class SingleSiteChain(LocalChain):
    """A chain that changes at most one variable in each step."""

    most_changed = 1
    rule: ClassVar[int]
    rule_sentence: ClassVar[str]

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        if isinstance(problem, HasCubes):
            return None if problem.deciding_cubes() else "it cannot honour hidden variables or XOR lines"
        return (
            None
            if problem.is_opaque or factors_of(problem)
            else "it needs a formula, or a weight made of local tables"
        )

    @classmethod
    def caution(cls, problem: Problem, reference: Reference | None) -> str | None:
        doubt = problem.single_site_caution() if isinstance(problem, HasSiteCaution) else MAY_BE_REDUCIBLE
        try:
            states = (
                reference.states(_MOST_STATES_TO_EXPLORE, Budget(work=0.3)) if doubt and reference else None
            )
        except OutOfReach:
            states = None
        if states is None:
            return doubt
        islands = _islands(states)
        return (
            f"its moves split the {len(states):,} states into {islands:,} unconnected groups"
            if islands > 1
            else None
        )

    def prepare(self) -> None:
        problem = self.problem
        cubes = problem.deciding_cubes() if isinstance(problem, HasCubes) else None
        if cubes:
            self._kernel = self._on_formula(*cubes)
        else:
            self._kernel = self._on_factors(np.asarray) if factors_of(problem) else self._on_weights()
        super().prepare()

    def with_tables(self, change: Callable[[Array], Array]) -> Self:
        """A chain, good only for `walk`, on the problem whose tables of log weights are so changed."""
        changed = copy.copy(self)
        changed._kernel = self._on_factors(change)
        return changed

    def coupled(self) -> Self:
        """The quicker kernels toss a coin to flip, which would swap two spins that differ."""
        coupled = copy.copy(self)
        if factors := factors_of(self.problem):
            coupled._kernel = coupled._on_tables(factors, by_race=True)
        return coupled

    def moves_from(self, states: Array) -> Iterator[tuple[Array, Array]]:
        for variable in range(states.shape[1]):
            for value, chances in enumerate(self.moves(states, variable).T):
                after = states.copy()
                after[:, variable] = value
                yield after, chances / states.shape[1]

    def chances(self, currents: Array, logs: Array) -> Array:
        """For rows of log weights of a variable's values, the chance of moving to each."""
        chances = np.array(logs, np.float64, order="C")
        kernels.move_chances(self.rule, currents.astype(np.int64), chances)
        return chances

    def moves(self, states: Array, variable: int) -> Array:
        """The chance of each value once this variable is picked, for each state."""
        size = self.problem.sizes[variable]
        variants = np.repeat(states, size, axis=0)
        variants[:, variable] = np.tile(np.arange(size), len(states))
        return self.chances(states[:, variable], self.problem.log_weight(variants).reshape(-1, size))

    def _flip_chances(self, logs: Array) -> Array:
        """For each pair of log weights, the chance of leaving 0 and then of leaving 1."""
        currents = np.tile([0, 1], len(logs))
        return self.chances(currents, np.repeat(logs, 2, axis=0))[np.arange(len(currents)), 1 - currents]

    def _on_weights(self) -> Update:
        heat_bath, self.fewest_replicas = self.rule == kernels.HEAT_BATH, FEWEST_REPLICAS
        self.step_work = update_work(self.problem) * (self.problem.width - 1 if heat_bath else 1)
        return partial(update_sites, self.problem, heat_bath)

    def _on_formula(self, rows: Rows, some_must_hold: bool) -> Update:
        flips = self._flip_chances(self.problem.site_logs())
        starts, uses = (part.astype(np.uint32) for part in Rows.grouping(rows.items, rows.owners, len(flips)))
        self.step_work = 2e-8 + 1e-9 * len(uses) / self.sweep
        return lambda key, steps, states, trace: kernels.update_formula(
            key,
            some_must_hold,
            starts,
            uses,
            flips,
            steps,
            np.empty(rows.size, np.int32),
            states,
            trace,
        )

    def _on_factors(self, change: Callable[[Array], Array]) -> Update:
        problem, factors = self.problem, factors_of(self.problem)
        assert factors is not None
        if isinstance(problem, HasTwoSpins) and (spins := problem.two_spins()):
            return self._on_two_spins(spins[0], change(spins[1]))
        factors = replace(factors, logs=change(factors.logs))
        fields = local_fields(problem, factors)
        return self._on_tables(factors) if fields is None else self._on_local_fields(fields)

    def _on_local_fields(self, fields: LocalFields) -> Update:
        gains = np.column_stack([np.zeros(len(GAINS)), GAINS])
        flips = self._flip_chances(gains)[::2].copy()
        flips[[0, -1]] = 0.0, 1.0
        self.step_work = 8e-9 + 1e-9 * len(fields.slopes) / self.sweep
        return lambda key, steps, states, trace: update_by_fields(
            key, self.rule, *fields, flips, steps, np.empty(2), states, trace
        )

    def _on_two_spins(self, neighbours: Rows, log_phi: Array) -> Update:
        firsts, logs = two_spin_table(neighbours.lengths, self.problem.site_logs(), log_phi)
        near, starts, others, flips, gates = kernels.two_spin_arrays(
            neighbours, 2 * firsts, self._flip_chances(logs)
        )
        self.step_work = 4e-9 + 1e-9 * len(others) / self.sweep
        return lambda key, steps, states, trace: kernels.update_two_spins(
            key, near, starts, others, flips, gates, steps, np.zeros(len(near) + 1, np.uint8), states, trace
        )

    def _on_tables(self, factors: Factors, by_race: bool = False) -> Update:
        problem, scopes = self.problem, factors.scopes
        uses = Rows.grouping(scopes.items, scopes.owners, len(problem.sizes))
        tables = (
            problem.sizes,
            problem.site_logs(),
            *uses,
            *scopes,
            factors.strides,
            factors.offsets,
            factors.logs,
        )
        self.step_work = problem.width * (1e-8 + 2e-9 * len(scopes.items) / self.sweep)
        return lambda key, steps, states, trace: kernels.update_tables(
            key, self.rule, by_race, *tables, steps, np.empty(problem.width), states, trace
        )

    def update(self, states: Array, steps: int, stream: Stream) -> None:
        self._kernel(stream.key(), steps, states, _NO_TRACE)

    def explain_move(self, state: Array, stream: Stream) -> Trial:
        problem, after, trace = self.problem, state.copy(), np.zeros(1, np.int64)
        if not len(state):
            return Trial(after, ("There is no variable to update.",))
        self._kernel(stream.key(), 1, after[None], trace)
        variable = int(trace[0])
        chances, label = self.moves(state[None], variable)[0], partial(problem.value_label, variable)
        name, old, new = problem.variables[variable], int(state[variable]), int(after[variable])
        candidate, accepted = after.copy(), None
        if self.rule == kernels.METROPOLIS:
            acceptances = np.minimum(chances * len(chances), 1.0)
            value = candidate[variable] = (
                _proposal_behind_stay(old, acceptances, stream) if new == old else new
            )
            odds = (
                "That is no change" if value == old else f"{self.rule_sentence} {percent(acceptances[value])}"
            )
            reason, accepted = f"Proposed {label(value)}. {odds}.", value == new
        else:
            each = [f"{percent(chances[x])} for {label(int(x))}" for x in np.flatnonzero(chances)]
            reason = f"{self.rule_sentence} {listing(each, 4)}."
        sentences = (
            f"Picked {name} at random. It is {label(old)}.",
            reason,
            f"{name} {'stays' if new == old else 'becomes'} {label(new)}.",
        )
        moves = Moves.of(
            Proposed(state, sentences[:2], state, None if accepted is None else candidate, None, (variable,)),
            Proposed(after, sentences, state, candidate, accepted is not False, (variable,)),
        )
        return Trial(after, sentences, accepted, variables=(variable,), moves=moves)


def _proposal_behind_stay(current: int, acceptances: Array, stream: Stream) -> int:
    """One coin both proposes and accepts, so a stay is put down to each proposal by its share."""
    shares = np.where(np.arange(len(acceptances)) == current, 1.0, 1.0 - acceptances)
    return int(stream.child(0).generator().choice(len(shares), p=shares / shares.sum()))


def two_spin_table(degrees: Array, site_logs: Array, log_phi: Array) -> tuple[Array, Array]:
    """(firsts, logs): logs[firsts[v] + k] weighs the two spins of v when k of its neighbours are 1."""
    # Vertices alike in degree and own weights share their rows, which keeps the table in cache.
    rows = np.column_stack([degrees, site_logs])
    order = np.lexsort(rows.T[::-1])
    ranked, kind_of = rows[order], np.empty_like(order)
    fresh = np.append(True, (ranked[1:] != ranked[:-1]).any(axis=1))[: len(order)]
    kinds, kind_of[order] = ranked[fresh], np.cumsum(fresh) - 1
    lengths = kinds[:, 0].astype(np.int64) + 1
    firsts, kinds = offsets(lengths), np.repeat(kinds, lengths, axis=0)
    ones = np.arange(len(kinds)) - np.repeat(firsts[:-1], lengths)
    logs = kinds[:, 1:]
    for spin, number in enumerate((kinds[:, 0] - ones, ones)):
        logs += number[:, None] * np.where(number[:, None] > 0, log_phi[spin], 0.0)
    return firsts[kind_of], logs


def _islands(states: Array) -> int:
    """The number of groups that changes of one variable connect."""
    # Two states are neighbours if their fingerprints agree once some variable is left out.
    terms = states * np.random.default_rng(0).integers(1, 2**62, states.shape[1])
    without = terms.sum(axis=1, keepdims=True) - terms
    rows = np.argsort(without, axis=0)
    ranked = np.take_along_axis(without, rows, axis=0)
    same = ranked[1:] == ranked[:-1]
    return components(len(states), np.column_stack([rows[1:][same], rows[:-1][same]]))[0]


@SAMPLERS.add
class Glauber(SingleSiteChain):
    """The heat-bath chain, also called Gibbs sampling. It is reversible for μ."""

    name = "glauber"
    title = "Glauber dynamics"
    summary = "Picks a variable at random, and redraws it from its distribution given all the others."
    rank = 40
    rule = kernels.HEAT_BATH
    rule_sentence = "Given all the others, its chances are"


@SAMPLERS.add
class Metropolis(SingleSiteChain):
    """Uniform proposals with the Metropolis filter. It is reversible for μ."""

    name = "metropolis"
    title = "Metropolis"
    summary = "Proposes a uniform value for a random variable, and accepts with chance min(1, μ(y)/μ(x))."
    rank = 41
    rule = kernels.METROPOLIS
    rule_sentence = "Its chance is min(1, μ(y)/μ(x)) ="
