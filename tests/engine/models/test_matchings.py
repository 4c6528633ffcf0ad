import math
import random
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.spatial import Delaunay

from support.oracles import rich_cases
from support.oracles.matchings import matchings_of
from tallyscope.engine import count, load, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import build
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import ROUTES, find_reference
from tallyscope.engine.instances.generators import grid
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.instances.tilings import aztec_diamond
from tallyscope.engine.models.matchings import pairing
from tallyscope.engine.models.matchings.jerrum_sinclair import JerrumSinclair


def perfect(graph, **settings):
    return build(graph, "perfect-matchings", settings)


def by(route, problem):
    return ROUTES[route].attempt(problem, Budget())


def assert_draws_fit_marginals(reference, size):
    samples, chances = reference.draw(Stream(1), size), reference.marginals()[:, 1]
    assert (reference.problem.log_weight(samples) > -np.inf).all()
    slack = 5 * np.sqrt(chances * (1 - chances) / size) + 3 / size
    assert (np.abs(samples.mean(axis=0) - chances) <= slack).all()


def random_planar(seed):
    """Part of a triangulation, with some edges doubled, and a path of bridges hanging from it."""
    rng = np.random.default_rng(seed)
    triangles = Delaunay(rng.random((30, 2))).simplices.tolist()
    edges = sorted({tuple(sorted((each[i], each[i - 1]))) for each in triangles for i in range(3)})
    edges = [edge[:: rng.choice((1, -1))] for edge in edges for _ in range(rng.choice((0, 1, 1, 1, 1, 2)))]
    edges += [(0, 30), (30, 31), (32, 33), (33, 34), (34, 35), (35, 32)]
    return Graph.of(edges, range(36), weights=rng.integers(1, 4, len(edges)).astype(float), directed=False)


@pytest.mark.parametrize("seed", range(12))
def test_the_pfaffian_agrees_with_the_circuit(seed):
    problem = perfect(random_planar(seed), weighted=seed % 2).pin_at({seed: seed % 3 == 0})
    pfaffian, circuit = by("pfaffian", problem), by("matching circuit", problem)
    assert pfaffian.count.integer == circuit.count.integer is not None
    if not circuit.count.is_zero:
        np.testing.assert_allclose(pfaffian.marginals(), circuit.marginals(), atol=1e-10)
        assert ((pfaffian.marginals() == 0) == (circuit.marginals() == 0)).all()
        assert_draws_fit_marginals(pfaffian, 4000)


def test_the_aztec_diamond():
    reference = find_reference(perfect(aztec_diamond(24)), Budget())
    assert reference.count.integer == 2**300
    assert reference.log_count == pytest.approx(300 * math.log(2), abs=1e-9)
    # Without its top domino, a tiling is forced down to a diamond of one order less.
    assert reference.marginals()[0, 0] == pytest.approx(2.0**-24, rel=1e-5)
    assert reference.pin({0: 0}).count.integer == 2**276
    assert_draws_fit_marginals(reference, 300)


def test_a_large_grid_follows_kasteleyns_formula():
    reference = find_reference(perfect(grid.make(30, 30)), Budget())
    squares = 4 * np.cos(np.pi * np.arange(1, 16) / 31) ** 2
    assert reference.count.log == pytest.approx(np.log(squares + squares[:, None]).sum(), abs=1e-9)
    assert reference.count.digits.endswith("900360294912000000")
    assert_draws_fit_marginals(reference, 300)


@pytest.mark.parametrize("spread", [5, 100])
@pytest.mark.parametrize("diagonals", [False, True])
def test_uneven_weights_cost_no_accuracy(spread, diagonals):
    graph = grid.make(80, 4)
    if diagonals:
        graph = replace(graph, ends=np.vstack([graph.ends, [(v, v + 5) for v in range(316) if v % 4 < 3]]))
    weights = np.exp(spread * np.random.default_rng(1).normal(size=len(graph.ends)))
    problem = perfect(replace(graph, weights=weights), weighted=True)
    reference, circuit = find_reference(problem, Budget()), by("matching circuit", problem)
    assert reference.count.log == pytest.approx(circuit.log_count, abs=1e-7)
    np.testing.assert_allclose(reference.marginals(), circuit.marginals(), atol=1e-6)


def test_the_blossom_search_finds_every_usable_edge():
    for seed in range(300):
        rng = random.Random(seed)
        edges = [tuple(rng.sample(range(10), 2)) for _ in range(rng.randint(10, 17))]
        trimmed = perfect(Graph.of(edges, range(10), directed=False)).pairing.trimmed(Budget())
        states = list(matchings_of(10, edges, [1] * len(edges), perfect=True))
        used = np.flatnonzero(np.any(states, axis=0)).tolist() if states else None
        assert (trimmed and trimmed.variables.tolist()) == used


