"""The verdict, in words. It never calls a sampler correct."""

from dataclasses import dataclass
from enum import StrEnum

from tallyscope.engine.core.arrays import log_of
from tallyscope.engine.core.counts import format_log
from tallyscope.engine.samplers.external.source import NeedsPermission, SamplerFailed
from tallyscope.engine.verdict.finding import capitalised


class Outcome(StrEnum):
    NO_BIAS_FOUND = "no-bias-found"
    BIASED = "biased"
    DEPENDENT = "dependent"
    INVALID_SAMPLES = "invalid-samples"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    headline: str
    detail: str
    tv_upper: float | None = None  # over the cells, at 99%

    @property
    def is_fault(self) -> bool:
        return self.outcome not in (Outcome.NO_BIAS_FOUND, Outcome.UNDECIDED)


def failure_verdict(failure: SamplerFailed) -> Verdict:
    if isinstance(failure, NeedsPermission):
        return Verdict(
            Outcome.UNDECIDED, "Not run yet", "This experiment names code, which needs your permission."
        )
    place = f"Line {failure.line}: " if failure.line else ""
    return Verdict(Outcome.UNDECIDED, "The sampler failed", place + capitalised(failure.cause))


def bound_text(bound: float) -> str:
    """Rounded up, so that it stays a bound."""
    return format_log(float(log_of(min(1, bound * 1.005))), 3)
