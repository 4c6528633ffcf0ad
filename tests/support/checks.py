"""Assertions against brute force."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy.special import chdtrc

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.exact.xor_solver import HAS_XOR_SOLVER


def chi_square_tail(case, samples):
    """The p-value of the samples' counts. An impossible sample fails at once."""
    seen = Counter(map(tuple, samples.tolist()))
    assert set(seen) <= set(case.weights)
    expected = np.array(list(case.weights.values()), float) * (len(samples) / case.total)
    counts = np.array([seen[state] for state in case.weights])
    order = np.argsort(expected)
    # Pool the rarest states until the approximation holds.
    pooled = max(np.count_nonzero(expected < 10), np.searchsorted(np.cumsum(expected[order]), 10) + 1)
    expected, counts = (np.append(x[order][pooled:], x[order][:pooled].sum()) for x in (expected, counts))
    return chdtrc(len(counts) - 1, ((counts - expected) ** 2 / expected).sum()) if len(counts) > 1 else 1.0


def assert_count(case, reference):
    if not case.weights:
        assert reference.count.integer == 0
        return
    assert reference.count.log == pytest.approx(math.log(case.total), abs=1e-8)
    assert reference.log_count == pytest.approx(math.log(case.total), abs=1e-8)
    if not case.problem.weighted:
        assert reference.count.integer == case.total


def assert_reference(case, reference, samples=2000):
    """Every query that the reference answers."""
    problem = case.problem
    assert_count(case, reference)
    if not case.weights:
        return
    marginals = np.zeros((len(problem.variables), problem.width))
    for state, weight in case.weights.items():
        marginals[np.arange(len(state)), list(state)] += weight / case.total
    np.testing.assert_allclose(reference.marginals(), marginals, atol=1e-8)
    assert ((reference.marginals() == 0) == (marginals == 0)).all()
    states = np.array(list(case.weights), problem.dtype).reshape(len(case.weights), -1)
    chances = np.array(list(case.weights.values()), float) / case.total
    if (distribution := reference.statistic_distribution(Budget())) is not None:
        values = problem.measure(states)[1] - problem.statistic.low
        np.testing.assert_allclose(distribution, np.bincount(values, chances, len(distribution)), atol=1e-8)
    cells = reference.cells(Budget())
    np.testing.assert_allclose(cells.masses, np.bincount(cells.locate(states), chances), atol=1e-8)
    if reference.can_draw:
        assert chi_square_tail(case, reference.draw(Stream(1), samples + 1)) > 1e-6
    for variable in range(0, len(problem.variables), 3):
        if variable not in problem.pins:
            pins = {variable: int(problem.values[(variable // 3) % problem.sizes[variable]])}
            assert_count(case.pinned(pins), reference.pin(pins))


needs_xor_solver = pytest.mark.skipif(not HAS_XOR_SOLVER, reason="pycryptosat has no build for this Python")
