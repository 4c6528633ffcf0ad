"""Mallows permutations: each inversion multiplies an ordering's weight by q."""

from itertools import combinations, permutations

import numpy as np

n = 9
variables = {f"place{i + 1}": n for i in range(n)}
parameters = {"q": (0.6, 0.05, 1.5)}


def statistics(states):
    return {"inversions": sum(states[:, i] > states[:, j] for i, j in combinations(range(n), 2))}


def log_weight(states, q):
    is_permutation = (1 << states).sum(axis=1) == 2**n - 1
    return np.where(is_permutation, statistics(states)["inversions"] * np.log(q), -np.inf)


def states():
    return permutations(range(n))
