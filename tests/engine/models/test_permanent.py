import math
from fractions import Fraction

import numpy as np
import pytest

from support.checks import chi_square_tail
from support.oracles import rich_cases
from tallyscope.engine import check, count, load
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import Cancelled, InputError, OutOfReach
from tallyscope.engine.core.estimator import METHODS, Context
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import ROUTES
from tallyscope.engine.estimators.weights import Weights
from tallyscope.engine.models.matchings.permanent_reference import column_by_column


def permanent(entries):
    return load(np.array(entries, float), model="permanent")


def by_glynn(entries, budget=None):
    return ROUTES["permanent"].attempt(permanent(entries), budget or Budget())


def by_expansion(rows):
    ways = {0: 1}
    for row in rows:
        ways, before = {}, ways
        for used, weight in before.items():
            for column, entry in enumerate(row):
                if not used >> column & 1:
                    ways[used | 1 << column] = ways.get(used | 1 << column, 0) + weight * entry
    return sum(ways.values())


def derangements(order):
    return sum((-1) ** k * math.factorial(order) // math.factorial(k) for k in range(order + 1))


@pytest.mark.parametrize("largest", [2, 10, 10**4, 2**53])
@pytest.mark.parametrize("order", [3, 9, 13])
def test_whole_entries_give_every_digit(order, largest):
    entries = np.random.default_rng(order).integers(0, largest, (order, order))
    expected = by_expansion(entries.tolist())
    assert by_glynn(entries).count.integer == expected
    assert count(permanent(entries), "exact").count == str(expected)


def test_a_large_order():
    reference = by_glynn(1 - np.eye(23))
    assert reference.count.integer == derangements(23)
    assert reference.log_count == pytest.approx(math.log(derangements(23)), abs=1e-9)
    np.testing.assert_allclose(reference.marginals(), (1 - np.eye(23)) / 22, atol=1e-10)


def test_marginals_are_ratios_of_minors():
    entries = np.random.default_rng(1).random((18, 18))
    reference = by_glynn(entries)
    for row, column in ((0, 0), (3, 9), (17, 17), (11, 16)):
        minor = by_glynn(np.delete(np.delete(entries, row, 0), column, 1))
        expected = entries[row, column] * math.exp(minor.log_count - reference.log_count)
        assert reference.marginals()[row, column] == pytest.approx(expected, rel=1e-9)


def test_blocks_are_counted_apart():
    entries = np.kron(np.triu(np.ones((4, 4))), np.ones((15, 15)))
    assert count(permanent(entries), "exact").count == str(math.factorial(15) ** 4)


@pytest.mark.parametrize(
    "entries",
    [
        np.exp(150 * np.random.default_rng(1).normal(size=(9, 9))),
        np.triu(np.full((10, 10), 1e150)) * 0.7 + 1e-200,
        np.where(np.tri(10, k=-1), 1e-30, 1.0),
        np.outer(10.0 ** np.arange(-120, 120, 24), 10.0 ** np.arange(10)),
    ],
)
def test_nothing_is_lost_to_cancellation(entries):
    exact = by_expansion([[Fraction(x) for x in row] for row in entries.tolist()])
    expected = math.log(exact.numerator) - math.log(exact.denominator)
    assert by_glynn(entries).count.log == pytest.approx(expected, abs=1e-9)


def test_drawing_column_by_column():
    case = rich_cases("permanent", 1)[0]
    entries, generator = case.problem.instance.entries, np.random.default_rng(1)
    samples = np.array([column_by_column(entries.T, generator, Budget()) for _ in range(200)])
    assert chi_square_tail(case, samples) > 1e-4


def test_a_long_sum_can_be_stopped():
    with pytest.raises(OutOfReach, match="not done"):
        count(permanent(np.ones((38, 38))), "exact", timeout=0.2)
    with Budget() as budget:
        reference = by_glynn(np.ones((38, 38)), budget)
    with pytest.raises(Cancelled):
        _ = reference.count


@pytest.mark.parametrize(
    ("entries", "reason"),
    [([[1, 2, 3], [4, 5, 6]], "2 rows and 3 columns"), ([[1, 2], [-3, 4]], "row r1 has -3 in column 0")],
)
def test_it_says_why_a_matrix_does_not_fit(entries, reason):
    with pytest.raises(InputError, match=reason):
        permanent(entries)


@pytest.mark.parametrize(
    ("method", "guaranteed"), [("importance", False), ("huber-law", True), ("auto", True)]
)
def test_estimates_beyond_exact_reach(method, guaranteed):
    result = count(permanent(1 - np.eye(50)), method, seed=1)
    assert result.guaranteed is guaranteed
    assert result.low_log10 < math.log10(derangements(50)) < result.high_log10


def importance(problem):
    return METHODS["importance"](Context(problem, None, Stream(1), Budget()), {})


def test_importance_gives_only_a_lower_bound_until_its_weights_allow_more():
    entries = np.random.default_rng(2).random((14, 14)) < 0.4
    estimator, truth = importance(permanent(entries)), by_glynn(entries).log_count
    estimator.advance_to(150)
    early = estimator.estimate()
    assert early.guaranteed and early.low < truth < early.high == early.ceiling
    estimator.advance_to(5000)
    late = estimator.estimate()
    assert not late.guaranteed and early.low < late.low < truth < late.high
    assert "approximate" in late.interval_text
    unbroken = importance(permanent(entries))
    unbroken.advance_to(5000)
    assert unbroken.estimate() == late


@pytest.mark.parametrize("spread", [0.3, 2, 5])
def test_the_lower_bound_holds_whenever_it_is_read(spread):
    generator, misses = np.random.default_rng(1), 0
    for _ in range(100):
        weights, floor = Weights(), -math.inf
        for size in 2 ** np.arange(11):
            weights = weights.adding(generator.normal(-(spread**2) / 2, spread, size))
            floor = max(floor, weights.log_lower_bound(0.05))
        misses += floor > 0
    assert misses <= 5
    assert floor > -0.1 or spread > 1


def test_bare_proposals_are_caught_as_biased():
    problem = permanent(np.random.default_rng(2).random((7, 7)) < 0.6)
    assert check(problem, "importance", n=100_000, seed=1, candidates=1).verdict == "biased"
