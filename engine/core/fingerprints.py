"""Hashes of states, for telling when one comes up again."""

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable
from tallyscope.engine.core.kernels import kernel


def fingerprints(states: Array) -> Array:
    """64 well-mixed bits for each state, never all zero."""
    values = by_variable(states)
    prints = np.ones(len(states), np.uint64)
    _fingerprint(values.view(f"i{values.itemsize}"), prints)
    return prints


@kernel
def _fingerprint(values: Array, prints: Array) -> None:
    for row in values:
        for sample in range(len(prints)):
            mixed = (prints[sample] ^ np.uint64(row[sample])) * np.uint64(0xBF58476D1CE4E5B9)
            prints[sample] = mixed ^ (mixed >> np.uint64(29))
    for sample in range(len(prints)):
        prints[sample] = max(prints[sample], np.uint64(1))
