"""A week's weather, in which each day tends to be like the last, and Sunday is never wet.

Change this in any editor. Each time that you save it, Tallyscope runs it again.
"""

import numpy as np

# Each variable has a number of values, or a list of their labels.
variables = {day: ["sun", "cloud", "rain"] for day in ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]}

# Each parameter is a slider: (default, least, most).
parameters = {"persistence": (1.0, -2.0, 3.0)}


def log_weight(states, persistence):
    """states has a row for each sample, and a column for each variable. Values count from 0."""
    repeats = (states[:, 1:] == states[:, :-1]).sum(axis=1)
    return np.where(states[:, -1] == 2, -np.inf, persistence * repeats)  # -inf is impossible


def statistics(states):
    """Each gets a histogram and a test."""
    return {"wet days": (states == 2).sum(axis=1)}


# You may also define these:
#   states()   every possible state, where they are few among the candidates
#   start()    one possible state, where that is hard to find
#   factors()  [(names, table), …], whose product is the weight
