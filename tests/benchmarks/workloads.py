"""Seeded instances, as plain lists and arrays."""

import random
from itertools import combinations

import numpy as np


def random_clauses(seed, variables, clauses, width):
    rng = random.Random(seed)
    return [
        [v if rng.random() < 0.5 else -v for v in rng.sample(range(1, variables + 1), width)]
        for _ in range(clauses)
    ]


def dimacs(form, variables, clauses):
    return f"p {form} {variables} {len(clauses)}\n" + "".join(
        f"{' '.join(map(str, clause))} 0\n" for clause in clauses
    )


def grid_edges(side, torus=False):
    steps = [(x, y, x + dx, y + dy) for y in range(side) for x in range(side) for dx, dy in ((1, 0), (0, 1))]
    return [(y * side + x, v % side * side + u % side) for x, y, u, v in steps if torus or max(u, v) < side]


def colouring_clauses(side):
    """Proper 3-colourings of a grid."""
    colours = [[3 * vertex + colour + 1 for colour in range(3)] for vertex in range(side * side)]
    clauses = colours + [[-a, -b] for own in colours for a, b in combinations(own, 2)]
    return clauses + [
        [-a, -b] for u, v in grid_edges(side) for a, b in zip(colours[u], colours[v], strict=True)
    ]


def zero_one_matrix(seed, order):
    return (np.random.default_rng(seed).random((order, order)) < 0.5).astype(float)


def dpp_kernel(seed, items, chosen):
    """A full-rank kernel, scaled so that about so many items are chosen."""
    features = np.random.default_rng(seed).normal(size=(items, items))
    kernel = features @ features.T
    values, scale = np.linalg.eigvalsh(kernel), 1e-6
    for _ in range(200):
        scale *= chosen / (scale * values / (1 + scale * values)).sum()
    return scale * kernel
