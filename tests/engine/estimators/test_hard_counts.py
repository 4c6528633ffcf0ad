"""Where a chain or a proposal misses a mode, the answer is right or is withheld."""

import math
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from support.closed_forms import bipartite_hard_core, complete_potts, hessenberg, mean_field, planted
from support.oracles import random_case
from tallyscope.engine import InputError, OutOfReach, count, load, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import factors_of
from tallyscope.engine.core.errors import NoSolutions
from tallyscope.engine.core.estimator import METHODS, Context, Estimate
from tallyscope.engine.core.problem import build
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.estimators import bracket
from tallyscope.engine.estimators.bracket import Bracket
from tallyscope.engine.estimators.mini_buckets import MiniBuckets
from tallyscope.engine.estimators.reductions import vetting
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.models.matchings.importance import Importance
from tallyscope.engine.run import sampling
from tallyscope.gui.app.launch import main

TWO_MODES = (32, [[2, 1], [1, 2.2]], [2, 1])
EQUAL_BITS = Formula.of("cnf", 3, [[1, -2], [-1, 2], [2, -3], [-2, 3]])


def context(problem, seed=1):
    return Context(problem, None, Stream(seed), Budget())


def finished(steps):
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


@pytest.mark.parametrize("model", ["ising", "potts", "colorings", "independent-sets", "markov-network"])
def test_the_bounds_are_certain_and_only_tighten(model, monkeypatch):
    monkeypatch.setattr(bracket, "_LARGEST_TABLES", (1, 4, 2**20))
    monkeypatch.setattr(bracket, "_VALUES_A_BLOCK", 200)
    for seed in range(15):
        case = random_case(model, seed)
        if seed % 3 == 0 and case.problem.variables:
            case = case.pinned({0: 0})
        if not case.weights:
            with pytest.raises(NoSolutions):
                Bracket(context(case.problem))
            continue
        bounds, floor, ceiling, work = Bracket(context(case.problem)), -math.inf, math.inf, 1e-4
        while not bounds.exhausted():
            bounds.work_until(work := 1.5 * work)
            now = bounds.estimate(0)
            assert floor <= now.floor <= now.low <= math.log(case.total) <= now.high <= now.ceiling <= ceiling
            floor, ceiling = now.floor, now.ceiling
        assert ceiling - floor < 1e-6


@pytest.mark.parametrize(
    ("problem", "truth"), [complete_potts(7, 3, 0.5), bipartite_hard_core(4, 5, 2)], ids=["soft", "hard"]
)
def test_proposals_weigh_the_count_on_average_and_never_more_than_the_ceiling(problem, truth):
    buckets = MiniBuckets(problem, factors_of(problem), 9)
    assert finished(buckets.build(math.inf)) and not buckets.exact
    _, logs = finished(buckets.draw(Stream(1), 100_000))
    assert logs.max() <= buckets.log_ceiling + 1e-9
    assert np.exp(logs - truth).mean() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("method", ["annealing", "mini-buckets"])
@pytest.mark.parametrize(
    ("problem", "truth"),
    [mean_field(*TWO_MODES), complete_potts(12, 20, 1.2), bipartite_hard_core(30, 33, 1)],
    ids=["two modes", "first order", "two sides"],
)
def test_the_heavy_mode_is_counted(problem, truth, method):
    result = count(problem, method, seed=1, threads=1)
    assert result.low_log10 <= truth / math.log(10) <= result.high_log10


def test_annealing_gives_only_bounds_while_its_two_ends_disagree(monkeypatch):
    monkeypatch.setattr(bracket, "_MOST_ENTRIES", 0)
    problem, truth = mean_field(*TWO_MODES)
    running = METHODS["annealing"](context(problem), {})
    running.advance_to(3000)
    estimate = running.estimate()
    assert estimate.floor == pytest.approx(truth, abs=1e-3) and estimate.high > truth
    assert math.isnan(estimate.log) and " to " in estimate.value_text
    assert estimate.interval_text == "bounds only · always true · annealing's hot and cold starts disagree"


def test_annealing_gives_only_bounds_where_both_ends_stick_at_one_jump(monkeypatch):
    monkeypatch.setattr(bracket, "_MOST_ENTRIES", 0)
    running = METHODS["annealing"](context(complete_potts(20, 50, 0.8)[0], seed=5), {})
    running.advance_to(3000)
    assert running.estimate().doubt == "annealing's ladder has a gap"


