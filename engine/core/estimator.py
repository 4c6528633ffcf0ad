"""What an estimator is: trials in, a count with an interval out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from tallyscope.engine.core.arrays import log_sum
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.counts import LN_10, format_log
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.parameters import Parameter, resolve
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.registry import Registry
from tallyscope.engine.core.sampler import Sampler
from tallyscope.engine.core.trial_blocks import TrialBlocks

EPSILON = Parameter("epsilon", float, 0.1, "The relative error to stop at.", 1e-9, 0.999, symbol="ε")
DELTA = Parameter(
    "delta", float, 0.05, "The chance that the interval ever misses.", 1e-300, 0.999, symbol="δ"
)
EXACT_ALLOWANCE = 20.0


def two_sided_accuracy(epsilon: float) -> float:
    """The relative error at which an interval's high end is 1 + epsilon times its low end."""
    return epsilon / (2 + epsilon)


def plain_ceiling(problem: Problem) -> float:
    """A log that the count cannot pass: what it would be if no variable constrained another."""
    if problem.log_ceiling is None or not problem.discrete:
        return math.inf
    logs = log_sum(problem.site_logs())
    slack = 1e-12 * (1 + abs(problem.log_ceiling) + abs(logs[logs > -math.inf]).sum())
    return float(problem.log_ceiling + logs.sum() + slack)


@dataclass(frozen=True)
class Estimate:
    """Natural logarithms of a count and of its interval's ends. `log` is −inf until there is a hit.

    It is NaN where the ends are only bounds, too far apart for any value between them to be an estimate.
    """

    log: float
    low: float
    high: float
    confidence: float
    guaranteed: bool  # the interval holds whenever the user stops; otherwise it is approximate
    trials: int
    _: KW_ONLY
    floor: float = -math.inf  # with `ceiling`, what the count is certain to lie between
    ceiling: float = math.inf
    doubt: str = ""  # why the method's own interval is withheld, so that the ends are only bounds

    @property
    def relative_error(self) -> float:
        """(high − low) / (high + low): how far `midpoint` can be from any count in the interval."""
        return math.tanh((self.high - self.low) / 2) if self.high > self.low else 0.0

    def is_within(self, epsilon: float) -> bool:
        """Whether the interval has narrowed to a relative error of ε."""
        return self.relative_error <= epsilon * (1 + 1e-9)

    @property
    def midpoint(self) -> float:
        """The log of the ends' harmonic mean."""
        return self.low + math.log1p(self.relative_error)

    @property
    def figures(self) -> int:
        """Enough significant figures to tell the ends apart."""
        return min(12, max(3, 2 + math.ceil(-math.log(max(self.relative_error, 1e-12)) / LN_10)))

    @property
    def value_text(self) -> str:
        """The estimate, to the figures that its interval supports."""
        if self.log == -math.inf:
            return f"at most {format_log(self.high, 3)}"
        if math.isnan(self.log):
            return self._ends_text
        return format_log(self.log, self.figures)

    @property
    def _ends_text(self) -> str:
        low, high = (format_log(end, self.figures) if end < math.inf else "" for end in (self.low, self.high))
        return f"{low} to {high}" if high else f"at least {low}"

    @property
    def interval_text(self) -> str:
        """The interval, with whether it is guaranteed or approximate."""
        promise = "guaranteed whenever you stop" if self.guaranteed else "approximate"
        ends = "bounds only" if math.isnan(self.log) else self._ends_text
        if self.log == -math.inf:
            ends = "nothing accepted yet"
        promise = "always true" if self.confidence == 1 else f"{100 * self.confidence:g}%, {promise}"
        return " · ".join(filter(None, [ends, promise, self.doubt]))


@dataclass(frozen=True)
class Context:
    """What an estimator works with. `blocks` is the watched sampler's, for an estimator that can share it."""

    problem: Problem
    reference: Reference | None
    stream: Stream
    budget: Budget
    epsilon: float = EPSILON.default
    delta: float = DELTA.default
    threads: int = 1
    blocks: TrialBlocks | None = None
    unasked: bool = False  # the user did not name the method, so it must allow for hidden modes


class Estimator(ABC):
    """A method of counting. It is advanced in pieces, and can give its estimate after each."""

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    rank: ClassVar[int]  # where there are no forecasts, `auto` takes the lowest that fits
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    is_fpras: ClassVar[bool] = False  # it reaches any ε in polynomial time on every problem that it fits
    first_look: ClassVar[int] = 30  # trials before `count` asks whether it is done
    is_last_resort: ClassVar[bool] = False  # it soon has bounds, which `count` gives if it gets no further

    def __init__(self, context: Context, options: Mapping[str, Any]):
        if reason := self.why_not(context.problem):
            raise InputError(f"the method {self.name} does not fit this problem: {reason}")
        self.context, self.problem = context, context.problem
        self.options = resolve(self.parameters, options, self.name)
        self.prepare()

    @classmethod
    def why_not(cls, problem: Problem) -> str | None:
        """Why the method does not fit a problem, or None if it does."""
        return None

    @classmethod
    def forecast(cls, problem: Problem, epsilon: float, delta: float) -> float:
        """Nominal seconds to reach ε, or inf if there is no telling. `auto` takes the least."""
        return math.inf

    @classmethod
    def exact_allowance(cls, problem: Problem, epsilon: float) -> float:
        """Nominal seconds that the exact answer is worth, before `auto` turns to this method."""
        return EXACT_ALLOWANCE

    @classmethod
    def wants_reference(cls, problem: Problem, options: Mapping[str, Any]) -> bool:
        """Whether it needs the exact reference to run."""
        return False

    @classmethod
    def accompanies(cls, sampler: Sampler) -> bool:
        """Whether this is the natural running count while that sampler is watched."""
        return False

    @abstractmethod
    def prepare(self) -> None:
        """Builds what the trials will need."""

    @abstractmethod
    def advance_to(self, trials: int) -> None:
        """Do the work of so many trials in all. The result must not depend on the stops on the way."""

    @abstractmethod
    def estimate(self) -> Estimate | None:
        """None until there is anything to say."""

    def answer(self, estimate: Estimate) -> float:
        """The log count to give at the end."""
        return estimate.midpoint

    def exhausted(self) -> str | None:
        """Why more trials would change nothing, if they would not."""
        return None

    def details(self) -> object:
        """Anything immutable and small that a plot of this method needs."""
        return None

    def landmarks(self) -> dict[str, float]:
        """Numbers of trials worth marking on the plot, by label."""
        return {}


METHODS: Registry[type[Estimator]] = Registry("method", "tallyscope.engine.estimators")


def methods_for(problem: Problem) -> list[type[Estimator]]:
    """The methods that fit a problem, in order of rank."""
    return [method for method in METHODS if method.why_not(problem) is None]
