"""E-values against the hypothesis that counts come from the stated probabilities.

Each is a mixture of likelihood ratios, so if the hypothesis is true it ever reaches 1/α with chance at
most α. The one for evenness is valid only at a total fixed in advance. Each is linear in the number of
cells.
"""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.evalue import cell_term, coin_evalue, deviance, log_add, remainder
from tallyscope.engine.core.kernels import inline, kernel

FALSE_ALARMS = 0.01
LOG_THRESHOLD = -math.log(FALSE_ALARMS)


@kernel
def shape_evidence(counts: Array, chances: Array, total: float) -> float:
    """The log e-value against a whole histogram, which is best at many small errors."""
    evidence = -math.inf
    for power in range(20):
        prior = 4.0**power
        if total / 64.0 <= prior < 64.0 * total:
            terms = -remainder(total, prior)
            for cell in range(len(counts)):
                if chances[cell] > 1e-300:
                    terms += cell_term(
                        float(counts[cell]), prior * chances[cell], chances[cell], total, prior
                    )
            evidence = log_add(evidence, terms)
    return evidence - math.log(20.0)


def event_evidence(counts: Array, chances: Array, total: int) -> Array:
    """The log e-value against each event's chance, which is best at one large error."""
    evidence = np.full(len(counts), -np.inf)
    _event_evidence(counts, chances, float(total), evidence)
    return evidence


@inline
def _against_chance(hits: float, total: float, chance: float) -> float:
    rest, evidence = 1.0 - chance, -math.inf
    if not (chance > 1e-290 and rest > 0.0):
        return evidence
    # No e-value exceeds the likelihood ratio, so most events can be passed over, and most of
    # those by the chi-square statistic, which is larger still and needs no logarithm.
    if (hits - total * chance) ** 2 < LOG_THRESHOLD * total * chance * rest:
        return evidence
    if deviance(hits, total * chance) + deviance(total - hits, total * rest) < LOG_THRESHOLD:
        return evidence
    for power in range(8):
        prior = 8.0**power / min(chance, rest)
        evidence = log_add(evidence, coin_evalue(hits, total, chance, rest, prior * chance, prior * rest))
    return evidence - math.log(8.0)


@kernel
def _event_evidence(counts: Array, chances: Array, total: float, evidence: Array) -> None:
    for event in range(len(counts)):
        evidence[event] = _against_chance(float(counts[event]), total, chances[event])


def coin_evidence(wins: Array) -> Array:
    """For each row of (heads, tails), the log e-value against a fair coin."""
    evidence = np.full(len(wins), -np.inf)
    _coin_evidence(wins, evidence)
    return evidence


@kernel
def _coin_evidence(wins: Array, evidence: Array) -> None:
    for row in range(len(wins)):
        evidence[row] = _against_chance(float(wins[row, 0]), float(wins[row, 0] + wins[row, 1]), 0.5)


@kernel
def evenness_evidence(counts: Array, chances: Array, total: float) -> float:
    """The log e-value, at one fixed total, for counts that lie closer to their means than chance allows.

    The alternative draws without replacement from an urn that is little larger than the sample.
    """
    evidence = -math.inf
    for spare in (0.0, 1 / 64, 1 / 8, 1.0):
        urn = terms = 0.0
        for cell in range(len(counts)):
            balls, drawn = np.ceil(total * (1.0 + spare) * chances[cell] - 1e-6), float(counts[cell])
            urn += balls
            if drawn > balls:
                terms = -math.inf
            elif drawn:
                terms += math.lgamma(balls + 1.0) - math.lgamma(balls - drawn + 1.0)
                terms -= drawn * math.log(chances[cell])
        if terms > -math.inf and urn >= total:
            evidence = log_add(evidence, terms - math.lgamma(urn + 1.0) + math.lgamma(urn - total + 1.0))
    return evidence - math.log(4.0)
