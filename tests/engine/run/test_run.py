import math
import random

import numpy as np
import pytest

from support import shared
from support.checks import assert_reference
from support.oracles import rich_cases
from support.oracles.formulas import random_clauses
from tallyscope.engine import count, load, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.exact import circuit
from tallyscope.engine.exact.elimination import eliminate
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.run import Run
from tallyscope.engine.samplers.single_site import Glauber
from tallyscope.engine.verdict.verdict import Outcome

FOUR_CLAUSES = Formula.of("dnf", 6, [(1, -2, 3), (-1, 2, 4), (3, 4, -5), (1, 5, -6)])
NEEDLE = Formula.of("dnf", 60, [range(1, 61)])
RING = Graph.of((v, (v + 1) % 8) for v in range(8))


def start(instance, model, sampler=None, options=None, compared=True, threads=1, **fields):
    experiment = Experiment(instance, model, samplers=(Choice(sampler, options or {}),), **fields)
    problem = experiment.problem()
    truth = exact_summary(problem, Budget()) if compared else None
    return Run(experiment, problem, truth, Budget(), threads=threads)


def after(trials, *arguments, **fields):
    run = start(*arguments, **fields)
    run.advance_to(trials)
    return run.snapshot()


@pytest.mark.parametrize(
    ("instance", "model", "sampler", "trials"),
    [
        (FOUR_CLAUSES, "dnf", "karp-luby", 200_000),
        (RING, "ising", "exact", 200_000),
        (RING, "ising", "glauber", 3000),
    ],
)
def test_results_depend_on_seed_and_trials_alone(instance, model, sampler, trials):
    whole = after(trials, instance, model, sampler)
    run, rng = start(instance, model, sampler, threads=3), random.Random(1)
    while run.trials < trials:
        run.advance(min(rng.choice((1, 7, 5000)), trials - run.trials))
        if rng.random() < 0.1:
            run.explain()
            run.snapshot()
    assert run.snapshot().history.tobytes() == whole.history.tobytes()
    assert after(trials, instance, model, sampler, seed=2).history.tobytes() != whole.history.tobytes()


def test_packed_tallies_agree_with_unpacked_ones():
    formula = Formula.of("dnf", 300, random_clauses(random.Random(2), 300, 90, [5, 7]))
    run = start(formula, "dnf", "karp-luby", compared=False)
    run.advance_to(600_000)
    assert not run.examination.needs_states
    states = sample(run.problem, run.tally.samples, seed=1)
    assert run.tally.value_counts.tolist() == [[len(states) - n, n] for n in states.sum(axis=0).tolist()]
    satisfied = np.bincount(run.problem.measure(states)[1], minlength=len(run.tally.statistic_counts))
    assert run.tally.statistic_counts.tolist() == satisfied.tolist()


def test_the_window_and_the_api_draw_the_same_samples():
    snapshot = after(500, FOUR_CLAUSES, "dnf", seed=9)
    drawn = sample(snapshot.problem, snapshot.samples, seed=9)
    assert drawn.sum(axis=0).tolist() == snapshot.views["marginals"].counts.tolist()


def test_the_broken_sampler_is_convicted_and_its_heavy_states_are_flagged():
    snapshot = after(30_000, FOUR_CLAUSES, "dnf", "broken-karp-luby-no-rejection")
    assert snapshot.verdict.outcome is Outcome.BIASED
    assert snapshot.estimate is None
    clauses_satisfied = snapshot.problem.measure(snapshot.truth.cells.states)[1]
    assert snapshot.flags["cells"][clauses_satisfied > 1].all()


def test_a_sound_sampler_is_rarely_accused_or_missed():
    snapshots = [after(20_000, FOUR_CLAUSES, "dnf", seed=seed) for seed in range(60)]
    assert sum(each.verdict.outcome is not Outcome.NO_BIAS_FOUND for each in snapshots) <= 2
    histories = [each.history for each in snapshots]
    assert (
        sum(
            ((h["estimate_low"] > math.log(26)) | (h["estimate_high"] < math.log(26))).any()
            for h in histories
        )
        <= 6
    )


def test_a_short_chain_is_not_mixed_rather_than_biased():
    verdict = after(3000, RING, "ising", "glauber", {"steps": 4}).verdict
    assert (verdict.outcome, verdict.headline) == (Outcome.UNDECIDED, "Not mixed after 4 steps")
    assert after(3000, RING, "ising", "glauber").verdict.outcome is Outcome.NO_BIAS_FOUND


