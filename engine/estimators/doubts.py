"""What an approximate method may say where it could have missed a mode: that the count is no lower."""

import math
from dataclasses import replace

from tallyscope.engine.core.counts import format_log
from tallyscope.engine.core.estimator import Context, Estimate
from tallyscope.engine.samplers.hidden_modes import Modes


class HiddenModes:
    """Whether a method that the user did not name must allow for one."""

    def __init__(self, context: Context, method: str):
        self._context, self.modes = context, Modes(context.problem, context.budget)
        self.advice = f"a heavier mode could be hidden; name the method {method} to assume that none is"

    def doubt(self, estimate: Estimate) -> str:
        """Why the interval's high end cannot be given, if it cannot."""
        if not self._context.unasked:
            return ""
        if reference := self._context.reference:
            missed = reference.log_count - estimate.high > estimate.high - estimate.low
            return "it has missed a mode" if missed else ""
        return "a heavier mode could be hidden" if self.modes.may_hide else ""


def low_end_only(estimate: Estimate, ceiling: float, doubt: str) -> Estimate:
    """A missed mode only adds to the count, so the low end still stands."""
    return replace(estimate, log=math.nan, high=ceiling, doubt=finding(estimate, doubt))


def finding(estimate: Estimate, doubt: str) -> str:
    """A figure that is withheld as an answer, with the reason."""
    return f"it finds about {format_log(estimate.log, 3)}, but {doubt}"
