"""Karp–Luby–Madras: test clauses at random, so that a trial is short just where acceptance is rare.

The samples are exact, and each costs m tests of a clause on average, on m clauses.
"""

from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.counts import plural
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, below, pick, start, uniform
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial, block_size_for
from tallyscope.engine.models.formulas.dnf import Dnf
from tallyscope.engine.models.formulas.karp_luby import KarpLuby
from tallyscope.engine.samplers.replay import uniform_at, word_at

_PILOT_TRIALS = 12
_MOST_PILOT_PROBES = 10_000


@SAMPLERS.add
class KarpLubyMadras(Sampler):
    """A trial draws i and x as Karp–Luby does, probes random clauses until one holds, and accepts if it is i.

    If c clauses hold at x, that has chance 1/c and takes m/c probes, so a sample takes m probes on
    average whatever the overlap. A variable is drawn only when a probe reads it.
    """

    name = "karp-luby-madras"
    title = "Karp–Luby–Madras"
    summary = "Draws as Karp–Luby does, tests random clauses, and accepts if its own is the first to hold."
    kind = Kind.EXACT
    rank = 25
    problem: Dnf

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return KarpLuby.why_not(problem)

    def prepare(self) -> None:
        plain = KarpLuby(self.problem, {}, None, self.budget)
        self.log_scale, self.least_acceptance = plain.log_scale, plain.least_acceptance
        own, rows = self.problem.site_logs(), self.problem.cubes.rows
        self._tables = (plain.cumulative, *rows, np.exp(own[:, 1] - log_sum(own)))
        # A short pilot, the same for every seed, measures the overlap.
        probes, reads = self._probe(Stream(0), _PILOT_TRIALS, _MOST_PILOT_PROBES)[2:]
        finished = np.count_nonzero(probes)
        mean_probes = min(rows.size, probes.sum() / finished) if finished > 2 else rows.size
        self.usual_acceptance = mean_probes / rows.size
        probe_work = 1.5e-8 + 3e-9 * reads.sum() / max(1, probes.sum())
        self.trial_work = 3e-8 + 3e-9 * len(rows.items) / rows.size + probe_work * mean_probes
        self.block_size = block_size_for(self.trial_work + 1e-9 * len(own) * self.usual_acceptance)

    def _probe(self, stream: Stream, trials: int, most_probes: int = 2**62) -> Array:
        """Rows of each trial's own cube, the cube that held, its probes, and the literals that they read."""
        outcomes = np.zeros((4, trials), np.int64)
        known = np.full(len(self.problem.sizes), -1, np.int64)
        _probe(stream.key(), *self._tables, most_probes, known, outcomes)
        return outcomes

    def _states(self, stream: Stream, trials: Array, cubes: Array) -> Array:
        states = np.empty((len(trials), len(self.problem.sizes)), self.problem.dtype)
        _fill(stream.key(), *self._tables[1:], trials, cubes, states)
        return states

    def draw(self, stream: Stream) -> Block:
        drawn, held = self._probe(stream, self.block_size)[:2]
        kept = drawn == held
        return Block(lambda: self._states(stream, np.flatnonzero(kept), drawn[kept]), kept)

    def explain(self, stream: Stream, index: int) -> Trial:
        drawn, held, probes = self._probe(stream, index + 1)[:3, index].tolist()
        state = self._states(stream, np.array([index]), np.array([drawn]))[0]
        own, found = self.problem.cubes.clauses[[drawn, held]].tolist()
        sentences = (
            f"Chose C{own + 1} by its size, and x = {self.problem.state_text(state)} within it.",
            f"Tested clauses at random: after {plural(probes, 'probe')}, C{found + 1} held.",
            "Accepted: that is the clause that x came from."
            if own == found
            else f"Rejected: x came from C{own + 1}, so it is counted elsewhere.",
        )
        return Trial(state, sentences, own == found, {found: "first", own: "drawn"})


@inline
def _coin(seed: int, variable: Any, chances: Array) -> bool:
    return uniform_at(seed, variable) < chances[variable]


@kernel
def _probe(
    key: Array,
    cumulative: Array,
    starts: Array,
    codes: Array,
    chances: Array,
    most_probes: int,
    known: Array,
    outcomes: Array,
) -> None:
    # known[v] is 2 × trial + value, for the latest trial that drew v.
    rng = start(key)
    for trial in range(outcomes.shape[1]):
        seed = word_at(key[0], trial)
        rng, chance = uniform(rng)
        drawn = pick(cumulative, chance * cumulative[-1])
        for item in range(starts[drawn], starts[drawn + 1]):
            known[np.uint32(codes[item] >> 1)] = 2 * trial + (codes[item] & 1)
        probes, reads, cube, holds = 0, 0, 0, False
        while not holds:
            if probes == most_probes:
                return
            rng, cube = below(rng, len(cumulative))
            probes, holds = probes + 1, True
            for item in range(np.uint64(starts[cube]), np.uint64(starts[cube + 1])):
                variable, reads = np.uint32(codes[item] >> 1), reads + 1
                if known[variable] < 2 * trial:
                    known[variable] = 2 * trial + _coin(seed, variable, chances)
                if (known[variable] ^ codes[item]) & 1:
                    holds = False
                    break
        outcomes[0, trial], outcomes[1, trial] = drawn, cube
        outcomes[2, trial], outcomes[3, trial] = probes, reads
        most_probes -= probes


@kernel
def _fill(
    key: Array, starts: Array, codes: Array, chances: Array, trials: Array, cubes: Array, states: Array
) -> None:
    for row in range(len(trials)):
        seed = word_at(key[0], trials[row])
        for variable in range(len(chances)):
            states[row, variable] = _coin(seed, variable, chances)
        for item in range(starts[cubes[row]], starts[cubes[row] + 1]):
            states[row, codes[item] >> 1] = codes[item] & 1
