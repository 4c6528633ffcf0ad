"""Sequential importance sampling of perfect matchings: pair off one vertex at a time by a guess.

The weights' mean is an unbiased count, and the samples are approximate. A proposal is linear in the
edges.
"""

import math
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, pick, start, uniform
from tallyscope.engine.core.sampler import SAMPLERS, Sampler
from tallyscope.engine.models.matchings.pairing import PairingProblem, why_not_perfect
from tallyscope.engine.models.matchings.pairing_reference import PairingReference
from tallyscope.engine.samplers.exact import Exact
from tallyscope.engine.samplers.importance import ImportanceSampler


@SAMPLERS.add
class Importance(ImportanceSampler):
    """Approximate samples, by resampling among weighted guesses."""

    name = "importance"
    summary = (
        "Builds several matchings by guesswork, and keeps one with odds μ(x)/q(x). More leave less bias."
    )
    manner = "a pair at a time, guessing the odds of each pair"
    dead_end = "a vertex with no partner"
    problem: PairingProblem

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return why_not_perfect(problem)

    @classmethod
    def counts_beside(cls, sampler: Sampler) -> bool:
        """Also beside a formula's exact samples, whose pins are too slow for self-reduction."""
        by_formula = type(sampler) is Exact and isinstance(sampler.reference, PairingReference)
        return by_formula or super().counts_beside(sampler)

    def prepare(self) -> None:
        self._pairing = pairing = self.problem.trimmed_pairing(self.budget)
        weights, self._log_scale = pairing.balanced(self.budget)
        self._weights, self._masses = weights[pairing.incident.items], pairing.totals(weights)
        self.set_sweep(pairing.neighbours, 2e-8 * pairing.size + 2e-9 * len(pairing.neighbours.items))

    @property
    def log_ceiling(self) -> float:
        """The count's square is at most the adjacency matrix's permanent, and so its row sums' product."""
        return self._log_scale + float(np.log(self._masses).sum()) / 2

    def propose(self, stream: Stream, number: int) -> tuple[Array, Array]:
        """Each proposal's slots in the pairing's `incident` (−1 past a dead end), and its log weight."""
        pairing = self._pairing
        slots, logs = np.full((number, pairing.size // 2), -1, np.int32), np.empty(number)
        _propose(
            stream.key(),
            pairing.neighbours.starts.view(np.uint64),
            pairing.neighbours.items.view(np.uint32),
            self._weights,
            self._masses,
            self.order,
            np.empty(pairing.size),
            np.empty(pairing.size, np.int64),
            np.empty(2 * pairing.size + 1, np.uint32),
            np.empty(pairing.incident.lengths.max()),
            slots,
            logs,
        )
        return slots, logs + self._log_scale

    def states_of(self, choices: Array) -> Array:
        return self.problem.states_of(self._pairing, self._pairing.incident.items[choices])


@inline
def _take(
    starts: Array,
    others: Array,
    weights: Array,
    vertex: int,
    masses: Array,
    degrees: Array,
    urgent: Array,
    waiting: int,
) -> int:
    """Take a vertex out, which leaves its degree negative. Neighbours with one edge left become urgent."""
    degrees[vertex] = -1
    for slot in range(starts[vertex], starts[vertex + 1]):
        other = others[slot]
        masses[other] -= weights[slot]
        degrees[other] -= 1
        if degrees[other] == 1:
            urgent[waiting] = other
            waiting += 1
    return waiting


@kernel
def _propose(
    key: Array,
    starts: Array,
    others: Array,
    weights: Array,
    whole_masses: Array,
    order: Array,
    masses: Array,
    degrees: Array,
    urgent: Array,
    running: Array,
    slots: Array,
    logs: Array,
) -> None:
    """A partner's odds are its edge's balanced weight over the weight of the edges that it has left."""
    rng = start(key)
    for proposal in range(len(logs)):
        for vertex in range(len(order)):
            masses[vertex], degrees[vertex] = whole_masses[vertex], starts[vertex + 1] - starts[vertex]
        turn, waiting, log_weight = 0, 0, 0.0
        for pair in range(slots.shape[1]):
            while waiting and degrees[urgent[waiting - 1]] < 0:
                waiting -= 1
            while degrees[order[turn]] < 0:
                turn += 1
            vertex = np.int64(urgent[waiting - 1] if waiting else order[turn])  # type: ignore[assignment]
            waiting = _take(starts, others, weights, vertex, masses, degrees, urgent, waiting)
            first, total = np.int64(starts[vertex]), 0.0
            for slot in range(starts[vertex], starts[vertex + 1]):
                odds = weights[slot] / max(masses[others[slot]], 1e-12)
                total += odds if degrees[others[slot]] >= 0 else 0.0
                running[slot - starts[vertex]] = total
            if not total:
                log_weight = -math.inf
                break
            rng, chance = uniform(rng)
            chosen = first + pick(running[: np.int64(starts[vertex + 1]) - first], chance * total)
            partner: Any = np.int64(others[chosen])
            slots[proposal, pair] = chosen
            log_weight += math.log(total * max(masses[partner], 1e-12))
            waiting = _take(starts, others, weights, partner, masses, degrees, urgent, waiting)
        logs[proposal] = log_weight
