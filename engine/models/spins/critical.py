"""Where the Ising and Potts models order, on the graphs for which that is known exactly.

On the square lattice it is the self-dual point, (e^K − 1)² = q, where an edge weighs e^K more if its ends
agree. On the complete graph, the Ising model's mean-field equation m = tanh(βnm) gains roots at βn = 1.
"""

import math
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np

from tallyscope.engine.instances.graph import Graph, distinct_pairs
from tallyscope.engine.models.spins.spins import Ising, Potts, SpinSystem

_lattices: WeakKeyDictionary[Graph, bool] = WeakKeyDictionary()  # since β is dragged on one instance


def critical_beta(problem: SpinSystem) -> float | None:
    """With no field, in the limit of large graphs of this kind. None if it is not known."""
    if not isinstance(problem, Ising | Potts) or problem.couplings is not None:
        return None
    graph, size = problem.shape, len(problem.variables)
    if problem.instance not in _lattices:
        _lattices[problem.instance] = _is_square_lattice(graph)
    if _lattices[problem.instance] and (spins := len(problem.log_phi)) > 1:
        return math.log1p(math.sqrt(spins)) / (2 if isinstance(problem, Ising) else 1)
    is_complete = size > 4 and len(problem.links) == size * (size - 1) // 2 == len(
        distinct_pairs(problem.links)[0]
    )
    return 1 / size if is_complete and isinstance(problem, Ising) else None


def _is_square_lattice(graph: Graph) -> bool:
    """A grid or a torus, known by its degrees and by having as many squares as faces, and no triangle."""
    neighbours, size, edges = graph.neighbours(), len(graph.vertices), len(graph.ends)
    degrees = neighbours.lengths
    if not size or degrees.max() != 4 or degrees.min() < 2:
        return False
    starts, others = neighbours
    around = ((starts[:-1][degrees > two], one, two) for one, two in combinations(range(4), 2))
    across = np.concatenate([np.c_[others[first + one], others[first + two]] for first, one, two in around])
    pairs, pair_of = distinct_pairs(across)
    ways = np.bincount(pair_of)  # of two steps, between each pair
    if ways.max() > 2 or len(distinct_pairs(np.concatenate([pairs, graph.ends]))[0]) < len(pairs) + edges:
        return False
    squares, corners = np.count_nonzero(ways == 2) // 2, np.count_nonzero(degrees == 2)
    return bool(squares == size if degrees.min() == 4 else (squares, corners) == (edges - size + 1, 4))
