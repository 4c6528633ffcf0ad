"""Kasteleyn's orientation, which gives every perfect matching of a planar graph the same sign."""

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.budget import Budget
from tallyscope.engine.problems.pairing import Pairing

MOST_VERTICES = 100_000


def pfaffian_signs(pairing: Pairing, budget: Budget) -> Array | None:
    """For each edge, 1 if it points away from its first end and −1 if towards. None if it is not planar.

    Going round any face but one in each component, an odd number of edges point the way that one goes.
    """
    pairs, pair_of = np.unique(np.sort(pairing.ends, axis=1), axis=0, return_inverse=True)
    if pairing.size > MOST_VERTICES or len(pairs) > 3 * pairing.size:
        return None
    budget.spend(3e-5 * len(pairs))
    face_of = _faces(pairs.tolist(), budget)
    if face_of is None:
        return None
    sides = [(face_of[low, high], face_of[high, low]) for low, high in pairs.tolist()]
    upwards = _orient(sides)
    forwards = upwards[pair_of.ravel()] == (pairing.ends[:, 0] < pairing.ends[:, 1])
    return np.where(forwards, 1, -1)


def _faces(pairs: list[list[int]], budget: Budget) -> dict[tuple[int, int], int] | None:
    """The face that is gone round by walking each edge in each direction."""
    import networkx as nx

    graph = nx.Graph()
    graph.add_edges_from(pairs)
    planar, embedding = nx.check_planarity(graph)
    if not planar:
        return None
    face_of: dict[tuple[int, int], int] = {}
    for step in embedding.edges:
        budget.check()
        face = len(face_of)
        while step not in face_of:
            face_of[step] = face
            step = embedding.next_face_half_edge(*step)
    return face_of


def _orient(sides: list[tuple[int, int]]) -> Array:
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
