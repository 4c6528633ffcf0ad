"""How often the intervals shown hold the count, on hard problems. The argument is the number of runs.

A run is looked at until it is within ε or its seconds are spent. It misses if any interval shown misses.
With a second argument, `alone`, annealing is denied the mini-buckets, as on a problem too large for them.
With `functions`, it gets only a weight function, as from a user's file.
With `defaults`, methods run as when nobody names them, on problems that are built to defeat them. The
mini-buckets are kept small, as they would be beside a lattice that is too large to count exactly.
"""

import math
import sys
import tempfile
import time
from itertools import combinations, product
from pathlib import Path

import networkx as nx
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.closed_forms import (
    as_function,
    bipartite_hard_core,
    complete_potts,
    heavy_triangles,
    hessenberg,
    lattice_glass,
    mean_field,
    planted,
    planted_parities,
)
from tallyscope.engine import count, load
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.estimator import METHODS, Context
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.estimators import bracket

EPSILON, SECONDS, SECONDS_IF_SLOW = 0.25, 1.5, 4


def counted(problem):
    return problem, count(problem, "exact").log10 * math.log(10)


def spin_glass(size, beta):
    """Sherrington and Kirkpatrick's model, small enough to count exactly."""
    pairs = list(combinations(range(size), 2))
    couplings = np.exp(np.random.default_rng(1).normal(0, beta / math.sqrt(size), len(pairs)))
    lines = ["MARKOV", size, "2 " * size, len(pairs), *(f"2 {u} {v}" for u, v in pairs)]
    lines += [f"4 {weight} {1 / weight} {1 / weight} {weight}" for weight in couplings]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "glass.uai")).write_text("\n".join(map(str, lines)), encoding="utf-8")
        return counted(load(path))


def hard_for_annealing():
    yield "mean field, two unequal modes", mean_field(32, [[2, 1], [1, 2.2]], [2, 1])
    yield "mean field, near critical", mean_field(60, [[1.04, 1], [1, 1.04]], [1, 1.02])
    yield "Potts, ordered", complete_potts(20, 50, 0.8)
    yield "Potts, at its transition", complete_potts(30, 10, 0.165)
    yield "bipartite hard-core", bipartite_hard_core(30, 33, 1)
    yield "spin glass, β = 1", spin_glass(20, 1)
    yield "spin glass, β = 4", spin_glass(20, 4)


def functions():
    for name, case in hard_for_annealing():
        yield name, as_function(*case), "annealing", {}
    for power, strength in (3, 20), (3, 45), (9, 45):
        case = planted(50, lambda share, power=power, strength=strength: strength * (1 - 2 * share) ** power)
        yield f"planted {power}-spin, strength {strength}", case, "annealing", {}
    yield "a planted word alone", planted(50, lambda share: 50.0 * (share == 0)), "annealing", {}


def defaults():
    for couplings, beta in product(("normal", "±1"), (1, 2, 4)):
        yield f"12×12 glass, {couplings}, β = {beta}", lattice_glass(12, beta, couplings), "annealing", {}
    grid = nx.grid_2d_graph(8, 8)
    yield "4-colourings of a grid", counted(load(grid, "colorings", q=4)), "annealing", {}
    yield "Potts on a grid, q = 10", counted(load(grid, "potts", q=10, beta=1.45)), "annealing", {}
    for name, case in hard_for_annealing():
        yield name, case, "annealing", {}
    for size, number, arity, beta in (150, 600, 4, 0.36), (50, 75, 4, 0.75):
        yield f"planted parities on {size}", planted_parities(size, number, arity, beta), "annealing", {}
    needle = planted(50, lambda share: 5 * share + 50.0 * (share == 0))
    yield "a planted word, on a slope away from it", needle, "annealing", {}
    yield "heavy triangles", heavy_triangles(6, 1e5, 38), "importance", {}


def cases():
    ring, glauber = counted(load(nx.cycle_graph(6), "ising", beta=0.5)), {"sampler": "glauber"}
    for name, case in hard_for_annealing():
        yield name, case, "annealing", {}
    yield "matchings", counted(load(nx.grid_2d_graph(5, 5), "matchings")), "annealing", {}
    yield "Hessenberg 12", hessenberg(12), "importance", {}
    yield "Hessenberg 60", hessenberg(60), "importance", {}
    yield "ring", ring, "self-reduction", glauber
    yield "ring, 12 steps", ring, "self-reduction", {**glauber, "steps": 12}
    yield "mean field", mean_field(24, [[2, 1], [1, 2.1]], [1.7, 1]), "self-reduction", glauber


def intervals_shown(problem, method, options, seed, seconds, unasked):
    running = METHODS[method](
        Context(problem, None, Stream(seed), Budget(), EPSILON, unasked=unasked), options
    )
    trials, deadline = 30, time.process_time() + seconds
    while time.process_time() < deadline:
        running.advance_to(trials := int(1.2 * trials))
        if estimate := running.estimate():
            yield estimate
            if estimate.is_within(EPSILON) or running.exhausted():
                return


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 100
    group = sys.argv[2] if sys.argv[2:] else ""
    if group == "alone":
        bracket._MOST_ENTRIES = 0
    if unasked := group == "defaults":
        bracket._LARGEST_TABLES = (2**5,)
    chosen = {"functions": functions, "defaults": defaults}.get(group, cases)
    seconds = SECONDS if chosen is cases else SECONDS_IF_SLOW
    for name, (problem, truth), method, options in chosen():
        shown = [
            list(intervals_shown(problem, method, options, seed, seconds, unasked)) for seed in range(runs)
        ]
        # Of planted parities only a floor is known, so only the high end can be judged.
        least = math.inf if name.startswith("planted parities") else truth
        held = sum(all(each.low <= least and truth <= each.high for each in run) for run in shown)
        approximate = sum(any(not each.guaranteed and not each.doubt for each in run) for run in shown)
        finished = sum(any(each.is_within(EPSILON) for each in run) for run in shown)
        print(f"{method}, {name}: {held} of {runs} held, {approximate=}, {finished=}", flush=True)
