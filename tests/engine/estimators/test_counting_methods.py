"""Each method's promise, over repeated seeded runs."""

import math
import random

import networkx as nx
import numpy as np
import pytest

from support.oracles import random_case, rich_cases
from tallyscope.engine import InputError, OutOfReach, count, load
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import NoSolutions
from tallyscope.engine.core.estimator import METHODS, Context
from tallyscope.engine.core.problem import build
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.models.formulas.fixed_budget import runs_for
from tallyscope.engine.run import counting
from tallyscope.engine.run.history import next_checkpoint

LN_10 = math.log(10)


def random_dnf(variables, clauses, width, common=0):
    rng, shared = random.Random(1), list(range(1, common + 1))
    rows = [
        shared + [rng.choice((v, -v)) for v in rng.sample(range(common + 1, variables + 1), width)]
        for _ in range(clauses)
    ]
    return build(Formula.of("dnf", variables, rows), "dnf", {})


def estimator(name, problem, seed=1, reference=None, delta=0.05, **options):
    return METHODS[name](Context(problem, reference, Stream(seed), Budget(), delta=delta), options)


def torus_log_count(side, beta):
    """Kaufman's closed form for ln Z."""
    angles = np.pi * np.arange(2 * side) / side
    gammas = np.arccosh(math.cosh(2 * beta) / math.tanh(2 * beta) - np.cos(angles))
    gammas[0] = 2 * beta + math.log(math.tanh(beta))
    terms = [wave(side * gammas[odd::2] / 2) * 2 for odd in (0, 1) for wave in (np.cosh, np.sinh)]
    logs = np.array([np.log(np.abs(term)).sum() for term in terms])
    total = np.prod(np.sign(terms), axis=1) @ np.exp(logs - logs.max())
    return side**2 / 2 * math.log(2 * math.sinh(2 * beta)) + logs.max() + math.log(total / 2)


def torus(side, beta):
    return load(nx.grid_2d_graph(side, side, periodic=True), "ising", beta=beta)


@pytest.mark.parametrize("name", ["karp-luby", "karp-luby-madras", "monte-carlo", "self-reduction"])
def test_a_guaranteed_interval_holds_throughout_the_run(name):
    problem = random_dnf(12, 14, 3)
    truth, misses = count(problem).log10 * LN_10, 0
    for seed in range(40):
        running, trials, missed = estimator(name, problem, seed, delta=0.2), 0, False
        while (trials := next_checkpoint(2 * trials)) < 8000:
            running.advance_to(trials)
            estimate = running.estimate()
            missed |= bool(estimate) and not estimate.low <= truth <= estimate.high
        assert estimate.guaranteed and estimate.relative_error < 0.7
        misses += missed
    assert misses <= 0.2 * 40


@pytest.mark.parametrize("name", ["karp-luby", "karp-luby-madras", "fixed-budget"])
@pytest.mark.parametrize("one_sided", [False, True])
def test_epsilon_and_delta_are_kept(name, one_sided):
    problem = random_dnf(12, 14, 3)
    truth = int(count(problem).count)
    settings = {"epsilon": 0.3, "delta": 0.1, "threads": 1, "one_sided": one_sided}
    answers = np.array([10 ** count(problem, name, seed=seed, **settings).log10 for seed in range(40)])
    kept = (answers <= truth) & (truth <= 1.3 * answers) if one_sided else abs(answers / truth - 1) <= 0.3
    assert kept.mean() >= 0.9 and len(set(answers)) > 5


def test_the_fixed_budget_is_the_lectures():
    assert [runs_for(delta) for delta in (1 / 3, 0.26, 0.05)] == [1, 3, 23]
    assert count(random_dnf(12, 14, 3), "fixed-budget", epsilon=0.5, seed=1).trials == 23 * 3 * 14 * 4


def test_the_one_sided_method_never_overshoots():
    problem = random_dnf(12, 14, 3)
    result = count(problem, "one-sided", epsilon=0.3, seed=1)
    assert result.log10 == result.low_log10 < count(problem).log10 < result.high_log10
    assert 10 ** (result.high_log10 - result.log10) == pytest.approx(1.3)


def test_bounds_are_always_true_and_only_tighten():
    for seed in range(150):
        case = random_case("dnf", seed)
        if seed % 3 == 0 and case.problem.variables:
            case = case.pinned({0: seed % 2})
        if not case.weights:
            with pytest.raises(NoSolutions):
                estimator("bounds", case.problem)
            continue
        running, low, high = estimator("bounds", case.problem), -math.inf, math.inf
        for trials in (*range(12), 10**9):
            running.advance_to(trials)
            now = running.estimate()
            assert low - 1e-12 <= now.low <= math.log(case.total) <= now.high <= high + 1e-12
            low, high = now.low, now.high
        assert high - low < 1e-9


def test_bounds_report_what_they_reached():
    problem = random_dnf(30, 40, 5)
    with pytest.raises(OutOfReach, match="still apart after 20 splits") as failure:
        count(problem, "bounds", epsilon=1e-4, splits=20)
    reached = failure.value.partial
    assert reached.low_log10 < count(problem, "exact").log10 < reached.high_log10
    assert "always true" in str(reached)


