"""The truth of a formula from a circuit over an independent support: variables that define all others.

Such a circuit has the same count, and can be far smaller, because gates that constrain nothing are
gone. Marginals need the circuit over every variable, which is compiled only once they are wanted.
"""

import threading
from collections.abc import Mapping
from contextlib import suppress

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import Count
from tallyscope.engine.core.errors import OutOfReach
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference, find_reference
from tallyscope.engine.exact.circuit import CircuitReference
from tallyscope.engine.exact.compilation import Compilation
from tallyscope.engine.exact.completion import Completion

_LONGEST_TURN = 5.0  # nominal seconds, of the search that marginals need


class SupportReference(Reference):
    """`part` is over the support, and `whole` is the unfinished search over every variable."""

    def __init__(
        self, part: CircuitReference, completion: Completion, whole: Compilation | None, budget: Budget
    ):
        self.problem, self.method = part.problem, part.method
        self._part, self._completion, self._unfinished, self._budget = part, completion, whole, budget
        self._finished: CircuitReference | None = None
        self._lock = threading.Lock()

    @property
    def _whole(self) -> CircuitReference | None:
        with self._lock:
            with suppress(OutOfReach):
                while self._unfinished and self._unfinished.next_turn < _LONGEST_TURN and not self._finished:
                    if circuit := self._unfinished.take_turn():
                        self._finished = CircuitReference(self.problem, circuit, self.method, self._budget)
            self._unfinished = None
            return self._finished

    @property
    def count(self) -> Count:
        return self._part.count

    @property
    def log_count(self) -> float:
        return self._part.log_count

    @property
    def pin_work(self) -> float:  # type: ignore[override]
        return self._whole.pin_work if self._whole else 1.0

    @property
    def pin_bytes(self) -> float:  # type: ignore[override]
        return (self._whole or self._part).pin_bytes

    @property
    def draw_work(self) -> float:  # type: ignore[override]
        return self._whole.draw_work if self._whole else self._part.draw_work + self._completion.work

    def log_support(self) -> float:
        return self._part.log_support()

    def marginals(self) -> Array | None:
        return self._whole.marginals() if self._whole else None

    def pin(self, values: Mapping[int, int]) -> Reference:
        if self._whole:
            return self._whole.pin(values)
        if self._completion.support[list(values)].all():
            return SupportReference(self._part.pin(values), self._completion, None, self._budget)
        return find_reference(self.problem.pin_at(values), self._budget)

    def draw(self, stream: Stream, size: int) -> Array:
        if self._whole:
            return self._whole.draw(stream, size)
        return self._completion.completed(self._part.draw(stream, size))

    def statistic_distribution(self, budget: Budget) -> Array | None:
        return self._whole.statistic_distribution(budget) if self._whole else None
