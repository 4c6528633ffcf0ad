"""Knapsack: the sets of 20 items that fit. Counting them is #P-hard."""

import numpy as np

sizes = np.array([23, 31, 29, 44, 53, 38, 63, 85, 89, 82, 12, 17, 41, 58, 26, 70, 35, 49, 9, 66])
variables = {f"item{i + 1}": ["out", "in"] for i in range(len(sizes))}
parameters = {"capacity": (300, 0, 920)}


def log_weight(states, capacity):
    return np.where(states @ sizes <= capacity, 0.0, -np.inf)


def statistics(states):
    return {"items": states.sum(axis=1), "load": states @ sizes}
