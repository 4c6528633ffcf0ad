from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

from tallyscope.engine import load, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OutOfReach, TooLong
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.models.spins import cftp
from tallyscope.engine.models.spins.cftp import CouplingFromThePast

TORUS = nx.grid_2d_graph(16, 16, periodic=True)


@pytest.mark.parametrize(("field", "pins"), [(0, {}), (0.2, {}), (-0.1, {2: 0}), (0.2, {2: 0})])
def test_samples_by_bonds_follow_the_weights(field, pins, monkeypatch):
    monkeypatch.setattr(CouplingFromThePast, "_is_slow", lambda _: True)
    graph = nx.house_x_graph()
    nx.set_edge_attributes(graph, {edge: 0.5 + k / 8 for k, edge in enumerate(graph.edges)}, "weight")
    problem = load(graph, "ising", beta=0.25, field=field).pin_at(pins)
    weights = np.exp(problem.log_weight(np.array(list(product((0, 1), repeat=5)))))
    seen = np.bincount(sample(problem, 5000, "cftp", seed=1, threads=1) @ 2 ** np.arange(5)[::-1], None, 32)
    assert not seen[weights == 0].any()
    assert chisquare(seen[weights > 0], 5000 * weights[weights > 0] / weights.sum()).pvalue > 1e-4


def test_a_cold_torus_is_sampled_in_both_modes_and_explained():
    sampler = CouplingFromThePast(load(TORUS, "ising", beta=0.6), {}, None, Budget(work=1))
    spins = 2.0 * np.vstack([sampler.draw(Stream(number)).samples for number in range(60)]) - 1
    assert abs(spins.mean(axis=1)).mean() == pytest.approx((1 - np.sinh(1.2) ** -4) ** (1 / 8), abs=0.01)
    assert abs(spins.mean()) < 0.4
    trial = sampler.explain(Stream(0), 0)
    assert (2 * trial.state - 1 == spins[0]).all() and trial.moves[-1].bonds == 512


def test_its_sweeps_are_charged_to_the_budget():
    with pytest.raises(TooLong):
        CouplingFromThePast(load(TORUS, "ising", beta=-0.6), {}, None, Budget(work=0.05)).draw(Stream(0))


@pytest.mark.parametrize("pins", [{}, {2: 1}, {0: 2, 3: 2}])
def test_potts_samples_follow_the_weights(pins):
    problem = load(nx.diamond_graph(), "potts", q=3, beta=0.7).pin_at(pins)
    weights = np.exp(problem.log_weight(np.array(list(product(range(3), repeat=4)))))
    seen = np.bincount(sample(problem, 9000, "cftp", seed=1, threads=1) @ 3 ** np.arange(4)[::-1], None, 81)
    assert not seen[weights == 0].any()
    assert chisquare(seen[weights > 0], 9000 * weights[weights > 0] / weights.sum()).pvalue > 1e-4


def test_potts_with_opposed_pins_is_refused():
    assert "favour one colour" in CouplingFromThePast.why_not(load(TORUS, "potts").pin_at({0: 0, 9: 1}))


def test_a_trial_shows_its_bonds_settling():
    moves = (
        CouplingFromThePast(load(TORUS, "potts", beta=1.2), {}, None, Budget()).explain(Stream(0), 0).moves
    )
    assert (len(moves[0].bonded), len(moves[0].unsettled), len(moves[-1].unsettled)) == (0, 256, 0)
    tails, heads = moves[-1].state[load(TORUS, "potts").shape.ends[moves[-1].bonded].T]
    assert len(tails) > 200 and (tails == heads).all()


def test_it_gives_up_where_clusters_are_slow_to_search(monkeypatch):
    monkeypatch.setattr(cftp, "_MOST_SEARCHING", 1e-3)
    problem = load(nx.random_regular_graph(3, 500, seed=1), "potts", beta=1.3)
    with pytest.raises(OutOfReach, match="too long to search"):
        CouplingFromThePast(problem, {}, None, Budget()).draw(Stream(0))
    assert len(CouplingFromThePast(problem, {"sweeps": 4096}, None, Budget()).draw(Stream(0)).samples)