def test_bounds_survive_a_share_that_no_float_holds():
    problem = build(Formula.of("dnf", 3000, [range(1, 2001), range(2, 2002)]), "dnf", {})
    assert count(problem, "bounds", epsilon=1e-6).log10 == pytest.approx(math.log10(3 * 2**999), abs=1e-6)


@pytest.mark.parametrize(
    ("shape", "method"),
    [
        ((100, 100, 8), "karp-luby"),
        ((1000, 10_000, 3), "monte-carlo"),
        ((50_000, 300, 3, 20), "karp-luby-madras"),
    ],
)
def test_auto_goes_straight_to_the_quickest_estimate(shape, method, monkeypatch):
    monkeypatch.setattr(counting, "find_reference", lambda *_: pytest.fail("a hopeless exact attempt"))
    assert count(random_dnf(*shape), seed=1).method == method


def test_auto_is_exact_on_a_small_dnf():
    assert count(random_dnf(30, 40, 5)).exact


def test_auto_brackets_a_large_torus_round_the_closed_form():
    assert torus_log_count(4, 0.3) == pytest.approx(count(torus(4, 0.3)).log10 * LN_10)
    result = count(torus(32, 0.3), epsilon=0.15, seed=1)
    assert (result.method, result.guaranteed) == ("annealing", True)
    assert result.log10 * LN_10 == pytest.approx(torus_log_count(32, 0.3), abs=0.1)


def test_annealing_covers_the_truth_past_the_critical_point():
    problem = load(nx.grid_2d_graph(4, 4), "ising", beta=0.8, field=0.05)
    truth = count(problem).log10
    results = [count(problem, "annealing", epsilon=0.3, seed=seed, threads=1) for seed in range(15)]
    assert sum(each.low_log10 <= truth <= each.high_log10 for each in results) >= 14


@pytest.mark.parametrize(
    ("model", "settings"),
    [("ising", {"beta": 1000}), ("colorings", {"q": 2}), ("independent-sets", {"fugacity": 1e6})],
)
def test_annealing_at_the_extremes(model, settings):
    problem = load(nx.path_graph(5), model, **settings)
    assert count(problem, "annealing", seed=1).log10 == pytest.approx(count(problem).log10, abs=0.05)


def test_annealing_depends_on_the_seed_alone():
    problem = torus(16, 0.1)
    one, two = (count(problem, "annealing", epsilon=0.5, seed=3, threads=threads) for threads in (1, 2))
    assert one == two


@pytest.mark.parametrize(
    ("sampler", "options", "guaranteed"),
    [("glauber", {"steps": 200}, False), ("cftp", {}, True), ("tree-walk", {"factor": 2}, False)],
)
def test_self_reduction_counts_from_any_sampler(sampler, options, guaranteed):
    problem = load(nx.cycle_graph(6), "independent-sets")
    result = count(problem, "self-reduction", sampler=sampler, epsilon=0.2, seed=1, **options)
    assert 10**result.log10 == pytest.approx(18, rel=0.2)
    assert result.guaranteed is guaranteed


def test_self_reduction_names_an_unknown_sampler():
    with pytest.raises(InputError, match="unknown sampler 'glober'"):
        count(torus(3, 0.3), "self-reduction", sampler="glober")


def test_self_reduction_ends_its_levels_when_a_block_holds_few_samples():
    problem = load(nx.cycle_graph(40), "ising", beta=0.0)
    options = {"sampler": "glauber", "steps": 100_000}
    running = METHODS["self-reduction"](Context(problem, None, Stream(1), Budget()), options)
    running.advance_to(1000)
    assert running.estimate().low < 40 * math.log(2) < running.estimate().high


@pytest.mark.parametrize(("side", "wanted"), [(4, True), (80, False)])
def test_self_reduction_runs_unasked_only_where_it_soon_has_an_estimate(side, wanted):
    wilson = SAMPLERS["wilson"](load(nx.grid_2d_graph(side, side), "spanning-trees"), {}, None, Budget())
    assert METHODS["self-reduction"].accompanies(wilson) == wanted


@pytest.mark.parametrize(
    ("model", "settings"),
    [("potts", {}), ("colorings", {}), ("markov-network", {"phi": "1 1 1; 1 1 1; 1 1 2", "psi": "1 2 3"})],
)
def test_a_graph_with_no_vertices_has_one_configuration(model, settings):
    assert count(load(nx.Graph(), model, **settings)).log10 == 0


@pytest.mark.parametrize("name", ["self-reduction", "annealing"])
def test_the_factors_multiply_to_the_count(name):
    case = rich_cases("ising", 1)[0]
    running = estimator(name, case.problem, reference=find_reference(case.problem, Budget()))
    running.advance_to(100_000 if name == "self-reduction" else 5000)
    product = running.details()
    assert (product.lows <= product.logs).all() and (product.logs <= product.highs).all()
    assert product.log_count == pytest.approx(math.log(case.total), abs=0.08)
