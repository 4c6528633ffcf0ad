import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln
from scipy.stats import binom

from tallyscope.engine.core.bits import kept_states, pack
from tallyscope.engine.core.counts import Count, format_log
from tallyscope.engine.core.intervals import chance_interval, histogram_mean, rate_interval
from tallyscope.engine.core.randomness import Stream, fill_bits
from tallyscope.engine.verdict.distance import noise_floor, total_variation, total_variation_bound
from tallyscope.engine.verdict.evidence import LOG_THRESHOLD, event_evidence, shape_evidence

LOOKS = np.unique(np.geomspace(1, 1e7, 60).astype(int))


def test_interval_reference_values():
    assert chance_interval(3.0, 10.0, 0.05) == pytest.approx((0.029425, 0.758953), rel=1e-4)
    assert chance_interval(1e4, 1e10, 0.05) == pytest.approx((9.53384e-7, 1.04811e-6), rel=1e-5)
    assert chance_interval(0.0, 50.0, 0.05)[0] == 0
    assert chance_interval(50.0, 50.0, 0.05)[1] == 1


@pytest.mark.parametrize("chance", [0.9, 0.5, 0.01, 1e-6])
def test_chance_interval_holds_at_every_look(chance):
    hits = (
        np.random.default_rng(1).binomial(np.diff(LOOKS, prepend=0), chance, (300, len(LOOKS))).cumsum(axis=1)
    )
    ends = np.array(
        [[chance_interval(float(s), float(n), 0.05) for s, n in zip(run, LOOKS, strict=True)] for run in hits]
    )
    assert ((ends[..., 0] > chance) | (ends[..., 1] < chance)).any(axis=1).mean() <= 0.05
    wrong = chance * (1.05 if chance > 1e-4 else 100)
    assert (ends[:, -1, 1] < wrong).all()


def test_mean_and_rate_intervals_hold_at_every_look():
    rng, chances, misses = np.random.default_rng(2), np.array([0.7, 0.2, 0.0, 0.1]), np.zeros(2)
    for _ in range(100):
        counts = rng.multinomial(np.diff(LOOKS, prepend=0), chances).cumsum(axis=0)
        means = [histogram_mean(row, 0.05) for row in counts]
        totals = rng.poisson(3.0 * np.diff(LOOKS, prepend=0)).cumsum()
        rates = [rate_interval(float(y), float(n), 5.0, 0.05) for y, n in zip(totals, LOOKS, strict=True)]
        misses += [
            any(not low <= 0.5 <= high for _, low, high in means),
            any(not a <= 3 <= b for a, b in rates),
        ]
        assert means[-1][2] - means[-1][1] < 0.01
        assert rates[-1][1] - rates[-1][0] < 0.01
    assert misses.max() <= 5


def test_shape_evidence_is_the_dirichlet_multinomial_ratio():
    counts, chances = np.array([30, 5, 65]), np.array([0.2, 0.1, 0.7])
    terms = [
        (gammaln(counts + a * chances) - gammaln(a * chances) - counts * np.log(chances)).sum()
        + gammaln(a)
        - gammaln(a + 100)
        for a in (4, 16, 64, 256, 1024, 4096)
    ]
    assert shape_evidence(counts, chances, 100.0) == pytest.approx(np.logaddexp.reduce(terms) - math.log(20))


def test_evidence_is_quiet_on_fair_counts_and_finds_one_heavy_cell():
    rng, fair = np.random.default_rng(3), np.full(16, 1 / 16)
    heavy = np.append(1.1, np.ones(15)) / 16.1
    for total in (10**6, 10**10):
        counts = rng.multinomial(total, fair)
        assert (
            max(shape_evidence(counts, fair, float(total)), *event_evidence(counts, fair, total))
            < LOG_THRESHOLD
        )
        counts = rng.multinomial(total, heavy)
        assert shape_evidence(counts, fair, float(total)) > 50
        assert event_evidence(counts, fair, total).argmax() == 0
        assert total_variation_bound(total_variation(counts, fair, total), total) > heavy[0] - fair[0]


@pytest.mark.parametrize("total", [1, 10, 1000, 100_000])
def test_noise_floor(total):
    chances = 1 / np.arange(1, 31) ** 2
    chances /= chances.sum()
    low, mean, high = noise_floor(chances, float(total))
    k = np.arange(total + 1)[:, None]
    assert mean == pytest.approx(
        (binom.pmf(k, total, chances) * np.abs(k / total - chances)).sum() / 2, rel=1e-6
    )
    seen = (
        np.abs(np.random.default_rng(4).multinomial(total, chances, 2000) / total - chances).sum(axis=1) / 2
    )
    assert ((low <= seen) & (seen <= high + 1e-12)).mean() > 0.9


@given(size=st.integers(1, 300), share=st.floats(0, 1), seed=st.integers(0, 99))
def test_packed_trials_are_kept_in_order(size, share, seed):
    rng = np.random.default_rng(seed)
    values, keep = rng.integers(0, 2, (3, size), np.int8), rng.random(size) < share
    assert kept_states(pack(values), pack(keep)).tolist() == values.T[keep].tolist()


def test_biased_bits():
    chances, bits = np.array([0, 1, 0.5, 0.3, 0.999, 2.0**-40]), np.empty((6, 50_000), np.uint64)
    fill_bits(Stream(1).key(), chances, bits)
    total = 64 * bits.shape[1]
    errors = np.bitwise_count(bits).sum(axis=1) - total * chances
    assert (np.abs(errors) <= 5 * np.sqrt(total * chances * (1 - chances))).all()


def test_counts_of_any_size_are_written():
    assert len(Count.of(2**100_000).digits) == 30_103
    assert str(Count.of(2**100_000)) == "9.99002×10³⁰¹⁰²"
    assert format_log(-400 * math.log(10), 3) == "1.00×10⁻⁴⁰⁰"
    assert str(Count(math.log(3_668_181_234.5))) == "3.66818×10⁹"
    assert format_log(math.log(25.954), 4) == "25.95"
    assert format_log(math.log(999.99), 3) == "1,000"


@pytest.mark.parametrize("alpha", [0.05, 0.9])
def test_a_rate_with_no_events_is_bounded_where_its_evidence_says(alpha):
    # With no events, the e-value is exp(passes × rate) / (1 + passes × levels).
    passes, levels = 1e9, 100.0
    assert rate_interval(0.0, passes, levels, alpha)[1] * passes == pytest.approx(
        math.log((1 + passes * levels) / alpha)
    )
