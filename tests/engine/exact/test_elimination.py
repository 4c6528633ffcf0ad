"""Pruning, the search for an order, dense tables and colour classes, which small problems would not reach."""

import math
from itertools import permutations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.checks import assert_reference
from support.oracles import random_case
from tallyscope.engine import count, load
from tallyscope.engine.core.arrays import Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import factors_of
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference, find_reference
from tallyscope.engine.exact import dense, dense_passes
from tallyscope.engine.exact.dense import DenseReference
from tallyscope.engine.exact.elimination import eliminate
from tallyscope.engine.exact.order_search import searched_elimination
from tallyscope.engine.exact.ordering import best_elimination
from tallyscope.engine.exact.pruning import pruned
from tallyscope.engine.instances.network import Network
from tallyscope.engine.models.spins.colour_symmetry import count_by_classes

MODELS = ["ising", "potts", "colorings", "independent-sets", "markov-network"]


def _dense(problem):
    tables = pruned(factors_of(problem), problem.site_logs(), Budget())
    plan = tables and best_elimination(tables.scopes, tables.sizes, 30, Budget())
    return tables and DenseReference(problem, problem.factors(), tables, plan, Budget())


def _case(model, seed):
    case = random_case(model, seed)
    if seed % 2 and case.problem.variables:
        variable = seed % len(case.problem.variables)
        return case.pinned({variable: seed // 2 % int(case.problem.sizes[variable])})
    return case


@pytest.fixture(params=[True, False], ids=["cheap pins", "dear pins"])
def either_kind_of_cells(request, monkeypatch):
    if not request.param:
        monkeypatch.setattr(Reference, "pins_are_cheap", False)
        monkeypatch.setattr(Reference, "log_support", lambda _: math.inf)
        monkeypatch.setattr(DenseReference, "log_support", lambda _: math.inf)


@pytest.mark.usefixtures("either_kind_of_cells")
@pytest.mark.parametrize("bits", [1000, -1], ids=["weights", "logs"])
@pytest.mark.parametrize("model", MODELS)
def test_dense_tables_match_brute_force(model, bits, monkeypatch):
    monkeypatch.setattr(dense_passes, "_MOST_BITS", bits)
    for case in (_case(model, seed) for seed in range(12)):
        if (reference := _dense(case.problem)) is None:
            assert not case.weights
        else:
            assert_reference(case, reference, samples=500)


@pytest.mark.usefixtures("either_kind_of_cells")
@pytest.mark.parametrize("model", ["potts", "colorings"])
def test_colour_classes_match_brute_force(model):
    cases = [_case(model, seed) for seed in range(40)]
    found = [(case, reference) for case in cases if (reference := count_by_classes(case.problem, Budget()))]
    assert len(found) > 10
    for case, reference in found:
        assert_reference(case, reference, samples=500)


def _network(seed, size=40, tables=45, zeros=0.15):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, 5, size)
    scopes = [rng.choice(size, rng.integers(1, 4), replace=False).tolist() for _ in range(tables)]
    entries = sum(sizes[scope].prod() for scope in scopes)
    return load(Network(sizes, Rows.of(scopes), rng.random(entries) * (rng.random(entries) > zeros)))


def _clique_of_paths(size):
    """Each edge becomes a path with a second vertex hanging from its middle."""
    pairs = nx.complete_graph(size).edges
    return nx.Graph((pair, end) for pair in pairs for end in (*pair, f"under {pair}"))


@pytest.mark.parametrize(
    "problem",
    [
        lambda: _network(3, 30, 50, 0.05),
        lambda: load(_clique_of_paths(14), "ising", beta=0.4, field=0.05),
        lambda: load(nx.grid_2d_graph(12, 12), "ising", beta=0.4, field=0.1),
        lambda: load(nx.grid_2d_graph(12, 12), "ising", beta=-60, field=110),
        lambda: load(nx.grid_2d_graph(12, 12), "independent-sets"),
    ],
    ids=["network", "many small messages", "grid", "past doubles", "every digit"],
)
def test_tables_of_many_blocks_in_threads_match_the_circuit(problem, monkeypatch):
    monkeypatch.setattr(dense_passes, "_ENTRIES_A_CALL", 3000)
    monkeypatch.setattr(dense, "_ALWAYS_KEPT", 0)
    monkeypatch.setattr("tallyscope.engine.exact.elimination.suits_a_circuit", lambda _: True)
    problem = problem()
    reference, circuit = _dense(problem), eliminate(problem, Budget())
    assert reference.count.integer == circuit.count.integer
    assert reference.log_count == pytest.approx(circuit.log_count, rel=1e-12)
    np.testing.assert_allclose(reference.marginals(), circuit.marginals(), atol=1e-9)
    samples = reference.draw(Stream(1), 2000)
    np.testing.assert_allclose((samples == 1).mean(axis=0), circuit.marginals()[:, 1], atol=0.05)


def test_a_weight_far_below_a_double_is_not_lost():
    # The first table favours x = 0 by 10^600, and only x = 1 survives the others.
    tables = [1e300, 1e-300, 1e300, 1e-300, 1, 0, 0, 1, 1e-300, 1e300, 1e-300, 1e300, 1, 5]
    network = Network(np.array([2, 2]), Rows.of([[0], [0], [0, 1], [1], [1], [1]]), np.array(tables))
    assert _dense(load(network)).log_count == pytest.approx(math.log(6))
    chain = Network(np.full(3, 2), Rows.of([[0, 1], [1, 2], [0, 2]]), np.tile([1e-200, 1, 1, 1e-200], 3))
    assert _dense(load(chain).pin_at({0: 0, 1: 0})).log_count == pytest.approx(math.log(1e-200))


def test_past_the_memory_limit_samples_go_first_and_then_the_count(monkeypatch):
    problem = load(nx.grid_2d_graph(12, 12), "ising")
    monkeypatch.setattr(dense, "MEMORY_LIMIT", 5e5)
    reference = _dense(problem)
    assert reference.log_count == pytest.approx(eliminate(problem, Budget()).log_count)
    assert not reference.can_draw and reference.marginals() is None
    with pytest.raises(OutOfReach, match="memory"):
        eliminate(load(nx.complete_graph(32), "ising"), Budget())


@settings(max_examples=30)
@given(st.integers(0, 10**6))
def test_pruning_keeps_every_weight_and_leaves_no_unsupported_value(seed):
    problem = _network(seed, 5, 5, 0.45)
    states = np.array(list(product(*map(range, problem.sizes))))
    logs, tables = problem.log_weight(states), pruned(factors_of(problem), problem.site_logs(), Budget())
    if tables is None:
        assert (logs == -np.inf).all()
        return
    kept = tables.allowed[np.arange(5), states].all(axis=1)
    assert (logs[~kept] == -np.inf).all()
    ranks = (tables.allowed.cumsum(axis=1) - 1)[np.arange(5), states[kept]]
    totals, rest = problem.site_logs()[np.arange(5), states[kept]].sum(axis=1), tables.logs
    for scope in tables.scopes.lists():
        table, rest = np.split(rest, [tables.sizes[scope].prod()])
        table = table.reshape(tables.sizes[scope])
        totals += table[tuple(ranks[:, scope].T)]
        assert all(np.isfinite(part).any() for axis in range(len(scope)) for part in table.swapaxes(0, axis))
    np.testing.assert_allclose(totals, logs[kept])


def test_the_search_finds_a_much_cheaper_order_and_the_same_one_each_time():
    scopes, sizes = Rows.of(nx.random_regular_graph(3, 160, seed=1).edges), np.full(160, 2)
    first, second = (searched_elimination(scopes, sizes, 1e-9, Budget()) for _ in range(2))
    assert first.table_size < best_elimination(scopes, sizes, 64, Budget()).table_size / 8
    assert (first.turns == second.turns).all()


def _queens(side):
    squares = list(np.ndindex(side, side))
    lines = (lambda r, c: r, lambda r, c: c, lambda r, c: r + c, lambda r, c: r - c)
    return nx.Graph((a, b) for a in squares for b in squares if a < b and any(f(*a) == f(*b) for f in lines))


def test_five_colours_on_the_queens_graph():
    graph = _queens(5)
    reference = find_reference(load(graph, "colorings", q=5), Budget(work=1))
    # Each colouring is a cyclic Latin square, in one of two directions, with its colours in any order.
    states = {
        tuple(colours[(row + step * column) % 5] for row, column in graph)
        for step in (2, 3)
        for colours in permutations(range(5))
    }
    assert (
        reference.count.integer == 240 and set(map(tuple, reference.states(256, Budget()).tolist())) == states
    )


def test_many_colours_cost_no_more_than_a_few():
    expected = math.prod(range(100, 100 - 20, -1))
    assert int(count(load(nx.complete_graph(20), "colorings", q=100), "exact").count) == expected


def test_the_search_for_an_order_ends_where_there_are_no_tables():
    problem = load(nx.empty_graph(10_000), "colorings")
    assert count(problem, "exact", timeout=60).log10 == pytest.approx(10_000 * math.log10(3))