@pytest.mark.parametrize(
    ("graph", "model", "total"),
    [
        (nx.complete_graph(18), "perfect-matchings", 34_459_425),
        (nx.complete_graph(14), "matchings", 2_390_480),
        (nx.complete_bipartite_graph(21, 21), "perfect-matchings", math.factorial(21)),
        (nx.hypercube_graph(5), "perfect-matchings", 589_185),
        (nx.petersen_graph(), "matchings", 332),
        (nx.path_graph(100), "matchings", 573_147_844_013_817_084_101),
        (nx.star_graph(300), "matchings", 301),
    ],
)
def test_known_counts(graph, model, total):
    assert count(load(graph, model=model), "exact").count == str(total)


@pytest.mark.parametrize("model", ["matchings", "perfect-matchings"])
def test_an_empty_graph_has_one_matching(model):
    problem = build(Graph.of([]), model, {})
    assert count(problem).count == "1"
    assert sample(problem, 2).shape == (2, 0)


def test_a_whole_fugacity_keeps_every_digit():
    assert count(load(nx.path_graph(70), model="matchings", fugacity=2), "exact").count == str(2**71 // 3 + 1)


def test_a_dense_graph_is_refused_and_then_estimated():
    problem = load(nx.complete_graph(60), model="perfect-matchings")
    with pytest.raises(OutOfReach, match="densely connected"):
        count(problem, "exact")
    assert count(problem, seed=1).log10 == pytest.approx(math.log10(math.prod(range(1, 60, 2))), abs=0.01)
    assert (problem.log_weight(sample(problem, 5, "importance", seed=1)) == 0).all()


@pytest.mark.parametrize(
    ("edges", "reason"),
    [
        ("ab bc", "3 vertices, an odd number"),
        ("ab cc dd", "the vertex c has no neighbour"),
        ("ab bc de ef", "the component of a has 3 vertices"),
        ("ab cb db", "a is one of 3 vertices that have only 1 neighbour"),
    ],
)
def test_it_says_why_there_is_no_perfect_matching(edges, reason):
    assert reason in perfect(Graph.of(edges.split(), directed=False)).notes[-1]


def test_it_says_why_a_state_is_impossible():
    problem = perfect(Graph.of(["ab", "bc", "cd"], directed=False))
    assert problem.why_impossible([1, 1, 0]) == "a–b and b–c share the vertex b"
    assert problem.why_impossible([1, 0, 0]) == "the vertex c has no partner"


@pytest.mark.parametrize(("graph", "power"), [(grid.make(4, 5), 1), (random_planar(1), 2)])
def test_the_matrix_that_is_shown_gives_the_count(graph, power):
    problem = perfect(graph, weighted=True)
    shown = problem.shown_matrix()
    matrix = np.zeros((len(shown.labels),) * 2)
    np.add.at(matrix, (shown.rows, shown.columns), shown.values)
    assert abs(np.linalg.det(matrix)) == pytest.approx(int(count(problem).count) ** power)
    assert load(nx.petersen_graph(), model="perfect-matchings").shown_matrix() is None


def test_the_chain_is_reversible_and_connected():
    for case in rich_cases("matchings", 8):
        states, weights = np.array(list(case.weights)), np.array(list(case.weights.values()), float)
        places, flows = {state: i for i, state in enumerate(case.weights)}, np.zeros((len(states),) * 2)
        for after, chances in JerrumSinclair(case.problem, {}, None, Budget()).moves_from(states):
            for row in np.flatnonzero(chances):
                flows[row, places[tuple(after[row])]] += weights[row] * chances[row]
        np.testing.assert_allclose(flows, flows.T)
        assert nx.is_connected(nx.from_numpy_array(flows))


@pytest.mark.parametrize("drawing", ["plain", "tangled", "none"])
def test_a_drawing_does_not_change_the_pfaffian(drawing):
    board = grid.make(8, 8)
    positions = {"plain": board.positions, "tangled": np.random.default_rng(1).random((64, 2)), "none": None}
    problem = build(replace(board, positions=positions[drawing]), "perfect-matchings", {})
    assert ROUTES["pfaffian"].attempt(problem, Budget()).count.integer == 12_988_816


@pytest.mark.parametrize("seed", range(3))
def test_alternating_cycles_and_blossoms_trim_alike(seed, monkeypatch):
    graph = nx.bipartite.gnmk_random_graph(150, 150, 220, seed)
    graph.add_edges_from((row, row + 150) for row in range(150))
    shuffled = nx.Graph(np.random.default_rng(seed).permutation(list(graph.edges)).tolist())
    whole = load(shuffled, "perfect-matchings").pairing
    by_cycles = whole.trimmed(Budget()).variables
    monkeypatch.setattr(pairing, "_MOST_FOR_BLOSSOMS", 300)
    assert by_cycles.tolist() == whole.trimmed(Budget()).variables.tolist()
    assert 150 < len(by_cycles) < len(whole.variables)
