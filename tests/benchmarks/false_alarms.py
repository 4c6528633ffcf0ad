"""How often sound samplers are accused, and how soon a small bias is found."""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.suspects import eighteen_solutions, four_clauses, path
from tallyscope.engine.core.budget import Budget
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
        yield Run(experiment, problem, truth, Budget(), terms=RunLimits(watched=False))


def exact_code(problem, weights=1.0):
    """A user's function, which faces every test that a file would."""
    cells = exact_summary(problem, Budget()).cells
    chances = cells.masses * weights / (cells.masses * weights).sum()
    return Choice(
        "code", {"file": lambda problem, rng, n: cells.states[rng.choice(len(chances), n, p=chances)]}
    )


def false_alarms(title, trials, *arguments):
    bias = dependence = drift = 0
    for run in runs(*arguments):
        run.advance_to(trials)
        stationarity = run.examination.stationarity
        bias += run.bias_test.convicted_at is not None
        drift += bool(stationarity and stationarity.bias_test.convicted_at)
        dependence += run.snapshot().verdict.outcome == "dependent"
    print(
        f"{title}, {trials:,} trials: bias {bias}, dependence {dependence}, drift {drift} of {RUNS}",
        flush=True,
    )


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
    false_alarms("Karp–Luby, 26 solutions", 20_000, four_clauses(), Choice("karp-luby"))
    deficit()
    false_alarms("Exact, Ising path of 24", 5000, path(24, "ising"), Choice("exact"))
    false_alarms("Glauber, Ising path of 5", 3000, path(5, "ising"), Choice("glauber"))
    false_alarms("No reference", 5000, four_clauses(), exact_code(four_clauses()), False)
