import math
from itertools import combinations

import numpy as np
import pytest

from support.checks import assert_reference
from support.oracles.determinants import dpp_case
from tallyscope.engine import count, load, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import build
from tallyscope.engine.core.reference import find_reference
from tallyscope.engine.instances.points import Points


def scattered(size, **settings):
    return build(Points(np.random.default_rng(1).random((size, 2))), "dpp", settings)


def test_counts_past_the_range_of_floats():
    truth = math.log10(math.comb(90, 60))
    assert count(load(1e-9 * np.eye(90), model="dpp", k=60)).log10 == pytest.approx(truth - 540)
    assert count(load(1e90 * np.eye(90), model="dpp")).log10 == pytest.approx(8100)


@pytest.mark.parametrize("k", [None, 2, 4, 5])
def test_items_of_very_different_weights(k):
    features = np.random.default_rng(2).integers(-3, 4, (7, 5)) * 2.0 ** np.c_[[0, -60, 40, -60, 1, 40, -20]]
    case = dpp_case(features @ features.T, k)
    reference = find_reference(case.problem, Budget())
    assert reference.log_count == pytest.approx(math.log(case.total), abs=1e-9)
    truth = np.array(list(case.weights.values())) @ np.array(list(case.weights)) / case.total
    np.testing.assert_allclose(reference.marginals()[:, 1], truth, atol=1e-12)


@pytest.mark.parametrize("k", [None, 3, 5])
def test_a_dense_kernel_against_every_minor(k):
    features = np.random.default_rng(3).integers(-2, 3, (9, 6)) / 2
    case = dpp_case(features @ features.T, k)
    assert_reference(case, find_reference(case.problem, Budget()), samples=100_000)


@pytest.mark.parametrize(("size", "k"), [(250, None), (60, 12)])
def test_cells_and_marginals_of_many_points(size, k):
    problem = scattered(size, k=k)
    reference, samples = find_reference(problem, Budget()), sample(problem, 8000, seed=1)
    cells = reference.cells(Budget())
    assert problem.measure(samples)[0].all()
    assert len(cells.masses) == 64
    seen = np.append(np.bincount(cells.locate(samples), minlength=64) / 8000, samples.mean(axis=0))
    chances = np.append(cells.masses, reference.marginals()[:, 1])
    assert (abs(seen - chances) < 4.5 * np.sqrt(chances * (1 - chances) / 8000)).all()
    assert math.exp(reference.pin(cells.fixed[5]).log_count - reference.log_count) == pytest.approx(
        cells.masses[5]
    )


def test_points_repel_by_a_gaussian_kernel():
    problem = scattered(6, k=2, bandwidth=0.3)
    pairs = combinations(problem.positions, 2)
    truth = sum(1 - math.exp(-(math.dist(a, b) ** 2) / 0.3**2) for a, b in pairs)
    assert count(problem).log10 == pytest.approx(math.log10(truth))


def test_a_low_rank_kernel_saved_with_few_digits():
    features = np.random.default_rng(4).normal(size=(30, 4))
    clean, rounded = (
        load(kernel, model="dpp") for kernel in (features @ features.T, (features @ features.T).round(6))
    )
    assert count(rounded).log10 == pytest.approx(count(clean).log10, abs=1e-5)
    assert rounded.measure(sample(rounded, 1000, seed=1))[0].all()


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ([[1, 2], [2, 1]], "negative eigenvalue, −1: the items 0 and 1"),
        ([[1, -0.9, -0.9], [-0.9, 1, -0.9], [-0.9, -0.9, 1]], "negative eigenvalue, −0.8"),
        ([[-1, 0], [0, 1]], "item 0 is -1"),
        ([[1, 0.5], [0.25, 1]], r"L\[0, 1\] is 0.5 and L\[1, 0\] is 0.25"),
        ([[1, 0, 0], [0, 1, 0]], "square"),
    ],
)
def test_a_bad_kernel_says_why(entries, reason):
    with pytest.raises(InputError, match=reason):
        load(np.array(entries, float), model="dpp")


def test_a_point_too_far_out_for_floating_point_is_refused():
    with pytest.raises(InputError, match="coordinate"):
        load(np.array([[0, 0], [1, 1], [1e308, 0]]), "dpp")


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_a_large_kernel_of_full_rank_has_its_count_and_marginals(scale):
    features = np.random.default_rng(3).normal(size=(130, 130))
    kernel = scale * features @ features.T
    reference = find_reference(load(kernel, "dpp"), Budget())
    assert reference.count.log == pytest.approx(np.linalg.slogdet(np.eye(130) + kernel)[1], rel=1e-10)
    assert reference.marginals()[:, 0] == pytest.approx(
        np.linalg.inv(np.eye(130) + kernel).diagonal(), abs=1e-10
    )
