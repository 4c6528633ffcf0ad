"""Karp–Luby: sample the disjoint union of the clauses' solution sets, and reject it into their union.

The samples are exact. On m clauses at least 1/m of the trials are accepted. A trial costs at most the
formula's length, and 64 trials share each machine word.

Source: the first lecture of Stanford's Counting & Sampling (CS 263).
"""

import math
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.bits import column
from tallyscope.engine.core.counts import listing, percent
from tallyscope.engine.core.errors import NoSolutions
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, either, fill_bits, pick, start, uniform
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial, block_size_for
from tallyscope.engine.models.formulas.cubes import match_cube, merge_hits
from tallyscope.engine.models.formulas.dnf import Dnf


@SAMPLERS.add
class KarpLuby(Sampler):
    """A trial draws i with chance ∝ |A_i| and x from A_i, and accepts if no earlier clause holds at x.

    Each solution is accepted from exactly one clause, so P[accept] = |∪A_i| / Σ|A_i| ≥ 1/m.
    """

    name = "karp-luby"
    title = "Karp–Luby"
    summary = (
        "Draws a clause by its size and an assignment within it, and accepts if no earlier clause holds."
    )
    kind = Kind.EXACT
    rank = 10
    problem: Dnf

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if isinstance(problem, Dnf) else "it needs a formula in disjunctive normal form"

    def prepare(self) -> None:
        self.cube_logs = self.problem.cube_logs()
        largest = self.cube_logs.max(initial=-np.inf)
        if largest == -np.inf:
            raise NoSolutions
        self.cumulative = np.cumsum(np.exp(self.cube_logs - largest))
        self._log_total = self.log_scale = float(largest + np.log(self.cumulative[-1]))
        self.least_acceptance = 1 / len(self.cube_logs)
        own = self.problem.site_logs()
        self._chances = np.where(own[:, 0] == own[:, 1], 0.5, np.exp(own[:, 1] - log_sum(own)))
        forcing_work = 1e-8 * min(4, len(self.problem.cubes.rows.items) / len(self.cube_logs))
        self.block_size = block_size_for(self.problem.packed_work + forcing_work, least=64)

    def propose(self, stream: Stream) -> tuple[Array, Array]:
        """Packed assignments, and the cube that each was drawn from."""
        bits = np.empty((len(self._chances), self.block_size // 64), np.uint64)
        drawn = np.empty(self.block_size, np.uint32)
        fill_bits(stream.key(), self._chances, bits)
        _force_cubes(
            stream.child(0).key(), self.cumulative, *self.problem.cubes.rows, bits, drawn, *self._scratch()
        )
        return bits, drawn

    def accept(self, bits: Array, drawn: Array) -> Array:
        """The packed trials whose cube is the first that holds."""
        latest, earlier, words = self._scratch()
        _accept_first(*self.problem.cubes.rows, bits, drawn, latest, earlier, words)
        return words[0]

    def _scratch(self) -> tuple[Array, Array, Array]:
        cubes, trials = len(self.cumulative), self.block_size
        return (
            np.full(cubes, -1, np.int32),
            np.empty(trials, np.int32),
            np.zeros((3, trials // 64), np.uint64),
        )

    def draw(self, stream: Stream) -> Block:
        bits, drawn = self.propose(stream)
        keep = self.accept(bits, drawn)
        return Block.of_bits(bits, keep, self.block_size)

    def explain(self, stream: Stream, index: int) -> Trial:
        problem = self.problem
        bits, drawn = self.propose(stream)
        accepted = bool(column(self.accept(bits, drawn)[None], index)[0])
        state, cube = column(bits, index), int(drawn[index])
        clause, first = int(problem.cubes.clauses[cube]), int(problem.cubes.holding(state)[0])
        free = np.setdiff1d(np.arange(len(state)), [*problem.cubes.rows.row(cube) >> 1, *problem.pins])
        names = (
            listing([problem.variables[v] for v in free])
            if len(free) <= 4
            else f"the other {len(free):,} variables"
        )
        filled = f"Filled in {names} by coin flips" if len(free) else "That fixes every variable"
        sentences = (
            self._choice_sentence(cube, f"C{clause + 1}"),
            f"{filled}: x = {problem.state_text(state)}.",
            self._outcome_sentence(clause, first, accepted),
        )
        return Trial(state, sentences, accepted, {first: "first", clause: "drawn"})

    def _choice_sentence(self, cube: int, name: str) -> str:
        if self.problem.weighted or self._log_total > math.log(1e9):
            share = percent(math.exp(self.cube_logs[cube] - self._log_total))
            return f"Chose {name}: it has {share} of all pairs (clause, assignment)."
        size, total = round(math.exp(self.cube_logs[cube])), round(math.exp(self._log_total))
        return f"Chose {name}: it has {size:,} of the {total:,} pairs (clause, assignment)."

    def _outcome_sentence(self, clause: int, first: int, accepted: bool) -> str:
        if first == clause:
            return f"Accepted: C{clause + 1} is the first clause that x satisfies."
        if accepted:
            return f"Accepted, wrongly: x also satisfies C{first + 1}, so it can be drawn twice over."
        return f"Rejected: x also satisfies C{first + 1}, which comes earlier, so x is counted there."


@inline
def _list_trials(drawn: Array, latest: Array, earlier: Array) -> int:
    """Make a list of trials for each cube, and return how many cubes there are up to the last one drawn."""
    cubes = 0
    for trial in range(len(drawn)):
        earlier[trial], latest[drawn[trial]] = latest[drawn[trial]], trial
        cubes = max(cubes, drawn[trial] + 1)
    return cubes


@kernel
def _force_cubes(
    key: Array,
    cumulative: Array,
    starts: Array,
    codes: Array,
    bits: Array,
    drawn: Array,
    latest: Array,
    earlier: Array,
    words: Array,
) -> None:
    rng, places, masks = start(key), words[0], words[1]
    for index in range(len(drawn)):
        rng, chance = uniform(rng)
        drawn[index] = pick(cumulative, chance * cumulative[-1])
    # Cube by cube, the work stays in one row at a time, and trials that share a word are set together.
    for cube in range(_list_trials(drawn, latest, earlier)):
        trial: Any = np.int64(latest[cube])
        size, place, mask = 0, -1, np.uint64(0)
        while trial >= 0:
            fresh, place = trial >> 6 != place, trial >> 6
            size, mask = (
                size + fresh,
                either(fresh, np.uint64(0), mask) | np.uint64(1) << np.uint64(trial & 63),
            )
            places[np.uint64(size - 1)], masks[np.uint64(size - 1)] = place, mask
            trial = np.int64(earlier[np.uint64(trial)])
        for item in range(starts[cube], starts[cube + 1] if size else 0):
            row, wanted = np.uint64(codes[item] >> 1), np.uint64(-(codes[item] & 1))
            for index in range(size):
                bits[row, places[index]] ^= (bits[row, places[index]] ^ wanted) & masks[index]


@kernel
def _accept_first(
    starts: Array, codes: Array, bits: Array, drawn: Array, latest: Array, earlier: Array, words: Array
) -> None:
    accepted, covered, hits = words[0], words[1], words[2]
    for cube in range(_list_trials(drawn, latest, earlier)):
        trial = latest[cube]
        while trial >= 0:
            index = np.uint64(trial >> 6)
            accepted[index] |= ~covered[index] & (np.uint64(1) << np.uint64(trial & 63))
            trial = earlier[np.uint64(trial)]
        match_cube(codes, starts[cube], starts[cube + 1], bits, hits)
        if merge_hits(hits, covered):
            break
