"""Propp and Wilson's coupling from the past, for systems of two spins and for ferromagnetic Potts models.

The samples are exact. One costs fewer than four times the sweeps from which the bounds first agree, and a
sweep is linear in the edges. Past a phase transition, that can be exponentially many sweeps. Where a
pilot finds it slow, an Ising model whose neighbours attract has its bonds bounded in place of its spins.
With more than two spins, only bonds can be bounded.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.counts import listing, plural
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.moves import Move, Moves
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import UNKNOWN, Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial, block_size_for
from tallyscope.engine.models.spins.random_cluster import UNDECIDED, RandomCluster, sweep_bonds
from tallyscope.engine.models.spins.spins import SpinSystem
from tallyscope.engine.samplers.local_fields import local_fields
from tallyscope.engine.samplers.replay import uniform_at, word_at
from tallyscope.engine.samplers.single_site import two_spin_table

_USUAL_SWEEPS, _SLOW_SWEEPS, _PILOT_TRIALS = 64, 512, 2
_PILOT = Stream(0)  # so that the choice between spins and bonds does not depend on the seed
_MOST_WORK = 2.0  # nominal seconds for a draw's longest attempt
_MOST_SEARCHING = 10.0  # nominal seconds of one draw, for which the size of the graph is no guide
_MOST_SWEEPS = 1 << 20
_MOST_MOVES = 16  # of one attempt


@dataclass(frozen=True, eq=False)
class Bounded(Move):
    """The state is UNKNOWN where the two bounds differ."""

    history: Array  # a row for each move so far: its attempt's sweeps, sweeps ago, and both bounds' 1s
    bonds: int = 0  # how many there can be, if the bounds are on bonds
    bonded: Array | None = None  # then, the graph's edges that both bounds have
    unsettled: Array | None = None  # and the vertices at the ends of those that only one has


@SAMPLERS.add
class CouplingFromThePast(Sampler):
    """Heat-bath sweeps carry a lower and an upper bound on every start, from ever further back to time 0.

    If neighbours attract, the bounds are the chains from all 0 and all 1. Across an edge that repels,
    each bound is updated from the other, which is the bounding chain. Each restart reuses the same
    random numbers, and no draw is abandoned: either shortcut would favour states that are quick to reach.
    """

    name = "cftp"
    title = "Coupling from the past"
    summary = "Runs every start at once from further and further back, until they all agree at time 0."
    kind = Kind.EXACT
    rank = 45
    couples_all_starts = True
    parameters = (
        Parameter("sweeps", int, None, "How far back a draw may go before the whole job gives up.", 2, 1e12),
    )
    problem: SpinSystem
    _kernel: Any
    _tables: tuple[Any, ...]

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        if not isinstance(problem, SpinSystem) or len(problem.log_phi) < 2:
            return "it needs the Ising or Potts model, or independent sets"
        if len(problem.log_phi) > 2 and RandomCluster.of(problem) is None:
            return "with over two spins, neighbours must attract, and fields and pins favour one colour"
        return None if np.isfinite(problem.log_phi).all(axis=1).any() else "its starts might never agree"

    def prepare(self) -> None:
        self.some_state()
        self._most_searching = math.inf if self.options["sweeps"] else _MOST_SEARCHING
        self._clusters = RandomCluster.of(self.problem)
        if len(self.problem.log_phi) == 2:
            self._bound_spins()
            may_switch = self._clusters and (self.options["sweeps"] or math.inf) > _SLOW_SWEEPS
            self._clusters = self._clusters if may_switch and self._is_slow() else None
        if self._clusters:
            self._kernel, self._tables = sweep_bonds, self._clusters.tables
            self._widest = np.full(len(self._clusters.ends), UNDECIDED)
            self._sweep_work = self._clusters.sweep_work
        self.block_size = block_size_for(_USUAL_SWEEPS * self._sweep_work)
        affordable = 2 ** math.floor(math.log2(min(_MOST_WORK / self._sweep_work, _MOST_SWEEPS)))
        self.options["sweeps"] = self.options["sweeps"] or max(2 * _SLOW_SWEEPS, affordable)

    def _bound_spins(self) -> None:
        problem, own = self.problem, self.problem.site_logs()
        fields = None if problem.couplings is None else local_fields(problem, problem.factors())
        if fields is None:
            self._kernel = _sweep
            self._tables = self._tables_by_count(own)
            self._attracts = self._tables[-1]
        else:
            self._kernel, self._tables = _sweep_by_fields, fields
            self._attracts = bool((fields.slopes >= 0).all())
        self._widest = (own[:, 0] == -np.inf) + UNDECIDED * (own[:, 1] > -np.inf)
        self._sweep_work = (1e-8 + 3e-9 * len(own) + 1e-9 * len(problem.links)) * (1 if fields is None else 4)

    def _is_slow(self) -> bool:
        return any(sweeps > _SLOW_SWEEPS for sweeps, *_ in self._attempts(_PILOT, np.arange(_PILOT_TRIALS)))

    def _tables_by_count(self, own: Array) -> tuple[Any, ...]:
        """Where all edges are alike, a spin's chance depends only on how many neighbours are 1."""
        neighbours, log_phi = self.problem.shape.neighbours(), self.problem.log_phi
        firsts, logs = two_spin_table(neighbours.lengths, own, log_phi)
        # Only a vertex whose spin is forced can have no weight left, beside neighbours that cannot occur.
        forced = np.zeros(len(logs))
        for vertex in np.flatnonzero(own[:, 0] == -np.inf).tolist():
            forced[firsts[vertex] : firsts[vertex] + len(neighbours.row(vertex)) + 1] = 1.0
        totals = log_sum(logs)
        chances = np.where(totals > -np.inf, np.exp(logs[:, 1] - np.nan_to_num(totals)), forced)
        attracts = bool(log_phi[0, 0] + log_phi[1, 1] >= 2 * log_phi[0, 1])
        return *(part.astype(np.uint32) for part in (*neighbours, firsts)), chances, attracts

    def _attempts(
        self, stream: Stream, trials: Array, stops: int = 1, sweeps: int = 2
    ) -> Iterator[tuple[int, int, Array, Array]]:
        """(sweeps, sweeps still to go, trials, their bounds), doubling for the trials that stay undecided.

        Each attempt yields at its start, and at so many stops, of which the last is time 0.
        """
        seed, searched = stream.key()[0], 0.0
        while len(trials):
            if sweeps > (self.options["sweeps"] or math.inf):
                raise OutOfReach(
                    f"starts still disagree from {sweeps // 2:,} sweeps back; raise the option sweeps"
                )
            if sweeps > 2 * _SLOW_SWEEPS and len(trials) > 1:  # one at a time, to give up sooner
                for trial in trials[:, None]:
                    yield from self._attempts(stream, trial, stops, sweeps)
                return
            bounds = np.tile(self._widest, (len(trials), 1))
            yield sweeps, sweeps, trials, bounds
            for since, until in pairwise(range(sweeps, -1, -max(1, sweeps // stops))):
                for first, last in self.budget.spans(since - until, self._sweep_work * len(trials)):
                    self.budget.spend((last - first) * self._sweep_work * len(trials))
                    searches = self._kernel(seed, *self._tables, since - first, since - last, trials, bounds)
                    self.budget.spend(searches or 0.0)
                    if (searched := searched + (searches or 0.0) / len(trials)) > self._most_searching:
                        raise OutOfReach(
                            "its clusters take too long to search; set the option sweeps to go on"
                        )
                yield sweeps, until, trials, bounds
            trials, sweeps = trials[(bounds == UNDECIDED).any(axis=1)], 2 * sweeps

    def draw(self, stream: Stream) -> Block:
        ends = np.empty((self.block_size, len(self._widest)), self.problem.dtype)
        for _, ago, trials, bounds in self._attempts(stream, np.arange(self.block_size)):
            if not ago:
                ends[trials] = bounds & 1
        if self._clusters:
            spins = [self._clusters.spins(bonds, stream.child(trial)) for trial, bonds in enumerate(ends)]
            return Block(np.array(spins, self.problem.dtype))
        return Block(ends)

    def explain(self, stream: Stream, index: int) -> Trial:
        states, rows = [], []
        for sweeps, ago, _, (bounds,) in self._attempts(stream, np.array([index]), _MOST_MOVES):
            states.append(np.where(bounds == UNDECIDED, UNKNOWN, bounds & 1).astype(self.problem.dtype))
            rows.append((sweeps, ago, np.count_nonzero(bounds & 1), np.count_nonzero(bounds)))
        history, nouns, bonds = np.array(rows), ("vertex", "vertices"), 0
        if not self._clusters:
            rule = (
                "The lowest and highest starts share their random numbers, and trap all others between them."
                if self._attracts
                else "A bounding chain marks each vertex that could still depend on the start."
            )
        else:
            rule = "Here the bounds are on bonds, from none and from all. Each cluster then gets a spin."
            spins = self._clusters.spins(states[-1], stream.child(index)).astype(self.problem.dtype)
            all_bonds, states = states, [np.full_like(spins, UNKNOWN)] * (len(states) - 1) + [spins]
            nouns, bonds = ("bond", "bonds"), len(self._widest)
        state = states[-1]

        def move_at(move: int) -> Bounded:
            sweeps, ago, low, high = rows[move]
            undecided = f"{plural(int(high - low), *nouns)} undecided"
            news = f"At time −{ago:,}: {undecided}." if ago else f"At time 0: {undecided}."
            begun = f"Started {sweeps:,} sweeps back{', with the same random numbers' if sweeps > 2 else ''}."
            drawn = self._drawn(all_bonds[move]) if bonds else ()
            return Bounded(states[move], (rule, begun, news), history[: move + 1], bonds, *drawn)

        left = [f"{high - low:,} from {sweeps:,}" for sweeps, ago, low, high in rows[:-1] if not ago][-3:]
        sentences = (
            rule,
            *([f"{nouns[1].capitalize()} left undecided: {listing(left)} sweeps back."] if left else []),
            f"From {plural(sweeps, 'sweep')} back, every start ends at {self.problem.state_text(state)}.",
        )
        at_an_end = history[:, 1] % history[:, 0] == 0
        return Trial(state, sentences, moves=Moves(np.where(at_an_end, 0.4, 0.17), move_at))

    def _drawn(self, bonds: Array) -> tuple[Array, Array]:
        """What `Bounded` shows of them. Those past the links lead to the ghost."""
        ends, links = self.problem.shape.ends, self.problem.links
        edges, bonds = np.flatnonzero(ends[:, 0] != ends[:, 1]), bonds[: len(links)]
        return edges[bonds == 1], np.unique(links[bonds == UNKNOWN])


@kernel
def _sweep(
    seed: int,
    starts: Array,
    neighbours: Array,
    firsts: Array,
    chances: Array,
    attracts: bool,
    since: int,
    until: int,
    trials: Array,
    bounds: Array,
) -> None:
    """The sweeps from `since` before time 0 to `until` before it."""
    for row in range(len(trials)):
        own_seed, spins = word_at(seed, trials[row]), bounds[row]
        for ago in range(since, until, -1):
            for vertex in range(len(spins)):
                ones = 0
                for edge in range(starts[vertex], starts[vertex + 1]):
                    ones += spins[neighbours[edge]]
                fewest = chances[np.uint64(firsts[vertex] + (ones & 0xFFFFFFFF))]
                most = chances[np.uint64(firsts[vertex] + (ones >> 32))]
                low, high = (fewest, most) if attracts else (most, fewest)
                chance = uniform_at(own_seed, ago * len(spins) + vertex)
                spins[vertex] = (chance < low) + UNDECIDED * (chance < high)


@kernel
def _sweep_by_fields(
    seed: int,
    starts: Array,
    neighbours: Array,
    slopes: Array,
    own: Array,
    since: int,
    until: int,
    trials: Array,
    bounds: Array,
) -> None:
    """The same where each edge has its own coupling. A spin is 1 if its field beats a logistic variate."""
    for row in range(len(trials)):
        own_seed, spins = word_at(seed, trials[row]), bounds[row]
        for ago in range(since, until, -1):
            for vertex in range(len(spins)):
                low = high = own[vertex, 1] - own[vertex, 0]
                for edge in range(starts[vertex], starts[vertex + 1]):
                    spin = spins[neighbours[edge]]
                    one, other = slopes[edge] * (spin & 1), slopes[edge] * (spin >> 32)
                    low, high = low + min(one, other), high + max(one, other)
                chance = max(uniform_at(own_seed, ago * len(spins) + vertex), 2.0**-54)
                variate = math.log(chance / (1.0 - chance))
                spins[vertex] = (variate < low) + UNDECIDED * (variate < high)
