"""Problems on which approximate counts go wrong, each with the natural logarithm of its count."""

import math
from itertools import combinations

import networkx as nx
import numpy as np
from scipy.special import gammaln, logsumexp

from tallyscope.engine import count, define, load
from tallyscope.engine.core.arrays import Rows
from tallyscope.engine.core.problem import build
from tallyscope.engine.instances.network import Network


def mean_field(size, phi, psi):
    """Two values on a complete graph, summed over how many vertices have each."""
    ones = np.arange(size + 1)
    zeros, logs = size - ones, np.log(phi)
    edges = (
        logs[0, 0] * zeros * (zeros - 1) / 2 + logs[0, 1] * zeros * ones + logs[1, 1] * ones * (ones - 1) / 2
    )
    ways = gammaln(size + 1) - gammaln(ones + 1) - gammaln(zeros + 1)
    tables = {"phi": str(phi), "psi": str(psi)}
    problem = load(nx.complete_graph(size), "markov-network", **tables)
    return problem, logsumexp(ways + edges + zeros * math.log(psi[0]) + ones * math.log(psi[1]))


def complete_potts(size, q, beta):
    """A convolution over the colours, of how many vertices have each."""
    sizes = np.arange(size + 1)
    one = logs = beta * sizes * (sizes - 1) / 2 - gammaln(sizes + 1)
    for _ in range(q - 1):
        logs = np.array([np.logaddexp.reduce(logs[: k + 1] + one[k::-1]) for k in sizes])
    return load(nx.complete_graph(size), "potts", q=q, beta=beta), logs[size] + gammaln(size + 1)


def bipartite_hard_core(left, right, fugacity):
    """A set lies within one side."""
    problem = load(nx.complete_bipartite_graph(left, right), "independent-sets", fugacity=fugacity)
    return problem, math.log((1 + fugacity) ** left + (1 + fugacity) ** right - 1)


def hessenberg(order):
    """Ones on and above the subdiagonal, whose permanent doubles with each row."""
    return load(np.triu(np.ones((order, order)), -1), "permanent"), (order - 1) * math.log(2)


def planted(size, log_at):
    """A function of the share of bits that differ from a random word."""
    word, distances = np.random.default_rng(size).integers(2, size=size), np.arange(size + 1)
    logs = log_at(distances / size)
    ways = gammaln(size + 1) - gammaln(distances + 1) - gammaln(size - distances + 1)
    problem = define({f"b{bit}": 2 for bit in range(size)}, lambda states: logs[(states != word).sum(axis=1)])
    return problem, logsumexp(ways + logs)


def as_function(problem, log_count):
    """The same problem with its tables hidden, as a user's weight function."""
    return define(
        dict(zip(problem.variables, problem.sizes.tolist(), strict=True)), problem.log_weight
    ), log_count


def planted_parities(size, number, arity, beta):
    """Soft parity constraints that one word satisfies. The logarithm is of that word's weight: a floor."""
    rng = np.random.default_rng(1)
    word, parities = rng.integers(2, size=size), np.indices([2] * arity).sum(axis=0).ravel() % 2
    scopes = [rng.choice(size, arity, replace=False) for _ in range(number)]
    tables = [np.exp(beta * np.where(parities == word[scope].sum() % 2, 1, -1)) for scope in scopes]
    network = Network(np.full(size, 2), Rows.of(scopes), np.concatenate(tables))
    return build(network, "markov-network", {}), beta * number


def heavy_triangles(size, weight, seed):
    """A cubic graph with a heavy triangle for each vertex, as in the dimer form of the Ising model."""
    rng, cubic, graph = np.random.default_rng(seed), nx.random_regular_graph(3, size, seed), nx.Graph()
    for vertex in cubic:
        for first, second in combinations(cubic[vertex], 2):
            graph.add_edge((vertex, first), (vertex, second), weight=weight * rng.lognormal())
    for tail, head in cubic.edges:
        graph.add_edge((tail, head), (head, tail), weight=rng.lognormal(0, 3))
    problem = load(graph, "perfect-matchings", weighted=True)
    return problem, count(problem, "exact").log10 * math.log(10)


def lattice_glass(side, beta, couplings="±1"):
    """Edwards and Anderson's model, counted by elimination."""
    rng, graph = np.random.default_rng(1), nx.grid_2d_graph(side, side)
    weights = rng.normal(size=len(graph.edges))
    weights = np.sign(weights) if couplings == "±1" else weights
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights.tolist(), strict=True)), "weight")
    problem = load(graph, "ising", beta=beta)
    return problem, count(problem, "exact").log10 * math.log(10)
