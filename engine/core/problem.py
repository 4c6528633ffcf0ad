"""The lecture's μ: an immutable, unnormalised weight on states."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np

from tallyscope.engine.core.arrays import Array, by_variable
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.capabilities import HasEncoding, encoding_of
from tallyscope.engine.core.counts import listing, plural
from tallyscope.engine.core.errors import InputError, unknown_name
from tallyscope.engine.core.kernels import kernel
from tallyscope.engine.core.notebook import html_table
from tallyscope.engine.core.parameters import Parameter, resolve
from tallyscope.engine.core.registry import Registry
from tallyscope.engine.core.state_search import search_for_state

_NARROW, _MOST_TABULATED = 8, 2500**2
_MOST_SHOWN = 12  # variables, and values of each, in a notebook


@dataclass(frozen=True, eq=False)
class Statistic:
    """A whole number from `low` to `high` for each state.

    If it is a sum of one term a variable, terms[v, x] is that term, and references can then give
    its exact distribution without listing the states.
    """

    name: str
    low: int
    high: int
    terms: Array | None = None

    @classmethod
    def summing(cls, name: str, terms: Array) -> "Statistic":
        """A statistic that adds up `terms[variable, value]` over the variables."""
        terms = np.ascontiguousarray(terms, np.int64)
        return cls(name, int(terms.min(axis=1).sum()), int(terms.max(axis=1).sum()), terms)


class Problem(ABC):
    """A weight on states, each state being one small integer for each named variable.

    A model must set `variables` and define `weigh`. All else here has a default, and the protocols in
    `capabilities` name what it may offer besides. A batch of states is an array of samples × variables.
    Tables are variables × width; a value of −1, where a model has one, is the last column.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    rank: ClassVar[int] = 50  # of the models that take an instance, the lowest is its default
    instance_type: ClassVar[type]
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    noun: ClassVar[str] = "state"
    attributes_help: ClassVar[str] = ""  # what a user's sampler can read of it
    discrete: ClassVar[bool] = True  # if not, states are real vectors, with cells but no tables or pins

    variables: tuple[str, ...]
    weighted = True  # if not, every weight is 0 or 1 and the count is an integer
    named_values = False  # if so, a value's number would mislead: the second may be "no"
    cheap_weights = True
    weighing_work = 0.0  # nominal seconds to weigh one state, where that is far more than reading it
    # log μ(x) ≤ log_ceiling + Σ site_logs[v, x_v], where such a bound is known.
    log_ceiling: float | None = None
    notes: tuple[str, ...] = ()  # how the instance was interpreted

    def __init__(self, instance: Any, **settings: Any):
        self.instance = instance
        self.settings = resolve(self.parameters, settings, self.name)
        self.pins: Mapping[int, int] = MappingProxyType({})

    def __repr__(self) -> str:
        return f"<{self.name}: {self.describe()}>"

    def _repr_html_(self) -> str:
        def values_of(variable: int) -> str:
            values = [self.pins[variable]] if variable in self.pins else self.values[: self.sizes[variable]]
            labels = [self.value_label(variable, int(value)) for value in values[:_MOST_SHOWN]]
            return ", ".join(labels + ["…"][: len(values) - len(labels)])

        settings = [f"{name} = {value}" for name, value in self.settings.items() if value is not None]
        given = [f"given {self.describe_values(self.pins)}"] if self.pins else []
        rows = [
            (name, values_of(variable) if self.discrete else "a real number")
            for variable, name in enumerate(self.variables[:_MOST_SHOWN])
        ]
        if rest := len(self.variables) - len(rows):
            rows.append((f"{rest:,} more", ""))
        caption = " · ".join([self.title, self.describe(), *settings, *given])
        return html_table(caption, rows, ("Variable", "Values"))

    @classmethod
    def takes(cls, instance: object) -> bool:
        """Whether the model fits an instance."""
        return isinstance(instance, cls.instance_type)

    @abstractmethod
    def weigh(self, states: Array) -> Array:
        """Natural logarithms of the weights of states whose values are in range. Pins are ignored."""

    def broken_constraint(self, state: Array) -> str:
        """The clause, edge or constraint that an impossible state breaks, as a phrase."""
        return "its weight is 0"

    def describe(self) -> str:
        """The instance's size, such as "6 variables · 4 clauses"."""
        return plural(len(self.variables), "variable")

    @cached_property
    def sizes(self) -> Array:
        """Variable v takes the values below sizes[v]."""
        return np.full(len(self.variables), 2)

    @cached_property
    def statistic(self) -> Statistic:
        """The one number that sums up a state in plots."""
        return Statistic.summing("sum of the values", np.minimum(self.values, self.sizes[:, None] - 1))

    @property
    def count_noun(self) -> str:
        """What Z is called. It is a count only if every possible state weighs the same whole number."""
        return "total weight" if self.common_weight is None else "count"

    @cached_property
    def width(self) -> int:
        """The most values that any variable has."""
        return int(self.sizes.max(initial=2))

    @cached_property
    def tabulated(self) -> bool:
        """Whether a table of every variable's every value is small enough to tally."""
        return self.discrete and (self.width <= _NARROW or len(self.sizes) * self.width <= _MOST_TABULATED)

    @cached_property
    def values(self) -> Array:
        """The value that each column of a table stands for."""
        return np.arange(self.width)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """The smallest type that holds a state's values."""
        return np.dtype(np.int8 if self.width <= 127 else np.int32)

    def value_label(self, variable: int, value: int) -> str:
        """A value as people read it, such as a colour's name."""
        return str(value)

    @cached_property
    def second_label(self) -> str:
        """Completes "each variable is …" where all have two values, and a plot shows the second."""
        return self.value_label(0, 1)

    def describe_values(self, values: Mapping[int, int]) -> str:
        """Some variables' values in words, as in "a = 1, b = 0"."""
        return ", ".join(f"{self.variables[v]} = {self.value_label(v, x)}" for v, x in values.items())

    def index_of(self, variable: Hashable) -> int:
        """The position of the variable with this name. A number that names none is itself a position."""
        if (named := self._indices.get(str(variable))) is not None:
            return named
        if isinstance(variable, int | np.integer) and 0 <= variable < len(self.variables):
            return int(variable)
        raise unknown_name("variable", variable, self.variables)

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.variables)}

    def pin(self, values: Mapping[Any, Any]) -> Self:
        """The problem conditioned on the values of some variables, named as for `index_of`."""
        return self._conditioned((self.index_of(variable), given) for variable, given in values.items())

    def pin_at(self, values: Mapping[int, Any]) -> Self:
        """The same by position, whatever the variables are named: the lecture's self-reduction."""
        return self._conditioned(values.items())

    def _conditioned(self, values: Iterable[tuple[int, Any]]) -> Self:
        """The copy shares everything but its pins, so cached properties must not depend on them."""
        pins = dict(self.pins)
        for index, given in values:
            value = self.parse_value(index, given)
            if pins.setdefault(int(index), value) != value:
                held = self.value_label(index, pins[index])
                raise InputError(f"{self.variables[index]} is already pinned to {held}")
        pinned = copy.copy(self)
        pinned.pins = MappingProxyType(pins)
        return pinned

    def parse_value(self, variable: int, given: Any) -> int:
        """A variable's value, from its number or its label."""
        if type(given) is int and 0 <= given < self.sizes[variable] and self.values[given] == given:
            return given
        allowed = self.values[: self.sizes[variable]].tolist()
        if isinstance(given, str):
            spellings = {"false": 0, "true": 1} | {str(x): x for x in allowed}
            spellings |= {self.value_label(variable, x).replace("−", "-"): x for x in allowed}  # names win
            text = given.strip().replace("−", "-")
            given = spellings.get(text, spellings.get(text.lower(), given))
        if given not in allowed:
            raise unknown_name(f"value of {self.variables[variable]}", given, map(str, allowed))
        return int(given)

    def _pinned(self) -> tuple[Array, Array]:
        return np.fromiter(self.pins, np.int64), np.fromiter(self.pins.values(), np.int64)

    def unpinned_site_logs(self) -> Array | float:
        """The log weight that each variable's value has on its own, before any pin."""
        return 0.0

    def site_logs(self) -> Array:
        """Each variable's own factor of the weight, as a table; −inf where its size or a pin forbids."""
        table = np.where(np.arange(self.width) < self.sizes[:, None], self.unpinned_site_logs(), -np.inf)
        variables, values = self._pinned()
        kept = table[variables, values]
        table[variables] = -np.inf
        table[variables, values] = kept
        return table

    @property
    def common_weight(self) -> int | None:
        """The whole number that every possible state weighs, if there plainly is one."""
        return None if self.weighted else 1

    @cached_property
    def whole_weights(self) -> Array | None:
        """site_logs as integers, pins and `common_weight` aside, if each weight is a product of some."""
        return None if self.common_weight is None else np.ones((len(self.sizes), self.width), np.int64)

    def log_weight(self, states: Any) -> Array:
        """Natural logarithms of a batch's weights: −inf for a state that is impossible or ignores a pin."""
        states = np.atleast_2d(states)
        if states.ndim != 2 or states.shape[1] != len(self.variables):
            raise InputError(f"a state has {len(self.variables)} values, not {states.shape[-1]}")
        sound = self.in_range(states)
        logs = np.full(len(states), -np.inf)
        chosen = slice(None) if sound.all() else sound
        logs[chosen] = self.weigh(states[chosen].astype(self.dtype, copy=False))
        return np.where(self.obeys_pins(states), logs, -np.inf)

    def in_range(self, states: Array) -> Array:
        """Which states hold only values that their variables have."""
        lowest, highest = self.values.min(), self.sizes - 1 + self.values.min()
        whole = states.dtype.kind in "iub"
        if whole and (not states.size or _all_within(states, lowest, highest.min())):
            return np.ones(len(states), bool)
        return np.asarray(
            ((states >= lowest) & (states <= highest) & (states == np.floor(states))).all(axis=1)
        )

    def obeys_pins(self, states: Array) -> Array:
        """Whether each state gives every pinned variable its value."""
        variables, values = self._pinned()
        return (states[:, variables] == values).all(axis=1)

    def measure(self, states: Array) -> tuple[Array, Array]:
        """For states whose values are in range: which are possible, and each one's statistic."""
        return self.is_possible(states) & self.obeys_pins(states), self.statistic_of(states)

    def is_possible(self, states: Array) -> Array:
        """Whether each state has positive weight."""
        return self.weigh(states) > -np.inf

    def statistic_of(self, states: Array) -> Array:
        """The statistic's value for each state."""
        assert self.statistic.terms is not None
        return sum_terms(self.statistic.terms, states)

    def why_impossible(self, state: Any) -> str | None:
        """What the state breaks, as a phrase, or None if it is possible."""
        state = np.asarray(state)
        if self.log_weight(state)[0] > -np.inf:
            return None
        for index, value in enumerate(state.tolist()):
            if value not in self.values[: self.sizes[index]]:
                allowed = sorted(self.values[: self.sizes[index]].tolist())
                span = (
                    f"from {allowed[0]} to {allowed[-1]}"
                    if len(allowed) > 2
                    else listing([*map(str, allowed)])
                )
                return f"{self.variables[index]} cannot be {value}; its values are {span}"
            if self.pins.get(index, value) != value:
                return f"it ignores the condition {self.describe_values({index: self.pins[index]})}"
        return self.broken_constraint(state.astype(self.dtype))

    @property
    def is_opaque(self) -> bool:
        """Whether it has no search of its own, and so gets the chains and the estimate that only weigh."""
        return type(self).find_state is Problem.find_state and not isinstance(self, HasEncoding)

    def find_state(self, budget: Budget) -> Array | None:
        """A possible state, the same one each time, or None if there is none."""
        encoding = encoding_of(self)
        if encoding is None:
            return search_for_state(self, budget)
        found = next(encoding.solutions(self.site_logs(), budget), None)
        return None if found is None else self.values[found].astype(self.dtype)

    def state_text(self, state: Array) -> str:
        """A state, short enough for a sentence."""
        labels = [self.value_label(variable, value) for variable, value in enumerate(state[:16].tolist())]
        if max(map(len, labels), default=1) > 1:
            if self.named_values or (self.width > 2 and not all(map(str.isdigit, labels))):
                return ", ".join(labels[:6]) + ("…" if len(state) > 6 else "")
            labels = [str(value) for value in state[:16].tolist()]
        joint = "" if max(map(len, labels), default=1) == 1 else " "
        return joint.join(labels) + ("…" if len(state) > 16 else "")


