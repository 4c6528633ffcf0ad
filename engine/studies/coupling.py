"""Two copies of a chain that share their random numbers, and so stay together once they meet.

The chance that they have not met bounds the total variation between their laws. If the second copy
starts at an exact sample, its law is always the target, so that bounds the distance to stationarity.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import require_memory
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.counts import percent, plural
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.parameters import Parameter
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import Kind
from tallyscope.engine.samplers.opposed_starts import OpposedStarts
from tallyscope.engine.studies.mixing import explore, given_start
from tallyscope.engine.studies.sampled import chance_intervals, promise
from tallyscope.engine.studies.study import Result, Setting, registered
from tallyscope.engine.studies.transitions import distances_from

_USUAL_SWEEPS, _USUAL_WORK, _WORK_FOR_EXACT = 300, 2.0, 3.0
_FEWEST_PAIRS, _MOST_PAIRS = 30, 400
_POINTS, _FRAMES = 36, 160
_MOST_FILMED = 50_000_000  # values


@dataclass(frozen=True, eq=False)
class Coupling(Result):
    """`apart` is the share of pairs that have not met after each of `steps`, between `low` and `high`."""

    from_exact: bool  # the second copy starts at an exact sample, and the chain is known to keep it so
    pairs: int
    horizon: int
    steps: Array
    apart: Array
    low: Array
    high: Array
    exact_distances: Array | None  # of the first copy from the target, after the first few of `steps`
    film_steps: Array
    film: Array  # moments × 2 × variables: one more run from the two starts furthest apart, until they meet

    def __str__(self) -> str:
        steps, close = int(self.steps[-1]), self.steps[self.high <= 0.25]
        if not self.apart[-1]:
            met = f"All {plural(self.pairs, 'pair')} met within {plural(steps, 'step')}."
        else:
            met = (
                f"After {plural(steps, 'step')}, {percent(self.apart[-1])} of {self.pairs:,} pairs are apart."
            )
        if steps < self.horizon and self.apart[-1]:
            return met
        if not len(close):
            return f"{met} So this coupling does not show that the chain mixes."
        after = f"after {plural(int(close[0]), 'step')} ({promise(True)})"
        if self.from_exact:
            return f"{met} So from this start it is within 1/4 of its target {after}."
        return f"{met} So the two starts are within 1/4 of each other {after}, if not of the target."


def _times(chain: Chain, steps: int, points: int) -> Array:
    """Zero, and then in equal ratios from a tenth of a sweep."""
    first = max(1, min(chain.sweep, steps) // 10)
    return np.unique(np.rint(np.append(0, np.geomspace(first, steps, points))).astype(np.int64))


def _move_on(chain: Chain, pair: Array, steps: int, stream: Stream) -> bool:
    """Give both copies the same stream, in place. Returns whether they are still apart."""
    pair[:] = [chain.walk(state[None], steps, stream)[0] for state in pair]
    return bool((pair[0] != pair[1]).any())


def _filmed(chain: Chain, pair: Array, times: Array, stream: Stream) -> Array:
    moments = [pair.copy()]
    for number, gap in enumerate(np.diff(times).tolist()):
        if (pair[0] == pair[1]).all():
            break
        _move_on(chain, pair, gap, stream.child(number))
        moments.append(pair.copy())
    return np.array(moments)


def _exact_distances(setting: Setting, chain: Chain, start: Array, times: Array) -> Array | None:
    with suppress(OutOfReach):
        moves, chances = explore(setting, chain, start)
        affordable = times[times * moves.step_work <= _WORK_FOR_EXACT]
        return distances_from(chances, moves.laws(0, affordable, setting.budget))
    setting.budget.check()
    return None


@registered(
    "coupling",
    "Coupling",
    Parameter("start", str, "usual", "The first copy's start: usual, or a state's values such as 0110."),
    Parameter("steps", int, None, "How far to follow the pairs.", 1, 1e9),
    Parameter("pairs", int, None, "How many pairs to run.", 1, 1e5),
    why_not=lambda problem: None if problem.discrete else "copies never meet exactly on a continuous space",
)
def coupling(setting: Setting, start: str, steps: int | None, pairs: int | None) -> Iterator[Coupling]:
    """How soon two copies of a chain meet when they share their randomness, which bounds its mixing."""
    if start == "worst":
        raise InputError("start must be usual or a state's values")
    chain, stream = setting.chain().coupled(), setting.stream
    first, reference = (
        given_start(setting, chain, start),
        setting.truth and setting.required_truth().reference,
    )
    affordable = _USUAL_WORK / (2 * chain.step_work)
    steps = steps or int(np.clip(affordable / _FEWEST_PAIRS, 10 * chain.sweep, _USUAL_SWEEPS * chain.sweep))
    pairs = pairs or int(np.clip(float(f"{affordable / steps:.1g}"), _FEWEST_PAIRS, _MOST_PAIRS))
    require_memory(3 * pairs * first.nbytes)
    states = np.tile(first, (pairs, 2, 1))
    if reference and reference.can_draw:
        states[:, 1] = reference.draw(stream.child(0), pairs)
    else:
        others = OpposedStarts(chain, stream.child(0)).starts
        states[:, 1] = others[(others != first).sum(axis=1).argmax()]
    from_exact = bool(reference and reference.can_draw) and chain.offered and chain.kind is Kind.CHAIN

    differing = (states[:, 0] != states[:, 1]).sum(axis=1)
    film_steps = _times(chain, steps, int(np.clip(_MOST_FILMED / (1 + 2 * len(first)), 2, _FRAMES)))
    film = _filmed(chain, states[differing.argmax()].copy(), film_steps, stream.child(1))
    times, apart = _times(chain, steps, _POINTS), np.flatnonzero(differing).tolist()
    counts = []
    for number, gap in enumerate(np.diff(times, prepend=0).tolist()):
        # A stream for each pair keeps the pairs independent, however many numbers an update uses.
        apart = [pair for pair in apart if _move_on(chain, states[pair], gap, stream.child(2, pair, number))]
        counts.append(len(apart))
        shares, low, high = chance_intervals(np.array([counts]), pairs, guaranteed=True)
        seen = times[: len(counts)]
        result = Coupling(
            from_exact, pairs, steps, seen, shares, low, high, None, film_steps[: len(film)], film
        )
        yield result
        if not apart:
            break
    yield replace(result, exact_distances=_exact_distances(setting, chain, first, seen))
