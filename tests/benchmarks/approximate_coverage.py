"""How often the approximate intervals hold the exact count. The argument is the number of runs."""

import sys

import networkx as nx

from tallyscope.engine import count, load

GRID, RING = nx.grid_2d_graph(5, 5), nx.cycle_graph(6)
CASES = [
    (GRID, "ising", {"beta": 0.3}, "annealing", {}),
    (GRID, "ising", {"beta": 0.8, "field": 0.02}, "annealing", {}),
    (GRID, "potts", {"beta": 1.5, "q": 8}, "annealing", {}),
    (GRID, "colorings", {"q": 3}, "annealing", {}),
    (GRID, "independent-sets", {"fugacity": 4}, "annealing", {}),
    (GRID, "matchings", {}, "annealing", {}),
    (RING, "ising", {"beta": 0.5}, "self-reduction", {"sampler": "glauber"}),
    (RING, "ising", {"beta": 0.5}, "self-reduction", {"sampler": "glauber", "steps": 12}),
    (RING, "independent-sets", {}, "self-reduction", {"sampler": "tree-walk"}),
]

if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 100
    for graph, model, settings, method, options in CASES:
        problem = load(graph, model, **settings)
        truth = count(problem, "exact").log10
        results = [
            count(problem, method, epsilon=0.25, seed=seed, threads=1, **options) for seed in range(runs)
        ]
        covered = sum(each.low_log10 <= truth <= each.high_log10 for each in results)
        print(f"{covered} of {runs}: {model} {settings}, {method} {options}", flush=True)
