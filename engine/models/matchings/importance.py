"""Sequential importance sampling: pair off one vertex at a time by a guess, and weigh the result.

A proposal x has the weight μ(x)/q(x), or 0 at a dead end, and the weights' mean is the count.
"""

import copy
import math
from typing import Any, Self

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.counts import format_log, percent, plural
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, pick, start, uniform
from tallyscope.engine.core.sampler import SAMPLERS, Block, Kind, Sampler, Trial, block_size_for
from tallyscope.engine.models.matchings.pairing import Pairing, PairingProblem, why_not_perfect

_USUAL_CANDIDATES = 64
_WORK_A_CALL = 4e-3


class WeighedBlock(Block):
    """log_weights has a row for each trial, and a column for each candidate."""

    def __init__(
        self, problem: PairingProblem, pairing: Pairing, edges: Array, log_weights: Array, kept: Array
    ):
        accepted = kept > -np.inf
        super().__init__(lambda: problem.states_of(pairing, edges[accepted]), accepted)
        self.edges, self.log_weights, self.kept_log_weights = edges, log_weights, kept


@SAMPLERS.add
class Importance(Sampler):
    name = "importance"
    title = "Importance sampling"
    summary = (
        "Builds several matchings by guesswork, and keeps one with odds μ(x)/q(x). More leave less bias."
    )
    kind = Kind.APPROXIMATE
    rank = 45
    parameters = (
        Parameter("candidates", int, None, "Proposals for each sample. With 1, it is just q.", 1, 1e5),
    )
    problem: PairingProblem

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return why_not_perfect(problem)

    def prepare(self) -> None:
        from scipy.sparse import csgraph, csr_array

        self._pairing = pairing = self.problem.trimmed_pairing(self.budget)
        weights, self._log_scale = pairing.balanced(self.budget)
        self._weights, self._masses = weights[pairing.incident.items], pairing.totals(weights)
        # A sweep from one end leaves fewer vertices stranded than a scattered order does.
        starts, others = pairing.neighbours
        links = csr_array(
            (np.ones(len(others), bool), others.copy(), starts.astype(np.int32)), (pairing.size,) * 2
        )
        self._order = csgraph.reverse_cuthill_mckee(links, symmetric_mode=True)[::-1].astype(np.uint32)
        self._work = 2e-8 * pairing.size + 2e-9 * len(others)
        if self.options["candidates"] is None:
            self.options["candidates"] = int(np.clip(_WORK_A_CALL / self._work, 1, _USUAL_CANDIDATES))
        self.block_size = block_size_for(self._work * self.options["candidates"])

    @property
    def log_ceiling(self) -> float:
        """The count's square is at most the adjacency matrix's permanent, and so its row sums' product."""
        return self._log_scale + float(np.log(self._masses).sum()) / 2

    def backwards(self) -> Self:
        """The sampler that sweeps from the other end, and so makes other mistakes."""
        opposed = copy.copy(self)
        opposed._order = self._order[::-1].copy()
        return opposed

    def _propose(self, stream: Stream, number: int) -> tuple[Array, Array]:
        """Each proposal's slots in the pairing's `incident` (−1 past a dead end), and its log weight."""
        pairing = self._pairing
        slots, logs = np.full((number, pairing.size // 2), -1, np.int32), np.empty(number)
        _propose(
            stream.key(),
            pairing.neighbours.starts.view(np.uint64),
            pairing.neighbours.items.view(np.uint32),
            self._weights,
            self._masses,
            self._order,
            np.empty(pairing.size),
            np.empty(pairing.size, np.int64),
            np.empty(2 * pairing.size + 1, np.uint32),
            np.empty(pairing.incident.lengths.max()),
            slots,
            logs,
        )
        return slots, logs + self._log_scale

    def draw(self, stream: Stream) -> WeighedBlock:
        size, candidates, generator = self.block_size, self.options["candidates"], stream.generator()
        at_once, trials = max(1, int(_WORK_A_CALL / (self._work * size))), np.arange(size)
        best, kept = np.full(size, -np.inf), np.full(size, -np.inf)
        chosen, all_logs = np.empty((size, self._pairing.size // 2), np.int32), []
        for done in range(0, candidates, at_once):
            self.budget.check()
            number = min(at_once, candidates - done)
            slots, logs = self._propose(stream.child(done), size * number)
            all_logs.append(logs.reshape(size, number))
            # With Gumbel noise added to the log weights, the largest is a draw by weight.
            scores = logs + generator.gumbel(size=len(logs)) if candidates > 1 else logs
            winners = trials * number + scores.reshape(size, number).argmax(axis=1)
            better = scores[winners] >= best
            winners = winners[better]
            best[better], kept[better], chosen[better] = scores[winners], logs[winners], slots[winners]
        edges = np.where(chosen < 0, -1, self._pairing.incident.items[chosen])
        return WeighedBlock(self.problem, self._pairing, edges, np.hstack(all_logs), kept)

    def explain(self, stream: Stream, index: int) -> Trial:
        block, problem = self.draw(stream), self.problem
        edges, logs, kept = block.edges[index], block.log_weights[index], block.kept_log_weights[index]
        state = problem.states_of(self._pairing, edges[None, edges >= 0])[0]
        built = f"Built {plural(len(logs), problem.noun)} a pair at a time, guessing the odds of each pair."
        if kept == -np.inf:
            stuck = "It" if len(logs) == 1 else "Each"
            return Trial(
                state, (built, f"{stuck} left a vertex with no partner, so it weighs 0.", "Rejected."), False
            )
        total = float(log_sum(logs))
        if len(logs) == 1:
            return Trial(
                state,
                (built, f"Its weight μ(x)/q(x) = {format_log(kept, 3)} estimates the count.", "Kept."),
                True,
            )
        sentences = (
            built,
            f"Their mean μ(x)/q(x) = {format_log(total - math.log(len(logs)), 3)} estimates the count.",
            f"Kept this one, which has {percent(min(1.0, math.exp(kept - total)))} of the weight.",
        )
        return Trial(state, sentences, True)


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
