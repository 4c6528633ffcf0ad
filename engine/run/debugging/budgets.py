"""The two unusual time limits of a check."""

import time

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import OutOfReach

STALL_SECONDS = 60.0  # seconds without a sample, after which a check that has no timeout gives up


class StallTimeout(Budget):
    """It runs out only after a long time with no progress."""

    def __init__(self) -> None:
        super().__init__()
        self.renew()

    def renew(self) -> None:
        """Starts the wait again, since the sampler has made progress."""
        self._given_up_at = time.monotonic() + STALL_SECONDS

    def check(self) -> None:
        super().check()
        if time.monotonic() > self._given_up_at:
            raise OutOfReach(f"no sample came in {STALL_SECONDS:g} s; a timeout allows longer")


class SetUpBudget(Budget):
    """A limit on finding the reference, which must not fall on its later use."""

    lifted = False

    def check(self) -> None:
        if not self.lifted:
            super().check()

    def spend(self, work: float) -> None:
        if not self.lifted:
            super().spend(work)
