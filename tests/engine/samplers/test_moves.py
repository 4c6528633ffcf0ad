from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.problem import UNKNOWN, build
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.sampler import SAMPLERS
from tallyscope.engine.instances.connectivity import components
from tallyscope.engine.instances.generators import GENERATORS
from tallyscope.engine.instances.graph import Graph
from tallyscope.engine.samplers.replica import Replica, exact_sample

GRID = GENERATORS["grid"].make(4, 4)
ARCS = Graph.of([tuple(arc) for arc in ("ab", "bc", "ca", "cb", "cd", "da", "ad")], directed=True)
WEIGHTED = replace(GRID, weights=np.linspace(0.5, 2, len(GRID.ends)))


def sampler(name, model, graph=GRID, pins=None, **settings):
    return SAMPLERS[name](build(graph, model, settings).pin_at(pins or {}), {}, None, Budget())


@pytest.mark.parametrize(
    ("name", "model", "graph", "pins"),
    [
        ("wilson", "spanning-trees", GRID, {}),
        ("wilson", "spanning-trees", WEIGHTED, {0: 1, 7: 1, 9: 0}),
        ("wilson", "spanning-trees", ARCS, {}),
        ("aldous-broder", "spanning-trees", GRID, {}),
        ("aldous-broder", "spanning-trees", WEIGHTED, {0: 1, 7: 1, 9: 0}),
        ("cftp", "ising", GRID, {3: 1}),
        ("cftp", "ising", WEIGHTED, {}),
        ("cftp", "independent-sets", GRID, {}),
    ],
)
def test_replaying_a_trace_gives_the_sample_that_was_tallied(name, model, graph, pins):
    drawer = sampler(name, model, graph, pins)
    for index, sample in enumerate(drawer.draw(Stream(3)).samples[:12]):
        assert drawer.explain(Stream(3), index).moves[-1].state.tolist() == sample.tolist()


def test_wilsons_trail_is_a_path_whose_loops_are_erased_and_whose_rest_joins_the_tree():
    moves = list(sampler("wilson", "spanning-trees").explain(Stream(1), 0).moves)
    loops = 0
    for before, move in pairwise(moves):
        gained, erased = np.flatnonzero(move.state != before.state), move.erased[move.erased_ago == 0]
        if move.edge is not None:
            assert move.trail.tolist() == [*before.trail, move.edge]
            assert set(GRID.ends[move.edge]) == set(move.walker)
        elif len(erased):
            loops += 1
            assert set(Counter(GRID.ends[erased].ravel().tolist()).values()) == {2}
            assert [*move.trail, *erased] == before.trail.tolist()
        else:
            assert sorted(before.trail) == gained.tolist()
    assert loops


def test_the_bounds_restart_twice_as_far_back_and_agree_only_at_the_last():
    moves = list(sampler("cftp", "ising", beta=0.5).explain(Stream(1), 0).moves)
    starts = [move for move in moves if move.history[-1, 0] == move.history[-1, 1]]
    ends = [move for move in moves if not move.history[-1, 1]]
    assert [move.history[-1, 0] for move in starts] == [2 << n for n in range(len(ends))] and len(ends) > 2
    assert all((move.state == UNKNOWN).all() for move in starts)
    assert [UNKNOWN in move.state for move in ends] == [True] * (len(ends) - 1) + [False]


def test_bonds_join_agreeing_spins_into_the_clusters_that_flip():
    chain, state = sampler("swendsen-wang", "ising", beta=0.4), np.int8(np.arange(16) // 6 % 2)
    bonded, clustered, flipped = chain.explain_move(state, Stream(5)).moves
    after = state[None].copy()
    chain.update(after, 1, Stream(5))
    assert flipped.state.tolist() == after[0].tolist()
    bonds = GRID.ends[bonded.bonds]
    assert all((each[bonds[:, 0]] == each[bonds[:, 1]]).all() for each in (state, after[0]))
    count, labels = components(16, bonds)
    assert 1 < count == len(set(zip(labels, clustered.clusters, strict=True))) == len(set(clustered.clusters))


def test_a_dart_is_accepted_exactly_when_it_lands_under_the_curve():
    drawer = sampler("rejection", "ising", GENERATORS["grid"].make(2, 2))
    darts, block = drawer.explain(Stream(2), 200).details, drawer.draw(Stream(2))
    assert (darts.heights < darts.chances).tolist() == block.accepted[:201].tolist()
    assert darts.states[darts.accepted].tolist() == block.samples_between(0, 201).tolist()


def test_metropolis_proposes_uniformly_and_accepts_as_its_kernel_did():
    chain = sampler("metropolis", "potts", Graph.of([("a", "b")]), beta=1.0)
    verdicts = [chain.explain_move(chain.start, Stream(seed)).moves[-1] for seed in range(600)]
    seen = Counter((int(move.candidate.sum()), move.accepted) for move in verdicts)
    taken = 200 * np.exp(-1)
    expected = {(0, True): 200, (1, True): taken, (2, True): taken}
    assert seen == pytest.approx(expected | {(1, False): 200 - taken, (2, False): 200 - taken}, abs=35)
    assert all((move.state == (move.candidate if move.accepted else chain.start)).all() for move in verdicts)


def test_a_replica_keeps_its_state_under_another_chain_unless_that_is_impossible():
    replica = Replica(sampler("glauber", "potts", q=4), Stream(1))
    state = replica.start_at_random().state
    kept = replica.adopt(sampler("metropolis", "potts", pins={0: (int(state[0]) + 1) % 4}, q=4, beta=1)).state
    assert np.flatnonzero(kept != state).tolist() == [0] and 3 in kept
    assert not replica.adopt(sampler("glauber", "potts", q=2)).state.any()


def test_painting_and_starts_respect_pins_and_constraints():
    replica = Replica(sampler("glauber", "independent-sets", pins={0: 0}), Stream(1))
    problem = replica.chain.problem
    assert np.flatnonzero(replica.paint(np.arange(4), 1).state).tolist() == [1, 3]
    for state in (replica.start_at_random().state, exact_sample(problem, None, Stream(1), Budget())):
        assert state.any() and problem.why_impossible(state) is None
