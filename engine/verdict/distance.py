"""Total variation distance over cells: as seen, at most, and as a perfect sampler would show it.

The upper and lower bounds are guaranteed for the whole run. The noise floor is for one moment. Each costs
one pass over the cells.
"""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.evalue import deviance, stirling_error
from tallyscope.engine.core.intervals import drift_bound
from tallyscope.engine.core.kernels import kernel

SHARE_OF_LOWER_BOUND = 0.01 / 3  # for each of the witness, the bars and the impossible samples


def total_variation(counts: Array, chances: Array, total: int) -> float:
    """Samples that fell in no cell count as mass where there should be none."""
    return 0.5 * float(np.abs(counts / total - chances).sum() + (total - counts.sum()) / total)


def total_variation_bound(seen: float, total: int) -> float:
    """An upper bound on the sampler's true distance that holds for the whole run, at 99%."""
    return min(1.0, seen + drift_bound(total, 0.01) / 2)


def total_variation_lower(seen: float, total: int, cells: int) -> float:
    """A lower bound that holds for the whole run: drift_bound, shared among every set of the cells."""
    spread = math.log((total + 100) / 100) - 2 * math.log(SHARE_OF_LOWER_BOUND) + 2 * cells * math.log(2)
    return max(0.0, seen - math.sqrt((total + 100) * spread) / total / 2)


@kernel
def noise_floor(chances: Array, total: float) -> tuple[float, float, float]:
    """A perfect sampler's distance: (low, mean, high). The mean is exact, the 95% band approximate."""
    mean = variance = drift = squares = largest = 0.0
    for chance in chances:
        squares += chance * chance
        largest = max(largest, chance)
        if not 0.0 < chance < 1.0:
            continue
        expected = total * chance
        floor = min(math.floor(expected), total - 1.0)
        # De Moivre's mean absolute deviation, with the binomial term in saddle-point form.
        hits, misses = floor + 1.0, total - floor - 1.0
        log_term = -deviance(hits, expected) - deviance(misses, total * (1.0 - chance))
        if misses:
            log_term += stirling_error(total) - stirling_error(hits) - stirling_error(misses)
            log_term += 0.5 * math.log(total / (2.0 * math.pi * hits * misses))
        mean += hits * (1.0 - chance) * math.exp(log_term) / total
        if expected > 30.0:
            variance += expected * (1.0 - 2.0 / math.pi)
            continue
        mass = cumulative = math.exp(-expected)
        for count in range(1, int(floor) + 1):
            mass *= expected / count
            cumulative += mass
        variance += expected - (2.0 * expected * mass) ** 2
        drift += expected * (1.0 - 2.0 * cumulative + 2.0 * mass * (hits - expected))
    if mean <= 0.0:
        return 0.0, 0.0, 0.0
    variance = (
        max(0.0, variance - drift * drift / total) * min(1.0, 2.0 * (1.0 - squares)) / (4.0 * total * total)
    )
    skew = max(0.0, variance) / (9.0 * mean * mean)
    spread, step = 1.96 * math.sqrt(skew), 0.5 * min(1.0 / total, largest)
    low = mean * max(0.0, 1.0 - skew - spread) ** 3 - step
    return max(0.0, low), mean, min(1.0, mean * max(0.0, 1.0 - skew + spread) ** 3 + step)


def noise_radius(chances: Array, total: int) -> Array:
    """About how far a perfect sampler's frequency strays from each chance, 95% of the time."""
    return 1.96 * np.sqrt(np.clip(chances * (1 - chances), 0, None) / max(total, 1))
