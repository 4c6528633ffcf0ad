"""What a run publishes: immutable, and of a size that does not grow with the samples."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tallyscope.engine.base.arrays import Array
from tallyscope.engine.estimators.estimator import Estimate, Estimator
from tallyscope.engine.problems.problem import Problem
from tallyscope.engine.run.finding import Finding
from tallyscope.engine.run.truth import Truth
from tallyscope.engine.run.verdict import Verdict
from tallyscope.engine.run.views import View
from tallyscope.engine.samplers.external.source import SamplerFailed, is_suspect
from tallyscope.engine.samplers.sampler import Sampler, Trial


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


POINT = np.dtype([(name, np.float64) for name in Point._fields])


@dataclass(frozen=True, eq=False)
class Snapshot:
    problem: Problem
    truth: Truth | None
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
    follows_file: bool = False  # it will read whatever is added to its file

    @property
    def is_suspect(self) -> bool:
        return is_suspect(self.sampler)

    @property
    def examined(self) -> int:
        """The samples, or a chain's replicas from exact starts if there are more of those."""
        return max(self.samples, self.exact_starts)

    @property
    def printed(self) -> str:
        """The output, then any traceback."""
        return (self.output + (self.failure.traceback if self.failure else "")).rstrip()
