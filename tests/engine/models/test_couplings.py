"""Couplings and fields. The shared brute-force tests draw some too."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from support.checks import chi_square_tail
from support.oracles import Case
from tallyscope.engine import InputError, count, load, sample
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.formats.reading import parse
from tallyscope.engine.formats.writing import instance_exports
from tallyscope.engine.instances.graph import Graph

TERMS = [(7, 7, 0.5), (2, 10, 1.0), (7, 10, -1.5), (2, 7, 0.75), (10, 2, 0.25), (3, 3, -1.0), (3, 10, -0.5)]
LINES = "".join(f"{u} {v} {bias:f}\n" for u, v, bias in TERMS)


def _weights(values, terms=TERMS):
    def energy(state):
        x = dict(zip((2, 3, 7, 10), (values[bit] for bit in state), strict=True))
        return sum(bias * x[u] * (1 if u == v else x[v]) for u, v, bias in terms)

    return {state: math.exp(-0.7 * energy(state)) for state in product((0, 1), repeat=4)}


def _opened(tmp_path, text, name="energy.coo", **more):
    (tmp_path / name).write_bytes(text.encode())
    return load(tmp_path / name, beta=0.7, **more)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("# vartype=SPIN\n" + LINES, (-1, 1)),
        ("# vartype=BINARY\n" + LINES, (0, 1)),
        ("\n# Vartype: spin\r\n\r\n" + LINES.replace(" ", ",").replace("\n", "\r\n"), (-1, 1)),
        ("c by hand\np qubo 0 11 2 5\n" + LINES, (0, 1)),
    ],
    ids=["spin", "binary", "untidy", "qbsolv"],
)
def test_a_state_weighs_its_boltzmann_factor(tmp_path, text, values):
    problem, weights = _opened(tmp_path, text, "energy.txt"), _weights(values)
    assert problem.variables == ("2", "3", "7", "10")
    np.testing.assert_allclose(np.exp(problem.log_weight(list(weights))), list(weights.values()))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LINES, "dimod-binary"),
        ("# vartype=INTEGER\n0 1 1", "SPIN or BINARY"),
        ("# vartype=SPIN\n0 1", "bias"),
    ],
)
def test_an_unclear_energy_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        _opened(tmp_path, text)


def test_an_export_keeps_the_fields_or_says_that_it_does_not(tmp_path):
    problem, weights = _opened(tmp_path, LINES, format="dimod-spin"), _weights((-1, 1))
    usual, *others = instance_exports(problem.instance)
    again = _opened(tmp_path, usual.text())
    np.testing.assert_allclose(np.exp(again.log_weight(list(weights))), list(weights.values()))
    for each in others:
        if "fields" not in each.loses:
            assert np.array_equal(parse(each.text(), each.suffix).instance.fields, problem.instance.fields)


@pytest.mark.parametrize(
    "name", ["glauber", "metropolis", "cftp", "swendsen-wang", "broken-glauber-lost-factor"]
)
@pytest.mark.parametrize("pins", [{}, {1: 0}])
def test_samplers_honour_couplings(tmp_path, name, pins):
    terms = [(u, v, -abs(bias)) for u, v, bias in TERMS] if name == "swendsen-wang" else TERMS
    problem = _opened(tmp_path, "".join(f"{u} {v} {bias}\n" for u, v, bias in terms), format="dimod-spin")
    case = Case(problem, _weights((-1, 1), terms)).pinned(pins)
    tail = chi_square_tail(case, sample(case.problem, 5000, name, seed=1))
    assert (tail < 1e-5) == name.startswith("broken")


def test_clusters_are_not_offered_where_an_edge_repels():
    graph = Graph.of(["ab", "bc"], weights=np.array([-1.0, -2.0]))
    why_not = SAMPLERS["swendsen-wang"].why_not
    assert why_not(load(graph, "ising", beta=1)) and not why_not(load(graph, "ising", beta=-1))
    assert why_not(load(replace(graph, weights=np.array([1.0, -2.0])), "potts", beta=1))


def test_a_long_path_is_exact():
    size = 200_000
    ends = np.column_stack([np.arange(size - 1), np.arange(1, size)])
    result = count(load(Graph(tuple(map(str, range(size))), ends), "ising", beta=0.3), method="exact")
    assert result.log10 == pytest.approx(math.log10(2) + (size - 1) * math.log10(2 * math.cosh(0.3)))
