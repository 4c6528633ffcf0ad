"""What the references that rest on a determinant share."""

import math
from contextlib import suppress

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.exact.listing import Listing

_MOST_FOR_STATISTIC = 2500
_WORK_FOR_STATISTIC = 0.5


class Determinantal(Reference):
    """Samples are far cheaper than pins, so the states are listed by drawing until all have come."""

    def draw_evenly(self, stream: Stream, size: int) -> Array:
        """Samples that are uniform on the possible states."""
        return self.draw(stream, size)

    def states(self, limit: int, budget: Budget) -> Array | None:
        if self.log_support() > math.log(limit + 0.5):
            return None
        number, found = round(math.exp(self.log_support())), dict[bytes, None]()
        at_once, stream = max(1, min(2 * number, int(0.02 / self.draw_work))), Stream(0)
        while len(found) < number:
            budget.spend(at_once * self.draw_work)
            found.update(dict.fromkeys(map(bytes, np.ascontiguousarray(self.draw_evenly(stream, at_once)))))
            stream = Stream(stream.seed + 1)
        return np.frombuffer(b"".join(found), self.problem.dtype).reshape(number, -1).copy()

    def statistic_distribution(self, budget: Budget) -> Array | None:
        with suppress(OutOfReach):
            states = self.states(_MOST_FOR_STATISTIC, budget.limited(_WORK_FOR_STATISTIC))
            if states is not None:
                return Listing(self.problem, states, self.method).statistic_distribution(budget)
        return None


def membership_table(chances: Array, possible: Array, forced: Array) -> Array:
    """Marginals of out and in, which are 0 or 1 exactly where the structure says so."""
    inside = np.where(forced, 1.0, np.where(possible, chances.clip(1e-300, 1 - 2**-53), 0.0))
    return np.column_stack([1 - inside, inside])
