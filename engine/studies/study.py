"""Studies: experiments on a theorem or a chain, each a plain function with an immutable result."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, fields
from statistics import mode
from typing import Any, TypeVar

import numpy as np

from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.chain import Chain
from tallyscope.engine.core.counts import number
from tallyscope.engine.core.errors import InputError, NeedsReference, NoSolutions, OutOfReach
from tallyscope.engine.core.estimator import EXACT_ALLOWANCE
from tallyscope.engine.core.notebook import html_table
from tallyscope.engine.core.parameters import Parameter, resolve
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.randomness import Stream, fresh_seed
from tallyscope.engine.core.registry import Registry
from tallyscope.engine.core.sampler import SAMPLERS, Kind, samplers_for
from tallyscope.engine.exact.summary import ExactSummary, exact_summary
from tallyscope.engine.run.debugging.checking import sampler_choice
from tallyscope.engine.run.experiment import Choice, checked_seed
from tallyscope.engine.samplers.external.code import Code

_MOST_ROWS = 15  # in a notebook
Function = TypeVar("Function", bound=Callable[..., "Result | Iterator[Result]"])


@dataclass(frozen=True, eq=False)
class Result:
    """Printing it gives its conclusion in sentences."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def as_json(self) -> dict[str, Any]:
        """What `study --json` prints."""
        return {each.name: _plain(getattr(self, each.name)) for each in fields(self)} | {"text": str(self)}

    def _repr_html_(self) -> str:
        """Its conclusion, and its series of the commonest length, at evenly spread rows."""
        series = {name: each for name, each in vars(self).items() if getattr(each, "ndim", 0) == 1}
        length = mode([len(each) for each in series.values()] or [0])
        series = {name.replace("_", " "): each for name, each in series.items() if len(each) == length}
        places = np.linspace(0, length - 1, min(length, _MOST_ROWS)).round().astype(int)
        rows = (
            [number(each[row]) if each.dtype.kind == "f" else each[row] for each in series.values()]
            for row in places
        )
        return html_table(str(self), rows, list(series))


def _plain(value: Any) -> Any:
    """JSON has no infinity and no NaN, so they become null."""
    if isinstance(value, Result):
        return value.as_json()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass(frozen=True)
class Setting:
    """What a study works with."""

    problem: Problem
    truth: ExactSummary | None
    stream: Stream
    budget: Budget
    sampler: Choice = field(default_factory=Choice)
    held: ExitStack = field(default_factory=ExitStack)  # closed when the study ends

    def required_truth(self) -> ExactSummary:
        """The exact summary, for a study that cannot do without it."""
        if self.truth is None:
            raise NeedsReference("this study needs the exact reference")
        if self.truth.count.is_zero:
            raise NoSolutions
        return self.truth

    def chain(self, preferred: type = Chain) -> Chain:
        """The chosen sampler, or else the problem's first chain, of the preferred class if it has one."""
        chains = [each for each in samplers_for(self.problem) if each.kind is Kind.CHAIN]
        chains.sort(key=lambda each: not issubclass(each, preferred))
        chosen = SAMPLERS[self.sampler.name] if self.sampler.name else next(iter(chains), None)
        if chosen is None:
            raise InputError("no Markov chain fits this problem")
        # Only once a user's code is loaded can it say whether it is a chain.
        if issubclass(chosen, Chain | Code):
            reference = self.truth.reference if self.truth else None
            chain = chosen(self.problem, self.sampler.options, reference, self.budget)
            if isinstance(chain, Code):
                self.held.callback(chain.close)
            if isinstance(chain, Chain):
                return chain
        raise InputError(f"this study needs a Markov chain, and {chosen.name} is not one")


@dataclass(frozen=True)
class Study:
    """A named study, with its options and the problems that it fits."""

    name: str
    title: str
    summary: str
    parameters: tuple[Parameter, ...]
    why_not: Callable[[Problem], str | None]
    function: Callable[..., Result | Iterator[Result]]
    rank: int = 50

    def checked(self, problem: Problem, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options with their defaults filled in. A problem that does not fit is refused."""
        if reason := self.why_not(problem):
            raise InputError(f"the study {self.name} does not fit this problem: {reason}")
        return resolve(self.parameters, options, self.name)

    def results(self, setting: Setting, options: Mapping[str, Any]) -> Iterator[Result]:
        """Ever fuller results, if the function is a generator, and otherwise its one."""
        with setting.held:
            found = self.function(setting, **self.checked(setting.problem, options))
            yield from [found] if isinstance(found, Result) else found

    def run(self, setting: Setting, options: Mapping[str, Any]) -> Result:
        """The last of its results."""
        return deque(self.results(setting, options), 1)[0]


STUDIES: Registry[Study] = Registry("study", "tallyscope.engine.studies")


def registered(
    name: str, title: str, *parameters: Parameter, why_not: Callable[[Problem], str | None] = lambda _: None
) -> Callable[[Function], Function]:
    """The first line of the function's docstring is the study's summary."""

    def register(function: Function) -> Function:
        STUDIES.add(
            Study(name, title, (function.__doc__ or "").partition("\n")[0], parameters, why_not, function)
        )
        return function

    return register


def study(
    problem: Problem,
    name: str,
    sampler: Any = None,
    *,
    seed: int | None = None,
    timeout: float | None = None,
    **options: Any,
) -> Any:
    """The result of the study of this name. `sampler` is as for `check`, and other keywords are options."""
    return study_with(problem, Choice(name, options), sampler_choice(sampler, {}), seed, timeout)


def study_with(
    problem: Problem, choice: Choice, sampler: Choice, seed: int | None, timeout: float | None
) -> Result:
    """Runs a study to its end, with the exact reference if that is within reach."""
    chosen, truth = STUDIES[choice.name or ""], None
    chosen.checked(problem, choice.options)
    stream = Stream(fresh_seed() if seed is None else checked_seed(seed))
    with Budget(timeout) as budget:
        with suppress(OutOfReach):
            truth = exact_summary(problem, budget.limited(EXACT_ALLOWANCE))
        return chosen.run(Setting(problem, truth, stream, budget, sampler), choice.options)
