"""Kasteleyn's orientation, which gives every perfect matching of a planar graph the same sign.

Given an embedding in the plane, orienting it takes one pass over a spanning tree of the faces.
"""

import numpy as np

from tallyscope.engine.core.arrays import Array, offsets
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.waiting import wait_for
from tallyscope.engine.instances.connectivity import components
from tallyscope.engine.instances.graph import distinct_pairs
from tallyscope.engine.models.matchings.pairing import Pairing

MOST_VERTICES = 100_000


def pfaffian_signs(pairing: Pairing, budget: Budget) -> Array | None:
    """For each edge, 1 if it points away from its first end and −1 if towards. None if it is not planar.

    Going round any face but one in each component, an odd number of edges point the way that one goes.
    """
    pairs, pair_of = distinct_pairs(pairing.ends)
    if pairing.size > MOST_VERTICES or len(pairs) > 3 * pairing.size:
        return None
    budget.spend(3e-5 * len(pairs))
    faces = None
    if pairing.positions is not None:  # a drawing with no crossings saves the search for one
        across, down = (pairing.positions[pairs[:, ::-1]] - pairing.positions[pairs]).reshape(-1, 2).T
        faces = _faces(pairing.size, pairs, np.arctan2(down, across))
    if faces is None and (turns := wait_for(lambda: _planar_turns(pairs.tolist()), budget)) is not None:
        faces = _faces(pairing.size, pairs, turns)
    if faces is None:
        return None
    upwards = _orient(faces.tolist())
    forwards = upwards[pair_of] == (pairing.ends[:, 0] < pairing.ends[:, 1])
    return np.where(forwards, 1, -1)


def _planar_turns(pairs: list[list[int]]) -> Array | None:
    """Each edge's place round each of its ends, in some drawing with no crossings."""
    import networkx as nx

    graph = nx.Graph()
    graph.add_edges_from(pairs)
    planar, embedding = nx.check_planarity(graph)
    if not planar:
        return None
    turns = {
        (vertex, other): turn
        for vertex, others in embedding.get_data().items()
        for turn, other in enumerate(others)
    }
    return np.array([turns[step] for low, high in pairs for step in ((low, high), (high, low))])


def _faces(size: int, pairs: Array, turns: Array) -> Array | None:
    """The face on each side of each edge, or None if Euler's formula shows that edges would cross."""
    degrees, steps = np.bincount(pairs.ravel(), minlength=size), np.arange(pairs.size)
    starts, order, onward = offsets(degrees[degrees > 0]), np.lexsort((turns, pairs.ravel())), steps + 1
    onward[starts[1:] - 1] = starts[:-1]
    following = order[onward][np.argsort(order)]
    faces, face_of = components(len(steps), np.column_stack([steps, following[steps ^ 1]]))
    lone, pieces = np.count_nonzero(degrees == 0), components(size, pairs)[0]
    return face_of.reshape(-1, 2) if size + lone - len(pairs) + faces == 2 * pieces else None


def _orient(sides: list[list[int]]) -> Array:
    """Whether each edge agrees with its first face. Faces form a tree, and are mended leaves first."""
    agreeing = np.bincount([first for first, _ in sides], minlength=2 * len(sides)).tolist()
    borders: dict[int, list[tuple[int, int]]] = {}
    for edge, (first, second) in enumerate(sides):
        borders.setdefault(first, []).append((edge, second))
        borders.setdefault(second, []).append((edge, first))
    agrees, seen = np.ones(len(sides), bool), set[int]()
    for root in borders:
        tree = [] if root in seen else [(root, -1, -1)]
        seen.add(root)
        for face, _, _ in tree:
            for edge, other in borders[face]:
                if other not in seen:
                    seen.add(other)
                    tree.append((other, edge, face))
        for face, edge, parent in reversed(tree[1:]):
            if agreeing[face] % 2 == 0:
                agrees[edge] = False
                agreeing[parent] += 1
    return agrees
