import random

import numpy as np
import pytest

from support.checks import assert_reference
from support.oracles.tours import marriage_case, preferences
from tallyscope.engine import count, sample
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.problem import build
from tallyscope.engine.models.stable_matchings.rotation_poset import compile_rotations, list_by_rotations


def marriage(first, second):
    return build(preferences(first, second), "stable-matchings", {})


def test_rotations_match_brute_force_on_larger_instances():
    for seed in range(25):
        case = marriage_case(random.Random(seed), sizes=(5, 6))
        for way in (compile_rotations, list_by_rotations):
            assert_reference(case, way(case.problem, Budget()))


@pytest.mark.parametrize(("size", "known"), [(4, 10), (8, 268), (16, 195_472), (32, 104_310_534_400)])
def test_irving_and_leathers_family(size, known):
    first = [[person ^ place for place in range(size)] for person in range(size)]
    assert count(marriage(first, [row[::-1] for row in first]), "exact").count == str(known)


def stable_by_search(first, second, ranks, wives=()):
    """Extends a partial matching only while no two of its couples block."""
    man = len(wives)
    if man == len(first):
        yield wives
        return
    for wife in first[man]:
        his, hers = ranks
        if wife not in wives and not any(
            (his[man][w] < his[man][wife] and hers[w][man] < hers[w][m])
            or (his[m][wife] < his[m][w] and hers[wife][m] < hers[wife][man])
            for m, w in enumerate(wives)
        ):
            yield from stable_by_search(first, second, ranks, (*wives, wife))


@pytest.mark.parametrize("seed", range(4))
def test_random_instances_match_a_search(seed):
    lists = np.argsort(np.random.default_rng(seed).random((2, 10, 10)))
    stable = set(stable_by_search(*lists.tolist(), np.argsort(lists).tolist()))
    assert set(map(tuple, sample(marriage(*lists.tolist()), 2000, seed=1).tolist())) == stable


def test_fifty_a_side_has_as_many_distinct_stable_samples_as_its_count():
    lists = np.argsort(np.random.default_rng(1).random((2, 50, 50)))
    problem, (his, hers) = marriage(*lists.tolist()), np.argsort(lists)
    distinct = np.unique(sample(problem, 5000, seed=1), axis=0)
    assert 1 < len(distinct) == int(count(problem).count)
    circuit, listed = (way(problem, Budget()) for way in (compile_rotations, list_by_rotations))
    np.testing.assert_allclose(circuit.marginals(), listed.marginals())
    for wives in distinct:
        wants = his < his[np.arange(50), wives][:, None]
        wanted = hers < hers[np.arange(50), np.argsort(wives)][:, None]
        assert sorted(wives) == list(range(50))
        assert not (wants & wanted.T).any()


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ([1, -1], "a0 and b0 would both rather have each other"),
        ([0, 0], "a0 and a1 both have b0"),
        ([0, 1], "a1 does not list b1"),
        ([0, -1], None),
    ],
)
def test_an_impossible_state_is_explained(state, reason):
    assert marriage([[0, 1], [0]], [[0, 1], [0, 1]]).why_impossible(state) == reason


def test_a_side_must_have_somebody():
    with pytest.raises(InputError, match="each side needs"):
        marriage([[]], [])
