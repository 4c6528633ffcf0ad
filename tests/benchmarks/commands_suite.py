"""Whole commands, large files, and runs with their tallies."""

import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import workloads
from measuring import best_time, isolated, rate, seconds

FOUR_CLAUSES = [(1, -2, 3), (-1, 2, 4), (3, 4, -5), (1, 5, -6)]


def _command(*words):
    command = [sys.executable, "-m", "tallyscope.gui.app.launch", *map(str, words)]
    return seconds(best_time(lambda: subprocess.run(command, capture_output=True, check=True))[0])


def _workload_names():
    from models_suite import WORKLOADS

    return list(WORKLOADS)


def _model_commands(name, scale, seed, folder):
    """`count`, `sample` and `check` of one model. Each is run once, or twice where that loads the kernels."""
    from models_suite import WORKLOADS

    from tallyscope.engine.run.experiment import Experiment
    from tallyscope.engine.run.saving import save_experiment

    (model, make), path, samples = WORKLOADS[name], folder / "model.tally", folder / "model.txt"
    save_experiment(Experiment(make(scale, seed), model, seed=seed), path)
    samples.unlink(missing_ok=True)
    cells = []
    for words in (["count"], ["sample", "-n", "1000", "-o", samples], ["check", "--samples", samples]):
        command = [
            sys.executable,
            "-m",
            "tallyscope.gui.app.launch",
            words[0],
            path,
            *words[1:],
            "--timeout",
            "2",
        ]
        if words[0] != "check" or samples.exists():
            job = partial(subprocess.run, command, capture_output=True)
            spent, done = best_time(job, most_runs=1 + (scale == 1))
            cells.append(f"{words[0]} {seconds(spent)}{f' (exit {done.returncode})' * bool(done.returncode)}")
    return ", ".join(cells)


def _read(path):
    from tallyscope.engine import load

    return seconds(best_time(lambda: load(path))[0])


def _on_two_threads(source, model, method, epsilon):
    from tallyscope.engine import count, load

    problem = load(source, model)
    (one, first), (two, second) = (
        best_time(partial(count, problem, method, epsilon=epsilon, seed=1, threads=threads), 1.0)
        for threads in (1, 2)
    )
    return f"{seconds(one)}, {one / two:.1f}× on two" + ", DIFFER" * (first != second)


def _watched(path, model, sampler, compared, updates=1):
    from tallyscope.engine.core.budget import Budget
    from tallyscope.engine.exact.summary import exact_summary
    from tallyscope.engine.run.experiment import Choice, Experiment
    from tallyscope.engine.run.opening import open_experiment
    from tallyscope.engine.run.run import Run

    experiment = Experiment(open_experiment(path, model)[0].instance, model, samplers=(Choice(sampler),))
    problem = experiment.problem()
    run = Run(experiment, problem, exact_summary(problem, Budget()) if compared else None, Budget())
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
        matrix = workloads.zero_one_matrix(seed, 60)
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
            (
                "Estimate (1000, 1000, 13), ε = 0.0005",
                "1.7×",
                _on_two_threads,
                medium,
                "dnf",
                "karp-luby",
                0.0005,
            ),
            (
                "Estimate (10⁵, 3·10⁴, 43) by probes, ε = 0.002",
                "1.7×",
                _on_two_threads,
                large,
                "dnf",
                "karp-luby-madras",
                0.002,
            ),
            ("Anneal Ising on 12×12, ε = 0.05", "1.7×", _on_two_threads, grid, "ising", "annealing", 0.05),
            (
                "Estimate a permanent of order 60, ε = 0.008",
                "1.7×",
                _on_two_threads,
                matrix,
                "permanent",
                "importance",
                0.008,
            ),
        ]
        jobs += [
            (f"{model} ×{scale}", "", _model_commands, model, scale, seed, Path(name))
            for model in isolated(_workload_names)[0]
            for scale in (1, 10, 100)
        ]
        for title, target, *job in jobs:
            if re.search(only, title):
                result, memory = isolated(*job)
                yield title, result, target, f"{memory:.0f} MB"
