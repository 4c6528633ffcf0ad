import math
import random

import networkx as nx
import numpy as np
import pytest

from support.checks import assert_reference
from support.oracles import rich_cases
from support.oracles.tours import tour_case
from tallyscope.engine import count, sample
from tallyscope.engine.core import budget
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.problem import build
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.models.tours.frontier import search_frontier
from tallyscope.engine.models.tours.importance import TourImportance

CYCLES, PATHS = "hamiltonian-cycles", "hamiltonian-paths"


def shuffled(graph, model):
    edges = list(graph.edges())
    random.Random(1).shuffle(edges)
    return build(Graph.of(edges, directed=graph.is_directed()), model, {})


def knight_moves(side):
    squares = list(nx.grid_2d_graph(side, side))
    return nx.Graph((a, b) for a in squares for b in squares if abs((a[0] - b[0]) * (a[1] - b[1])) == 2)


@pytest.mark.parametrize(
    ("graph", "model", "known"),
    [
        (nx.grid_2d_graph(10, 10), CYCLES, 467_260_456_608),
        (nx.grid_2d_graph(7, 7), PATHS, 13_535_280),
        (nx.grid_2d_graph(6, 6).to_directed(), CYCLES, 2 * 1072),
        (nx.grid_2d_graph(3, 200), CYCLES, 2**99),
        (nx.complete_graph(10), CYCLES, math.factorial(9) // 2),
        (nx.complete_graph(8, nx.DiGraph), PATHS, math.factorial(8)),
        (nx.dodecahedral_graph(), CYCLES, 30),
        (nx.petersen_graph(), CYCLES, 0),
        (nx.petersen_graph(), PATHS, 120),
        (knight_moves(6), CYCLES, 9862),
        (nx.MultiGraph([(0, 1)] * 3), CYCLES, 3),
    ],
)
def test_known_counts_whatever_the_order_of_the_edges(graph, model, known):
    assert count(shuffled(graph, model), "exact").count == str(known)


@pytest.mark.parametrize("model", [CYCLES, PATHS])
def test_the_search_matches_brute_force_on_denser_graphs(model):
    for seed in range(40):
        case = tour_case(model, random.Random(seed), most_vertices=7, most_edges=20)
        assert_reference(case, search_frontier(case.problem, Budget()))


def test_samples_and_found_states_of_a_large_grid_are_single_cycles():
    problem = shuffled(nx.grid_2d_graph(8, 8), CYCLES)
    for state in [*sample(problem, 20, seed=1), problem.find_state(Budget())]:
        chosen = nx.Graph(problem.edges[edge] for edge in np.flatnonzero(state))
        assert nx.is_isomorphic(chosen, nx.cycle_graph(64))


@pytest.mark.parametrize(
    ("graph", "model", "reason"),
    [
        (nx.lollipop_graph(3, 1), CYCLES, "3 has only one edge"),
        (nx.star_graph(3), PATHS, "have only one edge"),
        (nx.DiGraph([(0, 1), (1, 2), (0, 2)]), CYCLES, "2 has no arc out"),
        (nx.Graph([(0, 1), (2, 3)]), PATHS, "nothing joins"),
        (nx.grid_2d_graph(31, 31), CYCLES, "one of 481 vertices to one of the other 480"),
    ],
)
def test_a_plain_obstacle_is_named(graph, model, reason):
    problem = shuffled(graph, model)
    assert reason in problem.notes[-1]
    assert count(problem, "exact").count == "0"


def test_an_impossible_state_is_explained():
    graph = Graph.of(["ab", "bc", "ca", "de", "ef", "fd", "ad", "be"], directed=False)
    cycles, paths = build(graph, CYCLES, {}), build(graph, PATHS, {})
    assert cycles.why_impossible([1, 1, 1, 1, 1, 1, 0, 0]) == "it does not join a to d"
    assert cycles.why_impossible([1, 1, 1, 1, 1, 1, 1, 0]) == "it gives a 3 edges"
    assert paths.why_impossible([0, 1, 1, 0, 1, 1, 1, 1]) == "it closes into a cycle"


def test_a_wide_graph_is_refused_within_its_memory(monkeypatch):
    monkeypatch.setattr(budget, "MEMORY_LIMIT", 1e7)
    with pytest.raises(OutOfReach, match="memory"):
        count(shuffled(nx.grid_2d_graph(14, 14), CYCLES), "exact")
    with pytest.raises(OutOfReach, match="half decided"):
        count(shuffled(nx.complete_graph(70), CYCLES), "exact")


@pytest.mark.parametrize("model", [CYCLES, PATHS])
def test_every_tour_is_guessed_with_the_chance_that_its_weight_says(model):
    for case in rich_cases(model, 12, most_states=60):
        forwards = TourImportance(case.problem, {}, None, Budget())
        assert forwards.log_ceiling >= math.log(case.total) - 1e-9
        for sampler in (forwards, forwards.backwards()):
            tours, logs = sampler.propose(Stream(1), 20_000)
            alive = logs > -np.inf
            states, firsts, hits = np.unique(
                sampler.states_of(tours[alive]), axis=0, return_index=True, return_counts=True
            )
            expected = len(logs) * np.exp(-logs[alive][firsts])
            assert set(map(tuple, states.tolist())) == set(case.weights)
            assert (np.abs(hits - expected) < 5 * np.sqrt(expected)).all()


@pytest.mark.parametrize(
    ("graph", "model", "known"),
    [
        (knight_moves(8), CYCLES, 13_267_364_410_532),
        (nx.complete_graph(40), CYCLES, math.factorial(39) // 2),
        (nx.complete_graph(30, nx.DiGraph), PATHS, math.factorial(30)),
    ],
)
def test_estimates_beyond_exact_reach(graph, model, known):
    found = count(shuffled(graph, model), "importance", seed=1)
    assert (
        found.floor_log10 <= found.low_log10 < math.log10(known) < found.high_log10 and not found.guaranteed
    )
