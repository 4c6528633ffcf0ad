"""A typed event: its chance in the samples, against the exact one."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from tallyscope.engine.core.arrays import Array
from tallyscope.engine.core.budget import Budget
from tallyscope.engine.core.errors import InputError, OutOfReach, TooLong
from tallyscope.engine.core.intervals import chance_interval
from tallyscope.engine.core.problem import Problem
from tallyscope.engine.core.reference import Reference
from tallyscope.engine.core.sampler import Kind, Sampler
from tallyscope.engine.exact.summary import ExactSummary
from tallyscope.engine.formats.formulas.expressions import Atom, Expression, joined, parse_expression
from tallyscope.engine.instances.network import Network
from tallyscope.engine.run.experiment import Experiment
from tallyscope.engine.run.watchers import WATCHERS, Watcher

MAX_EVENT_CHARACTERS = 5_000
_WORK_FOR_EXACT = 1.0
_MOST_TO_LIST = 1 << 14
HISTORY = np.dtype([(name, np.float64) for name in ("samples", "chance", "low", "high")])


class Event:
    """A set of a problem's states. A bare name means that the variable has the value 1."""

    def __init__(self, problem: Problem, text: str):
        """Raises InputError, with the line and column."""
        if not problem.discrete:
            raise InputError("an event needs variables with whole values, which this model lacks")
        if len(text) > MAX_EVENT_CHARACTERS:
            raise InputError(f"an event may have at most {MAX_EVENT_CHARACTERS:,} characters")
        self._problem = problem
        self._expression = self._resolved(parse_expression(text))

    def holds(self, states: Array) -> Array:
        """Whether the event holds in each state."""
        return _holds(self._expression, states)

    def chance(self, reference: Reference, budget: Budget) -> float:
        """By conditioning on one of its variables after another. Raises OutOfReach."""
        few = min(_MOST_TO_LIST, int(_WORK_FOR_EXACT / 4 / reference.pin_work))
        variables = {variable for variable, _ in self._expression.atoms()}
        if len(variables) > 4 and (states := reference.states(few, budget)) is not None:
            chances = np.exp(reference.problem.log_weight(states) - reference.log_count)
            return min(1.0, float(chances[self.holds(states)].sum()))
        total = 0.0
        waiting: list[tuple[dict[int, int], Expression, float]] = [({}, _given(self._expression, -1, 0), 1.0)]
        while waiting:
            pins, rest, mass = waiting.pop()
            variable, _ = next(rest.atoms(), (None, None))
            if variable is None:
                total += mass * (rest.operator == "and")
                continue
            budget.spend(reference.pin_work + 1e-5 * self._problem.width * sum(1 for _ in rest.atoms()))
            table = (reference.pin(pins) if pins else reference).marginals()
            if table is None:
                raise TooLong("its marginals would take too long")
            for value, share in zip(self._problem.values.tolist(), table[variable].tolist(), strict=True):
                if share:
                    waiting.append(({**pins, variable: value}, _given(rest, variable, value), mass * share))
        return min(1.0, total)

    def _resolved(self, expression: Expression) -> Expression:
        """With (variable, value) for each atom."""
        if expression.operator != "atom":
            return expression._replace(parts=tuple(map(self._resolved, expression.parts)))
        atom: Atom = expression.atom
        try:
            test = self._test(self._variable(atom.written, atom.name), atom)
        except InputError as error:
            raise atom.error(error.cause) from None
        return test.negation() if expression.negated else test

    def _variable(self, written: str, name: str) -> int:
        """An edge may be typed a-b, which is easier than a–b or a→b."""
        ends = re.split("[-–]", written)
        edges = ["–".join(ends), "→".join(ends), "–".join(ends[::-1])]
        known = (each for each in (written, name, *edges) if each in self._problem.variables)
        return self._problem.index_of(next(known, name))

    def _test(self, variable: int, atom: Atom) -> Expression:
        problem = self._problem
        if atom.value is None and problem.sizes[variable] > 2:
            raise InputError(f"{atom.name} has more than two values; write {atom.written} = VALUE")
        labels = problem.instance.labels if isinstance(problem.instance, Network) else None
        if atom.value is None and labels:
            raise InputError(f"{atom.name} has named values; write {atom.written} = VALUE")
        try:
            return Expression("atom", atom=(variable, problem.parse_value(variable, atom.value or "1")))
        except InputError:
            if atom.value not in problem.variables:
                raise
        pair = variable, problem.index_of(atom.value or "")
        values = [(value, value) for value in problem.values.tolist()]
        if labels:  # two variables may list them in other orders
            first, second = (labels[each] for each in pair)
            values = [(x, second.index(label)) for x, label in enumerate(first) if label in second]
        cases = ([Expression("atom", atom=test) for test in zip(pair, each, strict=True)] for each in values)
        return joined("or", [joined("and", case) for case in cases])


