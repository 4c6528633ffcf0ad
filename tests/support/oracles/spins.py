import math
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from support.oracles import Case
from tallyscope.engine.core.problem import build
from tallyscope.engine.instances.graph import Graph


def _weight(model, settings, edges, couplings, fields, offset, x):
    agreeing = sum(w * (x[u] == x[v]) for (u, v), w in zip(edges, couplings, strict=True))
    if model == "ising":
        pull = sum(
            (settings["beta"] * f + settings["field"]) * (2 * spin - 1)
            for f, spin in zip(fields, x, strict=True)
        )
        return math.exp(settings["beta"] * (2 * agreeing - sum(couplings) + offset) + pull)
    if model == "potts":
        pull = sum(f * (spin == 0) for f, spin in zip(fields, x, strict=True))
        return math.exp(settings["beta"] * (agreeing + pull + offset))
    if model == "colorings":
        return int(not agreeing)
    return 0 if any(x[u] and x[v] for u, v in edges) else settings["fugacity"] ** sum(x)


def _case(model, rng):
    settings = {
        "ising": {"beta": rng.uniform(-0.5, 0.5), "field": rng.choice((0, 0.3))},
        "potts": {"beta": rng.uniform(-0.8, 0.8), "q": rng.randint(1, 4)},
        "colorings": {"q": rng.randint(1, 5)},
        "independent-sets": {"fugacity": rng.choice((0, 1, 1, 1, 0.4, 2.5))},
    }[model]
    spins = settings.get("q", 2)
    size = rng.randint(1, 7 if spins <= 2 else 5)
    edges = [(rng.randrange(size), rng.randrange(size)) for _ in range(rng.randint(0, 2 * size))]
    edges = [(u, v) for u, v in edges if u != v or rng.random() < 0.2]
    graph, terms = Graph.of(edges, range(size), directed=False), ([1] * len(edges), [0] * size, 0)
    if model in ("ising", "potts") and rng.random() < 0.6:
        least = rng.choice((-1.5, 0))
        given = (
            [rng.uniform(least, 1.5) for _ in edges],
            [rng.uniform(-1, 1) for _ in range(size)],
            rng.random(),
        )
        graph = replace(graph, weights=np.array(given[0]), fields=np.array(given[1]), offset=given[2])
        settings["weighted"] = rng.random() < 0.85
        terms = given if settings["weighted"] else terms
    weights = {x: _weight(model, settings, edges, *terms, x) for x in product(range(spins), repeat=size)}
    problem = build(graph, model, settings)
    return Case(problem, {x: weight for x, weight in weights.items() if weight})


MAKERS = {model: partial(_case, model) for model in ("ising", "potts", "colorings", "independent-sets")}
