import math
from functools import partial
from itertools import product

from support.oracles import Case
from tallyscope.engine.problems.graph import Graph
from tallyscope.engine.problems.problem import build


def _weight(model, settings, edges, x):
    agreeing = sum(x[u] == x[v] for u, v in edges)
    if model == "ising":
        magnetisation = 2 * sum(x) - len(x)
        return math.exp(settings["beta"] * (2 * agreeing - len(edges)) + settings["field"] * magnetisation)
    if model == "potts":
        return math.exp(settings["beta"] * agreeing)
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
    weights = {x: _weight(model, settings, edges, x) for x in product(range(spins), repeat=size)}
    problem = build(Graph.of(edges, range(size), directed=False), model, settings)
    return Case(problem, {x: weight for x, weight in weights.items() if weight})


MAKERS = {model: partial(_case, model) for model in ("ising", "potts", "colorings", "independent-sets")}
