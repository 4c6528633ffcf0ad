import math
from fractions import Fraction
from itertools import combinations, permutations, product

import numpy as np

from support.oracles import Case
from tallyscope.engine.core.problem import build
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.matrix import Matrix


def _spans(size, edges, directed):
    arcs = edges if directed else edges + [(v, u) for u, v in edges]
    for root in range(size):
        reached = {root}
        for _ in range(size):
            reached |= {v for u, v in arcs if u in reached}
        if len(reached) == size:
            return True
    return False


def tree_case(size, edges, weights, directed):
    graph = Graph.of(edges, range(size), weights=np.array(weights, float), directed=directed)
    trees = {
        tuple(int(edge in chosen) for edge in range(len(edges))): math.prod(weights[edge] for edge in chosen)
        for chosen in combinations(range(len(edges)), size - 1)
        if _spans(size, [edges[edge] for edge in chosen], directed)
    }
    problem = build(graph, "spanning-trees", {"weighted": True})
    return Case(problem, {tree: weight for tree, weight in trees.items() if weight})


def _trees(rng):
    size, choices = rng.randint(1, 6), rng.choice(([1], [1, 1, 1, 0], [0.5, 1, 2.5, 4]))
    edges = [(rng.randrange(size), rng.randrange(size)) for _ in range(rng.randint(size - 1, size + 5))]
    return tree_case(size, edges, [rng.choice(choices) for _ in edges], rng.random() < 0.45)


def _circuits(rng):
    size, arcs = rng.randint(1, 4), []
    for length in rng.choice(([1], [3], [5], [6], [7], [2, 3], [3, 4], [2, 2, 3])):
        walk = [rng.randrange(size) for _ in range(length)]
        arcs += zip(walk, walk[1:] + walk[:1], strict=True)
    rng.shuffle(arcs)
    circuits = {}
    for rest in permutations(range(1, len(arcs))):
        nexts = dict(zip((0, *rest), (*rest, 0), strict=True))
        if all(arcs[a][1] == arcs[b][0] for a, b in nexts.items()):
            circuits[tuple(nexts[arc] for arc in range(len(arcs)))] = 1
    return Case(build(Graph.of(arcs, range(size), directed=True), "eulerian-circuits", {}), circuits)


def _determinant(rows):
    """Of a positive semidefinite matrix of fractions."""
    if not rows or not rows[0][0]:
        return int(not rows)
    (pivot, *top), *rest = rows
    return pivot * _determinant(
        [[x - row[0] * y / pivot for x, y in zip(row[1:], top, strict=True)] for row in rest]
    )


def dpp_case(kernel, k):
    weights = {}
    for state in product((0, 1), repeat=len(kernel)):
        chosen = [item for item, inside in enumerate(state) if inside]
        if k in (None, len(chosen)):
            weights[state] = float(_determinant([[Fraction(kernel[i, j]) for j in chosen] for i in chosen]))
    return Case(build(Matrix(kernel), "dpp", {"k": k}), {x: w for x, w in weights.items() if w})


def _dpp(rng):
    size, rank = rng.randint(1, 6), rng.randint(1, 7)
    features = np.array([[rng.choice((-1, 0, 0, 0.5, 1)) for _ in range(rank)] for _ in range(size)], float)
    return dpp_case(features @ features.T, rng.choice((None, rng.randint(0, size))))


MAKERS = {"spanning-trees": _trees, "eulerian-circuits": _circuits, "dpp": _dpp}
