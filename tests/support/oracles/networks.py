import math
from itertools import product

import numpy as np

from support.oracles import Case
from tallyscope.engine.core.arrays import Rows
from tallyscope.engine.core.problem import build
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.network import Network


def _case(rng):
    entries = rng.choice([(0, 1, 1, 1), (0.5, 1, 1.5), (0, 0.7, 1, 1, 1.4)])
    size = rng.randint(1, 5)
    if rng.random() < 0.3:
        spins = rng.randint(1, 3)
        phi = [[rng.choice(entries) for _ in range(spins)] for _ in range(spins)]
        psi = [rng.choice((1, 2)) for _ in range(spins)]
        edges = [(rng.randrange(size), rng.randrange(size)) for _ in range(size)]
        problem = build(
            Graph.of(edges, range(size), directed=False), "markov-network", {"phi": phi, "psi": psi}
        )
        weights = {
            x: math.prod(phi[x[u]][x[v]] for u, v in edges) * math.prod(psi[spin] for spin in x)
            for x in product(range(spins), repeat=size)
        }
    else:
        sizes = [rng.choice((1, 2, 2, 3)) for _ in range(size)]
        scopes = [rng.sample(range(size), rng.randint(0, min(size, 3))) for _ in range(rng.randint(0, 4))]
        tables = [
            {x: rng.choice(entries) for x in product(*(range(sizes[v]) for v in scope))} for scope in scopes
        ]
        flat = np.array([entry for table in tables for entry in table.values()], float)
        problem = build(Network(np.array(sizes), Rows.of(scopes), flat), "markov-network", {})
        weights = {
            x: math.prod(
                table[tuple(x[v] for v in scope)] for scope, table in zip(scopes, tables, strict=True)
            )
            for x in product(*map(range, sizes))
        }
    return Case(problem, {x: weight for x, weight in weights.items() if weight})


MAKERS = {"markov-network": _case}
