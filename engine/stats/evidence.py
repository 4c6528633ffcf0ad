"""Evidence that counts do not come from the stated probabilities."""

import math

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.base.kernels import kernel
from tallyscope.engine.stats.evalue import cell_term, coin_evalue, deviance, log_add, remainder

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


@kernel
def _event_evidence(counts: Array, chances: Array, total: float, evidence: Array) -> None:
    for event in range(len(counts)):
        hits, chance = float(counts[event]), chances[event]
        rest = 1.0 - chance
        if not (chance > 1e-290 and rest > 0.0):
            continue
        # No e-value exceeds the likelihood ratio, so most events can be passed over.
        if deviance(hits, total * chance) + deviance(total - hits, total * rest) < LOG_THRESHOLD:
            continue
        for power in range(8):
            prior = 8.0**power / min(chance, rest)
            one = coin_evalue(hits, total, chance, rest, prior * chance, prior * rest)
            evidence[event] = log_add(evidence[event], one - math.log(8.0))
