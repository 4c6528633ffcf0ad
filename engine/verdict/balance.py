"""For a chain that is known to drift: the pair of states between which it most breaks detailed balance.

This is a heuristic search among a few dozen of the chain's moves. It describes a fault that is already
shown, and has no guarantee of its own.
"""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.counts import number, percent
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.verdict.finding import Fault, Finding, name_state, name_values

_STARTS, _CANDIDATES, _FINALISTS = 600, 60, 4
_TRIES_A_VARIABLE = 60
_MOST_VALUES = 4_000_000  # in one batch of tries
_SIGMAS = 4.0


def broken_balance(chain: Chain, truth: ExactSummary, stream: Stream) -> Finding | None:
    """Moves that the chain makes are tried both ways. The worst is measured again, with fresh tries."""
    problem = chain.problem
    size = max(1, len(problem.variables))
    tries = _TRIES_A_VARIABLE * chain.sweep
    if not problem.discrete or 16 * tries * size > 4 * _MOST_VALUES:
        return None
    starts = np.ascontiguousarray(truth.reference.draw(stream.child(0), _STARTS))
    ends = chain.walk(starts, 1, stream.child(1))
    moves = {
        frozenset((start.tobytes(), end.tobytes())): (start, end)
        for start, end, weight in zip(starts, ends, problem.log_weight(ends), strict=True)
        if weight > -np.inf and (start != end).any()
    }
    pairs = list(moves.values())[:_CANDIDATES]
    for turn, kept in enumerate((_FINALISTS, 1)):
        scores = [
            abs(_try_both_ways(chain, *pair, tries * 4**turn, stream.child(2, turn, k))[0])
            for k, pair in enumerate(pairs)
        ]
        pairs = [pairs[k] for k in np.argsort(scores)[::-1][:kept]]
    if not pairs:
        return None
    first, second = pairs[0]
    sigmas, there, back = _try_both_ways(chain, first, second, 16 * tries, stream.child(3))
    if abs(sigmas) < _SIGMAS:
        return None
    if sigmas < 0:
        first, second, there, back = second, first, back, there
    changed = {int(v): int(second[v]) for v in np.flatnonzero(first != second)}
    ratio = math.exp(min(700, np.diff(problem.log_weight(np.array([first, second])))[0]))
    target = name_state(problem, second) if size <= 16 else f"the same with {name_values(problem, changed)}"
    detail = (
        f"from {name_state(problem, first)} to {target} it moves with chance {percent(there)}, and back with"
        f" {percent(back)}; their weights call for a ratio of {number(ratio, 3)}"
    )
    seen = there / back if back else None
    return Finding(
        Fault.DETAILED_BALANCE, "Detailed balance fails", detail, first, changed, None, seen, ratio, second
    )


def _try_both_ways(
    chain: Chain, first: Array, second: Array, tries: int, stream: Stream
) -> tuple[float, float, float]:
    """By how many standard errors the flow from `first` exceeds the flow back, and the two moves' chances."""
    there, back = (
        int(
            (chain.walk(np.broadcast_to(start, (tries, len(start))), 1, stream.child(way)) == end)
            .all(axis=1)
            .sum()
        )
        for way, (start, end) in enumerate(((first, second), (second, first)))
    )
    logs = chain.problem.log_weight(np.array([first, second]))
    share, moved = float(np.exp(logs[1] - np.logaddexp(*logs))), there + back
    sigmas = (there - share * moved) / math.sqrt(moved * share * (1 - share) + 1)
    return sigmas, there / tries, back / tries
