"""The order in which a search should branch, given a way to eliminate its variables."""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.encoding import Encoding
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.exact.order_search import annealed
from tallyscope.engine.exact.ordering import Elimination, best_elimination

_LONG_PIECE = 50  # times the width
_FEWEST_TO_PLAN, _WIDEST_WORTH_FOLLOWING, _DECISIVE = 40, 60, 20
_LEAST_NARROWNESS = 1.7  # variables over width, below which a plan is no guide


class Branching:
    """A plan to eliminate an encoding's variables, and the priorities that it gives them."""

    def __init__(self, encoding: Encoding, budget: Budget):
        budget.spend(2e-7 * len(encoding.clauses.items))
        variables = np.abs(encoding.clauses.items) - 1
        self._used = np.bincount(variables, minlength=encoding.size) > 0
        self._scopes = Rows(encoding.clauses.starts, (np.cumsum(self._used) - 1)[variables])
        self._sizes, self._budget, self._attempts = np.full(self._used.sum(), 2), budget, 0
        widest = min(_WIDEST_WORTH_FOLLOWING, math.ceil(len(self._sizes) / _LEAST_NARROWNESS))
        is_large = len(self._sizes) >= _FEWEST_TO_PLAN
        self._plan = best_elimination(self._scopes, self._sizes, widest, budget) if is_large else None

    def improve(self, work: float) -> None:
        """Look for a narrower plan for so many nominal seconds."""
        if self._plan:
            self._attempts += 1
            self._plan = annealed(self._scopes, self._sizes, self._plan, work, self._attempts, self._budget)

    @property
    def _strength(self) -> float:
        """How much the plan outweighs the clauses that a variable is in: more, the narrower it is."""
        narrowness = len(self._sizes) / max(self._plan.width, 1) if self._plan else 0.0
        return 60 * max(0.0, min(narrowness, 1000) - _LEAST_NARROWNESS) ** 3

    @property
    def table_size(self) -> float:
        """The entries of the plan's tables, or inf if there is no plan."""
        return self._plan.table_size if self._plan else math.inf

    @property
    def cost(self) -> float:
        """The same, but inf too if the search would hardly follow the plan."""
        return self.table_size if self._strength > _DECISIVE else math.inf

    def priorities(self) -> Array:
        """What each variable adds to its score."""
        priorities = np.zeros(len(self._used))
        if self._plan:
            depths = _depths(self._plan)
            priorities[self._used] = -self._strength * depths / max(depths.max(), 1)
        return priorities


def _depths(plan: Elimination) -> Array:
    """Low for the variables that cut the problem in the middle, so that it falls apart."""
    size, (bags, members) = len(plan.turns), plan.ties.T
    # A variable's bag holds it and its ties, and hangs from the bag of the first of those to go.
    first_turns = np.full(size, size)
    np.minimum.at(first_turns, bags, plan.turns[members].astype(np.int64))
    children = np.flatnonzero(first_turns < size)
    parents = np.argsort(plan.turns)[first_turns[children]]
    tree = Rows.grouping(np.append(children, parents), np.append(parents, children), size)
    roots, work = np.flatnonzero(first_turns == size), np.zeros((5, size), np.int64)
    bag_depths = np.full(size, -1)
    work[0, : len(roots)] = roots
    _place_bags(*tree, _LONG_PIECE * (plan.width + 1), len(roots), work, bag_depths)
    depths = bag_depths.copy()
    np.minimum.at(depths, members, bag_depths[bags])
    return depths


@inline
def _walk(starts: Array, items: Array, depths: Array, source: int, piece: Array, came_from: Array) -> int:
    """List the unplaced bags that the source reaches, breadth first, and say how many they are."""
    piece[0], came_from[source] = source, source
    done, size = 0, 1
    while done < size:
        bag = piece[done]
        done += 1
        for place in range(starts[bag], starts[bag + 1]):
            if items[place] != came_from[bag] and depths[items[place]] < 0:
                piece[size], came_from[items[place]] = items[place], bag
                size += 1
    return size


@kernel
def _place_bags(starts: Array, items: Array, longest: int, pieces: int, work: Array, depths: Array) -> None:
    """Depth is distance from a piece's centroid. Halving long pieces keeps a chain from quadratic work."""
    members, member_depths, piece, came_from, below = work[0], work[1], work[2], work[3], work[4]
    while pieces:
        pieces -= 1
        centre, depth = members[pieces], member_depths[pieces]
        size = _walk(starts, items, depths, centre, piece, came_from)
        for place in range(size):
            below[piece[place]] = 1
        for place in range(size - 1, -1, -1):
            centre = piece[place]
            if 2 * below[centre] >= size:
                break
            below[came_from[centre]] += below[centre]
        depths[centre] = depth
        if size > longest:
            for place in range(starts[centre], starts[centre + 1]):
                if depths[items[place]] < 0:
                    members[pieces], member_depths[pieces] = items[place], depth + 1
                    pieces += 1
        else:
            for place in range(1, _walk(starts, items, depths, centre, piece, came_from)):
                depths[piece[place]] = depths[came_from[piece[place]]] + 1
