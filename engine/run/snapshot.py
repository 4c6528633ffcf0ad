"""What a run publishes: immutable, and of a size that does not grow with the samples."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.cells import Cells
from tallyscope.engine.core.estimator import Estimate, Estimator
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.sampler import Sampler, Trial
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.samplers.external.source import SamplerFailed, is_under_test
from tallyscope.engine.verdict.finding import Finding
from tallyscope.engine.verdict.verdict import Outcome, Verdict
from tallyscope.engine.verdict.views import FAULT, PAIRS, View


class Point(NamedTuple):
    """The run at one number of trials. NaN is "not known"; estimates of the count are natural logarithms."""

    trials: float
    samples: float
    estimate: float = math.nan
    estimate_low: float = math.nan
    estimate_high: float = math.nan
    estimate_error: float = math.nan
    mean: float = math.nan
    mean_low: float = math.nan
    mean_high: float = math.nan
    acceptance: float = math.nan
    acceptance_low: float = math.nan
    acceptance_high: float = math.nan
    distance: float = math.nan
    floor_low: float = math.nan
    floor: float = math.nan
    floor_high: float = math.nan
    evidence: float = math.nan
    tv_lower: float = math.nan


_AGAINST_EXACT = ("distance", "floor_low", "floor", "floor_high", "evidence", "tv_lower")
POINT = np.dtype([(name, np.float64) for name in Point._fields])


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A run's counts, estimate, verdict and latest trial at one moment."""

    problem: Problem
    truth: ExactSummary | None
    sampler: type[Sampler]
    options: Mapping[str, object]  # the sampler's, with those that it chose filled in
    method: type[Estimator] | None
    trials: int
    samples: int
    views: Mapping[str, View]
    flags: Mapping[str, Array]  # by view: the events that are certainly off
    verdict: Verdict
    estimate: Estimate | None
    now: Point
    history: Array  # of POINT: each checkpoint so far, then now
    trial: Trial | None = None
    trial_cell: int | None = None
    landmarks: Mapping[str, float] = field(default_factory=dict)
    details: object = None  # the estimator's
    watched: Mapping[str, object] = field(default_factory=dict)
    least_acceptance: float | None = None
    caution: str | None = None
    halted: str | None = None  # why the run can go no further
    label: str = ""  # the sampler's title, or the name of the user's file
    findings: tuple[Finding, ...] = ()  # worst first
    checks: tuple[str, ...] = ()  # sentences on what was tested, and what could still hide
    impossible: int = 0  # samples
    output: str = ""  # what the user's sampler printed, or how its file was read
    failure: SamplerFailed | None = None
    exact_starts: int = 0  # a chain's replicas that began at exact samples
    cells: Cells | None = None  # the histogram's bars
    follows_file: bool = False  # it will read whatever is added to its file
    block_size: int = 0  # trials, chosen to take a few milliseconds; 0 for samples from elsewhere

    @property
    def is_under_test(self) -> bool:
        """Whether the sampler is one that may be faulty."""
        return is_under_test(self.sampler)

    @property
    def examined(self) -> int:
        """The samples, or a chain's replicas from exact starts if there are more of those."""
        return max(self.samples, self.exact_starts)

    @property
    def printed(self) -> str:
        """The output, then any traceback."""
        return (self.output + (self.failure.traceback if self.failure else "")).rstrip()

    def without_answer(self) -> "Snapshot":
        """Only what the samples themselves show: nothing exact, and nothing judged against it."""
        history, trial, cells = self.history.copy(), self.trial, copy.copy(self.cells)
        history[list(_AGAINST_EXACT)] = math.nan
        if cells:
            cells.masses = np.full(len(cells.masses), math.nan)
        if trial and self.sampler.needs_reference:
            reason = "This sampler works from exact counts, so its reasons are hidden with the answer."
            trial = replace(trial, sentences=(reason,), details=None)
        return replace(
            self,
            truth=None,
            cells=cells,
            views={
                name: replace(view, chances=None)
                for name, view in self.views.items()
                if name not in (FAULT, PAIRS)
            },
            flags={},
            verdict=Verdict(Outcome.UNDECIDED, "?", "hidden until you reveal the answer"),
            findings=(),
            checks=(),
            now=self.now._replace(**dict.fromkeys(_AGAINST_EXACT, math.nan)),
            history=history,
            trial=trial,
            details=_without_exact(self.details),
            watched={name: _without_exact(summary) for name, summary in self.watched.items()},
        )


def _without_exact(summary: Any) -> object:
    """An estimator's details or a watcher's summary keeps what is exact in a field named `exact`."""
    return replace(summary, exact=None) if hasattr(summary, "exact") else summary
