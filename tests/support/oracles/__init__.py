"""Brute force that shares no code with the engine.

Each module here has MAKERS, from a model's name to a function that takes a random.Random and
returns a Case. That enrols the model in the shared tests of references, samplers and methods.
"""

import importlib
import pkgutil
import random
from dataclasses import dataclass
from functools import cache


@dataclass
class Case:
    problem: object
    weights: dict  # every possible state, as a tuple, with its weight

    @property
    def total(self):
        return sum(self.weights.values())

    def pinned(self, pins):
        kept = {state: w for state, w in self.weights.items() if all(state[v] == x for v, x in pins.items())}
        return Case(self.problem.pin_at(pins), kept)


MAKERS = {}
for _module in pkgutil.iter_modules(__path__):
    MAKERS |= importlib.import_module(f"{__name__}.{_module.name}").MAKERS


@cache
def random_case(model, seed):
    return MAKERS[model](random.Random(seed))


def rich_cases(model, number, fits=lambda problem: True, most_states=400):
    """The first few seeded cases that have several states; every second one has a pin."""
    found = []
    for seed in range(300):
        case = random_case(model, seed)
        if len(found) % 2 and case.weights and case.problem.variables:
            variable = seed % len(case.problem.variables)
            case = case.pinned({variable: max(case.weights, key=case.weights.get)[variable]})
        if 3 <= len(case.weights) <= most_states and fits(case.problem):
            found.append(case)
        if len(found) == number:
            break
    return found
