"""Compare exact counts of random instances with independent tools.

Every exact method that suits an instance is compared, and so is the sum of the counts under each
pin of one variable. It needs the `benchmark` extra.
"""

import argparse
import math
import os
import random
import sys
from collections import Counter
from functools import cache
from itertools import combinations, product

import flint
import networkx as nx
import numpy as np
import pyganak
from graphillion import GraphSet

from tallyscope.engine.core.arrays import Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import MODELS, build
from tallyscope.engine.core.reference import ROUTES
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.matrix import Matrix
from tallyscope.engine.instances.network import Network
from tallyscope.engine.instances.points import Points
from tallyscope.engine.instances.preferences import Preferences

CASES = {}


def case(*models):
    """The function takes (rng, model), and returns an instance, its settings and its count."""
    return lambda function: CASES.update(dict.fromkeys(models, function))


def some_size(rng, most):
    return rng.choice([rng.randint(0, 3), rng.randint(0, most), rng.randint(most // 2, most)])


def ganak(size, clauses, shown=None):
    if not all(clauses):
        return 0
    counter = pyganak.Counter()
    counter.new_vars(size + 1)
    counter.add_clauses([*clauses, [size + 1]])
    if shown is not None:
        counter.set_sampling_set([*shown, size + 1])
    return counter.count()


def contracted(sizes, factors):
    """The sum of a product of (scope, table), by numpy's own contraction."""
    factors = [*factors, *(([variable], np.ones(size)) for variable, size in enumerate(sizes)), ([], 1.0)]
    operands = [part for scope, table in factors for part in (table, list(scope))]
    return float(np.einsum(*operands, [], optimize=("greedy", 1 << 26)))


def some_edges(rng, most, degree=3.5):
    """(vertices, edges): sparse, dense or a damaged grid, and at times with loops and parallel edges."""
    size, kind = some_size(rng, most), rng.random()
    if kind < 0.35:
        lattice = rng.choice([nx.grid_2d_graph] * 3 + [nx.triangular_lattice_graph])
        rows = rng.randint(1, max(1, math.isqrt(size)))
        graph = lattice(rows, size // rows)
        graph = nx.convert_node_labels_to_integers(graph.subgraph(list(graph)[:size]))
        size, edges = len(graph), [edge for edge in graph.edges if rng.random() < 0.95]
    else:
        size = min(size, 7) if kind > 0.85 else size
        chance = rng.random() if kind > 0.85 else degree / max(size, 1)
        edges = [pair for pair in combinations(range(size), 2) if rng.random() < chance]
        if size > 2 and rng.random() < 0.6:
            edges = sorted({*edges, *((v, v + 1) for v in range(size - 1)), (0, size - 1)})
    if size and rng.random() < 0.3:
        edges += rng.choices(edges, k=min(len(edges), 3)) + [(rng.randrange(size),) * 2] * rng.randint(0, 2)
    names = rng.sample(range(size), size)
    return size, [tuple(rng.sample([names[u], names[v]], 2)) for u, v in rng.sample(edges, len(edges))]


def graph_of(size, edges, directed=False, weights=None):
    weights = None if weights is None else np.array(weights, float)
    return Graph.of(edges, range(size), directed=directed, weights=weights)


def simple_universe(size, edges):
    """Whether Graphillion can take the graph, which it then has."""
    simple = all(u != v for u, v in edges) and len(set(map(frozenset, edges))) == len(edges)
    if suits := simple and size > 2 and len({v for edge in edges for v in edge}) == size:
        GraphSet.set_universe(edges)
    return suits


@case("sat", "dnf")
def formula(rng, model):
    kind = rng.choice(["plain", "plain", "projected", "weighted", "xors" if model == "sat" else "plain"])
    size = some_size(rng, 12 if kind == "weighted" else 40)

    def clause():
        width = rng.choices([0, 1, 2, 3, 4, 7], [0.1, 1, 8, 60, 20, 5])[0] if size else 0
        return [rng.choice([-1, 1]) * rng.randint(1, size) for _ in range(width)]

    clauses, rest = [clause() for _ in range(rng.randint(0, 3 * size + 1))], {}
    if kind == "weighted":
        weights = {s * v: rng.choice([0, 0.25, 0.5, 1, 1, 3]) for v in range(1, size + 1) for s in (-1, 1)}
        outer, inner = (all, any) if model == "sat" else (any, all)
        total = sum(
            math.prod(weights[literal] for literal in true)
            for true in product(*((-v, v) for v in range(1, size + 1)))
            if outer(inner(literal in true for literal in each) for each in clauses)
        )
        return Formula.of(MODELS[model].form, size, clauses, weights=weights), {}, float(total)
    shown = tuple(v for v in range(1, size + 1) if rng.random() < 0.6) if kind == "projected" else None
    if model == "dnf":
        kept = range(1, size + 1) if shown is None else shown
        possible = [each for each in clauses if not any(-literal in each for literal in each)]
        negation = [[-literal for literal in each if abs(literal) in kept] for each in possible]
        total = 2 ** len(kept) - ganak(size, negation, shown)
        return Formula.of("dnf", size, clauses, shown=shown), {}, total
    rest["xors"] = tuple(tuple(clause()) for _ in range(rng.randint(1, 4) * (kind == "xors")))
    parities = [
        [-literal if true else literal for literal, true in zip(xor, values, strict=True)]
        for xor in rest["xors"]
        for values in product((0, 1), repeat=len(xor))
        if sum(values) % 2 == 0
    ]
    return Formula.of("cnf", size, clauses, shown=shown, **rest), {}, ganak(size, clauses + parities, shown)


@case("ising", "potts")
def soft_spins(rng, model):
    size, edges = some_edges(rng, 30 if model == "ising" else 20, 2)
    settings = {"beta": rng.choice([0, rng.uniform(-2, 2), rng.uniform(-5, 5)])}
    if model == "ising":
        settings["field"], signs = rng.choice([0, rng.uniform(-2, 2)]), np.array([-1, 1])
        phi, psi = np.exp(settings["beta"] * np.outer(signs, signs)), np.exp(settings["field"] * signs)
    else:
        settings["q"] = rng.randint(1, 4)
        phi, psi = np.exp(settings["beta"] * np.eye(settings["q"])), np.ones(settings["q"])
    factors = [(edge, phi) for edge in edges] + [([vertex], psi) for vertex in range(size)]
    return graph_of(size, edges), settings, contracted([len(psi)] * size, factors)


@case("colorings")
def colourings(rng, _):
    (size, edges), q = some_edges(rng, 20, 2), rng.randint(1, 4)
    colours = [[q * vertex + colour + 1 for colour in range(q)] for vertex in range(size)]
    clashes = [pair for own in colours for pair in combinations(own, 2)]
    clashes += [pair for u, v in edges for pair in zip(colours[u], colours[v], strict=True)]
    return graph_of(size, edges), {"q": q}, ganak(q * size, colours + [[-a, -b] for a, b in clashes])


@case("independent-sets")
def independent_sets(rng, _):
    fugacity = rng.choice([1, 1, 0, 0.3, 2])
    size, edges = some_edges(rng, 60 if fugacity == 1 else 30, 2)
    if fugacity == 1:
        return graph_of(size, edges), {}, ganak(size, [[-u - 1, -v - 1] for u, v in edges])
    factors = [(edge, np.array([[1.0, 1], [1, 0]])) for edge in edges]
    factors += [([vertex], np.array([1.0, fugacity])) for vertex in range(size)]
    return graph_of(size, edges), {"fugacity": fugacity}, contracted([2] * size, factors)


@case("markov-network")
def network(rng, _):
    sizes = [rng.randint(1, 4) for _ in range(some_size(rng, 20))]
    scopes = [rng.sample(range(len(sizes)), min(len(sizes), rng.randint(0, 3))) for _ in range(len(sizes))]
    entries = rng.choice([[0] + [1] * 9, [0, 0.5, 1, 2, 3.5, 1e-4], [0.1, 7]])
    shapes = [[sizes[variable] for variable in scope] for scope in scopes]
    tables = [np.reshape(rng.choices(entries, k=math.prod(shape)), shape).astype(float) for shape in shapes]
    instance = Network(
        np.array(sizes, np.int64), Rows.of(scopes), np.concatenate([[], *map(np.ravel, tables)])
    )
    return instance, {}, contracted(sizes, zip(scopes, tables, strict=True))


def trees_from(root, size, arcs):
    """Tutte's theorem, for arcs (tail, head, weight)."""
    laplacian = np.zeros((size, size), object)
    for tail, head, weight in arcs:
        laplacian[head, head] += weight
        laplacian[tail, head] -= weight
    return int(flint.fmpz_mat(np.delete(np.delete(laplacian, root, 0), root, 1).tolist()).det())


@case("spanning-trees")
def spanning_trees(rng, _):
    directed, weighted = rng.random() < 0.4, rng.random() < 0.4
    size, edges = some_edges(rng, 30 if directed else 150, 7)
    weights = [rng.choice([0, 1, 1, 2, 5, 1000]) if weighted else 1 for _ in edges]
    arcs = [(*edge, weight) for edge, weight in zip(edges, weights, strict=True)]
    arcs += [] if directed else [(v, u, weight) for u, v, weight in arcs]
    total = sum(trees_from(root, size, arcs) for root in range(size if directed else min(size, 1)))
    return graph_of(size, edges, directed, weights), {"weighted": weighted}, total


@case("eulerian-circuits")
def circuits(rng, _):
    size = 1 + some_size(rng, 40)
    walks = [rng.choices(range(size), k=rng.randint(1, 2 * size)) for _ in range(rng.randint(1, 3))]
    arcs = [(walk[place - 1], vertex) for walk in walks for place, vertex in enumerate(walk)]
    rng.shuffle(arcs)

    @cache
    def endings(vertex, left):
        return (
            sum(endings(arcs[arc][1], left - {arc}) for arc in left if arcs[arc][0] == vertex) if left else 1
        )

    if len(arcs) <= 12:
        total = endings(arcs[0][1], frozenset(range(1, len(arcs))))
    else:
        exits = Counter(tail for tail, _ in arcs)
        place = {vertex: number for number, vertex in enumerate(exits)}
        total = trees_from(0, len(exits), [(place[tail], place[head], 1) for tail, head in arcs])
        total *= math.prod(math.factorial(number - 1) for number in exits.values())
    return graph_of(size, arcs, True), {}, total


def matchings_by_recursion(size, edges, weights, alone):
    @cache
    def ways(left):
        if not left:
            return 1
        first = min(left)
        return (alone and ways(left - {first})) + sum(
            weight * ways(left - {u, v})
            for (u, v), weight in zip(edges, weights, strict=True)
            if u != v and first in (u, v) and u in left and v in left
        )

    return ways(frozenset(range(size)))


@case("matchings", "perfect-matchings")
def matchings(rng, model):
    perfect, (size, edges) = model == "perfect-matchings", some_edges(rng, 44, 2)
    if rng.random() < 0.7 and simple_universe(size, edges):
        return (
            graph_of(size, edges),
            {},
            (GraphSet.perfect_matchings if perfect else GraphSet.matchings)().len(),
        )
    size, edges = some_edges(rng, 18)
    weights = [rng.choice(choices) for choices in [rng.choice([[1], [0, 1, 2, 9], [0.1, 2.5]])] * len(edges)]
    settings = {"weighted": True} | ({} if perfect else {"fugacity": rng.choice([0, 1, 2, 0.5])})
    scaled = [weight * settings.get("fugacity", 1) for weight in weights]
    return (
        graph_of(size, edges, False, weights),
        settings,
        matchings_by_recursion(size, edges, scaled, not perfect),
    )


@case("permanent")
def permanent(rng, _):
    size = 1 + some_size(rng, 12)
    choices = rng.choice([[0, 1], [0, 0, 0, 1], [1], [0, 1, 7, 10**6], [0, 1e-9, 0.3, 4e7]])
    rows = [rng.choices(choices, k=size) for _ in range(size)]

    @cache
    def ways(left):
        return sum(rows[len(left) - 1][column] * ways(left - {column}) for column in left) if left else 1

    return Matrix(np.array(rows, float)), {}, ways(frozenset(range(size)))


@case("hamiltonian-cycles", "hamiltonian-paths")
def tours(rng, model):
    closed, (size, edges) = model == "hamiltonian-cycles", some_edges(rng, 24, 2)
    if rng.random() < 0.7 and simple_universe(size, edges):
        degrees = dict.fromkeys(range(size), 2 if closed else range(1, 3))
        found = GraphSet.graphs([range(size)], degrees, size - (not closed))
        return graph_of(size, edges), {}, found.len()
    (size, edges), directed = some_edges(rng, 11, 6), rng.random() < 0.6
    arcs = Counter(arc for u, v in edges if u != v for arc in [(u, v), (v, u)][: 2 - directed])

    @cache
    def ways(vertex, left):
        if not left:
            return arcs[vertex, 0] if closed else 1
        return sum(arcs[vertex, to] * ways(to, left - {to}) for to in left if arcs[vertex, to])

    total = sum(
        ways(first, frozenset(range(size)) - {first}) for first in range(min(size, 1) if closed else size)
    )
    if not directed and size > 1:
        total = (total - arcs[0, 1] * (closed and size == 2)) // 2  # there and back on one edge is no cycle
    return graph_of(size, edges, directed), {}, total


@case("stable-matchings")
def stable_matchings(rng, _):
    sizes = [1 + some_size(rng, 14)] * 2
    if rng.random() < 0.3:  # each side's first choice is the other's last, which gives very many
        size = sizes[0] = sizes[1] = rng.choice([2, 4, 8])
        first = [[person ^ rank for rank in range(size)] for person in range(size)]
        second = [row[::-1] for row in first]
    else:
        sizes[1] = rng.choice([sizes[0], sizes[0], 1 + some_size(rng, 14)])
        first, second = ([rng.sample(range(b), b) for _ in range(a)] for a, b in (sizes, sizes[::-1]))
    kept = rng.choice([1, 1, 0.95, 0.4])
    first, second = ([[x for x in row if rng.random() < kept] for row in side] for side in (first, second))
    pairs = [(a, b) for a, row in enumerate(first) for b in row if a in second[b]]
    number = {pair: place for place, pair in enumerate(pairs, 1)}
    clauses = [[-number[p], -number[q]] for p, q in combinations(pairs, 2) if p[0] == q[0] or p[1] == q[1]]
    for a, b in pairs:
        better = [(a, x) for x in first[a][: first[a].index(b) + 1]]
        better += [(x, b) for x in second[b][: second[b].index(a)]]
        clauses.append([number[pair] for pair in better if pair in number])
    names = (
        tuple(f"{side}{person}" for person in range(size)) for side, size in zip("ab", sizes, strict=True)
    )
    return Preferences(*names, Rows.of(first), Rows.of(second)), {}, ganak(len(pairs), clauses)


@case("dpp")
def dpp(rng, _):
    size = 1 + some_size(rng, 40)
    rank = rng.choice([rng.randint(0, size), 2 * size])
    vectors = np.array([rng.choices(range(-2, 3), k=rank) for _ in range(size)], np.int64)
    vectors[rng.randrange(size)] = rng.choice([0, *vectors[:2]])
    kernel, k = vectors @ vectors.T, rng.choice([None, rng.randint(0, size)])
    by_size = [abs(int(term)) for term in flint.fmpz_mat(kernel.tolist()).charpoly().coeffs()][::-1]
    return Matrix(kernel.astype(float)), {"k": k}, float(sum(by_size) if k is None else by_size[k])


@case("density")
def density(rng, _):
    points = Points(
        np.array([[rng.randint(-2, 2), rng.randint(-2, 2)] for _ in range(rng.randint(1, 9))], float)
    )
    settings, axis = {"bandwidth": rng.uniform(0.4, 1)}, np.arange(-10, 10, 0.2)
    logs = build(points, "density", settings).log_weight(np.array(list(product(axis, axis))))
    return points, settings, float(np.exp(logs).sum() * 0.04)


def agrees(log, integer, expected):
    if integer is not None and isinstance(expected, int) and integer != expected:
        return False
    return math.isclose(log, math.log(expected) if expected else -math.inf, abs_tol=1e-8)


def answers(problem, rng):
    """(how, log, integer) from each exact method."""
    for way in ROUTES:
        try:
            reference = way.attempt(problem, Budget(work=5))
        except OutOfReach:
            continue
        if reference:
            yield way.name, reference.count.log, reference.count.integer
            if problem.discrete and problem.variables and not reference.count.is_zero:
                variable = rng.randrange(len(problem.variables))
                values = problem.values[: problem.sizes[variable]].tolist()
                logs = [reference.pin({variable: value}).log_count for value in values]
                yield f"{way.name}, pinned", np.logaddexp.reduce(logs), None


def differences(model, seed, tally):
    rng = random.Random(f"{model} {seed}")
    instance, settings, expected = CASES[model](rng, model)
    tally.update(instances=1, zero=expected == 0)
    try:
        found = list(answers(build(instance, model, settings), rng))
    except Exception as failure:
        found = [(repr(failure), math.nan, None)]
    tally.update(comparisons=len(found))
    for how, log, integer in found or [("no method", math.nan, None)]:
        if not agrees(log, integer, expected):
            given = math.exp(log) if integer is None else integer
            yield f"{model} {seed}: {how} gave {given}, not {expected}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", type=int, default=120, help="instances of each model")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("models", nargs="*", default=list(CASES))
    arguments, failed = parser.parse_args(), False
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # pyganak prints from C++
    for model in arguments.models:
        tally = Counter()
        for seed in range(arguments.first, arguments.first + arguments.each):
            for line in differences(model, seed, tally):
                failed = True
                print(line, file=sys.stderr)
        print(f"{model}: {', '.join(f'{number} {what}' for what, number in tally.items())}", file=sys.stderr)
    return failed


if __name__ == "__main__":
    sys.exit(main())
