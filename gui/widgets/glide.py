"""Smooth motion between data that comes less often than frames."""

import time
from collections.abc import Callable

from PySide6.QtCore import QVariantAnimation
from PySide6.QtWidgets import QWidget

_SHORTEST, _LONGEST = 0.025, 0.5  # seconds


class Glide(QVariantAnimation):
    """It takes as long as the data last took to change, so that a steady run moves without a break."""

    def __init__(self, owner: QWidget, moved: Callable[[], object]):
        super().__init__(owner, startValue=0.0, endValue=1.0)
        self._begun_at = time.monotonic()
        self.valueChanged.connect(moved)

    @property
    def progress(self) -> float:
        """From 0 at the old data to 1 at the new."""
        return self.currentValue() if self.state() == self.State.Running else 1.0

    def begin(self, wanted: bool) -> None:
        """The data has changed. It is shown at once unless a glide is wanted, and there is time for one."""
        waited, self._begun_at = time.monotonic() - self._begun_at, time.monotonic()
        self.stop()
        if wanted and waited > _SHORTEST:
            self.setDuration(round(1000 * min(waited, _LONGEST)))
            self.start()
