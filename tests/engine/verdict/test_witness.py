"""The witness finds each kind of fault among many variables, names it, shows it, and bounds its size."""

import numpy as np
import pytest

from support.suspects import kinds, path
from tallyscope.engine import check, define, sample
from tallyscope.engine.run.debugging import checking
from tallyscope.engine.verdict.witness.bets import Bet, DistanceBound


def shared_bit(x, rng):
    x[:, 290] = x[:, 7]


def parity(x, rng):
    x[:, 39] = x[:, 3:39:3].sum(axis=1) % 2


def leaning_parity(x, rng):
    x[::2, 30] = (x[:, 10] ^ x[:, 20])[::2]


def one_state(x, rng):
    x[::20] = x[0]


def marginals(x, rng):
    x[:, 20:] = rng.random(x[:, 20:].shape) < 0.6


def faulty(fault, size=40, colours=2, n=4000):
    rng = np.random.default_rng(1)
    problem = path(size, "ising", beta=0.0) if colours == 2 else path(size, "potts", beta=0.0, q=colours)
    drawn = rng.integers(colours, size=(n, size))
    fault(drawn, rng)
    return check(problem, samples=rng.permutation(drawn), seed=1)


@pytest.mark.parametrize(
    ("fault", "size", "colours", "kind", "variables", "distance"),
    [
        (shared_bit, 300, 2, "pair", (7, 290), 1 / 2),
        (shared_bit, 300, 4, "pair", (7, 290), 3 / 4),
        (parity, 40, 2, "parity", tuple(range(3, 40, 3)), 1 / 2),
        (leaning_parity, 40, 2, "parity", (10, 20, 30), 1 / 4),
        (one_state, 40, 2, "too-frequent", (), 1 / 20),
    ],
)
def test_each_fault_is_named_and_its_size_bounded(fault, size, colours, kind, variables, distance):
    result = faulty(fault, size, colours)
    assert (result.verdict, result.tv_upper) == ("biased", None)
    assert (result.findings[0].kind, result.findings[0].variables) == (kind, variables)
    assert 0.55 * distance < result.tv_lower <= distance


def test_a_conjunction_that_no_pair_explains_is_named():
    def never_together(x, rng):
        x[x[:, [4, 15, 26, 33]].all(axis=1), 33] = 0

    result = faulty(never_together)
    assert result.snapshot.views["fault"].title == "v4, v15, v26 and v33"
    assert (result.findings[0].kind, result.findings[0].seen) == ("conjunction", 0)
    assert 0.03 < result.tv_lower <= 1 / 16


def test_the_bars_that_follow_a_fault_have_exact_masses_and_count_only_later_samples():
    snapshot = faulty(shared_bit, 300).snapshot
    view = snapshot.views["fault"]
    assert snapshot.flags["fault"].all()
    assert (view.labels[1], view.source) == (("v7 = −", "v290 = +"), "")
    assert view.chances == pytest.approx([0.25] * 4)
    assert view.counts[[1, 2]].tolist() == [0, 0] and 3000 < view.samples == view.counts.sum() < 4000


def test_many_small_errors_add_up():
    assert 0.25 < faulty(marginals).tv_lower < 0.35  # the truth is 0.348


def test_a_sound_sampler_is_told_what_was_tried():
    result = faulty(lambda x, rng: None)
    assert (result.verdict, result.tv_lower, result.tv_upper) == ("no-bias-found", 0, None)
    assert "fault" not in result.snapshot.views
    assert "No marginal is off by over" in result.told.detail and "parities" in str(result)


def test_a_wrong_temperature_is_a_fault_of_weight_and_no_simulated_figure_is_called_exact():
    drawn = sample(path(100, "ising", beta=0.45), 4000, "exact", seed=1)
    finding = check(path(100, "ising", beta=0.4), samples=drawn, seed=1).findings[0]
    assert finding.kind == "weight" and "power 1.1" in finding.detail and "exactly" not in finding.detail


def test_dependence_in_one_variable_is_named():
    problem, drawn = path(40, "ising", beta=0.0), np.random.default_rng(1).integers(2, size=(6000, 40))
    drawn[1::3, 23] = drawn[::3, 23]
    result = check(problem, samples=drawn, seed=1)
    assert (result.verdict, result.findings[0].variables, result.tv_lower) == ("dependent", (23,), 0)


def test_dependent_samples_get_a_lower_bound_only_for_a_fault_that_lasts():
    problem, rng = path(40, "ising", beta=0.0), np.random.default_rng(1)
    for chance, least, most in ((0.5, 0, 0), (0.65, 0.5, 1)):
        result = check(problem, samples=np.repeat(rng.random((1000, 40)) < chance, 4, axis=0), seed=1)
        assert result.verdict == "dependent" and least <= result.tv_lower <= most
        assert ("fault" in result.snapshot.views) == ("Given earlier samples" in str(result)) == (least > 0)


def test_without_a_reference_the_same_faults_are_found(monkeypatch):
    monkeypatch.setattr(checking, "optional_truth", lambda *_: None)
    result = faulty(parity)
    assert (kinds(result)[0], "exactly" in str(result)) == ("parity", False)
    assert 0.4 < result.tv_lower <= 0.5


def test_a_further_statistic_gets_a_histogram_and_a_finding():
    problem = define(
        dict.fromkeys("abcdefghij", 2),
        lambda states: np.zeros(len(states)),
        statistics=lambda states: {"ones": states.sum(axis=1), "tilt": states @ np.linspace(0, 1, 10) - 0.3},
    )
    drawn = np.random.default_rng(1).random((6000, 10)) < np.linspace(0.45, 0.55, 10)
    result = check(problem, samples=drawn, seed=1)
    assert any(
        str(each).startswith("tilt: mean 2.3") and "exactly 2.2" in each.detail for each in result.findings
    )
    assert result.snapshot.views["quantity: tilt"].chances.sum() == pytest.approx(1)


@pytest.mark.parametrize("tolerance", [0.0, 0.1])
def test_no_bet_gains_on_average_even_against_partners_that_are_off_by_their_tolerance(tolerance):
    bet, chances = Bet(np.array([-3.0, 3.0]), np.array([-3.0, 3.0])), np.array([0.7, 0.3])
    theirs, scores = chances + np.array([tolerance, -tolerance]), (-3.0, 3.0)
    factors = [[np.exp(bet.winnings(np.array([[x], [y]]), tolerance)) for y in scores] for x in scores]
    means = np.einsum("x,y,xyt->t", chances, theirs, factors)
    assert (means <= 1 + 1e-12).all() and (means > 0.9).all()


def test_the_lower_bound_is_close_and_seldom_passes_the_truth():
    rng, lowers = np.random.default_rng(1), []
    for _ in range(100):
        bound = DistanceBound(0.05)
        for size in (50, 200, 800, 3200):
            bound.add((rng.random(size) < 0.6) - 1.0 * (rng.random(size) < 0.4))
        lowers.append(bound.lower)
    assert sum(lower > 0.2 for lower in lowers) <= 5 and np.median(lowers) > 0.15