def _holds(expression: Expression, states: Array) -> Array:
    if expression.operator == "atom":
        variable, value = expression.atom
        return np.asarray((states[:, variable] == value) != expression.negated)
    join = {"and": np.logical_and, "or": np.logical_or, "xor": np.logical_xor}[expression.operator]
    start = np.full(len(states), expression.operator == "and" or expression.negated)
    return reduce(join, (_holds(part, states) for part in expression.parts), start)


def _given(expression: Expression, variable: int, value: int) -> Expression:
    """What is left to decide once a variable's value is known."""
    true, false = Expression("and"), Expression("or")
    if expression.operator == "atom":
        if expression.atom[0] != variable:
            return expression
        return true if (expression.atom[1] == value) != expression.negated else false
    parts = [_given(part, variable, value) for part in expression.parts]
    undecided = tuple(part for part in parts if part not in (true, false))
    if expression.operator == "xor":
        odd = (parts.count(true) + expression.negated) % 2 == 1
        return Expression("xor", undecided, negated=odd) if undecided else (true if odd else false)
    deciding = false if expression.operator == "and" else true
    return deciding if deciding in parts else Expression(expression.operator, undecided)


@dataclass(frozen=True, eq=False)
class EventSummary:
    """The interval always holds for the sampler's own chance. `guaranteed` says that this is μ's."""

    text: str
    history: Array  # of HISTORY: each checkpoint that had samples, then now
    exact: float | None = None
    guaranteed: bool = False
    error: InputError | None = None  # the text does not fit the problem, so nothing is watched


@WATCHERS.add
class EventWatcher(Watcher):
    """Counts the samples in which the experiment's event holds."""

    name = "event"

    def __init__(self, event: Event | None, blank: EventSummary, delta: float):
        self._event, self._blank, self._delta = event, blank, delta
        self._hits = self._samples = 0
        self._points: list[tuple[float, ...]] = []

    @classmethod
    def for_run(cls, experiment: Experiment, sampler: Sampler, truth: ExactSummary | None) -> Self | None:
        if not experiment.event.strip():
            return None
        blank = EventSummary(experiment.event, np.empty(0, HISTORY), guaranteed=sampler.kind is Kind.EXACT)
        try:
            event = Event(sampler.problem, experiment.event)
        except InputError as error:
            return cls(None, replace(blank, error=error), experiment.delta)
        try:
            exact = event.chance(truth.reference, Budget(work=_WORK_FOR_EXACT)) if truth else None
        except OutOfReach:
            exact = None
        return cls(event, replace(blank, exact=exact), experiment.delta)

    def add(self, samples: Array, trials: int) -> None:
        if self._event:
            self._hits += int(np.count_nonzero(self._event.holds(samples)))
            self._samples += len(samples)

    def reach_checkpoint(self) -> None:
        self._points = self._until_now()

    def summary(self) -> EventSummary:
        return replace(self._blank, history=np.array(self._until_now(), HISTORY))

    def _until_now(self) -> list[tuple[float, ...]]:
        if self._samples == (self._points[-1][0] if self._points else 0):
            return self._points
        interval = chance_interval(float(self._hits), float(self._samples), self._delta)
        return [*self._points, (self._samples, self._hits / self._samples, *interval)]
