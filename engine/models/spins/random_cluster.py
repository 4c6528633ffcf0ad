"""Bounds on the bonds of an Ising or Potts model's random-cluster form, for coupling from the past.

An edge of attraction J is bonded with chance p = 1 − e^−J if other bonds join its ends, and with chance
p/(p + q(1 − p)) if not. More bonds elsewhere never lower that, so the chains from no bonds and from all
bonds trap every other. A field or pin is an edge to one more vertex, the ghost, whose spin is the favoured
one. Any other cluster's spin is uniform. An update may search two clusters, until the smaller ends.
"""

import numpy as np

from tallyscope.engine.core.arrays import Array, Rows
from tallyscope.engine.core.kernels import inline, kernel
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.instances.connectivity import components
from tallyscope.engine.models.spins.spins import SpinSystem
from tallyscope.engine.models.spins.swendsen_wang import attractions
from tallyscope.engine.samplers.replay import uniform_at, word_at

# A lower bound is the low half of a word and an upper bound the high half, so one sum counts both.
UNDECIDED = 1 << 32
_WORK_AN_EDGE, _WORK_A_VISIT = 5e-8, 1e-8


class RandomCluster:
    """`tables` are what `sweep_bonds` reads."""

    def __init__(self, links: Array, gains: Array, pulls: Array, spins: int, favoured: int):
        """`gains` are the links' attractions, and `pulls` the vertices' log odds of the favoured spin."""
        self._ghost, self._spins, self._favoured = len(pulls), spins, favoured
        pulled = np.flatnonzero(pulls)
        to_ghost = np.column_stack([pulled, np.full(len(pulled), self._ghost)])
        self.ends = np.vstack([links, to_ghost]).astype(np.int64)
        edges = Rows.grouping(self.ends.ravel(), np.arange(self.ends.size) // 2, self._ghost + 1)
        self.tables = edges, self.ends, -np.expm1(-np.append(gains, pulls[pulled])), spins
        self.sweep_work = _WORK_AN_EDGE * (1 + len(self.ends))

    @classmethod
    def of(cls, problem: SpinSystem) -> "RandomCluster | None":
        """None unless all neighbours attract, and all fields and pins favour the same spin."""
        gains, own, spins = attractions(problem), problem.site_logs(), len(problem.log_phi)
        rest = own.min(axis=1)
        favoured = np.flatnonzero((own > rest[:, None]).any(axis=0)).tolist() or [0]
        if gains is None or len(favoured) > 1:
            return None
        return cls(problem.links, gains, own[:, favoured[0]] - rest, spins, favoured[0])

    def spins(self, bonds: Array, stream: Stream) -> Array:
        """A state, from each edge's bond as 0 or 1."""
        number, clusters = components(self._ghost + 1, self.ends[bonds > 0])
        coins = stream.generator().integers(0, self._spins, number)
        coins[clusters[-1]] = self._favoured
        return coins[clusters[:-1]]


@inline
def _are_joined(
    edges: Rows, ends: Array, bonds: Array, bound: int, edge: int, mark: int, work: Array
) -> bool:
    """Whether other bonds of one bound join an edge's ends. The two take turns, and stop at the ghost."""
    marks, sizes, done, ghost = work[2], work[3], work[4], len(edges.starts) - 2
    grounded = -1
    for side in range(2):
        work[side, 0], marks[ends[edge, side]], sizes[side], done[side] = ends[edge, side], mark + side, 1, 0
    side = 0
    while done[side] < sizes[side]:
        vertex = work[side, done[side]]
        done[side] += 1
        if vertex == ghost:
            grounded = side
        else:
            for place in range(edges.starts[vertex], edges.starts[vertex + 1]):
                bond = edges.items[place]
                if bond != edge and bonds[bond] & bound:
                    other = ends[bond, 0] + ends[bond, 1] - vertex
                    if marks[other] == mark + 1 - side:
                        return True
                    if marks[other] != mark + side:
                        marks[other], work[side, sizes[side]] = mark + side, other
                        sizes[side] += 1
        side = 1 - (side if grounded < 0 else grounded)
    return False


@kernel
def sweep_bonds(
    seed: int,
    edges: Rows,
    ends: Array,
    chances: Array,
    spins: int,
    since: int,
    until: int,
    trials: Array,
    bounds: Array,
) -> float:
    """The sweeps from `since` before time 0 to `until` before it. Returns the searches' nominal seconds."""
    work, mark, visits = np.zeros((5, len(edges.starts)), np.int64), 0, 0
    for row in range(len(trials)):
        own_seed, bonds = word_at(seed, trials[row]), bounds[row]
        for ago in range(since, until, -1):
            for edge in range(len(bonds)):
                chance = uniform_at(own_seed, ago * len(bonds) + edge)
                low = high = chance < chances[edge]
                if high and chance >= chances[edge] / (spins - (spins - 1) * chances[edge]):
                    mark += 4
                    high = _are_joined(edges, ends, bonds, UNDECIDED, edge, mark, work)
                    visits += (1 + high) * (work[4, 0] + work[4, 1])  # the second search is about as long
                    low = high and _are_joined(edges, ends, bonds, 1, edge, mark + 2, work)
                bonds[edge] = low + UNDECIDED * high
    return _WORK_A_VISIT * visits
