from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from tallyscope.engine.core.problem import build
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.models.spins.critical import critical_beta

GRID = GENERATORS["grid"].make(5, 7)


def graph(drawn):
    return Graph.of([(str(tail), str(head)) for tail, head in drawn.edges])


@pytest.mark.parametrize(
    ("instance", "model", "beta"),
    [
        (GRID, "ising", 0.440687),
        (graph(nx.grid_2d_graph(9, 6, periodic=True)), "ising", 0.440687),
        (GRID, "potts", 1.005053),
        (graph(nx.complete_graph(20)), "ising", 0.05),
        (GRID, "independent-sets", None),
        (replace(GRID, weights=np.linspace(-1, 1, len(GRID.ends))), "ising", None),
        (graph(nx.ladder_graph(9)), "ising", None),
        (graph(nx.circulant_graph(30, [1, 2])), "ising", None),
        (graph(nx.random_regular_graph(4, 40, seed=1)), "ising", None),
        (graph(nx.hexagonal_lattice_graph(4, 4)), "ising", None),
        (graph(nx.hypercube_graph(4)), "ising", None),
    ],
)
def test_the_critical_point_is_given_only_where_it_is_known(instance, model, beta):
    assert critical_beta(build(instance, model, {})) == pytest.approx(beta, abs=1e-6)