def test_a_chain_with_the_wrong_stationary_distribution_is_biased(monkeypatch):
    sound = Glauber.chances
    monkeypatch.setattr(Glauber, "chances", lambda self, currents, logs: sound(self, currents, 1.5 * logs))
    assert after(8000, RING, "ising", "glauber").verdict.outcome is Outcome.BIASED


def test_an_impossible_sample_convicts_at_once():
    run = start(FOUR_CLAUSES, "dnf")
    run.tally.add(np.array([[1, 0, 1, 0, 0, 0], [0, 0, 0, 0, 0, 0], [1, 0, 1, 0, 0, 7]]))
    verdict = run.snapshot().verdict
    assert verdict.outcome is Outcome.INVALID_SAMPLES
    assert verdict.detail == "2 of 3. Sample 2: it satisfies no clause."


def test_nothing_accepted_gives_an_upper_bound():
    estimate = after(10_000, NEEDLE, "dnf", "rejection").estimate
    assert estimate.value_text.startswith("at most")
    assert 0 < estimate.high < 60 * math.log(2) - 7


def test_self_reduction_counts_where_rejection_never_accepts():
    estimate = after(50_000, Graph.of((v, v + 1) for v in range(143)), "independent-sets", "exact").estimate
    fibonacci_146 = 1454489111232772683678306641953
    assert estimate.low < math.log(fibonacci_146) < estimate.high < estimate.low + 8


def test_a_huge_space_has_few_cells_and_a_verdict():
    snapshot = after(20_000, Graph.of((v, v + 1) for v in range(143)), "independent-sets", "exact")
    assert len(snapshot.views["cells"].counts) == 64
    assert snapshot.verdict.outcome is Outcome.NO_BIAS_FOUND
    assert snapshot.now.mean_low < snapshot.truth.statistic_mean < snapshot.now.mean_high


def test_a_run_goes_on_without_the_reference():
    snapshot = after(1000, RING, "ising", compared=False)
    assert (snapshot.sampler.name, snapshot.samples, snapshot.verdict.headline) == (
        "glauber",
        1000,
        "Not compared",
    )


def test_a_run_can_stop_at_epsilon():
    snapshot = after(10**7, FOUR_CLAUSES, "dnf", epsilon=0.01, stop_at_epsilon=True)
    assert snapshot.trials < 10**5
    assert snapshot.estimate.relative_error <= 0.01


def test_a_chain_that_cannot_reach_every_state_is_flagged():
    triangle = Graph.of(["ab", "bc", "ca"])
    assert "6 unconnected groups" in after(1, triangle, "colorings", "glauber").caution
    assert start(triangle, "colorings", compared=False).sampler_type.name == "rejection"
    assert after(1, triangle, "colorings", "glauber", settings={"q": 4}).caution is None


@pytest.mark.parametrize("sampler", ["exact", "glauber", "rejection"])
def test_no_solutions_is_an_ordinary_answer(sampler):
    snapshot = after(100, Formula.of("cnf", 2, [(1,), (-1,)]), "sat", sampler)
    assert (snapshot.truth.count.integer, snapshot.samples, snapshot.verdict.headline) == (
        0,
        0,
        "No solutions",
    )


def test_long_chains_and_free_variables_are_counted_to_the_last_digit():
    implications = Formula.of("cnf", 5000, [(-v, v + 1) for v in range(1, 3000)])
    assert count(load(implications), "exact").count == str(3001 * 2**2000)


def test_a_circuit_weighed_in_pieces_gives_the_same_answers(monkeypatch):
    monkeypatch.setattr(circuit, "_NODES_A_CALL", 3)
    for case in rich_cases("ising", 3):
        assert_reference(case, eliminate(case.problem, Budget()))


def test_a_dense_problem_is_out_of_reach_and_auto_estimates_it():
    problem = load(Formula.of("dnf", 300, random_clauses(random.Random(1), 300, 300, [10])))
    with pytest.raises(OutOfReach):
        count(problem, "exact", timeout=0.3)
    assert count(problem, seed=1).guaranteed


@pytest.mark.parametrize(
    ("name", "total"),
    [("cnf/flat30-1.cnf", 900), ("cnf/berkeleydb.dimacs", 32), ("dnf/test32.dnf", 178_892_800)],
)
def test_public_formulas(name, total):
    truth = exact_summary(load(shared(f"corpus/{name}")), Budget())
    assert truth.count.integer == total
    assert truth.cells.masses.sum() == pytest.approx(1)
