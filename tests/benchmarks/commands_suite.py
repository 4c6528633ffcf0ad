"""Whole commands, large files, and runs with their tallies."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import workloads
from measuring import best_time, isolated, rate, seconds

FOUR_CLAUSES = [(1, -2, 3), (-1, 2, 4), (3, 4, -5), (1, 5, -6)]


def _command(*words):
    command = [sys.executable, "-m", "tallyscope.gui.launch", *map(str, words)]
    return seconds(best_time(lambda: subprocess.run(command, capture_output=True, check=True))[0])


def _read(path):
    from tallyscope.engine import load

    return seconds(best_time(lambda: load(path))[0])


def _watched(path, model, sampler, compared, updates=1):
    from tallyscope.engine.base.budget import Budget
    from tallyscope.engine.run.experiment import Choice, Experiment
    from tallyscope.engine.run.opening import open_experiment
    from tallyscope.engine.run.run import Run
    from tallyscope.engine.run.truth import establish_truth

    experiment = Experiment(open_experiment(path, model)[0].instance, model, samplers=(Choice(sampler),))
    problem = experiment.problem()
    run = Run(experiment, problem, establish_truth(problem, Budget()) if compared else None, Budget())
    for _ in range(2):
        first, started = run.trials, time.perf_counter()
        while time.perf_counter() < started + 2:
            run.advance()
    return rate(updates * (run.trials - first) / (time.perf_counter() - started))


def rows(seed, only):
    yield "Job", "Result", "Target", "Memory"
    with tempfile.TemporaryDirectory() as name:
        small, medium, large, grid, samples = (
            Path(name) / file for file in ("s.dnf", "m.dnf", "l.dnf", "g.edges", "s.txt")
        )
        small.write_text(workloads.dimacs("dnf", 6, FOUR_CLAUSES))
        medium.write_text(workloads.dimacs("dnf", 1000, workloads.random_clauses(seed, 1000, 1000, 13)))
        large.write_text(workloads.dimacs("dnf", 10**5, workloads.random_clauses(seed, 10**5, 30_000, 43)))
        grid.write_text("".join(f"{u} {v}\n" for u, v in workloads.grid_edges(12)))
        jobs = [
            ("`--help`", "0.2 s", _command, "--help"),
            ("`count` of a small formula", "1 s", _command, "count", small, "--method", "exact"),
            ("Read a DNF of 1.3 million literals", "0.5 s", _read, large),
            (
                "`sample` 10⁷ lines to a file",
                "",
                _command,
                "sample",
                small,
                "-n",
                10**7,
                "--seed",
                seed,
                "-o",
                samples,
            ),
            (
                "`check` those 10⁷ lines",
                "10 s, 500 MB",
                _command,
                "check",
                small,
                "--samples",
                samples,
                "-n",
                10**7,
            ),
            ("Karp–Luby trials with tallies, 4 clauses", "10M/s", _watched, small, "dnf", "karp-luby", True),
            (
                "Karp–Luby trials with tallies, (1000, 1000, 13)",
                "2M/s",
                _watched,
                medium,
                "dnf",
                "karp-luby",
                False,
            ),
            ("Ising updates with tallies, 12×12", "50M/s", _watched, grid, "ising", "glauber", True, 14_400),
        ]
        for title, target, *job in jobs:
            if only in title:
                result, memory = isolated(*job)
                yield title, result, target, f"{memory:.0f} MB"
