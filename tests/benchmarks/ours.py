"""Tallyscope's side of each comparison. Each returns (seconds for one unit of work, an answer to check)."""

import numpy as np
from measuring import best_time

from tallyscope.engine import count, load, sample
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph


def _graph(edges):
    return Graph.of(edges, range(np.max(edges) + 1), directed=False)


def _sampled(build, size, summary, threads, *arguments, **options):
    """Building the problem and its reference is included."""
    spent, states = best_time(lambda: sample(build(), size, *arguments, seed=1, threads=threads, **options))
    return spent / size, float(summary(states))


def count_dnf(path, epsilon, threads=1):
    return best_time(lambda: count(load(path), epsilon=epsilon, seed=1, threads=threads).log10)


def count_cnf(variables, clauses):
    return best_time(lambda: int(count(load(Formula.of("cnf", variables, clauses)), "exact").count))


def sample_cnf(variables, clauses, threads=1):
    return _sampled(lambda: load(Formula.of("cnf", variables, clauses)), 10**6, np.mean, threads)


def sample_trees(edges, threads=1):
    return _sampled(lambda: load(_graph(edges), "spanning-trees"), 2 * 10**7 // len(edges), np.mean, threads)


def count_graph(edges, model):
    return best_time(lambda: int(count(load(_graph(edges), model), "exact").count))


def _agreement(edges):
    tails, heads = np.transpose(edges)
    return lambda states: (states[:20_000, tails] == states[:20_000, heads]).mean()


def glauber(edges, sweeps, threads=1):
    steps = sweeps * (np.max(edges) + 1)
    size = max(4, 10**8 // steps)
    spent, answer = _sampled(
        lambda: load(_graph(edges), "ising", beta=0.44),
        size,
        _agreement(edges),
        threads,
        "glauber",
        steps=steps,
    )
    return spent / steps, answer


def sample_ising(edges, threads=1):
    return _sampled(
        lambda: load(_graph(edges), "ising", beta=0.44), 500_000, _agreement(edges), threads, "exact"
    )


def permanent(matrix):
    return best_time(lambda: int(count(load(matrix, "permanent"), "exact", threads=1).count))


def sample_dpp(kernel, threads=1):
    return _sampled(lambda: load(kernel, "dpp"), 10**7 // len(kernel), np.mean, threads)


def sample_cycles(edges, threads=1):
    return _sampled(lambda: load(_graph(edges), "hamiltonian-cycles"), 300_000, np.mean, threads)
