import math
import random
from fractions import Fraction

import flint
import networkx as nx
import numpy as np
import pytest

from support import shared
from support.checks import assert_reference, chi_square_tail
from support.oracles import random_case, rich_cases
from support.oracles.determinants import tree_case
from tallyscope.engine import count, load, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.problem import build
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.core.sampler import default_sampler
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.models.trees.edge_exchange import EdgeExchange
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.run import Run


def trees(edges, weights=None, directed=False):
    graph = Graph.of(edges, weights=weights and np.array(weights, float), directed=directed)
    return build(graph, "spanning-trees", {"weighted": bool(weights)})


def circuits(arcs):
    return build(Graph.of(arcs, directed=True), "eulerian-circuits", {})


def de_bruijn(order):
    return [(word // 2, word % 2 ** (order - 1)) for word in range(2**order)]


def test_cayleys_formula_to_every_digit():
    assert count(trees(nx.complete_graph(40).edges)).count == str(40**38)
    assert count(trees(nx.complete_graph(40, nx.DiGraph).edges, directed=True)).count == str(40**39)


def test_a_grid_agrees_with_the_product_of_its_eigenvalues():
    result = count(trees(nx.grid_2d_graph(30, 30).edges))
    line = 2 - 2 * np.cos(np.pi * np.arange(30) / 30)
    assert result.log10 == pytest.approx(
        np.log10((line + line[:, None]).ravel()[1:]).sum() - math.log10(900), abs=1e-9
    )
    assert len(result.count) == 433


def test_arborescences_add_up_over_roots():
    graph = nx.gnp_random_graph(30, 0.2, seed=1, directed=True)
    laplacian = nx.laplacian_matrix(graph.reverse()).toarray()
    minors = (np.delete(np.delete(laplacian, root, 0), root, 1) for root in graph)
    truth = sum(int(flint.fmpz_mat(minor.tolist()).det()) for minor in minors)
    assert count(trees(graph.edges, directed=True)).count == str(truth)


def test_the_internet_graph():
    assert count(load(shared("corpus/graphs/as20graph.txt"), model="spanning-trees")).log10 == pytest.approx(
        1712.1534219
    )


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_weights_forty_orders_apart(seed, directed):
    rng = random.Random(seed)
    edges = [(v, (v + 1) % 6) for v in range(6)] + [tuple(rng.sample(range(6), 2)) for _ in range(6)]
    weights = [Fraction(10) ** rng.choice((-20, -8, 0, 20)) * rng.randint(1, 3) for _ in edges]
    case = tree_case(6, edges, weights, directed)
    reference, total = find_reference(case.problem, Budget()), case.total
    truth = [float(sum(w for tree, w in case.weights.items() if tree[e]) / total) for e in range(12)]
    np.testing.assert_allclose(reference.marginals()[:, 1], truth, rtol=0, atol=2e-15)
    case.weights = {tree: float(weight) for tree, weight in case.weights.items()}
    assert_reference(case, reference, samples=20_000)


@pytest.mark.parametrize("model", ["spanning-trees", "eulerian-circuits", "dpp"])
def test_many_pins_at_once(model):
    for seed in range(120):
        case, rng = random_case(model, seed), random.Random(seed)
        if case.weights:
            state, reference = rng.choice(list(case.weights)), find_reference(case.problem, Budget())
            pins = {v: x for v, x in enumerate(state) if rng.random() < 0.3 or seed % 10 == 0}
            assert_reference(case.pinned(pins), reference.pin(pins), samples=500)
            assert tuple(case.problem.pin_at(pins).find_state(Budget())) in case.pinned(pins).weights


@pytest.mark.parametrize("directed", [False, True])
def test_every_sampler_has_the_marginals_of_a_larger_graph(directed):
    grid = nx.grid_2d_graph(5, 6)
    edges = list((grid.to_directed() if directed else grid).edges)
    problem = trees(edges, [1 + edge % 4 for edge in range(len(edges))], directed).pin_at({3: 1, 20: 0})
    chances = find_reference(problem, Budget()).marginals()[:, 1]
    for name in ["exact", "wilson", "edge-exchange", *["aldous-broder"] * (not directed)]:
        samples = sample(problem, 1500 if name == "edge-exchange" else 20_000, name, seed=1)
        assert problem.measure(samples)[0].all()
        assert (
            abs(samples.mean(axis=0) - chances) <= 4.5 * np.sqrt(chances * (1 - chances) / len(samples))
        ).all()


def test_a_trapped_walk_is_not_the_default_and_can_be_stopped():
    problem = trees(["ab", "bc", "cd", "da"], [1e12, 1, 1e12, 2])
    assert default_sampler(problem, True).name == "exact"
    assert sample(problem, 9000, seed=1)[:, 3].mean() == pytest.approx(2 / 3, abs=0.02)
    with pytest.warns(UserWarning, match="trapped"), pytest.raises(OutOfReach):
        sample(problem, 1, "wilson", seed=1, timeout=0.2)


def test_edge_exchange_is_reversible_and_makes_the_moves_that_it_lists():
    for case in rich_cases("spanning-trees", 25):
        chain, states = EdgeExchange(case.problem, {}, None, Budget()), np.array(list(case.weights), np.int8)
        index, moves = {state: row for row, state in enumerate(case.weights)}, np.zeros((len(states),) * 2)
        for after, chances in chain.moves_from(states):
            for row in np.flatnonzero(chances):
                moves[row, index[tuple(after[row])]] += chances[row]
        flows = moves * np.c_[list(case.weights.values())]
        np.testing.assert_allclose(flows, flows.T)
        assert nx.is_connected(nx.from_numpy_array(moves))
        moves[0, 0] += 1 - moves[0].sum()
        one_step = type(case)(case.problem, {x: p for x, p in zip(index, moves[0], strict=True) if p})
        assert chi_square_tail(one_step, chain.walk(states[[0] * 3000], 1, Stream(1))) > 1e-5


def test_edges_can_be_pinned_by_typed_names():
    problem = trees(["ab", "ab", "bc", "ac"])
    assert problem.variables == ("a–b", "a–b#2", "b–c", "a–c")
    assert problem.pin({"a-b#2": "in", "c-b": "0"}).pins == {1: 1, 2: 0}
    assert circuits(["ab", "ba", "aa"]).pin({"b->a": "a->a"}).pins == {1: 2}


def test_reasons_name_the_vertices():
    assert "nothing joins a to c" in trees(["ab", "cd"]).notes[-1]
    assert "paths to both" in trees(["ab", "cb"], directed=True).notes[-1]
    assert trees(["ab", "bc", "ac"]).why_impossible([1, 1, 1]).startswith("it has a cycle")
    with pytest.raises(InputError, match="b–c has weight -1"):
        trees(["ab", "bc"], [1, -1])
    with pytest.raises(InputError, match="vertex a has 2 arcs in and 1 out"):
        circuits(["ab", "ba", "ca", "bc"])


def test_de_bruijn_sequences():
    assert count(circuits(de_bruijn(9))).count == str(2 ** (2**8 - 9))
    problem = circuits(de_bruijn(6))
    samples, chances = sample(problem, 20_000, seed=1), find_reference(problem, Budget()).marginals()
    assert problem.measure(samples)[0].all()
    seen = (samples[:, :, None] == np.arange(64)).mean(axis=0)
    assert (abs(seen - chances) <= 4.5 * np.sqrt(chances * (1 - chances) / len(samples))).all()


def test_a_large_expander_is_refused_and_a_large_fan_is_counted():
    rng, size = np.random.default_rng(1), 40_000
    names, path = tuple(map(str, range(size))), np.column_stack([np.arange(1, size - 1), np.arange(2, size)])
    expander = Graph(names, np.concatenate([[[0, 1]], path, rng.integers(size, size=(size, 2))]))
    with pytest.raises(OutOfReach, match="densely connected"):
        find_reference(build(expander, "spanning-trees", {}), Budget())
    fan = Graph(names, np.concatenate([path, np.column_stack([np.zeros(size - 1, int), np.arange(1, size)])]))
    fibonacci = (2 * size - 2) * math.log((1 + math.sqrt(5)) / 2) - math.log(5) / 2
    assert find_reference(build(fan, "spanning-trees", {}), Budget()).log_count == pytest.approx(fibonacci)


def test_circuits_of_many_arcs_are_tallied_without_a_table_of_arcs_by_arcs():
    ring = Graph.of([(vertex, (vertex + 1) % 100_000) for vertex in range(100_000)], directed=True)
    experiment = Experiment(ring, "eulerian-circuits", samplers=(Choice("last-exits"),))
    run = Run(experiment, experiment.problem(), None, Budget())
    run.advance_to(2)
    assert (run.tally.possible, list(run.snapshot().views)) == (2, ["statistic"])
