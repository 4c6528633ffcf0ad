"""The Dirichlet-multinomial e-value, in a form that stays accurate at 10^10 samples.

If the hypothesised probabilities are true, an e-value ever reaches 1/α with chance at most α (Ville's
inequality), and so does a fixed average of e-values. It costs one term a cell, however many samples there
are. Everything here is a natural logarithm.
"""

import math

from tallyscope.engine.core.kernels import inline


@inline
def deviance(seen: float, expected: float) -> float:
    """One cell's Poisson deviance, halved: seen × log(seen/expected) − seen + expected."""
    if seen <= 0.0:
        return expected
    gap = seen - expected
    ratio = math.log1p(gap / expected) if seen > 0.5 * expected else math.log(seen / expected)
    return seen * ratio - gap


@inline
def stirling_error(x: float) -> float:
    """log Γ(x) less Stirling's approximation to it."""
    if x < 15.0:
        return math.lgamma(x) - (x - 0.5) * math.log(x) + x - 0.5 * math.log(2.0 * math.pi)
    square = x * x
    return (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * square)) / square) / x


@inline
def remainder(seen: float, prior: float) -> float:
    """What Stirling's approximation leaves out of one cell's term."""
    return stirling_error(seen + prior) - stirling_error(prior) - 0.5 * math.log1p(seen / prior)


@inline
def cell_term(seen: float, prior: float, chance: float, total: float, total_prior: float) -> float:
    """One cell's share. The e-value is the sum of these, less remainder(total, total_prior)."""
    after = deviance(seen + prior, (total + total_prior) * chance)
    return after - deviance(prior, total_prior * chance) + remainder(seen, prior)


@inline
def coin_evalue(
    hits: float, total: float, chance: float, rest: float, prior: float, rest_prior: float
) -> float:
    """Two cells. `rest` is 1 − chance, passed in so that neither loses precision."""
    both = prior + rest_prior
    terms = cell_term(hits, prior, chance, total, both) + cell_term(
        total - hits, rest_prior, rest, total, both
    )
    return terms - remainder(total, both)


@inline
def log_add(first: float, second: float) -> float:
    """log(eᵃ + eᵇ), without overflow."""
    high, low = max(first, second), min(first, second)
    return high if low == -math.inf or high == math.inf else high + math.log1p(math.exp(low - high))
