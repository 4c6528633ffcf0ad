"""Contingency tables with given margins, weighted as Fisher's exact test weighs them."""

from itertools import product

import numpy as np

rows, columns = np.array([7, 6, 8]), np.array([5, 6, 4, 6])
variables = {f"r{i + 1}c{j + 1}": min(r, c) + 1 for i, r in enumerate(rows) for j, c in enumerate(columns)}
parameters = {"power": (1.0, 0.0, 1.0)}  # at 0, every table counts once
log_factorials = np.log(np.arange(rows.sum() + 1).clip(1)).cumsum()
expected = np.outer(rows, columns).ravel() / rows.sum()


def log_weight(states, power):
    tables = states.reshape(-1, len(rows), len(columns))
    fits = (tables.sum(axis=2) == rows).all(axis=1) & (tables.sum(axis=1) == columns).all(axis=1)
    return np.where(fits, -power * log_factorials[states].sum(axis=1), -np.inf)


def statistics(states):
    return {"top left cell": states[:, 0], "chi-square": ((states - expected) ** 2 / expected).sum(axis=1)}


def states():
    fillings = [[row for row in product(*map(range, columns + 1)) if sum(row) == total] for total in rows]
    for upper in product(*fillings[:-1]):
        if (last := columns - np.sum(upper, axis=0)).min() >= 0:
            yield [*upper, last]
