"""The Jerrum–Sinclair chain on matchings: add, remove or slide one edge.

It is lazy and reversible, with μ stationary. An update takes constant time. The mixing time is polynomial
in the graph's size and the fugacity, though the default number of steps is not that bound.
"""

from collections.abc import Iterator

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import LocalChain
from tallyscope.engine.core.counts import percent
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, below, either, start, uniform
from tallyscope.engine.core.sampler import SAMPLERS, Trial
from tallyscope.engine.models.matchings.matchings import Matchings

_NO_TRACE = np.zeros(0, np.int64)


@SAMPLERS.add
class JerrumSinclair(LocalChain):
    """One edge more than the graph has stands for "no edge". It weighs 1 and lies on a spare vertex."""

    name = "jerrum-sinclair"
    title = "Jerrum–Sinclair chain"
    summary = "Picks an edge at random and adds it, removes it, or slides a neighbouring edge onto it."
    rank = 40
    problem: Matchings
    step_work = 1e-8

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        return None if isinstance(problem, Matchings) else "it needs the model matchings"

    def prepare(self) -> None:
        super().prepare()
        spare, (out, chosen) = self.problem.pairing.size, self.problem.site_logs().T
        self._ends = np.append(self.problem.shape.ends, [[spare, spare]], axis=0).astype(np.uint32)
        # An edge that is pinned in is infinitely heavy, so nothing ever takes its place.
        odds = chosen - out
        self._weights = np.append(np.exp(np.where(np.isinf(odds), odds, odds.clip(-700, 700))), 1.0)

    def _holders(self) -> Array:
        return np.empty(self.problem.pairing.size + 1, np.uint32)

    def update(self, states: Array, steps: int, stream: Stream) -> None:
        _update(stream.key(), self._ends, self._weights, steps, self._holders(), states, _NO_TRACE)

    def _proposals(self, states: Array, edge: int) -> tuple[Array, Array]:
        after, chances = np.array(states, self.problem.dtype, order="C"), np.empty(len(states))
        _propose_to_all(self._ends, self._weights, edge, self._holders(), after, chances)
        return after, chances

    def moves_from(self, states: Array) -> Iterator[tuple[Array, Array]]:
        for edge in range(states.shape[1]):
            after, chances = self._proposals(states, edge)
            yield after, chances / states.shape[1]

    def explain_move(self, state: Array, stream: Stream) -> Trial:
        names, after, trace = self.problem.variables, state.copy(), np.zeros(1, np.int64)
        if not len(state):
            return Trial(after, ("There is no edge to pick.",))
        _update(stream.key(), self._ends, self._weights, 1, self._holders(), after[None], trace)
        edge = int(trace[0])
        (proposed,), (chance,) = self._proposals(state[None], edge)
        displaced = [int(other) for other in np.flatnonzero(state > proposed) if other != edge]
        if not chance:
            blocked = (proposed == state).all()
            case = (
                "Both its ends are already matched"
                if blocked
                else "A condition or a zero weight forbids the move"
            )
            sentences = (f"{case}.", "The matching stays as it is.")
        else:
            if state[edge]:
                case, done = "It is in the matching, so it is removed", "Removed."
            elif displaced:
                case, done = (
                    f"Only {names[displaced[0]]} is in its way, so it takes that one's place",
                    "Slid.",
                )
            else:
                case, done = "Both its ends are free, so it is added", "Added."
            sentences = (
                f"{case} with chance ½ min(1, μ(y)/μ(x)) = {percent(chance)}.",
                "The coin says no, so the matching stays as it is." if (after == state).all() else done,
            )
        return Trial(
            after, (f"Picked the edge {names[edge]} at random.", *sentences), variables=(edge, *displaced)
        )


@inline
def _move(ends: Array, weights: Array, holders: Array, edge: int) -> tuple[int, int, float]:
    """What picking this edge would remove and add, and the chance that it does."""
    none, picked = np.uint64(len(weights) - 1), np.uint64(edge)
    first, second = np.uint64(holders[ends[picked, 0]]), np.uint64(holders[ends[picked, 1]])
    blocked = (first != second) & (max(first, second) != none)
    removed = either(blocked, none, min(first, second))
    added = either(blocked | (first == picked), none, picked)
    return removed, added, 0.5 * (not blocked) * min(1.0, weights[added] / weights[removed])


@inline
def _find_holders(ends: Array, state: Array, holders: Array) -> None:
    """The edge that covers each vertex."""
    for vertex in range(len(holders)):
        holders[vertex] = len(state)
    for edge in range(len(state)):
        if state[edge]:
            holders[ends[edge, 0]] = holders[ends[edge, 1]] = edge


@inline
def _exchange(ends: Array, holders: Array, removed: int, added: int) -> None:
    holders[ends[removed, 0]] = holders[ends[removed, 1]] = len(ends) - 1
    holders[ends[added, 0]] = holders[ends[added, 1]] = added


@inline
def _write_state(ends: Array, holders: Array, state: Array) -> None:
    for edge in range(len(state)):
        state[edge] = holders[ends[edge, 0]] == edge


@kernel
def _update(
    key: Array, ends: Array, weights: Array, steps: int, holders: Array, states: Array, trace: Array
) -> None:
    rng, none = start(key), np.uint64(states.shape[1])
    for replica in range(len(states)):
        _find_holders(ends, states[replica], holders)
        edge = 0
        for _ in range(steps):
            rng, edge = below(rng, states.shape[1])
            rng, coin = uniform(rng)
            removed, added, chance = _move(ends, weights, holders, edge)
            coin = either(added == none, 1.0 - coin, coin)  # so that coupled copies meet and do not swap
            # Exchanging nothing for nothing is quicker than a branch that cannot be predicted.
            _exchange(ends, holders, either(coin < chance, removed, none), either(coin < chance, added, none))
        _write_state(ends, holders, states[replica])
        if len(trace):
            trace[0] = edge


@kernel
def _propose_to_all(
    ends: Array, weights: Array, edge: int, holders: Array, states: Array, chances: Array
) -> None:
    for row in range(len(states)):
        _find_holders(ends, states[row], holders)
        removed, added, chances[row] = _move(ends, weights, holders, edge)
        _exchange(ends, holders, removed, added)
        _write_state(ends, holders, states[row])
