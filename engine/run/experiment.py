"""An experiment: plain data that determines a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tallyscope.engine.core.counts import listing
from tallyscope.engine.core.errors import InputError
from tallyscope.engine.core.estimator import DELTA, EPSILON
from tallyscope.engine.core.problem import Problem, build


@dataclass(frozen=True)
class Choice:
    """A sampler or method with its options. With no name, the best one for the problem is taken."""

    name: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Experiment:
    """An instance, a model, samplers, a method and a seed: all that a .tally file holds."""

    instance: Any
    model: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    pins: Mapping[str, Any] = field(default_factory=dict)  # by variable name
    samplers: tuple[Choice, ...] = (Choice(),)  # each gets a run of its own
    method: Choice = field(default_factory=Choice)
    rival_methods: tuple[Choice, ...] = ()  # for samplers[1:]; one that has none uses `method`
    seed: int = 1
    epsilon: float = EPSILON.default
    delta: float = DELTA.default
    stop_at_epsilon: bool = False
    event: str = ""  # to watch the probability of, in the formula syntax
    title: str = ""
    caption: str = ""  # Markdown, for an example or a lesson's scene
    view: Mapping[str, Any] = field(default_factory=dict)  # how the window shows it; never affects a result
    drafts: Mapping[str, str] = field(default_factory=dict)  # unaccepted typing, by "field/place…"

    @property
    def unfinished(self) -> str:
        """Where drafts that would change a result were typed, in words."""
        keys = [key for key in self.drafts if not key.startswith("view/")]
        return listing([" ".join(key.split("/")[1:]) or key for key in keys]) if keys else ""

    def without_drafts(self) -> "Experiment":
        """Its last valid version."""
        return replace(self, drafts={}) if self.drafts else self

    def problem(self) -> Problem:
        """The pinned problem. It is refused while typed text is still in error."""
        if self.unfinished:
            raise InputError(
                f"it was saved with an error in what was typed for {self.unfinished}; mend that in the "
                'window, or delete "drafts" from the file to use the last valid version'
            )
        problem = build(self.instance, self.model, self.settings)
        return problem.pin(self.pins) if self.pins else problem

    def method_for(self, which: int) -> Choice:
        """The method of counting that goes with one sampler of a race."""
        return self.rival_methods[which - 1] if 0 < which <= len(self.rival_methods) else self.method

    def same_problem(self, other: "Experiment") -> bool:
        """Whether another experiment has this instance, model, settings and pins."""
        mine, theirs = ((each.model, each.settings, each.pins) for each in (self, other))
        return self.instance is other.instance and mine == theirs


def checked_seed(seed: int) -> int:
    """The seed, which is refused if it is out of range."""
    if not 0 <= seed < 2**63:
        raise InputError(f"the seed must be from 0 to 2^63 − 1, not {seed}")
    return seed
