"""#P itself: the witnesses that a verifier accepts. This one checks that two numbers multiply to x."""

import numpy as np

bits = 10
variables = {f"{number}{bit}": 2 for number in "ab" for bit in range(bits)}
parameters = {"x": (5040, 1, 10000)}
places = 2 ** np.arange(bits)


def verifier(x, witnesses):
    return (witnesses[:, :bits] @ places) * (witnesses[:, bits:] @ places) == x


def log_weight(states, x):
    return np.where(verifier(x, states), 0.0, -np.inf)


def statistics(states):
    return {"first factor": states[:, :bits] @ places}
