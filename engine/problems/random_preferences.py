"""Random instances of the marriage problem."""

import numpy as np

from tallyscope.engine.base.arrays import Rows, offsets
from tallyscope.engine.base.randomness import Stream
from tallyscope.engine.problems.instances import Preferences


def random_preferences(size: int, seed: int) -> Preferences:
    """So many people a side, each with a complete list in a uniformly random order."""
    names = (tuple(f"{side}{number}" for number in range(1, size + 1)) for side in "ab")
    orders = Stream(seed).generator().random((2, size, size)).argsort().astype(np.int32)
    first, second = (Rows(offsets([size] * size), order.ravel()) for order in orders)
    return Preferences(next(names), next(names), first, second)
