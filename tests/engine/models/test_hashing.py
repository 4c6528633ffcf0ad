import math
import random
from itertools import product

import numpy as np
import pytest

from support.checks import needs_xor_solver
from tallyscope.engine import count, load, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import default_sampler
from tallyscope.engine.instances.formula import Formula
from tallyscope.engine.models.formulas.cell_interval import mean_size_interval
from tallyscope.engine.models.formulas.hashing import Hashing


def _random(size, clauses, width=3, **rest):
    rng = random.Random(1)
    rows = [
        [v if rng.random() < 0.5 else -v for v in rng.sample(range(1, size + 1), width)]
        for _ in range(clauses)
    ]
    return load(Formula.of("cnf", size, rows, **rest))


def _states(problem):
    every = np.array(list(product((0, 1), repeat=len(problem.sizes))))
    return every[problem.log_weight(every) > -np.inf]


@pytest.mark.parametrize(
    "sizes",
    [
        lambda rng, n: rng.poisson(5, n),
        lambda rng, n: 6 * (rng.random(n) < 5 / 6),  # the worst for the upper end
        lambda rng, n: np.where(rng.random(n) < 1 / 81, 25, 4) + (rng.random(n) < 60 / 81),
    ],
)
def test_the_interval_holds_at_every_look_and_narrows(sizes):
    rng, misses = np.random.default_rng(0), 0
    for _ in range(40):
        drawn = sizes(rng, 400)
        ends = np.array([mean_size_interval(np.bincount(drawn[:n]), 0.2) for n in (1, 4, 20, 100, 400)])
        misses += (ends[:, 0] > 5).any() or (ends[:, 1] < 5).any()
        assert ends[-1, 1] / ends[-1, 0] < 1.2
    assert misses <= 8


@needs_xor_solver
def test_a_cell_has_the_promised_mean_and_no_more_than_the_promised_variance():
    problem = _random(14, 22, shown=tuple(range(1, 12)))
    sampler = Hashing(problem, {}, None, Budget())
    sizes = np.array([sampler.draw(Stream(0).child(k)).size for k in range(600)])
    mean = len(_states(problem)) / 2 ** (sampler.cells.level + sampler.cells.loose)
    assert sampler.cells.level >= 4 and mean < sampler.cells.most_mean
    assert sizes.mean() == pytest.approx(mean, abs=0.3) and sizes.var() < 1.15 * mean


@needs_xor_solver
def test_a_count_with_xors_pins_a_projection_and_free_variables_is_within_epsilon():
    problem = _random(30, 20, xors=((1, 2, 3, 4, 5, 6, 7),), shown=tuple(range(1, 27))).pin_at({8: 1})
    exact, result = count(problem, "exact"), count(problem, "hashing", epsilon=0.2, seed=1, threads=1)
    assert result.guaranteed and result.low_log10 < exact.log10 < result.high_log10
    assert 10 ** (result.log10 - exact.log10) == pytest.approx(1, abs=0.2)
    assert count(problem, "hashing", epsilon=0.2, seed=1, threads=2) == result


@needs_xor_solver
def test_samples_are_uniform_over_the_shown_variables():
    problem = _random(9, 14, shown=tuple(range(1, 8)))
    states, drawn = _states(problem), sample(problem, 400, "hashing", seed=2, threads=1, tolerance=0.1)
    seen, times = np.unique(drawn, axis=0, return_counts=True)
    assert np.array_equal(seen, states) and len(states) > 20
    assert ((times - times.mean()) ** 2 / times.mean()).sum() < len(states) + 4 * math.sqrt(2 * len(states))


@needs_xor_solver
def test_a_smaller_tolerance_has_the_slots_that_cantelli_asks_for():
    for tolerance in (0.3, 0.001):
        sampler = Hashing(_random(20, 40), {"tolerance": tolerance}, None, Budget())
        mean = sampler.cells.most_mean
        assert tolerance / 2 < mean / (mean + (sampler.slots - mean) ** 2) <= sampler.tolerance == tolerance


@needs_xor_solver
def test_an_explanation_halves_the_solutions_down_to_the_trial():
    problem = _random(20, 40)
    sampler, accepted = Hashing(problem, {"tolerance": 0.3}, None, Budget()), 0
    for number in range(12):
        block, trial = sampler.draw(Stream(number)), sampler.explain(Stream(number), 0)
        halving = trial.details
        assert (problem.log_weight(halving.states) == 0).all() and len(halving.states) > 4 * block.size
        assert (halving.passed == halving.shown).sum() == block.size
        assert block.samples.tolist() == ([trial.state.tolist()] if trial.accepted else [])
        accepted += trial.accepted
    assert 0 < accepted < 12


@needs_xor_solver
def test_count_falls_back_on_hashing_unless_plain_trials_would_do():
    hard, loose = _random(110, 300, shown=tuple(range(1, 31))), _random(300, 300, width=8)
    assert count(hard, epsilon=0.9, delta=0.3, seed=1).method == "hashing"
    assert [default_sampler(each, False).name for each in (hard, loose)] == ["hashing", "rejection"]


@needs_xor_solver
def test_no_solutions_and_weights():
    assert count(load(Formula.of("cnf", 2, [[1, 2], [-1], [-2]])), "hashing").count == "0"
    with pytest.raises(InputError, match="without weights"):
        count(_random(20, 40, weights={1: 0.3, -1: 0.7}), "hashing")


def test_without_its_solver_it_says_why_and_another_sampler_is_chosen(monkeypatch):
    monkeypatch.setattr("tallyscope.engine.models.formulas.hashing.HAS_XOR_SOLVER", False)
    with pytest.raises(InputError, match="needs pycryptosat"):
        count(_random(20, 40), "hashing")
    assert default_sampler(_random(110, 300), False).name != "hashing"
