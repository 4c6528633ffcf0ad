import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from tallyscope.engine import count, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.estimator import methods_for
from tallyscope.engine.core.problem import build
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.core.sampler import SAMPLERS, samplers_for
from tallyscope.engine.core.trial_blocks import TrialBlocks
from tallyscope.engine.exact.summary import exact_summary
from tallyscope.engine.instances.points import Points
from tallyscope.engine.run.experiment import Choice, Experiment
from tallyscope.engine.run.run import Run
from tallyscope.engine.verdict.verdict import Outcome

NEAR = np.array([[0.0, 0.0], [1.0, 0.3], [0.4, 1.1], [0.5, 1.0]])
APART = np.array([[0.0, 0.0], [0.2, 0.1], [0.1, 0.3], [6.0, 2.0]])
NAMES = ["exact", "rejection", "mala", "langevin", "annealed-langevin"]


def density(points=NEAR, bandwidth=0.5):
    return build(Points(np.array(points, float)), "density", {"bandwidth": bandwidth})


def verdict(problem, name, trials, **options):
    experiment = Experiment(problem.instance, "density", samplers=(Choice(name, options),), seed=1)
    run = Run(experiment, problem, exact_summary(problem, Budget()), Budget())
    run.advance_to(trials)
    return run.snapshot().verdict


def test_weights_and_scores_match_the_definition_even_far_out():
    def log_density(at):
        return logsumexp([stats.multivariate_normal(p, 0.25).logpdf(at) for p in NEAR], axis=0, b=1 / 4)

    at = np.random.default_rng(1).normal(size=(99, 2)) * np.geomspace(0.1, 100, 99)[:, None]
    np.testing.assert_allclose(density().log_weight(at), log_density(at), rtol=1e-11)
    slopes = [(log_density(at + step) - log_density(at - step)) / 2e-5 for step in 1e-5 * np.eye(2)]
    np.testing.assert_allclose(density().score(at), np.transpose(slopes), rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("problem", [density(), density(APART, 0.01), density([[3e6, -2e6]], None)])
def test_cells_and_rings_hold_all_the_mass_in_the_right_places(problem):
    truth, generator = exact_summary(problem, Budget()), np.random.default_rng(2)
    drawn = generator.normal(generator.choice(problem.points, 200_000), problem.bandwidth)
    for chances, events in (
        (truth.cells.masses, truth.cells.locate(drawn)),
        (truth.statistic, problem.measure(drawn)[1]),
    ):
        assert chances.sum() == pytest.approx(1, abs=1e-9)
        expected = chances * len(drawn)
        assert (np.abs(np.bincount(events, minlength=len(chances)) - expected) < 5 * expected**0.5 + 3).all()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("exact", {}),
        ("rejection", {}),
        ("rejection", {"bias": 0.8, "scale": 0.5}),
        ("mala", {"step_size": 1.5}),
        ("langevin", {"step_size": 0.02, "steps": 1000}),
        ("annealed-langevin", {}),
    ],
)
def test_samplers_match_the_mixture_along_several_directions(name, options):
    samples = sample(density(), 4000, name, seed=1, **options)
    for direction in ([1, 0], [0, 1], [0.6, -0.8]):
        chances = stats.norm.cdf((samples @ direction)[:, None], NEAR @ direction, 0.5).mean(axis=1)
        assert stats.kstest(chances, "uniform").pvalue > 1e-4


@pytest.mark.parametrize("bias", [0.001, 0.5, 0.9])
@pytest.mark.parametrize("problem", [density(), density(APART, 0.05), density([[1, 1]], 2)])
def test_rejection_never_needs_a_chance_above_one(problem, bias):
    sampler = SAMPLERS["rejection"](problem, {"bias": bias}, None, Budget())
    spreads = np.geomspace(0.1, 30, 100_000)[:, None] * problem.bandwidth
    generator = np.random.default_rng(3)
    highest = sampler.log_chances(generator.normal(generator.choice(problem.points, 100_000), spreads)).max()
    assert -0.7 < highest < 1e-9


def test_langevins_variance_is_inflated_as_theory_says():
    samples = sample(density([[0, 0]], 2), 20_000, "langevin", seed=1, step_size=1, steps=20)
    assert samples.var() == pytest.approx(4 / (1 - 1 / 2), rel=0.03)


@pytest.mark.parametrize("problem", [density(), density(APART, 0.01)])
def test_the_verdict_catches_langevins_bias(problem):
    assert verdict(problem, "langevin", 20_000, steps=20).outcome is Outcome.BIASED


@pytest.mark.parametrize("name", ["exact", "rejection", "mala"])
def test_the_verdict_finds_no_bias_where_there_is_none(name):
    assert verdict(density(), name, 20_000).outcome is Outcome.NO_BIAS_FOUND


def test_only_annealing_finds_a_distant_bump():
    problem = density(APART, 0.3)
    assert verdict(problem, "mala", 2000).headline.startswith("Not mixed")
    far = sample(problem, 4000, "annealed-langevin", seed=1)[:, 0] > 3
    assert far.mean() == pytest.approx(1 / 4, abs=0.04)


@pytest.mark.parametrize("name", NAMES)
def test_an_explained_trial_is_the_real_one(name):
    problem = density()
    feed = TrialBlocks(SAMPLERS[name](problem, {}, find_reference(problem, Budget()), Budget()), Stream(3))
    for index in range(8):
        trial, kept = feed.explain(index), feed.block(0).samples_between(index, index + 1)
        assert kept.tolist() == ([] if trial.accepted is False else [trial.state.tolist()])


def test_a_rejected_move_stays_where_it_was():
    sampler = SAMPLERS["mala"](density(), {"step_size": 3}, None, Budget())
    moves = [sampler.explain_move(sampler.start, Stream(seed)) for seed in range(30)]
    assert {move.accepted for move in moves} == {True, False}
    assert all(move.accepted != (move.state == sampler.start).all() for move in moves)


def test_whatever_claims_to_fit_a_density_runs_on_it():
    problem = density()
    assert {sampler.name for sampler in samplers_for(problem)} >= set(NAMES)
    for sampler in samplers_for(problem):
        assert sample(problem, 3, sampler.name, seed=1).shape == (3, 2)
    for method in methods_for(problem):
        assert 10 ** count(problem, method.name, seed=1).log10 == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: density(np.empty((0, 2))), "from 1 to 10,000 points"),
        (lambda: density([[1e200, 0]]), "coordinates must be at most"),
        (lambda: density([[1e9, 0]], 1e-6), "lost in rounding"),
        (lambda: density().pin({"x": 0}), "cannot be pinned"),
    ],
)
def test_bad_input_is_refused(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()
