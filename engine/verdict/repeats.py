"""How often states come up again, beside how often they should.

The e-values are mixtures of Poisson likelihood ratios, so they hold whenever the run stops. A sample
costs one look-up of its fingerprint in a hash table.
"""

import math

import numpy as np

from tallyscope.engine.core.arrays import Array, log_sum
from tallyscope.engine.core.kernels import kernel

_MORE_OFTEN = np.array([1.05, 1.25, 2, 8, 1e3, 1e6, 1e12])
_LESS_OFTEN = np.array([1e-3, 0.5, 0.8, 0.95])
_MOSTLY_SEEN = 0.9  # past this share of the mass, a repeat says little


class Repeats:
    """A sound sample repeats an earlier one with a known chance: the mass of the states seen so far."""

    def __init__(self, most: int):
        """It is given at most `most` samples."""
        self._table = np.zeros(2 << (most - 1).bit_length(), np.uint64)
        self._totals = np.zeros(4)

    @property
    def samples(self) -> int:
        """How many samples have been looked at."""
        return int(self._totals[0])

    @property
    def seen(self) -> int:
        """How many of them were repeats."""
        return int(self._totals[1])

    @property
    def expected(self) -> float:
        """How many repeats a sampler of μ would be due."""
        return float(self._totals[2])

    @property
    def finished(self) -> bool:
        """Whether so much of μ has been seen that repeats say no more."""
        return bool(self._totals[3] > _MOSTLY_SEEN)

    def add(self, prints: Array, chances: Array) -> None:
        """Takes the fingerprints of the next samples, with their exact probabilities."""
        _note(prints, chances, self._table, self._totals)

    def evidence(self, too_many: bool) -> float:
        """The log e-value for too many repeats, or for too few."""
        rates = _MORE_OFTEN if too_many else _LESS_OFTEN
        return float(log_sum(self.seen * np.log(rates) - (rates - 1) * self.expected)) - math.log(len(rates))


@kernel
def _note(prints: Array, chances: Array, table: Array, totals: Array) -> None:
    mask = np.uint64(len(table) - 1)
    for sample in range(len(prints)):
        if totals[3] > _MOSTLY_SEEN:
            return
        slot = prints[sample] & mask
        while table[slot] and table[slot] != prints[sample]:
            slot = (slot + np.uint64(1)) & mask
        totals[0] += 1
        totals[2] += totals[3]
        if table[slot]:
            totals[1] += 1
        else:
            table[slot] = prints[sample]
            totals[3] += chances[sample]
