import math
from functools import partial
from itertools import permutations, product

import numpy as np

from support.oracles import Case
from tallyscope.engine.core.problem import build
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.matrix import Matrix


def matchings_of(size, edges, weights, perfect):
    """Every matching, as a tuple of flags, with its weight."""
    partial_ones = [((), frozenset(), 1)]
    for (u, v), weight in zip(edges, weights, strict=True):
        partial_ones = [
            ((*flags, flag), covered | {u, v} if flag else covered, total * weight if flag else total)
            for (flags, covered, total), flag in product(partial_ones, (0, 1))
            if not flag or (u != v and weight and not covered & {u, v})
        ]
    return {flags: total for flags, covered, total in partial_ones if len(covered) == size or not perfect}


def _graph_case(model, rng):
    perfect = model == "perfect-matchings"
    size = rng.choice((1, 2, 4, 4, 5, 6, 6, 6, 8))
    edges = [(rng.randrange(size), rng.randrange(size)) for _ in range(rng.randint(0, 9))]
    if perfect and rng.random() < 0.4:
        edges = [(u, v ^ (u + v + 1) % 2) for u, v in edges if size % 2 == 0]
    if perfect and rng.random() < 0.8:
        edges += [(v, v + 1) for v in range(0, size - 1, 2)]
    rng.shuffle(edges)
    given = [rng.choice((0, 1, 2, 3, rng.choice((1, 0.5)))) for _ in edges]
    settings = {"weighted": rng.random() < 0.4}
    if not perfect:
        settings["fugacity"] = rng.choice((0, 1, 1, 1, 0.4, 2))
    weights = [settings.get("fugacity", 1) * (w if settings["weighted"] else 1) for w in given]
    graph = Graph.of(edges, range(size), weights=np.array(given, float), directed=False)
    return Case(build(graph, model, settings), matchings_of(size, edges, weights, perfect))


def _matrix_case(rng):
    order, entries = rng.randint(1, 5), rng.choice(((0, 1, 1), (0, 1, 2, 3), (0, 0.25, 1, 1.7), (1, 2)))
    rows = [[rng.choice(entries) for _ in range(order)] for _ in range(order)]
    weights = {
        p: math.prod(row[j] for row, j in zip(rows, p, strict=True)) for p in permutations(range(order))
    }
    return Case(
        build(Matrix(np.array(rows, float)), "permanent", {}), {p: w for p, w in weights.items() if w}
    )


MAKERS = {"permanent": _matrix_case} | {
    m: partial(_graph_case, m) for m in ("matchings", "perfect-matchings")
}
