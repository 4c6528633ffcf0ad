"""The verdict, in words. It never calls a sampler correct."""

import math
from dataclasses import dataclass
from enum import StrEnum

from tallyscope.engine.core.arrays import log_of
from tallyscope.engine.core.counts import format_log
from tallyscope.engine.samplers.external.source import NeedsPermission, SamplerFailed
from tallyscope.engine.verdict.finding import capitalised


class Outcome(StrEnum):
    """The verdicts, by their names in JSON."""

    NO_BIAS_FOUND = "no-bias-found"
    BIASED = "biased"
    DEPENDENT = "dependent"
    INVALID_SAMPLES = "invalid-samples"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Verdict:
    """An outcome, with a headline and a sentence for the user."""

    outcome: Outcome
    headline: str
    detail: str
    # Bounds on total variation over all states, each at 99%.
    tv_upper: float | None = None
    tv_lower: float = 0.0

    @property
    def is_fault(self) -> bool:
        """Whether the sampler has been shown to be wrong."""
        return self.outcome not in (Outcome.NO_BIAS_FOUND, Outcome.UNDECIDED)

    @property
    def standing(self) -> tuple[bool, float, bool]:
        """Sorts samplers from best to worst: by whether a fault is shown, then by the distance shown."""
        return self.is_fault, self.tv_lower, self.outcome is Outcome.UNDECIDED


def failure_verdict(failure: SamplerFailed) -> Verdict:
    """The verdict on a sampler that failed, or was not allowed to run."""
    if isinstance(failure, NeedsPermission):
        return Verdict(
            Outcome.UNDECIDED, "Not run yet", "This experiment names code, which needs your permission."
        )
    place = f"Line {failure.line}: " if failure.line else ""
    return Verdict(Outcome.UNDECIDED, "The sampler failed", place + capitalised(failure.cause))


def lower_bound_text(bound: float) -> str:
    """Two figures, rounded down so that it stays a bound."""
    unit = 10.0 ** (math.floor(math.log10(bound)) - 1)
    return f"{math.floor(bound / unit + 1e-9) * unit:.2g}"


def bound_text(bound: float) -> str:
    """Rounded up, so that it stays a bound."""
    return format_log(float(log_of(min(1, bound * 1.005))), 3)