def test_annealing_gives_only_bounds_where_its_replicas_have_left_the_heavy_mode():
    problem, truth = planted(50, lambda share: 45 * (1 - 2 * share) ** 3)
    annealing = METHODS["annealing"](Context(problem, None, Stream(4), Budget()), {})
    annealing.advance_to(6688)
    estimate = annealing.estimate()
    assert estimate.low < truth < estimate.high and "too little" in estimate.doubt


def test_an_interval_outside_the_bounds_is_withheld():
    problem, truth = mean_field(*TWO_MODES)
    bounds = Bracket(context(problem))
    bounds.work_until(0.05)
    right = Estimate(truth, truth - 0.1, truth + 0.1, 0.95, False, 1)
    assert not bounds.vetted(right).doubt
    assert bounds.vetted(replace(right, low=truth - 2, high=truth - 1)).high > truth


def test_importance_sampling_gives_only_bounds_while_its_sweeps_disagree(monkeypatch):
    problem, truth = hessenberg(8)
    backwards = Importance.backwards

    def too_low(sampler):
        opposed = backwards(sampler)
        opposed._log_scale -= 1
        return opposed

    monkeypatch.setattr(Importance, "backwards", too_low)
    running = METHODS["importance"](context(problem), {})
    running.advance_to(5000)
    estimate = running.estimate()
    assert "disagree" in estimate.doubt and estimate.floor < estimate.low < truth < estimate.ceiling


def test_self_reduction_refuses_a_sampler_that_ignores_pins(monkeypatch):
    monkeypatch.setattr(SAMPLERS["cftp"], "pinned", lambda sampler, values: sampler)
    with pytest.raises(InputError, match="cftp ignored a pin"):
        count(load(nx.cycle_graph(6), "ising"), "self-reduction", sampler="cftp", seed=1)


def test_self_reduction_is_not_misled_by_a_chain_with_too_few_steps():
    problem = load(nx.cycle_graph(6), "ising", beta=0.5)
    result = count(problem, "self-reduction", sampler="glauber", steps=12, seed=1)
    assert result.log10 == pytest.approx(count(problem).log10) and "has not mixed" in str(result)


def test_self_reduction_gives_bounds_where_a_chain_cannot_mix(monkeypatch):
    monkeypatch.setattr(vetting, "_WORK_TO_MIX", 0.01)
    with pytest.raises(OutOfReach, match="does not mix") as failure:
        count(build(EQUAL_BITS, "sat", {}), "self-reduction", sampler="glauber", seed=1)
    assert failure.value.partial.low_log10 < math.log10(2) < failure.value.partial.high_log10


def test_a_chain_runs_until_both_modes_have_their_share():
    problem = load(nx.complete_graph(8), "ising", beta=0.3)
    assert sample(problem, 400, "glauber", seed=1, steps=800).mean() < 0.4
    assert sample(problem, 400, "glauber", seed=1).mean() == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    ("problem", "chain", "advice"),
    [
        (load(nx.grid_2d_graph(16, 16, periodic=True), "ising", beta=0.6), "glauber", "swendsen-wang"),
        (bipartite_hard_core(12, 14, 3)[0], "metropolis", "exact"),
        (build(EQUAL_BITS, "sat", {}), "glauber", "exact"),
    ],
)
def test_a_chain_that_does_not_mix_names_a_sampler_that_works(problem, chain, advice, monkeypatch):
    monkeypatch.setattr(sampling, "_WORK_TO_MIX", 0.1)
    with pytest.raises(OutOfReach, match=f"{chain} has not mixed.*The sampler {advice} "):
        sample(problem, 10, chain, seed=1)


def test_no_header_is_printed_without_a_sample(tmp_path, capfd):
    nx.write_edgelist(nx.complete_graph(40), path := tmp_path / "complete.edges", data=False)
    assert (
        main(
            ["sample", str(path), "--model", "ising", "-n", "5", "--sampler", "cftp", "--option", "sweeps=4"]
        )
        == 3
    )
    printed = capfd.readouterr()
    assert not printed.out and "swendsen-wang" in printed.err
