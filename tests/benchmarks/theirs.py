"""The peers' side of each comparison. A peer that is not installed raises ImportError."""

import re
import shutil
import subprocess
from decimal import Decimal
from itertools import islice

import numpy as np
from measuring import best_time


def pepin(path, epsilon):
    if not shutil.which("pepin"):
        raise ImportError("pepin is not on PATH")
    results = []
    for sparse in "02":
        command = [
            "pepin",
            "-e",
            str(epsilon),
            "-d",
            "0.05",
            "-s",
            "1",
            "--verb",
            "0",
            "--sparse",
            sparse,
            str(path),
        ]
        limit = min((spent for spent, _ in results), default=60 if epsilon > 0.05 else 20) + 0.1
        try:
            results.append(
                best_time(lambda c=command, t=limit: subprocess.check_output(c, text=True, timeout=t), 0.5)
            )
        except subprocess.TimeoutExpired:
            results.append((limit, ""))
        except subprocess.CalledProcessError:  # it ran out of memory
            continue
    if not results:
        raise ImportError("pepin failed")
    spent, output = min(results)
    found = re.search(r"Low-precision approx num points: (\S+)", output)
    return spent, found and float(Decimal(found[1]).log10())


def d4(variables, clauses):
    import py_d4

    return best_time(lambda: int(py_d4.Solver(clauses, variables).count().getResult()))


def ganak(variables, clauses):
    import pyganak

    def job():
        counter = pyganak.Counter()
        counter.new_vars(variables)
        counter.add_clauses(clauses)
        return counter.count()

    return best_time(job)


def cmsgen(variables, clauses):
    """Its samples are not uniform, so there is no answer to compare."""
    import pycmsgen

    solver = pycmsgen.Solver(seed=1)
    solver.add_clauses(clauses)
    return best_time(lambda: [solver.solve() for _ in range(5000)])[0] / 5000, None


def aldous_broder(edges):
    import igraph

    graph = igraph.Graph(edges)
    size = graph.vcount()

    def tree():
        entered, at = np.full(size, -1), 0
        while (entered[1:] < 0).any():
            walk = graph.random_walk(at, 20 * size, return_type="both")
            vertices, first = np.unique(walk["vertices"][1:], return_index=True)
            fresh = (entered[vertices] < 0) & (vertices != 0)
            entered[vertices[fresh]] = np.take(walk["edges"], first[fresh])
            at = walk["vertices"][-1]
        return len(set(entered[1:])) / len(edges)

    trees = max(3, 50_000 // size)
    spent, shares = best_time(lambda: [tree() for _ in range(trees)])
    return spent / trees, float(np.mean(shares))


def flint_trees(edges, model):
    import flint

    size = np.max(edges) + 1
    laplacian = np.zeros((size, size), int)
    for u, v in edges:
        laplacian[[u, v, u, v], [u, v, v, u]] += 1, 1, -1, -1
    return best_time(lambda: int(flint.fmpz_mat(laplacian[1:, 1:].tolist()).det()), most_runs=1)


def _ising(edges):
    import dimod

    model = dimod.BinaryQuadraticModel(int(np.max(edges)) + 1, "SPIN")
    model.add_quadratic_from((u, v, -1.0) for u, v in edges)
    return model


def _agreement(found, edges):
    return 0.5 - found.record.energy.mean() / len(edges) / 2


def dwave_glauber(edges, sweeps):
    from dwave.samplers import SimulatedAnnealingSampler

    model = _ising(edges)
    size = model.num_variables
    reads = max(2, 3 * 10**7 // (sweeps * size))
    options = {
        "beta_schedule_type": "custom",
        "beta_schedule": [0.44] * sweeps,
        "proposal_acceptance_criteria": "Gibbs",
    }
    options["initial_states"] = -np.ones((reads, size), np.int8), range(size)
    spent, found = best_time(
        lambda: SimulatedAnnealingSampler().sample(model, num_reads=reads, randomize_order=True, **options)
    )
    return spent / (reads * sweeps * size), _agreement(found, edges)


def dwave_exact(edges):
    from dwave.samplers import TreeDecompositionSampler

    model = _ising(edges)
    spent, found = best_time(
        lambda: TreeDecompositionSampler().sample(model, 50_000, beta=0.44, marginals=False)
    )
    return spent / 50_000, _agreement(found, edges)


def walrus(matrix):
    import thewalrus

    thewalrus.perm(matrix[:5, :5].copy())
    return best_time(lambda: float(thewalrus.perm(matrix)))


def dppy(kernel):
    from dppy.finite_dpps import FiniteDPP

    process = FiniteDPP("likelihood", L=kernel)
    spent, sets = best_time(lambda: [process.sample_exact() for _ in range(500)])
    return spent / 500, float(np.mean([len(each) for each in sets])) / len(kernel)


def _cycles(edges):
    from graphillion import GraphSet

    GraphSet.set_universe(edges, traversal="as-is")  # row by row, its best order for a grid
    return GraphSet.cycles(is_hamilton=True)


def graphillion_count(edges, model):
    return best_time(lambda: _cycles(edges).len())


def graphillion_sample(edges):
    cycles = _cycles(edges)
    spent, found = best_time(lambda: list(islice(cycles.rand_iter(), 300)))
    return spent / 300, float(np.mean([len(cycle) for cycle in found])) / len(edges)
