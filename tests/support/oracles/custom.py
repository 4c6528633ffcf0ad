"""Users' distributions: a table of every state's weight, which the engine sees only as a function."""

from itertools import product

import numpy as np

from support.oracles import Case
from tallyscope.engine import define


def custom(rng):
    sizes = [rng.choice([1, 2, 3, 4]) for _ in range(rng.choice([1, 2, 2, 3]))]
    choices = rng.choice([[0], [0, 1, 1], [0, 0.5, 1, 3], [0.5, 1, 3], [0.5, 1, 3]])
    weights = {state: rng.choice(choices) for state in product(*map(range, sizes))}
    table = np.reshape(list(weights.values()), sizes)
    possible = {state: weight for state, weight in weights.items() if weight}
    names = [f"v{number}" for number in range(len(sizes))]
    extras = rng.choice([{}, {"states": lambda: possible}, {"factors": lambda: [(names, table)]}])
    variables = dict(zip(names, sizes, strict=True))
    return Case(define(variables, lambda states: np.log(table[tuple(states.T)]), **extras), possible)


MAKERS = {"custom": custom}
