"""Tallyscope beside the fastest specialised tool for each job."""

import math
import re
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import ours
import theirs
import workloads
from measuring import isolated, rate, seconds

DNF_SIZES = [(100, 100, 8), (1000, 1000, 13), (10**4, 10**4, 20), (10**5, 3 * 10**4, 43), (1000, 10**4, 3)]


@dataclass
class Job:
    name: str
    arguments: tuple
    ours: object
    peers: dict
    target: float
    agree: object  # takes the two answers
    is_rate: bool = False
    is_threaded: bool = False


def _equal(mine, other):
    return mine == other


def _near(tolerance):
    return partial(math.isclose, rel_tol=tolerance)


def _jobs(seed, folder):
    for epsilon in (0.1, 0.01):
        for index, size in enumerate(DNF_SIZES):
            path = folder / f"{index}.dnf"
            if not path.exists():
                path.write_text(workloads.dimacs("dnf", size[0], workloads.random_clauses(seed, *size)))
            target = 100 if epsilon < 0.1 else 50 if index else 10
            close = partial(math.isclose, rel_tol=0, abs_tol=2 * math.log10(1 + epsilon))
            yield Job(
                f"Count DNF {size}, ε = {epsilon}",
                (path, epsilon),
                ours.count_dnf,
                {"pepin": theirs.pepin},
                target,
                close,
            )
    formulas = {f"3-CNF ({n}, {3 * n})": (n, workloads.random_clauses(seed, n, 3 * n, 3)) for n in (30, 60)}
    formulas["3-colourings of 6×6 as CNF"] = 108, workloads.colouring_clauses(6)
    sampling = {"is_rate": True, "is_threaded": True}
    for name, formula in formulas.items():
        yield Job(
            f"Count {name}",
            formula,
            ours.count_cnf,
            {"d4solver": theirs.d4, "pyganak": theirs.ganak},
            2,
            _equal,
        )
    for name, formula in formulas.items():
        yield Job(
            f"Sample {name}", formula, ours.sample_cnf, {"pycmsgen": theirs.cmsgen}, 20, None, **sampling
        )
    grid = workloads.grid_edges
    for side in (10, 100):
        yield Job(
            f"Sample trees of {side}×{side}",
            (grid(side),),
            ours.sample_trees,
            {"igraph": theirs.aldous_broder},
            50,
            _near(1e-6),
            **sampling,
        )
    yield Job(
        "Count trees of 30×30",
        (grid(30), "spanning-trees"),
        ours.count_graph,
        {"python-flint": theirs.flint_trees},
        20,
        _equal,
    )
    for side in (16, 128):
        yield Job(
            f"Glauber updates, {side}×{side} torus",
            (grid(side, True), 500),
            ours.glauber,
            {"dwave-samplers": theirs.dwave_glauber},
            3,
            _near(0.03),
            **sampling,
        )
    yield Job(
        "Sample Ising on 12×12",
        (grid(12),),
        ours.sample_ising,
        {"dwave-samplers": theirs.dwave_exact},
        10,
        _near(0.005),
        **sampling,
    )
    for order in (20, 24, 28):
        yield Job(
            f"Permanent of order {order}",
            (workloads.zero_one_matrix(seed, order),),
            ours.permanent,
            {"thewalrus": theirs.walrus},
            2,
            _near(1e-3),
        )
    for items, chosen in ((100, 10), (1000, 30)):
        yield Job(
            f"Sample DPP, {chosen} of {items}",
            (workloads.dpp_kernel(seed, items, chosen),),
            ours.sample_dpp,
            {"DPPy": theirs.dppy},
            10,
            _near(0.06),
            **sampling,
        )
    for side in (8, 10):
        yield Job(
            f"Count Hamiltonian cycles of {side}×{side}",
            (grid(side), "hamiltonian-cycles"),
            ours.count_graph,
            {"Graphillion": theirs.graphillion_count},
            2,
            _equal,
        )
        yield Job(
            f"Sample Hamiltonian cycles of {side}×{side}",
            (grid(side),),
            ours.sample_cycles,
            {"Graphillion": theirs.graphillion_sample},
            100,
            _near(1e-6),
            **sampling,
        )


def _row(job):
    show = (lambda spent: rate(1 / spent)) if job.is_rate else seconds
    (spent, answer), memory = isolated(job.ours, *job.arguments)
    scaling = (
        f"{spent / isolated(job.ours, *job.arguments, 2, threads=2)[0][0]:.1f}×" if job.is_threaded else ""
    )
    results = []
    for name, peer in job.peers.items():
        try:
            results.append((*isolated(peer, *job.arguments), name))
        except ImportError:
            continue
    mine = f"{show(spent)}, {memory:.0f} MB"
    if not results:
        return job.name, mine, "not installed, or failed", "", f"{job.target}×", scaling, ""
    (peer_spent, peer_answer), peer_memory, name = min(results, key=lambda result: result[0][0])
    unfinished = "over " * bool(job.agree and peer_answer is None)
    agreement = (
        "not compared" if peer_answer is None else "agree" if job.agree(answer, peer_answer) else "DIFFER"
    )
    ratio = float(peer_spent / spent)
    target = f"{job.target}×{', missed' * (ratio < job.target)}"
    other = f"{name}: {unfinished}{show(peer_spent)}, {peer_memory:.0f} MB"
    return (
        job.name,
        mine,
        other,
        f"{unfinished}{ratio:,.{0 if ratio > 20 else 1}f}×",
        target,
        scaling,
        agreement,
    )


def rows(seed, only):
    yield "Job", "Tallyscope", "Fastest peer", "Ratio", "Target", "Two threads", "Answers"
    isolated(int)  # starts the fork server while this process is small
    with tempfile.TemporaryDirectory() as folder:
        yield from (_row(job) for job in _jobs(seed, Path(folder)) if re.search(only, job.name))
