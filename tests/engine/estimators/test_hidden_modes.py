"""A method that nobody named never gives an interval that a hidden mode could spoil."""

import math
import re

import networkx as nx
import numpy as np
import pytest

from support.closed_forms import as_function, heavy_triangles, lattice_glass, planted, planted_parities
from tallyscope.engine import OutOfReach, count, define, load, sample, study
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.estimator import METHODS, Context
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.estimators import bracket
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.run import counting, sampling
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.run import Run
from tallyscope.engine.samplers.hidden_modes import Modes

EXPANDER = nx.random_regular_graph(6, 60, seed=1)
GRID = nx.grid_2d_graph(6, 6)


@pytest.fixture
def beyond_reach(monkeypatch):
    """As on a large problem: no exact count, and mini-buckets that are far too small."""
    monkeypatch.setattr(counting, "_LEAST_EXACT_WORK", math.inf)
    monkeypatch.setattr(bracket, "_LARGEST_TABLES", (2**5,))


def weighted(graph, weights):
    graph = graph.copy()
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=False)), "weight")
    return graph


@pytest.mark.parametrize(
    ("problem", "hides"),
    [
        (planted_parities(30, 60, 3, 0.5)[0], True),
        (planted_parities(30, 60, 3, 0.02)[0], False),  # weak
        (load(GRID, "colorings"), False),  # planar
        (load(nx.grid_2d_graph(7, 9, periodic=True), "colorings"), False),
        (load(nx.random_regular_graph(4, 63, seed=1), "colorings"), True),
        (load(EXPANDER, "colorings", q=5), True),
        (load(EXPANDER, "colorings", q=8), False),
        (load(EXPANDER, "ising", beta=1), False),  # its bonds coalesce
        (load(EXPANDER, "potts", beta=1.5), False),
        (load(EXPANDER, "ising", beta=-1), True),
        (load(EXPANDER, "independent-sets", fugacity=0.3), False),
        (load(EXPANDER, "independent-sets", fugacity=9), True),
        (load(weighted(EXPANDER, [1, 1e3] * 90), "matchings", weighted=True), False),
        (load(weighted(EXPANDER, [1, 1e3] * 90), "perfect-matchings", weighted=True), True),
        (load(weighted(GRID, [1, 1e3] * 90), "perfect-matchings", weighted=True), False),
        (load(nx.MultiGraph([*EXPANDER.edges, *[(0, 1)] * 50]), "perfect-matchings"), True),
        (load(EXPANDER, "perfect-matchings"), False),
        (load([[1, -2], [2, 3]], "sat"), True),
        (as_function(load(GRID, "ising"), 0)[0], True),
    ],
)
def test_which_problems_may_hide_a_mode(problem, hides):
    assert Modes(problem, Budget()).may_hide is hides


@pytest.mark.parametrize(
    ("problem", "least", "method"),
    [
        (*planted_parities(60, 300, 5, 0.3), "annealing"),
        (*planted(30, lambda share: 5 * share + 40.0 * (share == 0)), "annealing"),
        (*heavy_triangles(6, 1e5, 38), "importance"),
    ],
    ids=["planted parities", "a planted word", "heavy triangles"],
)
def test_auto_gives_true_bounds_where_the_method_is_far_too_low(problem, least, method, beyond_reach):
    least /= math.log(10)
    named = count(problem, method, epsilon=0.2, seed=1, threads=1)
    assert named.high_log10 < least - 0.3
    with pytest.raises(OutOfReach, match=f"could be hidden; name the method {method}") as failure:
        count(problem, epsilon=0.2, seed=1, threads=1)
    bounds = failure.value.partial
    assert bounds.log10 is None and bounds.low_log10 < least < (bounds.high_log10 or math.inf)
    assert "it finds about" in str(bounds)


def test_auto_keeps_its_interval_on_a_lattice(beyond_reach):
    problem = load(nx.grid_2d_graph(8, 8), "colorings", q=4)
    result = count(problem, epsilon=0.2, seed=1, threads=1)
    assert not result.guaranteed and result.low_log10 < count(problem, "exact").log10 < result.high_log10


def test_auto_waits_for_a_guaranteed_interval_where_one_is_near(monkeypatch, beyond_reach):
    monkeypatch.setattr(bracket, "_LARGEST_TABLES", (2**8,))
    problem = load(nx.random_regular_graph(4, 40, seed=1), "colorings", q=5)
    result = count(problem, epsilon=0.2, seed=1, threads=1)
    assert result.guaranteed and result.low_log10 < count(problem, "exact").log10 < result.high_log10


@pytest.mark.parametrize("has_reference", [False, True])
def test_the_running_count_withholds_its_high_end_unless_its_method_is_named(has_reference, beyond_reach):
    problem, truth = planted(22, lambda share: 5 * share + 30.0 * (share == 0))
    summary, estimates = exact_summary(problem, Budget()) if has_reference else None, []
    for method in Choice(), Choice("annealing"):
        experiment = Experiment(
            problem.instance, problem.name, samplers=(Choice("swaps", {"steps": 1}),), method=method
        )
        run = Run(experiment, problem, summary, Budget())
        run.advance_to(2000)
        estimates.append(run.snapshot().estimate)
    assert estimates[0].low < truth < estimates[0].high and estimates[1].high < truth


def test_a_study_chooses_no_chain_that_could_miss_a_mode():
    problem = planted_parities(150, 600, 4, 0.36)[0]
    with pytest.raises(OutOfReach, match="could miss a hidden mode"):
        study(problem, "marginals", source="sampled")


@pytest.mark.parametrize(("side", "seed"), [(14, 0), (11, 2)], ids=["too low", "too high"])
def test_annealing_shows_no_wrong_interval_on_a_cold_spin_glass(side, seed, beyond_reach):
    problem, truth = lattice_glass(side, 4)
    annealing = METHODS["annealing"](Context(problem, None, Stream(seed), Budget()), {})
    for trials in 3000, 5000:
        annealing.advance_to(trials)
        assert annealing.estimate().low < truth < annealing.estimate().high


def test_a_parameter_called_fugacity_means_nothing_to_annealing():
    def log_weight(states, fugacity):
        return np.log(fugacity) * (states == 0).sum(axis=1)

    problem = define({f"b{bit}": 2 for bit in range(8)}, log_weight, parameters={"fugacity": (2.0, 0.0, 5.0)})
    result = count(problem, "annealing", epsilon=0.2, seed=1)
    assert result.low_log10 < 8 * math.log10(3) < result.high_log10


def test_a_chain_with_no_steps_must_agree_with_exact_starts_too(monkeypatch):
    monkeypatch.setattr(sampling, "_WORK_TO_MIX", 0.1)
    problem, planted_log = planted_parities(20, 200, 7, 0.12)
    assert problem.log_weight(sample(problem, 50, seed=1)).mean() > planted_log - 1
    with pytest.raises(OutOfReach, match=r"glauber has not mixed.*The sampler exact "):
        sample(problem, 50, "glauber", seed=1)


def test_with_no_exact_starts_it_needs_its_steps_where_a_mode_can_hide(monkeypatch):
    monkeypatch.setattr(sampling, "_SECONDS_A_TRY", 0.1)
    problem = planted_parities(120, 720, 5, 0.25)[0]
    with pytest.raises(OutOfReach, match=r"could miss a hidden mode.*steps=(\d+)") as failure:
        sample(problem, 5, "glauber", seed=1)
    steps = int(re.search(r"steps=(\d+)", str(failure.value))[1])
    assert sample(problem, 5, "glauber", seed=1, steps=steps).shape == (5, 120)