MODELS: Registry[type[Problem]] = Registry("model")


def require_problem(given: object) -> None:
    """Refuses anything but a problem, and says how to get one."""
    if not isinstance(given, Problem):
        raise InputError(f"this needs a problem, from load(…), not a {type(given).__name__}")


def models_for(instance: object) -> list[type[Problem]]:
    """The models that fit an instance, in order of rank."""
    return [model for model in MODELS if model.takes(instance)]


def build(instance: object, model: str, settings: Mapping[str, Any]) -> Problem:
    """The problem that a model, named with its settings, makes of an instance."""
    if not MODELS[model].takes(instance):
        fitting = ", ".join(other.name for other in models_for(instance))
        raise InputError(f"the model {model} does not fit this input; these do: {fitting}")
    return MODELS[model](instance, **settings)


def _all_within(states: Array, lowest: int, highest: int) -> bool:
    if lowest == 0 and states.dtype == np.int8:  # one pass: read without signs, a negative value is large
        return bool(states.view(np.uint8).max() <= highest)
    return bool(states.min() >= lowest and states.max() <= highest)


def sum_terms(terms: Array, states: Array) -> Array:
    """Σ terms[v, x_v] for each state."""
    totals = np.zeros(len(states), terms.dtype)
    _sum_terms(terms, by_variable(states), totals)
    return totals


@kernel
def _sum_terms(terms: Array, values: Array, totals: Array) -> None:
    for variable in range(values.shape[0]):
        if terms.shape[1] == 2:  # a choice between two vectorises; a look-up does not
            off, on = terms[variable, 0], terms[variable, 1]
            for sample in range(values.shape[1]):
                totals[sample] += on if values[variable, sample] else off
        else:
            for sample in range(values.shape[1]):
                totals[sample] += terms[variable, values[variable, sample]]


UNKNOWN = -2  # in a partial state
