"""How often sound samplers are accused, and how soon a small bias is found."""

import sys
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.suspects import eighteen_solutions, four_clauses, path
from tallyscope.engine import check, load, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.run import Run, RunLimits

RUNS = 500


def runs(problem, choice, compared=True):
    truth = exact_summary(problem, Budget()) if compared else None
    for seed in range(RUNS):
        experiment = Experiment(
            problem.instance, problem.name, problem.settings, samplers=(choice,), seed=seed
        )
        yield Run(experiment, problem, truth, Budget(), limits=RunLimits(watched=False))


def exact_code(problem, weights=1.0):
    """A user's function, which faces every test that a file would."""
    cells = exact_summary(problem, Budget()).cells
    chances = cells.masses * weights / (cells.masses * weights).sum()
    return Choice(
        "code", {"file": lambda problem, rng, n: cells.states[rng.choice(len(chances), n, p=chances)]}
    )


def false_alarms(title, trials, *arguments):
    bias = dependence = drift = bound = 0
    for run in runs(*arguments):
        run.advance_to(trials)
        run.conclude()
        tests = run.examination
        bias += run.bias_test.convicted_at is not None
        drift += bool(tests.stationarity and tests.stationarity.bias_test.convicted_at)
        dependence += tests.is_dependent
        bound += max(tests.tv_lower, tests.witness.tv_lower) > 0
    counts = f"bias {bias}, dependence {dependence}, drift {drift}, a lower bound above 0 {bound}"
    print(f"{title}, {trials:,} trials: {counts} of {RUNS}", flush=True)


def one_chain(title, problem, length):
    """Glauber dynamics, seen after every sweep."""
    glauber, states = SAMPLERS["glauber"](problem, {}, None, Budget()), []
    latest = sample(problem, RUNS, "exact", seed=1)
    for sweep in range(length):
        states.append(latest := glauber.walk(latest, glauber.sweep, Stream(1).child(sweep)))
    chains = enumerate(np.stack(states, axis=1))
    verdicts = Counter(check(problem, samples=chain, chain=True, seed=seed).verdict for seed, chain in chains)
    print(f"{title}, {length:,} states: {dict(verdicts)}", flush=True)


def deficit():
    problem, found, named = eighteen_solutions(), [], 0
    for run in runs(problem, exact_code(problem, np.where(np.isin(np.arange(18), (4, 11)), 0.8, 1.0))):
        run.advance_to(30_000)
        run.conclude()
        found.append(run.bias_test.convicted_at or np.inf)
        named += bool(run.bias_test.flags["cells"][[4, 11]].all())
    soon = sum(each <= 20_000 for each in found)
    print(f"Deficit: median {np.median(found):,.0f}; found by 20,000: {soon}; named by 30,000: {named}")


if __name__ == "__main__":
    false_alarms("Karp–Luby, 26 solutions", 5000, four_clauses(), Choice("karp-luby"))
    false_alarms("Exact, Ising path of 24", 2000, path(24, "ising"), Choice("exact"))
    false_alarms("Exact, 4-colourings of a path of 12", 1000, path(12, "colorings", q=4), Choice("exact"))
    false_alarms("Wilson, trees of K7", 1000, load(nx.complete_graph(7), "spanning-trees"), Choice("wilson"))
    false_alarms("Glauber, Ising path of 10", 500, path(10, "ising"), Choice("glauber"))
    false_alarms("No reference", 2000, four_clauses(), exact_code(four_clauses()), False)
    one_chain("One chain, Ising path of 8", path(8, "ising"), 10_000)
    deficit()
