"""Smooth motion between data that comes less often, or less evenly, than frames."""

from collections.abc import Callable
from time import monotonic

_SHORTEST, _LONGEST = 0.1, 0.5  # seconds; the shortest outlasts a pause of the worker's


class Glide:
    """It takes as long as the data last took to change, so that a steady run moves without a break."""

    def __init__(self, moved: Callable[[], object]):
        self._moved = moved
        self._begun_at, self._seconds = monotonic(), 0.0
        self.progress = 1.0  # from 0 at the old data to 1 at the new

    def begin(self, wanted: bool) -> None:
        """The data has changed. It is shown at once unless a glide is wanted."""
        waited, self._begun_at = monotonic() - self._begun_at, monotonic()
        self._seconds, self.progress = min(max(waited, _SHORTEST), _LONGEST), 0.0 if wanted else 1.0

    def tick(self) -> None:
        """Call it for each frame."""
        if self.progress < 1:
            self.progress = min(1.0, (monotonic() - self._begun_at) / self._seconds)
            self._moved()
