"""The share of time that drawing may take from a run that is flat out, since both need the GIL."""

import time

_SHARE, _MOST_SAVED, _MOST_OWED = 0.18, 0.005, 0.03


class Allowance:
    """Earned by the clock, and spent by whatever the GUI thread does."""

    def __init__(self) -> None:
        self._seconds, self._earned = 0.0, self._earnings()

    def _earnings(self) -> float:
        return _SHARE * time.monotonic() - time.thread_time()

    def is_spent(self) -> bool:
        before, self._earned = self._earned, self._earnings()
        self._seconds = min(max(self._seconds + self._earned - before, -_MOST_OWED), _MOST_SAVED)
        return self._seconds < 0
