import math
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallyscope.engine import count, load
from tallyscope.engine.core.arrays import Rows
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.exact.elimination import eliminate
from tallyscope.engine.exact.ordering import best_elimination
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.generators import GENERATORS

SIZE = 14


@given(st.lists(st.lists(st.integers(0, SIZE - 1), max_size=4), max_size=25), st.integers(0, 3))
def test_an_order_ties_just_what_eliminating_by_hand_ties(scopes, tries):
    sizes = 1 + np.arange(SIZE) % 3
    plan = best_elimination(Rows.of(scopes), sizes, SIZE, Budget(), tries)
    joined = {frozenset(pair) for scope in scopes for pair in combinations(scope, 2)}
    entries = 0
    for turn, variable in enumerate(plan.order):
        tied = [other for other in plan.order[turn + 1 :] if {variable, other} in joined]
        assert plan.separators[variable] == tied
        joined |= set(map(frozenset, combinations(tied, 2)))
        entries += sizes[[variable, *tied]].prod()
    assert sorted(plan.order) == list(range(SIZE)) and plan.table_size == entries


def test_a_large_tree_with_a_hub_has_width_one_and_a_clique_is_refused():
    parents = np.append(np.zeros(30_000, int), np.arange(1, 30_001))
    tree = Rows.of_table(np.column_stack([parents, np.arange(1, 60_001)]))
    assert best_elimination(tree, np.full(60_001, 2), 5, Budget()).width == 1
    clique = Rows.of(combinations(range(7), 2))
    assert best_elimination(clique, np.full(7, 2), 5, Budget()) is None
    assert best_elimination(clique, np.full(7, 2), 6, Budget()).width == 6


def test_a_count_that_needs_several_passes_of_primes_has_every_digit():
    size, (before, count_so_far) = 4000, (1, 2)
    for _ in range(size - 1):
        before, count_so_far = count_so_far, before + count_so_far
    chain = Formula.of("cnf", size, [(-v, -v - 1) for v in range(1, size)])
    assert int(count(load(chain), "exact").count) == count_so_far


@pytest.mark.parametrize("beta", [0.4, 30, 90, 900])
def test_pins_on_pins_keep_their_odds_however_unlikely(beta):
    graph = GENERATORS["grid"].make(2, 4)
    reference = eliminate(load(graph, "ising", beta=beta), Budget())
    states = np.array(list(product((0, 1), repeat=8)))
    logs = beta * np.where(states[:, graph.ends[:, 0]] == states[:, graph.ends[:, 1]], 1, -1).sum(axis=1)
    for vertex, spin in [(0, 1), (1, 0), (2, 1), (3, 0), (4, 0), (5, 1)]:
        reference = reference.pin({vertex: spin})
        logs = np.where(states[:, vertex] == spin, logs, -math.inf)
        total = np.logaddexp.reduce(logs)
        assert reference.count.log == pytest.approx(total, rel=1e-12)
        assert reference.marginals()[:, 1] == pytest.approx(np.exp(logs - total) @ states, abs=1e-10)


def _exact(form, size, clauses, **rest):
    """Within an allowance of work that a quadratic search would pass."""
    return find_reference(load(Formula.of(form, size, clauses, **rest)), Budget(work=2))


LONG = range(1, 20_001)
PAIRS = [(-v, -v - 1) for v in LONG[::2]]


@pytest.mark.parametrize(
    ("form", "clauses", "rest", "expected"),
    [
        ("cnf", [LONG], {}, lambda: 2**20_000 - 1),
        ("cnf", [LONG, *PAIRS], {}, lambda: 3**10_000 - 1),
        ("cnf", [LONG, (-20_000,)], {"shown": tuple(LONG[:-1])}, lambda: 2**19_999 - 1),
        ("cnf", [LONG], {"shown": tuple(LONG[9:])}, lambda: 2**19_991),
        ("dnf", [LONG, [-v for v in LONG], (1, -2)], {}, lambda: 2**19_998 + 2),
        ("dnf", PAIRS, {}, lambda: 4**10_000 - 3**10_000),
    ],
)
def test_long_clauses_and_many_components_have_every_digit(form, clauses, rest, expected):
    assert _exact(form, 20_000, clauses, **rest).count.integer - expected() == 0


@pytest.mark.parametrize(("form", "quarters"), [("cnf", 3), ("dnf", 1)])
def test_free_variables_cost_no_pass_of_primes(form, quarters, monkeypatch):
    monkeypatch.delattr("tallyscope.engine.exact.circuit.from_remainders")
    assert _exact(form, 100_002, [(1, 2)]).count.integer - (quarters << 100_000) == 0


def test_a_long_clause_keeps_its_marginals_under_pins():
    reference = _exact("cnf", 2000, [range(1, 2001)]).pin(dict.fromkeys(range(1, 1998), 0))
    assert reference.count.integer == 7
    assert reference.marginals()[[0, 1, 1998, 1999], 1] == pytest.approx([4 / 7, 0, 4 / 7, 4 / 7])
