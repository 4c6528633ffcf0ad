"""Exact perfect matchings from the inverse of a Kasteleyn matrix, by nested dissection.

Matching a pair changes the inverse by a term of rank two. Once a separator is matched, the pieces that
it leaves are independent, so a vertex needs only the terms of the separators round it.
"""

from itertools import accumulate

import numpy as np

from tallyscope.engine.core.arrays import Array, offsets
from tallyscope.engine.core.budget import Budget, require_memory
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.randomness import Stream, start, uniform
from tallyscope.engine.instances.connectivity import levels_from
from tallyscope.engine.models.matchings.pairing import Pairing

LOST_PRECISION = "rounding errors in the Kasteleyn matrix's inverse are too large"
_TOLERANCE = 1e-5  # of the sum of a vertex's chances


class Dissection:
    """Vertices take turns so that each piece is a run of them. A place is a rank by turn within a side."""

    def __init__(self, pairing: Pairing, sides: Array, entries: Array, budget: Budget):
        self._pairing, self._sides, self._entries = pairing, sides, entries
        self._order, self._stops, self._depth = _dissect(list(pairing.neighbours.lists()), budget)
        turns, self._facing = np.argsort(self._order), sides ^ sides.max()
        self._before = np.stack([offsets(sides[self._order] == side) for side in (0, 1)])
        self._places = self._before[sides, turns]
        self._by_place = [self._order[sides[self._order] == side] for side in (0, 1)]
        # A vertex is matched no earlier than its first neighbour's turn, so its row covers only that piece.
        earliest = np.minimum(
            turns, np.minimum.reduceat(turns[pairing.neighbours.items], pairing.incident.starts[:-1])
        )
        self._lows = self._before[self._facing, earliest]
        self._highs = self._before[self._facing, self._stops[earliest]]
        firsts = offsets(self._highs - self._lows)
        require_memory(8 * (firsts[-1] + 2 * self._depth * self._before.max()))
        self._inverse, self._origins = np.empty(firsts[-1]), firsts[:-1] - self._lows

    def keep(self, vertices: Array, rows: Array, columns: Array) -> None:
        """Take rows of the inverse, in which vertex u has column columns[u]."""
        for vertex, row in zip(vertices.tolist(), rows, strict=True):
            low, high, origin = self._lows[vertex], self._highs[vertex], self._origins[vertex]
            self._inverse[origin + low : origin + high] = row[
                columns[self._by_place[self._facing[vertex]][low:high]]
            ]

    def draw(self, stream: Stream, states: Array) -> None:
        """Fills the states with exact samples, or raises OutOfReach if precision is lost."""
        pairing, edges = self._pairing, self._pairing.incident.items
        error = _draw(
            stream.key(),
            *pairing.neighbours,
            self._entries,
            pairing.variables[edges],
            pairing.values[edges],
            self._order,
            self._stops,
            self._sides,
            self._facing,
            self._before,
            self._places,
            self._origins,
            self._inverse,
            np.empty((2 * self._depth, self._before.max())),
            np.empty(2 * self._depth),
            np.empty((2 * self._depth, 2), np.int64),
            np.full(pairing.size, -1),
            states,
        )
        if not error < _TOLERANCE:
            raise OutOfReach(LOST_PRECISION)


def _dissect(neighbours: list[list[int]], budget: Budget) -> tuple[Array, Array, int]:
    """The vertices, separators first; the turn at which each turn's piece ends; and the deepest nesting."""
    order: list[int] = []
    stops: list[int] = []
    pending, deepest = [(set(range(len(neighbours))), 0)], 0
    while pending:
        budget.check()
        left, depth = pending.pop()
        levels = levels_from(neighbours, next(iter(left)), left)
        piece = {vertex for level in levels for vertex in level}
        if len(piece) < len(left):
            left -= piece
            pending.append((left, depth))
        levels = levels_from(neighbours, levels[-1][0], piece)
        sizes = [len(level) for level in levels]
        cuts = [
            size / (0.1 + min(upto - size, len(piece) - upto))
            for size, upto in zip(sizes, accumulate(sizes), strict=True)
        ]
        separator = levels[cuts.index(min(cuts))]
        stops += [len(order) + len(piece)] * len(separator)
        order += separator
        deepest = max(deepest, depth + len(separator))
        if rest := piece.difference(separator):
            pending.append((rest, depth + len(separator)))
    return np.array(order), np.array(stops), deepest


@kernel
def _draw(
    key: Array,
    starts: Array,
    others: Array,
    entries: Array,
    variables: Array,
    values: Array,
    order: Array,
    stops: Array,
    sides: Array,
    facing: Array,
    before: Array,
    places: Array,
    origins: Array,
    inverse: Array,
    rows: Array,
    scales: Array,
    marks: Array,
    matched_in: Array,
    states: Array,
) -> float:
    """Returns the furthest that any vertex's chances were from adding up to 1.

    `rows` is a stack of the matched pairs' rows, and `marks` has the side that each covers and its last turn.
    """
    rng, worst = start(key), 0.0
    for sample in range(len(states)):
        top = 0
        for turn in range(len(order)):
            vertex = order[turn]
            if matched_in[vertex] == sample:
                continue
            while top and marks[top - 1, 1] <= turn:
                top -= 2
            for half in range(2):
                side, here = facing[vertex], top + half
                low, high = np.uint64(before[side, turn]), np.uint64(before[side, stops[turn]])
                origin = origins[vertex]
                for place in range(low, high):
                    rows[here, place] = inverse[np.uint64(origin + np.int64(place))]
                for earlier in range(top):
                    if marks[earlier, 0] == sides[vertex]:
                        factor, source = scales[earlier] * rows[earlier, places[vertex]], earlier ^ 1
                        for place in range(low, high):
                            rows[here, place] += factor * rows[source, place]
                marks[here, 0], marks[here, 1], matched_in[vertex] = side, stops[turn], sample
                if half:
                    break
                rng, target = uniform(rng)
                chosen, total = -1, 0.0
                for slot in range(starts[vertex], starts[vertex + 1]):
                    if matched_in[others[slot]] != sample:
                        chance = -entries[slot] * rows[here, places[others[slot]]]
                        if chance > 1e-12 and (total <= target or chosen < 0):
                            chosen = slot
                        total += abs(chance)
                if chosen < 0 or not abs(total - 1.0) < 1.0:
                    return 1.0
                worst = max(worst, abs(total - 1.0))
                states[sample, variables[chosen]], vertex = values[chosen], others[chosen]
                scales[top + 1] = 1.0 / rows[top, places[vertex]]
                scales[top] = -scales[top + 1]
            top += 2
    return worst
