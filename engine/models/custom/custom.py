"""A problem made of the user's own `variables` and `log_weight`, and whatever else they define."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.candidates import has_at_most, log_candidates, unpinned
from tallyscope.engine.core.capabilities import MAY_BE_REDUCIBLE, TrialCost
from tallyscope.engine.core.counts import format_log
from tallyscope.engine.core.errors import InputError, OutOfReach
from tallyscope.engine.core.estimator import EXACT_ALLOWANCE
from tallyscope.engine.core.factors import Factors
from tallyscope.engine.core.problem import MODELS, Problem, Statistic
from tallyscope.engine.core.problem_checks import BrokenContract, check_problem
from tallyscope.engine.core.randomness import Stream
from tallyscope.engine.core.reference import Reference, route
from tallyscope.engine.exact.listing import is_enumerable
from tallyscope.engine.instances.distribution import Defined, Distribution
from tallyscope.engine.models.custom.definition import MOST_LISTED, Definition
from tallyscope.engine.models.custom.remote import Remote
from tallyscope.engine.models.custom.survey import Survey, survey
from tallyscope.engine.samplers.rejection import Rejection

_STATES_A_CALL, _VALUES_A_CALL = 1 << 14, 1 << 20  # so that the function's arrays stay in cache
_MOST_ENUMERATED = 1 << 26
_PILOT_TRIALS, _PILOT_HITS = 1 << 18, 4


@MODELS.add
class Custom(Problem):
    """It is checked as it is built, and whatever its functions return is checked at every call."""

    name = "custom"
    title = "Your distribution"
    summary = "Any weight that you can write as a Python function."
    instance_type = Distribution
    attributes_help = "problem.settings maps each parameter's name to its value."

    def __init__(self, instance: Any, /, **settings: Any):
        self._definition = (
            Definition(instance.names) if isinstance(instance, Defined) else Remote.of(instance)
        )
        outline = self._definition.outline
        self.parameters = outline.parameters  # type: ignore[misc]
        super().__init__(instance, **settings)
        self.variables, self.sizes = outline.variables, np.array(outline.sizes)
        self._labels, self._lines, self.named_values = outline.labels, outline.lines, any(outline.labels)
        self._found: dict[str, Any] = {}  # on first use, and shared with pinned copies
        self._own_logs: Array | None = None
        self._start = self._call("start") if "start" in self._lines else None
        self._factors: Factors | None = self._call("factors") if "factors" in self._lines else None
        if self._factors:
            self.weighted = not np.isin(self._factors.logs, (0, -np.inf)).all()
        if not (isinstance(instance, Defined) and instance.checked):
            try:
                check_problem(self)
            except BrokenContract as error:
                raise self._blamed(error) from None
            self.notes = tuple(self._notes_on_listing())
        if not (self._lines.keys() & {"factors", "states"} or has_at_most(self, _MOST_ENUMERATED)):
            self._factors, self._own_logs = self._call("structure")
            self.log_ceiling = None if self._own_logs is None else 0.0

    @classmethod
    def takes(cls, instance: object) -> bool:
        return isinstance(instance, Distribution | Defined)

    def _call(self, function: str, *arguments: Any) -> Any:
        if isinstance(self._definition, Remote):
            return self._definition.call(function, self.settings, *arguments)
        return getattr(self._definition, function)(self.settings, *arguments)

    def _listing(self) -> tuple[Array | None, bool]:
        if "listing" not in self._found:
            self._found["listing"] = self._call("states") if "states" in self._lines else (None, False)
        return self._found["listing"]

    def _survey(self) -> Survey:
        if "survey" not in self._found:
            measured = "statistics" in self._lines
            self._found["survey"] = survey(unpinned(self), self._measured) if measured else Survey()
        return self._found["survey"]

    def _in_batches(self, function: str, states: Array) -> list[Any]:
        size = min(_STATES_A_CALL, _VALUES_A_CALL // len(self.variables))
        return [self._call(function, states[first : first + size]) for first in range(0, len(states), size)]

    def _blamed(self, error: BrokenContract) -> InputError:
        file = Path(self.instance.file).name if isinstance(self.instance, Distribution) else ""
        return InputError(error.cause, line=self._lines[error.function], file=file)

    def _notes_on_listing(self) -> Iterator[str]:
        states, whole = self._listing()
        if states is not None and not whole:
            yield f"states() gives too many to list, so it is not used. The limit is {MOST_LISTED:,}."
        elif states is not None and not self.is_possible(states[:: 1 + len(states) // _STATES_A_CALL]).all():
            yield "states() lists some states for which log_weight is -inf. They are left out."

    @property
    def count_noun(self) -> str:
        """A function does not say whether all its weights are 1."""
        return "Z" if self.weighted else "count"

    def weigh(self, states: Array) -> Array:
        return np.concatenate([np.empty(0), *self._in_batches("log_weight", states)])

    def factors(self) -> Factors | None:
        return self._factors

    def unpinned_site_logs(self) -> Array | float:
        return super().unpinned_site_logs() if self._own_logs is None else self._own_logs

    def listed_states(self) -> Array | None:
        states, whole = self._listing()
        return states if whole else None

    def known_state(self) -> Array | None:
        if self._start is not None or (states := self._listing()[0]) is None:
            return self._start
        return next(iter(states[:_STATES_A_CALL][self.is_possible(states[:_STATES_A_CALL])]), None)

    def trial_costs(self) -> dict[str, TrialCost]:
        """Nothing without a ceiling, or if possible states are too rare for rejection sampling."""
        if (key := f"costs given {dict(self.pins)}") not in self._found:
            self._found[key] = {} if self.log_ceiling is None else self._piloted_costs()
        return dict(self._found[key])

    def _piloted_costs(self) -> dict[str, TrialCost]:
        sampler, accepted = Rejection(self, {}, None, Budget()), 0
        for blocks in range(1, _PILOT_TRIALS // sampler.block_size + 1):
            accepted += sampler.draw(Stream(blocks)).accepted_before(sampler.block_size)
            if accepted >= _PILOT_HITS:
                return {
                    sampler.name: TrialCost(accepted / (blocks * sampler.block_size), sampler.nu.trial_work)
                }
        return {}

    def exact_allowance(self) -> float:
        return EXACT_ALLOWANCE

    def single_site_caution(self) -> str | None:
        return None if self._factors and (self._factors.logs > -np.inf).all() else MAY_BE_REDUCIBLE

    def broken_constraint(self, state: Array) -> str:
        return "its log_weight is -inf"

    def value_label(self, variable: int, value: int) -> str:
        labels = self._labels[variable]
        return labels[value] if 0 <= value < len(labels) else str(value)

    @cached_property
    def second_label(self) -> str:
        alike = len({labels[1:] for labels in self._labels}) == 1
        return self.value_label(0, 1) if alike else "at the second value"

    def _measured(self, states: Array) -> dict[str, Array]:
        batches = self._in_batches("statistics", states)
        if any(batch.keys() != batches[0].keys() for batch in batches):
            raise self._changed_names()
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    def _changed_names(self) -> InputError:
        return self._blamed(BrokenContract("statistics", "must return the same names every time"))

    def _named(self, states: Array) -> dict[str, Array]:
        names = self._survey().names
        measured = self._measured(states) if names and len(states) else dict.fromkeys(names, np.empty(0))
        if measured.keys() != set(names):
            raise self._changed_names()
        return measured

    @cached_property
    def statistic(self) -> Statistic:
        return self._survey().leading or super().statistic

    def statistics(self, states: Array) -> Mapping[str, Array]:
        names, leading = self._survey()
        others = [name for name in names if not (leading and name == leading.name)]
        measured = self._named(states) if others else {}
        return {name: measured[name] for name in others}

    def statistic_of(self, states: Array) -> Array:
        if not (leading := self._survey().leading):
            return super().statistic_of(states)
        values = self._named(states)[leading.name]
        for value in values[(values < leading.low) | (values > leading.high) | (values % 1 != 0)][:1]:
            found = f"a search found only whole numbers within {leading.low:,} to {leading.high:,}"
            fault = f"gives {leading.name!r} the value {value:g}, but {found}"
            raise self._blamed(BrokenContract("statistics", f"{fault}; put another whole number before it"))
        return values.astype(np.int64)

    def measure(self, states: Array) -> tuple[Array, Array]:
        """The user's statistics are asked only about possible states."""
        possible, values = self.is_possible(states), np.full(len(states), self.statistic.low)
        values[possible] = self.statistic_of(states if possible.all() else states[possible])
        return possible & self.obeys_pins(states), values


@route("advice", rank=1000)
def say_what_would_help(problem: Problem, budget: Budget) -> Reference | None:
    """Gives no reference, but the reason why there is none."""
    if isinstance(problem, Custom) and not (problem.factors() or is_enumerable(problem)):
        candidates = format_log(log_candidates(problem), 2)
        raise OutOfReach(f"its {candidates} candidates are too many to try; states() or factors() may help")
    return None
