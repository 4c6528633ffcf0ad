"""Counts that are called exact, against arithmetic with thousands of bits."""

import math
from contextlib import suppress
from fractions import Fraction
from functools import cache

import networkx as nx
import numpy as np
import pytest
from flint import arb, arb_mat, ctx

from tallyscope.engine import InputError, OutOfReach, count, load, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import Count, format_log
from tallyscope.engine.core.reference import ROUTES, find_reference

POINTS = np.random.default_rng(1).random((26, 2))


@pytest.fixture(autouse=True)
def many_bits(monkeypatch):
    monkeypatch.setattr(ctx, "prec", 2000)


def true_dpp(points, bandwidth, scale=1.0, k=None):
    exact = [[*map(arb, point)] for point in points.tolist()]
    squares = [[((x - u) ** 2 + (y - v) ** 2) / arb(bandwidth) ** 2 for u, v in exact] for x, y in exact]
    sums = arb_mat([[-scale * (-each / 2).exp() for each in row] for row in squares]).charpoly().coeffs()
    return sum(sums) if k is None else sums[len(points) - k]


@pytest.mark.parametrize(
    "settings",
    [
        {"bandwidth": 0.2},
        {"bandwidth": 1, "scale": 1e5},
        {"bandwidth": 1, "scale": 1e12},
        {"bandwidth": 30, "scale": 1e100},
        {"bandwidth": 1, "k": 14},
        {"bandwidth": 1, "k": 25},
    ],
    ids=str,
)
def test_a_nearly_singular_gaussian_kernel(settings):
    problem, total = load(POINTS, "dpp", **settings), true_dpp(POINTS, **settings)
    without = true_dpp(POINTS[1:], **settings)
    for pins, truth in (({}, total), ({0: 0}, without), ({0: 1}, total - without)):
        assert count(problem.pin(pins)).log10 * math.log(10) == pytest.approx(float(truth.log()), abs=2e-7)
    samples = sample(problem, 2000, seed=1)
    assert samples[:, 0].mean() == pytest.approx(float(1 - without / total), abs=0.05)
    assert problem.measure(samples)[0].all()
    chosen = POINTS[samples[0] == 1]
    weight = true_dpp(chosen, **{**settings, "k": len(chosen)})
    assert problem.log_weight(samples[0])[0] == pytest.approx(float(weight.log()), abs=1e-5)


def test_points_that_nearly_coincide_are_not_impossible_together():
    points = np.array([[0, 0], [1e-12, 0], [0, 0], [5, 5]])
    problem = load(points, "dpp", bandwidth=1)
    assert count(problem.pin({0: 1, 1: 1, 3: 0})).log10 == pytest.approx(-24, abs=1e-8)
    assert count(problem.pin({0: 1, 2: 1})).count == "0"


def test_a_matrix_is_counted_to_six_figures_or_refused():
    def hilbert(order):
        return 1 / (1 + np.add.outer(np.arange(order), np.arange(order)))

    truth = float(arb_mat(hilbert(9).tolist()).det().log())
    assert count(load(hilbert(9), "dpp", k=9)).log10 * math.log(10) == pytest.approx(truth, abs=2e-7)
    for settings in ({"scale": 1e30}, {"k": 13}):
        with pytest.raises(InputError, match="last digits"):
            count(load(hilbert(13), "dpp", **settings))


def test_a_kernel_saved_with_few_digits_gives_few_figures_or_none():
    kernel = np.exp(-((POINTS[:, None] - POINTS) ** 2).sum(axis=2) / 2).round(6)
    printed = str(count(load(kernel, "dpp", scale=30))).split()[0]
    assert printed == format_log(float(true_dpp(POINTS, 1, 30).log()), 3, 2)
    with pytest.raises(InputError, match="last digits"):
        count(load(kernel, "dpp", scale=1e12))


def test_a_weight_below_the_range_of_floats_is_not_zero():
    graph = nx.path_graph(30)
    nx.set_edge_attributes(graph, 1e-300, "weight")
    problem = load(graph, "matchings", weighted=True, fugacity=1e-100)
    assert count(problem.pin({(0, 1): 1})).log10 == pytest.approx(-400)
    assert count(problem).count is None


def test_no_more_figures_are_printed_than_rounding_leaves():
    assert [str(Count(math.log(1234.5678), error=each)) for each in (0, 1e-5)] == ["1,234.57", "1.235×10³"]


def true_matchings(graph):
    """The total weight of the perfect matchings."""

    @cache
    def total(left):
        if not left:
            return Fraction(1)
        first = min(left)
        edges = [(other, edge["weight"]) for other, edge in graph[first].items() if other in left]
        return sum(Fraction(weight) * total(left - {first, other}) for other, weight in edges)

    return total(frozenset(graph))


def true_trees(graph):
    """The total weight of the trees, over all roots if they have arcs."""
    laplacian = [[arb(0)] * len(graph) for _ in graph]
    for tail, head, weight in graph.to_directed().edges(data="weight"):
        laplacian[head][head] += weight
        laplacian[head][tail] -= weight
    return arb_mat([[1, *row[1:]] for row in laplacian]).det() / (1 if graph.is_directed() else len(graph))


@pytest.mark.parametrize(
    ("model", "shape", "powers"),
    [
        ("perfect-matchings", nx.grid_2d_graph(4, 5), 300),
        ("perfect-matchings", nx.triangular_lattice_graph(3, 9), 300),
        ("perfect-matchings", nx.triangular_lattice_graph(3, 9), 20),
        ("perfect-matchings", nx.complete_bipartite_graph(7, 7), 150),
        ("spanning-trees", nx.petersen_graph(), 49),
        ("spanning-trees", nx.DiGraph([*nx.cycle_graph(12, nx.DiGraph).edges, (7, 2), (3, 0), (9, 5)]), 49),
    ],
)
def test_every_route_is_right_or_refuses_with_extreme_weights(model, shape, powers, monkeypatch):
    monkeypatch.setattr(ctx, "prec", 8000)
    graph, answers = nx.convert_node_labels_to_integers(shape), 0
    for seed in (*range(8), 211):
        generator = np.random.default_rng(seed)
        for edge in graph.edges.values():
            edge["weight"] = float(10 ** (powers * generator.uniform(-1, 1)) * generator.uniform(1, 1.2))
        if model == "spanning-trees":
            truth = float(true_trees(graph).log())
        else:
            truth = math.log((total := true_matchings(graph)).numerator) - math.log(total.denominator)
        for way in ROUTES:
            with suppress(OutOfReach):
                if reference := way.attempt(load(graph, model, weighted=True), Budget()):
                    assert reference.count.log == pytest.approx(truth, abs=1e-8), way.name
                    answers += 1
    assert answers >= 9


def test_matchings_of_a_large_star_with_many_parallel_edges():
    star = nx.MultiGraph([*nx.star_graph(20_000).edges, *[(0, 1)] * 99])
    reference = find_reference(load(star, "matchings"), Budget(work=1))
    assert reference.count.integer == 20_100
    assert reference.marginals()[:, 1] == pytest.approx(1 / 20_100)
